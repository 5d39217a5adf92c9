import type { Finding, Growth } from "../model/report";
import type { ProcessTrend } from "./process-trends";

/** A finding with the trends that it was made of, the fastest first. */
export interface Conclusion {
  finding: Finding;
  trends: ProcessTrend[];
  /** It counts as a leak only because it is a table that grows beside one. */
  isTableOfLeak: boolean;
  /** It may yet turn out to be a leak. */
  isUndecided: boolean;
  /** The part of its growth that is freed memory, which the leak keeps malloc from reusing. */
  fragmentation?: Growth;
}

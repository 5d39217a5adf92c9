import type { EvidenceProcess } from "../evidence/evidence";

/** What one tool's reader found in the lines that one process printed. */
export interface PrintedReading {
  /** Null where the tool printed nothing. */
  process: Pick<EvidenceProcess, "moments" | "lines" | "census"> | null;
  notes: string[];
  /** A sentence for each line that looks like the tool's and cannot be read. */
  damage: string[];
}

export const NOTHING_READ: PrintedReading = { process: null, notes: [], damage: [] };

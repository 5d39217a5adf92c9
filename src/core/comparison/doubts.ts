// Why a run that does not show a leak may have it all the same.
import type { Finding, Report } from "../model/report";
import type { Doubt } from "./changes";
import { failureStatus } from "./outcome";

/** Loops that are bound by time, or stopped by hand, never give the same count twice. */
const ABOUT_AS_FAR = 0.8;

/** How far the run that shows a leak got in the leak's phase, and how far the run that does not. */
export interface Reach {
  wanted: number;
  /** Null where it never came to that phase. */
  reached: number | null;
  unit: "iterations" | "seconds";
}

/** Null if `run` surely would have shown the leak. An import has no reach, since its phases have no place. */
export function doubtAboutAbsence(leak: Finding, run: Report, reach: Reach | null): Doubt | null {
  const doubt = blindSpot(leak, run) ?? (reach && shortfall(reach));
  return doubt ?? (run.verdict === "inconclusive" ? { code: "inconclusive" } : null);
}

/** A run that ended badly proves no cure, however far it got. An exit status that both runs have is the program's way. */
export function doubtAboutEnding(before: Report, after: Report): Doubt | null {
  if (after.death) return { code: "died" };
  if (after.crash) return { code: "crashed" };
  const status = failureStatus(after);
  return status !== null && status !== failureStatus(before) ? { code: "failed" } : null;
}

function shortfall({ wanted, reached, unit }: Reach): Doubt | null {
  if (reached === null) return { code: "phase-not-reached" };
  return reached < ABOUT_AS_FAR * wanted ? { code: "fell-short", reached, wanted, unit } : null;
}

function blindSpot(leak: Finding, { engine }: Report): Doubt | null {
  const isImport = engine.startsWith("imported");
  if (isImport && engine.endsWith("text")) return { code: "largest-lines-only" };
  if (leak.memory === "python" && engine.includes("memray")) return { code: "no-small-objects" };
  if (leak.memory === "device" && isImport) return { code: "no-devices" };
  return leak.memory === "native" && leak.traced && engine.includes("tracemalloc")
    ? { code: "no-native-memory" }
    : null;
}

// Why a run that does not show a leak may have it all the same.
import type { Finding, Report } from "../model/report";
import type { Doubt } from "./changes";

/** Loops that are bound by time, or stopped by hand, never give the same count twice. */
const ABOUT_AS_FAR = 0.8;

/** `run` did not show `leak`, which `leaking` did. Null if it surely would have. */
export function doubtAboutAbsence(leak: Finding, leaking: Report, run: Report): Doubt | null {
  return (
    blindSpot(leak, run) ??
    shortfall(leaking, run) ??
    (run.verdict === "inconclusive" ? { code: "inconclusive" } : null)
  );
}

/** A run that ended badly proves no cure, however far it got. */
export function doubtAboutEnding(before: Report, after: Report): Doubt | null {
  const { exit } = after.run;
  const failedAnew = exit && !exit.cancelled && exit.code !== 0 && exit.code !== before.run.exit?.code;
  return failedAnew ? { code: "failed" } : null;
}

function shortfall(leaking: Report, run: Report): Doubt | null {
  if (!leaking.run.command || !run.run.command) return null;
  if (leaking.loop && !run.loop) return { code: "phase-not-reached" };
  const [reached, wanted, unit] =
    leaking.loop && run.loop
      ? ([run.loop.iterations, leaking.loop.iterations, "iterations"] as const)
      : ([run.run.seconds, leaking.run.seconds, "seconds"] as const);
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

import type { Crash, DeathDetails, Fate } from "../model/ending";
import { formatBytes, formatSite } from "./units";

/** A few words for a title or a status bar: `Killed`, `Died of MemoryError`, `Crashed with NameError`. */
export function endingTitle({ death, deathDetails, crash }: Fate): string | null {
  if (death && deathDetails) {
    // A parent whose worker has died crashes in its own way, as with BrokenProcessPool.
    const error = crash?.isOutOfMemory ? crash.type : "a lack of memory";
    if (deathDetails.isWorker) return death === "killed" ? "A worker was killed" : `A worker died of ${error}`;
    return death === "killed" ? "Killed" : `Died of ${error}`;
  }
  return crash && `Crashed with ${crash.type}`;
}

/** The sentences that lead the verdict of a run that died or crashed. */
export function describeEnding(fate: Fate): string | null {
  const { death, deathDetails: details, crash } = fate;
  if (!details) return crash && describeCrash(crash);
  const what = death === "killed" ? describeKill(details) : describeFailure(details);
  return [`${endingTitle(fate)}${what}.`, details.cause && CAUSES[details.cause]].filter(Boolean).join(" ");
}

const CAUSES = {
  leak: "A leak brought it there.",
  growth: "Steady growth brought it there, not a spike.",
  spike: "A spike brought it there, not a leak.",
};

function describeKill(details: DeathDetails): string {
  const { site, siteBytes, peakBytes, confirmedByCgroup } = details;
  const why = confirmedByCgroup ? " for lack of memory, as its cgroup's count of kills confirms" : "";
  if (site) return `${why}; ${formatSite(site)} had taken ${formatBytes(siteBytes)} of ${thePeak(details)}`;
  return peakBytes > 0 ? `${why}, after a peak of ${formatBytes(peakBytes)}` : why;
}

function describeFailure(details: DeathDetails): string {
  const { site, siteBytes, peakBytes, refusedBytes } = details;
  const place = site ? ` at ${formatSite(site)}` : "";
  const isLarge = (bytes: number) => bytes > 0 && bytes >= peakBytes / 20;
  const refused = refusedBytes !== null && isLarge(refusedBytes) ? formatBytes(refusedBytes) : null;
  if (site && isLarge(siteBytes)) {
    const more = refused ? ` and asked for ${refused} more` : "";
    return `${place}, which had taken ${formatBytes(siteBytes)} of ${thePeak(details)}${more}`;
  }
  const asking = refused ? `, asking for ${refused}` : "";
  return `${place}${asking}${peakBytes > 0 ? `, after ${thePeak(details, "a")}` : ""}`;
}

function thePeak({ peakBytes, device }: DeathDetails, article: "the" | "a" = "the"): string {
  const size = formatBytes(peakBytes);
  return `${article === "the" ? `the ${size} peak` : `a peak of ${size}`}${device ? ` on ${device}` : ""}`;
}

function describeCrash({ type, site, interpreter, lacksModule }: Crash): string {
  const crashed = `Crashed with ${type}${site ? ` at ${formatSite(site)}` : ""}.`;
  if (!lacksModule) return crashed;
  return `${crashed} It ran on ${interpreter.executable} (Python ${interpreter.version}); choose the interpreter that has the module, or install it in this one.`;
}

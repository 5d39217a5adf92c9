import type { Compilations } from "../devices/overview";
import type { Finding } from "../model/report";
import { siteKey } from "../model/stacks";
import { formatRate } from "../wording/units";
import type { Conclusion } from "./conclusion";
import { fold, hasNoLine } from "./folding";
import { sumGrowth } from "./growth";

/** Compiling again and again is the cause of that line's growth, and worth a finding even where nothing grows. */
export function addCompilationWarning(conclusions: Conclusion[], { site, pid, warning }: Compilations): void {
  if (!warning) return;
  const isOnLine = ({ finding: { userSite } }: Conclusion) => userSite !== null && siteKey(userSite) === siteKey(site);
  const largest = conclusions.find(isOnLine);
  const userSite = largest?.finding.userSite ?? { function: "", isUser: true, ...site };

  // XLA compiles on threads of its own, so much of what a line that keeps its programs costs has no Python stack.
  const onLine = conclusions.find((other) => isOnLine(other) && isNativeLeak(other));
  const onThreads = conclusions.find(
    (other) => isNativeLeak(other) && hasNoLine(other.finding) && other.finding.pids.includes(pid),
  );
  if (onLine && onThreads) {
    conclusions.splice(conclusions.indexOf(onThreads), 1);
    Object.assign(onLine, fold([onLine, onThreads]));
    const share = `The compiler's own threads allocate ${formatRate(onThreads.finding).slice(1)} of it.`;
    onLine.finding.explanation = `${onLine.finding.explanation} ${share}`.trim();
  }

  if (largest) {
    largest.finding.explanation = `${warning.explanation} ${largest.finding.explanation}`.trim();
    largest.finding.hint = warning.hint;
    return;
  }
  const finding: Finding = {
    id: `compiles:${siteKey(site)}`,
    trend: "bounded",
    phase: null,
    expected: false,
    calls: [],
    memory: "native",
    traced: true,
    pid,
    pids: [pid],
    userSite,
    relatedSites: [],
    sites: [],
    heldBy: null,
    holder: null,
    types: [],
    ...warning,
    ...sumGrowth([]),
  };
  conclusions.push({ finding, trends: [], isTableOfLeak: false, isUndecided: false });
}

const isNativeLeak = ({ finding }: Conclusion) => finding.trend === "leak" && finding.memory === "native";

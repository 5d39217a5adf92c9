// Whether two runs are of one program, and whether it was started in the same way.
import type { Report } from "../model/report";
import type { Command } from "../model/run";
import { baseName } from "../wording/units";
import type { Doubt } from "./changes";
import { matchFindings } from "./finding-match";

/** It may be from another checkout, machine or library version. */
export function isSameProgram(before: Report, after: Report): boolean {
  const [earlier, later] = [before.run.command, after.run.command];
  if (earlier?.script && later?.script && baseName(earlier.script) === baseName(later.script)) {
    return earlier.script === later.script || sharesCode(before, after);
  }
  if (earlier && later) {
    const sameTool = toolOf(earlier) !== null && toolOf(earlier) === toolOf(later);
    const noUserCode = before.run.userFiles.length === 0 && after.run.userFiles.length === 0;
    return sameTool ? noUserCode || runsTheLeakingFiles(before, after) : sharesLeak(before, after);
  }
  return sharesLeak(before, after) || (userFileNames(before).size > 0 && runsTheLeakingFiles(before, after));
}

/** The module, or the command such as `gunicorn`, that runs the user's code where no script does. */
function toolOf({ python, script, module }: Command): string | null {
  return script === null ? (module ?? baseName(python)) : null;
}

/** Two scripts called `main.py` in different folders need more in common than that. */
function sharesCode(before: Report, after: Report): boolean {
  const packages = Object.keys(before.run.packages);
  const sharesPackages = packages.length === 0 || packages.some((name) => name in after.run.packages);
  return sharesLeak(before, after) || (sharesPackages && runsTheLeakingFiles(before, after));
}

function sharesLeak(before: Report, after: Report): boolean {
  const placed = (report: Report) => report.findings.filter((finding) => finding.trend === "leak" && finding.traced);
  return matchFindings(placed(before), placed(after)).size > 0;
}

/** `-m pytest` on other tests is another program. */
function runsTheLeakingFiles(before: Report, after: Report): boolean {
  const later = userFileNames(after);
  const leaking = before.findings.flatMap((finding) =>
    finding.trend === "leak" && finding.userSite ? [finding.userSite] : [],
  );
  const wanted = leaking.length > 0 ? leaking.map((site) => baseName(site.file)) : [...userFileNames(before)];
  return wanted.some((name) => later.has(name));
}

function userFileNames(report: Report): Set<string> {
  return new Set(report.run.userFiles.map((file) => baseName(file.path)));
}

/** Other arguments may not reach the leak. Another interpreter or environment is no such difference: it may be the cure. */
export function differenceInSetUp({ run: before }: Report, { run: after }: Report): Doubt | null {
  if (!before.command || !after.command) return null;
  if (before.command.args.join("\0") !== after.command.args.join("\0")) return { code: "other-arguments" };
  return before.label === after.label ? null : { code: "other-configuration" };
}

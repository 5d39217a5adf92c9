// What is said of cells, and of the holders that only a notebook has.
import type { Comparison } from "../comparison/changes";
import type { CellSummary } from "../model/notebook";
import type { Finding, Report } from "../model/report";
import { placeOfSource } from "../model/source";
import type { Site } from "../model/stacks";
import { type Leftover, leftoverOf } from "../notebook/leftovers";
import { describeEnding, endingTitle } from "./ending";
import { formatBytes, formatQuantity, formatRate, formatSite } from "./units";

/** Less than this is the churn of any statement. */
const LEAST_SHOWN = 64 * 1024;

export const NO_CELL_YET = "No cell has run since the recording began; run the cells that you want measured.";

/** `cell 3`, or `In[7]` where the notebook is not known. */
export function nameCell({ file }: Pick<Site, "file">): string {
  const { cell } = placeOfSource(file);
  return cell === undefined ? file : `cell ${cell}`;
}

export function describeCellsHealth(runs: number): string {
  return `No leak in ${formatQuantity(runs, "cell run")}; only a cell that is run again and again shows whether it keeps more each time.`;
}

export function nameLeftover(leftover: Leftover): string {
  if (leftover.kind === "traceback") return "the traceback of the last cell that failed";
  return `IPython's \`${leftover.number === null ? "Out" : `Out[${leftover.number}]`}\``;
}

/** test/programs/notebook.test.ts runs each of these cures, and sees the memory go. */
export function leftoverHint(leftover: Leftover): string {
  if (leftover.kind === "traceback") {
    return (
      "A failed cell's traceback keeps the variables of every function that it passed, until another cell fails. " +
      "Run `1/0` in a cell, and then `import gc; gc.collect()` in the next. Deleting sys.last_traceback is not enough."
    );
  }
  const cause = "IPython keeps every value that a cell displays, in Out and as _, and del does not reach those.";
  return leftover.number === null
    ? `${cause} End the cell's last line with a semicolon, or use display(…). \`%xdel _N\` frees Out[N].`
    : `${cause} \`%xdel _${leftover.number}\` frees this one. Next time use %xdel in place of del, or end the line with a semicolon.`;
}

/** `kept 64.0 MiB · peak 128 MiB`. Null for a cell that has not run. */
export function cellFigures({ state, keptBytes, deviceBytes, importBytes, peakBytes }: CellSummary): string | null {
  if (state === "not-run") return null;
  const isSlight = Math.abs(keptBytes) < LEAST_SHOWN;
  const change = `${keptBytes < 0 ? "freed" : state === "running" ? "holds" : "kept"} ${formatBytes(Math.abs(keptBytes))}`;
  const onDevice = Math.abs(deviceBytes) >= LEAST_SHOWN ? ` (${formatBytes(Math.abs(deviceBytes))} on a device)` : "";
  const peak = peakBytes < LEAST_SHOWN ? "under 64 KiB" : formatBytes(peakBytes);
  return `${isSlight ? "kept under 64 KiB" : change + onDevice} · peak ${peak}${importBytes >= 16 * LEAST_SHOWN ? " · imports aside" : ""}`;
}

export function isWorthListingCell({ keptBytes, peakBytes, isReplaced }: CellSummary): boolean {
  return !isReplaced && Math.max(Math.abs(keptBytes), peakBytes) >= 16 * LEAST_SHOWN;
}

export const CELL_FIGURES_EXPLAINED =
  "Of this cell's latest run: how much more was live after it than before it, and the most that memory stood above that start.";

export interface CellNews {
  kind: "ending" | "leak" | "fixed" | "leftover";
  /** A few words, for a status bar. */
  text: string;
  detail: string;
  /** The id of the finding that it is about. */
  finding?: string;
}

/** The one thing to know about a cell, if there is one. */
export function cellNews(cell: CellSummary, report: Report, comparison: Comparison | null): CellNews | null {
  const ending = cell.state === "running" && report.death && endingTitle(report);
  if (ending) return { kind: "ending", text: `${ending} in this cell`, detail: describeEnding(report) ?? "" };
  const own = report.findings.filter((finding) => isDrivenBy(cell, finding, report));
  const told = (kind: CellNews["kind"], text: string, { id, explanation, hint }: Finding) => {
    return { kind, text, detail: [explanation, hint].filter(Boolean).join(" "), finding: id };
  };
  const leak = own.find(({ trend }) => trend === "leak");
  if (leak) return told("leak", `leaks ${formatRate(leak)}`, leak);
  const cured = comparison?.changes.find(
    ({ change, before }) => change === "fixed" && before && isDrivenBy(cell, before, report),
  );
  if (cured) return { kind: "fixed", text: cured.text, detail: comparison?.summary ?? "" };
  const left = own.find(({ reason }) => reason === "leftover");
  const holder = leftoverOf(left?.heldBy ?? null);
  if (!left || !holder) return null;
  return told("leftover", `${formatBytes(left.bytes)} held only by ${nameLeftover(holder).replaceAll("`", "")}`, left);
}

/** After a cell has been run again and again. */
export function cellVerdict(cell: CellSummary, report: Report, comparison: Comparison | null): string {
  const news = cellNews(cell, report, comparison);
  const own = report.findings.filter((finding) => isDrivenBy(cell, finding, report));
  const growing = own.find(({ trend }) => trend === "leak") ?? own.find(({ trend }) => trend === "undecided");
  const runs = formatQuantity(cell.runs, "run");
  if (!growing) return `This cell does not leak in ${runs}${news?.kind === "fixed" ? `; ${news.text}` : ""}.`;
  const site = growing.userSite ? ` at ${formatSite(growing.userSite)}` : "";
  const growth = `${formatRate(growing)}${site}${growing.heldBy ? `, held by ${growing.heldBy}` : ""}`;
  return growing.trend === "leak" ? `This cell leaks ${growth}.` : `This cell is undecided after ${runs}: ${growth}.`;
}

/** Whether the finding grows under that cell, with whichever text. It may be of an earlier run of the notebook. */
function isDrivenBy(cell: CellSummary, { calls: [outermost] }: Finding, { notebook }: Report): boolean {
  const driver = notebook?.cells.find(({ file }) => file === outermost?.file);
  return driver?.key === cell.key;
}

// What is said of cells, and of the holders that only a notebook has.
import type { CellSummary } from "../model/notebook";
import type { Finding, Report } from "../model/report";
import { placeOfSource } from "../model/source";
import type { Site } from "../model/stacks";
import type { Leftover } from "../notebook/leftovers";
import { formatBytes, formatQuantity, formatRate } from "./units";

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
  const peak = peakBytes < LEAST_SHOWN ? `under ${formatBytes(LEAST_SHOWN)}` : formatBytes(peakBytes);
  return `${isSlight ? `kept under ${formatBytes(LEAST_SHOWN)}` : change + onDevice} · peak ${peak}${importBytes >= 16 * LEAST_SHOWN ? " · imports aside" : ""}`;
}

export function isWorthListingCell({ keptBytes, peakBytes, isReplaced }: CellSummary): boolean {
  return !isReplaced && Math.max(Math.abs(keptBytes), peakBytes) >= 16 * LEAST_SHOWN;
}

/** The leaks that a cell drives: by being run again, or by a loop or a call of its own. */
export function leaksOfCell({ file }: CellSummary, { findings, phases }: Report): Finding[] {
  const driverOf = ({ phase, calls }: Finding) =>
    phases.find(({ id, kind }) => id === phase && kind === "cell")?.site ?? calls[0];
  return findings.filter((finding) => finding.trend === "leak" && driverOf(finding)?.file === file);
}

export function cellLeakMark(leak: Finding): string {
  return `leaks ${formatRate(leak)}`;
}

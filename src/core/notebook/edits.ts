// A notebook is mended while it is recorded. Growth from before an edit stands until its cell has been run enough since.
import type { Conclusion } from "../growth/folding";
import { FEWEST_ITERATIONS } from "../growth/stretches";
import type { Run } from "../model/run";

export function isSuperseded({ notebook }: Run, { finding, rises: [{ stretch }] }: Conclusion): boolean {
  if (stretch.process.key !== notebook?.processKey || finding.trend === "kept") return false;
  const { runs, cells } = notebook;
  const isPerRun = stretch.phase?.kind === "cell";
  const driver = cells.get((isPerRun ? stretch.phase : finding.calls[0])?.file ?? "");
  const edit = runs.findIndex(({ isEdited, start }) => isEdited && start > (stretch.points.at(-1) ?? stretch.last));
  const since = runs.slice(edit).filter(({ cell, end, failed }) => cell.key === driver?.key && end !== null && !failed);
  return edit >= 0 && since.length >= (isPerRun && finding.trend === "leak" ? FEWEST_ITERATIONS : 1);
}

// Any two runs overlaid in the panel, or more in a table.
import { inTimeOrder } from "../../core/comparison/comparison";
import { withDistinctNames } from "../../core/comparison/variants";
import { showVariantTable } from "../panels/variant-table";
import type { StoredRun } from "../runs/run-store";
import type { Services } from "../services";
import { type RunArgument, registerCommand, runFileOf } from "./register";
import { pickRun } from "./runs";

export function registerCompareCommands(services: Services): void {
  const { runs, panels } = services;
  registerCommand(services, "leakline.compare", async (run: RunArgument, selected?: unknown) => {
    if (Array.isArray(selected) && selected.length > 1) return compareListed(services, selected);
    const one = run || runs.current ? runFileOf(services, run) : await pickRun(services, "The first run to compare");
    const other = await pickRun(services, `Compare ${services.stored.titleOf(one)} with`, one);
    await overlay(services, [one, other]);
  });
  registerCommand(services, "leakline.compareFiles", async (runFile: string, baseline: string) => {
    await panels.open(runFile, { baseline });
  });
  registerCommand(services, "leakline.clearComparison", (argument: RunArgument) => {
    const run = runs.find(runFileOf(services, argument));
    if (run) runs.compare(run, null);
  });
}

async function compareListed(services: Services, selected: StoredRun[]): Promise<void> {
  if (selected.length === 2)
    return overlay(
      services,
      selected.map(({ runFile }) => runFile),
    );
  const rows = selected
    .toSorted((one, other) => one.startedAt - other.startedAt)
    .map(({ runFile, title }) => ({ name: title, runFile, error: null }));
  await showVariantTable(services, { title: "Runs side by side", rows: withDistinctNames(rows) });
}

/** The earlier of the two is the baseline, whichever was chosen first. */
async function overlay({ runs, panels }: Services, pair: string[]): Promise<void> {
  const analysed = await Promise.all(pair.map(async (runFile) => runs.analysisOf(await panels.describe(runFile))));
  const [earlier, later] = inTimeOrder(analysed, ({ analysis }) => analysis.report);
  if (earlier && later) await panels.open(later.runFile, { baseline: earlier.runFile });
}

// Any two runs overlaid in the panel, or more in a table.
import type { VariantResult } from "../../core/comparison/variant-table";
import { withDistinctNames } from "../../core/comparison/variants";
import { showVariantTable } from "../panels/variant-table";
import type { ListedRun } from "../runs/stored-runs";
import type { Services } from "../services";
import { type RunArgument, registerCommand, runFileOf } from "./register";
import { pickRun } from "./runs";

export function registerCompareCommands(services: Services): void {
  const { runs, panels } = services;
  registerCommand(services, "leakline.compare", async (run: RunArgument, selected?: unknown) => {
    if (Array.isArray(selected) && selected.length > 1) return compareListed(services, selected);
    const runFile = run || runs.current ? runFileOf(services, run) : await pickRun(services, "The run to look at");
    await panels.open(runFile, { baseline: await pickRun(services, "Compare with", runFile) });
  });
  registerCommand(services, "leakline.compareFiles", async (runFile: string, baseline: string) => {
    await panels.open(runFile, { baseline });
  });
  registerCommand(services, "leakline.clearComparison", (argument: RunArgument) => {
    const run = runs.find(runFileOf(services, argument));
    if (run) runs.compare(run, null);
  });
}

async function compareListed(services: Services, selected: ListedRun[]): Promise<void> {
  const inOrder = selected.toSorted((a, b) => a.modifiedAt - b.modifiedAt);
  const [before, after] = inOrder;
  if (before && after && inOrder.length === 2) {
    await services.panels.open(after.runFile, { baseline: before.runFile });
    return;
  }
  const results: VariantResult[] = [];
  for (const { runFile, title } of inOrder) results.push(await resultOf(services, title, runFile));
  showVariantTable(services, "Runs side by side", withDistinctNames(results));
}

async function resultOf({ runs, panels }: Services, name: string, runFile: string): Promise<VariantResult> {
  try {
    const { analysis } = await runs.analysisOf(await panels.describe(runFile));
    return { name, runFile, report: analysis.report, error: null };
  } catch (error) {
    return { name, runFile, report: null, error: (error as Error).message };
  }
}

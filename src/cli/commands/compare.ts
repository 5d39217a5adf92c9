import { type Command, Option } from "commander";
import type { VariantResult } from "../../core/comparison/variant-table";
import type { TableOptions } from "../printing/comparison-table";

export function addCompareCommand(program: Command): void {
  const command = program
    .command("compare")
    .description("put recorded runs side by side, and say what became of each leak since the first")
    .argument("<first>", "the run file that the others are compared with")
    .argument("<later...>", "more run files");
  addTableOptions(command).action(compare);
}

export function addTableOptions(command: Command): Command {
  return command
    .option("--json", "print the table and the changes as JSON")
    .addOption(new Option("--markdown", "print them as Markdown").conflicts("json"));
}

async function compare(first: string, later: string[], options: TableOptions): Promise<void> {
  const { reportOnFiles } = await import("../../runner/service/report");
  const { baseName } = await import("../../core/wording/units");
  const { printComparison } = await import("../printing/comparison-table");
  const results: VariantResult[] = [];
  for (const runFile of [first, ...later]) {
    const report = await reportOnFiles([runFile]);
    results.push({
      name: report.run.label ?? baseName(runFile).replace(/\.leakline$/, ""),
      runFile,
      report,
      error: null,
    });
  }
  const isAmbiguous = new Set(results.map((result) => result.name)).size < results.length;
  await printComparison(
    isAmbiguous ? results.map((result) => ({ ...result, name: result.runFile ?? "" })) : results,
    options,
  );
}

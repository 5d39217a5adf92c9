// Reads several runs for the table that sets them side by side.
import { outcomeOf } from "../../core/comparison/outcome";
import { compareVariants, type VariantResult, variantCells } from "../../core/comparison/variant-table";
import { variantsToMarkdown } from "../../formats/markdown";
import type { TableRow, TabulatedRuns } from "../../protocol/language-server";
import { reportOnFiles } from "../../runner/service/report";

export async function tabulate(rows: TableRow[]): Promise<TabulatedRuns> {
  const results: VariantResult[] = [];
  for (const row of rows) results.push(await resultOf(row));
  const [header = [], ...lines] = variantCells(results);
  const comparisons = compareVariants(results);
  return {
    header,
    rows: results.map(({ report, ...row }, index) => ({
      ...row,
      cells: lines[index]?.slice(1) ?? [],
      outcome: report && outcomeOf(report),
      sinceFirst: comparisons.find(({ after }) => after === row.name)?.summary ?? null,
    })),
    markdown: variantsToMarkdown(results),
  };
}

async function resultOf(row: TableRow): Promise<VariantResult> {
  try {
    return { ...row, report: row.runFile ? await reportOnFiles([row.runFile]) : null };
  } catch (error) {
    return { ...row, report: null, error: (error as Error).message };
  }
}

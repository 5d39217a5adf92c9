import { compareVariants, type VariantResult, variantCells, variantRow } from "../../core/comparison/variant-table";
import { mainSiteOf } from "../../core/wording/finding-names";
import { formatSite } from "../../core/wording/units";
import { variantsToMarkdown } from "../../formats/markdown";
import { withoutControls } from "../../formats/plain-text";
import { printJson, write } from "./terminal";

export interface TableOptions {
  json?: boolean;
  markdown?: boolean;
}

/** The name and the verdict are words; the other columns are figures. */
const WORD_COLUMNS = 2;

export function printComparison(results: VariantResult[], { json, markdown }: TableOptions): Promise<void> {
  if (markdown) return write(process.stdout, variantsToMarkdown(results));
  if (!json) return write(process.stdout, `${asText(results).map(withoutControls).join("\n")}\n`);
  const table = { runs: results.map(variantRow), comparisons: compareVariants(results) };
  return printJson(table);
}

function asText(results: VariantResult[]): string[] {
  const rows = variantCells(results).map((row) => row.map(withoutControls));
  const width = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const align = (cell: string, column: number) =>
    column < WORD_COLUMNS ? cell.padEnd(width(column)) : cell.padStart(width(column));
  const errors = results.flatMap(({ name, error }) => (error ? [`${name}: ${error}`] : []));
  const comparisons = compareVariants(results).flatMap(({ before, after, summary, changes }) => [
    "",
    `${after} against ${before}: ${summary}`,
    ...changes.map((change) => {
      const finding = change.after ?? change.before;
      const site = finding && mainSiteOf(finding);
      return `  ${site ? formatSite(site) : "the whole process"} (${finding?.memory})  ${change.text}`;
    }),
  ]);
  return [
    ...rows.map((row) => row.map(align).join("  ")),
    ...(errors.length > 0 ? ["", ...errors] : []),
    ...comparisons,
  ];
}

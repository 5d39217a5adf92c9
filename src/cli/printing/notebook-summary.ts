// The part of a summary that only a notebook has.
import { compareAcrossEdits } from "../../core/comparison/edits";
import type { Report } from "../../core/model/report";
import type { Site } from "../../core/model/stacks";
import { cellFigures, isWorthListingCell, nameCell } from "../../core/wording/notebook";
import { formatBytes, formatQuantity } from "../../core/wording/units";
import type { Page } from "./page";

const SHOWN = { leftovers: 3, cells: 12 };

export function addNotebook(page: Page, report: Report, where: (site: Site) => string): void {
  if (!report.notebook) return;
  const leftovers = report.findings.filter(({ reason }) => reason === "leftover");
  for (const { userSite, bytes, heldBy, hint } of leftovers.slice(0, SHOWN.leftovers)) {
    page.heading(`${userSite ? where(userSite) : "A library"}  ${formatBytes(bytes)} that no variable leads to`);
    page.add(heldBy ?? "", { lead: "  Held by       " });
    page.add(hint ?? "", { lead: "  What to do    " });
  }

  const edits = compareAcrossEdits(report);
  if (edits) page.heading("Since its cells were edited");
  if (edits) page.add(edits.summary, { lead: "  " });

  const cells = report.notebook.cells.filter(isWorthListingCell);
  const largest = cells.toSorted((a, b) => b.peakBytes - a.peakBytes).slice(0, SHOWN.cells);
  if (cells.length > 0) page.heading("Cells, in their latest run");
  page.table(
    cells
      .filter((cell) => largest.includes(cell))
      .map((cell) => [nameCell(cell), formatQuantity(cell.runs, "run"), cellFigures(cell) ?? ""]),
  );
}

/** A text is a cell of code. */
export type CellSketch = string | { markdown: string } | { code: string; tags: string[] };

/** The text of an .ipynb file. Each cell's id is `cell-` and its place, unless `ids` has another. */
export function notebookOf(cells: CellSketch[], ids: string[] = []): string {
  const listed = cells.map((sketch, at) => {
    const id = ids[at] ?? `cell-${at + 1}`;
    const cell = typeof sketch === "string" ? { code: sketch, tags: [] } : sketch;
    if ("markdown" in cell) return { cell_type: "markdown", id, metadata: {}, source: cell.markdown };
    const source = cell.code.split(/(?<=\n)/);
    return { cell_type: "code", id, metadata: { tags: cell.tags }, source, outputs: [], execution_count: null };
  });
  return JSON.stringify({
    nbformat: 4,
    nbformat_minor: 5,
    metadata: { language_info: { name: "python" } },
    cells: listed,
  });
}

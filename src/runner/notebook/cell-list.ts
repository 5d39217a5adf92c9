// Tells the helper which cells a notebook has. helper/leakline/notebook/document.py reads this.
import { renameSync, writeFileSync } from "node:fs";

export interface ListedCell {
  isCode: boolean;
  id: string | null;
  text: string;
  /** The id with which the front end asks the kernel to run it. */
  handle: string;
  executionCount?: number;
  /** Whether a failure of this cell is the end of the program. */
  mustSucceed?: boolean;
  /** For a `# %%` cell: its script, its number and first line there, and the whole script's checksum. */
  inScript?: { key: string; file: string; number: number; line: number; checksum: number };
}

/** It is in the notebook format, with no outputs, and appears whole. It holds source text, so keep it in a private folder. */
export function writeCellList(path: string, cells: readonly ListedCell[]): void {
  const listed = cells.map(({ isCode, id, text, handle, executionCount, mustSucceed, inScript }) => ({
    cell_type: isCode ? "code" : "markdown",
    id,
    source: isCode ? text : "",
    execution_count: executionCount,
    leakline: { handle, mustSucceed, ...inScript },
  }));
  writeFileSync(`${path}.part`, JSON.stringify({ cells: listed }));
  renameSync(`${path}.part`, path);
}

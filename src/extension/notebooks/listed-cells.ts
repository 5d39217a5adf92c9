// A notebook's cells as the helper is told of them. Those of the interactive window are parts of a script.
import * as v from "valibot";
import * as vscode from "vscode";
import type { ListedCell } from "../../runner/notebook/cell-list";
import { checksumOf } from "../../runner/store/path-mapping";

/** What the Jupyter extension notes on a cell that it has taken from a script. */
const FromScript = v.object({
  interactive: v.object({ uristring: v.string(), lineIndex: v.number(), originalSource: v.string() }),
});
const CELL_MARKER = /^\s*#\s*(%%|<codecell>|In\[[\d ]*\])/;

/** A cell of the interactive window stays as it was when it was sent there, whatever becomes of its script. */
const fromScripts = new WeakMap<vscode.NotebookCell, Pick<ListedCell, "text" | "inScript">>();

export function listCell(cell: vscode.NotebookCell): ListedCell {
  const { kind, document, metadata, executionSummary, notebook } = cell;
  const isTyped = notebook.notebookType === "interactive";
  return {
    isCode: kind === vscode.NotebookCellKind.Code && (!isTyped || scriptPartOf(cell) !== undefined),
    id: typeof metadata.id === "string" && !isTyped ? metadata.id : null,
    text: document.getText().replaceAll("\r\n", "\n"),
    handle: document.uri.toString(),
    executionCount: executionSummary?.executionOrder,
    ...scriptPartOf(cell),
  };
}

/** The file that the recording is of: the notebook, or the script that an interactive window runs. */
export function fileOf(notebook: vscode.NotebookDocument): string {
  const scripts = notebook.getCells().flatMap((cell) => scriptPartOf(cell)?.inScript?.file ?? []);
  return scripts[0] ?? notebook.uri.fsPath;
}

function scriptPartOf(cell: vscode.NotebookCell): Pick<ListedCell, "text" | "inScript"> | undefined {
  const { metadata } = cell;
  if (fromScripts.has(cell) || !v.is(FromScript, metadata)) return fromScripts.get(cell);
  const { uristring, lineIndex, originalSource } = metadata.interactive;
  const script = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === uristring);
  if (!script) return undefined;
  const whole = script.getText();
  const lines = whole.split(/\r?\n/);
  const markers = lines.slice(0, lineIndex + 1).filter((line) => CELL_MARKER.test(line)).length;
  const number = Math.max(1, markers);
  // A selection is a cell of its own.
  const key = `${uristring} ${CELL_MARKER.test(lines[lineIndex] ?? "") ? number : `line ${lineIndex}`}`;
  const inScript = {
    key,
    file: script.uri.fsPath,
    number,
    line: lineIndex + 1,
    checksum: checksumOf(Buffer.from(whole)),
  };
  fromScripts.set(cell, { text: originalSource, inScript });
  return fromScripts.get(cell);
}

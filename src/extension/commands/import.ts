// Turns other tools' output, or the recordings of several hosts, into a stored run.
import { readdir } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, extname, join } from "node:path";
import * as vscode from "vscode";
import { UserError } from "../../core/user-error";
import { baseName } from "../../core/wording/units";
import { IMPORT_RUN, type ImportParams, JOIN_RUNS } from "../../protocol/language-server";
import { pythonFor } from "../launching/interpreter";
import { noticeText } from "../log";
import type { Services } from "../services";
import { activeFolder, workspaceFolders } from "../workspace";
import { storeNewRun } from "./new-run";
import { answerTo, registerCommand } from "./register";

export function registerImportCommands(services: Services): void {
  registerCommand(services, "leakline.importFile", async (clicked?: vscode.Uri, selected?: unknown) => {
    const paths = await chosenFiles(clicked, selected, { title: "Import tracemalloc, guppy or memray output" });
    return importAs(
      services,
      nameOf(paths),
      paths.map((path) => ({ path })),
    );
  });
  registerCommand(services, "leakline.importClipboard", async () => {
    const text = await vscode.env.clipboard.readText();
    if (text.trim() === "") throw new UserError("The clipboard holds no text. Copy the tool's output first.");
    return importAs(services, "Clipboard", [{ name: "the clipboard", text }]);
  });
  registerCommand(services, "leakline.importSelection", () => {
    const editor = vscode.window.activeTextEditor;
    if (!editor) throw new UserError("No text is selected. Paste the tool's output into an editor, and select it.");
    const { document } = editor;
    const selections = editor.selections.filter(({ isEmpty }) => !isEmpty).sort((a, b) => a.start.compareTo(b.start));
    const text = selections.map((selection) => document.getText(selection)).join("\n") || document.getText();
    const name = baseName(document.fileName);
    return importAs(services, name, [{ name: selections.length > 0 ? "the selection" : name, text }]);
  });

  registerCommand(services, "leakline.openRecordings", async (clicked?: vscode.Uri, selected?: unknown) => {
    const dialog = { title: "Open recordings as one run", filters: { "Leakline runs": ["leakline"] } };
    const paths = await chosenFiles(clicked, selected, dialog);
    return store(services, nameOf(paths), (out) => services.server.ask(JOIN_RUNS, { paths, out }));
  });
}

async function importAs(services: Services, name: string, inputs: ImportParams["inputs"]): Promise<string> {
  // An import needs Python only to find libraries' files and to read memray's captures.
  const [file] = inputs.flatMap((input) => ("path" in input ? vscode.Uri.file(input.path) : []));
  const folder = (file && vscode.workspace.getWorkspaceFolder(file)?.uri.fsPath) ?? activeFolder();
  const python = await pythonFor(folder ?? homedir()).catch(() => null);
  const folders = workspaceFolders();
  return store(services, name, (out) => services.server.ask(IMPORT_RUN, { inputs, out, folders, python }));
}

function store(services: Services, name: string, write: (out: string) => Promise<unknown>): Promise<string> {
  return storeNewRun(services, name, (out) =>
    vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: "Importing" }, () => write(out)),
  );
}

/** The Explorer passes the file that was clicked, and then all that are selected. */
async function chosenFiles(clicked: unknown, selected: unknown, dialog: vscode.OpenDialogOptions): Promise<string[]> {
  const given = (Array.isArray(selected) ? selected : [clicked]).filter((each) => each instanceof vscode.Uri);
  if (given.length > 0) return given.map(({ fsPath }) => fsPath);
  const picked = await answerTo(vscode.window.showOpenDialog({ ...dialog, canSelectMany: true }));
  const [first, ...rest] = picked.map(({ fsPath }) => fsPath) as [string, ...string[]];
  return vscode.env.remoteName && rest.length === 0 ? withChosenNeighbours(first) : [first, ...rest];
}

/** A remote window's dialog takes one file only, so the files like it are offered next. */
async function withChosenNeighbours(path: string): Promise<string[]> {
  const folder = dirname(path);
  const alike = (await readdir(folder, { withFileTypes: true }))
    .filter((entry) => !entry.isDirectory() && extname(entry.name) === extname(path))
    .map(({ name }) => ({ label: noticeText(name), path: join(folder, name), picked: name === baseName(path) }))
    .sort((one, other) => one.label.localeCompare(other.label, "en", { numeric: true }));
  if (alike.length < 2) return [path];
  const options = { title: "Tick the files that belong together", canPickMany: true as const, ignoreFocusOut: true };
  const ticked = await answerTo(vscode.window.showQuickPick(alike, options));
  if (ticked.length === 0) throw new vscode.CancellationError();
  return ticked.map((item) => item.path);
}

function nameOf([first = "", ...rest]: string[]): string {
  return rest.length > 0 ? `${baseName(first)} and ${rest.length} more` : baseName(first);
}

// Turns other tools' output, or the recordings of several hosts, into a stored run.
import { createReadStream, createWriteStream } from "node:fs";
import { appendFile } from "node:fs/promises";
import { homedir } from "node:os";
import { pipeline } from "node:stream/promises";
import * as vscode from "vscode";
import { UserError } from "../../core/user-error";
import { baseName } from "../../core/wording/units";
import { importEvidence } from "../../runner/store/import-evidence";
import { pythonFor } from "../launching/interpreter";
import type { Services } from "../services";
import { activeFolder, workspaceFolders } from "../workspace";
import { storeNewRun } from "./new-run";
import { answerTo, registerCommand } from "./register";

type Input = Parameters<typeof importEvidence>[0][number];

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
    return store(services, nameOf(paths), async (out) => {
      for (const path of paths) {
        // Alone first, since a joined file that is no run would only count as damaged lines.
        await services.runs.analysisOf({ runFile: path, title: path, baseline: null, libraryRoots: [] });
        await pipeline(createReadStream(path), createWriteStream(out, { flags: "a" }));
        await appendFile(out, "\n");
      }
    });
  });
}

async function importAs(services: Services, name: string, inputs: Input[]): Promise<string> {
  // An import needs Python only to find libraries' files and to read memray's captures.
  const [file] = inputs.flatMap((input) => ("path" in input ? vscode.Uri.file(input.path) : []));
  const folder = (file && vscode.workspace.getWorkspaceFolder(file)?.uri.fsPath) ?? activeFolder();
  const python = await pythonFor(folder ?? homedir()).catch(() => null);
  const { distFolder } = services;
  return store(services, name, (out) =>
    importEvidence(inputs, { out, distFolder, folders: workspaceFolders(), python }),
  );
}

function store(services: Services, name: string, write: (out: string) => Promise<unknown>): Promise<string> {
  return storeNewRun(services, name, (out) =>
    vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: "Importing" }, () => write(out)),
  );
}

/** The Explorer passes the file that was clicked, and then all that are selected. */
async function chosenFiles(clicked: unknown, selected: unknown, dialog: vscode.OpenDialogOptions): Promise<string[]> {
  const given = (Array.isArray(selected) ? selected : [clicked]).filter((each) => each instanceof vscode.Uri);
  const uris =
    given.length > 0 ? given : await answerTo(vscode.window.showOpenDialog({ ...dialog, canSelectMany: true }));
  return uris.map(({ fsPath }) => fsPath).sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
}

function nameOf([first = "", ...rest]: string[]): string {
  return rest.length > 0 ? `${baseName(first)} and ${rest.length} more` : baseName(first);
}

// Starts recording in a notebook's running kernel, and keeps the helper told of the notebook's cells.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as v from "valibot";
import * as vscode from "vscode";
import { UserError } from "../../core/user-error";
import { pythonString } from "../../runner/attaching/invitation";
import { writeCellList } from "../../runner/notebook/cell-list";
import { invite } from "../../runner/service/invite";
import type { Recording } from "../../runner/service/record";
import { answerTo } from "../commands/register";
import { log, noticeText } from "../log";
import type { Services } from "../services";
import { setting } from "../settings";
import { execute, type Kernel, kernelOf } from "./jupyter";
import { fileOf, listCell } from "./listed-cells";

/** Jupyter may say that it is restarting the kernel only just after that has gone. */
const STATUS_MS = 1000;
const ENDED_ON_PURPOSE = ["restarting", "terminating"];

/** Throws UserError. */
export async function recordKernel(
  { distFolder, stored }: Services,
  notebook: vscode.NotebookDocument,
  token: vscode.CancellationToken,
): Promise<Recording> {
  const kernel = await kernelOf(notebook);
  const folder = mkdtempSync(join(tmpdir(), "leakline-notebook-"));
  const copy = join(folder, "cells.json");
  const listCells = () => writeCellList(copy, notebook.getCells().map(listCell));
  let wasEndedOnPurpose = false;
  const watching = vscode.Disposable.from(
    // At once, so that the list is there before Jupyter runs a cell that has just been added.
    vscode.workspace.onDidChangeNotebookDocument((event) => {
      const cellsChanged = event.cellChanges.some(({ document, metadata }) => document ?? metadata);
      if (event.notebook === notebook && (cellsChanged || event.contentChanges.length > 0)) listCells();
    }),
    kernel.onDidChangeStatus((status) => {
      wasEndedOnPurpose ||= ENDED_ON_PURPOSE.includes(status);
    }),
    { dispose: () => rmSync(folder, { recursive: true, force: true }) },
  );
  try {
    const [python, cwd] = await whereItRuns(kernel, folder, token);
    const file = fileOf(notebook);
    const [engine, ownPackages] = [setting("engine", notebook.uri), setting("ownPackages", notebook.uri)];
    const command = { python, script: file, module: null, args: [], cwd };
    const invitation = await invite(
      { python, cwd, engine, ownPackages, command, settings: { notebook: { file, copy } } },
      {
        distFolder,
        out: { folder: stored.writableFolder() },
        onNotice: (sentence) => void vscode.window.showWarningMessage(noticeText(sentence)),
        async howItEnded() {
          await sleep(STATUS_MS);
          return { signal: wasEndedOnPurpose || notebook.isClosed ? null : "SIGKILL" };
        },
      },
    );
    try {
      const detail = invitation.warning?.replace("the program", "the kernel");
      if (detail)
        await answerTo(vscode.window.showWarningMessage("Record it anyway?", { modal: true, detail }, "Record"));
      listCells();
      await execute(kernel, invitation.code, token);
    } catch (error) {
      invitation.withdraw();
      throw error;
    }
    const recording = await invitation.accepted();
    log.info(`Recording the kernel of ${file}: process ${recording.pid}, ${python}`);
    stored.remember(recording.runFile, { script: file, args: [], cwd, python, inKernel: notebook.uri.toString() });
    void recording.ended.finally(() => watching.dispose());
    return recording;
  } catch (error) {
    watching.dispose();
    throw error;
  }
}

/** The kernel answers in a file, which also shows that it is on this machine. */
async function whereItRuns(kernel: Kernel, folder: string, token: vscode.CancellationToken): Promise<[string, string]> {
  const answer = join(folder, "kernel.json");
  const code = `import json, os, sys
if os.path.isdir(${pythonString(folder)}):
    with open(${pythonString(answer)}, "w") as file:
        json.dump([sys.executable, os.getcwd()], file)`;
  await execute(kernel, `__import__("builtins").exec(${pythonString(code)}, {})`, token);
  try {
    return v.parse(v.tuple([v.string(), v.string()]), JSON.parse(readFileSync(answer, "utf8")));
  } catch {
    throw new UserError(
      "This kernel is on another machine, or in a container. Open the folder there with a remote window, or load leakline.pyz in the notebook as an IPython extension.",
    );
  }
}

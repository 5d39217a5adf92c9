// The terminal that the program runs in. It is a task's, because only that kind needs no shell and outlives its process.
import { homedir } from "node:os";
import * as vscode from "vscode";

let started = 0;

export async function runInTaskTerminal(argv: string[], title: string, folder: string): Promise<void> {
  const [executable = "", ...args] = argv;
  // The editor runs one task of a definition at a time.
  const definition = { type: "leakline", run: ++started };
  // The starter changes folder itself. The terminal's is for its links, and would have its variables filled in.
  const cwd = /\$\{/.test(folder) ? homedir() : folder;
  const execution = new vscode.ProcessExecution(executable, args, { cwd });
  const task = new vscode.Task(definition, vscode.TaskScope.Workspace, title, "Leakline", execution, []);
  task.presentationOptions = {
    reveal: vscode.TaskRevealKind.Always,
    panel: vscode.TaskPanelKind.Shared,
    clear: true,
    echo: false,
    focus: false,
    showReuseMessage: false,
  };
  await vscode.tasks.executeTask(task);
}

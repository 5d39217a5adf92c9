// The terminal that the program runs in. It is a task's, because only that kind needs no shell and outlives its process.
import * as vscode from "vscode";
import type { Launch } from "../../runner/launch";
import { startInTerminal } from "../../runner/processes/terminal";
import type { Recording } from "../../runner/recording";

let started = 0;

export function startProgram(
  launch: Launch,
  options: { title: string; distFolder: string; signal: AbortSignal },
): Promise<Recording> {
  return startInTerminal(launch, {
    ...options,
    async open([executable = "", ...args]) {
      // The editor runs one task of a definition at a time.
      const definition = { type: "leakline", run: ++started };
      // The starter changes folder itself. The terminal's is for its links, and would have its variables filled in.
      const cwd = /\$\{/.test(launch.cwd) ? options.distFolder : launch.cwd;
      const execution = new vscode.ProcessExecution(executable, args, { cwd });
      const task = new vscode.Task(definition, vscode.TaskScope.Workspace, options.title, "Leakline", execution, []);
      task.presentationOptions = {
        reveal: vscode.TaskRevealKind.Always,
        panel: vscode.TaskPanelKind.Shared,
        clear: true,
        echo: false,
        focus: false,
        showReuseMessage: false,
      };
      await vscode.tasks.executeTask(task);
    },
  });
}

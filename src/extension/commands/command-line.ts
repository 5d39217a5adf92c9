// Profiles what is no script of its own: a command as it is typed in a terminal, or one pytest test.
import { homedir } from "node:os";
import { relative, resolve } from "node:path";
import * as vscode from "vscode";
import { COMMANDS } from "../../protocol/language-server";
import type { LaunchRequest } from "../../protocol/launch";
import { parseCommand } from "../../runner/launch-configuration";
import { profile } from "../launching/profiler";
import { noticeText } from "../log";
import type { Services } from "../services";
import { setting, withVariablesFilledIn } from "../settings";
import { activeFolder, folderOf, requireTrust } from "../workspace";
import { answerTo, registerCommand } from "./register";

const LAST_LINE_KEY = "command";

export function registerCommandLineCommands(services: Services): void {
  // A key binding may give the line.
  registerCommand(services, "leakline.profileCommand", async (given?: unknown) => {
    requireTrust();
    const cwd = activeFolder() ?? homedir();
    const line = typeof given === "string" ? given : await askForCommand(services.context.workspaceState, cwd);
    return profile(services, { ...parseCommand(line), cwd });
  });
  registerCommand(services, COMMANDS.profileTest, (file: string, name: string) =>
    profile(services, requestForTest(vscode.Uri.parse(file), name)),
  );
}

async function askForCommand(state: vscode.Memento, cwd: string): Promise<string> {
  const line = await answerTo(
    vscode.window.showInputBox({
      title: "Profile a command",
      prompt: noticeText(`It runs in ${cwd}, and every Python that it starts is recorded.`),
      placeHolder: "uv run job.py",
      value: state.get(LAST_LINE_KEY),
      ignoreFocusOut: true,
      validateInput: (text) => (text === "" ? undefined : faultOf(text)),
    }),
  );
  await state.update(LAST_LINE_KEY, line);
  return line;
}

function faultOf(line: string): string | undefined {
  try {
    return void parseCommand(line);
  } catch (error) {
    return (error as Error).message;
  }
}

function requestForTest(file: vscode.Uri, name: string): LaunchRequest {
  const ofPythonExtension = vscode.workspace.getConfiguration("python", file).get<string | null>("testing.cwd");
  const cwd = resolve(folderOf(file), withVariablesFilledIn(ofPythonExtension ?? "", file));
  const args = ["--exitfirst", `${relative(cwd, file.fsPath)}::${name}`];
  return { module: "pytest", args, cwd, label: name, testRuns: setting("testRuns", file) };
}

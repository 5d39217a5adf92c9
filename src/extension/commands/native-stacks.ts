// Runs the program again under memray, for the C and C++ frames beneath a native finding.
import * as vscode from "vscode";
import { COMMANDS, RECORD_NATIVE_STACKS } from "../../protocol/language-server";
import { completeRequest } from "../launching/completion";
import { withCancellableProgress } from "../progress";
import type { Services } from "../services";
import { storeNewRun } from "./new-run";
import { requestOfRun } from "./profile";
import { type RunArgument, registerCommand, runFileOf } from "./register";

export function registerNativeStacksCommand(services: Services): void {
  const { context, stored, server } = services;
  let output: vscode.OutputChannel | undefined;
  const outputChannel = () => (output ??= vscode.window.createOutputChannel("Leakline: native stacks"));
  context.subscriptions.push(
    server.onProgramOutput((text) => outputChannel().append(text)),
    new vscode.Disposable(() => output?.dispose()),
  );

  registerCommand(services, COMMANDS.rerunWithNativeStacks, async (run: RunArgument) => {
    const runFile = runFileOf(services, run);
    const request = await completeRequest(services, await requestOfRun(services, runFile));
    await vscode.workspace.saveAll(false);
    const channel = outputChannel();
    channel.clear();
    channel.show(true);
    return storeNewRun(services, `${stored.titleOf(runFile)}: native stacks`, (out) =>
      withCancellableProgress("Recording native stacks with memray", (_signal, _onProgress, token) =>
        server.ask(RECORD_NATIVE_STACKS, { request, out }, token),
      ),
    );
  });
}

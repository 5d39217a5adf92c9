// Runs the program again under memray, for the C and C++ frames beneath a native finding.
import * as vscode from "vscode";
import { COMMANDS } from "../../protocol/language-server";
import { recordNativeStacks } from "../../runner/python/memray";
import { completeRequest } from "../launching/profiler";
import { withCancellableProgress } from "../progress";
import type { Services } from "../services";
import { storeNewRun } from "./new-run";
import { requestOfRun } from "./profile";
import { type RunArgument, registerCommand, runFileOf } from "./register";

export function registerNativeStacksCommand(services: Services): void {
  const { context, stored, distFolder } = services;
  let output: vscode.OutputChannel | undefined;

  registerCommand(services, COMMANDS.rerunWithNativeStacks, async (run: RunArgument) => {
    const runFile = runFileOf(services, run);
    const request = await completeRequest(services, await requestOfRun(services, runFile));
    await vscode.workspace.saveAll(false);
    if (!output) {
      output = vscode.window.createOutputChannel("Leakline: native stacks");
      context.subscriptions.push(output);
    }
    const channel = output;
    return storeNewRun(services, `${await stored.titleOf(runFile)}: native stacks`, (out) =>
      withCancellableProgress("Recording native stacks with memray", (signal) =>
        recordNativeStacks(request, {
          out,
          distFolder,
          signal,
          stdio: "pipe",
          onSpawn({ stdin, stdout, stderr }) {
            channel.clear();
            channel.show(true);
            stdin?.end();
            for (const stream of [stdout, stderr])
              stream?.setEncoding("utf8").on("data", (text) => channel.append(text));
          },
        }),
      ),
    );
  });
}

// The editor fills in a configuration's variables only for a session that is about to start. So one is started, and
// called off once the resolver has seen it.
import * as vscode from "vscode";
import type { FoundConfiguration } from "./launch-json";

const waiting = new Map<number, vscode.DebugConfiguration | null>();
let asked = 0;

export async function fillIn({ folder, configuration }: FoundConfiguration): Promise<vscode.DebugConfiguration> {
  const onlyFillIn = ++asked;
  waiting.set(onlyFillIn, null);
  await vscode.debug.startDebugging(folder, { ...configuration, onlyFillIn }, { noDebug: true });
  const filled = waiting.get(onlyFillIn);
  waiting.delete(onlyFillIn);
  // The user has dismissed a prompt, or the editor has said which variable it cannot fill in.
  if (!filled) throw new vscode.CancellationError();
  return filled;
}

/** For the resolver, which must then start no session. */
export function takeIfOnlyFilledIn(configuration: vscode.DebugConfiguration): boolean {
  const isAwaited = waiting.has(configuration.onlyFillIn);
  if (isAwaited) waiting.set(configuration.onlyFillIn, configuration);
  return isAwaited;
}

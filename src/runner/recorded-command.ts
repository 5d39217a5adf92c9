// Repeating the command in a run file. That file may be a stranger's, so the user reads the command first.
import { existsSync } from "node:fs";
import { dirname, isAbsolute } from "node:path";
import type { Command } from "../core/model/run";
import { baseName } from "../core/wording/units";
import type { LaunchRequest } from "../protocol/launch";

/** Another machine's interpreter and folder give way to local ones. The reader has mapped the script already. */
export function requestToRepeat(command: Command, workspaceFolder = "."): LaunchRequest {
  const { script } = command;
  const fallback = script ? dirname(script) : workspaceFolder;
  const cwd = isHere(command.cwd) ? command.cwd : fallback;
  if (!script && !command.module) {
    return { command: isHere(command.python) ? command.python : baseName(command.python), args: command.args, cwd };
  }
  return {
    ...(script ? { script } : { module: command.module ?? undefined }),
    python: isHere(command.python) ? command.python : undefined,
    args: command.args,
    cwd,
  };
}

/** Every word is shown whole, with nothing in it that could hide or reorder another. */
export function describeRequest({ python, script, module, command, args, cwd }: LaunchRequest): string {
  const program = script === undefined ? ["-m", module ?? ""] : [script];
  return `${joinArguments([...(command ? [command] : [python ?? "python", ...program]), ...args])} (in ${joinArguments([cwd])})`;
}

function joinArguments(words: string[]): string {
  const show = (word: string) =>
    JSON.stringify(word).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);
  return words.map((word) => (/^[\w@%+=:,./\\-]+$/.test(word) ? word : show(word))).join(" ");
}

/** Merely asking about \\server\share would connect to that server. */
function isHere(path: string): boolean {
  return isAbsolute(path) && !/^[\\/]{2}/.test(path) && existsSync(path);
}

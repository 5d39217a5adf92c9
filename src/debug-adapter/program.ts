// Starts the program of a launch configuration through the runner, with its console and its run file.
import { existsSync } from "node:fs";
import { extname, resolve } from "node:path";
import * as v from "valibot";
import { UserError } from "../core/user-error";
import { FromExtension } from "../protocol/debug-adapter";
import type { LaunchRequest } from "../protocol/launch";
import { type LaunchConfiguration, parseLaunchConfiguration, requestFor } from "../runner/launch-configuration";
import { type Recording, type RecordOptions, record } from "../runner/service/record";
import type { Client } from "./client";

export interface Program {
  configuration: LaunchConfiguration;
  /** What Rerun repeats. */
  request?: LaunchRequest;
  isFromExtension: boolean;
  /** Then the session's end leaves it running. */
  isAttached: boolean;
  start(client: Client, options: { distFolder: string; signal: AbortSignal }): Promise<Recording>;
}

export function parseProgram(json: unknown): Program {
  const configuration = parseLaunchConfiguration(json);
  const { fromExtension } = v.parse(v.object({ fromExtension: v.nullish(FromExtension, null) }), json);
  const request = fromExtension?.request ?? requestFor(configuration);
  return {
    configuration,
    request,
    isFromExtension: fromExtension !== null,
    isAttached: false,
    start: (client, { distFolder, signal }) =>
      record(fromExtension?.completed ?? request, {
        distFolder,
        out: outFor(configuration, request.cwd, fromExtension?.runsFolder),
        console: consoleFor(configuration, request.cwd, client, signal),
        endsWithLauncher: true,
        debugger: configuration.noDebug ? undefined : {},
        onNotice: (sentence) => client.print(`${sentence}\n`, "important"),
      }),
  };
}

export function outFor({ out }: LaunchConfiguration, cwd: string, runsFolder?: string): RecordOptions["out"] {
  return runsFolder && !out ? { folder: runsFolder } : unusedPath(resolve(cwd, out ?? "run.leakline"));
}

function consoleFor(
  configuration: LaunchConfiguration,
  cwd: string,
  { runInTerminal, print }: Client,
  signal: AbortSignal,
): RecordOptions["console"] {
  const console = configuration.console ?? (runInTerminal ? "integratedTerminal" : "internalConsole");
  if (console === "internalConsole") return { kind: "pipe", onOutput: print };
  if (!runInTerminal) {
    throw new UserError('This editor offers the debugger no terminal. Set "console" to "internalConsole".');
  }
  const kind = console === "externalTerminal" ? "external" : "integrated";
  return { kind: "terminal", signal, open: (args) => runInTerminal({ kind, title: "Leakline", cwd, args }) };
}

/** A file that exists is never replaced, so that Restart loses no recording. */
function unusedPath(wanted: string): string {
  const extension = extname(wanted);
  let path = wanted;
  for (let copy = 2; existsSync(path); copy++) {
    path = `${wanted.slice(0, wanted.length - extension.length)}-${copy}${extension}`;
  }
  return path;
}

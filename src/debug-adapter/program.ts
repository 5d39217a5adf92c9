// Starts the program of a launch configuration through the runner, with its console and its run file.
import { existsSync } from "node:fs";
import { extname, resolve } from "node:path";
import { UserError } from "../core/user-error";
import type { LaunchRequest } from "../protocol/launch";
import { type Launch, prepareLaunch } from "../runner/launch";
import { type LaunchConfiguration, requestFor } from "../runner/launch-configuration";
import { startInTerminal } from "../runner/processes/terminal";
import { type Recording, startRecording } from "../runner/recording";
import { RunStore } from "../runner/store/run-store";
import type { Client } from "./client";

/** The Debug Console is a pipe, into which Python would write late and in the locale's encoding. */
const FOR_DEBUG_CONSOLE = { PYTHONUNBUFFERED: "1", PYTHONIOENCODING: "utf-8" };

export async function startProgram(
  configuration: LaunchConfiguration,
  client: Client,
  options: { distFolder: string; signal: AbortSignal },
): Promise<{ launch: Launch; recording: Recording }> {
  const { runInTerminal } = client;
  const console = configuration.console ?? (runInTerminal ? "integratedTerminal" : "internalConsole");
  if (console !== "internalConsole" && !runInTerminal) {
    throw new UserError('This editor offers the debugger no terminal. Set "console" to "internalConsole".');
  }
  const request = requestFor(configuration);
  const env = console === "internalConsole" ? { ...FOR_DEBUG_CONSOLE, ...request.env } : request.env;
  const launch = await prepareLaunch(
    { ...request, env },
    {
      distFolder: options.distFolder,
      runFile: await chooseRunFile(configuration, request),
      endsWithLauncher: true,
      debugger: configuration.noDebug ? undefined : {},
    },
  );
  if (console === "internalConsole" || !runInTerminal) return { launch, recording: startPiped(launch, client) };
  const kind = console === "externalTerminal" ? "external" : "integrated";
  const open = (args: string[]) => runInTerminal({ kind, title: "Leakline", cwd: launch.cwd, args });
  return { launch, recording: await startInTerminal(launch, { ...options, open }) };
}

function startPiped(launch: Launch, client: Client): Recording {
  const recording = startRecording(launch, "pipe");
  recording.child?.stdin?.end();
  for (const name of ["stdout", "stderr"] as const) {
    recording.child?.[name]?.setEncoding("utf8").on("data", (text: string) => client.print(text, name));
  }
  return recording;
}

/** A file that exists is never replaced, so that Restart loses no recording. */
async function chooseRunFile({ out, runStore }: LaunchConfiguration, request: LaunchRequest): Promise<string> {
  if (!out && runStore) return new RunStore(runStore.folder, runStore.limitBytes).create(request);
  const wanted = resolve(request.cwd, out ?? "run.leakline");
  const extension = extname(wanted);
  let path = wanted;
  for (let copy = 2; existsSync(path); copy++) {
    path = `${wanted.slice(0, wanted.length - extension.length)}-${copy}${extension}`;
  }
  return path;
}

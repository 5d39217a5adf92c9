// Everything that a recording needs before its program starts.
import { hostname } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { UserError } from "../core/user-error";
import type { LaunchRequest } from "../protocol/launch";
import type { Invocation } from "./processes/child";
import { ControlFolder } from "./processes/control-channel";
import { Spool } from "./processes/spool";
import { CONFIG_VARIABLE, cacheFolder, type Environment } from "./python/environment";
import { findGuppy } from "./python/guppy";
import { type Program, type Python, resolveProgram } from "./python/program";
import { checkTracer, tracerVariables, uncheckedTracerVariables } from "./python/tracer-check";
import { Journal } from "./store/journal";
import { refuseIfBeingRecorded } from "./store/recorders";
import { createRunFile, headerRecord } from "./store/run-file-writer";

/** Python's -I, -E and -S, alone or after other letters that take no value. */
const SKIPS_SITECUSTOMIZE = /^-[bBdiOPqRsuvx]*[IES]/;
/** Once a second thread has run, as ours does, a forked child would abort on first using an Objective-C class. */
const PLATFORM_VARIABLES: Environment =
  process.platform === "darwin" ? { OBJC_DISABLE_INITIALIZE_FORK_SAFETY: "YES" } : {};

export interface LaunchOptions {
  /** The folder of the bundles, which holds `helper`. */
  distFolder: string;
  /** Whether the program ends when this process is gone, as it should under a debug adapter. */
  endsWithLauncher?: boolean;
  /** Settings for the helper's debugger. */
  debugger?: object;
  /** Trouble with the recording that the user must hear of at once, such as a run file that was removed. */
  onNotice?(sentence: string): void;
}

/** A program that is ready to start. */
export interface Launch {
  invocation: Invocation;
  /** The same, without the helper. */
  program: Program;
  /** Seconds since 1970, as in the header. */
  startedAt: number;
  spool: Spool;
  journal: Journal;
  control: ControlFolder;
  /** Removes the temporary folders, whether or not the program was started. */
  close(): void;
}

/** Checks the request, probes the interpreter and writes the run file's header. Throws UserError. */
export async function prepareLaunch(request: LaunchRequest, runFile: string, options: LaunchOptions): Promise<Launch> {
  const { pythonArgs = [], engine = "auto" } = request;
  const isolating = pythonArgs.find((word) => SKIPS_SITECUSTOMIZE.test(word));
  if (isolating) throw new UserError(`Python's ${isolating} keeps Leakline's helper from loading; leave it out.`);
  const program = await resolveProgram(request, options.distFolder);
  const { command, env, python } = program;
  const { cwd } = command;
  const checks = python ? await checkPython(python, request) : leaveChecksToHelpers(request, env, options.distFolder);
  await refuseIfBeingRecorded(runFile);
  const header = { ...headerRecord(command, request.label ?? null), launcher: { host: hostname(), pid: process.pid } };
  const channels = openChannels(runFile, header, options.onNotice);
  // helper/leakline/config.py describes these.
  const config = {
    runFile,
    engine,
    ...checks.settings,
    step: request.step && { ...request.step, file: resolve(cwd, request.step.file) },
    ownPackages: request.ownPackages,
    controlFolder: channels.control.folder,
    spoolFolder: channels.spool.folder,
    cacheFolder: join(cacheFolder(), "bytecode"),
    launcherPid: process.pid,
    endsWithLauncher: options.endsWithLauncher ?? false,
    debugger: options.debugger,
  };
  const boot = join(options.distFolder, "helper", "boot");
  const invocation = {
    executable: command.python,
    args: [...pythonArgs, ...program.args],
    cwd,
    env: {
      ...PLATFORM_VARIABLES,
      ...env,
      ...checks.variables,
      PYTHONPATH: env.PYTHONPATH ? boot + delimiter + env.PYTHONPATH : boot,
      [CONFIG_VARIABLE]: JSON.stringify(config),
    },
  };
  return { invocation, program, startedAt: header.t, ...channels };
}

async function checkPython({ target, interpreter }: Python, { engine, guppyFolder }: LaunchRequest) {
  const [selfCheck, guppy] = await Promise.all([
    engine === "tracemalloc" ? undefined : checkTracer(target, interpreter),
    findGuppy(target, interpreter, guppyFolder),
  ]);
  if (engine === "tracer" && !selfCheck?.ok) {
    throw new UserError(
      `${selfCheck?.reason ?? "The tracer cannot run here."} Choose the tracemalloc engine, or auto.`,
    );
  }
  return {
    settings: { selfCheck, guppy: guppy.ok ? (guppy.folder ?? "") : null },
    variables: selfCheck?.ok ? tracerVariables(selfCheck, target.env) : {},
  };
}

function leaveChecksToHelpers({ engine }: LaunchRequest, env: Environment, distFolder: string) {
  return {
    settings: { probedFor: "" },
    variables: engine === "tracemalloc" ? {} : uncheckedTracerVariables(distFolder, env),
  };
}

/** The run file comes last, so that an earlier run is not replaced by one that cannot start. */
function openChannels(runFile: string, header: ReturnType<typeof headerRecord>, onNotice: LaunchOptions["onNotice"]) {
  const opened: { close(): void }[] = [];
  const keep = <Part extends { close(): void }>(part: Part) => {
    opened.unshift(part);
    return part;
  };
  const close = () => {
    for (const part of opened.splice(0)) part.close();
  };
  try {
    const spool = keep(new Spool());
    const control = keep(new ControlFolder(() => spool.mailboxes()));
    const journal = keep(new Journal(spool, runFile, header, onNotice));
    createRunFile(runFile, [header]);
    return { spool, control, journal, close };
  } catch (error) {
    close();
    throw error;
  }
}

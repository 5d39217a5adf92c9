// Everything that a recording needs before its program starts.
import { delimiter, join, resolve } from "node:path";
import { UserError } from "../core/user-error";
import type { LaunchRequest } from "../protocol/launch";
import { type Channels, openChannels } from "./channels";
import type { Invocation } from "./processes/child";
import { CONFIG_VARIABLE, cacheFolder, type Environment } from "./python/environment";
import { findGuppy } from "./python/guppy";
import { type Program, type Python, resolveProgram } from "./python/program";
import { checkTracer, tracerVariables, uncheckedTracerVariables } from "./python/tracer-check";
import { headerRecord } from "./store/run-file-writer";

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
export interface Launch extends Channels {
  invocation: Invocation;
  /** The same, without the helper. */
  program: Program;
  distFolder: string;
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
  const channels = await openChannels(runFile, headerRecord(command, request.label ?? null), options.onNotice);
  channels.createRunFile();
  // helper/leakline/config.py describes these.
  const config = {
    ...channels.settings,
    engine,
    ...checks.settings,
    step: request.step && { ...request.step, file: resolve(cwd, request.step.file) },
    ownPackages: request.ownPackages,
    cacheFolder: join(cacheFolder(), "bytecode"),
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
  return { invocation, program, distFolder: options.distFolder, ...channels };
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

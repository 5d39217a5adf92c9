import { accessSync, constants, statSync } from "node:fs";
import { hostname } from "node:os";
import { delimiter, join, resolve } from "node:path";
import type { Command } from "../core/model/run";
import { UserError } from "../core/user-error";
import type { LaunchRequest } from "../protocol/launch";
import { ControlFolder } from "./processes/control-channel";
import { readEnvFile } from "./python/env-file";
import { CONFIG_VARIABLE, cacheFolder, type Environment, environmentWith } from "./python/environment";
import { findGuppy } from "./python/guppy";
import { describeInterpreter, findPython, type Interpreter, locatePython } from "./python/interpreter";
import type { ProbeTarget } from "./python/probe";
import { checkTracer, tracerVariables } from "./python/tracer-check";
import { reasonFor } from "./store/file-errors";
import { createRunFile, headerRecord } from "./store/run-file-writer";

export interface LaunchOptions {
  /** The folder of the bundles, which holds `helper`. */
  distFolder: string;
  runFile: string;
  /** Whether the program ends when this process is gone, as it should under an editor. */
  endsWithLauncher?: boolean;
  /** Settings for the helper's debugger. */
  debugger?: object;
}

/** A program that is ready to start. One that is never started needs `control.close()`. */
export interface Launch {
  executable: string;
  args: string[];
  cwd: string;
  /** The whole environment. */
  env: Environment;
  runFile: string;
  control: ControlFolder;
  command: Command;
  /** Seconds since 1970, as in the header. */
  startedAt: number;
  interpreter: Interpreter;
  /** The same interpreter, without the helper. */
  probeTarget: ProbeTarget;
}

/** Checks the request, probes the interpreter and writes the run file's header. Throws UserError. */
export async function prepareLaunch(request: LaunchRequest, options: LaunchOptions): Promise<Launch> {
  const cwd = resolve(request.cwd);
  const program = programArguments(request, cwd);
  const step = request.step && { file: resolve(cwd, request.step.file), line: request.step.line };
  const env = environmentWith({ ...(request.envFile && readEnvFile(request.envFile)), ...request.env });
  const python = request.python ? locatePython(request.python, cwd, env) : await findPython(cwd, env);
  const target = { python, distFolder: options.distFolder, cwd, env };
  const engine = request.engine ?? "auto";

  const interpreter = await describeInterpreter(target);
  const [selfCheck, guppy] = await Promise.all([
    engine === "tracemalloc" ? undefined : checkTracer(target, interpreter),
    findGuppy(target, interpreter, request.guppyFolder),
  ]);
  if (engine === "tracer" && !selfCheck?.ok) {
    throw new UserError(
      `${selfCheck?.reason ?? "The tracer cannot run here."} Choose the tracemalloc engine, or auto.`,
    );
  }

  const runFile = resolve(options.runFile);
  const script = request.script === undefined ? null : resolve(cwd, request.script);
  const command = { python, script, module: request.module ?? null, args: request.args, cwd };
  const header = { ...headerRecord(command, request.label ?? null), launcher: { host: hostname(), pid: process.pid } };
  createRunFile(runFile, [header]);
  const control = new ControlFolder();
  // helper/leakline/config.py describes these.
  const config = {
    runFile,
    engine,
    selfCheck,
    step,
    ownPackages: request.ownPackages,
    controlFolder: control.folder,
    cacheFolder: join(cacheFolder(), "bytecode"),
    launcherPid: process.pid,
    endsWithLauncher: options.endsWithLauncher ?? false,
    guppy: guppy.ok ? (guppy.folder ?? "") : null,
    debugger: options.debugger,
  };
  const boot = join(options.distFolder, "helper", "boot");
  return {
    executable: python,
    args: [...(request.pythonArgs ?? []), ...program, ...request.args],
    cwd,
    env: {
      ...env,
      ...(selfCheck?.ok && tracerVariables(selfCheck, env)),
      PYTHONPATH: env.PYTHONPATH ? boot + delimiter + env.PYTHONPATH : boot,
      [CONFIG_VARIABLE]: JSON.stringify(config),
    },
    runFile,
    control,
    command,
    startedAt: header.t,
    interpreter,
    probeTarget: target,
  };
}

function programArguments({ script, module }: LaunchRequest, cwd: string): string[] {
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(`The working folder ${cwd} does not exist; create it, or choose another.`);
  }
  if (module && script === undefined) return ["-m", module];
  if (!script || module !== undefined) throw new UserError("Name one program to profile: a script, or a module.");
  try {
    accessSync(resolve(cwd, script), constants.R_OK);
  } catch (error) {
    throw new UserError(`Cannot run the script ${resolve(cwd, script)}: ${reasonFor(error)}; check the path.`);
  }
  // The path stays as it was given, since the program sees it in sys.argv.
  return script.startsWith("-") ? ["--", script] : [script];
}

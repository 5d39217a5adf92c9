// From a request to the executable, variables and arguments that run its program, before Leakline adds its own.
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import type { Command } from "../../core/model/run";
import { isNotebook } from "../../core/model/source";
import { UserError } from "../../core/user-error";
import type { LaunchRequest } from "../../protocol/launch";
import { type NotebookProgram, notebookProgram } from "../notebook/notebook-program";
import { reasonFor } from "../store/file-errors";
import { activate } from "./activation";
import { executableFor, isConsoleScript } from "./command";
import { readEnvFile } from "./env-file";
import { type Environment, environmentWith } from "./environment";
import { describeInterpreter, findPython, type Interpreter, locatePython } from "./interpreter";
import type { ProbeTarget } from "./probe";

export interface Program {
  /** As the run file names it. */
  command: Command;
  /** For `command.python`: the script or module, if there is one, and the arguments. */
  args: string[];
  env: Environment;
  /** Null for a command, whose Pythons are not known before they start. */
  python: Python | null;
  /** Where the script is a notebook, whose cells a kernel is to run. */
  notebook?: NotebookProgram;
}

export interface Python {
  target: ProbeTarget;
  interpreter: Interpreter;
}

/** Throws UserError. */
export async function resolveProgram(request: LaunchRequest, distFolder: string): Promise<Program> {
  const program = await findProgram(request, distFolder);
  const { testRuns = 1 } = request;
  return testRuns > 1 ? { ...program, env: withRepeatedTests(program.env, testRuns, distFolder) } : program;
}

async function findProgram(request: LaunchRequest, distFolder: string): Promise<Program> {
  const { command: word, args } = request;
  const cwd = resolve(request.cwd);
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(`The working folder ${cwd} does not exist; create it, or choose another.`);
  }
  const chosen = { ...(request.envFile && readEnvFile(request.envFile)), ...request.env };
  const named = request.python ? await choosePython(request, chosen, distFolder) : null;
  const env = named?.target.env ?? environmentWith(chosen);

  let { script } = request;
  if (word !== undefined) {
    const executable = named && /^python3?$/.test(word) ? named.target.python : executableFor(word, cwd, env);
    if (executable && !(named && !request.isDefaultPython && isConsoleScript(executable))) {
      return { command: { python: executable, script: null, module: null, args, cwd }, args, env, python: null };
    }
    script = executable ?? word;
  }
  const { module } = request;
  const program = programArguments(script, module, cwd);
  const python = named ?? (await choosePython(request, chosen, distFolder));
  const { target } = python;
  return {
    command: { python: target.python, script: script ? resolve(cwd, script) : null, module: module ?? null, args, cwd },
    args: [...program, ...args],
    env: target.env,
    python,
    ...(script && isNotebook(script) && { notebook: await notebookProgram(resolve(cwd, script), request, target) }),
  };
}

async function choosePython(request: LaunchRequest, chosen: LaunchRequest["env"], distFolder: string): Promise<Python> {
  const cwd = resolve(request.cwd);
  const env = environmentWith(chosen);
  const python = request.python ? locatePython(request.python, cwd, env) : await findPython(cwd, env);
  const target = { python, distFolder, cwd, env };
  const interpreter = await describeInterpreter(target);
  if (request.activate === false) return { target, interpreter };
  // What the user chose wins over activation, but the environment's folders stay at the front of PATH.
  const activated = await activate(target, interpreter.prefix);
  const final = environmentWith({ ...chosen, PATH: activated.PATH ?? null }, activated);
  return { target: { ...target, env: final }, interpreter };
}

/** By variables, so that it reaches pytest however that is started. */
function withRepeatedTests(env: Environment, runs: number, distFolder: string): Environment {
  const pluginFolder = join(distFolder, "helper", "boot", "pytest_plugin");
  return {
    ...env,
    PYTHONPATH: [env.PYTHONPATH, pluginFolder].filter(Boolean).join(delimiter),
    PYTEST_PLUGINS: [env.PYTEST_PLUGINS, "leakline_repeat"].filter(Boolean).join(","),
    // A project's `-n auto` would spread the rounds over many processes, none of which would show a trend.
    PYTEST_XDIST_AUTO_NUM_WORKERS: "0",
    LEAKLINE_TEST_RUNS: String(runs),
  };
}

function programArguments(script: string | undefined, module: string | undefined, cwd: string): string[] {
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

// From a request to the interpreter, variables and arguments that run its program, before Leakline adds its own.
import { accessSync, constants, statSync } from "node:fs";
import { resolve } from "node:path";
import { UserError } from "../../core/user-error";
import type { LaunchRequest } from "../../protocol/launch";
import { reasonFor } from "../store/file-errors";
import { activate } from "./activation";
import { readEnvFile } from "./env-file";
import { environmentWith } from "./environment";
import { describeInterpreter, findPython, type Interpreter, locatePython } from "./interpreter";
import type { ProbeTarget } from "./probe";

export interface Program {
  target: ProbeTarget;
  interpreter: Interpreter;
  /** The script or module, and its arguments. */
  args: string[];
}

/** Throws UserError. */
export async function resolveProgram(request: LaunchRequest, distFolder: string): Promise<Program> {
  const cwd = resolve(request.cwd);
  const args = [...programArguments(request, cwd), ...request.args];
  const chosen = { ...(request.envFile && readEnvFile(request.envFile)), ...request.env };
  const env = environmentWith(chosen);
  const python = request.python ? locatePython(request.python, cwd, env) : await findPython(cwd, env);
  const target = { python, distFolder, cwd, env };
  const interpreter = await describeInterpreter(target);
  if (request.activate === false) return { target, interpreter, args };
  // What the user chose wins over activation, but the environment's folders stay at the front of PATH.
  const activated = await activate(target, interpreter.prefix);
  const final = environmentWith({ ...chosen, PATH: activated.PATH ?? null }, activated);
  return { target: { ...target, env: final }, interpreter, args };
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

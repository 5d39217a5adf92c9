import { accessSync, constants, existsSync, realpathSync, statSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import * as v from "valibot";
import { UserError } from "../../core/user-error";
import { type Environment, environmentWith } from "./environment";
import { type ProbeTarget, probePath, runProbe } from "./probe";
import { ProbeCache } from "./probe-cache";

const WINDOWS = process.platform === "win32";
const HOW_TO_CHOOSE = "with --python or the leakline.python setting";

const Interpreter = v.object({
  implementation: v.string(),
  /** Such as `3.12.1`. */
  version: v.string(),
  /** `sys.executable`: behind a shim, the interpreter that it chose. */
  executable: v.string(),
  prefix: v.string(),
  /** Equal for interpreters that can load the same compiled packages. */
  abi: v.string(),
  /** The folders that libraries are imported from, site-packages first. */
  libraryRoots: v.array(v.string()),
});
export type Interpreter = v.InferOutput<typeof Interpreter>;

/** The active virtual environment, else one in `folder`, else the Python on PATH. */
export async function findPython(folder: string, env: Environment = environmentWith()): Promise<string> {
  const environments = [env.VIRTUAL_ENV, ".venv", "venv", ".conda"].flatMap((name) =>
    name ? resolve(folder, name) : [],
  );
  const names = WINDOWS ? ["python", "python3", "py"] : ["python3", "python"];
  const searched = storeAliasesLast(names.flatMap((name) => onPath(name, env)));
  const found = [...environments.flatMap(pythonsIn), ...searched].find(isExecutable);
  if (found) return found;
  throw new UserError(
    `No Python was found in a virtual environment or on PATH; install Python 3.8 or later, or name one ${HOW_TO_CHOOSE}.`,
  );
}

/** `python` is a path, a name on PATH or an environment's folder. Links are kept: they are what makes a venv. */
export function locatePython(python: string, cwd: string, env: Environment): string {
  const path = resolve(cwd, python);
  const found = findExecutable(python, cwd, env) ?? pythonsIn(path).find(isExecutable);
  if (found) return found;
  const fault = existsSync(path) ? "is not a program that can be run" : "was not found";
  throw new UserError(`The Python interpreter ${python} ${fault}; name another ${HOW_TO_CHOOSE}.`);
}

/** `name` is a path, or a name on PATH. */
export function findExecutable(name: string, cwd: string, env: Environment): string | undefined {
  const path = resolve(cwd, name);
  return (/[\\/]/.test(name) ? [path, ...(WINDOWS ? [`${path}.exe`] : [])] : onPath(name, env)).find(isExecutable);
}

/** Throws a UserError for an interpreter that Leakline cannot record. */
export async function probeInterpreter(python: string, distFolder: string, cwd = process.cwd()): Promise<Interpreter> {
  const env = environmentWith();
  return describeInterpreter({ python: locatePython(python, cwd, env), distFolder, cwd, env });
}

export async function describeInterpreter(target: ProbeTarget): Promise<Interpreter> {
  const cache = new ProbeCache(target, ["interpreter"]);
  const known = cache.read();
  if (v.is(Interpreter, known)) return known;

  const outcome = await runProbe(target, "interpreter");
  if (!("answer" in outcome) || !v.is(Interpreter, outcome.answer)) {
    const failure = "failure" in outcome ? outcome.failure : "it gave no answer";
    throw new UserError(`${target.python} does not work as a Python (${failure}); name another ${HOW_TO_CHOOSE}.`);
  }
  const interpreter = outcome.answer;
  refuseUnsupported(target.python, interpreter);
  // A shim may choose another interpreter next time with no file of its own changing, so it is asked every time.
  if (isSameFile(target.python, interpreter.executable)) {
    cache.write(interpreter, [...filesOf(interpreter), target.python, probePath(target.distFolder, "interpreter")]);
  }
  return interpreter;
}

/** What changes when the interpreter is replaced, or a package is installed for it. */
export function filesOf(interpreter: Interpreter): string[] {
  const venvSettings = join(dirname(dirname(interpreter.executable)), "pyvenv.cfg");
  return [interpreter.executable, venvSettings, ...interpreter.libraryRoots];
}

function refuseUnsupported(python: string, { implementation, version }: Interpreter): void {
  if (implementation !== "CPython") {
    throw new UserError(
      `${python} is ${implementation}, whose allocations cannot be traced; name a CPython 3.8 or later ${HOW_TO_CHOOSE}.`,
    );
  }
  const [major = 0, minor = 0] = version.split(".").map(Number);
  if (major < 3 || (major === 3 && minor < 8)) {
    throw new UserError(`${python} is Python ${version}, which is too old; name Python 3.8 or later ${HOW_TO_CHOOSE}.`);
  }
}

/** Windows ships a `python.exe` there that only opens the Microsoft Store, unless Python was installed from it. */
function storeAliasesLast(paths: string[]): string[] {
  const isAlias = (path: string) => Number(/[\\/]Microsoft[\\/]WindowsApps[\\/]python3?(\.exe)?$/i.test(path));
  return paths.toSorted((one, other) => isAlias(one) - isAlias(other));
}

function pythonsIn(environment: string): string[] {
  return (WINDOWS ? ["Scripts/python.exe", "python.exe"] : ["bin/python"]).map((path) => join(environment, path));
}

function onPath(name: string, env: Environment): string[] {
  const file = WINDOWS && !/\.exe$/i.test(name) ? `${name}.exe` : name;
  return (env.PATH ?? "").split(delimiter).flatMap((folder) => (folder ? resolve(folder, file) : []));
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    // The Microsoft Store's python.exe is an alias that cannot be followed, so only a folder is ruled out.
    return WINDOWS ? /\.exe$/i.test(path) : statSync(path).isFile();
  } catch {
    return false;
  }
}

function isSameFile(one: string, other: string): boolean {
  try {
    return realpathSync.native(one) === realpathSync.native(other);
  } catch {
    return false;
  }
}

// What activating an interpreter's conda or virtual environment does to the variables. It needs no conda.
import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { promisify } from "node:util";
import { UserError } from "../../core/user-error";
import { reasonFor } from "../store/file-errors";
import { type Environment, environmentWith } from "./environment";
import type { ProbeTarget } from "./probe";

const WINDOWS = process.platform === "win32";
const CONDA_PATH = WINDOWS
  ? ["", "Library/mingw-w64/bin", "Library/usr/bin", "Library/bin", "Scripts", "bin"]
  : ["bin"];
const VENV_PATH = [WINDOWS ? "Scripts" : "bin"];
/** Packages ship activation as shell scripts. A fixed script of ours runs them, so no text becomes a command. */
const SCRIPTS = WINDOWS
  ? ({
      ending: ".bat",
      command: ["cmd.exe", "/d", "/u", "/c", ".\\activate.bat"],
      encoding: "utf16le",
      end: "\r\n",
    } as const)
  : ({ ending: ".sh", command: ["bash", "activate.sh"], encoding: "utf8", end: "\0" } as const);
const SHELLS_OWN = new Set(["_", "SHLVL", "PWD", "OLDPWD", "PROMPT"]);
const SCRIPTS_TIMEOUT_MS = 60_000;

/** The target's variables as they are if `prefix` is active already, or no environment. Throws UserError. */
export async function activate({ env, distFolder }: ProbeTarget, prefix: string): Promise<Environment> {
  const isVenv = existsSync(join(prefix, "pyvenv.cfg"));
  if (!isVenv && !existsSync(join(prefix, "conda-meta"))) return env;
  const marker = isVenv ? "VIRTUAL_ENV" : "CONDA_PREFIX";
  const folders = (isVenv ? VENV_PATH : CONDA_PATH).map((folder) => join(prefix, folder));
  const path = env.PATH?.split(delimiter) ?? [];
  if (env[marker] === prefix && folders.every((folder) => path.includes(folder))) return env;

  const entered = { ...env, [marker]: prefix, PATH: [...folders, ...path].join(delimiter) };
  if (isVenv) return entered;
  try {
    const declared = { CONDA_DEFAULT_ENV: basename(prefix), ...declaredVariables(prefix) };
    return await runScripts(environmentWith(declared, entered), prefix, distFolder);
  } catch (error) {
    throw new UserError(
      `The conda environment ${prefix} could not be activated (${reasonFor(error)}); activate it yourself first.`,
    );
  }
}

/** By packages, and then by `conda env config vars set`. */
function declaredVariables(prefix: string): Environment {
  const read = (path: string) => JSON.parse(readFileSync(path, "utf8"));
  const state = join(prefix, "conda-meta", "state");
  const ofPackages = filesIn(join(prefix, "etc", "conda", "env_vars.d"), ".json").map(read);
  return Object.assign({}, ...ofPackages, existsSync(state) && read(state).env_vars);
}

async function runScripts(env: Environment, prefix: string, distFolder: string): Promise<Environment> {
  if (filesIn(join(prefix, "etc", "conda", "activate.d"), SCRIPTS.ending).length === 0) return env;
  const [shell, ...args] = SCRIPTS.command;
  const running = promisify(execFile)(shell, args, {
    cwd: join(distFolder, "helper", "probes"),
    env,
    encoding: SCRIPTS.encoding,
    timeout: SCRIPTS_TIMEOUT_MS,
    windowsHide: true,
  });
  running.child.stdin?.end();
  const printed = (await running).stdout.split(SCRIPTS.end).flatMap((line) => {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(line) ?? [];
    return name && !SHELLS_OWN.has(name) ? [[name, value]] : [];
  });
  return environmentWith(Object.fromEntries(printed), env);
}

function filesIn(folder: string, ending: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  return names.filter((name) => name.endsWith(ending)).map((name) => join(folder, name));
}

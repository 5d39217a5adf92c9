// Tells what the first word of a command line names: a Python script, or a command that may start Pythons.
// helper/leakline/standalone/program.py is its twin.
import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError } from "../../core/user-error";
import type { Environment } from "./environment";
import { findExecutable } from "./interpreter";

const PYTHON_FILE = /\.(py[cwz]?|ipynb)$/i;
const SHELL_FILE = /\.(sh|bat|cmd|ps1)$/i;
/** The second form is pip's, for an interpreter whose path is long or has a space. */
const PYTHON_SHEBANG = /^#!(.*\bpython|\/bin\/sh\n'''exec')/;

/** The executable that `word` names, here or on PATH. Null for what Python is to run. Throws UserError. */
export function executableFor(word: string, cwd: string, env: Environment): string | null {
  const here = resolve(cwd, word);
  if (PYTHON_FILE.test(word) || existsSync(join(here, "__main__.py"))) return null;
  if (!statSync(here, { throwIfNoEntry: false })?.isFile()) {
    const found = findExecutable(word, cwd, env);
    if (found) return found;
    throw new UserError(`Cannot run ${word}: it does not exist here or on PATH; check the name.`);
  }
  const start = startOf(here);
  const isForSystem = start.startsWith("#!") || (start.includes("\0") && !start.startsWith("PK"));
  if (isForSystem && findExecutable(here, cwd, env)) return here;
  if (PYTHON_SHEBANG.test(start) || !(isForSystem || SHELL_FILE.test(word))) return null;
  throw new UserError(`${here} cannot be run by itself; name its interpreter first, as in \`-- bash job.sh\`.`);
}

export function isConsoleScript(path: string): boolean {
  return PYTHON_SHEBANG.test(startOf(path));
}

function startOf(path: string): string {
  const start = Buffer.alloc(256);
  try {
    const file = openSync(path, "r");
    try {
      return start.toString("latin1", 0, readSync(file, start));
    } finally {
      closeSync(file);
    }
  } catch {
    return "";
  }
}

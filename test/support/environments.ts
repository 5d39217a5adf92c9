// The real interpreters and libraries that tests run against. `node scripts/environments.mjs` creates them.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { environmentFolder } from "../../scripts/environments.mjs";
import { pythonWith } from "../../scripts/python-tools.mjs";

/** The Python on PATH, which every machine that runs the tests has. */
export const defaultPython = execFileSync(process.platform === "win32" ? "python" : "python3", [
  "-c",
  "import sys; print(sys.executable)",
])
  .toString()
  .trim();

/** The folder of an environment in environments.json, or null where it is missing. CI skips nothing. */
export function environment(name: string): string | null {
  const folder = environmentFolder(name);
  if (existsSync(join(folder, "conda-meta"))) return folder;
  if (process.env.LEAKLINE_SKIP_NOTHING) throw new Error(`Run: node scripts/environments.mjs ${name}`);
  return null;
}

export function pythonOf(name: string): string | null {
  const folder = environment(name);
  return folder && join(folder, "bin", "python");
}

/** For PYTHONPATH. pytest is pure Python, so one copy serves every interpreter that it supports. */
export function pytestFolder(): string {
  const source = "import sysconfig; print(sysconfig.get_path('purelib'), end='')";
  return execFileSync(pythonWith("pytest==9.2.0"), ["-c", source], { encoding: "utf8" });
}

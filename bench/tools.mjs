// The profilers that are compared, and how one is run.
import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { environmentFolder } from "../scripts/environments.mjs";

const CLI = fileURLToPath(new URL("../dist/cli.js", import.meta.url));
const RUN_FILE = "run.leakline";

const leakline = (engine) => ({
  title: `Leakline, ${engine}`,
  command: (python) => [process.execPath, CLI, "run", "--quiet", "--python", python, "--engine", engine],
  output: ["--out", RUN_FILE],
});
const memray = (...flags) => ({
  title: ["memray", ...flags.map((flag) => `\`${flag}\``)].join(" "),
  command: (python) => [python, "-m", "memray", "run", "--quiet", ...flags],
  output: ["--output", "capture.bin"],
});

export const TOOLS = {
  plain: { title: "Plain Python", command: (python) => [python], output: [] },
  tracer: leakline("tracer"),
  tracemalloc: leakline("tracemalloc"),
  memray: memray(),
  "memray-all": memray("--trace-python-allocators"),
  scalene: { title: "Scalene", command: (python) => [python, "-m", "scalene", "run"], output: ["-o", "profile.json"] },
};

/** A virtual environment of `base` with the current releases from PyPI, and a line that names them. */
export function prepareEnvironment(base) {
  const packages = ["memray", "scalene", "numpy", "psutil", "pytest", "toolz"];
  const output = (file, ...args) => execFileSync(file, args, { encoding: "utf8", stdio: ["ignore", "pipe", 2] }).trim();
  const identity = output(base, "-c", "import sys; print(sys.base_prefix, sys.version)");
  const folder = environmentFolder(`bench-${createHash("sha256").update(identity).digest("hex").slice(0, 8)}`);
  const python = join(folder, "bin/python");
  if (!existsSync(python)) output(base, "-m", "venv", folder);
  output(python, "-m", "pip", "install", "-qU", "--disable-pip-version-check", ...packages);
  const versions =
    "import importlib.metadata as m, sys; print(*(f'{n} {m.version(n)}' for n in sys.argv[1:]), sep=', ')";
  return {
    python,
    versions: `${output(python, "--version")}, ${output(python, "-c", versions, ...packages.slice(0, 3))}`,
  };
}

/** Times the whole command. Gives null if it had to be stopped at `cap` seconds, and throws if it failed. */
export async function runTool(name, python, program, cap) {
  const [file, ...args] = [...TOOLS[name].command(python), ...TOOLS[name].output, ...program];
  const cwd = mkdtempSync(join(tmpdir(), "leakline-bench-"));
  const started = performance.now();
  // In a group of its own, so that stopping it also stops what it started.
  const child = spawn(file, args, { cwd, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const text = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) child[stream].on("data", (data) => (text[stream] += data));
  let wasStopped = false;
  const stop = () => {
    wasStopped = true;
    process.kill(-child.pid, "SIGKILL");
  };
  const timer = setTimeout(stop, cap * 1000);
  process.once("exit", stop);
  try {
    const status = await new Promise((resolve, reject) => child.on("error", reject).on("close", resolve));
    const seconds = (performance.now() - started) / 1000;
    if (wasStopped) return null;
    if (status !== 0) throw new Error(`${name} failed on ${program[0]}:\n${text.stderr.trim()}`);
    const recording = existsSync(join(cwd, RUN_FILE)) ? readFileSync(join(cwd, RUN_FILE), "utf8") : null;
    return { seconds, stdout: text.stdout, recording };
  } finally {
    clearTimeout(timer);
    process.off("exit", stop);
    rmSync(cwd, { recursive: true, force: true });
  }
}

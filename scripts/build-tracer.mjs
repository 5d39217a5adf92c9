// Cross-compiles src/tracer into dist/tracer with Zig's C compiler, which comes from PyPI.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { pythonWith } from "./python-tools.mjs";

const ZIG = "ziglang==0.15.2";
const root = fileURLToPath(new URL("..", import.meta.url));
const sourceFolder = join(root, "src/tracer");
const cacheFolder = join(root, "node_modules/.cache/leakline-tracer");

const FLAGS = ["-std=gnu11", "-O2", "-s", "-shared", "-Wall", "-Wextra", "-Werror", "-fvisibility=hidden"].concat(
  // There is no C library to call, and Python's structures are read through other types.
  ["-ffreestanding", "-fno-stack-protector", "-fno-sanitize=all", "-fno-strict-aliasing", "-fomit-frame-pointer"],
);
// Only the dynamic linker's functions are used, from a glibc as old as that of CentOS 7.
const LINUX = ["-fPIC", "-ldl", "-Wl,-z,now", "-Wl,-z,nodelete"];
const LINUX_ONLY = ["linux", "native"];
const WINDOWS = ["-nostdlib", "-mno-stack-arg-probe"];

/** The file names are those that helper/leakline/engines/tracer_library.py looks for. */
const TARGETS = {
  "linux-x64.so": ["x86_64-linux-gnu.2.17", ...LINUX],
  "linux-arm64.so": ["aarch64-linux-gnu.2.17", ...LINUX],
  "darwin-x64.dylib": ["x86_64-macos.10.13"],
  "darwin-arm64.dylib": ["aarch64-macos.11.0"],
  "win32-x64.dll": ["x86_64-windows-gnu", ...WINDOWS],
  "win32-arm64.dll": ["aarch64-windows-gnu", ...WINDOWS],
};

/** The C files of the library, for one of Node's platform names. */
export function tracerSources(platform) {
  return readdirSync(sourceFolder, { recursive: true })
    .filter(
      (name) => /(?<!_test)\.c$/.test(name) && (platform === "linux" || !LINUX_ONLY.includes(basename(dirname(name)))),
    )
    .sort()
    .map((name) => join(sourceFolder, name));
}

function sourceHash() {
  const hash = createHash("sha256").update(readFileSync(fileURLToPath(import.meta.url)));
  for (const name of readdirSync(sourceFolder, { recursive: true }).sort()) {
    if (/(?<!_test)\.[ch]$/.test(name)) hash.update(name).update(readFileSync(join(sourceFolder, name)));
  }
  return hash.digest("hex").slice(0, 16);
}

async function compile(name, output) {
  const [target, ...flags] = TARGETS[name];
  const work = `${output}.${process.pid}`;
  mkdirSync(work, { recursive: true });
  try {
    // One translation unit, so that the hooks can inline what they call.
    const includes = tracerSources(name.split("-")[0]).map((file) => `#include "${file.replaceAll("\\", "/")}"\n`);
    writeFileSync(join(work, "tracer.c"), includes.join(""));
    const args = ["-m", "ziglang", "cc", "-target", target, ...FLAGS, "tracer.c", ...flags, "-o", name];
    const env = { ...process.env, ZIG_GLOBAL_CACHE_DIR: join(cacheFolder, "zig") };
    await promisify(execFile)(pythonWith(ZIG), args, { cwd: work, env });
    renameSync(join(work, name), output);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

/** Replaces a file without touching one that is the same, or the copy that a running program has mapped. */
function install(built, destination) {
  const content = readFileSync(built);
  if (existsSync(destination) && content.equals(readFileSync(destination))) return;
  mkdirSync(dirname(destination), { recursive: true });
  writeFileSync(`${destination}.new`, content, { mode: 0o755 });
  renameSync(`${destination}.new`, destination);
}

/** All of them, unless LEAKLINE_TRACER_TARGETS lists some, such as `linux-x64.so,win32-x64.dll`. */
function wantedTargets() {
  const names = process.env.LEAKLINE_TRACER_TARGETS?.split(",") ?? Object.keys(TARGETS);
  const unknown = names.find((name) => !(name in TARGETS));
  if (unknown === undefined) return names;
  throw new Error(`LEAKLINE_TRACER_TARGETS names "${unknown}". Choose from ${Object.keys(TARGETS).join(", ")}.`);
}

/** Leakline works without the tracer, so a failure is only a warning, except where nothing may be skipped. */
export async function buildTracer(names = wantedTargets()) {
  const built = join(cacheFolder, sourceHash());
  const waiting = [...names];
  const failures = new Map();
  async function work() {
    for (let name = waiting.shift(); name; name = waiting.shift()) {
      const destination = join(root, "dist/tracer", name);
      try {
        if (!existsSync(join(built, name))) await compile(name, join(built, name));
        install(join(built, name), destination);
      } catch (error) {
        rmSync(destination, { force: true });
        failures.set(name, error.stderr || error.message);
        // With no compiler, the other targets would each wait for the same refusal.
        if (!error.stderr) for (const other of waiting.splice(0)) failures.set(other, error.message);
      }
    }
  }
  await Promise.all(Array.from({ length: Math.min(availableParallelism(), 3) }, work));
  if (failures.size === 0) return;
  for (const name of failures.keys()) rmSync(join(root, "dist/tracer", name), { force: true });
  const message = `The tracer could not be built for ${[...failures.keys()].join(", ")}:\n${[...failures.values()][0].trim()}`;
  if (process.env.LEAKLINE_SKIP_NOTHING) throw new Error(message);
  console.warn(`${message}\nLeakline will use tracemalloc there, which is slower and sees no native memory.`);
}

// Tests both engines on every supported Python, on Windows CPython under Wine and on arm64 under qemu. Too long for CI.
// `node scripts/tracer-matrix.mjs [--only PATTERN] [NAME...]` after `npm run build`. It needs micromamba, and wine or
// qemu-aarch64-static for the names that begin with win or arm.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { compareEngines, runScenario, scenariosIn, selfCheck } from "../test/programs/tracer/scenarios.mjs";
import { createEnvironment, environmentFolder } from "./environments.mjs";

const LINUX = ["py38", "torch19", "py310", "py311", "py312", "py313", "py314", "py315"];
const OTHERS = {
  py314t: () => freeThreaded(install("py314t", "linux-64", ["python-freethreading=3.14"])),
  arm313: () => underQemu(install("arm313", "linux-aarch64", ["python=3.13", "sysroot_linux-aarch64"])),
  win38: () => underWine(install("win38", "win-64", ["python=3.8"])),
  win311: () => underWine(install("win311", "win-64", ["python=3.11"])),
  win313: () => underWine(install("win313", "win-64", ["python=3.13"])),
};
const dist = fileURLToPath(new URL("../dist", import.meta.url));

/** A loop that leaks beside a large heap, a callback that leaks, and a worker process. */
const PROGRAM = `import subprocess, sys, time
rows, kept, handled = [[number] for number in range(100_000)], [], []
def handle(number):
    handled.append(bytes(3000))
    time.sleep(0.002)
if sys.argv[1:]:
    list(map(handle, range(400)))
else:
    for step in range(600):
        kept.append(bytes(10_000))
        time.sleep(0.002)
    subprocess.run([sys.executable, __file__, "worker"], check=True)
`;
/** Set from inside, since Wine would start a second server for another TMPDIR. */
const WITH_TEMPORARY_FILES_HERE = `import os, subprocess, sys
sys.exit(subprocess.call([sys.executable, *sys.argv[1:]], env={**os.environ, "TMPDIR": os.getcwd()}))`;

function install(name, platform, packages) {
  const folder = environmentFolder(name);
  if (!existsSync(join(folder, "conda-meta"))) {
    const args = ["create", "-yq", "-p", folder, "--platform", platform, "-c", "conda-forge", ...packages, "numpy"];
    execFileSync("micromamba", args, { stdio: "inherit" });
  }
  return folder;
}

function freeThreaded(folder) {
  return { command: [join(folder, "bin/python")], scenarioFiles: [] };
}

function underWine(folder) {
  // micromamba puts pip in `lib`, which to Wine hides `Lib`.
  if (existsSync(join(folder, "Lib"))) rmSync(join(folder, "lib"), { recursive: true, force: true });
  // NumPy needs functions that only Microsoft's C runtime has, and a crash must not wait in a debugger.
  const overrides = "ucrtbase=n,b;winedbg.exe=d";
  const env = {
    WINEDEBUG: "-all",
    WINEPATH: join(folder, "Library/bin"),
    WINEDLLOVERRIDES: overrides,
    LC_ALL: "C.UTF-8",
  };
  return { command: ["wine", join(folder, "python.exe")], env, scenarioFiles: ["python_scenarios.py"] };
}

/** The wrapper stands as `sys.executable`, so that children run under qemu too. */
function underQemu(folder) {
  const wrapper = join(folder, "bin/python-under-qemu");
  const script = `#!/bin/sh\nexec qemu-aarch64-static -0 "$0" "$(dirname "$0")/python" "$@"\n`;
  writeFileSync(wrapper, script, { mode: 0o755 });
  return { command: [wrapper], env: { QEMU_LD_PREFIX: join(folder, "aarch64-conda-linux-gnu/sysroot") } };
}

/** With the single-file helper, which needs no Node and so also runs under Wine. Every path goes beyond ASCII. */
function recordsAProgram({ command: [file, ...flags], env }, engine) {
  const folder = mkdtempSync(join(tmpdir(), "leakline-José-"));
  try {
    writeFileSync(join(folder, "program.py"), PROGRAM);
    const recorder = [join(dist, "leakline.pyz"), "--engine", engine, "--out", "run.leakline", "program.py"];
    const args = [...flags, "-c", WITH_TEMPORARY_FILES_HERE, ...recorder];
    execFileSync(file, args, { cwd: folder, env: { ...process.env, ...env }, stdio: "pipe" });
    const reportArgs = [join(dist, "cli.js"), "report", join(folder, "run.leakline"), "--json"];
    const report = JSON.parse(execFileSync(process.execPath, reportArgs, { encoding: "utf8" }));
    const leaks = report.findings
      .filter(({ trend }) => trend === "leak")
      .map(({ userSite, heldBy, phase }) => [
        userSite.line,
        heldBy,
        report.phases.find(({ id }) => id === phase)?.iterations,
      ]);
    assert.deepEqual([report.engine, report.verdict, report.complete], [engine, "leak", true]);
    assert.deepEqual(leaks, [
      [10, "kept[…]", 600],
      [4, "handled[…]", 400],
    ]);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function testsOf(name) {
  const { scenarioFiles = ["python_scenarios.py", "native_scenarios.py"], ...interpreter } = OTHERS[name]?.() ?? {
    command: [join(createEnvironment(name), "bin/python")],
  };
  const plain = { ...interpreter, dist };
  const check = await selfCheck(plain);
  const recording = (engine) => [`recording, ${engine}`, () => recordsAProgram(plain, engine)];
  if (scenarioFiles.length === 0) {
    return [["the tracer declines", () => assert.match(check.reason, /free-threaded/)], recording("tracemalloc")];
  }
  const subject = { ...plain, env: { ...plain.env, ...check.environment } };
  return [
    ["self-check", () => assert.ok(check.ok, check.reason)],
    ["same figures as tracemalloc", () => compareEngines(subject)],
    ...scenarioFiles.flatMap((file) => scenariosIn(file).map((one) => [one, () => runScenario(subject, file, one)])),
    ...["tracer", "tracemalloc"].map(recording),
  ];
}

async function testInterpreter(name, pattern) {
  // qemu shares its address space with the program, and does not outlive its exhaustion.
  const isPossible = (title) => !(name.startsWith("arm") && /address_space/.test(title));
  const tests = (await testsOf(name)).filter(([title]) => pattern.test(title) && isPossible(title));
  let passed = 0;
  for (const [title, test] of tests) {
    try {
      await test();
      passed++;
    } catch (error) {
      console.log(`${name}: ${title} failed ${error.signal ?? ""}\n${error.stderr || error.message}`);
      process.exitCode = 1;
    }
  }
  console.log(`${name}: ${passed} of ${tests.length} passed`);
}

const { values, positionals } = parseArgs({
  options: { only: { type: "string", default: "" } },
  allowPositionals: true,
});
const names = positionals.length > 0 ? positionals : [...LINUX, ...Object.keys(OTHERS)];
for (const name of names) await testInterpreter(name, new RegExp(values.only));

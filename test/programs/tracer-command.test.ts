// The tracer through `leakline run`: native leaks in a report, and falling back to tracemalloc.
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, it } from "vitest";
import { execute, profile, ROOT, reportOf, scratch } from "../support/cli";
import { defaultPython, pythonOf } from "../support/environments";
import { JEMALLOC, LIBRARY } from "./tracer/tools";

const NATIVE_LEAK = `import ctypes, time
malloc = ctypes.CDLL(None).malloc
for n in range(200):
    malloc(5000)
    time.sleep(0.001)
print("done")
`;
const PYTHON_LEAK = "kept = []\nfor n in range(300):\n    kept.append(bytes(1000))\nprint('done')\n";
const hasLibrary = process.platform === "linux" && existsSync(LIBRARY);

/** Before 3.12 only the library can count a loop. */
const COUNTS_ALONE = pythonOf("py313");

/** Runs a copy of the build, whose tracer the test may damage. */
function copyOfBuild(name = "dist", python = defaultPython) {
  const folder = scratch({ "main.py": PYTHON_LEAK, "native.py": NATIVE_LEAK });
  const dist = join(folder, name);
  const isWanted = (path: string) => !/__pycache__|\.map$|\.dylib$|\.dll$/.test(path);
  cpSync(join(ROOT, "dist"), dist, { recursive: true, filter: isWanted });
  mkdirSync(join(folder, "cache"));
  const runFile = join(folder, "run.leakline");
  const run = (args: string[], env = {}) =>
    execute(process.execPath, [join(dist, "cli.js"), "run", "--python", python, "--out", runFile, ...args], {
      cwd: folder,
      env: { XDG_CACHE_HOME: join(folder, "cache"), ...env },
    });
  return { folder, library: join(dist, "tracer", basename(LIBRARY)), run, runFile };
}

describe.runIf(hasLibrary)("native memory", () => {
  const expectTheLeak = (report) => {
    expect(report).toMatchObject({ engine: "tracer", verdict: "leak" });
    expect(report.findings[0]).toMatchObject({ trend: "leak", memory: "native", userSite: { line: 4 } });
    expect(report.findings[0].bytesPerIteration / 5000).toBeCloseTo(1, 1);
  };

  it.runIf(JEMALLOC)("is found on its line over the user's own preloaded allocator, which stays in use", async () => {
    const script = join(scratch({ "main.py": `${NATIVE_LEAK}ctypes.CDLL(None).mallctl\n` }), "main.py");
    const { report, ...outcome } = await profile([script], { env: { LD_PRELOAD: JEMALLOC ?? "" } });
    expect(outcome).toMatchObject({ status: 0, stdout: "done\n", stderr: "" });
    expectTheLeak(report);
  });

  it("is found when Leakline's own path cannot go in LD_PRELOAD", async () => {
    const { run, runFile } = copyOfBuild("a folder with $paces");
    expect(await run(["--quiet", "native.py"])).toEqual({ status: 0, stdout: "done\n", stderr: "" });
    expectTheLeak(await reportOf(runFile));
  });
});

describe.runIf(hasLibrary)("falling back", () => {
  async function expectFallBack({ run, runFile }: ReturnType<typeof copyOfBuild>, reason: RegExp, env = {}) {
    const outcome = await run(["main.py"], env);
    expect(outcome).toMatchObject({ status: 0, stdout: "done\n" });
    expect(outcome.stderr.replace(/\s+/g, " ")).toMatch(reason);
    const report = await reportOf(runFile);
    expect(report).toMatchObject({ engine: "tracemalloc", verdict: "leak" });
    expect(report.engineReason).toMatch(reason);
  }

  /** Stands in for an interpreter that cannot be had, by changing what this one says of itself. */
  function pretending(statement: string) {
    const source = `import os, sys\nif "tracer_check" in sys.argv[0]: ${statement}\n`;
    return { PYTHONPATH: join(scratch({ "site-packages/sitecustomize.py": source }), "site-packages") };
  }

  it.runIf(COUNTS_ALONE)("says that the library is damaged, refuses --engine tracer, and sees it mended", async () => {
    const build = copyOfBuild("dist", COUNTS_ALONE);
    writeFileSync(build.library, "not a library");
    await expectFallBack(build, /self-check failed: The tracer could not be loaded/);
    const refusal = await build.run(["--engine", "tracer", "main.py"]);
    expect(refusal).toMatchObject({ status: 2, stdout: "" });
    expect(refusal.stderr).toContain("Choose the tracemalloc engine");

    writeFileSync(build.library, readFileSync(LIBRARY));
    await build.run(["main.py"]);
    expect(await reportOf(build.runFile)).toMatchObject({ engine: "tracer", engineReason: null });
  });

  it.runIf(COUNTS_ALONE)("says that the build has no tracer", async () => {
    const build = copyOfBuild("dist", COUNTS_ALONE);
    rmSync(build.library);
    await expectFallBack(build, /built without the tracer/);
  });

  it.each([
    ["sys.version_info = (3, 99, 0)", /does not know Python 3\.99/],
    ["sys.abiflags = 't'", /free-threaded/],
    ["sys.argv[1:] and os.abort()", /self-check failed: the interpreter crashed/],
  ])("gives the reason where %s", async (statement, reason) => {
    const build = copyOfBuild();
    await expectFallBack(build, reason, pretending(statement));
  });

  it("runs the self-check once for an interpreter", async () => {
    const build = copyOfBuild();
    const env = pretending("sys.argv[1:] or print('check', file=open('checks', 'a'))");
    for (const _ of [1, 2]) await build.run(["main.py"], env);
    expect(readFileSync(join(build.folder, "checks"), "utf8")).toBe("check\n");
  });
});

import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { buildPyz } from "../../scripts/build-pyz.mjs";
import type { Report } from "../../src/core/model/report";
import { type ExecuteOptions, execute, leakline, ROOT, reportOf, scratch } from "../support/cli";
import { defaultPython, pythonOf } from "../support/environments";

const PYZ = join(ROOT, "dist/leakline.pyz");
const LEAK = "kept = []\nfor step in range(400):\n    kept.append(bytes(20_000))\n";
const onPosix = process.platform !== "win32";

/** A batch node: a working folder, and a cache of its own. */
function node(files: Record<string, string>, python = defaultPython) {
  const cwd = scratch(files);
  const env = { LEAKLINE_CACHE: join(cwd, "cache") };
  const record = (args: string[], options: ExecuteOptions = {}) =>
    execute(python, [PYZ, ...args], { cwd, ...options, env: { ...env, ...options.env } });
  const runFiles = () => readdirSync(cwd).filter((name) => name.endsWith(".leakline"));
  return { cwd, env, record, runFiles };
}

describe("leakline.pyz", () => {
  it("is built to the same bytes each time", () => {
    const copy = join(scratch(), "again.pyz");
    buildPyz(copy);
    expect(readFileSync(copy).equals(readFileSync(PYZ))).toBe(true);
  });

  for (const [name, python] of Object.entries({ default: defaultPython, py38: pythonOf("py38") })) {
    it.skipIf(!python)(`records a leak on the ${name} Python, with the engine that leakline run picks`, async () => {
      const { cwd, record, runFiles } = node({ "train.py": LEAK }, python as string);
      const { status, stderr } = await record(["train.py"]);
      const runFile = join(cwd, runFiles()[0] as string);
      expect([status, runFiles()]).toEqual([0, [expect.stringMatching(`^train-${hostname()}-\\d+\\.leakline$`)]]);
      expect(stderr).toContain(runFile);
      const report = await reportOf(runFile);
      expect(report).toMatchObject({ verdict: "leak", complete: true, run: { exit: { code: 0 } } });
      expect(report.findings[0]).toMatchObject({ userSite: { line: 3 }, heldBy: expect.stringContaining("kept") });
      await leakline(["run", "--python", python as string, "--out", "node.leakline", "train.py"], { cwd });
      expect(report.engine).toBe((await reportOf(join(cwd, "node.leakline"))).engine);
    });
  }

  it("passes arguments, streams and the exit status through", async () => {
    const echo = "import sys\nprint(sys.argv[1:], __name__, input())\nprint('e', file=sys.stderr)\nsys.exit(7)\n";
    const { record } = node({ "echo.py": echo });
    for (const program of [["echo.py"], ["-m", "echo"]]) {
      const outcome = await record(["--quiet", ...program, "--", "--help", "a b"], { stdin: "typed\n" });
      expect({ ...outcome, stdout: outcome.stdout.trim(), stderr: outcome.stderr.trim() }).toEqual({
        status: 7,
        stdout: "['--', '--help', 'a b'] __main__ typed",
        stderr: "e",
      });
    }
  });

  it.each([
    [[], "Name one program"],
    [["absent.py"], "Cannot read the script"],
    [["--engine", "fast", "train.py"], "invalid choice"],
    [["--step", "train.py", "train.py"], "as in train.py:40"],
    [["--out", "train.py", "train.py"], "is not a run file"],
    [["--out", "train.py/run.leakline", "train.py"], "Cannot write"],
  ])("answers %j with one sentence", async (args, cause) => {
    const { status, stderr } = await node({ "train.py": LEAK }).record(args);
    expect([status, stderr.trim().split("\n")]).toEqual([2, [expect.stringContaining(cause)]]);
  });

  it("gives ranks that start at once a file each, which open as one run with one finding", async () => {
    const { cwd, record, runFiles } = node({ "train.py": LEAK });
    const ranks = ["0", "1", "2"].map((RANK) =>
      record(["--out", "job.leakline", "train.py"], { env: { RANK, WORLD_SIZE: "3" } }),
    );
    expect((await Promise.all(ranks)).map(({ status }) => status)).toEqual([0, 0, 0]);
    const files = runFiles().map((name, at) => {
      const text = readFileSync(join(cwd, name), "utf8");
      writeFileSync(join(cwd, name), text.replaceAll(`"host":"${hostname()}"`, `"host":"node${at}"`));
      return name;
    });
    const report: Report = JSON.parse((await leakline(["report", "--json", ...files], { cwd })).stdout);
    expect(report.processes.map(({ host, rank }) => `${host} ${rank}`).sort()).toEqual([
      "node0 0",
      "node1 1",
      "node2 2",
    ]);
    const leaks = report.findings.filter((finding) => finding.trend === "leak");
    expect(leaks.map(({ pids }) => pids.length)).toEqual([3]);
    expect(report).toMatchObject({ complete: true, bottleneck: null });
  });

  it.skipIf(process.platform !== "linux")("records the memory of a child that runs no helper", async () => {
    const { cwd, record } = node({ "main.py": "import subprocess\nsubprocess.run(['sleep', '2'])\n" });
    await record(["--out", "run.leakline", "main.py"]);
    const [main, ...children] = (await reportOf(join(cwd, "run.leakline"))).processes;
    expect(children).toMatchObject([{ name: "sleep", followed: false, parentPid: main?.pid }]);
    expect(children[0]?.peakBytes).toBeGreaterThan(0);
  });
});

describe.skipIf(!onPosix)("leakline.pyz and signals", () => {
  async function start(lines: string[]) {
    const { cwd, env } = node({ "wait.py": ["import signal, sys, time", ...lines].join("\n") });
    const args = [PYZ, "--quiet", "--out", "run.leakline", "wait.py"];
    const launcher = spawn(defaultPython, args, { cwd, env: { ...process.env, ...env }, detached: true });
    onTestFinished(() => void launcher.stdin.destroy());
    let output = "";
    launcher.stdout.on("data", (text) => {
      output += text;
    });
    const closed = once(launcher, "close");
    const printed = (text: string) => expect.poll(() => output, { timeout: 120_000 }).toContain(text);
    await printed("ready\n");
    return { pid: launcher.pid as number, closed, printed, output: () => output, runFile: join(cwd, "run.leakline") };
  }

  it("dies of a scheduler's SIGTERM as the program does, and says so in the file", async () => {
    const { pid, closed, runFile } = await start(["print('ready', flush=True)", "input()"]);
    process.kill(pid, "SIGTERM");
    expect(await closed).toEqual([null, "SIGTERM"]);
    expect((await reportOf(runFile)).run.exit).toMatchObject({ code: null, signal: "SIGTERM" });
  });

  it("delivers a signal once, whether it was sent to the launcher or to the whole job", async () => {
    const { pid, closed, printed, output } = await start([
      "signal.signal(signal.SIGUSR1, lambda *_: print('warned', flush=True))",
      "signal.signal(signal.SIGTERM, lambda *_: sys.exit(5))",
      "print('ready', flush=True)",
      "input()",
    ]);
    process.kill(-pid, "SIGUSR1");
    await printed("warned\n");
    process.kill(pid, "SIGTERM");
    expect(await closed).toEqual([5, null]);
    expect(output()).toBe("ready\nwarned\n");
  });
});

describe.skipIf(!onPosix)("the cache of leakline.pyz", () => {
  it("is private, and gets back a file that was cleaned away", async () => {
    const { cwd, record } = node({ "empty.py": "" });
    await record(["empty.py"]);
    const cache = join(cwd, "cache/pyz");
    expect(statSync(cache).mode & 0o777).toBe(0o700);
    const cleaned = join(cache, readdirSync(cache)[0] as string, "helper/boot/sitecustomize.py");
    rmSync(cleaned);
    await record(["empty.py"]);
    expect(statSync(cleaned).size).toBeGreaterThan(0);
  });

  it("is refused where others can write to it", async () => {
    const { cwd, record } = node({ "empty.py": "" });
    mkdirSync(join(cwd, "cache/pyz"), { recursive: true });
    chmodSync(join(cwd, "cache/pyz"), 0o777);
    expect(await record(["empty.py"])).toMatchObject({ status: 2, stderr: expect.stringContaining("not private") });
  });

  it("moves to the temporary folder where the home folder cannot be written", async () => {
    const { cwd, record } = node({ "empty.py": "" });
    const env = { LEAKLINE_CACHE: "", XDG_CACHE_HOME: join(cwd, "empty.py"), TMPDIR: cwd };
    expect((await record(["empty.py"], { env })).status).toBe(0);
    expect(readdirSync(cwd)).toContain(`leakline-pyz-${process.getuid?.()}`);
  });
});

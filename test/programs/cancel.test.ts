// The runner as the editor and the debugger use it.
import { spawn } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { isRunning } from "../../src/runner/processes/process-table";
import { record } from "../../src/runner/service/record";
import { readRunFile } from "../../src/runner/store/run-file";
import { ROOT, reportOf, scratch } from "../support/cli";
import { defaultPython } from "../support/environments";
import { eventually, killWhenTestEnds } from "./running";

const ENDLESS = `
import itertools, os, subprocess, sys, time
if not sys.argv[1:]:
    subprocess.Popen([sys.executable, __file__, "child"])
kept = []
for step in itertools.count():
    kept.append(bytes(1000))
    time.sleep(0.0005)
    if step == 3000:
        os.write(1, b"ready %d\\n" % os.getpid())
`;
const BOTH_READY = /ready (\d+)\s+ready (\d+)/;

afterEach(() => vi.unstubAllEnvs());

async function start(source: string, ready: RegExp, python = defaultPython) {
  const cwd = scratch({ "program.py": source });
  const temporary = scratch();
  chmodSync(temporary, 0o711);
  vi.stubEnv("TMPDIR", temporary);
  let output = "";
  const recording = await record(
    { python, script: "program.py", args: [], cwd },
    {
      distFolder: join(ROOT, "dist"),
      out: { folder: cwd },
      console: { kind: "pipe", onOutput: (text) => (output += text) },
    },
  );
  killWhenTestEnds(recording.pid);
  await eventually(() => expect(output).toMatch(ready));
  const pids = ready.exec(output)?.slice(1).map(Number) ?? [];
  killWhenTestEnds(...pids);
  return { recording, pids, temporary };
}

it("inspects every process on demand, and Cancel keeps the verdict and the holder", async () => {
  const { recording, pids, temporary } = await start(ENDLESS, BOTH_READY);
  const asked = Date.now() / 1000;
  await recording.inspect();
  const { processes, startedAt } = await readRunFile(recording.runFile);
  expect(processes.map((process) => process.inspections.some(({ time }) => startedAt + time >= asked))).toEqual([
    true,
    true,
  ]);

  await recording.cancel();
  expect(pids.filter(isRunning)).toEqual([]);
  expect(readdirSync(temporary)).toEqual([]);
  const report = await reportOf(recording.runFile);
  expect(report).toMatchObject({ verdict: "leak", run: { exit: { cancelled: true } } });
  expect(report.findings[0]).toMatchObject({ heldBy: expect.stringContaining("kept"), userSite: { line: 7 } });
  await expect(recording.inspect()).rejects.toThrow(/has ended/);
});

it.skipIf(process.platform === "win32")("lists no shell of a shim among the processes", async () => {
  const shim = join(scratch({ python: `#!/bin/sh\n(sleep 0.3; true)\n"${defaultPython}" "$@"\nexit $?\n` }), "python");
  chmodSync(shim, 0o755);
  const { recording, pids } = await start("import os, time\nprint(os.getpid())\ntime.sleep(0.5)", /(\d+)\n/, shim);
  const { processes } = await reportOf((await recording.ended).runFile);
  expect(processes.map(({ pid }) => pid)).toEqual(pids);
});

it.skipIf(process.geteuid?.() !== 0)(
  "reaches a process after setuid, in a folder that no one else can enter",
  async () => {
    const source = `import os, time\nos.setuid(65534)\nprint(os.getpid())\ntime.sleep(600)`;
    const { recording, pids, temporary } = await start(source, /(\d+)\n/);
    const folders = () =>
      readdirSync(temporary, { recursive: true, encoding: "utf8" })
        .filter((name) => !name.endsWith(".main"))
        .map((name) => statSync(join(temporary, name)))
        .flatMap((stats) => (stats.isDirectory() ? `${stats.uid} ${(stats.mode & 0o7777).toString(8)}` : []));
    await eventually(() => expect(folders().sort()).toEqual(["0 1733", "0 700", "0 711", "65534 700"]));
    await recording.inspect();
    await recording.cancel();
    expect(pids.filter(isRunning)).toEqual([]);
    expect(readFileSync(recording.runFile, "utf8")).toMatch(/"type":"inspection".*"type":"end"/s);
  },
);

describe.skipIf(process.platform !== "linux")("Cancel leaves nothing of", () => {
  it("a tree that holds the GIL, ignores signals, is stopped, changed session or lost its parent", async () => {
    const source = `
import ctypes, os, signal, subprocess
for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, signal.SIG_IGN)
bare = subprocess.Popen(["/bin/sleep", "600"], env={}, start_new_session=True)
stopped = subprocess.Popen(["sleep", "600"])
stopped.send_signal(signal.SIGSTOP)
orphan = subprocess.check_output("setsid sleep 600 >/dev/null 2>&1 & echo $!", shell=True, text=True)
print(os.getpid(), bare.pid, stopped.pid, orphan, flush=True)
ctypes.PyDLL(None).sleep(600)
`;
    const { recording, pids } = await start(source, /(\d+) (\d+) (\d+) (\d+)\n/);
    const bystander = spawn("sleep", ["600"]).pid as number;
    killWhenTestEnds(bystander);
    expect(pids.filter(isRunning)).toHaveLength(4);
    await recording.cancel();
    expect([...pids, bystander].filter(isRunning)).toEqual([bystander]);
    expect(await recording.ended).toMatchObject({ exit: { signal: "SIGKILL", cancelled: true } });
  });
});

// The runner as the editor and the debugger use it.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { prepareLaunch } from "../../src/runner/launch";
import { isRunning } from "../../src/runner/processes/process-table";
import { startRecording, superviseProcess } from "../../src/runner/recording";
import { readRunFile } from "../../src/runner/store/run-file";
import { ROOT, reportOf, scratch } from "../support/cli";
import { defaultPython } from "../support/environments";
import { killWhenTestEnds, watchOutput } from "./running";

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

function prepare(source: string) {
  const cwd = scratch({ "program.py": source });
  const request = { python: defaultPython, script: "program.py", args: [], cwd };
  return prepareLaunch(request, { distFolder: join(ROOT, "dist"), runFile: join(cwd, "run.leakline") });
}

async function start(source: string, ready: RegExp) {
  const launch = await prepare(source);
  const recording = startRecording(launch, "pipe");
  killWhenTestEnds(recording.pid);
  const pids = (await watchOutput(recording.child as never).until(ready)).map(Number);
  killWhenTestEnds(...pids);
  return { launch, recording, pids };
}

it("inspects every process on demand, and Cancel keeps the verdict and the holder", async () => {
  const { launch, recording, pids } = await start(ENDLESS, BOTH_READY);
  const asked = Date.now() / 1000 - launch.startedAt;
  await recording.inspect();
  const { processes } = await readRunFile(launch.runFile);
  expect(processes.map((process) => process.inspections.some(({ time }) => time >= asked))).toEqual([true, true]);

  await recording.cancel();
  expect(pids.filter(isRunning)).toEqual([]);
  expect(existsSync(launch.control.folder)).toBe(false);
  const report = await reportOf(launch.runFile);
  expect(report).toMatchObject({ verdict: "leak", run: { exit: { cancelled: true } } });
  expect(report.findings[0]).toMatchObject({ heldBy: expect.stringContaining("kept"), userSite: { line: 7 } });
  await expect(recording.inspect()).rejects.toThrow(/has ended/);
});

it("cancels a program that someone else started", async () => {
  const launch = await prepare(ENDLESS);
  const child = spawn(launch.executable, launch.args, { cwd: launch.cwd, env: launch.env });
  const recording = superviseProcess(launch, child.pid as number);
  const pids = (await watchOutput(child).until(BOTH_READY)).map(Number);
  killWhenTestEnds(...pids);
  await recording.cancel();
  expect(pids.filter(isRunning)).toEqual([]);
  expect(await recording.ended).toMatchObject({ code: null, cancelled: true });
});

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
    expect(await recording.ended).toMatchObject({ signal: "SIGKILL", cancelled: true });
  });
});

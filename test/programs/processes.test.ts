import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { Report } from "../../src/core/model/report";
import { profile, ROOT, scratch } from "../support/cli";
import { pythonOf } from "../support/environments";

const MIB = 1024 ** 2;
const onLinux = process.platform === "linux";
const fixture = (name: string) => join(ROOT, "test/fixtures/processes", name);
const leaksOf = (report: Report) => report.findings.filter((finding) => finding.trend === "leak");

function expectOneLeakInTwoWorkers(report: Report, line: number): void {
  expect(leaksOf(report)).toMatchObject([{ userSite: { line }, pids: { length: 2 } }]);
  const workers = report.processes.slice(1).filter(({ pid }) => leaksOf(report)[0]?.pids.includes(pid));
  expect(workers).toMatchObject(Array(2).fill({ followed: true, parentPid: expect.any(Number) }));
  for (const worker of workers) expect(worker.peakBytes).toBeGreaterThan(2 * MIB);
}

it.each(
  process.platform === "win32"
    ? ["spawn", "futures", "subprocess"]
    : ["fork", "spawn", "forkserver", "futures", "subprocess"],
)("finds the same leak in two workers, once, with %s", async (method) => {
  const { status, stderr, report } = await profile([fixture("workers.py"), method]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expectOneLeakInTwoWorkers(report, 14);
});

describe.skipIf(!onLinux)("from outside", () => {
  const run = (source: string) => profile(["program.py"], { cwd: scratch({ "program.py": source }) });

  it("shows the memory of a child that cannot be followed", async () => {
    const { report } = await run(`import subprocess, sys
subprocess.run([sys.executable, "-I", "-c", "import time; data = b'x' * (200 << 20); time.sleep(2)"])`);
    expect(report.processes).toMatchObject([
      { followed: true },
      { followed: false, parentPid: report.processes[0]?.pid },
    ]);
    expect(report.processes[1]?.peakBytes).toBeGreaterThan(200 * MIB);
    expect(report.notes).toContainEqual(expect.stringMatching(/does not cover python.*-I/));
  });

  it("counts pages that forks share once", async () => {
    const { report } = await run(`import os, time
data = b"x" * (200 << 20)
for _ in range(3):
    if os.fork() == 0:
        time.sleep(3)
        os._exit(0)
for _ in range(3):
    os.wait()`);
    expect(report.processes).toHaveLength(4);
    expect(report.peakBytes).toBeGreaterThan(200 * MIB);
    expect(report.peakBytes).toBeLessThan(380 * MIB);
  });

  it("explains copy-on-write growth, and calls it no leak", async () => {
    const { report } = await run(`import os, time
rows = [str(number) * 60 for number in range(200_000)]
if os.fork() == 0:
    for start in range(0, len(rows), 1000):
        sum(map(len, rows[start : start + 1000]))
        time.sleep(0.005)
    time.sleep(2)
    os._exit(0)
os.wait()`);
    expect(report.notes).toContainEqual(expect.stringContaining("copy-on-write"));
    expect(leaksOf(report)).toEqual([]);
  });

  it.each(["main", "workers"])("names the bottleneck when %s must compute", async (side) => {
    expect((await profile([fixture("pipeline.py"), side])).report.bottleneck).toBe(side);
  });
});

it.skipIf(!pythonOf("torch19"))("finds a leak in a DataLoader's workers on its line", async () => {
  const { report } = await profile([fixture("data_loader.py")], { python: pythonOf("torch19") ?? "" });
  expect(leaksOf(report)[0]).toMatchObject({ userSite: { line: 15 }, pids: { length: 2 } });
});

import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { analyse } from "../../src/core/analyse";
import type { Report } from "../../src/core/model/report";
import { readRunFile } from "../../src/runner/store/run-file";
import { profile, ROOT } from "../support/cli";
import { pythonOf } from "../support/environments";

const fixture = (path: string) => join(ROOT, "test/fixtures", path);
const within = (environment: string) => ({ python: pythonOf(environment) ?? "" });
const leaksOf = (report: Report) => report.findings.filter((finding) => finding.trend === "leak");

it.each([
  ["deterministic", "main"],
  ["likelihood", "workers"],
])("finds that PyMC's chains with a costly %s wait for %s, after a start-up", async (model, side) => {
  const { runFile } = await profile([fixture("processes/pymc_chains.py"), model], within("pymc"));
  const { report, charts } = analyse(await readRunFile(runFile));
  expect(report.bottleneck).toBe(side);
  expect(charts.phases.slice(0, 2).map((phase) => phase.name)).toEqual(["Start-up", "Workers"]);
  expect(charts.lanes.filter((lane) => lane.process.followed).length).toBeGreaterThanOrEqual(3);
});

describe("PyTorch", () => {
  it("has a leak in a DataLoader's workers found once, on its line", async () => {
    const { report } = await profile([fixture("processes/data_loader.py")], within("torch"));
    expect(leaksOf(report)).toMatchObject([{ userSite: { line: 15 }, pids: { length: 2 } }]);
  });

  it("has a process for each rank of torchrun, and a leak in one rank named", async () => {
    const loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"];
    const program = ["-m", "torch.distributed.run", "--nproc-per-node=2", ...loopback, fixture("processes/ranks.py")];
    // PyTorch's flight recorder would grow for the whole of so short a run.
    const env = { GLOO_SOCKET_IFNAME: process.platform === "linux" ? "lo" : "lo0", TORCH_FR_BUFFER_SIZE: "0" };
    const { status, report } = await profile(program, { ...within("torch"), env });
    const ranks = report.processes.filter(({ rank }) => rank !== null);
    expect([status, ranks.map(({ rank }) => rank).sort()]).toEqual([0, [0, 1]]);
    const pids = [ranks.find(({ rank }) => rank === 1)?.pid];
    expect(leaksOf(report)).toMatchObject([{ pids, userSite: { line: 14 } }]);
  });
});

it("follows the workers of Dask's LocalCluster with no plugin", async () => {
  const { report, stdout } = await profile([fixture("clusters/local_cluster.py")], within("dask"));
  expect(stdout).toBe("28\n");
  expect(report.findings[0]).toMatchObject({
    trend: "leak",
    userSite: { file: fixture("clusters/tasks.py"), line: 8 },
    heldBy: expect.stringContaining("converted"),
    pids: { length: 2 },
  });
});

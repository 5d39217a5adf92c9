import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { Report } from "../../src/core/model/report";
import { execute, ROOT, reportOf, scratch } from "../support/cli";
import { pythonOf } from "../support/environments";

const python = pythonOf("dask") as string;

function project(): string {
  const folder = scratch();
  cpSync(join(ROOT, "test/fixtures/clusters"), folder, { recursive: true });
  return folder;
}

function expectTheTasksLeak(report: Report, workers: number): void {
  const [finding] = report.findings;
  expect(finding).toMatchObject({
    trend: "leak",
    userSite: { file: expect.stringMatching(/tasks\.py$/), line: 8 },
    heldBy: expect.stringContaining("converted"),
  });
  expect(finding?.pids).toHaveLength(workers);
  expect(report.findings[1]).toMatchObject({ trend: "leak", memory: "native", userSite: { line: 9 } });
}

describe.skipIf(!python)("Dask", () => {
  it("records workers that were started separately, one that joins late and is killed, and one twice", async () => {
    const cwd = project();
    const args = ["dask_client.py", join(ROOT, "dist/leakline.pyz"), "workers.leakline"];
    const { status, stdout, stderr } = await execute(python, args, { cwd });
    expect(status, stderr).toBe(0);
    // Neither the plugin nor its records are left on the worker.
    expect(stdout).toBe("[[]] []\n");
    const report = await reportOf(join(cwd, "workers.leakline"));
    expectTheTasksLeak(report, 2);
    expect(report.processes).toMatchObject([{ followed: true }, { followed: true }]);

    const again = await reportOf(join(cwd, "again.leakline"));
    expectTheTasksLeak(again, 1);
    expect(again).toMatchObject({ complete: true, engine: report.engine });
    expect((again.findings[0]?.bytesPerIteration ?? 0) / 50_000).toBeCloseTo(1, 1);
  });
});

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { Site } from "../../src/core/model/stacks";
import { execute, leakline, profile, ROOT, scratch } from "../support/cli";
import { pythonOf } from "../support/environments";

const MIB = 1024 * 1024;
const FIXTURES = join(ROOT, "test/fixtures/peaks");
const ENDINGS = join(FIXTURES, "endings.py");
const python = pythonOf("py313") ?? undefined;

/** The comment on a line of endings.py. */
const nameOf = (site?: Site | null) =>
  readFileSync(ENDINGS, "utf8").split("\n")[(site?.line ?? 0) - 1]?.split("# ").at(-1);

describe.runIf(python && process.platform === "linux")("the peak", () => {
  it("is memray's, to 1% or 1 MiB, by line, with threads and in a worker", async () => {
    const [script, folder] = [join(FIXTURES, "threads_and_worker.py"), scratch()];
    const memray = ["-m", "memray", "run", "-q", "--trace-python-allocators", "--follow-fork", "-o", "marks", script];
    const [{ report }] = await Promise.all([
      profile([script], { python }),
      execute(python ?? "", memray, { cwd: folder }),
    ]);
    const captures = readdirSync(folder).sort();
    const { stdout } = await execute(python ?? "", [join(FIXTURES, "memray_lines.py"), script, ...captures], {
      cwd: folder,
    });
    const marks: { bytes: number; lines: Record<string, number> }[] = JSON.parse(stdout);

    expect(marks).toHaveLength(2);
    for (const [index, { bytes, lines }] of marks.entries()) {
      const peak = report.processes[index]?.peak;
      const large = Object.entries(lines).filter(([line, held]) => line !== "0" && held > 4 * MIB);
      expect(large).toHaveLength(index === 0 ? 3 : 2);
      for (const [line, held] of large) {
        const site = peak?.sites.find((each) => each.line === Number(line));
        expect(Math.abs((site?.bytes ?? 0) - held), `line ${line}`).toBeLessThan(MIB);
      }
      expect(Math.abs((peak?.bytes ?? 0) - bytes)).toBeLessThan(MIB);
    }
  });

  it("is the highest snapshot under tracemalloc, where a MemoryError is still a death", async () => {
    const { report } = await profile([ENDINGS, "leak"], { python, flags: ["--engine", "tracemalloc"] });
    expect(report).toMatchObject({ death: "memory-error", peak: { method: "highest-snapshot" } });
    expect(nameOf(report.peak?.sites[0])).toBe("leak");
    expect(report.notes.join()).toContain("highest snapshot");
  });

  it("has the death where tracemalloc's snapshots no longer fit, and no clean verdict without one", async () => {
    const options = { python, flags: ["--engine", "tracemalloc"] };
    expect((await profile([ENDINGS, "crowded"], options)).report.death).toBe("memory-error");
    const { report, status } = await profile([ENDINGS, "crowded", "--survive"], options);
    expect([status, report.complete]).toEqual([0, false]);
    expect(report.verdict).not.toBe("no-leak");
    expect(report.notes.join()).toContain("some of tracemalloc's snapshots");
  });

  it("explains untouched pages and fails --max-peak, where nothing that went wrong was a death", async () => {
    const flags = ["--max-peak", "100MiB"];
    const { report, status, stderr, runFile } = await profile([ENDINGS, "dismissed_worker"], { python, flags });
    expect(report).toMatchObject({ death: null, crash: null, processes: [{ death: null }, { death: null }] });
    expect(nameOf(report.peak?.sites[0])).toBe("untouched");
    expect(report.notes.join()).toContain("never touched");
    expect(status).toBe(24);
    expect(stderr).toMatch(/over the limit of 100 MiB.*150 MiB of it from endings.py/);
    expect((await leakline(["report", runFile, "--max-peak", "200MiB"])).status).toBe(0);
  });

  it.each([
    ["killed_in_one_call", 137, "killed", "one call", 56, /^Killed; endings.py:\d+ had taken .* A spike/],
    ["killed_worker", 1, "killed", "one call", 56, /^A worker was killed; /],
    ["spike", 1, "memory-error", "spike", 120, /^Died of MemoryError at .* asked for 500 MiB more. A spike/],
    ["leak", 1, "memory-error", "leak", 80, /^Died of MemoryError at .* A leak brought/],
    ["native_abort", 134, "memory-error", "refused", 30, /^Died of a lack of memory at /],
    ["small_objects", 1, "memory-error", "small objects", 30, /^Died of MemoryError at .* A leak brought/],
    ["exhausted_pool", 1, "memory-error", "spike", 120, /^A worker died of MemoryError at /],
    ["exhausted_worker", 0, "memory-error", "spike", 120, /^A worker died of a lack of memory at /],
  ])("outlives the program: %s", async (ending, exitStatus, death, line, leastMib, summary) => {
    const { report, status } = await profile([ENDINGS, ending], { python });
    expect(report.summary).toMatch(summary);
    expect(report.notes.join()).not.toContain("ended early");
    expect([status, report.death, nameOf(report.deathDetails?.site)]).toEqual([exitStatus, death, line]);
    expect(nameOf(report.peak?.sites[0])).toBe(line);
    expect(report.peak?.sites[0]?.bytes).toBeGreaterThanOrEqual(leastMib * MIB);
  });
});

describe.each(["py38", "py313", "py315"])("a crash on %s", (name) => {
  const interpreter = pythonOf(name) ?? undefined;

  it.runIf(interpreter && process.platform === "linux")("is recorded without its message, unnoticed", async () => {
    const { report, runFile, ...outcome } = await profile([ENDINGS, "missing_module"], { python: interpreter });
    expect(outcome).toEqual(await execute(interpreter ?? "", [ENDINGS, "missing_module"]));
    expect(report).toMatchObject({ death: null, crash: { type: "ModuleNotFoundError", lacksModule: true } });
    expect(nameOf(report.crash?.site)).toBe("import");
    expect(report.summary).toContain(interpreter);
    expect(readFileSync(runFile, "utf8")).not.toContain("a_secret_name");
  });
});

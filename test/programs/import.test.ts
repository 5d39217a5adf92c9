import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { execute, leakline, ROOT, reportOf, scratch } from "../support/cli";
import { defaultPython, pythonOf } from "../support/environments";

const PRINTED = join(ROOT, "test/fixtures/printed");

async function imported(files: string[], folder = scratch(), python = defaultPython, stdin?: string) {
  const outcome = await leakline(["import", ...files, "--python", python, "--out", "out.leakline"], {
    cwd: folder,
    stdin,
  });
  expect(outcome.status, outcome.stderr).toBe(0);
  return { ...(await reportOf(join(folder, "out.leakline"))), printed: outcome.stderr };
}

describe("printed text", () => {
  it("marks the leak of three STEP blocks at one block an iteration", async () => {
    const report = await imported(
      ["-"],
      scratch(),
      defaultPython,
      readFileSync(join(PRINTED, "torch_load_steps.txt"), "utf8"),
    );
    const leaks = report.findings.filter((finding) => finding.trend === "leak").flatMap((finding) => finding.sites);
    expect(report.verdict).toBe("leak");
    expect(leaks.map((site) => site.line).sort()).toEqual([242, 845]);
    for (const site of leaks) {
      expect(site.blocksPerIteration).toBeCloseTo(1, 2);
      expect(site.bytesPerIteration).toBeCloseTo(28, 1);
    }
  });

  const torch = pythonOf("torch19");
  it.skipIf(!torch)("finds a shortened path in the selected interpreter", async () => {
    const report = await imported([join(PRINTED, "torch_load_steps.txt")], scratch(), torch ?? "");
    const site = report.findings.flatMap((finding) => finding.sites).find((each) => each.line === 845);
    expect(site?.isUser).toBe(false);
    expect(readFileSync(site?.file ?? "", "utf8").split("\n")[844]).toContain("get_storage_from_record");
  });

  it("shows the lines of a single table, in the workspace, and gives no verdict", async () => {
    const folder = scratch({ "app/loader.py": "" });
    const report = await imported([join(PRINTED, "tracemalloc_statistics_lineno.txt")], folder);
    expect(report.verdict).toBe("inconclusive");
    expect(report.findings[0].userSite).toMatchObject({ file: join(folder, "app/loader.py"), line: 4 });
    expect(report.printed).toContain("loader.py:4");
  });

  it("shows the types of a single guppy table, and gives no verdict", async () => {
    const report = await imported([join(PRINTED, "guppy_heap.txt")]);
    expect(report.verdict).toBe("inconclusive");
    expect(report.census?.rows[0]).toEqual({ type: "dict of __main__.Row", count: 3000, bytes: 240000 });
    expect(report.printed).toContain("dict of __main__.Row");
  });

  it.skipIf(!torch)("finds the growing type in what real guppy prints", async () => {
    const program = `import guppy
class Row: __slots__ = ("a", "b")
heap, kept = guppy.hpy(), []
heap.setrelheap()
for step in range(1, 5001):
    kept.append(Row())
    if step % 1000 == 0: print(f"step {step}", heap.heap(), sep="\\n")`;
    const report = await imported(
      ["-"],
      scratch(),
      defaultPython,
      execFileSync(torch ?? "", ["-c", program]).toString(),
    );
    const leak = report.findings.flatMap((finding) => finding.sites).find((site) => site.file.includes("__main__.Row"));
    expect(report.verdict).toBe("leak");
    expect(leak?.blocksPerIteration).toBeCloseTo(1, 2);
  });

  it.each([
    ["notes.txt", "Hello\n", "Line 1 of notes.txt is not tracemalloc, guppy"],
    ["data.bin", "\0\0\0\x01".repeat(99), "data.bin is not text"],
    ["missing", null, "Cannot read missing: it does not exist"],
  ])("refuses %s, and writes nothing", async (name, text, message) => {
    const folder = scratch(text === null ? {} : { [name]: text });
    const outcome = await leakline(["import", name, "--out", "out.leakline"], { cwd: folder });
    expect([outcome.status, existsSync(join(folder, "out.leakline"))]).toEqual([2, false]);
    expect(outcome.stderr).toContain(message);
  });
});

describe("Snapshot.dump()", () => {
  const DUMPING = `import tracemalloc
kept = [None] * 1200
def handle(step):
    kept[step] = bytes(1000)
tracemalloc.start(5)
for step in range(1200):
    handle(step)
    if step % 200 == 199:
        tracemalloc.take_snapshot().dump(f"step-{step + 1}.dump")
`;

  for (const name of ["py38", "torch19", "py310", "py311", "py312", "py313", "py314", "py315", "default"]) {
    const python = name === "default" ? defaultPython : pythonOf(name);
    it.skipIf(!python)(`gives the line and the rate from ${name}`, async () => {
      const folder = scratch({ "app.py": DUMPING });
      await execute(python ?? "", ["app.py"], { cwd: folder });
      const report = await imported(
        readdirSync(folder)
          .filter((file) => file.endsWith(".dump"))
          .sort(),
        folder,
      );
      const rates = { bytesPerIteration: expect.closeTo(1033, 0), blocksPerIteration: expect.closeTo(1, 2) };
      expect(report.findings.filter((finding) => finding.trend === "leak")).toMatchObject([
        { userSite: { file: join(folder, "app.py"), line: 4 }, ...rates },
      ]);
    });
  }

  it("gives for two dumps what compare_to gives, whichever is named first", async () => {
    const program = `import tracemalloc
tracemalloc.start()
there_all_along = bytes(5_000_000)
freed = bytes(300_000)
tracemalloc.take_snapshot().dump("before.dump")
made = [bytes(1000) for _ in range(1000)]
del freed
tracemalloc.take_snapshot().dump("after.dump")
before, after = map(tracemalloc.Snapshot.load, ["before.dump", "after.dump"])
print([[row.traceback[0].lineno, row.size_diff] for row in after.compare_to(before, "lineno")[:2]])`;
    const folder = scratch({ "app.py": program });
    const { stdout } = await execute(defaultPython, ["app.py"], { cwd: folder });
    const { findings } = await imported(["after.dump", "before.dump"], folder);
    expect(findings.slice(0, 2).map(({ userSite, bytes }) => [userSite?.line, bytes])).toEqual(JSON.parse(stdout));
    expect(findings.map(({ userSite }) => userSite?.line)).not.toContain(3);
  });

  it("runs nothing that a pickle asks for", async () => {
    const folder = scratch();
    const program = `import os, pickle
class Trap:
    def __reduce__(self): return os.mkdir, ("ran",)
pickle.dump(Trap(), open("a.dump", "wb"))`;
    await execute(defaultPython, ["-c", program], { cwd: folder });
    const outcome = await leakline(["import", "a.dump", "--out", "out.leakline"], { cwd: folder });
    expect(outcome.stderr).toMatch(/it refers to \w+\.mkdir/);
    expect(readdirSync(folder)).toEqual(["a.dump"]);
  });
});

describe("memray", () => {
  const python = pythonOf("py313");
  const NATIVE = `import ctypes, time
libc = ctypes.CDLL(None)
for _ in range(400):
    libc.strdup(b"x" * 20_000)
    time.sleep(0.006)
`;

  it.skipIf(!python)("imports a compressed capture, and an aggregated one without a verdict", async () => {
    const folder = scratch({ "app.py": NATIVE });
    const capture = (...flags: string[]) =>
      execute(python ?? "", ["-m", "memray", "run", ...flags, "app.py"], { cwd: folder });
    await Promise.all([capture("-o", "whole"), capture("--aggregate", "-o", "aggregated")]);
    const whole = await imported(["whole"], folder, python ?? "");
    expect(whole.verdict).toBe("leak");
    expect(whole.findings[0]).toMatchObject({ memory: "native", userSite: { line: 4 }, bytesPerIteration: null });
    expect(whole.findings[0].bytesPerSecond).toBeGreaterThan(0);
    const aggregated = await imported(["aggregated"], folder, python ?? "");
    expect(aggregated).toMatchObject({ verdict: "inconclusive" });
    expect(aggregated.findings[0]).toMatchObject({ userSite: { line: 4 } });
  });

  it.skipIf(!python)("reruns with native stacks", async () => {
    const folder = scratch({ "app.py": NATIVE });
    const outcome = await leakline(["native-stacks", "--python", python ?? "", "--out", "out.leakline", "app.py"], {
      cwd: folder,
    });
    expect(outcome.status, outcome.stderr).toBe(0);
    const [leak] = (await reportOf(join(folder, "out.leakline"))).findings;
    expect(leak).toMatchObject({ trend: "leak", memory: "native" });
    expect(leak.sites[0].stack.map((frame) => frame.function)).toEqual([expect.stringContaining("strdup"), "<module>"]);
  });

  const bare = pythonOf("py38");
  it.skipIf(!bare)("says how to get memray where it is missing", async () => {
    const folder = scratch({ "app.py": "" });
    const outcome = await leakline(["native-stacks", "--python", bare ?? "", "app.py"], { cwd: folder });
    expect(outcome.stderr).toContain("pip install memray");
    expect(readdirSync(folder)).toEqual(["app.py"]);
  });
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { Report } from "../../src/core/model/report";
import { execute, profile, ROOT, scratch } from "../support/cli";
import { pythonOf } from "../support/environments";

const MIB = 1024 * 1024;
const jax = pythonOf("numpyro");
const torch = pythonOf("torch19");

async function run(python: string | null, name: string, ...args: string[]) {
  const script = join(ROOT, "test/fixtures/devices", name);
  const outcome = await profile([script, ...args], { python: python ?? undefined });
  expect(outcome.status, outcome.stderr).toBe(0);
  const source = readFileSync(script, "utf8").split("\n");
  /** The comment that names a line of the script. */
  const nameOf = (site: { line: number } | null) => source[(site?.line ?? 0) - 1]?.split("# ")[1];
  const arraysOn = (device: string) =>
    outcome.report.devices
      .filter(({ name }) => name === device)
      .flatMap(({ arrays }) => arrays.map((row) => `${nameOf(row.site)}: ${row.count} ${row.dtype}[${row.shape}]`));
  return { ...outcome, nameOf, arraysOn };
}

const leaksOf = (report: Report) => report.findings.filter((finding) => finding.trend === "leak");

describe.skipIf(!jax)("JAX", () => {
  it("counts each buffer once, on its device and line, and leaves no trace on the arrays", async () => {
    const { arraysOn, stdout } = await run(jax, "jax_sharing.py");
    expect(arraysOn("cpu:0")).toEqual([
      "whole: 1 float32[256,256]",
      "twins: 2 float32[50,256]",
      "split: 1 float32[64,256]",
      "heir: 1 float32[100,100]",
    ]);
    expect(arraysOn("cpu:3")).toEqual(["replicated: 1 float32[256,256]", "split: 1 float32[64,256]"]);
    expect(stdout).toBe("handles added: 0\n");
  });

  it("tells shards from arrays without their addresses, as on an accelerator", async () => {
    const { arraysOn } = await run(jax, "jax_sharing.py", "--as-accelerator");
    expect(arraysOn("cpu:3")).toEqual(["replicated: 1 float32[256,256]", "split: 1 float32[64,256]"]);
    expect(arraysOn("cpu:0")).toContain("twins: 2 float32[50,256]");
  });

  it("finds kept arrays under one kind of memory, their holders, and the line that compiles again", async () => {
    const { report, nameOf } = await run(jax, "jax_loop.py");
    const kept = leaksOf(report).filter((finding) => nameOf(finding.userSite) === "keeps");
    const [largest, ...smaller] = kept;
    expect(largest).toMatchObject({ memory: "device", heldBy: expect.stringContaining("results") });
    expect((largest?.bytesPerIteration ?? 0) / (128 * 512 * 4)).toBeCloseTo(1, 1);
    for (const finding of smaller) expect(finding.bytesPerIteration).toBeLessThan(10_000);
    const weights = report.devices[0]?.arrays.find((row) => nameOf(row.site) === "weights");
    expect(weights?.heldBy).toContain("weights");

    const warned = report.compilations.filter((line) => line.warning);
    expect(warned.map((line) => [nameOf(line.site), line.count, line.perIteration])).toEqual([
      ["compiles", 40, expect.closeTo(1, 1)],
    ]);
    expect(report.compilations.find((line) => nameOf(line.site) === "keeps")?.count).toBe(1);
  });
});

describe.skipIf(!torch)("PyTorch", () => {
  it("counts each storage once, runs none of the program's code, and finds the holder", async () => {
    const { report, arraysOn, nameOf, stdout } = await run(torch, "torch_sharing.py");
    expect(stdout).toBe("traced: {'aten::neg'}\ncalls: []\nkept alive: False\n");
    expect(arraysOn("cpu")).toEqual(["keeps: 300 float32[64,256]", "base: 1 float32[300,100]", "spy: 1 int64[70,70]"]);
    const leaks = leaksOf(report);
    expect(nameOf(leaks[0]?.userSite ?? null)).toBe("keeps");
    expect(leaks[0]?.heldBy).toContain("outputs");
    expect((report.leak?.bytesPerIteration ?? 0) / (64 * 256 * 4)).toBeCloseTo(1, 1);
  });

  it("passes the GPU check's own run on the CPU", async () => {
    const script = join(ROOT, "scripts/check-gpu.py");
    const { status, stdout } = await execute(torch as string, [script, "torch", "--cpu"], { cwd: scratch() });
    expect(stdout).toContain("ok    buffers, each once: 40");
    expect(status).toBe(0);
  });
});

describe.each([
  { stand: "jax", framework: "jax", name: "gpu:1", cure: /PREALLOCATE=false the pool grows.*ALLOCATOR=platform/ },
  { stand: "cuda", framework: "torch", name: "cuda:1", cure: /torch\.cuda\.empty_cache\(\)/ },
  { stand: "xpu", framework: "torch", name: "xpu:1", cure: /torch\.xpu\.empty_cache\(\)/ },
])("the documented replies of $framework on $name", ({ stand, framework, name, cure }) => {
  it("call a large pool over flat live memory no leak, and name the setting that returns it", async () => {
    const { report } = await run(null, "documented_gpu.py", stand, "flat");
    expect(report.devices).toMatchObject([{ name, framework, peakLiveBytes: 900 * MIB, peakPoolBytes: 6144 * MIB }]);
    expect(report.verdict).toBe("no-leak");
    expect(report.notes.find((note) => note.includes("is no leak"))).toMatch(cure);
  });

  it.skipIf(stand === "xpu")("show growth that no Python array accounts for as a leak", async () => {
    const { report } = await run(null, "documented_gpu.py", stand, "growing");
    expect(leaksOf(report)).toMatchObject([{ memory: "device", userSite: null }]);
    expect((report.leak?.bytesPerIteration ?? 0) / MIB).toBeCloseTo(2, 0);
    expect(report.notes.join()).not.toContain("is no leak");
  });

  it.skipIf(stand === "xpu")("make an out-of-memory error a death on that device", async () => {
    const { report } = await profile([join(ROOT, "test/fixtures/devices/documented_gpu.py"), stand, "exhausted"]);
    expect(report).toMatchObject({ death: "memory-error", deathDetails: { device: name, peakBytes: 900 * MIB } });
    expect(report.summary).toMatch(/^Died of OutOfMemoryError at documented_gpu.py:\d+, after a peak of 900 MiB on /);
  });
});

it.runIf(process.platform === "linux")("counts the documented replies of MPS once, with their pool", async () => {
  const { report } = await run(null, "documented_gpu.py", "mps", "growing");
  expect(report.devices).toMatchObject([{ name: "mps:0", peakPoolBytes: 6144 * MIB }]);
  expect(leaksOf(report)).toMatchObject([{ memory: "device" }]);
});

it("neither imports nor initialises a framework, and outlives one that it cannot read", async () => {
  const folder = scratch({
    "main.py": [
      "import sys, types",
      "for _ in range(50): pass",
      "print([name for name in sys.modules if name.startswith(('jax', 'torch'))])",
      "sys.modules['jax._src.xla_bridge'] = types.SimpleNamespace(_backends={'cpu': None})",
      "for _ in range(50): pass",
    ].join("\n"),
  });
  const { report, stdout } = await profile([join(folder, "main.py")]);
  expect(stdout).toBe("[]\n");
  expect(report.complete).toBe(true);
  expect(report.notes.filter((note) => note.includes("could not read the arrays"))).toHaveLength(1);
});

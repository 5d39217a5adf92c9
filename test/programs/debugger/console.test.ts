import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { eventually } from "./driver";
import { PYTHONS, stopIn, stopLeakyLoop } from "./programs";

describe("the Debug Console", () => {
  it("evaluates Python in the stopped frame", async () => {
    const editor = await stopIn("why = 3\ndef main(limit=2):\n    print('end', limit)  # stop\nmain()\n");
    const inputs = [
      "[n for n in range(5) if n < limit]",
      "doubled = limit * 2",
      "import math\nmath.sqrt(doubled)",
      "_ + 1",
      "why + 1",
      "why",
      "1 / 0",
      "raise SystemExit(1)",
      "why object()",
    ];
    const transcript = [];
    for (const input of inputs) transcript.push(await editor.type(input));
    expect(transcript).toEqual([
      "[0, 1]",
      "",
      "2.0",
      "3.0",
      "4",
      "! why needs an object. Write, for example: why cache[0]",
      "! ZeroDivisionError: division by zero",
      "! SystemExit: 1",
      "No Python object that is alive refers to it: it is new, garbage, or held by native code.",
    ]);
    expect(await editor.type("help")).toContain("why EXPR");
  });

  it.each(PYTHONS)("gives up an endless evaluation on Continue, on %s", async (_name, python) => {
    const editor = await stopIn("import time\n(lambda: print('on'))()  # stop\ntime.sleep(1000)\n", { python });
    const endless = editor.type("print('spinning')\nwhile True: pass");
    await editor.printed(/spinning/);
    expect(await editor.type("1 + 1")).toBe("2");
    await editor.resume();
    expect(await endless).toBe("! The program went on before this had finished.");
    await editor.printed(/^on$/m);
    expect(await editor.type("1")).toBe("! The program is running. Pause it first (F6).");
  });

  it("takes snapshots, and marks them and the stops on the chart", async () => {
    const editor = await stopLeakyLoop();
    await editor.type("snapshot");
    await editor.resumeToStop();
    expect(await editor.type("snapshot")).toMatch(
      /^Snapshot taken: [\d.]+ MiB traced.*\n {2}main\.py:5: \+1\.4 MiB, \+150 blocks/,
    );
    // The run file follows the journal by a moment.
    await eventually(async () => {
      const { run } = await editor.recording();
      expect(run.marks.map(({ kind }) => kind)).toEqual(["stop", "snapshot", "stop", "snapshot"]);
    });
  });

  it("releases memory step by step, which cures no leak", async () => {
    const source = `import gc
gc.disable()
for turn in range(400):
    cycle = [bytes(10_000)]
    cycle.append(cycle)
    if turn == 390:
        print("here")  # stop
`;
    const editor = await stopIn(source);
    await editor.open("Holders");
    expect((await editor.type("release")).split("\n")).toEqual([
      expect.stringMatching(/^gc\.collect\(\): gave back \d+ objects, 3\.\d MiB of live memory/),
      expect.stringMatching(/^malloc_trim\(0\): (gave back|skipped, only glibc)/),
      "jax.clear_caches(): skipped, the program has not used JAX",
      "torch.cuda.empty_cache(): skipped, the program has not used CUDA through PyTorch",
      "This is marked on the chart, and does not count as a cure.",
    ]);
    await editor.resume();
    await editor.event("terminated");
    const { run, report } = await editor.recording();
    expect(run.marks).toContainEqual(expect.objectContaining({ kind: "release", label: "gc.collect()" }));
    expect(report.findings[0]).toMatchObject({ trend: expect.stringMatching(/leak|garbage/), userSite: { line: 4 } });
    expect(report.findings[0]?.bytesPerIteration).toBeGreaterThan(9000);
  });

  it("leaves the time spent stopped out of the program's time", async () => {
    const editor = await stopLeakyLoop();
    await sleep(1500);
    await editor.terminateRequest();
    const { run, report } = await editor.recording();
    expect((run.exit?.time ?? 0) - report.run.seconds).toBeGreaterThan(1.5);
    expect(run.processes[0]?.samples.at(-1)?.paused).toBeGreaterThan(1.5);
  });
});

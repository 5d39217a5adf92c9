// What the counters record. Python 3.8 to 3.11 count with a frame evaluation function, later ones with sys.monitoring.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { execute, leakline, profile, ROOT, scratch } from "../support/cli";
import { defaultPython, pythonOf } from "../support/environments";

const SHAPES = join(ROOT, "test/programs/phases/shapes.py");
const HABITS = join(ROOT, "test/programs/phases/habits.py");
const GROW = "kept.append(bytes(1000)); time.sleep(0.001)";

interface Counted {
  kind: string;
  file: string;
  line: number;
  count: number;
  samples: number;
  ends: number;
  isUncounted: boolean;
  /** The lines of the phases that ran around it. */
  within: Set<number>;
}

/** A run file's phases, straight from its records. One that runs in several processes is there once for each. */
function phasesIn(runFile: string): Counted[] {
  const phases = new Map<string, Counted>();
  for (const line of readFileSync(runFile, "utf8").split("\n").filter(Boolean)) {
    const record = JSON.parse(line);
    const phase = (id: number) => phases.get(`${record.p} ${id}`) as Counted;
    if (record.type === "phase") {
      const unseen = { count: 0, samples: 0, ends: 0, isUncounted: false, within: new Set() };
      phases.set(`${record.p} ${record.id}`, { ...record, ...unseen });
    }
    if (record.type !== "sample") continue;
    for (let at = 0; at < record.iterations.length; at += 2)
      phase(record.iterations[at]).count = record.iterations[at + 1];
    for (const id of record.ended ?? []) phase(id).ends++;
    for (const id of record.uncounted ?? []) phase(id).isUncounted = true;
    if (record.at === null) continue;
    phase(record.at).samples++;
    for (const id of record.within ?? []) phase(record.at).within.add(phase(id).line);
  }
  return [...phases.values()];
}

async function record(python: string, program: string[], { cwd = scratch(), cli = "", flags = [] as string[] } = {}) {
  const args = ["run", "--quiet", "--python", python, "--out", "run.leakline", ...flags, ...program];
  const outcome = await (cli ? execute(process.execPath, [cli, ...args], { cwd }) : leakline(args, { cwd }));
  return { outcome, phases: phasesIn(join(cwd, "run.leakline")) };
}

const source = readFileSync(SHAPES, "utf8").split("\n");
const lineOf = (text: string) => source.findIndex((line) => line.includes(text)) + 1;
const MARKED = source.flatMap((text, at) => {
  const [, kind, count, ends] = /# (loop|calls) (\d+)( ends)?$/.exec(text) ?? [];
  return kind ? [{ line: at + 1, kind, count: Number(count), ...(ends && { hasEnded: true }) }] : [];
});

function totalsOf(phases: Counted[]) {
  return MARKED.map(({ line, kind }) => {
    const own = phases.filter((phase) => phase.line === line && phase.kind === kind);
    const count = own.reduce((sum, phase) => sum + phase.count, 0);
    return { line, kind, count, hasEnded: own.some(({ ends }) => ends > 0) };
  });
}

describe.each([
  ["the default Python", defaultPython],
  ...["py38", "torch19", "py310", "py311", "py312", "py313", "py314", "py315"].map((name) => [name, pythonOf(name)]),
])("on %s", (_, python) => {
  it.skipIf(!python)("counts every loop and every call from a library, on threads, tasks and workers", async () => {
    // In two runs, since so many brief phases would use up one run's snapshots on a slow machine.
    const phases: Counted[] = [];
    for (const half of ["loops", "calls"]) {
      const run = await record(python as string, [SHAPES, half]);
      expect(run.outcome).toEqual({ status: 0, stdout: "", stderr: "" });
      phases.push(...run.phases);
    }
    expect(totalsOf(phases)).toMatchObject(MARKED);

    const at = (text: string) => phases.find(({ line }) => line === lineOf(text));
    expect(at("# never counted")).toBeUndefined();
    expect(at("for m in range(7000)")?.isUncounted).toBe(true);
    expect(at("# loop 3 ends")?.samples).toBeGreaterThanOrEqual(3);
    expect(at("# loop 150")?.within).toEqual(new Set([lineOf("# loop 3 ends")]));
    // Not the comprehension that starts the threads.
    expect(at("# loop 1000")?.within).toEqual(new Set([lineOf("def on_thread")]));
    expect(at("def in_worker")?.within).toEqual(new Set());
  });

  it.skipIf(!python)("changes nothing that a loop, a call or a profiler can see", async () => {
    const plain = await execute(python as string, [HABITS]);
    expect(plain).toMatchObject({ status: 0, stderr: "" });
    expect((await record(python as string, [HABITS])).outcome).toEqual(plain);
  });
});

describe.each(["py38", "py311", "py313"])("on %s", (name) => {
  const python = pythonOf(name);

  it.skipIf(!python)("counts under tracemalloc too, in a `-m` package, after a trace function has gone", async () => {
    const cwd = scratch({
      "app/__init__.py": "import sys\nsys.settrace(lambda *_: None)\nsys.settrace(None)\n",
      "app/__main__.py": "kept = []\nfor n in range(300):\n    kept.append(bytes(1000))\n",
    });
    const { phases } = await record(python as string, ["-m", "app"], { cwd, flags: ["--engine", "tracemalloc"] });
    expect(phases).toMatchObject([{ file: join(cwd, "app/__main__.py"), line: 2, count: 300, ends: 1 }]);
  });

  it.skipIf(!python)("counts a library's loop or any function with --step, and an own package", async () => {
    const cwd = scratch({
      "site-packages/lib.py": "def run():\n    for n in range(70):\n        pass\n",
      "main.py": `import sys
sys.path.append(__file__[:-7] + "site-packages")
import lib
def handle():
    pass
lib.run()
for n in range(100):
    handle(); handle(); handle()
`,
    });
    const counted = async (...flags: string[]) => {
      const { phases } = await record(python as string, [join(cwd, "main.py")], { flags });
      return phases.map(({ line, count }) => [line, count]).sort();
    };
    const main = [7, 100];
    expect(await counted("--step", join(cwd, "main.py:4"))).toEqual([[4, 300], main]);
    expect(await counted("--step", join(cwd, "site-packages/lib.py:2"))).toEqual([[2, 70], main]);
    expect(await counted("--own-package", "lib")).toEqual([[2, 70], main]);
  });

  it.skipIf(!python)("counts each turn of hundreds of threads that wait in the middle of theirs", async () => {
    const cwd = scratch({
      "main.py": `import threading, time
together = threading.Barrier(300)
def work():
    together.wait()
    for _ in range(20):
        time.sleep(0.001)
threads = [threading.Thread(target=work) for _ in range(300)]
for thread in threads: thread.start()
for thread in threads: thread.join()
`,
    });
    const { phases } = await record(python as string, ["main.py"], { cwd });
    expect(phases.find(({ line }) => line === 5)?.count).toBe(6000);
  });

  it.skipIf(!python)("samples the loop named with --step, though hundreds have come before it", async () => {
    const stages = "for n in range(500): pass\n".repeat(300);
    const cwd = scratch({
      "main.py": `kept = []\ndef grow():\n    for n in range(500): kept.append(bytes(20000))\n${stages}grow()\n`,
    });
    const { report } = await profile(["main.py"], { python, cwd, flags: ["--step", "main.py:3"] });
    expect(report.findings[0]).toMatchObject({ trend: "leak", userSite: { line: 3 } });
  });

  it.skipIf(!python)("names what a loop's frame holds when the loop breaks off", async () => {
    const cwd = scratch({
      "main.py": `import time
def main():
    kept = []
    for n in range(999):
        if n == 300:
            break
        ${GROW}
main()
`,
    });
    const { report } = await profile([join(cwd, "main.py")], { python });
    expect(report.loop).toEqual({ file: join(cwd, "main.py"), line: 4, iterations: 300 });
    expect(report.findings[0].heldBy).toContain("main() local kept");
    expect(report.findings[0].blocksPerIteration).toBeCloseTo(1, 1);
  });
});

it.skipIf(!pythonOf("py313"))("counts in Python where the tracer's library is missing", async () => {
  const dist = scratch();
  for (const part of ["cli.js", "helper"]) cpSync(join(ROOT, "dist", part), join(dist, part), { recursive: true });
  const cwd = scratch({
    "site-packages/lib.py": "def drive(callback):\n    for n in range(40):\n        callback()\n",
    "main.py": `import sys, time
sys.path.append("site-packages")
import lib
def on_step():
    time.sleep(0.02)
lib.drive(on_step)
for n in range(60):
    on_step()
`,
  });
  const { phases } = await record(pythonOf("py313") as string, ["main.py"], { cwd, cli: join(dist, "cli.js") });
  expect(phases).toMatchObject([
    { kind: "calls", line: 4, count: 40 },
    { kind: "loop", line: 7, count: 60 },
  ]);
});

it("says so when --step names nothing that runs", async () => {
  const cwd = scratch({ "main.py": `import time\nkept = []\nfor n in range(300):\n    ${GROW}\n` });
  const { report } = await profile(["main.py"], { cwd, flags: ["--step", "main.py:2"] });
  expect(report.notes.join()).toContain("No loop or function at");
  expect(report.loop?.iterations).toBe(300);
});

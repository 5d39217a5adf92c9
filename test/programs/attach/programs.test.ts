import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { attach, listPythonProcesses } from "../../../src/runner/service/attach";
import { invite } from "../../../src/runner/service/invite";
import { reportOf, scratch } from "../../support/cli";
import { defaultPython, pythonOf } from "../../support/environments";
import { Editor } from "../debugger/driver";
import { eventually, killWhenTestEnds } from "../running";
import { DIST, lineMarked, startAttach, startProgram, startSource } from "./targets";

const LOOP = `import time
kept = []

def step(number):
    kept.append(bytes(3000))  # leak
    time.sleep(0.005)

def main():
    for number in range(10**9):  # loop
        step(number)
        print("step", number)

main()
`;

/** It forks one worker at once, and one for each line of input. */
const FORKING = `import os, select, sys, time
kept = []

def fork():
    pid = os.fork()
    while pid == 0:
        kept.append(bytes(3000))  # leak
        time.sleep(0.005)
        if len(kept) % 20 == 0:
            os.write(1, b"busy %d\\n" % os.getpid())
    os.write(1, b"worker %d\\n" % pid)

fork()
while True:
    if select.select([0], [], [], 0.05)[0] and os.read(0, 1):
        fork()
`;

async function printsMore(program: { text(): string }, word: string, count: number): Promise<void> {
  const printed = () => program.text().split(word).length;
  const goal = printed() + count;
  await eventually(() => expect(printed()).toBeGreaterThan(goal));
}

describe.runIf(process.platform === "linux")("attaching", () => {
  const pythons = process.env.LEAKLINE_EVERY_PYTHON ? ["py38", "py310", "py311", "py312", "py313", "py314"] : ["py311"];

  test.for(pythons)("on %s counts a loop that is under way", async (name, { skip }) => {
    const program = await startSource(pythonOf(name) ?? skip(), LOOP);
    const { detach, runFile } = await startAttach(program.pid);
    await printsMore(program, "step", 150);
    expect(await detach()).toBe(0);
    const { loop, findings } = await reportOf(runFile);
    expect(loop?.line).toBe(lineMarked("loop", LOOP));
    expect(findings[0]).toMatchObject({
      trend: "leak",
      heldBy: "kept[…]",
      userSite: { line: lineMarked("leak", LOOP) },
    });
    expect(findings[0]?.bytesPerIteration).toBeCloseTo(3040, -2.5);
  });

  test("offers the workers, and with them records one that is forked later", async () => {
    const program = await startSource(defaultPython, FORKING);
    const workers = () => [...program.text().matchAll(/worker (\d+)/g)].map(([, pid]) => Number(pid));
    async function forkAnother(): Promise<number> {
      const count = workers().length;
      program.child.stdin.write("\n");
      await eventually(() => expect(workers()).toHaveLength(count + 1));
      const pid = workers()[count] as number;
      killWhenTestEnds(pid);
      await printsMore(program, `busy ${pid}`, 4);
      return pid;
    }
    await program.until(/worker/);
    killWhenTestEnds(...workers());
    expect((await listPythonProcesses()).find(({ pid }) => pid === program.pid)).toMatchObject({
      name: "main.py",
      workers: workers(),
    });

    const alone = await startAttach(program.pid);
    await forkAnother();
    await alone.detach();
    expect(alone.text()).toContain("Add --workers to record its 1 worker too.");
    expect((await reportOf(alone.runFile)).verdict).not.toBe("leak");

    const runFile = join(scratch(), "run.leakline");
    const recording = await attach({ pid: program.pid, workers: true }, { distFolder: DIST, out: runFile });
    await forkAnother();
    await eventually(async () => {
      const { findings } = await reportOf(runFile);
      const leaking = findings.filter(({ trend }) => trend === "leak").flatMap(({ pids }) => pids);
      expect(leaking.toSorted()).toEqual(workers().toSorted());
    });
    await recording.cancel();
  });

  test("in the debugger stops at a breakpoint, and Stop lets the program go on", async () => {
    const editor = new Editor({ files: { "main.py": LOOP } });
    const program = await startProgram(defaultPython, ["-u", join(editor.folder, "main.py")]);
    await editor.initializeRequest({ adapterID: "leakline", pathFormat: "path" });
    await expect(editor.attachRequest({ processId: "all" } as object)).rejects.toThrow('set "processId"');
    await editor.breakAt("leak");
    await editor.configurationDoneRequest();
    await editor.attachRequest({ processId: String(program.pid), cwd: editor.folder } as object);
    expect(await editor.stopped()).toBe(`Paused on breakpoint: step main.py:${lineMarked("leak", LOOP)}`);
    const number = Number(await editor.type("number"));
    await editor.stepOver();
    expect(await editor.type("number")).toBe(String(number + 1));
    await editor.restartRequest({});
    expect(await editor.stopped()).toContain("Paused on breakpoint");
    await editor.disconnectRequest();
    await printsMore(program, "step", 20);
    expect((await editor.recording(1)).report.complete).toBe(true);
  });

  test("by invitation needs no debugger, and looks past the program's own resource.py", async () => {
    const source =
      "import resource, sys\nprint(resource.OWN)\nfor line in sys.stdin:\n    exec(line)\n    print('ran')\n";
    const cwd = scratch({ "main.py": source, "resource.py": "OWN = 'own'", "bisect.py": "print('imported')" });
    const program = await startProgram(defaultPython, ["-u", join(cwd, "main.py")]);
    const run = (code: string) => Promise.all([printsMore(program, "ran", 0), program.child.stdin.write(`${code}\n`)]);
    const open = () => invite({ python: defaultPython, cwd }, { distFolder: DIST, out: { folder: cwd } });

    const [withdrawn, first, second] = [await open(), await open(), await open()];
    withdrawn.withdraw();
    for (const { code } of [withdrawn, first, second]) await run(code);
    await expect(second.accepted()).rejects.toThrow("Leakline is recording it already");
    const recording = await first.accepted();
    await run("kept = [bytes(1000) for _ in range(9000)]");
    await recording.cancel();
    await run("print(sys.modules['resource'].OWN)");
    expect((await reportOf(recording.runFile)).largestHolders?.rows[0]?.path).toBe("kept");
    expect(program.text()).toBe("own\nran\nran\nran\nran\nown\nran\n");
  });
});

import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CLI, execute, leakline, reportOf, scratch } from "../../support/cli";
import { defaultPython, pythonOf } from "../../support/environments";
import { eventually, killWhenTestEnds } from "../running";
import { DIST, startAttach, startProgram, startSource } from "./targets";

const BUSY = "import os, time\nprint(os.getpid())\nwhile True:\n    time.sleep(0.01)\n";
const WAITING = `import sys, time
print("waiting")
sys.stdin.readline()
for _ in range(50):
    time.sleep(0.01)
print([name for name in vars(sys) if "leakline" in name])
`;
/** Its main thread waits, and another works in the C library for good, so gdb waits at its breakpoints in vain. */
const WAITING_BESIDE_NATIVE_WORK = `import threading, ctypes, os
reader, writer = os.pipe()
stream = ctypes.CDLL(None).fdopen
stream.restype = ctypes.c_void_p
skip_all = lambda: ctypes.CDLL(None).fscanf(ctypes.c_void_p(stream(reader, b"r")), b"%*s")
threading.Thread(target=skip_all, daemon=True).start()
if os.fork() == 0:
    import time
    os.close(reader)
    os.close(2)
    while True:
        os.write(writer, b"x")
        time.sleep(0.1)
${WAITING}os._exit(0)
`;
const EARLIER_RUN = '{"type":"header"}\n';

/** Its one sentence. An earlier run at `--out` must be kept. */
async function refusal(pid: number, env: NodeJS.ProcessEnv = {}, cli = CLI): Promise<string> {
  const cwd = scratch({ "run.leakline": EARLIER_RUN });
  const args = [cli, "attach", String(pid), "--seconds", "1", "--out", "run.leakline"];
  const { status, stderr } = await execute(process.execPath, args, { cwd, env });
  expect(stderr).toMatch(/^leakline: .*\n$/);
  expect(status).toBe(2);
  expect(readFileSync(join(cwd, "run.leakline"), "utf8")).toBe(EARLIER_RUN);
  return stderr;
}

describe.runIf(process.platform === "linux")("attach refuses", () => {
  test("what is gone, not Python, stopped or being recorded", async () => {
    expect(await refusal(2 ** 22 + 1)).toContain("there is no such process");
    expect(await refusal((await startProgram("sh", ["-c", "echo; exec sleep 600"])).pid)).toContain("not Python");

    const { pid } = await startSource(defaultPython, BUSY);
    const state = () => /State:\t(.)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1];
    process.kill(pid, "SIGSTOP");
    await eventually(() => expect(state()).toBe("T"));
    expect(await refusal(pid)).toContain(`it is stopped; let it go on with \`kill -CONT ${pid}\``);
    expect(state()).toBe("T");
    process.kill(pid, "SIGCONT");

    expect(await refusal(pid, { PATH: "/nowhere" })).toContain("takes gdb or lldb, which was not found on PATH");
    const first = await startAttach(pid);
    expect(await refusal(pid)).toContain("Leakline is recording it already");
    process.kill(pid, "SIGKILL");
    await first.closed;
    expect(first.text()).toContain(`Process ${pid} has ended.`);
    expect((await reportOf(first.runFile)).complete).toBe(false);

    const cwd = scratch({ "main.py": BUSY });
    const run = [CLI, "run", "--python", defaultPython, "--out", join(cwd, "run.leakline"), join(cwd, "main.py")];
    const launched = Number(
      (await startProgram(process.execPath, run, { PYTHONUNBUFFERED: "1", TMPDIR: cwd })).firstLine,
    );
    killWhenTestEnds(launched);
    expect(await refusal(launched)).toContain("Leakline started it");
  });

  test("a program that is blocked, which later goes on untouched", async ({ skip }) => {
    const programs = [
      [defaultPython, WAITING],
      [pythonOf("py314") ?? skip(), WAITING],
      [pythonOf("py38") ?? skip(), WAITING_BESIDE_NATIVE_WORK],
    ] as const;
    const tried = programs.map(async ([python, source]) => {
      const TMPDIR = scratch();
      const program = await startSource(python, source);
      expect(await refusal(program.pid, { TMPDIR })).toContain("it ran no Python code for 10 s");
      program.child.stdin.end("\n");
      await program.until(/\]\n/);
      expect(program.text()).toBe("waiting\n[]\n");
      expect(readdirSync(TMPDIR)).toEqual([]);
    });
    await Promise.all(tried);
  });

  test("a Python that has remote debugging switched off", async ({ skip }) => {
    const { pid } = await startSource(pythonOf("py314") ?? skip(), BUSY, { PYTHON_DISABLE_REMOTE_DEBUG: "1" });
    expect(await refusal(pid)).toContain("remote debugging switched off");
  });

  test("to start tracemalloc for good, unless it is chosen", async () => {
    const copy = scratch();
    for (const part of ["cli.js", "helper"]) cpSync(join(DIST, part), join(copy, part), { recursive: true });
    const { pid } = await startSource(defaultPython, BUSY);
    expect(await refusal(pid, {}, join(copy, "cli.js"))).toMatch(/without the tracer.*cannot be stopped safely/);
    const flags = ["--engine", "tracemalloc", "--seconds", "0.2", "--out", join(copy, "run.leakline")];
    const { status, stderr } = await execute(process.execPath, [join(copy, "cli.js"), "attach", String(pid), ...flags]);
    expect([status, stderr]).toEqual([0, expect.stringContaining("· tracemalloc")]);
  });

  test.for([["0"], ["12x"], ["1", "--seconds", "0"], ["1", "--seconds", "soon"]])("the arguments %s", async (args) => {
    expect(await leakline(["attach", ...args])).toMatchObject({ status: 2, stderr: expect.stringContaining("Give a") });
  });
});

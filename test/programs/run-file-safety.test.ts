// Whatever happens to the run file or the program's rights, both launchers keep the recording or say why not.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readdirSync, readFileSync, renameSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { execute, leakline, reportOf, scratch } from "../support/cli";
import { eventually, killWhenTestEnds, LAUNCHERS, LEAKING, watchOutput } from "./running";

/** Leaks, and waits half-way for a line of input. */
const PAUSING = `import time
kept = []
for step in range(600):
    kept.append(bytes(10_000))
    time.sleep(0.0005)
    if step == 300:
        print("half-way", flush=True)
        input()
`;

async function expectWholeLeak(runFile: string) {
  const report = await reportOf(runFile);
  expect(report).toMatchObject({
    verdict: "leak",
    complete: true,
    loop: { iterations: 600 },
    run: { exit: { code: 0 } },
  });
  expect(report.leak?.bytesPerIteration).toBeCloseTo(10_040, -2);
  expect(report.notes.join()).not.toContain("damaged");
}

describe.skipIf(process.platform === "win32").each(Object.entries(LAUNCHERS))("%s", (_, [file = "", ...launcher]) => {
  function prepare(source: string) {
    const cwd = scratch({ "program.py": source });
    const temporary = scratch();
    const args = [...launcher, "--quiet", "--out", "runs/run.leakline", "program.py"];
    return { args, cwd, temporary, env: { TMPDIR: temporary }, runFile: join(cwd, "runs/run.leakline") };
  }

  async function startPausing() {
    const run = prepare(PAUSING);
    const child = spawn(file, run.args, { cwd: run.cwd, env: { ...process.env, ...run.env } });
    killWhenTestEnds(child.pid as number);
    const closed = once(child, "close");
    const output = watchOutput(child);
    await output.until(/half-way/);
    const finish = async () => {
      child.stdin.end("\n");
      return (await closed)[0];
    };
    return { ...run, ...output, finish };
  }

  it("refuses a second run to its file, and restores that when it is emptied, moved or loses its folder", async () => {
    const run = await startPausing();
    const second = await execute(file, run.args, run);
    expect(second).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining("is in use") });

    truncateSync(run.runFile);
    await run.until(/was cut short/);
    renameSync(run.runFile, join(run.cwd, "moved"));
    await run.until(/was moved or removed/);
    await eventually(() => expect(readFileSync(run.runFile, "utf8")).toContain('"sample"'));
    rmSync(join(run.cwd, "runs"), { recursive: true });

    expect(await run.finish()).toBe(0);
    await expectWholeLeak(run.runFile);
    expect(readdirSync(run.temporary)).toEqual([]);
  });

  it("leaves alone what has taken its file's place, and goes on under another name", async () => {
    const run = await startPausing();
    writeFileSync(join(run.cwd, "notes"), "not a run");
    renameSync(join(run.cwd, "notes"), run.runFile);
    const [elsewhere = ""] = await run.until(/this run goes to (.*\.leakline)/);
    expect(await run.finish()).toBe(0);
    expect(readFileSync(run.runFile, "utf8")).toBe("not a run");
    await expectWholeLeak(elsewhere);
  });

  it("names the cause when the program can write no records, and no gate passes that run", async () => {
    const run = prepare("import resource\nresource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))\nprint('finished')");
    expect(await execute(file, run.args, run)).toEqual({
      status: 0,
      stdout: "finished\n",
      stderr: expect.stringMatching(/The recording failed: .*too many (files open|open files)/i),
    });
    const gate = await leakline(["report", "--fail-on-leak", run.runFile]);
    expect(gate).toMatchObject({ status: 2, stderr: expect.stringMatching(/too many/i) });
  });

  it.skipIf(process.geteuid?.() !== 0)("goes on recording after setuid", async () => {
    const run = prepare(`import os\nos.setgid(65534); os.setuid(65534)\n${PAUSING}`);
    chmodSync(run.temporary, 0o711);
    expect(await execute(file, run.args, { ...run, stdin: "\n" })).toMatchObject({ status: 0, stderr: "" });
    await expectWholeLeak(run.runFile);
  });
});

it.skipIf(process.platform === "win32")(
  "fails the gate with 2 on a full disk, and opens what was written",
  async () => {
    const cwd = scratch({ "leak.py": `${LEAKING}print("finished")` });
    const args = [...LAUNCHERS["leakline run"], "--fail-on-leak", "--out", "run.leakline", "leak.py"];
    // A limit on file size fails writes as a full disk does, and needs no mount.
    const outcome = await execute("bash", ["-c", 'ulimit -f 4; exec "$@"', "bash", ...args], {
      cwd,
      env: { LEAKLINE_CACHE: scratch() },
    });
    expect(outcome).toEqual({ status: 2, stdout: "finished\n", stderr: expect.stringMatching(/failed: .*full disk/) });
    expect(readFileSync(join(cwd, "run.leakline"))).toHaveLength(4096);
    expect((await reportOf(join(cwd, "run.leakline"))).complete).toBe(false);
    truncateSync(join(cwd, "run.leakline"), 600);
    expect((await leakline(["report", "--fail-on-leak", "run.leakline"], { cwd })).status).toBe(2);
  },
);

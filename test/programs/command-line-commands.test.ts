// `-- COMMAND`: every Python that a command starts is recorded, by both launchers.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { execute, leakline, reportOf, scratch } from "../support/cli";
import { defaultPython, pythonOf } from "../support/environments";
import { LAUNCHERS, LEAKING } from "./running";

const otherPython = pythonOf("py38") ?? defaultPython;

function withExecutables(files: Record<string, string>): string {
  const cwd = scratch({ "leak.py": LEAKING, ...files });
  for (const name of Object.keys(files)) chmodSync(join(cwd, name), 0o755);
  return cwd;
}

describe.skipIf(process.platform === "win32").each(Object.entries(LAUNCHERS))("%s", (_, [file = "", ...launcher]) => {
  const run = (cwd: string, words: string[]) =>
    execute(file, [...launcher, "--out", "run.leakline", "--", ...words], {
      cwd,
      env: { PATH: `${cwd}/bin:${process.env.PATH}` },
    });

  it("records each Python of a shell script, checked for itself, and none of its other tools", async () => {
    const cwd = withExecutables({
      "job.sh": `#!/bin/sh\n"${defaultPython}" -c "print('prepared')"\nsleep 0.3\n"${otherPython}" -u -X utf8 leak.py "$1"\nexit 7\n`,
    });
    expect(await run(cwd, ["./job.sh", "1500"])).toMatchObject({ status: 7, stdout: "prepared\n" });
    const report = await reportOf(join(cwd, "run.leakline"));
    expect(report).toMatchObject({ verdict: "leak", engine: "tracer", complete: true, loop: { iterations: 1500 } });
    expect(report.findings[0]).toMatchObject({ userSite: { line: 4 }, heldBy: "kept[…]" });
    expect(report.processes.map(({ name }) => name).sort()).toEqual(["leak.py", "python -c"]);
    expect(report.run.python?.executable).toBe(otherPython);
  });

  it("finds a console script by name, and runs it with its own interpreter", async () => {
    const cwd = withExecutables({ "bin/tool": `#!${otherPython}\nimport sys\nprint(sys.executable)\n` });
    expect(await run(cwd, ["tool"])).toMatchObject({ status: 0, stdout: `${otherPython}\n` });
    expect((await reportOf(join(cwd, "run.leakline"))).processes).toMatchObject([{ name: "tool", followed: true }]);
  });

  it("gives a console script, and the word python, to --python", async () => {
    const source = "import sys; print(sys.executable)";
    const cwd = withExecutables({ tool: `#!/nowhere/python3\n${source}\n` });
    for (const words of [["./tool"], ["python", "-c", source]]) {
      const flags = ["--quiet", "--engine", "tracemalloc", "--python", otherPython];
      const outcome = await execute(file, [...launcher, ...flags, "--", ...words], { cwd });
      expect(outcome).toEqual({ status: 0, stdout: `${otherPython}\n`, stderr: "" });
    }
  });

  it.each([
    ["ran no Python", ["sh", "-c", "exit 3"], 3, /no Python ran/],
    ["does not exist", ["no-such-tool"], 2, /does not exist here or on PATH/],
    ["is not executable", ["job.sh"], 2, /name its interpreter first/],
  ])("says that a command %s", async (_, words, status, message) => {
    const outcome = await run(scratch({ "job.sh": "echo hello" }), words);
    expect(outcome).toMatchObject({ status, stderr: expect.stringMatching(message) });
  });
});

it.skipIf(process.platform === "win32")("passes no gate with a command that ran no Python", async () => {
  expect((await leakline(["run", "--fail-on-leak", "--", "true"], { cwd: scratch() })).status).toBe(2);
});

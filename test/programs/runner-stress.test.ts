import { once } from "node:events";
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { CLI, execute, leakline, reportOf, scratch } from "../support/cli";
import { defaultPython } from "../support/environments";
import { eventually, LEAKING, startRun } from "./running";

const RUN = ["run", "--python", defaultPython];
/** Leaks until it is told to stop. */
const WAITING = `import os, time
kept = []
print("pid", os.getpid(), flush=True)
while not os.path.exists("stop"):
    time.sleep(0.0005)
    kept.append(bytes(1000))
    if len(kept) == 3000:
        print("grown", flush=True)
print("finished")
`;
const stop = ({ runFile }: { runFile: string }) => writeFileSync(join(dirname(runFile), "stop"), "");

it("keeps two runs apart that start at once in one folder", async () => {
  const cwd = scratch({ "leak.py": LEAKING });
  const env = { LEAKLINE_CACHE: scratch() };
  await Promise.all(["2000", "3000"].map((count) => leakline([...RUN, "--quiet", "leak.py", count], { cwd, env })));
  const files = readdirSync(cwd).filter((name) => name.endsWith(".leakline"));
  const reports = await Promise.all(files.map((name) => reportOf(join(cwd, name))));
  expect(reports.map((report) => report.loop?.iterations).sort()).toEqual([2000, 3000]);
});

describe.skipIf(process.platform === "win32")("under stress", () => {
  it("takes spaces, quotes, other scripts and control characters in paths, and prints them harmlessly", async () => {
    const script = `-my "odd" $(folder)'s/泄漏 \x1b[2J\n;.py`;
    const cwd = scratch({ [script]: LEAKING });
    const { status, stderr } = await leakline([...RUN, "--out", `${script}.leakline`, "--", script], { cwd });
    expect([status, stderr.includes("\x1b")]).toEqual([0, false]);
    expect(stderr).toContain("泄漏  [2J ;.py:4");
    expect((await reportOf(join(cwd, `${script}.leakline`))).findings[0]?.userSite?.file).toBe(join(cwd, script));
  });

  it("follows links to the command, the script and its folder", async () => {
    const cwd = scratch({ "real/leak.py": LEAKING });
    symlinkSync("real", join(cwd, "linked"));
    symlinkSync("linked/leak.py", join(cwd, "alias.py"));
    symlinkSync(CLI, join(cwd, "leakline"));
    const args = [...RUN, "--step", "real/leak.py:3", "--out", "linked/run.leakline", "alias.py"];
    expect((await execute(join(cwd, "leakline"), args, { cwd })).status).toBe(0);
    const report = await reportOf(join(cwd, "real/run.leakline"));
    expect(report).toMatchObject({ verdict: "leak", loop: { line: 3, iterations: 3000 } });
  });

  it("opens the run of a program that was killed at its start", async () => {
    const run = startRun(WAITING);
    const [pid] = await run.until(/pid (\d+)\n/);
    process.kill(Number(pid), "SIGKILL");
    expect(await run.closed).toEqual([null, "SIGKILL"]);
    expect((await reportOf(run.runFile)).complete).toBe(false);
  });

  it("lets the program finish and record when the runner is killed, at any moment", async () => {
    for (const moment of ["header", /pid/, /grown/] as const) {
      const run = startRun(WAITING);
      if (moment === "header") await eventually(() => expect(readFileSync(run.runFile, "utf8")).toContain("\n"));
      else await run.until(moment);
      run.runner.kill("SIGKILL");
      // A signal takes its time on a busy machine, and a program that ends first leaves the copying to the runner.
      await once(run.runner, "exit");
      stop(run);
      await run.closed;
      expect(run.text()).toMatch(moment === "header" ? /^$|finished\n$/ : /finished\n$/);
      const report = await reportOf(run.runFile);
      if (moment !== "header") expect(report.complete).toBe(true);
    }
  });

  it("passes on 1 GB of output", async () => {
    const cwd = scratch({ "loud.py": "import sys\nfor _ in range(1000): sys.stdout.buffer.write(bytes(10**6))" });
    const args = [process.execPath, CLI, ...RUN, "--quiet", "--out", "run.leakline", "loud.py"];
    expect((await execute("bash", ["-c", '"$@" | wc -c', "bash", ...args], { cwd })).stdout.trim()).toBe("1000000000");
    expect(readFileSync(join(cwd, "run.leakline")).length).toBeLessThan(1e6);
  });
});

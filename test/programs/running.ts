// For tests that act on a program while it runs.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { isRunning } from "../../src/runner/processes/process-table";
import { CLI, ROOT, scratch } from "../support/cli";
import { defaultPython } from "../support/environments";

/** The two ways to record from a shell. */
export const LAUNCHERS = {
  "leakline run": [process.execPath, CLI, "run"],
  "leakline.pyz": [defaultPython, join(ROOT, "dist/leakline.pyz")],
};

export function eventually<Result>(check: () => Result | Promise<Result>): Promise<Result> {
  return vi.waitFor(check, { timeout: 120_000, interval: 20 });
}

/** Collects a child's output. `until` waits for a pattern, and gives its groups. */
export function watchOutput(child: ChildProcess) {
  let text = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream?.on("data", (piece) => {
      text += piece;
    });
  }
  const until = (pattern: RegExp) =>
    eventually(() => {
      const match = pattern.exec(text);
      if (!match) throw new Error(`No ${pattern} in: ${text}`);
      return match.slice(1);
    });
  return { text: () => text, until };
}

export function killWhenTestEnds(...pids: number[]): void {
  onTestFinished(() => {
    for (const pid of pids.filter(isRunning)) process.kill(pid, "SIGKILL");
  });
}

/** `leakline run` on this source, as the leader of a process group of its own. */
export function startRun(source: string) {
  const cwd = scratch({ "program.py": source });
  const runFile = join(cwd, "run.leakline");
  const args = [CLI, "run", "--quiet", "--python", defaultPython, "--out", runFile, "program.py"];
  const runner = spawn(process.execPath, args, { cwd, detached: true, env: { ...process.env, TMPDIR: cwd } });
  const pid = runner.pid as number;
  onTestFinished(() => {
    try {
      process.kill(-pid, "SIGKILL");
    } catch {}
  });
  return { runner, pid, runFile, closed: once(runner, "close"), ...watchOutput(runner) };
}

/** Leaks 1,000 bytes an iteration at line 4, for as many iterations as its argument says, or 3,000. */
export const LEAKING = `import sys, time
kept = []
for step in range(int(sys.argv[1]) if sys.argv[1:] else 3000):
    kept.append(bytes(1000))
    time.sleep(0.0002)
`;

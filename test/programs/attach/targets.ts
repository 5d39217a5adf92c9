// Programs that are running before Leakline comes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { CLI, ROOT, scratch } from "../../support/cli";
import { eventually, killWhenTestEnds, watchOutput } from "../running";

export const DIST = join(ROOT, "dist");
export const SERVER = join(ROOT, "test/fixtures/attach/server.py");

export function lineMarked(mark: string, source = readFileSync(SERVER, "utf8")): number {
  return source.split("\n").findIndex((line) => line.endsWith(`# ${mark}`)) + 1;
}

/** Waits for its first line of output. */
export async function startProgram(executable: string, args: string[], env: NodeJS.ProcessEnv = {}) {
  const child = spawn(executable, args, { env: { ...process.env, PYTHONDONTWRITEBYTECODE: "1", ...env } });
  const pid = child.pid as number;
  killWhenTestEnds(pid);
  const output = watchOutput(child);
  const [firstLine = ""] = await output.until(/^(.*)\n/);
  return { child, pid, firstLine, ...output };
}

export function startSource(python: string, source: string, env?: NodeJS.ProcessEnv) {
  return startProgram(python, ["-u", join(scratch({ "main.py": source }), "main.py")], env);
}

interface State {
  hooks: unknown;
  blocks: number;
  /** Bytes in use. */
  malloc: number;
  tables: number;
  resident: number;
}

/** Two clients keep asking it for `load.path`, until the test ends. */
export async function startServer(python: string, ...args: string[]) {
  const server = await startProgram(python, [SERVER, ...args]);
  const get = async (path: string) => {
    const response = await fetch(`http://127.0.0.1:${server.firstLine}${path}`);
    if (!response.ok) throw new Error(`Status ${response.status}`);
    return response.json();
  };
  const load = { path: "/", served: 0, failures: [] as unknown[], isOn: true };
  const clients = [0, 1].map(async () => {
    for (; load.isOn; await sleep(10)) {
      await get(load.path).then(
        () => load.served++,
        (error) => load.failures.push(error),
      );
    }
  });
  onTestFinished(async () => {
    load.isOn = false;
    await Promise.all(clients);
  });
  async function serve(count: number): Promise<void> {
    const goal = load.served + count;
    await eventually(() => expect(load.served).toBeGreaterThanOrEqual(goal));
  }
  return { ...server, load, serve, state: () => get("/state") as Promise<State> };
}

/** `leakline attach`, once it is recording. */
export async function startAttach(pid: number, ...flags: string[]) {
  const folder = scratch();
  const runFile = join(folder, "run.leakline");
  const args = [CLI, "attach", String(pid), "--out", runFile, ...flags];
  const runner = spawn(process.execPath, args, { env: { ...process.env, TMPDIR: folder } });
  killWhenTestEnds(runner.pid as number);
  const closed = once(runner, "close");
  const output = watchOutput(runner);
  expect((await output.until(/^leakline: (.*)\n/))[0]).toMatch(/^Recording/);
  async function detach(): Promise<number> {
    runner.kill("SIGINT");
    return (await closed)[0];
  }
  return { runner, folder, runFile, closed, detach, ...output };
}

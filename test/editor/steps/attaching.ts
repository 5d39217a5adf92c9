// Attaching to a service that the test has started, by the command and by the debugger.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { isRunning } from "../../../src/runner/processes/process-table";
import { pythonOf } from "../../support/environments";
import { SERVICE } from "../programs";
import { annotations, at, code, idle, pastRun, picture, step, verdict } from "./shared-editor";

/** From 3.14 on, attaching needs no gdb. */
const python = pythonOf("py314");

export const ATTACHING_FILES = { "service.py": SERVICE };

async function startService(env = {}) {
  const service = spawn(python as string, [at("service.py")], { env: { ...process.env, ...env } });
  const closed = once(service, "close");
  const stop = async () => {
    service.stdin.end();
    await closed;
  };
  onTestFinished(stop);
  const [worker] = await once(service.stdout, "data");
  return { pid: service.pid as number, pids: [service.pid as number, Number(worker)], stop };
}

/** The list has every Python on the machine, so the row must be the one with that pid. */
async function pickProcess(pid: number): Promise<void> {
  await code.page.getByPlaceholder("A name, pid or argument").fill(at("service.py"));
  await picture("process picker");
  const rows = code.page.locator(".quick-input-widget .monaco-list-row");
  await rows.filter({ hasText: `pid ${pid} ·` }).click();
}

export function attachingSteps(): void {
  const panelButton = (name: string) => code.panel().getByRole("button", { name, exact: true });

  step(
    "attaches through the picker, takes in a worker, detaches, and finds the service again after a restart",
    async () => {
      const first = await startService();
      await code.runCommand("Leakline: Focus on Runs View");
      await code.openFile("service.py");
      await code.runCommand("Leakline: Attach to a process…");
      await pickProcess(first.pid);
      await code.quickPickRow("With its 1 worker").click();
      await code.notification(/Profiling service\.py \(pid \d+\).*leak/).waitFor();
      await picture("attached");
      await panelButton("Detach").click();
      await annotations("service.py").toMatch(/^holds .*\n\+2 blocks, \+2\.0 KiB \/ iteration/);
      await idle();
      await verdict("leak").getByText("sessions[…]").waitFor();
      expect(first.pids.filter(isRunning)).toEqual(first.pids);

      await first.stop();
      const second = await startService({ CURED: "yes" });
      await panelButton("Attach again").click();
      await pastRun(`service.py (pid ${second.pid})`).waitFor();
      await code.panel().getByText("No leak so far").waitFor();
      await panelButton("Detach").click();
      await code.panel().getByText(`service.py (pid ${first.pid})`).waitFor();
      await idle();
    },
    { skip: !python },
  );

  step(
    "attaches the debugger, pauses, and leaves the service running",
    async () => {
      const { pid, pids } = await startService();
      const configuration = { name: "Running", type: "leakline", request: "attach", workers: false };
      mkdirSync(at(".vscode"), { recursive: true });
      writeFileSync(at(".vscode/launch.json"), JSON.stringify({ configurations: [configuration] }));
      await code.startDebugging("Running");
      await pickProcess(pid);
      await code
        .panel()
        .getByRole("heading", { name: `service.py (pid ${pid})` })
        .waitFor();
      const toolbar = code.page.locator(".debug-toolbar");
      await toolbar.getByRole("button", { name: /^Pause/ }).click();
      await code.editor("service.py").locator(".debug-top-stack-frame-line").waitFor({ state: "attached" });
      await toolbar.getByRole("button", { name: /^Disconnect/ }).click();
      await toolbar.waitFor({ state: "hidden" });
      await panelButton("Attach again").waitFor();
      expect(pids.filter(isRunning)).toEqual(pids);
    },
    { skip: !python },
  );
}

import { existsSync, readFileSync, rmSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { isRunning } from "../../../src/runner/processes/process-table";
import { ENDLESS } from "../programs";
import { annotations, at, button, code, idle, PATIENCE, pastRun, step, verdict } from "./shared-editor";

export const INTERRUPTION_FILES = { "endless.py": ENDLESS };

/** Resolves with its processes once it is marked. */
async function profileEndless(window = code): Promise<number[]> {
  rmSync(at("pids"), { force: true });
  await window.runCommand("Leakline: Profile memory growth");
  await expect.poll(() => existsSync(at("pids")), PATIENCE).toBe(true);
  await window.notification(/Profiling endless\.py.*leak/).waitFor();
  return JSON.parse(readFileSync(at("pids"), "utf8"));
}

export function interruptionSteps(): void {
  step("keeps the results and leaves no process, on Cancel and on a reload", async () => {
    await code.openFile("endless.py");
    const cancelled = await profileEndless();
    await button("Cancel").click();
    await annotations("endless.py").toMatch(/^holds /);
    await idle();
    expect(cancelled.filter(isRunning)).toEqual([]);

    const abandoned = await profileEndless();
    await code.runCommand("View: Close All Editors");
    await code.reload();
    await expect.poll(() => abandoned.filter(isRunning), PATIENCE).toEqual([]);
    const newest = code.page.locator(".sidebar .monaco-list-row").first();
    await newest.filter({ hasText: /endless\.py.*leak, \+/ }).waitFor();
  });

  // The host that is killed is the second window's, since a slow editor does not start another.
  step("shares its runs with a second window, and a program outlives that window's extension host", async () => {
    const hostsBefore = code.server.extensionHosts();
    const second = await code.secondWindow();
    onTestFinished(() => second.page.close());
    await second.activityBarIcon().waitFor();
    await second.runCommand("Leakline: Focus on Runs View");
    await second.page
      .locator(".sidebar .monaco-list-row")
      .filter({ hasText: /orders\.py.*fixed/ })
      .waitFor();

    await second.openFile("endless.py");
    const pids = await profileEndless(second);
    const hosts = code.server.extensionHosts().filter((pid) => !hostsBefore.includes(pid));
    expect(hosts).toHaveLength(1);
    process.kill(hosts[0] as number, "SIGKILL");
    await pastRun(/endless\.py.*recording/).click();
    const progress = code.panel().locator(".status").filter({ hasText: "still recording" });
    const before = await progress.innerText();
    await expect.poll(() => progress.innerText(), PATIENCE).not.toBe(before);
    expect(pids.filter(isRunning)).toEqual(pids);

    await second.type("");
    await second.page.keyboard.press("Control+C");
    await expect.poll(() => pids.filter(isRunning), PATIENCE).toEqual([]);
    await verdict("leak").getByText("kept[…]").waitFor();
  });
}

import { existsSync, readFileSync, rmSync } from "node:fs";
import { expect } from "vitest";
import { isRunning } from "../../../src/runner/processes/process-table";
import { ENDLESS } from "../programs";
import { annotations, at, button, code, idle, PATIENCE, step, verdict } from "./shared-editor";

export const INTERRUPTION_FILES = { "endless.py": ENDLESS };

/** Resolves with its processes once it is marked. */
async function profileEndless(): Promise<number[]> {
  rmSync(at("pids"), { force: true });
  await code.runCommand("Leakline: Profile memory growth");
  await expect.poll(() => existsSync(at("pids")), PATIENCE).toBe(true);
  await code.notification(/Profiling endless\.py.*leak/).waitFor();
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

  step("lists the same runs in a second window", async () => {
    const second = await code.secondWindow();
    await second.activityBarIcon().waitFor();
    await second.runCommand("Leakline: Focus on Runs View");
    await second.page
      .locator(".sidebar .monaco-list-row")
      .filter({ hasText: /orders\.py.*fixed/ })
      .waitFor();
    await second.page.close();
  });

  step("leaves the program running when the extension host is killed, and opens what it recorded", async () => {
    await code.openFile("endless.py");
    const pids = await profileEndless();
    code.server.killExtensionHost();
    await idle();
    await code.runCommand("View: Close All Editors");
    await code.page.locator(".sidebar .monaco-list-row").first().click();
    const progress = code.panel().locator(".status").filter({ hasText: "still recording" });
    const before = await progress.innerText();
    await expect.poll(() => progress.innerText(), PATIENCE).not.toBe(before);
    expect(pids.filter(isRunning)).toEqual(pids);

    await code.type("");
    await code.page.keyboard.press("Control+C");
    await expect.poll(() => pids.filter(isRunning), PATIENCE).toEqual([]);
    await verdict("leak").getByText("kept[…]").waitFor();
    await code.runCommand("Notifications: Clear All Notifications");
  });
}

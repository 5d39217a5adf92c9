// From Restricted Mode to a proven fix, by way of a crash, a death and the wrong interpreter.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { CLI, ROOT } from "../../support/cli";
import { defaultPython, environment } from "../../support/environments";
import { ASKS, DIES, NEEDS_NUMPY, SWITCH } from "../programs";
import { annotations, at, button, code, idle, pastRun, picture, status, step, verdict } from "./shared-editor";

const BUNDLED = "request_log.py";
/** A copy of it in the workspace. */
const EXAMPLE = "orders.py";

export const FIRST_RUN_FILES = {
  [EXAMPLE]: readFileSync(join(ROOT, "examples", BUNDLED), "utf8"),
  "asks.py": ASKS,
  "broken.py": "def f(:\n",
  "dies.py": DIES,
  "needs_numpy.py": NEEDS_NUMPY,
  "switch.py": SWITCH,
};

export function firstRunSteps(): void {
  step("opens a run file in Restricted Mode, and runs nothing", async () => {
    const recording = ["run", "--quiet", "--python", defaultPython, "--out", "shared.leakline", "switch.py"];
    execFileSync(process.execPath, [CLI, ...recording], { cwd: at() });
    await code.pickFile("shared.leakline");
    await verdict("leak").waitFor();
    await code.panel().locator("button.source").first().click();
    await annotations("switch.py").toMatch(/KiB \/ iteration/);
    expect(await code.codeLens("switch.py", /Rerun|Profile/).count()).toBe(0);
    await code.panel().getByRole("button", { name: "Rerun", exact: true }).click();
    await code.notification("runs nothing in Restricted Mode").waitFor();

    await code.runCommand("View: Close All Editors");
    await code.activityBarIcon().click();
    await code.page.locator(".welcome-view").getByText("Manage Workspace Trust").click();
    await code.page
      .locator(".workspace-trust-editor")
      .getByRole("button", { name: /^Trust/ })
      .first()
      .click();
    await code.page.locator(".welcome-view").getByText("Profile memory growth").waitFor();
    await code.page.keyboard.press("Escape");
    await code.runCommand("View: Close All Editors");
  });

  step("leads from the empty view, through the walkthrough, to fixed", async () => {
    await code.page.locator(".welcome-view").getByText("Find and fix an example leak").click();
    await code.page.getByText("Profile the example", { exact: true }).click();
    await button("Do it for me").click();
    await code.codeLens(BUNDLED, "fixed: was").waitFor();
    expect(await code.page.locator(".gettingStartedContainer").getByText("Mend it and rerun").isVisible()).toBe(true);
    await verdict("no-leak").waitFor();
    await picture("walkthrough");
    await code.runCommand("View: Close All Editors");
  });

  step("marks the leak, opens its source from the panel, and survives a reload", async () => {
    await code.openFile(EXAMPLE);
    await code.codeLens(EXAMPLE, "Profile memory growth").click();
    await annotations(EXAMPLE).toMatch(/^holds .*\n\+1 block, \+1\.7 KiB \/ iteration · \+3\.\d MiB in all/);
    await code.terminal().getByText("Sent 3,400,000").waitFor();
    await idle();
    expect(await code.gutterIcons(EXAMPLE).count()).toBeGreaterThan(1);
    await code.panel().locator("button.source").first().click();
    await code.page.getByText("Ln 10, Col 1").waitFor();

    await code.editor(EXAMPLE).getByText("page", { exact: true }).first().hover();
    await code.page
      .locator(".monaco-hover a")
      .filter({ hasText: `${EXAMPLE}:6` })
      .first()
      .click();
    await code.page.getByText("Ln 6, Col 1").waitFor();

    await code.reload();
    await verdict("leak").waitFor();
    await annotations(EXAMPLE).toMatch(/KiB \/ iteration/);
  });

  step("calls a rerun that crashes before the loop no fix", async () => {
    await code.editor(EXAMPLE).getByText("True", { exact: true }).dblclick();
    await code.page.keyboard.insertText("Flase");
    await annotations(EXAMPLE).toMatch(/in all · stale/);
    await code.codeLens(EXAMPLE, "Rerun").click();
    await status("Memory: crashed with NameError at orders.py:5");
    await annotations(EXAMPLE).toMatch(/^crashed with NameError\ncannot tell: was /);
    await code.panel().locator(".verdict").getByText("Crashed with NameError").first().waitFor();
  });

  step("reads fixed once the leak is mended and Rerun is clicked", async () => {
    await code.editor(EXAMPLE).getByText("Flase").dblclick();
    await code.page.keyboard.insertText("False");
    await annotations(EXAMPLE).toMatch(/stale/);
    await code.codeLens(EXAMPLE, "Rerun").click();
    await annotations(EXAMPLE).toMatch(/^fixed: was \+1\.\d KiB \/ iteration/);
    await verdict("no-leak").getByText(/fixed/).waitFor();
    await status("Memory: fixed");

    await pastRun("leak, +").click();
    await verdict("leak").waitFor();
  });

  step("leads from a job that dies to the marked line, and says how a rerun changed the peak", async () => {
    // The panel has the focus, so the script opens in its group, which the panel must then leave.
    await code.panel().locator("h1").click();
    await code.openFile("dies.py");
    await code.runCommand("Leakline: Profile memory growth");
    await status("Memory: died of MemoryError at dies.py:6");
    await pastRun("died of MemoryError at dies.py:6").waitFor();
    await annotations("dies.py").toMatch(/^died of MemoryError · peak: \d{3} MiB, (9\d|100)%/);
    await code.panel().locator(".verdict").getByRole("button", { name: "dies.py:6" }).first().click();
    await code.page.getByText("Ln 6, Col 1").waitFor();
    await picture("died");

    await code.editor("dies.py").getByText("4000", { exact: true }).dblclick();
    await code.page.keyboard.insertText("40");
    await code.codeLens("dies.py", "Rerun").click();
    await status(/Memory: .* · peak \d{3} MiB → [\d.]+ MiB/);
    await annotations("dies.py").not.toMatch(/died|peak/);
    await code.runCommand("View: Close All Editors");
  });

  step(
    "names the interpreter that lacks a module, and runs again on the one that is chosen",
    async () => {
      await code.openFile("needs_numpy.py");
      await code.runCommand("Leakline: Choose another interpreter…");
      await code.answer("Choose the interpreter", environment("py312") as string);
      await code.notification("Programs now run on").waitFor();
      await code.runCommand("Leakline: Profile memory growth with arguments…");
      await code.answer("needs_numpy.py", "");
      await status("Memory: crashed with ModuleNotFoundError at needs_numpy.py:1");
      const notice = code.notification(`It ran on ${environment("py312")}/bin/python`);
      await notice.waitFor();
      await picture("crash");
      await notice.getByRole("button", { name: "Choose another interpreter" }).click();
      await code.answer("Choose the interpreter", environment("py313") as string);
      await code.terminal().getByText("numpy is here").waitFor();
      await idle();
      rmSync(at(".vscode"), { recursive: true });
      await code.runCommand("View: Close All Editors");
    },
    { skip: !environment("py312") || !environment("py313") },
  );

  step("lets the program read input, links the lines that it prints, and explains a syntax error", async () => {
    await code.openFile("asks.py");
    await code.page
      .locator(".editor-group-container.active .editor-actions [aria-label^='Profile memory']")
      .first()
      .click();
    await code.terminal().getByText("Your name:").waitFor();
    await code.notification(/asks\.py.*if it asks for input/).waitFor();
    await code.type("ada\n");
    await code.terminal().getByText("Hello, ADA").waitFor();
    await idle();
    await code.followTerminalLink("elsewhere/switch.py");
    await code.editor("switch.py").waitFor();
    await code.page.getByText("Ln 4, Col 1").waitFor();

    await code.openFile("broken.py");
    await code.runCommand("Leakline: Profile memory growth");
    await code.notification(/broken\.py:1 has a syntax error.*mend it/).waitFor();
    await code.runCommand("Notifications: Clear All Notifications");
  });
}

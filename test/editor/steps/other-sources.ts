// Runs that come from the Explorer, from variants, from other tools and from other people.
import { execFileSync } from "node:child_process";
import { expect } from "vitest";
import { axeViolations } from "../../panel/browser";
import { defaultPython } from "../../support/environments";
import { DUMPS, MARKUP_NAME, SWITCH } from "../programs";
import { annotations, at, button, code, status, step, verdict } from "./shared-editor";

export const OTHER_SOURCE_FILES = {
  "dumps.py": DUMPS,
  [MARKUP_NAME]: SWITCH,
  "damaged.leakline": "<h1>Not a run</h1>\n",
};

export function otherSourceSteps(): void {
  step("profiles from the Explorer's menu, keeps markup in a name as text, and passes axe", async () => {
    await code.runCommand("View: Show Explorer");
    await code.page.getByRole("treeitem", { name: MARKUP_NAME }).click({ button: "right" });
    await code.chooseInMenu("Profile memory growth");
    await code.panel().getByRole("button", { name: "Rerun", exact: true }).waitFor();
    await code.panel().getByRole("heading", { name: MARKUP_NAME, exact: true }).waitFor();
    await verdict("leak")
      .getByRole("button", { name: `${MARKUP_NAME}:4` })
      .waitFor();
    expect(await code.panel().locator("img").count()).toBe(0);
    expect(await axeViolations(await code.panelFrame())).toEqual([]);
    await code.runCommand("View: Close All Editors");
  });

  step("tabulates variants, keeps the table over a reload, and overlays two of them", async () => {
    await code.openFile("switch.py");
    await code.runCommand("Leakline: Compare variants…");
    await code.page.getByPlaceholder("--mode a").fill("| --fixed");
    await code.page.keyboard.press("Enter");
    await code.page.locator(".tab").filter({ hasText: "Variants of switch.py" }).waitFor();
    const table = code.panel();
    await table.getByRole("row", { name: /as is leak \+1\.\d.KiB/ }).waitFor();
    await table.getByRole("row", { name: /--fixed no leak/ }).waitFor();
    await code.reload();
    await table.getByText("Overlay").click();
    await status("Memory: no leak with these arguments");
    await code.runCommand("View: Close All Editors");
  });

  step("imports several files through a remote window's dialog, which takes only one", async () => {
    execFileSync(defaultPython, ["dumps.py"], { cwd: at() });
    await code.openFile("dumps.py");
    await code.runCommand("Leakline: Import tracemalloc, guppy or memray output…");
    await code.quickPickRow("after.dump").click();
    await code.page.getByText("Tick the files").waitFor();
    await code.quickPickRow("before.dump").click();
    await button("OK").click();
    await annotations("dumps.py").toMatch(/^\+1\.0 MiB[^\n]*$/);
    await code.runCommand("View: Close All Editors");
  });

  step("explains a file that is no run, and asks before running another's command", async () => {
    await code.pickFile("damaged.leakline");
    await code.panel().getByText("This is not a Leakline run file").waitFor();
    await code.runCommand("View: Close All Editors");
    await code.pickFile("shared.leakline");
    await code.panel().getByRole("button", { name: "Rerun", exact: true }).click();
    const dialog = code.page.locator(".monaco-dialog-box");
    expect(await dialog.innerText()).toContain(at("switch.py"));
    await dialog.getByRole("button", { name: "Cancel" }).click();
    await code.runCommand("View: Close All Editors");
  });

  step("deletes the stored runs", async () => {
    await code.activityBarIcon().click();
    await code.runCommand("Leakline: Delete all stored runs");
    await code.page.locator(".monaco-dialog-box").getByRole("button", { name: "Delete" }).click();
    await code.page.locator(".welcome-view").getByText("Profile memory growth").waitFor();
  });
}

import { expect } from "vitest";
import { notebookOf } from "../../support/notebooks";
import { KERNEL_PYTHON } from "../jupyter/stand-in";
import { code, PATIENCE, status, step, verdict } from "./shared-editor";

export const NOTEBOOK_FILES = {
  "study.ipynb": notebookOf([
    { markdown: "# A study" },
    "import os\nresults = []",
    "table = bytes(1) * 30_000_000",
    "\nresults.append(bytes(1) * 2_000_000)",
    "spike = bytes(1) * 200_000_000\nos.kill(os.getpid(), 9)",
  ]),
};

const notebook = () => code.page.locator(".notebook-editor");
const cell = (text: string) => notebook().locator(".code-cell-row", { hasText: text });
const cellStatus = (text: string, expected: RegExp) =>
  cell(text).locator(".cell-statusbar-container").getByText(expected).waitFor();
const annotationsIn = (text: string) =>
  expect.poll(async () => (await code.annotationsWithin(cell(text))).join("\n"), PATIENCE);
const lens = (text: string, title: string) => cell(text).locator(".codelens-decoration a:visible", { hasText: title });

async function runCell(text: string): Promise<void> {
  await cell(text).locator(".view-line", { hasText: text }).click();
  await cell(text).locator(".run-button-container .codicon-notebook-execute").click();
}

export function notebookSteps(): void {
  const options = { skip: KERNEL_PYTHON === null };

  step(
    "records a notebook's running kernel, and names the line and the holder of a cell that leaks",
    async () => {
      await code.runCommand("View: Close All Editors");
      // A cell that is out of sight is not in the page.
      if (await code.page.locator(".part.panel").isVisible()) await code.runCommand("View: Toggle Panel Visibility");
      await code.pickFile("study.ipynb");
      await runCell("import os");
      await cell("import os").locator(".codicon-notebook-state-success").waitFor();
      await notebook().getByRole("button", { name: "Profile memory growth" }).click();
      await status(/Memory: (recording|idle)/);
      await runCell("table =");
      await cellStatus("table =", /kept 28\.6 MiB · peak 28\.\d MiB/);

      await lens("results.append", "Run this cell 10 times and judge it").click();
      await code.notification("This cell leaks +1.9 MiB / run at study.ipynb:cell 4:2, held by results[…]").waitFor();
      await annotationsIn("results.append").toMatch(/\+1\.9 MiB \/ run/);
      await annotationsIn("import os").toMatch(/^holds 19\.1 MiB, \+1 entry \/ run/);
      await cellStatus("results.append", /leaks \+1\.9 MiB \/ run/);
      await verdict("leak").waitFor();
      await code.panel().locator(".phase-strip").getByText("cell 4").waitFor();
    },
    options,
  );

  step(
    "follows that cell when it is moved, opens it from the panel, and says fixed once it is mended",
    async () => {
      await cell("results.append").locator(".view-line", { hasText: "results.append" }).click();
      await code.runCommand("Notebook: Move Cell Up");
      await cell("import os").locator(".view-line").first().click();
      await code.panel().getByRole("button", { name: "study.ipynb:cell 4:2" }).first().click();
      await cell("results.append").locator(".monaco-editor.focused").waitFor();
      await code.page.keyboard.press("Shift+End");
      await code.page.keyboard.insertText("results[:] = [bytes(1) * 2_000_000]");
      await annotationsIn("results[:]").toMatch(/\/ run.*stale/);

      await lens("results[:]", "Run this cell 10 times and judge it").click();
      await code.notification("This cell does not leak in 10 runs; fixed").waitFor();
      await annotationsIn("results[:]").toMatch(/^fixed: was \+1\.9 MiB \/ run/);
      await cellStatus("results[:]", /fixed/);
    },
    options,
  );

  step(
    "ends a notebook's recording on request and on a restart, and reports a kill on its cell",
    async () => {
      const record = async () => {
        await code.runCommand("Leakline: Profile memory growth");
        await status(/Memory: (recording|idle)/);
      };
      await code.runCommand("Leakline: Stop profiling this notebook");
      await status("Memory: fixed");
      await record();
      await code.runCommand("Jupyter: Restart Kernel");
      await status("Memory: not enough to tell");
      await runCell("import os");
      await record();
      await runCell("spike =");
      await cellStatus("spike =", /Killed in this cell/);
      await annotationsIn("spike =").toMatch(/^killed/);
      await code.runCommand("View: Revert and Close Editor");
    },
    options,
  );
}

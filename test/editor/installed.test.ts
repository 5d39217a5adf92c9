// Clicks through the installed .vsix as a new user would. The tests share one editor, and follow on from each other.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { isRunning } from "../../src/runner/processes/process-table";
import { axeViolations } from "../panel/browser";
import { CLI, ROOT } from "../support/cli";
import { defaultPython, environment } from "../support/environments";
import { hasCodeServer } from "./code-server";
import { ASKS, DIES, DUMPS, ENDLESS, MARKUP_NAME, NEEDS_NUMPY, SWITCH } from "./programs";
import { Workbench } from "./workbench";

const BUNDLED = "request_log.py";
/** A copy of it in the workspace. */
const EXAMPLE = "orders.py";
const PATIENCE = { timeout: 120_000 };

describe.skipIf(!hasCodeServer)("the installed extension", () => {
  let folder: string;
  let code: Workbench;
  const at = (name: string) => join(folder, name);
  const verdict = (kind: string) => code.panel().locator(`.verdict[data-verdict=${kind}]`);
  const annotations = (file: string) => expect.poll(async () => (await code.annotations(file)).join("\n"), PATIENCE);
  const button = (name: string) => code.page.getByRole("button", { name, exact: true });
  const status = (text: string | RegExp) => code.page.locator(".statusbar").getByText(text).waitFor();
  const pastRun = (text: string | RegExp) =>
    code.page.locator(".sidebar .monaco-list-row").filter({ hasText: text }).first();
  const idle = () => code.notification("Profiling").waitFor({ state: "detached" });
  const picture = (name: string) => code.screenshot(join(ROOT, ".vscode-test", `${name.replace(/\W+/g, "-")}.png`));
  /** Each leaves a picture of how it ended. */
  const step = (name: string, body: () => Promise<void>, options = {}) =>
    it(name, options, async () => {
      onTestFinished(() => picture(name));
      await body();
    });

  /** Resolves with its processes once it is marked. */
  async function profileEndless(): Promise<number[]> {
    rmSync(at("pids"), { force: true });
    await code.runCommand("Leakline: Profile memory growth");
    await expect.poll(() => existsSync(at("pids")), PATIENCE).toBe(true);
    await code.notification(/Profiling endless\.py.*leak/).waitFor();
    return JSON.parse(readFileSync(at("pids"), "utf8"));
  }

  beforeAll(async () => {
    folder = realpathSync(mkdtempSync(join(tmpdir(), "leakline-test-")));
    const files = {
      [EXAMPLE]: readFileSync(join(ROOT, "examples", BUNDLED), "utf8"),
      "asks.py": ASKS,
      "broken.py": "def f(:\n",
      "dies.py": DIES,
      "dumps.py": DUMPS,
      "needs_numpy.py": NEEDS_NUMPY,
      "endless.py": ENDLESS,
      "switch.py": SWITCH,
      [MARKUP_NAME]: SWITCH,
      "damaged.leakline": "<h1>Not a run</h1>\n",
    };
    for (const [name, text] of Object.entries(files)) writeFileSync(at(name), text);
    const recording = ["run", "--quiet", "--python", defaultPython, "--out", "shared.leakline", "switch.py"];
    execFileSync(process.execPath, [CLI, ...recording], { cwd: folder });
    const settings = { "security.workspace.trust.startupPrompt": "never" };
    code = await Workbench.open(folder, { settings, askForTrust: true, viewport: { width: 1600, height: 1000 } });
  });

  afterAll(async () => {
    await code?.close();
    rmSync(folder, { recursive: true, force: true });
  });

  step("opens a run file in Restricted Mode, and runs nothing", async () => {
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
      await code.runCommand("Leakline: Profile memory growth with arguments…");
      await code.answer("needs_numpy.py", "");
      await status("Memory: crashed with ModuleNotFoundError at needs_numpy.py:1");
      const notice = code.notification(`${environment("py312")}/bin/python`);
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
    execFileSync(defaultPython, ["dumps.py"], { cwd: folder });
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

  step(
    "marks serialization.py:845 from three STEP blocks pasted into an editor",
    async () => {
      symlinkSync(environment("torch19") as string, at(".venv"));
      await code.runCommand("File: New Untitled Text File");
      await code.page.locator('.monaco-editor[data-uri^="untitled"]').click();
      await code.page.keyboard.insertText(
        readFileSync(join(ROOT, "test/fixtures/printed/torch_load_steps.txt"), "utf8"),
      );
      await code.runCommand("Leakline: Import the selection");
      await code.panel().locator("button.source").filter({ hasText: "serialization.py:845" }).first().click();
      await annotations("serialization.py").toMatch(/^\+1 block, \+28 B \/ iteration/);
      await code.page.getByText("Ln 845, Col 1").waitFor();
    },
    { skip: !environment("torch19") },
  );

  step("deletes the stored runs", async () => {
    await code.activityBarIcon().click();
    await code.runCommand("Leakline: Delete all stored runs");
    await code.page.locator(".monaco-dialog-box").getByRole("button", { name: "Delete" }).click();
    await code.page.locator(".welcome-view").getByText("Profile memory growth").waitFor();
  });
});

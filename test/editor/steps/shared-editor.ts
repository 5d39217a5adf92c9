// The one editor that all steps click through, since a start takes longer than most of them.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, it, onTestFailed, onTestFinished } from "vitest";
import { ROOT } from "../../support/cli";
import { packJupyterStandIn } from "../jupyter/stand-in";
import { Workbench } from "../workbench";

export const PATIENCE = { timeout: 120_000 };

/** Set once the first step begins. */
export let code: Workbench;
let root: string;

/** A path in the workspace. */
export const at = (name = "") => join(root, "shop", name);

/** For the enclosing suite. It opens in Restricted Mode. */
export function openSharedEditor(files: Record<string, string>): void {
  beforeAll(async () => {
    root = realpathSync(mkdtempSync(join(tmpdir(), "leakline-test-")));
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(at(name)), { recursive: true });
      writeFileSync(at(name), text);
    }
    const settings = { "security.workspace.trust.startupPrompt": "never" };
    code = await Workbench.open(at(), {
      settings,
      otherVsix: [packJupyterStandIn(root)],
      askForTrust: true,
      viewport: { width: 1600, height: 1000 },
    });
  });
  afterAll(async () => {
    await code?.close();
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });
}

/** One that fails leaves a picture in .vscode-test. */
export function step(name: string, body: () => Promise<void>, options: { skip?: boolean } = {}): void {
  it(name, options, async () => {
    onTestFinished(() => picture(name));
    onTestFailed(() => picture(`failed ${name}`, join(ROOT, ".vscode-test")));
    await body();
  });
}

/** Only where LEAKLINE_SCREENSHOTS names a folder. */
export async function picture(name: string, folder = process.env.LEAKLINE_SCREENSHOTS): Promise<void> {
  if (folder) await code.screenshot(join(folder, `${name.replace(/\W+/g, "-")}.png`));
}

export const verdict = (kind: string) => code.panel().locator(`.verdict[data-verdict=${kind}]`);
export const annotations = (file: string) =>
  expect.poll(async () => (await code.annotations(file)).join("\n"), PATIENCE);
export const button = (name: string) => code.page.getByRole("button", { name, exact: true });
export const status = (text: string | RegExp) => code.page.locator(".statusbar").getByText(text).waitFor();
export const pastRun = (text: string | RegExp) =>
  code.page.locator(".sidebar .monaco-list-row").filter({ hasText: text }).first();
export const idle = () => code.notification("Profiling").waitFor({ state: "detached" });

// Clicks through the workbench as a user would.
import { basename, join } from "node:path";
import type { Frame, FrameLocator, Locator, Page } from "playwright-core";
import { ROOT } from "../support/cli";
import { addressOf, type CodeServer, type ServerOptions, startCodeServer } from "./code-server";

/** `npm run package` writes it. */
export const VSIX = join(ROOT, "leakline.vsix");

const ATTEMPT_MS = 6000;
const MAX_ATTEMPTS = 20;

export class Workbench {
  private constructor(
    readonly server: CodeServer,
    readonly page: Page = server.page,
  ) {}

  /** Installs the packaged extension into a fresh profile, and opens a folder or a `.code-workspace` file. */
  static async open(workspace: string, options: ServerOptions = {}): Promise<Workbench> {
    const workbench = new Workbench(await startCodeServer({ vsix: VSIX, ...options }));
    try {
      await workbench.page.goto(addressOf(workbench.server.origin, workspace));
      await workbench.page.locator(".monaco-workbench .explorer-folders-view").waitFor();
      // Until then the editor knows nothing of the extension, and would open a run file as text.
      await workbench.activityBarIcon().waitFor();
      return workbench;
    } catch (error) {
      await workbench.close();
      throw error;
    }
  }

  /** The command, unlike the browser's button, waits for the editor to save its layout. */
  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent("load"), this.runCommand("Developer: Reload Window")]);
  }

  /** On the same workspace, while this one stays open. Closing its page closes it. */
  async secondWindow(): Promise<Workbench> {
    const page = await this.page.context().newPage();
    await page.goto(this.page.url());
    return new Workbench(this.server, page);
  }

  close(): Promise<void> {
    return this.server.stop();
  }

  /** `file` is relative to the workspace. */
  async openFile(file: string): Promise<void> {
    await this.pickFile(file);
    await this.editor(file).locator(".view-line").first().waitFor();
  }

  /** For a file that does not open as text. */
  pickFile(file: string): Promise<void> {
    return this.pick(file, basename(file));
  }

  /** Into the terminal. */
  async type(text: string): Promise<void> {
    await this.page.locator(".terminal-wrapper.active").click();
    await this.page.keyboard.type(text);
  }

  /** `title` is the whole label in the palette, such as "View: Close All Editors". */
  runCommand(title: string): Promise<void> {
    return this.pick(`>${title}`, title);
  }

  /** By its name in launch.json, which may have been written a moment ago. */
  startDebugging(configuration: string): Promise<void> {
    return this.pick(`debug ${configuration}`, configuration);
  }

  /** In the input box whose title has that text. */
  async answer(title: string, text: string): Promise<void> {
    const box = this.page.locator(".quick-input-widget");
    await box.locator(".quick-input-title").filter({ hasText: title }).waitFor();
    await box.locator("input[type=text]").fill(text);
    await box.locator("input[type=text]").press("Enter");
  }

  /** A row of the quick pick that is open. */
  quickPickRow(label: string): Locator {
    // The whole label, since a longer one highlights the part that was typed as an element of its own.
    const whole = new RegExp(`^\\s*${label.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")}$`);
    const name = this.page.locator(".label-name", { hasText: whole });
    return this.page.locator(".quick-input-widget .monaco-list-row").filter({ has: name }).first();
  }

  activityBarIcon(): Locator {
    return this.page.locator('.activitybar [aria-label^="Leakline"]').first();
  }

  editor(file: string): Locator {
    return this.page.locator(`.monaco-editor[data-uri$="/${encodeURI(file)}"]`);
  }

  /** The document of Leakline's panel. */
  panel(): FrameLocator {
    const outer = this.page.locator('iframe.webview.ready[src*="extensionId=leakline.leakline"]:visible').last();
    return outer.contentFrame().locator("#active-frame").contentFrame();
  }

  async panelFrame(): Promise<Frame> {
    const root = await this.panel().locator("main").elementHandle();
    return (await root?.ownerFrame()) as Frame;
  }

  /** In the context menu that is open. It ignores a click that comes at once, so this uses the keyboard. */
  async chooseInMenu(label: string): Promise<void> {
    await this.page.getByRole("menuitem", { name: label, exact: true }).hover();
    await this.page.keyboard.press("Enter");
  }

  /** The terminal looks for links in a line only when the mouse comes to it. */
  async followTerminalLink(text: string): Promise<void> {
    // The row stays, while its text is replaced at each redraw.
    const box = await this.terminal().locator("> div", { hasText: text }).boundingBox();
    if (!box) throw new Error(`The terminal does not show ${text}`);
    await this.page.mouse.move(box.x + 40, box.y + box.height / 2, { steps: 2 });
    await this.page.locator(".monaco-hover").getByText("Open the source").waitFor();
    await this.page.keyboard.down("Control");
    await this.page.mouse.click(box.x + 40, box.y + box.height / 2);
    await this.page.keyboard.up("Control");
  }

  annotations(file: string): Promise<string[]> {
    return this.annotationsWithin(this.editor(file));
  }

  /** Text after a line is CSS `::after` content, which `getByText` cannot see. */
  annotationsWithin(editor: Locator): Promise<string[]> {
    return editor.locator('.view-line [class*="TextEditorDecorationType"]').evaluateAll((spans) =>
      spans
        .map((span) => getComputedStyle(span, "::after").content)
        .filter((content) => content.startsWith('"'))
        .map((content) => content.slice(1, -1).replaceAll("\u00a0", " ")),
    );
  }

  gutterIcons(file: string): Locator {
    return this.editor(file).locator('.glyph-margin-widgets [class*="TextEditorDecorationType"]');
  }

  codeLens(file: string, title: string | RegExp): Locator {
    return this.editor(file).locator(".codelens-decoration a:visible").filter({ hasText: title }).first();
  }

  notification(text: string | RegExp): Locator {
    return this.page.locator(".notification-list-item").filter({ hasText: text }).first();
  }

  terminal(): Locator {
    return this.page.locator(".terminal-wrapper.active .xterm-rows");
  }

  async screenshot(path: string): Promise<void> {
    // Otherwise the last click leaves a tooltip in the picture.
    await this.page.mouse.move(0, 0);
    await this.page.screenshot({ path });
  }

  /** The picker does not refresh when commands or files arrive late, so reopen it until the row is there. */
  private async pick(text: string, label: string): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        await this.page.keyboard.press("F1");
        await this.page.locator(".quick-input-widget input[type=text]").fill(text, { timeout: ATTEMPT_MS });
        await this.quickPickRow(label).waitFor({ timeout: ATTEMPT_MS });
        break;
      } catch (cause) {
        await this.page.keyboard.press("Escape");
        if (attempt === MAX_ATTEMPTS) throw new Error(`No quick pick row "${label}"`, { cause });
      }
    }
    await this.quickPickRow(label).click({ noWaitAfter: true });
  }
}

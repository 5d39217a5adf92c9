// The memory debugger, from F5 to the holder in the Variables view.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, vi } from "vitest";
import { isRunning } from "../../../src/runner/processes/process-table";
import { at, code, picture, step } from "./shared-editor";

const SERVER = `import os
from http.server import BaseHTTPRequestHandler, HTTPServer

sessions = {}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sessions[self.path] = bytearray(50_000)
        self.send_response(204)
        self.end_headers()

    def log_message(self, *args):
        pass


server = HTTPServer(("127.0.0.1", 0), Handler)
with open("address", "w") as file:
    print(server.server_port, os.getpid(), file=file)
server.serve_forever()
`;

const JOB = `import os, sys
kept = []
for turn in range(2000):
    kept.append(bytes(int(sys.argv[1])))
print("job", sys.argv[2:], os.environ["FROM_DOT_ENV"])
`;

const SPIN = `import time
print("spinning")
while True:
    time.sleep(0.01)
`;

const LAUNCH_JSON = `{
  // As the Python extension's debugger has it.
  "configurations": [
    { "name": "The job", "type": "debugpy", "request": "launch", "program": "\${workspaceFolder}/job.py",
      "args": ["2000", "\${workspaceFolderBasename}"] },
    { "name": "Spin", "type": "leakline", "request": "launch", "program": "spin.py" },
    { "name": "Sizes", "type": "leakline", "request": "launch", "program": "job.py", "stopOnEntry": true,
      "variants": [{ "name": "small", "args": ["10"] }, { "name": "large", "args": ["3000"] }] },
  ]
}`;

const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 90_000, interval: 200 });

export const DEBUGGER_FILES = { "server.py": SERVER, "job.py": JOB, "spin.py": SPIN, ".env": "FROM_DOT_ENV=yes\n" };

const row = (view: string, text: string | RegExp) =>
  code.page.locator(`${view} .monaco-list-row`).filter({ hasText: text }).first();

async function expand(text: string | RegExp): Promise<void> {
  const found = row(".debug-variables", text);
  if ((await found.getAttribute("aria-expanded")) !== "true") await found.locator(".monaco-tl-twistie").click();
}

async function typeInConsole(text: string): Promise<void> {
  await code.runCommand("Debug Console: Focus on Debug Console View");
  const input = code.page.locator(".repl-input-wrapper .monaco-editor");
  await input.click();
  await code.page.keyboard.insertText(text);
  await input.getByText(text.slice(0, 3)).waitFor();
  await code.page.keyboard.press("Enter");
}

async function setGrowthCondition(text: string): Promise<void> {
  const growthStop = row(".debug-breakpoints", "Memory has grown");
  await growthStop.hover();
  await growthStop.getByRole("button", { name: /Edit Condition/ }).click();
  // The box takes the focus, and selects its text, a moment after it appears.
  const condition = code.page.locator(".debug-breakpoints input[type=text]:focus");
  await condition.fill(text);
  await condition.press("Enter");
  await growthStop.filter({ hasText: text }).getByRole("checkbox").check();
}

async function stopSession(): Promise<void> {
  const toolbar = code.page.locator(".debug-toolbar");
  await toolbar.getByRole("button", { name: /^Stop/ }).click();
  await toolbar.waitFor({ state: "hidden" });
}

/** The Variables view starts with room for a dozen short rows. */
async function enlargeVariables(): Promise<void> {
  const { mouse } = code.page;
  for (const title of ["Watch", "Call Stack"]) {
    await code.page.locator(".pane-header h3").filter({ hasText: title }).click();
  }
  const { x, width } = (await code.page.locator(".part.sidebar").boundingBox()) ?? { x: 0, width: 0 };
  await mouse.move(x + width, 500);
  await mouse.down();
  await mouse.move(540, 500, { steps: 4 });
  await mouse.up();
}

export function debuggerSteps(): void {
  step("starts a server with F5, stops it on growth, and opens the dict that holds the leak", async () => {
    const { page } = code;
    await code.runCommand("View: Close All Editors");
    await code.openFile("server.py");
    await page.keyboard.press("F5");
    const [port, pid] = await eventually(() => {
      const words = readFileSync(at("address"), "utf8").trim().split(" ").map(Number);
      expect(words).toHaveLength(2);
      return words;
    });
    expect(existsSync(at(".vscode/launch.json"))).toBe(false);

    await code.runCommand("View: Show Run and Debug");
    await setGrowthCondition("10 MiB");

    // A request to a stopped server waits, so each gets only a moment.
    const stopped = page
      .locator(".debug-call-stack, .pane-header")
      .getByText(/Memory grew by/i)
      .first();
    for (let request = 0; request < 3000; request++) {
      const signal = AbortSignal.timeout(1000);
      const response = await fetch(`http://127.0.0.1:${port}/${request}`, { signal }).catch(() => null);
      if (!response && (await stopped.isVisible())) break;
      // Lines are marked only once there is a verdict, which takes a few seconds of work.
      await sleep(20);
    }
    await row(".debug-variables", /server\.py:9\s=\s*\+\d\d\.\d\sMiB/).waitFor();
    await picture("debugger-stopped");

    await enlargeVariables();
    await expand("Holders");
    await expand(/sessions\s=.*MiB\s·\sdict\sof\s\d+/);
    await row(".debug-variables", "(held by)").waitFor();
    await expand(/\[0\.\.99\]/);
    await row(".debug-variables", /\['\/0'\]\s=\s*48\.9\sKiB\s·\sbytearray/).waitFor();

    await typeInConsole("why sessions['/7']");
    await row(".repl", "Kept alive by sessions['/7']").waitFor();
    await eventually(async () => expect((await code.annotations("server.py")).join()).toMatch(/\+.*in all/));
    await code.panel().getByText("server.py:9").first().waitFor();
    await picture("debugger");

    await page.keyboard.press("Shift+F5");
    await eventually(() => expect(isRunning(pid as number)).toBe(false));
    await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
  });

  step("profiles with a debugpy configuration, its variables and the workspace's .env", async () => {
    mkdirSync(at(".vscode"), { recursive: true });
    writeFileSync(at(".vscode/launch.json"), LAUNCH_JSON);
    await code.openFile("job.py");
    await eventually(async () => {
      await code.runCommand("Leakline: Profile memory growth with…");
      await code.quickPickRow("The job").click({ timeout: 3000 });
    });
    await code.terminal().getByText("job ['shop'] yes").waitFor();
    await eventually(async () => expect((await code.annotations("job.py")).join()).toMatch(/2\.0 KiB \/ iteration/));
    await code.page.locator(".debug-toolbar").waitFor({ state: "hidden" });
  });

  step(
    "debugs the script beside the focused panel, says how to stop on growth, and reports a bad condition",
    async () => {
      await code.runCommand("Notifications: Clear All Notifications");
      await code.openFile("spin.py");
      await code.runCommand("Leakline: Show the panel");
      await row(".debug-breakpoints", "Memory has grown").getByRole("checkbox").uncheck();
      await code.panel().locator("h1").click();
      await code.runCommand("Leakline: Debug memory growth");
      await code.notification('tick "Memory has grown"').waitFor();

      await setGrowthCondition("len(kept) > 5");
      await code.notification('"len(kept) > 5" is not a size').waitFor();
      await row(".debug-breakpoints", "Memory has grown").getByRole("checkbox").uncheck();
      await stopSession();
    },
  );

  step("pauses a program that launch.json started", async () => {
    await code.runCommand("Terminal: Kill All Terminals");
    await code.startDebugging("Spin");
    await code.terminal().getByText("spinning").waitFor();
    await code.page
      .locator(".debug-toolbar")
      .getByRole("button", { name: /^Pause/ })
      .click();
    await code.editor("spin.py").locator(".debug-top-stack-frame-line").waitFor({ state: "attached" });
    await stopSession();
  });

  step("debugs one of the variants in launch.json", async () => {
    await code.startDebugging("Sizes");
    await code.quickPickRow("Debug large").click();
    await code.editor("job.py").locator(".debug-top-stack-frame-line").waitFor({ state: "attached" });
    await typeInConsole("__import__('sys').argv[1] * 2");
    await row(".repl", "30003000").waitFor();
    await stopSession();
  });
}

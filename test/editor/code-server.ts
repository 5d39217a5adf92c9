// Starts the real VS Code workbench (code-server) in headless Chromium, on loopback only.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { format, promisify } from "node:util";
import { type Browser, chromium, type Page } from "playwright-core";
import { CHROMIUM, WITHOUT_GPU } from "../panel/browser";
import { environment } from "../support/environments";

const PREFIX = environment("code-server");
export const hasCodeServer = PREFIX !== null && CHROMIUM !== undefined;

const QUIET_SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
  "workbench.enableExperiments": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.colorTheme": "Dark Modern",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
  "chat.disableAIFeatures": true,
  "telemetry.telemetryLevel": "off",
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "npm.fetchOnlinePackageInfo": false,
  "typescript.disableAutomaticTypeAcquisition": true,
  "remote.autoForwardPorts": false,
  "editor.minimap.enabled": false,
  // A list of suggestions would take the clicks that are meant for what lies beneath it.
  "editor.quickSuggestions": { other: "off" },
  // Headless Chromium draws each frame of an animation on the processor.
  "editor.cursorBlinking": "solid",
  "workbench.reduceMotion": "on",
  // The web's default is afterDelay, unlike the desktop's.
  "files.autoSave": "off",
  // Only this renderer puts the terminal's text in the page.
  "terminal.integrated.gpuAcceleration": "off",
};

export interface ServerOptions {
  /** Installed into the fresh profile. */
  vsix?: string;
  otherVsix?: string[];
  /** A folder of unpacked extensions, in place of the profile's own. */
  installedFolder?: string;
  settings?: Record<string, unknown>;
  env?: NodeJS.ProcessEnv;
  /** Leaves workspace trust on, so that a folder opens in Restricted Mode. */
  askForTrust?: boolean;
  viewport?: { width: number; height: number };
  deviceScaleFactor?: number;
}

export interface CodeServer {
  page: Page;
  origin: string;
  /** Holds the profile: `data/User/settings.json`, `data/User/globalStorage`, `data/logs`. */
  stateFolder: string;
  /** Their pids, one for each window. */
  extensionHosts(): number[];
  stop(): Promise<void>;
}

export async function startCodeServer(options: ServerOptions): Promise<CodeServer> {
  if (!PREFIX) throw new Error("Run: node scripts/environments.mjs code-server");
  const stateFolder = mkdtempSync(join(tmpdir(), "leakline-editor-"));
  const at = (path: string) => join(stateFolder, path);
  // A remote window takes a setting such as `leakline.python` from the machine's file, and not from the user's.
  for (const scope of ["User", "Machine"]) {
    mkdirSync(at(`data/${scope}`), { recursive: true });
    writeFileSync(at(`data/${scope}/settings.json`), JSON.stringify({ ...QUIET_SETTINGS, ...options.settings }));
  }
  writeFileSync(at("config.yaml"), "auth: none\n");

  // Not bin/code-server, which splits its arguments at spaces.
  const node = join(PREFIX, "bin/node");
  const args = [join(PREFIX, "share/code-server/out/node/entry.js"), "--config", at("config.yaml")];
  args.push("--user-data-dir", at("data"), "--extensions-dir", options.installedFolder ?? at("extensions"));
  const { PORT: _port, VSCODE_IPC_HOOK_CLI: _hook, ...inherited } = process.env;
  const env = { ...inherited, EXTENSIONS_GALLERY: "{}", XDG_DATA_HOME: at("xdg"), ...options.env };
  const installs = [options.vsix ?? [], options.otherVsix ?? []].flat();
  const install = installs.flatMap((vsix) => ["--install-extension", resolve(vsix)]);
  if (installs.length > 0) await promisify(execFile)(node, [...args, ...install], { env });

  args.push("--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-telemetry", "--disable-update-check");
  args.push("--disable-proxy", "--disable-getting-started-override", "--ignore-last-opened");
  if (!options.askForTrust) args.push("--disable-workspace-trust");
  const server = spawn(node, args, { env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(server, "exit");
  // The process group is ours alone: server, extension host, language server and debug adapter.
  const killGroup = () => {
    try {
      if (server.pid) process.kill(-server.pid, "SIGKILL");
    } catch {
      // It has gone already.
    }
  };
  const onSignal = () => process.exit(130);
  process.once("exit", killGroup).once("SIGINT", onSignal).once("SIGTERM", onSignal);

  let browser: Browser | undefined;
  const stop = async () => {
    await browser?.close().catch(() => {});
    killGroup();
    await exited;
    process.off("exit", killGroup).off("SIGINT", onSignal).off("SIGTERM", onSignal);
    rmSync(stateFolder, { recursive: true, force: true, maxRetries: 5 });
  };

  try {
    const origin = await new Promise<string>((listening, failed) => {
      let log = "";
      exited.then(() => failed(new Error(`code-server exited:\n${log}`)));
      for (const stream of [server.stdout, server.stderr]) {
        stream.on("data", (chunk) => {
          log += chunk;
          const address = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(log)?.[1];
          if (address) listening(address);
        });
      }
    });
    browser = await chromium.launch({
      executablePath: CHROMIUM,
      args: [
        ...WITHOUT_GPU,
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
        "--no-first-run",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ],
    });
    const context = await browser.newContext({
      viewport: options.viewport ?? { width: 1440, height: 900 },
      deviceScaleFactor: options.deviceScaleFactor,
      locale: "en-US",
      permissions: ["clipboard-read", "clipboard-write"],
    });
    context.setDefaultTimeout(120_000);
    const page = await context.newPage();
    // Spinners and progress bars ignore `workbench.reduceMotion`.
    page.on("load", () => page.addStyleTag({ content: "*, ::before { animation: none !important }" }).catch(() => {}));
    return { page, origin, stateFolder, extensionHosts: () => extensionHostsIn(server.pid as number), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function extensionHostsIn(group: number): number[] {
  const isOurHost = (pid: number) => {
    try {
      const [, , pgid] = readFileSync(`/proc/${pid}/stat`, "utf8")
        .replace(/^.*\) /s, "")
        .split(" ");
      return Number(pgid) === group && readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("--type=extensionHost");
    } catch {
      return false;
    }
  };
  return readdirSync("/proc").map(Number).filter(isOurHost);
}

export interface HostTestOptions extends ServerOptions {
  extensionFolder: string;
  /** The module that @vscode/test-electron takes as `extensionTestsPath`. */
  testsPath: string;
  /** A folder or a `.code-workspace` file. */
  workspace: string;
  onLog(line: string): void;
}

/** Runs a test module inside the extension host, through the hooks of VS Code's own browser tests. Gives its status. */
export async function runInExtensionHost(options: HostTestOptions): Promise<number> {
  const { page, origin, stateFolder, stop } = await startCodeServer(options);
  try {
    let finish: (code: number) => void = () => {};
    const finished = new Promise<number>((resolve) => {
      finish = resolve;
    });
    await page.exposeFunction("codeAutomationLog", (_level: string, args: unknown[]) => options.onLog(format(...args)));
    await page.exposeFunction("codeAutomationExit", (code: number) => finish(code));
    const remote = (file: string) => `vscode-remote://${new URL(origin).host}${encodeURI(resolve(file))}`;
    const payload = JSON.stringify([
      ["extensionDevelopmentPath", remote(options.extensionFolder)],
      ["extensionTestsPath", remote(options.testsPath)],
    ]);
    await page.goto(`${addressOf(origin, options.workspace)}&payload=${encodeURIComponent(payload)}`);
    const status = await finished;
    if (status !== 0) printExtensionLogs(stateFolder);
    return status;
  } finally {
    await stop();
  }
}

/** A command shows its error and resolves, so only the log says why a case found nothing. */
function printExtensionLogs(stateFolder: string): void {
  for (const path of readdirSync(stateFolder, { recursive: true, encoding: "utf8" })) {
    if (path.endsWith("Leakline.log")) console.error(readFileSync(join(stateFolder, path), "utf8"));
  }
}

export function addressOf(origin: string, workspace: string): string {
  const kind = workspace.endsWith(".code-workspace") ? "workspace" : "folder";
  return `${origin}/?${kind}=${encodeURIComponent(resolve(workspace))}`;
}

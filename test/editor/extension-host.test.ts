// Runs host/suite.ts in a real extension host: desktop VS Code's where it can be had, and otherwise code-server's.
import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { downloadAndUnzipVSCode, runTests } from "@vscode/test-electron";
import { buildSync } from "esbuild";
import { expect, it } from "vitest";
import { ROOT, scratch } from "../support/cli";
import { defaultPython, environment, pytestFolder, pythonOf } from "../support/environments";
import { hasCodeServer, runInExtensionHost } from "./code-server";
import {
  BY_ENVIRONMENT,
  DUMPS,
  ENDLESS,
  HANDLER,
  NESTED,
  ODD_NAME,
  SMALL_LEAK,
  SWITCH,
  TESTS,
  UNFREED,
} from "./programs";

const HAS_DISPLAY = process.platform !== "linux" || Boolean(process.env.DISPLAY ?? process.env.WAYLAND_DISPLAY);

/** LEAKLINE_VSCODE is a path, or a version to download. Unless it is set, one that cannot be had is no failure. */
async function findDesktop(): Promise<string | null> {
  const named = process.env.LEAKLINE_VSCODE;
  if (named) return existsSync(named) ? named : downloadAndUnzipVSCode(named);
  if (hasCodeServer || !HAS_DISPLAY) return null;
  return downloadAndUnzipVSCode({ timeout: 5000 }).catch(() => null);
}

const QUIET_PYTHON_EXTENSION = { "python.languageServer": "None", "python.experiments.enabled": false };

const CONFIGURATION = {
  ...{ name: "The job", type: "leakline", request: "launch", program: "job.py", out: "out.leakline" },
  ...{ env: { FROM_ENV: `\${workspaceFolderBasename}` }, envFile: "job.env", pythonArgs: ["-X", "dev"] },
};

const COMMAND_CONFIGURATION = {
  ...{ name: "The command", type: "leakline", request: "launch" },
  command: `FROM_LINE=yes sh -c '"${defaultPython}" job.py; true'`,
};

const fromProject = (path: string) => readFileSync(join(ROOT, path), "utf8");

it("passes the suite in the extension host", async ({ skip }) => {
  const desktop = await findDesktop();
  skip(!desktop && !hasCodeServer, "There is neither code-server nor a desktop VS Code.");
  const root = scratch({
    "all.code-workspace": JSON.stringify({
      folders: ["app", "torch", "spied", "linked", "native", "conda", "configured", "tested"].map((path) => ({ path })),
      settings: { "leakline.python": defaultPython, ...QUIET_PYTHON_EXTENSION },
    }),
    "app/request_log.py": fromProject("examples/request_log.py"),
    "app/switch.py": SWITCH,
    "app/endless.py": ENDLESS,
    [`app/${ODD_NAME}`]: ENDLESS,
    "elsewhere/node/switch.py": SWITCH,
    "torch/.vscode/settings.json": JSON.stringify({ "leakline.python": pythonOf("torch19") }),
    "torch/torch_load.py": fromProject("examples/torch_load.py"),
    "torch/post.tracemalloc": fromProject("test/fixtures/printed/torch_load_steps.txt"),
    "spied/.vscode/settings.json": JSON.stringify({ "leakline.python": `\${workspaceFolder}/spy` }),
    "spied/spy": `#!/bin/sh\ntouch "$(dirname "$0")/started"\nexec "${defaultPython}" "$@"\n`,
    "real/main.py": "import switch\n",
    "real/switch.py": SWITCH,
    "native/.vscode/settings.json": JSON.stringify({ "leakline.python": pythonOf("py313") }),
    "native/unfreed.py": UNFREED,
    "app/nested.py": NESTED,
    "app/slip.py": SWITCH,
    "app/handler.py": HANDLER,
    "app/dumps.py": DUMPS,
    "app/small_leak.py": SMALL_LEAK,
    "conda/.vscode/settings.json": JSON.stringify({ "leakline.python": "" }),
    "conda/.env": "FROM_FILE=abc#123\n",
    "conda/job.py": BY_ENVIRONMENT,
    "configured/job.py": BY_ENVIRONMENT,
    "configured/job.env": "",
    "configured/.vscode/launch.json": JSON.stringify({ configurations: [CONFIGURATION, COMMAND_CONFIGURATION] }),
    "tested/.env": `PYTHONPATH=${pytestFolder()}\n`,
    "tested/tests/test_shop.py": TESTS,
    "app/tool": `#!${pythonOf("py38") ?? defaultPython}\n${SWITCH}`,
    "spied/job.py": "for step in range(3):\n    pass\n",
  });
  for (const executable of ["spied/spy", "app/tool"]) chmodSync(join(root, executable), 0o755);
  symlinkSync(join(root, "real"), join(root, "linked"), "junction");
  const installedFolder = join(root, "extensions");
  mkdirSync(installedFolder);
  const pythonExtension = environment("vscode-python");
  if (pythonExtension) {
    const name = "ms-python.python-2023.14.0";
    symlinkSync(join(pythonExtension, "share/code-server/extensions", name), join(installedFolder, name), "junction");
  }
  const workspace = join(root, "all.code-workspace");
  const env = {
    LEAKLINE_WORKSPACE: root,
    LEAKLINE_PYTHON: defaultPython,
    LEAKLINE_PY313: environment("py313") ?? "",
    LEAKLINE_NODE: process.execPath,
    LEAKLINE_TORCH: environment("torch19") ?? "",
  };
  // Inside the extension's folder, so that the suite shares the extension's `vscode`.
  const testsPath = join(ROOT, ".vscode-test/suite.js");
  const entryPoints = [join(ROOT, "test/editor/host/suite.ts")];
  buildSync({ entryPoints, outfile: testsPath, bundle: true, platform: "node", external: ["vscode"] });

  if (desktop) {
    const exitCode = await runTests({
      vscodeExecutablePath: desktop,
      extensionDevelopmentPath: ROOT,
      extensionTestsPath: testsPath,
      extensionTestsEnv: env,
      launchArgs: [workspace, "--extensions-dir", installedFolder, "--user-data-dir", join(root, "profile")],
    });
    expect(exitCode).toBe(0);
    return;
  }
  let log = "";
  const exitCode = await runInExtensionHost({
    extensionFolder: ROOT,
    installedFolder,
    testsPath,
    workspace,
    settings: QUIET_PYTHON_EXTENSION,
    env,
    onLog(line) {
      log += `${line}\n`;
      if (/^(CASE|Skipped)/.test(line)) console.log(line);
    },
  });
  expect(log).toContain("CASE passed");
  expect(exitCode, log.match(/^CASE FAILED.*?(?=^\s+at )/gms)?.join("\n") ?? log).toBe(0);
}, 900_000);

import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import * as vscode from "vscode";
import { type NamedVariant, variantsOf } from "../../core/comparison/variants";
import { UserError } from "../../core/user-error";
import { parseLaunchConfiguration, requestFor } from "../../runner/launch-configuration";
import type { Host } from "../host";

export const DEBUG_TYPE = "leakline";

export const CURRENT_FILE = {
  name: "Leakline: current file",
  type: DEBUG_TYPE,
  request: "launch",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: a launch.json variable
  program: "${file}",
};

type Folder = vscode.WorkspaceFolder | undefined;

/** Completes a configuration with what only the editor knows. It shows the message of an error that is thrown. */
export class ConfigurationResolver implements vscode.DebugConfigurationProvider {
  constructor(private readonly host: Host) {}

  resolveDebugConfiguration(_folder: Folder, configuration: vscode.DebugConfiguration): vscode.DebugConfiguration {
    if (!vscode.workspace.isTrusted) {
      throw new UserError("Leakline runs no program in Restricted Mode. Trust this workspace to debug in it.");
    }
    // F5 with no launch.json gives a configuration with no request.
    const completed = configuration.request ? configuration : { ...CURRENT_FILE, noDebug: configuration.noDebug };
    const document = vscode.window.activeTextEditor?.document;
    if (completed.program === CURRENT_FILE.program && (document?.languageId !== "python" || document.isUntitled)) {
      throw new UserError("The open file is not a saved Python file. Open the script to debug, and press F5 again.");
    }
    return completed;
  }

  async resolveDebugConfigurationWithSubstitutedVariables(
    folder: Folder,
    given: vscode.DebugConfiguration,
  ): Promise<vscode.DebugConfiguration | undefined> {
    let configuration = withFolders(given, folder);
    const variants = variantsOf(configuration);
    if (variants.length > 0) {
      const choice = configuration.noDebug ? "all" : await pickVariant(variants);
      if (choice === "all") {
        const request = await this.host.completeRequest(requestFor(parseLaunchConfiguration(configuration)));
        void vscode.commands.executeCommand("leakline.runVariants", request, configuration);
      }
      if (choice === "all" || choice === undefined) return undefined;
      configuration = withVariant(configuration, choice);
    }
    const request = requestFor(parseLaunchConfiguration(configuration));
    const { python, engine, guppyFolder } = await this.host.completeRequest(request);
    return { ...configuration, python, engine, guppyFolder, runStore: this.host.runStore() };
  }
}

/** As with debugpy, the program runs in the workspace's folder and with that folder's `.env`. */
function withFolders(configuration: vscode.DebugConfiguration, folder: Folder): vscode.DebugConfiguration {
  const { cwd, program, envFile } = parseLaunchConfiguration(configuration);
  const root = folder?.uri.fsPath ?? vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? dirname(program ?? ".");
  const usualEnvFile = join(root, ".env");
  return {
    ...configuration,
    cwd: resolve(root, cwd ?? "."),
    envFile: envFile ?? (folder && existsSync(usualEnvFile) ? usualEnvFile : undefined),
  };
}

function withVariant(configuration: vscode.DebugConfiguration, variant: NamedVariant): vscode.DebugConfiguration {
  const { variants, matrix, ...rest } = configuration;
  const { args, env, python } = parseLaunchConfiguration(rest);
  return {
    ...rest,
    label: variant.name,
    args: [...args, ...(variant.args ?? [])],
    env: { ...env, ...variant.env },
    python: variant.python ?? python,
  };
}

async function pickVariant(variants: NamedVariant[]): Promise<NamedVariant | "all" | undefined> {
  const items: (vscode.QuickPickItem & { choice: NamedVariant | "all" })[] = [
    { label: `Run all ${variants.length} variants and compare them`, choice: "all" },
    ...variants.map((variant) => ({ label: `Debug ${variant.name}`, choice: variant })),
  ];
  return (await vscode.window.showQuickPick(items, { title: "This configuration has variants" }))?.choice;
}

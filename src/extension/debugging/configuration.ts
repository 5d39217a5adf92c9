import { dirname, resolve } from "node:path";
import * as vscode from "vscode";
import { type NamedVariant, variantsOf } from "../../core/comparison/variants";
import { UserError } from "../../core/user-error";
import type { FromExtension } from "../../protocol/debug-adapter";
import type { LaunchRequest } from "../../protocol/launch";
import { parseLaunchConfiguration, requestFor } from "../../runner/launch-configuration";
import { requestForVariant } from "../../runner/service/variants";
import { completeRequest } from "../launching/completion";
import type { Services } from "../services";
import { workspaceFolders } from "../workspace";
import { completeAttachConfiguration } from "./attach-configuration";
import { takeIfOnlyFilledIn } from "./fill-in";
import { DEBUG_TYPE, findConfiguration } from "./launch-json";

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
  constructor(private readonly services: Services) {}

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
    configuration: vscode.DebugConfiguration,
  ): Promise<vscode.DebugConfiguration | undefined> {
    if (takeIfOnlyFilledIn(configuration)) return undefined;
    if (configuration.request === "attach") {
      const cwd = folder?.uri.fsPath ?? workspaceFolders()[0];
      return completeAttachConfiguration(this.services, configuration, cwd).catch(unlessDismissed);
    }
    let request = requestOf(configuration, folder);
    const variants = variantsOf(configuration);
    if (variants.length > 0) {
      const choice = configuration.noDebug ? "all" : await pickVariant(variants);
      if (choice === "all") void vscode.commands.executeCommand("leakline.runVariants", request, configuration);
      if (choice === "all" || choice === undefined) return undefined;
      request = requestForVariant(request, choice);
    }
    const fromExtension: FromExtension = {
      request,
      completed: await completeRequest(this.services, request),
      runsFolder: this.services.stored.writableFolder(),
    };
    return { ...configuration, fromExtension };
  }
}

function unlessDismissed(error: unknown): undefined {
  if (error instanceof vscode.CancellationError) return undefined;
  throw error;
}

/** As with debugpy, the program runs in the workspace's folder. */
function requestOf(configuration: vscode.DebugConfiguration, folder: Folder): LaunchRequest {
  const parsed = parseLaunchConfiguration(configuration);
  const root = folder?.uri.fsPath ?? workspaceFolders()[0] ?? dirname(parsed.program ?? ".");
  const request = requestFor({ ...parsed, cwd: resolve(root, parsed.cwd ?? ".") });
  const origin = { name: configuration.name, folder: folder?.uri.fsPath };
  // The label keeps a run of another configuration from counting as a fix.
  return findConfiguration(origin.name, origin.folder)
    ? { ...request, label: origin.name, configuration: origin }
    : request;
}

async function pickVariant(variants: NamedVariant[]): Promise<NamedVariant | "all" | undefined> {
  const items: (vscode.QuickPickItem & { choice: NamedVariant | "all" })[] = [
    { label: `Run all ${variants.length} variants and compare them`, choice: "all" },
    ...variants.map((variant) => ({ label: `Debug ${variant.name}`, choice: variant })),
  ];
  return (await vscode.window.showQuickPick(items, { title: "This configuration has variants" }))?.choice;
}

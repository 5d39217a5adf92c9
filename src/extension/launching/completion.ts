// Adds to a request what the settings say now. Only the request as it was made is stored, so a rerun follows them.
import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import * as vscode from "vscode";
import { UserError } from "../../core/user-error";
import type { LaunchRequest } from "../../protocol/launch";
import { guppyStatus } from "../../runner/python/guppy";
import { InterpreterError } from "../log";
import type { Services } from "../services";
import { setting, withVariablesFilledIn } from "../settings";
import { requireTrust } from "../workspace";
import { pythonFor } from "./interpreter";

// biome-ignore lint/suspicious/noTemplateCurlyInString: the Python extension's default, for where it is not installed
const USUAL_ENV_FILE = "${workspaceFolder}/.env";

export async function completeRequest(services: Services, request: LaunchRequest): Promise<LaunchRequest> {
  requireTrust();
  const scope = vscode.Uri.file(request.cwd);
  const ofPythonExtension = vscode.workspace.getConfiguration("python", scope);
  return {
    ...request,
    ...(await interpreterFor(services, request)),
    engine: request.engine ?? setting("engine", scope),
    ownPackages: request.ownPackages ?? setting("ownPackages", scope),
    envFile: request.envFile ?? existingFile(ofPythonExtension.get("envFile", USUAL_ENV_FILE), scope),
    activate: ofPythonExtension.get("terminal.activateEnvironment", true),
  };
}

export function guppyStorage({ context }: Services): string {
  return join(context.globalStorageUri.fsPath, "guppy");
}

function existingFile(pathSetting: string, scope: vscode.Uri): string | undefined {
  const folder = vscode.workspace.getWorkspaceFolder(scope);
  const path = folder && resolve(folder.uri.fsPath, withVariablesFilledIn(pathSetting, scope));
  // A folder named `.env` is often a virtual environment.
  return path && statSync(path, { throwIfNoEntry: false })?.isFile() ? path : undefined;
}

async function interpreterFor(services: Services, { python: named, cwd }: LaunchRequest) {
  try {
    const python = named ?? (await pythonFor(cwd));
    const guppy = await guppyStatus(python, guppyStorage(services), { distFolder: services.distFolder, cwd });
    return { python, isDefaultPython: !named, guppyFolder: guppy.folder ?? undefined };
  } catch (error) {
    throw error instanceof UserError && !named ? new InterpreterError(error.message) : error;
  }
}

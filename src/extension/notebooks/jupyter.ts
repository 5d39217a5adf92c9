// The little that Leakline asks of the Jupyter extension, all of it from that extension's public API.
import * as vscode from "vscode";
import { UserError } from "../../core/user-error";

const JUPYTER = "ms-toolsai.jupyter";

/** As in @vscode/jupyter-extension, which is only these declarations. */
export interface Kernel {
  readonly language: string;
  readonly status: string;
  onDidChangeStatus: vscode.Event<string>;
  executeCode(code: string, token: vscode.CancellationToken): AsyncIterable<unknown>;
}

interface JupyterApi {
  kernels?: { getKernel(notebook: vscode.Uri): Thenable<Kernel | undefined> };
}

/** Throws UserError. */
export async function kernelOf(notebook: vscode.NotebookDocument): Promise<Kernel> {
  const kernels = (await vscode.extensions.getExtension<JupyterApi>(JUPYTER)?.activate())?.kernels;
  if (!kernels) {
    throw new UserError(
      `Recording a notebook takes the Jupyter extension (${JUPYTER}), from 2024 or later. Install or update it.`,
    );
  }
  const kernel = await kernels.getKernel(notebook.uri);
  if (!kernel || kernel.status === "dead")
    throw new UserError("This notebook's kernel is not running. Run any cell to start it, then profile the notebook.");
  if (kernel.language !== "python")
    throw new UserError(`This notebook's kernel runs ${kernel.language}, and Leakline records only Python.`);
  return kernel;
}

/** It waits for the cells before it. The first time, Jupyter asks the user's consent. Throws UserError. */
export async function execute(kernel: Kernel, code: string, token: vscode.CancellationToken): Promise<void> {
  try {
    for await (const _output of kernel.executeCode(code, token));
  } catch (error) {
    const { name, message } = error as Error;
    throw new UserError(
      name === "vscode.jupyter.apiAccessRevoked"
        ? 'Leakline may not use this kernel. Allow it with "Jupyter: Manage Access To Jupyter Kernels".'
        : `The kernel did not run Leakline's code (${message}). Restart the kernel, then profile the notebook again.`,
    );
  }
  if (token.isCancellationRequested) throw new vscode.CancellationError();
}

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { strToU8, zipSync } from "fflate";
import { pythonOf } from "../../support/environments";

export const KERNEL_PYTHON = pythonOf("notebook");

/** Writes the stand-in for the Jupyter extension as a .vsix, and gives its path. */
export function packJupyterStandIn(folder: string): string {
  const manifest = {
    publisher: "ms-toolsai",
    name: "jupyter",
    version: "0.0.0",
    engines: { vscode: "^1.90.0" },
    main: "extension.cjs",
    activationEvents: ["onNotebook:jupyter-notebook"],
    contributes: {
      commands: [{ command: "jupyter.restartkernel", category: "Jupyter", title: "Restart Kernel" }],
      configuration: { properties: { "jupyter.standInPython": { type: "string", default: KERNEL_PYTHON } } },
    },
  };
  const files = ["extension.cjs", "kernel.py"].map((name) => [name, readFileSync(new URL(name, import.meta.url))]);
  const vsix = join(folder, "jupyter.vsix");
  const extension = { "package.json": strToU8(JSON.stringify(manifest)), ...Object.fromEntries(files) };
  writeFileSync(vsix, zipSync({ extension }));
  return vsix;
}

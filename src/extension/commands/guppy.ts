// guppy3 goes into the extension's own storage, never into the user's environment.
import * as vscode from "vscode";
import { installGuppy } from "../../runner/python/guppy";
import { guppyStorage } from "../launching/completion";
import { interpreterOf } from "../launching/guppy-offer";
import { withCancellableProgress } from "../progress";
import type { Services } from "../services";
import { requireTrust } from "../workspace";
import { registerCommand } from "./register";

export function registerGuppyCommands(services: Services): void {
  registerCommand(services, "leakline.installGuppy", async (runFile?: unknown) => {
    requireTrust();
    const { python, cwd } = await interpreterOf(services, runFile);
    await withCancellableProgress("Installing guppy3 into Leakline's own storage", (signal) =>
      installGuppy(python, guppyStorage(services), { distFolder: services.distFolder, cwd, signal }),
    );
    void vscode.window.showInformationMessage("guppy3 is ready, and the next run will use it.");
  });
}

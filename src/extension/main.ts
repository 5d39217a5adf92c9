import type * as vscode from "vscode";
import { registerAttachCommands } from "./attaching/register";
import { registerCommandLineCommands } from "./commands/command-line";
import { registerCompareCommands } from "./commands/compare";
import { registerDebugCommands } from "./commands/debug";
import { registerExampleCommands } from "./commands/example";
import { registerExportCommands } from "./commands/export";
import { registerGuppyCommands } from "./commands/guppy";
import { registerImportCommands } from "./commands/import";
import { registerNativeStacksCommand } from "./commands/native-stacks";
import { registerProfileCommands } from "./commands/profile";
import { registerRunCommands } from "./commands/runs";
import { registerVariantsCommands } from "./commands/variants";
import { registerDebugging } from "./debugging/register";
import { LanguageServer } from "./language-client";
import { log } from "./log";
import { registerNotebooks } from "./notebooks/register";
import { Panels } from "./panels/panels";
import { registerVariantTables } from "./panels/variant-table";
import { registerRunsView } from "./runs/runs-view";
import { ShownRuns } from "./runs/shown-runs";
import { registerStatusBar } from "./runs/status-bar";
import { openWorkspaceStore } from "./runs/workspace-store";
import type { Services } from "./services";
import { Decorations } from "./source/decorations";
import { registerSourceLinks } from "./source/source-links";

let active: Services | undefined;

/** The editor has no way to read decorations back, so what is returned lets tests see them. */
export function activate(context: vscode.ExtensionContext) {
  const distFolder = context.asAbsolutePath("dist");
  const stored = openWorkspaceStore(context);
  const server = new LanguageServer(context, distFolder, stored.sourcesFolder);
  const runs = new ShownRuns(server);
  const parts = { context, distFolder, stored, server, runs };
  const services: Services = { ...parts, panels: new Panels(parts) };
  const decorations = new Decorations(context, server);
  context.subscriptions.push(log);
  active = services;

  registerRunsView(services);
  registerStatusBar(services);
  registerSourceLinks(services);
  registerVariantTables(services);
  registerProfileCommands(services);
  registerCommandLineCommands(services);
  registerAttachCommands(services);
  registerNotebooks(services);
  registerRunCommands(services);
  registerCompareCommands(services);
  registerVariantsCommands(services);
  registerNativeStacksCommand(services);
  registerImportCommands(services);
  registerExportCommands(services);
  registerGuppyCommands(services);
  registerExampleCommands(services);
  registerDebugCommands(services);
  registerDebugging(services);

  return {
    annotationsIn: (uri: vscode.Uri) => decorations.annotationsIn(uri),
    currentRun: () => runs.current,
    shownRuns: () => runs.all,
  };
}

export async function deactivate(): Promise<void> {
  const cancelled = active?.runs.all.map((run) => run.live?.cancel()) ?? [];
  await Promise.allSettled([...cancelled, active?.server.stop()]);
}

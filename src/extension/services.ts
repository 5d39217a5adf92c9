import type * as vscode from "vscode";
import type { LanguageServer } from "./language-client";
import type { Panels } from "./panels/panels";
import type { ShownRuns } from "./runs/shown-runs";
import type { StoredRuns } from "./runs/stored-runs";

/** The long-lived parts of the extension, which commands work with. */
export interface Services {
  context: vscode.ExtensionContext;
  distFolder: string;
  server: LanguageServer;
  runs: ShownRuns;
  stored: StoredRuns;
  panels: Panels;
}

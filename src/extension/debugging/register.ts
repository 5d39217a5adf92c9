import * as vscode from "vscode";
import type { Services } from "../services";
import { ConfigurationResolver, CURRENT_FILE } from "./configuration";
import { DEBUG_TYPE } from "./launch-json";
import { showDebugRuns } from "./live-runs";

export function registerDebugging(services: Services): void {
  const { debug, DebugConfigurationProviderTriggerKind } = vscode;
  services.context.subscriptions.push(
    debug.registerDebugConfigurationProvider(DEBUG_TYPE, new ConfigurationResolver(services)),
    debug.registerDebugConfigurationProvider(
      DEBUG_TYPE,
      { provideDebugConfigurations: () => [{ ...CURRENT_FILE }] },
      DebugConfigurationProviderTriggerKind.Dynamic,
    ),
    showDebugRuns(services),
  );
}

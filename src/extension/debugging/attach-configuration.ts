// Completes a configuration whose request is "attach", asking what it leaves open.
import * as v from "valibot";
import type * as vscode from "vscode";
import { UserError } from "../../core/user-error";
import { parseLaunchConfiguration } from "../../runner/launch-configuration";
import { type AgreedAttachment, agreeOnAttachment, pickProcess } from "../attaching/questions";
import type { Services } from "../services";

const Pid = v.pipe(v.union([v.number(), v.string()]), v.transform(Number), v.integer(), v.minValue(1));

export async function completeAttachConfiguration(
  { distFolder, stored }: Services,
  configuration: vscode.DebugConfiguration,
  cwd: string | undefined,
): Promise<vscode.DebugConfiguration> {
  const parsed = parseLaunchConfiguration(configuration);
  const pid = v.safeParse(Pid, configuration.processId ?? (await pickProcess()));
  if (!pid.success) throw new UserError('"processId" is no process id. Leave it out, to choose from a list.');
  const wanted = {
    pid: pid.output,
    workers: configuration.workers,
    engine: parsed.engine,
    ownPackages: parsed.ownPackages,
  };
  const agreed = await agreeOnAttachment(distFolder, wanted);
  const { workers, engine, ownPackages } = agreed.request;
  const fromExtension = { runsFolder: stored.writableFolder(), agreed };
  return { ...configuration, processId: pid.output, workers, engine, ownPackages, cwd, fromExtension };
}

export function attachmentOf(session: vscode.DebugSession): AgreedAttachment {
  return session.configuration.fromExtension.agreed;
}

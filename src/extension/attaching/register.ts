import { registerCommand } from "../commands/register";
import type { Services } from "../services";
import { attachTo } from "./attacher";
import { pickProcess } from "./questions";

export function registerAttachCommands(services: Services): void {
  // A caller may give the pid.
  registerCommand(services, "leakline.attach", async (pid?: unknown) =>
    attachTo(services, { pid: typeof pid === "number" ? pid : await pickProcess() }, null),
  );
  // For `${command:pickProcess}` in launch.json, which takes only text.
  registerCommand(services, "leakline.pickProcess", async () => String(await pickProcess()));
}

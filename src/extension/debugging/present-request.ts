// A rerun takes its environment and interpreter from launch.json as it is now, so that a cure made there counts.
import { variantsOf } from "../../core/comparison/variants";
import type { LaunchRequest } from "../../protocol/launch";
import { parseLaunchConfiguration, requestFor } from "../../runner/launch-configuration";
import { requestForVariant } from "../../runner/service/variants";
import { fillIn } from "./fill-in";
import { findConfiguration } from "./launch-json";

/** The program, its arguments and its folder stay the run's own, since `${file}` or a prompt may have chosen them. */
export async function withPresentConfiguration(request: LaunchRequest): Promise<LaunchRequest> {
  const found = request.configuration && findConfiguration(request.configuration.name, request.configuration.folder);
  if (!found) return request;
  const { program, module, args, cwd, ...settings } = found.configuration;
  const filled = await fillIn({ ...found, configuration: settings });
  // A command's line is read again for the variables that may lead it.
  const own = {
    program: request.script,
    module: request.module,
    command: request.command && (filled.command ?? [request.command]),
  };
  const present = requestFor(parseLaunchConfiguration({ ...filled, ...own, cwd: request.cwd }));
  const variant = variantsOf(filled).find(({ name }) => name === request.label);
  const { python, pythonArgs, env, envFile, engine, ownPackages, testRuns } = variant
    ? requestForVariant(present, variant)
    : present;
  return { ...request, python, pythonArgs, env, envFile, engine, ownPackages, testRuns };
}

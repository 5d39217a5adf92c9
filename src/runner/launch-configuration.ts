// A configuration from launch.json, with the attribute names of debugpy, as a request to the runner.
import { resolve } from "node:path";
import * as v from "valibot";
import { UserError } from "../core/user-error";
import { ENGINE_CHOICES, type LaunchRequest, parseSite } from "../protocol/launch";

const figure = v.optional(v.union([v.string(), v.number()]));
const words = v.union([v.array(v.string()), v.pipe(v.string(), v.transform(splitArguments))]);

const LaunchConfiguration = v.object({
  program: v.optional(v.string()),
  module: v.optional(v.string()),
  args: v.optional(words, []),
  cwd: v.nullish(v.string()),
  env: v.optional(v.record(v.string(), v.nullable(v.string())), {}),
  envFile: v.optional(v.string()),
  python: v.optional(v.string()),
  pythonArgs: v.optional(words),
  ownPackages: v.optional(v.array(v.string())),
  console: v.optional(v.picklist(["integratedTerminal", "internalConsole", "externalTerminal"])),
  justMyCode: v.optional(v.boolean(), true),
  noDebug: v.optional(v.boolean(), false),
  stopOnEntry: v.optional(v.boolean(), false),
  stopOnGrowth: figure,
  stopNearLimit: figure,
  memoryLimit: figure,
  engine: v.optional(v.picklist(ENGINE_CHOICES)),
  step: v.optional(
    v.pipe(
      v.string(),
      v.check((text) => parseSite(text) !== null, "Expected FILE:LINE"),
    ),
  ),
  out: v.optional(v.string()),
});
export type LaunchConfiguration = v.InferOutput<typeof LaunchConfiguration>;

export function parseLaunchConfiguration(json: unknown): LaunchConfiguration {
  const result = v.safeParse(LaunchConfiguration, json);
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw new UserError(
    `"${v.getDotPath(issue)}" in the launch configuration is not valid (${issue.message}). Correct it in launch.json.`,
  );
}

export function requestFor(configuration: LaunchConfiguration): LaunchRequest {
  const { program, module, args, env, envFile, step, python, pythonArgs, engine, ownPackages } = configuration;
  if (!program === !module) {
    throw new UserError(
      `The launch configuration has ${program ? 'both "program" and' : 'neither "program" nor'} "module". Give it one of the two.`,
    );
  }
  const cwd = resolve(configuration.cwd ?? ".");
  const site = step ? parseSite(step) : null;
  return {
    ...(program ? { script: resolve(cwd, program) } : { module }),
    args,
    cwd,
    env,
    envFile: envFile ? resolve(cwd, envFile) : undefined,
    step: site ? { ...site, file: resolve(cwd, site.file) } : undefined,
    python,
    pythonArgs,
    engine,
    ownPackages,
  };
}

/** Quotes group words and nothing else is special, since no shell sees these arguments. */
export function splitArguments(text: string): string[] {
  const words = text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

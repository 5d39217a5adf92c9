// A configuration from launch.json, with the attribute names of debugpy, as a request to the runner.
import { resolve } from "node:path";
import * as v from "valibot";
import { UserError } from "../core/user-error";
import { ENGINE_CHOICES, type LaunchRequest, parseSite } from "../protocol/launch";

const QUOTED = /"([^"]*)"|'([^']*)'/g;
const ASSIGNMENT = /^[A-Za-z_]\w*=/;
/** Pipes, lists, redirections and substitutions, which would otherwise reach the program as arguments. */
const SHELL_SYNTAX = /(?:^|\s)(?:\|\|?|&&?|\d?>>?|<)|;(?=\s|$)|\$[\w({]\w*|`/;

const figure = v.optional(v.union([v.string(), v.number()]));
const words = v.union([v.array(v.string()), v.pipe(v.string(), v.transform(splitArguments))]);

const LaunchConfiguration = v.object({
  program: v.optional(v.string()),
  module: v.optional(v.string()),
  command: v.optional(v.union([v.array(v.string()), v.string()])),
  args: v.optional(words, []),
  cwd: v.nullish(v.string()),
  env: v.optional(v.record(v.string(), v.nullable(v.string())), {}),
  envFile: v.optional(v.string()),
  python: v.optional(v.string()),
  pythonArgs: v.optional(words),
  ownPackages: v.optional(v.array(v.string())),
  testRuns: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1))),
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
  const { program, module, command, args, env, envFile, step, python, pythonArgs, engine, ownPackages, testRuns } =
    configuration;
  const given = (["program", "module", "command"] as const).filter((name) => configuration[name]?.length);
  if (given.length !== 1) {
    const has = given.length > 0 ? `both "${given[0]}" and "${given[1]}"` : 'neither "program", "module" nor "command"';
    throw new UserError(`The launch configuration has ${has}. Give it one of them.`);
  }
  const typed = command?.length ? parseCommand(command) : null;
  if (typed && pythonArgs?.length) {
    throw new UserError('A "command" takes no "pythonArgs". Write them in it, as in "python -X dev job.py".');
  }
  const cwd = resolve(configuration.cwd ?? ".");
  const site = step ? parseSite(step) : null;
  return {
    ...(typed ? { command: typed.command } : program ? { script: resolve(cwd, program) } : { module }),
    args: [...(typed?.args ?? []), ...args],
    cwd,
    env: { ...env, ...typed?.env },
    envFile: envFile ? resolve(cwd, envFile) : undefined,
    step: site ? { ...site, file: resolve(cwd, site.file) } : undefined,
    python,
    pythonArgs,
    engine,
    ownPackages,
    testRuns,
  };
}

/** A line as it is typed in a terminal, or its words. `NAME=value` may lead it. Throws UserError. */
export function parseCommand(line: string | string[]): {
  command: string;
  args: string[];
  env: Record<string, string>;
} {
  const operator = typeof line === "string" && SHELL_SYNTAX.exec(line.replace(QUOTED, "word"))?.[0].trim();
  if (operator) {
    throw new UserError(`No shell runs this command, so ${operator} would not work. Use a script, or sh -c '…'.`);
  }
  const all = typeof line === "string" ? splitArguments(line) : line;
  const start = all.findIndex((word) => !ASSIGNMENT.test(word));
  const command = all[start];
  if (!command) throw new UserError("Name the command to run, such as uv run job.py.");
  const env = Object.fromEntries(all.slice(0, start).map((word) => word.split(/=(.*)/s, 2)));
  return { command, args: all.slice(start + 1), env };
}

/** Quotes group words and nothing else is special, since no shell sees these arguments. */
export function splitArguments(text: string): string[] {
  const words = text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(QUOTED, "$1$2"));
}

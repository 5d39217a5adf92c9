import * as v from "valibot";

export const ENGINE_CHOICES = ["auto", "tracer", "tracemalloc"] as const;
export type EngineChoice = (typeof ENGINE_CHOICES)[number];

/** What to run, and how. It may hold secrets in `env`, so it is never written into a run file. */
export const LaunchRequest = v.object({
  /** Left out, a virtual environment in `cwd` or the Python on PATH is used. */
  python: v.optional(v.string()),
  /** `python` is an editor's default, not named for this program, so a console script keeps its own interpreter. */
  isDefaultPython: v.optional(v.boolean()),
  /** The interpreter's own options, such as `-X dev`. */
  pythonArgs: v.optional(v.array(v.string())),
  /** Whether the interpreter's conda or virtual environment is activated first. By default it is. */
  activate: v.optional(v.boolean()),
  /** Exactly one of `script`, `module` and `command`. */
  script: v.optional(v.string()),
  module: v.optional(v.string()),
  /** A word as it is typed: a script, or an executable whose every Python process is recorded. */
  command: v.optional(v.string()),
  args: v.array(v.string()),
  cwd: v.string(),
  /** Read at each launch, and laid over the runner's own environment. */
  envFile: v.optional(v.string()),
  /** Laid over all of that; null removes a variable. */
  env: v.optional(v.record(v.string(), v.nullable(v.string()))),
  engine: v.optional(v.picklist(ENGINE_CHOICES)),
  /** The loop or function that counts as an iteration. */
  step: v.optional(v.object({ file: v.string(), line: v.number() })),
  /** pytest repeats the tests that it has chosen until this many have run. */
  testRuns: v.optional(v.number()),
  /** A notebook's cell, counted from 1, that is run several times in its place. */
  repeatCell: v.optional(v.object({ cell: v.number(), times: v.number() })),
  /** The URI of the notebook or interactive window whose running kernel was recorded. The runner does not read it. */
  inKernel: v.optional(v.string()),
  /** Installed packages that count as the user's own code, by the name that imports them. */
  ownPackages: v.optional(v.array(v.string())),
  /** A folder that holds guppy3 for this interpreter, outside the user's environment. */
  guppyFolder: v.optional(v.string()),
  /** The variant's name. */
  label: v.optional(v.string()),
  /** The entry of launch.json that the request came from. The runner does not read it. */
  configuration: v.optional(v.object({ name: v.string(), folder: v.optional(v.string()) })),
});
export type LaunchRequest = v.InferOutput<typeof LaunchRequest>;

/** `train.py:42`, as a step is written. Null for anything else. */
export function parseSite(text: string): LaunchRequest["step"] | null {
  const [, file, line] = /^(.+):([1-9]\d*)$/s.exec(text) ?? [];
  return file ? { file, line: Number(line) } : null;
}

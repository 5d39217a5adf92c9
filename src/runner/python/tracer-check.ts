import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Environment } from "./environment";
import { filesOf, type Interpreter } from "./interpreter";
import { type ProbeTarget, probePath, runProbe } from "./probe";
import { ProbeCache } from "./probe-cache";

/** Passed whole to the helper, which knows the other fields. */
const TracerCheck = v.looseObject({
  ok: v.boolean(),
  reason: v.nullish(v.string()),
  environment: v.optional(v.record(v.string(), v.string())),
});
export type TracerCheck = v.InferOutput<typeof TracerCheck>;

/** Whether the tracer is safe in this interpreter. A guest's is loaded late, and stopped again. */
export async function checkTracer(
  target: ProbeTarget,
  interpreter: Interpreter,
  isGuest = false,
): Promise<TracerCheck> {
  const args = isGuest ? ["--guest"] : [];
  const cache = new ProbeCache(target, ["tracer", interpreter.executable, ...args]);
  const known = cache.read();
  if (v.is(TracerCheck, known)) return known;

  const outcome = await runProbe(target, "tracer_check", args);
  if (!("answer" in outcome) || !v.is(TracerCheck, outcome.answer)) {
    // Not remembered: the cause may pass, as a Ctrl-C or a lack of memory does.
    const failure = "failure" in outcome ? outcome.failure : "it gave no answer";
    return { ok: false, reason: `The tracer's self-check failed: ${failure}.` };
  }
  const build = [probePath(target.distFolder, "tracer_check"), ...listTree(join(target.distFolder, "tracer"))];
  // It may be a copy in a cache, which can be cleared.
  const preload = outcome.answer.environment?.LD_PRELOAD;
  cache.write(outcome.answer, [...filesOf(interpreter), ...build, ...(preload ? [preload] : [])]);
  return outcome.answer;
}

/** The variables that the tracer needs in the program, where the user's own preloads are kept behind ours. */
export function tracerVariables(check: TracerCheck, env: Environment): Environment {
  const variables = { ...check.environment };
  if (variables.LD_PRELOAD && env.LD_PRELOAD) variables.LD_PRELOAD += `:${env.LD_PRELOAD}`;
  return variables;
}

/** For a command, whose Pythons check the tracer themselves once they have started, too late to preload it. */
export function uncheckedTracerVariables(distFolder: string, env: Environment): Environment {
  const library = join(distFolder, "tracer", `linux-${process.arch}.so`);
  // LD_PRELOAD splits at spaces and colons, and expands `$`.
  const isPreloadable = process.platform === "linux" && !/[\s:$]/.test(library) && existsSync(library);
  return isPreloadable ? tracerVariables({ ok: true, environment: { LD_PRELOAD: library } }, env) : {};
}

function listTree(folder: string): string[] {
  try {
    return [folder, ...readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name))];
  } catch {
    return [folder];
  }
}

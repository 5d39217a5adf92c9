import * as v from "valibot";
import type { Exit } from "../../core/model/run";
import { runProbe } from "./probe";
import type { Program } from "./program";

const StartFault = v.variant("fault", [
  v.object({ fault: v.literal("syntax"), line: v.nullable(v.number()), message: v.string() }),
  v.object({ fault: v.literal("no module") }),
]);

/**
 * A sentence with the cause and the cure if the program never started, else null.
 * Asked after a failure, so that a sound program does not pay for the check.
 */
export async function explainStartFailure(program: Program, exit: Exit): Promise<string | null> {
  if (!program.python || program.notebook) return null;
  const { target, interpreter } = program.python;
  // Python's status for both faults is 1. Of a process that someone else started, it may be unknown.
  if (exit.cancelled || exit.signal !== null || (exit.code ?? 1) !== 1) return null;
  const { script, module, python } = program.command;
  const outcome = await runProbe(target, "start_check", script ? ["script", script] : ["module", `${module}`]);
  if (!("answer" in outcome) || !v.is(StartFault, outcome.answer)) return null;
  const { answer } = outcome;
  if (answer.fault === "no module") {
    return `${python} has no module named ${module}; install it there, or choose the interpreter that has it.`;
  }
  const place = answer.line ? `${script}:${answer.line}` : script;
  return `${place} has a syntax error for Python ${interpreter.version} (${answer.message}); mend it and run again.`;
}

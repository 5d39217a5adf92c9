// Checks that a notebook can be run, before anything is started or replaced.
import { readFileSync, statSync } from "node:fs";
import * as v from "valibot";
import { UserError } from "../../core/user-error";
import { formatBytes } from "../../core/wording/units";
import { type NotebookCell, parseNotebook } from "../../formats/notebook";
import type { LaunchRequest } from "../../protocol/launch";
import { type ProbeTarget, runProbe } from "../python/probe";
import { reasonFor } from "../store/file-errors";

/** Node holds no longer string than twice this. */
const MOST_BYTES = 256 * 1024 ** 2;

export interface NotebookProgram {
  file: string;
  cells: NotebookCell[];
  /** Indices of cells, in the order that they are run. */
  order: number[];
}

/** Throws UserError. */
export function readNotebook(file: string): ReturnType<typeof parseNotebook> {
  let text: string | null;
  try {
    const facts = statSync(file);
    text = facts.isFile() && facts.size <= MOST_BYTES ? readFileSync(file, "utf8") : null;
  } catch (error) {
    throw new UserError(`Cannot read the notebook ${file}: ${reasonFor(error)}; check the path.`);
  }
  if (text !== null) return parseNotebook(text, file);
  throw new UserError(`${file} is no file of ${formatBytes(MOST_BYTES)} or less; clear the notebook's outputs.`);
}

/** Throws UserError. */
export async function notebookProgram(
  file: string,
  { args, repeatCell }: LaunchRequest,
  target: ProbeTarget,
): Promise<NotebookProgram> {
  if (args.length > 0)
    throw new UserError(`A notebook takes no arguments, but got ${args[0]}; put Leakline's options before its name.`);
  const { cells, language } = readNotebook(file);
  if (!/^i?python/i.test(language))
    throw new UserError(`${file} is a notebook of ${language}; only Python is recorded.`);
  const toRun = [...cells.keys()].filter((at) => {
    const { isCode, text, tags } = cells[at] as NotebookCell;
    return isCode && text.trim() !== "" && !tags.includes("skip-execution");
  });
  if (toRun.length === 0) throw new UserError(`${file} has no cell of code to run.`);
  if (repeatCell && !toRun.includes(repeatCell.cell - 1)) {
    const numbers = toRun.map((at) => at + 1).join(", ");
    throw new UserError(`Cell ${repeatCell.cell} of ${file} has no code to repeat; choose one of ${numbers}.`);
  }
  const outcome = await runProbe(target, "start_check", ["module", "ipykernel_launcher"]);
  if ("answer" in outcome && v.is(v.object({ fault: v.literal("no module") }), outcome.answer)) {
    throw new UserError(
      `${target.python} has no ipykernel, which runs a notebook's cells; install it there with \`pip install ipykernel\`, or choose the interpreter that has it.`,
    );
  }
  const order = toRun.flatMap((at) => Array(at + 1 === repeatCell?.cell ? repeatCell.times : 1).fill(at));
  return { file, cells, order };
}

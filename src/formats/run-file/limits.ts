// Far above what Leakline writes, and each checked before the work that it bounds.
// docs/reference/run-file.md lists them.

import { UserError } from "../../core/user-error";
import { formatBytes, formatCount } from "../../core/wording/units";

/** For all the files of one run together. A run takes a few times its size in memory. */
export const MAX_RUN_BYTES = 1024 ** 3;
export const MAX_LINE_LENGTH = 64 * 1024 ** 2;
export const MAX_HEADER_LENGTH = 8 * 1024 ** 2;
export const MAX_NESTING = 32;
/** An empty list takes three characters in a line, and some fifty bytes once parsed. */
export const MAX_CONTAINERS_IN_LINE = 2_000_000;
export const MAX_DAMAGED_LINES = 100_000;

const SHAPING = /["\\[\]{}]/g;
const CURE = "Copy the file again, or record a new run.";

export function checkLineLength(line: string, lineNumber: number): void {
  if (line.length > MAX_LINE_LENGTH) throw pastLimit(lineNumber, `is over ${formatBytes(MAX_LINE_LENGTH)} long`);
}

/** JSON.parse has no limits of its own, and running out of memory in it ends the process. */
export function checkLineShape(line: string, lineNumber: number): void {
  if (countUpTo(MAX_NESTING + 1, "[", line) + countUpTo(MAX_NESTING + 1, "{", line) <= MAX_NESTING) return;
  let [depth, containers, isInString] = [0, 0, false];
  // A pattern skips the numbers, which are most of a long line, far faster than a loop.
  for (SHAPING.lastIndex = 0; SHAPING.test(line); ) {
    const character = line[SHAPING.lastIndex - 1];
    if (character === "\\") SHAPING.lastIndex++;
    else if (character === '"') isInString = !isInString;
    else if (isInString) continue;
    else if (character === "]" || character === "}") depth--;
    else {
      if (++depth > MAX_NESTING) throw pastLimit(lineNumber, `nests deeper than ${MAX_NESTING} levels`);
      if (++containers > MAX_CONTAINERS_IN_LINE) {
        throw pastLimit(lineNumber, `has over ${formatCount(MAX_CONTAINERS_IN_LINE)} lists and objects`);
      }
    }
  }
}

export function checkDamage(count: number, firstLine: number): void {
  if (count <= MAX_DAMAGED_LINES) return;
  throw new UserError(
    `The run file has over ${formatCount(MAX_DAMAGED_LINES)} damaged lines, from line ${firstLine} on. ${CURE}`,
  );
}

function countUpTo(most: number, character: string, text: string): number {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0 && count < most; at = text.indexOf(character, at + 1)) count++;
  return count;
}

function pastLimit(lineNumber: number, fault: string): UserError {
  return new UserError(`Line ${lineNumber} of the run file ${fault}, which is past Leakline's limit. ${CURE}`);
}

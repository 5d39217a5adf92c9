// Far above what people bring, and low enough that any input is read or refused in seconds.

import { UserError } from "../../core/user-error";
import { formatBytes, formatCount } from "../../core/wording/units";

export const MOST_TEXT_BYTES = 64 * 1024 * 1024;
export const MOST_DUMP_BYTES = 512 * 1024 * 1024;
export const MOST_TEXT_LINES = 2_000_000;
export const MOST_ROWS = 500_000;
export const LONGEST_PATH = 4096;
const MOST_FIGURES = 20_000_000;

export function tooLarge(name: string, limit: number): UserError {
  return new UserError(`${name} is over ${formatBytes(limit)}, the most that Leakline imports. Import a part of it.`);
}

export function checkSeriesSize(lines: number, moments: number): void {
  if (lines * moments <= MOST_FIGURES) return;
  throw new UserError(
    `${formatCount(lines)} lines in ${formatCount(moments)} snapshots are more figures than the ${formatCount(MOST_FIGURES)} that Leakline imports. Import fewer snapshots.`,
  );
}

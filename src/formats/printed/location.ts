// Where a printed path begins. Paths may hold spaces, and a logging prefix may hold a path of its own.
import type { Site } from "../../core/model/stacks";

const LONGEST_PATH = 1000;
/** `/`, `C:\`, `\\server`, `~/`, `./` or `.../`, at the start of a word. */
const ROOT = /(?<=^|[\s:"'`([{=|,>\]])(?:\/(?=[^\s/])|[A-Za-z]:[\\/](?![\\/]\/)|\\\\(?=\w)|(?:~|\.{1,3}|…)[\\/])/g;
/** What a path does not hold, and a prefix ends in: a colon, a bar, a quote or a closing bracket before a space. */
const PREFIX_END = /[:|"`\t]|[\]>,;] | - (?=[^\\/]*$)/g;
const PSEUDO_FILE = /<[^<>]+>(?:\/[^\s<>]+)?$/;

/**
 * The `file:line` that the text ends in. A relative path with spaces is told from the words before it
 * only where the text is known to be a row of a table, which has no prose.
 */
export function locationBefore(text: string, isRow: boolean): (Site & { start: number }) | null {
  const colon = text.lastIndexOf(":");
  const digits = text.slice(colon + 1);
  if (colon <= 0 || !/^\d{1,9}$/.test(digits)) return null;
  const from = Math.max(0, colon - LONGEST_PATH);
  const start = from + pathStart(text.slice(from, colon), isRow);
  return start < colon ? { start, file: text.slice(start, colon), line: Number(digits) } : null;
}

function pathStart(text: string, isRow: boolean): number {
  const pseudo = text.includes(">") ? PSEUDO_FILE.exec(text) : null;
  if (pseudo) return pseudo.index;
  let afterPrefix = 0;
  for (const { 0: mark, index } of text.matchAll(PREFIX_END)) {
    const isDrive = mark === ":" && /(?:^|\W)[A-Za-z]:[\\/]/.test(text.slice(Math.max(0, index - 2), index + 2));
    const isInPath = mark === " - " || mark === ", " ? /[\\/]/.test(text.slice(afterPrefix, index)) : false;
    if (!isDrive && !isInPath) afterPrefix = index + mark.length;
  }
  const rest = text.slice(afterPrefix);
  const root = [...rest.matchAll(ROOT)].findLast((match) => !/[A-Za-z]:$/.test(rest.slice(0, match.index)));
  // In prose, "/tmp/out by train.py" is more often two things than a file name with spaces.
  if (root && (isRow || !/\s[^\\/]*$/.test(rest.slice(root.index)))) return afterPrefix + root.index;
  // "Nautech Systems/app.py" is one path, but "INFO app.py" and "12 app.py" are not.
  const isOnePath =
    isRow && afterPrefix === 0 && /^\s*(?![A-Z]{4,}\b)\p{L}[^\s\\/]*(?: \p{L}[^\s\\/]*)?[\\/]/u.test(rest);
  if (isOnePath) return afterPrefix + rest.search(/\S/);
  const firstSeparator = isRow ? rest.search(/[\\/][^\s\\/]/) : -1;
  const head =
    firstSeparator > 0 && !/^\d+$/.test(rest.charAt(firstSeparator + 1)) ? rest.slice(0, firstSeparator) : rest;
  let start = head.length;
  while (start > 0 && !/[\s([{'=]/.test(head.charAt(start - 1))) start--;
  return afterPrefix + start;
}

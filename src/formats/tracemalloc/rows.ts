// The rows of printed tracemalloc statistics. https://docs.python.org/3/library/tracemalloc.html

import { UserError } from "../../core/user-error";
import { formatCount } from "../../core/wording/units";
import type { PrintedFrame } from "../evidence/evidence";
import { MOST_ROWS } from "../evidence/limits";
import { nameLine, type PrintedLine } from "../printed/lines";
import { locationBefore } from "../printed/location";

/** A rounded figure: the true one is within `error` of it. */
export interface Rounded {
  bytes: number;
  error: number;
}

export interface Row {
  /** Indexes of the lines that it takes up. */
  first: number;
  last: number;
  prefix: string;
  /** Innermost first. */
  frames: PrintedFrame[];
  size: Rounded;
  blocks: number | null;
  /** Since the snapshot that this one was compared to. */
  change: { size: Rounded; blocks: number } | null;
  /** Whether it says that it is the first of a table. */
  opens: boolean;
  hasAverage?: boolean;
}

export interface Rows {
  rows: Row[];
  /** `Total allocated size`, by the index of its line. */
  totals: Map<number, Rounded>;
  /** A sentence for each line that looks like a row and is none. */
  damage: string[];
}

const SIZE = String.raw`[+-]?\d{1,15}(?:\.\d{1,17})? ?(?:[KMGT]i?B|kB|B)\b`;
const COUNT = String.raw`[+-]?(?:\d{1,3}(?:,\d{3}){1,4}|\d{1,15})(?![\w.]|,\d)`;
const spaced = (pattern: string) => new RegExp(pattern.replace(/ (?!\?)/g, String.raw`\s{1,8}`), "y");
const STATISTIC_START = /:\d{1,9}(?=:\s{1,8}size=)/g;
const STATISTIC = spaced(
  String.raw`: size=(${SIZE})(?: \((${SIZE})\))?, count=(${COUNT})(?: \((${COUNT})\))?(?:, average=(${SIZE}))?`,
);
const RANKED = new RegExp(String.raw`#(\d{1,6}):? (.{1,1200}?:\d{1,9}):\s{1,8}(${SIZE})`);
const TOTAL = new RegExp(String.raw`Total allocated size:\s{1,8}(${SIZE})`, "i");
const BLOCKS = new RegExp(String.raw`(?<![\d,])(${COUNT}) memory blocks?:\s{1,8}(${SIZE})`);
const FIGURE = String.raw`-?\d{1,15}(?:\.\d{1,17})?`;
const NEW_BLOCKS = new RegExp(
  String.raw`(?<![\d.-])(${FIGURE}) new KiB (${FIGURE}) total KiB (${COUNT}) new (${COUNT}) total memory blocks`,
);
const TRACEBACK_FRAME = /File "([^"]{1,1000})", line (\d{1,9})(?!\d|, in )/g;
const REPR_PART =
  /(\[?)<Statistic(?:Diff)? traceback=|<Frame filename=(['"])(.{1,1000}?)\2 lineno=(\d{1,9})>|> size=(\d{1,15})(?: \(([+-]\d{1,15})\))? count=(\d{1,15})(?: \(([+-]\d{1,15})\))?>/g;
/** Before Python 3.7, a traceback was printed from its innermost frame. */
const OLD_PYTHON = /python3\.[4-6][\\/]/;

export function readRows(lines: PrintedLine[]): Rows {
  const found: Rows = { rows: [], totals: new Map(), damage: [] };
  const tracebacks = new Map<Row, PrintedFrame[]>();
  const repr = reprReader(found.rows);
  for (const [index, line] of lines.entries()) {
    const { text } = line;
    if (line.number === 0) continue;
    if (found.rows.length > MOST_ROWS) {
      throw new UserError(
        `${nameLine(line)} is past the ${formatCount(MOST_ROWS)} rows that Leakline imports. Import a part.`,
      );
    }
    const previous = found.rows.at(-1);
    if (/<Statistic|<Frame |> size=/.test(text) && repr(text, index)) continue;
    if (text.includes("size=")) readStatistics(line, index, found);
    else if (text.includes('File "')) {
      // Each frame may be followed by its line of source, and a paste may double the line breaks.
      if (!previous || index - previous.last > 4) continue;
      for (const [, file = "", number] of text.matchAll(TRACEBACK_FRAME)) {
        if (!tracebacks.has(previous)) tracebacks.set(previous, []);
        tracebacks.get(previous)?.push({ file, line: Number(number) });
        previous.last = index;
      }
    } else if (text.includes("B")) readRecipe(text.slice(0, 2000), index, found);
  }
  for (const [row, frames] of tracebacks) row.frames = innermostFirst(frames, row.frames[0]);
  for (const row of found.rows.filter((candidate) => candidate.frames.length === 0)) {
    found.damage.push(
      `${nameLine(lines[row.first] as PrintedLine)} counts memory blocks, but no traceback follows it.`,
    );
  }
  return { ...found, rows: found.rows.filter((row) => row.frames.length > 0) };
}

/** `app.py:4: size=57.2 MiB (+28.6 MiB), count=5 (+3), average=11.4 MiB`. A web page may join several on a line. */
function readStatistics(line: PrintedLine, index: number, found: Rows): void {
  const { text } = line;
  const refuse = (cause: string) => found.damage.push(`${nameLine(line)} looks like a tracemalloc row, but ${cause}.`);
  let from = 0;
  for (const start of text.matchAll(STATISTIC_START)) {
    const end = start.index + start[0].length;
    const location = locationBefore(text.slice(from, end), true);
    STATISTIC.lastIndex = end;
    const [whole, size = "", sizeChange, count = "", countChange, average] = STATISTIC.exec(text) ?? [];
    const blocks = toCount(count);
    const rest = whole === undefined ? "" : text.slice(end + whole.length, end + whole.length + 2);
    const isCut = (sizeChange === undefined) !== (countChange === undefined) || (!average && /^[ ,]\S*\d/.test(rest));
    if (!location) return void refuse("it names no file");
    if (whole === undefined || isCut)
      return void refuse("it does not go on as `size=28.6 MiB, count=2, average=14.3 MiB` does");
    if (blocks < 0 || size.startsWith("-")) return void refuse("its size or count is below zero");
    if (!sizeChange && !average && blocks > 0 && rest === "" && found.rows.at(-1)?.hasAverage)
      return void refuse("it is cut short");
    const prefix = from === 0 ? text.slice(0, location.start) : text.slice(from, from + location.start);
    found.rows.push({
      first: index,
      last: index,
      prefix,
      frames: [{ file: location.file, line: location.line }],
      size: sharpen(toSize(size), blocks, average),
      blocks,
      change: sizeChange
        ? { size: sharpenChange(toSize(sizeChange), toCount(countChange), average), blocks: toCount(countChange) }
        : null,
      opens: /#1:? $/.test(prefix),
      hasAverage: average !== undefined,
    });
    from = end + whole.length;
  }
  if (from === 0 && /size=\d[^=]{1,60}count=\d[^=]{1,40}average=/.test(text))
    refuse("no `file:line` comes before its size");
}

/** The two ways of printing that the documentation gives as recipes, and a widely copied diff of the second. */
function readRecipe(text: string, index: number, found: Rows): void {
  const place = { first: index, last: index, change: null };
  const total = TOTAL.exec(text)?.[1];
  if (total) return void found.totals.set(index, toSize(total));
  const ranked = text.includes("#") ? RANKED.exec(text) : null;
  const location = ranked && locationBefore(ranked[2] ?? "", true);
  if (ranked && location) {
    const frames = [{ file: location.file, line: location.line }];
    const prefix = text.slice(0, ranked.index);
    found.rows.push({ ...place, prefix, frames, size: toSize(ranked[3]), blocks: null, opens: ranked[1] === "1" });
    return;
  }
  if (!text.includes("memory block")) return;
  const diff = NEW_BLOCKS.exec(text);
  if (diff) {
    const change = { size: toSize(`${diff[1]} KiB`), blocks: toCount(diff[3]) };
    const figures = { size: toSize(`${diff[2]} KiB`), blocks: toCount(diff[4]), change };
    found.rows.push({ ...place, ...figures, prefix: text.slice(0, diff.index), frames: [], opens: false });
    return;
  }
  const blocks = BLOCKS.exec(text);
  if (!blocks) return;
  const prefix = text.slice(0, blocks.index);
  found.rows.push({ ...place, prefix, frames: [], size: toSize(blocks[2]), blocks: toCount(blocks[1]), opens: false });
}

/** `print(snapshot.statistics(…))`. One statistic may span lines, so the reader keeps its place between them. */
function reprReader(rows: Row[]): (text: string, index: number) => boolean {
  let open: Pick<Row, "first" | "frames" | "opens" | "prefix"> | null = null;
  return (text, index) => {
    let isRepr = false;
    for (const match of text.matchAll(REPR_PART)) {
      const [, bracket, , file, line, size, sizeChange, count, countChange] = match;
      if (bracket !== undefined) {
        open = { first: index, frames: [], opens: bracket === "[", prefix: isRepr ? "" : text.slice(0, match.index) };
      } else if (open && file !== undefined) {
        open.frames.push({ file: file.replace(/\\([\\'"])/g, "$1"), line: Number(line) });
      } else if (open) {
        const change = sizeChange
          ? { size: { bytes: Number(sizeChange), error: 0 }, blocks: Number(countChange ?? 0) }
          : null;
        const figures = { size: { bytes: Number(size), error: 0 }, blocks: Number(count), change };
        rows.push({ ...open, ...figures, last: index, frames: open.frames.reverse() });
        open = null;
      } else continue;
      isRepr = true;
    }
    return isRepr;
  };
}

/** A statistic names the oldest frame of its traceback, which tells in which order the frames were printed. */
function innermostFirst(printed: PrintedFrame[], named: PrintedFrame | undefined): PrintedFrame[] {
  const isNamed = (frame: PrintedFrame | undefined) => frame?.line === named?.line && frame?.file === named?.file;
  const fromInnermost = isNamed(printed.at(-1)) && !isNamed(printed[0]);
  return fromInnermost || printed.some((frame) => OLD_PYTHON.test(frame.file)) ? printed : printed.reverse();
}

function toCount(text = ""): number {
  return Number(text.replaceAll(",", ""));
}

function toSize(text = ""): Rounded {
  const [, digits = "", decimals = "", letter = ""] = /^([+-]?\d+(?:\.(\d+))?) ?([kKMGT]?)/.exec(text) ?? [];
  const unit = letter === "" ? 1 : 1024 ** ("KMGT".indexOf(letter.toUpperCase()) + 1);
  return { bytes: Number(digits) * unit, error: unit === 1 ? 0 : (unit * 10 ** -decimals.length) / 2 };
}

/** Blocks of one size, as most leaks are, give the exact figure behind a rounded one. */
function sharpen(size: Rounded, blocks: number, average: string | undefined): Rounded {
  const each = average === undefined ? null : toSize(average);
  if (!each || each.error > 0 || Math.abs(blocks * each.bytes - size.bytes) > size.error) return size;
  return { bytes: blocks * each.bytes, error: Math.min(2 * size.error, Math.abs(blocks) / 2) };
}

function sharpenChange(change: Rounded, blocks: number, average: string | undefined): Rounded {
  return { bytes: sharpen(change, blocks, average).bytes, error: change.error };
}

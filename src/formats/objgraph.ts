// objgraph's `show_growth()`, `get_new_ids()` and `show_most_common_types()`. It counts objects, and knows no sizes.
import { countersIn } from "./printed/counters";
import { type PrintedLine, squeezed } from "./printed/lines";
import { momentBefore, placeInTime, type TablePlace } from "./printed/moments";
import { NOTHING_READ, type PrintedReading } from "./printed/reading";
import { noLinesNote, typeLines } from "./printed/type-series";

interface Table extends TablePlace {
  /** By type. `change` is since the table before, where one is printed. */
  rows: Map<string, { count: number; change: number | null }>;
}

/** `dict 975`, `dict 975 +12`, or with the old count and the new ids `dict 963 975 +14 +12`. */
const ROW =
  /(?:^|[ :])(?<type>[A-Za-z_][\w.<>]{0,200})(?: \d{1,12}(?= \d+ \+\d+ [+-]))? (?<count>\d{1,12})(?: \+\d{1,12})??(?: (?<change>[+-]\d{1,12}))?$/;
const IN_EVERY_HEAP = /^(?:builtins\.)?(?:function|dict|tuple|wrapper_descriptor)$/;

export function readObjgraphText(lines: PrintedLine[]): PrintedReading {
  const all = readTables(lines).filter(isObjgraphs);
  if (all.length === 0) return NOTHING_READ;
  const { tables, ...timing } = placeInTime(all, lines);
  // The first call counts everything as new, and so has no snapshot before it.
  const hasEarlier = [...(tables[0]?.rows.values() ?? [])].some(({ count, change }) => change && change !== count);
  const start = hasEarlier ? momentBefore(timing.moments) : null;
  const moments = start ? [start, ...timing.moments] : timing.moments;
  const counts = moments.map(() => new Map<string, number>());
  for (const [index, { rows }] of tables.entries()) {
    const at = start ? index + 1 : index;
    for (const [type, { count, change }] of rows) {
      counts[at]?.set(type, count);
      if (change !== null && !counts[at - 1]?.has(type)) counts[at - 1]?.set(type, count - change);
    }
  }
  const totals = counts.map((types) => ({ rows: [...types].map(([type, count]) => ({ type, count, bytes: 0 })) }));
  const notes = [
    noLinesNote("objgraph"),
    "objgraph gives no sizes, and sees only objects that the garbage collector tracks: no strings, bytes or numbers.",
    ...timing.notes,
  ];
  return { process: { moments, lines: typeLines(totals, moments) }, notes, damage: [] };
}

/** A word and a number could be anything, so a table with no changes must list what every heap is full of. */
function isObjgraphs({ rows }: Table): boolean {
  const common = [...rows.keys()].filter((type) => IN_EVERY_HEAP.test(type));
  return common.length >= 2 || [...rows.values()].every(({ change }) => change !== null);
}

/** Nothing heads a table: one ends at any other text, or where a type comes again. */
function readTables(lines: PrintedLine[]): Table[] {
  const tables: Table[] = [];
  let open: Table | null = null;
  let prefixLength = 0;
  for (const [at, line] of lines.entries()) {
    const text = squeezed(line);
    const match = line.number > 0 ? ROW.exec(text) : null;
    const { type = "", count, change } = match?.groups ?? {};
    if (!match || (!change && countersIn(match[0]).size > 0)) {
      if (text.length > prefixLength + 1) open = null;
      continue;
    }
    if (!open || open.rows.has(type)) {
      open = { first: at, last: at, prefix: text.slice(0, match.index), rows: new Map() };
      tables.push(open);
    }
    open.rows.set(type, { count: Number(count), change: change ? Number(change) : null });
    open.last = at;
    prefixLength = match.index;
  }
  return tables;
}

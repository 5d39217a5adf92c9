// pympler's `summary.print_()` and `SummaryTracker.print_diff()`, which print the same table.
import type { TypeRow } from "./evidence/evidence";
import { ceilingOf } from "./printed/gaps";
import { nameLine, type PrintedLine, squeezed } from "./printed/lines";
import { momentBefore, placeInTime, type TablePlace } from "./printed/moments";
import { NOTHING_READ, type PrintedReading } from "./printed/reading";
import { byType, noLinesNote, runningTotals, typeLines } from "./printed/type-series";

interface Table extends TablePlace {
  rows: TypeRow[];
}

const HEADER = "types | # objects | total size";
const ROW = /^(.+) \| (-?\d{1,15}) \| (-?\d{1,15}(?:\.\d{1,2})?) ([KMGT]?)B$/;
const SCALES = ["", "K", "M", "G", "T"];
/** No heap has a type this small among its largest. */
const SMALL_ROW_BYTES = 10_000;

export function readPymplerText(lines: PrintedLine[]): PrintedReading {
  const { tables: all, damage } = readTables(lines);
  if (all.length === 0) return { ...NOTHING_READ, damage };
  const areChanges = all.some(isChange);
  const { tables, ...timing } = placeInTime(all, lines);
  const start = areChanges ? momentBefore(timing.moments) : null;
  const moments = start ? [start, ...timing.moments] : timing.moments;
  const totals = areChanges
    ? runningTotals(tables.map(({ rows }) => rows)).slice(-moments.length)
    : tables.map(({ rows }) => ({ rows: byType(rows), ceiling: ceilingOf(rows.map(({ bytes }) => bytes)) }));
  const reading = areChanges
    ? "The tables are read as changes, each since the one before, as `print_diff()` prints them."
    : "Each table is read as the whole heap, as `summary.print_()` prints it.";
  const notes = [noLinesNote("pympler"), reading, ...timing.notes];
  return { process: { moments, lines: typeLines(totals, moments) }, notes, damage };
}

/** Nothing marks a diff. It has rows that fall, or tiny rows without the hundreds of classes that every heap has. */
function isChange({ rows }: Table): boolean {
  if (rows.some(({ count, bytes }) => count <= 0 || bytes < 0)) return true;
  const hasClasses = rows.some(({ type, count }) => type === "type" && count >= 100);
  return !hasClasses && rows.some(({ bytes }) => bytes < SMALL_ROW_BYTES);
}

function readTables(lines: PrintedLine[]): { tables: Table[]; damage: string[] } {
  const tables: Table[] = [];
  const damage: string[] = [];
  for (const [at, line] of lines.entries()) {
    if (!line.text.includes("|")) continue;
    const text = squeezed(line);
    const table = tables.at(-1);
    const [, name, count, size, scale = ""] = ROW.exec(text) ?? [];
    if (text.endsWith(HEADER)) tables.push({ first: at, last: at, prefix: text.slice(0, -HEADER.length), rows: [] });
    else if (table && name) {
      const bytes = Number(size) * 1024 ** SCALES.indexOf(scale);
      table.rows.push({ type: typeIn(name, table.prefix), count: Number(count), bytes });
      table.last = at;
    } else if (name) {
      damage.push(`${nameLine(line)} is a row of a pympler table, but no header comes before it.`);
    } else if (table && at - table.last <= 2 && / \| -?\d/.test(text.slice(table.prefix.length))) {
      damage.push(`${nameLine(line)} looks like a row of a pympler table, but its figures do not fit the columns.`);
    }
  }
  return { tables: tables.some(({ rows }) => rows.length > 0) ? tables : [], damage };
}

/** A log's prefix has as many words as the header's. Older releases print `<class 'dict`. */
function typeIn(cell: string, prefix: string): string {
  const name =
    cell
      .split(" ")
      .slice(prefix.split(" ").length - 1)
      .join(" ") || cell;
  return name.replace(/^.*<(?:class|type) '|'>?$/g, "");
}

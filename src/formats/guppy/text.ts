// guppy's tables and reference paths, among other output. guppy knows types and no lines.

import { sum } from "../../core/statistics";
import { formatQuantity } from "../../core/wording/units";
import { type TypeCensus, UNKNOWN_MOMENT } from "../evidence/evidence";
import { ceilingOf } from "../printed/gaps";
import type { PrintedLine } from "../printed/lines";
import { placeInTime } from "../printed/moments";
import type { PrintedReading } from "../printed/reading";
import { byType, noLinesNote, runningTotals, type TypeTable, typeLines } from "../printed/type-series";
import { type GuppyRow, type GuppyTable, readGuppyTables } from "./tables";

const PATH = /(?:^|\s)\d{1,6}: (?:\w{1,40}(?:\(\))?\.)?Root\.(\S.{0,1000})$/;
const SUBSCRIPT = /\[(?:'[^']*'|"[^"]*"|[^\]])*\]?/g;
const BY_KIND = /^(Kind|Type|Class|Module|Dict Owner)/;
const MOST_PATHS = 5;

export function readGuppyText(lines: PrintedLine[]): PrintedReading {
  const { tables: all, damage } = readGuppyTables(lines);
  const paths = referencePaths(lines).map((path) => `guppy found this path to the objects: \`${path}\`.`);
  if (all.length === 0) return { process: paths.length > 0 ? { moments: [], lines: [] } : null, notes: paths, damage };
  const alike = longestSeries(all);
  const { tables, ...timing } = placeInTime(alike, lines);
  const last = tables.at(-1) as GuppyTable;
  const left = all.length - alike.length;
  const notes = [
    noLinesNote("guppy"),
    ...(tables.length > 1 ? ["A type that enters the table may have grown by more than is shown."] : []),
    ...timing.notes,
    ...paths,
    ...(last.difference ? ["The table is the difference of two heaps, so its figures are changes."] : []),
    ...(last.total?.objects === 0 ? ["guppy printed `<Nothing>`: the set has no objects."] : []),
    ...(left > 0
      ? [`${formatQuantity(left, "table")} grouped in another way ${left === 1 ? "is" : "are"} left out.`]
      : []),
  ];
  const moments = tables.length === 1 && last.difference ? [UNKNOWN_MOMENT, UNKNOWN_MOMENT] : timing.moments;
  return { process: { moments, lines: typeLines(toTotals(tables), moments), census: toCensus(last) }, notes, damage };
}

/** Of the groupings that were printed, the one with the most tables; among equals, the first. */
function longestSeries(tables: GuppyTable[]): GuppyTable[] {
  const byForm = new Map<string, GuppyTable[]>();
  for (const table of tables) {
    const form = `${table.grouping} ${table.difference !== null}`;
    if (!byForm.has(form)) byForm.set(form, []);
    byForm.get(form)?.push(table);
  }
  const longest = [...byForm.values()].reduce((best, series) => (series.length > best.length ? series : best));
  // `heap[0]` prints one row of the table before it as a table of its own, and is no later snapshot.
  const isPart = (table: GuppyTable, at: number) =>
    table.rows.length === 1 &&
    longest
      .slice(Math.max(0, at - 10), at)
      .some(({ rows }) => rows.length > 1 && rows.some((row) => row.bytes === table.total?.bytes));
  return longest.filter((table, at) => !isPart(table, at));
}

function toCensus(table: GuppyTable): TypeCensus {
  const rows = byType(table.rows.map((row) => ({ type: labelOf(row, table), count: row.count, bytes: row.bytes })));
  const objects = table.total?.objects ?? table.rows.reduce((sum, row) => sum + row.count, 0);
  return { objects, rows };
}

/** Some groupings print keys and values, which a run file never holds. */
function labelOf({ name }: GuppyRow, { grouping, kind }: GuppyTable): string {
  if (grouping.startsWith("Referrers")) return `objects held by ${name || "nothing"}`;
  if (grouping.startsWith("Referred Via"))
    return `objects reached by ${name.replace(SUBSCRIPT, "[…]").replace(/["']/g, "") || "no name"}`;
  if (grouping.startsWith("Individual Size")) return `objects of ${name} bytes`;
  if (grouping.startsWith("Brief")) return name.split(":")[0] || "objects";
  return kind ?? (BY_KIND.test(grouping) && name ? name : "objects");
}

function toTotals(tables: GuppyTable[]): TypeTable[] {
  const censuses = tables.map((table) => toCensus(table).rows);
  // Differences add up when each is taken against the heap of the one before.
  const addsUp = tables.every(
    ({ difference }, at) => difference && (at === 0 || difference.b === tables[at - 1]?.difference?.a),
  );
  if (addsUp) return runningTotals(censuses).slice(tables.length === 1 ? 0 : 1);
  return tables.map((table, at) => ({ rows: censuses[at] ?? [], ceiling: unlistedAtMost(table) }));
}

/** A kind that is not listed is no larger than the last row, nor than all that the rows leave over. */
function unlistedAtMost({ rows, total, difference, grouping }: GuppyTable): number | undefined {
  if (!total || difference || !BY_KIND.test(grouping)) return undefined;
  const sizes = rows.map(({ bytes }) => bytes);
  return Math.max(0, Math.min(ceilingOf(sizes), total.bytes - sum(sizes)));
}

/** `Root.i0_modules['app'].__dict__['keep'][5]` reads `app.keep[…]`. */
function referencePaths(lines: PrintedLine[]): string[] {
  const paths = new Set<string>();
  for (const { text } of lines) {
    const path = paths.size < MOST_PATHS && text.includes("Root.") ? PATH.exec(text.slice(0, 2000))?.[1] : undefined;
    const named = path
      ?.replace(/^i\d+_modules\['([\w.]+)'\]/, "$1")
      .replace(/\.(?:__dict__|f_globals|f_locals)\['(\w+)'\]/g, ".$1");
    if (named) paths.add(named.replace(SUBSCRIPT, "[…]").replaceAll("`", ""));
  }
  return [...paths];
}

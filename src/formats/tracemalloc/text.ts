// Printed tracemalloc statistics and diffs, among other output.
import { formatQuantity } from "../../core/wording/units";
import type { PrintedLine } from "../printed/lines";
import { placeInTime } from "../printed/moments";
import type { PrintedReading } from "../printed/reading";
import { withoutOwnMemory } from "./own-memory";
import { readRows } from "./rows";
import { toSeries } from "./series";
import { formOf, stackKey, type Table, toTables } from "./tables";

export function readTracemallocText(lines: PrintedLine[]): PrintedReading {
  const rows = readRows(lines);
  const all = toTables(rows, lines);
  if (all.length === 0) return { process: null, notes: [], damage: rows.damage };
  const alike = longestSeries(all);
  const { tables, ...timing } = placeInTime(alike, lines);
  const series = toSeries(tables, timing.moments);
  const own = withoutOwnMemory(series.lines);
  const left = all.length - alike.length;
  const notes = [
    "Printed statistics are rounded and list only the largest lines, and tracemalloc does not see native memory.",
    ...timing.notes,
    ...own.notes,
    tables.length === 1 && formOf(tables[0]?.rows ?? []).isDiff && "The table is one diff, so its figures are changes.",
    series.hasGaps &&
      "Where a line is missing from a table, its figure is carried over from the tables that have it, up to the size of the last row.",
    left > 0 &&
      `${formatQuantity(left, "table")} in another form ${left === 1 ? "is" : "are"} left out, so that no memory counts twice.`,
    tables.some(repeatsLines) &&
      'These statistics are grouped by traceback, which prints the oldest frame: each line is a caller, not the line that allocates. Group by "lineno" to see that.',
    tables.some(looksCumulative) &&
      "Several of the largest lines have the same size. If they were printed with `cumulative=True`, callers repeat the memory of the lines that they call, and the figures must not be added up.",
    !formOf(tables[0]?.rows ?? []).byLine &&
      'These statistics are grouped by file, so no line is known. Group by "lineno" to see lines.',
  ];
  const process = { moments: series.moments, lines: own.lines };
  return { process, notes: notes.filter((note) => typeof note === "string"), damage: rows.damage };
}

/** Of the forms that were printed, the one with the most tables; among equals, the one that says the most. */
function longestSeries(tables: Table[]): Table[] {
  const byRank = new Map<number, Table[]>();
  for (const table of tables) {
    const { byLine, isDiff, isTracebacks, hasCounts } = formOf(table.rows);
    const rank = [byLine, isDiff, !isTracebacks, hasCounts].reduce((bits, merit) => 2 * bits + Number(merit), 0);
    if (!byRank.has(rank)) byRank.set(rank, []);
    byRank.get(rank)?.push(table);
  }
  return [...byRank].sort(([rankA, a], [rankB, b]) => b.length - a.length || rankB - rankA)[0]?.[1] ?? [];
}

function repeatsLines(table: Table): boolean {
  return new Set(table.rows.map(stackKey)).size < table.rows.length;
}

/** Cumulative output has no mark of its own; but a call chain shows as a run of nearly equal rows at the top. */
function looksCumulative({ rows }: Table): boolean {
  const [first, , third] = rows;
  if (!first || !third || rows.some((row) => row.frames.length > 1)) return false;
  const size = (row: typeof first) => Math.abs((row.change?.size ?? row.size).bytes);
  return size(first) > 1024 && Math.abs(size(first) - size(third)) <= 0.01 * size(first);
}

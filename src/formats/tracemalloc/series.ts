// Turns tables into a series of live memory for each line.
import type { EvidenceLine, Moment, PrintedFrame } from "../evidence/evidence";
import { checkSeriesSize } from "../evidence/limits";
import { ceilingOf, fillGaps, type KnownFigures } from "../printed/gaps";
import { momentBefore } from "../printed/moments";
import type { Rounded, Row } from "./rows";
import { stackKey, type Table } from "./tables";

/** What the diffs were taken against. */
type Reference = "previous" | "first" | "unknown";

export interface Series {
  moments: Moment[];
  lines: EvidenceLine[];
  hasGaps: boolean;
}

const OTHER_LINES: PrintedFrame = { file: "<lines not listed>", line: 0 };

export function toSeries(tables: Table[], printedAt: Moment[]): Series {
  const byStack = rowsByStack(tables);
  checkSeriesSize(byStack.length, tables.length);
  const isDiff = Boolean(tables[0]?.rows[0]?.change);
  const isLoneDiff = isDiff && tables.length === 1;
  const reference = isLoneDiff ? "previous" : isDiff ? referenceOf(byStack) : "unknown";
  const start = reference === "unknown" ? null : momentBefore(printedAt);
  const moments = start ? [start, ...printedAt] : printedAt;
  const shift = start ? 1 : 0;
  const ceilings = isDiff ? [] : tables.map(({ rows }) => ceilingOf(rows.map(({ size }) => size.bytes)));
  // One diff is printed for what changed, which the memory that was there all along would hide.
  const shown = (figures: number[]) => (isLoneDiff ? figures.map((figure) => figure - Math.min(...figures)) : figures);
  let hasGaps = false;
  const lines = byStack.map((rows): EvidenceLine => {
    const known = knownFigures(rows, reference, shift);
    hasGaps ||= known.bytes.size < moments.length;
    const { bytes, blocks } = fillGaps(known, moments, ceilings);
    const [row] = rows.values();
    return { frames: row?.frames ?? [], memory: "python", bytes: shown(bytes), blocks: shown(blocks) };
  });
  if (!isDiff && tables.every((table) => table.total)) lines.push(remainder(tables, lines));
  return { moments, lines, hasGaps };
}

/** For each stack, its row by the index of the table. Rows that print alike are added up. */
function rowsByStack(tables: Table[]): Map<number, Row>[] {
  const byStack = new Map<string, Map<number, Row>>();
  for (const [index, table] of tables.entries()) {
    for (const row of table.rows) {
      const key = stackKey(row);
      const rows = byStack.get(key) ?? new Map<number, Row>();
      const twin = rows.get(index);
      byStack.set(key, rows.set(index, twin ? addRows(twin, row) : row));
    }
  }
  return [...byStack.values()];
}

function addRows(a: Row, b: Row): Row {
  const add = (x: Rounded, y: Rounded) => ({ bytes: x.bytes + y.bytes, error: x.error + y.error });
  const change = a.change &&
    b.change && { size: add(a.change.size, b.change.size), blocks: a.change.blocks + b.change.blocks };
  return { ...a, size: add(a.size, b.size), blocks: (a.blocks ?? 0) + (b.blocks ?? 0), change };
}

/** The figures of the snapshot that a row was compared to. */
function compared(row: Row): { size: Rounded; blocks: number } {
  if (!row.change) return { size: { bytes: 0, error: 0 }, blocks: 0 };
  const { size, blocks } = row.change;
  const count = (row.blocks ?? 0) - blocks;
  const bytes = count === 0 ? 0 : Math.max(0, row.size.bytes - size.bytes);
  return { size: { bytes, error: row.size.error + size.error }, blocks: count };
}

function agree(a: { size: Rounded; blocks: number | null }, b: { size: Rounded; blocks: number | null }): boolean {
  return a.blocks === b.blocks && Math.abs(a.size.bytes - b.size.bytes) <= a.size.error + b.size.error;
}

function referenceOf(byStack: Map<number, Row>[]): Reference {
  const votes = { previous: 0, first: 0, unknown: 0 };
  for (const rows of byStack) {
    for (const [index, row] of rows) {
      const before = rows.get(index - 1);
      if (!before) continue;
      const [isPrevious, isFirst] = [agree(compared(row), before), agree(compared(row), compared(before))];
      if (!isPrevious || !isFirst) votes[isPrevious ? "previous" : isFirst ? "first" : "unknown"]++;
    }
  }
  if (votes.previous > Math.max(votes.first, votes.unknown)) return "previous";
  return votes.first > Math.max(votes.previous, votes.unknown) ? "first" : "unknown";
}

/** By the index of the moment. A diff also gives the figures of the snapshot that it was taken against. */
function knownFigures(rows: Map<number, Row>, reference: Reference, shift: number): KnownFigures {
  const bytes = new Map<number, number>();
  const blocks = new Map<number, number>();
  for (const [index, row] of rows) {
    const at = index + shift;
    const against = reference === "previous" ? at - 1 : reference === "first" ? shift - 1 : null;
    if (against !== null && !bytes.has(against)) {
      bytes.set(against, compared(row).size.bytes);
      blocks.set(against, compared(row).blocks);
    }
    // `57.2 MiB (+13.1 KiB)`: the change has digits that the size has lost.
    const base = against === null ? undefined : bytes.get(against);
    const summed = base !== undefined && row.change ? base + row.change.size.bytes : Number.NaN;
    const isSharper = row.change && row.change.size.error < row.size.error;
    bytes.set(at, isSharper && Math.abs(summed - row.size.bytes) <= 2 * row.size.error ? summed : row.size.bytes);
    blocks.set(at, row.blocks ?? 0);
  }
  bytes.delete(-1);
  blocks.delete(-1);
  return { bytes, blocks };
}

/** Growth that is spread over lines too small to be listed shows only in the printed total. */
function remainder(tables: Table[], lines: EvidenceLine[]): EvidenceLine {
  const bytes = tables.map((table, at) => {
    const listed = lines.reduce((sum, line) => sum + (line.bytes[at] ?? 0), 0);
    return Math.max(0, (table.total?.bytes ?? 0) - listed);
  });
  return { frames: [OTHER_LINES], memory: "python", bytes, blocks: tables.map(() => 0) };
}

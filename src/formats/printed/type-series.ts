// guppy, pympler and objgraph count objects by type and know no lines. Each type becomes a line of its own.
import type { EvidenceLine, Moment, TypeRow } from "../evidence/evidence";
import { checkSeriesSize } from "../evidence/limits";
import { fillGaps, type KnownFigures } from "./gaps";

export interface TypeTable {
  /** One for each type. */
  rows: TypeRow[];
  /** The most bytes that a type can have and not be listed; left out where that is not known. */
  ceiling?: number;
}

/** There is a table for each moment. */
export function typeLines(tables: TypeTable[], moments: Moment[]): EvidenceLine[] {
  const types = new Map<string, KnownFigures>();
  for (const [at, { rows }] of tables.entries()) {
    for (const { type, count, bytes } of rows) {
      const known = types.get(type) ?? { bytes: new Map(), blocks: new Map() };
      known.bytes.set(at, bytes);
      known.blocks.set(at, count);
      types.set(type, known);
    }
  }
  checkSeriesSize(types.size, moments.length);
  const ceilings = tables.map(({ ceiling }) => ceiling ?? Number.POSITIVE_INFINITY);
  return [...types].map(([type, known]) => {
    const { bytes, blocks } = fillGaps(known, moments, ceilings);
    const file = type.startsWith("objects") ? `<${type}>` : `<${type} objects>`;
    return { frames: [{ file, line: 0 }], memory: "python", bytes: notBelowZero(bytes), blocks: notBelowZero(blocks) };
  });
}

/** Tables of changes, each since the one before, as totals. The first is the start, where every type is at zero. */
export function runningTotals(changes: TypeRow[][]): TypeTable[] {
  const totals = new Map(changes.flat().map(({ type }) => [type, { type, count: 0, bytes: 0 }]));
  checkSeriesSize(totals.size, changes.length);
  return [[], ...changes].map((rows) => {
    for (const row of rows) addTo(totals, row);
    return { rows: [...totals.values()] };
  });
}

/** Rows that name one type, added up. */
export function byType(rows: TypeRow[]): TypeRow[] {
  const totals = new Map<string, TypeRow>();
  for (const row of rows) addTo(totals, row);
  return [...totals.values()];
}

export function noLinesNote(tool: string): string {
  return `${tool} counts objects and does not know where they were made. Profile the program to find their lines.`;
}

function addTo(totals: Map<string, TypeRow>, { type, count, bytes }: TypeRow): void {
  const before = totals.get(type) ?? { count: 0, bytes: 0 };
  totals.set(type, { type, count: before.count + count, bytes: before.bytes + bytes });
}

/** What a difference takes away was there before it. */
function notBelowZero(series: number[]): number[] {
  const lowest = series.reduce((least, value) => Math.min(least, value), 0);
  return series.map((value) => value - lowest);
}

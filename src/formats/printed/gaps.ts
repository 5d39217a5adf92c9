// A table lists only its largest rows, so a row that it lacks is unknown there, not zero.
import type { Moment } from "../evidence/evidence";

/** With fewer figures, a straight line drawn between them would be all the evidence of a steady leak. */
const ENOUGH_TO_INTERPOLATE = 3;

/** The figures that were printed for one row, by the index of the moment. */
export interface KnownFigures {
  bytes: Map<number, number>;
  blocks: Map<number, number>;
}

/**
 * A figure at every moment, which claims no change beyond what was printed. `ceilings` has, for each moment, the most
 * bytes that a row can have and not be listed: a row that enters a table has grown by at least its lead over that.
 */
export function fillGaps(known: KnownFigures, moments: Moment[], ceilings: number[] = []) {
  const [bytes, blocks] = [new Map(known.bytes), new Map(known.blocks)];
  const places = [...bytes.keys()].sort((a, b) => a - b);
  const [first = 0, last = 0] = [places[0], places.at(-1)];
  for (const [listed, unlisted] of [
    [first, first - 1],
    [last, last + 1],
  ] as const) {
    const [size = 0, ceiling = size] = [bytes.get(listed), ceilings[unlisted]];
    if (ceiling >= size) continue;
    bytes.set(unlisted, ceiling);
    blocks.set(unlisted, ((blocks.get(listed) ?? 0) * ceiling) / size);
  }
  const mayInterpolate = places.length >= ENOUGH_TO_INTERPOLATE;
  return { bytes: carried(bytes, moments, mayInterpolate), blocks: carried(blocks, moments, mayInterpolate) };
}

/** The size of the last row, if the table is in order of size. */
export function ceilingOf(sizes: number[]): number {
  const isSorted = sizes.every((size, at) => size <= (sizes[at - 1] ?? size));
  return (isSorted ? sizes.at(-1) : undefined) ?? Number.POSITIVE_INFINITY;
}

function carried(known: Map<number, number>, moments: Moment[], mayInterpolate: boolean): number[] {
  const places = [...known.keys()].sort((a, b) => a - b);
  const position = (at: number) => moments[at]?.iteration ?? moments[at]?.time ?? at;
  const valueAt = (at: number) => known.get(at) ?? 0;
  let next = 0;
  return moments.map((_, at) => {
    if ((places[next] ?? at) < at) next++;
    const [from, to] = [places[next - 1], places[next]];
    if (to === at || from === undefined) return valueAt(to ?? at);
    if (to === undefined || !mayInterpolate) return valueAt(from);
    const share = (position(at) - position(from)) / (position(to) - position(from));
    return valueAt(from) + share * (valueAt(to) - valueAt(from));
  });
}

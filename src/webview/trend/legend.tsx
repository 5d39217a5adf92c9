import { formatByteChange, formatBytes } from "../../core/wording/units";
import { nearest } from "./axis";
import { PENS } from "./pens";
import { indexOfHighest, type Pen, type Series } from "./series";

export function PenSample({ pen }: { pen: Pen }) {
  const { width, dash, dot } = PENS[pen];
  return (
    <svg class="pen" viewBox="0 0 18 8" aria-hidden="true">
      {dot ? (
        <circle cx="13" cy="4" r="4" fill={`var(--pen-${pen})`} />
      ) : (
        <path d="M0 4h18" stroke={`var(--pen-${pen})`} stroke-width={width} stroke-dasharray={dash.join(" ")} />
      )}
    </svg>
  );
}

/** A curve's value at the cursor, or with no cursor its last. A dash where the curve does not reach. */
export function readSeries({ pen, positions, values }: Series, cursor: number | null, signed: boolean): string {
  if (cursor !== null && !PENS[pen].dot && cursor > (positions.at(-1) ?? 0)) return "–";
  const atCursor = cursor === null ? values.length - 1 : nearest(positions, cursor);
  const value = values[PENS[pen].dot ? indexOfHighest(values) : atCursor];
  if (typeof value !== "number") return "–";
  return signed ? formatByteChange(value) : formatBytes(value);
}

export function LegendEntry({ series, value }: { series: Series; value: string }) {
  return (
    <span class="legend-entry">
      <PenSample pen={series.pen} />
      <span class="legend-label">{series.label}</span> <b>{value}</b>
    </span>
  );
}

// Lays the phases out in rows, so that a phase lies beneath the one that it runs in.
import type { PhaseSpan } from "../../core/model/phase";

const MOST_ROWS = 4;
/** A narrower share of the chart could hold no name. */
const NARROWEST = 0.02;

/** `wanted` is shown however brief it is. */
export function phaseRows(spans: PhaseSpan[], end: number, wanted: string | null): PhaseSpan[][] {
  const lengthOf = ({ startTime, endTime }: PhaseSpan) => endTime - startTime;
  const visible = spans.filter((span) => span.phase === wanted || lengthOf(span) >= NARROWEST * end);
  const rows: PhaseSpan[][] = [];
  for (const span of visible.toSorted((a, b) => lengthOf(b) - lengthOf(a))) {
    const row = rows.find((taken) =>
      taken.every((other) => other.endTime <= span.startTime || other.startTime >= span.endTime),
    );
    if (row) row.push(span);
    else if (rows.length < MOST_ROWS || span.phase === wanted) rows.push([span]);
  }
  return rows;
}

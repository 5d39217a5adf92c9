// When each phase ran, beneath a chart by time.
import type { Analysis } from "../../core/model/charts";
import type { PhaseSummary } from "../../core/model/phase";
import type { Finding } from "../../core/model/report";
import { formatMoment } from "./axis";
import { phaseRows } from "./phase-rows";

const ROW_HEIGHT = 20;

interface PhaseStripProps {
  analysis: Analysis;
  /** The time at the chart's right edge. */
  end: number;
  selected: Finding | null;
}

export function PhaseStrip({ analysis: { report, charts }, end, selected }: PhaseStripProps) {
  const names = new Map(report.phases.filter(({ kind }) => kind !== "time").map((phase) => [phase.id, labelOf(phase)]));
  const spans = charts.spans.filter(({ phase, startTime }) => names.has(phase) && startTime < end);
  const rows = phaseRows(spans, end, selected?.phase ?? null);
  if (rows.length === 0) return null;
  const percent = (time: number) => `${(100 * time) / end}%`;
  return (
    <ul class="phase-strip" aria-label="Phases" style={{ height: `${rows.length * ROW_HEIGHT}px` }}>
      {rows.flatMap((row, depth) =>
        row.map(({ phase, startTime, endTime }) => (
          <li
            key={`${phase} ${startTime}`}
            class={phase === selected?.phase ? "selected" : undefined}
            title={`${names.get(phase)}, from ${formatMoment(startTime)} to ${formatMoment(endTime)}`}
            style={{
              top: `${depth * ROW_HEIGHT}px`,
              left: percent(startTime),
              width: percent(Math.min(endTime, end) - startTime),
            }}
          >
            {names.get(phase)}
          </li>
        )),
      )}
    </ul>
  );
}

/** A short bar shows only the start of its label, and a stage is best known by its function. */
function labelOf({ kind, name, function: holder }: PhaseSummary): string {
  return kind === "loop" && holder && holder !== "<module>" ? `${holder}: ${name}` : name;
}

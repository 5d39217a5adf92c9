// Where a run's snapshots lie along the chart.
import type { Comparison } from "../../core/comparison/changes";
import type { Analysis, Timeline } from "../../core/model/charts";
import { mainPhaseOf, peakLeads } from "../../core/wording/overview";
import { formatCount, formatDuration } from "../../core/wording/units";

export type AxisKind = "iteration" | "time" | "snapshot";

export interface Axis {
  kind: AxisKind;
  /** Strictly rising. */
  positions: number[];
  /** For each position, its snapshot's index in the timeline. */
  snapshots: number[];
}

export const AXIS_NAMES: Record<AxisKind, string> = { iteration: "Iterations", time: "Time", snapshot: "Snapshots" };

/** One phase's iterations cannot show what happened outside it: a spike, a leak in another phase, or later stages. */
export function fittingAxis({ report, charts }: Analysis, comparison?: Comparison): "iteration" | "time" {
  // Only a chart by time is marked by cell.
  if (report.notebook) return "time";
  const growing = report.findings.filter(({ trend }) => trend === "leak" || trend === "undecided");
  const inSeveralPhases = new Set(growing.map(({ phase }) => phase)).size > 1;
  const mainEnd = charts.spans.findLast(({ phase }) => phase === mainPhaseOf(report)?.id)?.endTime ?? Infinity;
  const goesOn = charts.spans.some(({ startTime, endTime }) => startTime >= mainEnd && endTime > 2 * mainEnd);
  return inSeveralPhases || goesOn || peakLeads(report) || comparison?.loopsDiffer ? "time" : "iteration";
}

/** How many snapshots a key moves, on an axis whose last index is `last`. */
export function stepOfKey({ key, altKey, ctrlKey, metaKey }: KeyboardEvent, last: number): number | undefined {
  if (altKey || ctrlKey || metaKey) return undefined;
  const page = Math.ceil(last / 10);
  const steps: Record<string, number> = {
    ArrowLeft: -1,
    ArrowDown: -1,
    ArrowRight: 1,
    ArrowUp: 1,
    PageDown: -page,
    PageUp: page,
    Home: -last,
    End: last,
  };
  return steps[key];
}

export function axisFor(timeline: Timeline, wanted: "iteration" | "time"): Axis {
  const byIteration = axisOfKind(timeline, "iteration");
  if (byIteration && (wanted === "iteration" || !timeline.timed)) return byIteration;
  return axisOfKind(timeline, "time") ?? numberedAxis(timeline);
}

/** Null where the run lacks that measure. */
export function axisOfKind(timeline: Timeline, kind: AxisKind): Axis | null {
  if (kind === "snapshot") return numberedAxis(timeline);
  if (kind === "time") return timeline.timed ? risingAxis(kind, timeline.times) : null;
  const axis = risingAxis(kind, timeline.iterations ?? []);
  // Nothing records the moment that a loop begins: a snapshot at iteration 0 may be from the middle of an import.
  if (timeline.timed && axis.positions[0] === 0 && axis.positions.length > 3) {
    axis.positions.shift();
    axis.snapshots.shift();
  }
  return axis.positions.length > 1 ? axis : null;
}

function numberedAxis(timeline: Timeline): Axis {
  return risingAxis(
    "snapshot",
    timeline.times.map((_, index) => index + 1),
  );
}

/** Of snapshots that share an iteration the first stands for it, being nearest the boundary; of those at 0, the last. */
function risingAxis(kind: AxisKind, values: number[]): Axis {
  const axis: Axis = { kind, positions: [], snapshots: [] };
  values.forEach((value, index) => {
    if (value > (axis.positions.at(-1) ?? -Infinity)) {
      axis.positions.push(value);
      axis.snapshots.push(index);
    } else if (value === 0) axis.snapshots[0] = index;
  });
  return axis;
}

/** A timeline's series at the axis's positions. */
export function along(axis: Axis, values: number[]): number[] {
  return axis.snapshots.map((snapshot) => values[snapshot] ?? 0);
}

/** The index of the value closest to `target`; 0 when there are none. */
export function nearest(values: number[], target: number): number {
  let best = 0;
  values.forEach((value, index) => {
    if (Math.abs(value - target) < Math.abs((values[best] ?? 0) - target)) best = index;
  });
  return best;
}

/** `iteration 3,000`, `4.5 s`, `snapshot 2`. */
export function describePosition(kind: AxisKind, position: number): string {
  return kind === "time" ? formatMoment(position) : `${kind} ${formatCount(position)}`;
}

/** Finer than `formatDuration`, so that neighbouring snapshots can be told apart: `12.4 s`, `3 min 20 s`. */
export function formatMoment(seconds: number): string {
  if (seconds < 120) return `${Number(seconds.toFixed(seconds < 10 ? 2 : 1))} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  if (whole < 100 * 3600) return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
  return formatDuration(seconds);
}

// Which curves the two charts have.

import { programResident } from "../../core/comparison/range-diff";
import type { Analysis, Timeline } from "../../core/model/charts";
import type { Peak } from "../../core/model/peak";
import type { Finding } from "../../core/model/report";
import { MEMORY_KINDS } from "../../core/model/run";
import type { PanelView } from "../../protocol/panel";
import { findingName, MEMORY_NAMES } from "../wording";
import { type Axis, along, axisOfKind } from "./axis";

/** Each has a colour and a dash pattern of its own. */
export type Pen =
  "python" | "native" | "device" | "finding" | "before" | "finding-before" | "resident" | "pool" | "peak";

export interface Series {
  label: string;
  pen: Pen;
  positions: number[];
  values: (number | null)[];
}

export function indexOfHighest(values: (number | null | undefined)[]): number {
  return values.indexOf(Math.max(...values.map((value) => value ?? -Infinity)));
}

type Baseline = PanelView["baseline"];

/** Growth from the first position on, so that a small leak shows beside a large import. */
export function tracedSeries(
  { report, charts }: Analysis,
  axis: Axis,
  selected: Finding | null,
  baseline: Baseline,
): Series[] {
  const { timeline } = charts;
  const earlierAxis = baseline && earlierAxisOf(baseline, axis);
  const own = selected && charts.findings[selected.id];
  const totals = earlierAxis ? [growth("All traced", "python", axis, tracedTotal(timeline))] : byKind(timeline, axis);
  // The finding's thick curve goes beneath the others, which it often coincides with.
  const series = own ? [growth(findingName(selected), "finding", axis, own), ...totals] : totals;
  if (report.peak?.isNotable && axis.kind === "time") series.push(wayThroughPeak(report.peak, timeline, axis));
  if (earlierAxis) {
    const earlier = baseline.analysis.charts;
    series.push(growth("All traced, before", "before", earlierAxis, tracedTotal(earlier.timeline)));
    const { changes } = baseline.comparison;
    const change = changes.find(({ after }) => after?.id === selected?.id) ?? changes.find(({ after }) => !after);
    const before = change?.before;
    const values = before && earlier.findings[before.id];
    if (values) series.push(growth(`${findingName(before)}, before`, "finding-before", earlierAxis, values));
  }
  return series;
}

export function residentSeries({ charts }: Analysis, axis: Axis, baseline: Baseline): Series[] {
  if (!charts.timeline.resident) return [];
  const total = programResident(charts.timeline.resident);
  const series: Series[] = [
    { label: "This run", pen: "resident", positions: axis.positions, values: along(axis, total) },
  ];
  const earlier = baseline?.analysis.charts.timeline;
  const earlierAxis = baseline && earlierAxisOf(baseline, axis);
  if (earlierAxis && earlier?.resident) {
    const values = along(earlierAxis, programResident(earlier.resident));
    series.push({ label: "Before", pen: "before", positions: earlierAxis.positions, values });
  }
  return series;
}

/** A brief peak lies between two snapshots, where the curves cut straight across. This joins it to both. */
function wayThroughPeak({ time, bytes }: Peak, timeline: Timeline, axis: Axis): Series {
  const totals = along(axis, tracedTotal(timeline));
  const snapshots = axis.positions.map((position, index) => ({ time: position, bytes: totals[index] ?? 0 }));
  const before = snapshots.findLast((each) => each.time < time) ?? [];
  const after = snapshots.find((each) => each.time > time) ?? [];
  const points = [before, { time, bytes }, after].flat();
  return {
    label: "At the peak",
    pen: "peak",
    positions: points.map((point) => point.time),
    values: points.map((point) => point.bytes - (totals[0] ?? 0)),
  };
}

function earlierAxisOf({ analysis, comparison }: NonNullable<Baseline>, { kind }: Axis): Axis | null {
  if (comparison.isAcrossEdits) return null;
  return kind === "iteration" && comparison.loopsDiffer ? null : axisOfKind(analysis.charts.timeline, kind);
}

/** A kind of memory that would lie flat along the axis is left out. */
function byKind({ traced }: Timeline, axis: Axis): Series[] {
  const series = MEMORY_KINDS.map((kind) => growth(MEMORY_NAMES[kind], kind, axis, traced[kind]));
  const reach = ({ values }: Series) => Math.max(...values.map((value) => Math.abs(value ?? 0)));
  const furthest = Math.max(...series.map(reach));
  return series.filter((curve) => (furthest > 0 ? reach(curve) > furthest / 500 : curve.pen === "python"));
}

function tracedTotal({ times, traced }: Timeline): number[] {
  return times.map((_, index) => MEMORY_KINDS.reduce((sum, kind) => sum + (traced[kind][index] ?? 0), 0));
}

function growth(label: string, pen: Pen, axis: Axis, bytes: number[]): Series {
  const values = along(axis, bytes);
  const start = values[0] ?? 0;
  return { label, pen, positions: axis.positions, values: values.map((value) => value - start) };
}

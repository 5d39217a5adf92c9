// Traced and resident memory, one above the other, with one cursor and one selected range.
import { useState } from "preact/hooks";
import type { Analysis } from "../../core/model/charts";
import type { Finding } from "../../core/model/report";
import type { PanelView } from "../../protocol/panel";
import { Choice } from "../controls/choice";
import { Notice } from "../controls/notice";
import { usePanel } from "../panel-context";
import { AXIS_NAMES, type Axis, along, axisOfKind, describePosition, nearest, stepOfKey } from "./axis";
import { LegendEntry, readSeries } from "./legend";
import { MarkList, marksAlong } from "./marks";
import { PhaseStrip } from "./phase-strip";
import { Plot } from "./plot";
import { GUTTERS } from "./plot-options";
import { useRange } from "./range";
import { RangeChanges } from "./range-changes";
import { RangeSliders } from "./range-sliders";
import { residentSeries, type Series, tracedSeries } from "./series";

interface TrendChartProps {
  view: PanelView;
  analysis: Analysis;
  axis: Axis;
  selected: Finding | null;
}

export function TrendChart({ view, analysis, axis, selected }: TrendChartProps) {
  const { state, update } = usePanel();
  const { timeline } = analysis.charts;
  const [range, setRange] = useRange(timeline, axis);
  // A time, as the range is, so that it stays on its snapshot while the run grows.
  const [cursorTime, setCursorTime] = useState<number | null>(null);
  const { positions } = axis;
  const last = positions.length - 1;
  if (last < 1) return view.running ? <Notice kind="info">The chart begins with the second snapshot.</Notice> : null;

  const times = along(axis, timeline.times);
  const point = cursorTime === null ? last : nearest(times, cursorTime);
  const positionOf = (index: number) => positions[index] ?? 0;
  const cursor = cursorTime === null ? null : positionOf(point);
  const traced = tracedSeries(analysis, axis, selected, view.baseline);
  const resident = residentSeries(analysis, axis, view.baseline);
  const switchOf = (series: Series) => `curve ${series.pen}`;
  const isShown = (series: Series) => state.switches[switchOf(series)] ?? true;
  const reach = [positions, ...traced.filter(isShown).map((series) => series.positions)];
  const start = axis.kind === "time" ? 0 : Math.min(...reach.map((all) => all[0] ?? 0));
  const extent: [number, number] = [start, Math.max(...reach.map((all) => all.at(-1) ?? 0))];
  const shared = {
    axis: axis.kind,
    extent,
    cursor,
    range: range && ([positionOf(range[0]), positionOf(range[1])] as [number, number]),
    onCursor: (at: number | null) => setCursorTime(at === null ? null : (times[nearest(positions, at)] ?? null)),
    onRange: (from: number, to: number) => setRange(spanning(nearest(positions, from), nearest(positions, to), last)),
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const step = stepOfKey(event, last);
    if (event.key === "Escape") setRange(null);
    if (step === undefined) return;
    event.preventDefault();
    const next = Math.min(Math.max(point + step, 0), last);
    setCursorTime(times[next] ?? null);
    // As in a text field, the end that the cursor is not on stays where it is.
    const anchor = range?.includes(point) ? range[0] + range[1] - point : point;
    if (event.shiftKey) setRange(anchor === next ? null : [anchor, next]);
  };

  const here = describePosition(axis.kind, positionOf(point));
  const spoken = [
    here,
    ...traced.map((series) => `${series.label} ${readSeries(series, cursor, true)}`),
    ...resident.slice(0, 1).map((series) => `resident memory ${readSeries(series, cursor, false)}`),
  ];
  const origin = axis.kind === "time" ? "the start" : describePosition(axis.kind, positionOf(0));
  const marks = marksAlong(analysis.charts, axis);
  return (
    <section class="trend" style={{ "--plot-left": `${GUTTERS.left}px`, "--plot-right": `${GUTTERS.right}px` }}>
      <h2>
        Traced memory <span class="gist">{cursor === null ? `growth since ${origin}` : `growth at ${here}`}</span>
      </h2>
      <div class="legend">
        {traced.map((series) => (
          <button
            key={series.pen}
            type="button"
            aria-pressed={isShown(series)}
            title={isShown(series) ? "Hide this curve" : "Show this curve"}
            onClick={() => update({ switches: { ...state.switches, [switchOf(series)]: !isShown(series) } })}
          >
            <LegendEntry series={series} value={readSeries(series, cursor, true)} />
          </button>
        ))}
      </div>
      <div
        class="plots"
        role="slider"
        tabIndex={0}
        aria-label="Memory chart. Arrow keys move between snapshots; with Shift they select a range."
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={point}
        aria-valuetext={spoken.join(", ")}
        onKeyDown={onKeyDown}
        onBlur={() => setCursorTime(null)}
      >
        <Plot {...shared} series={traced.filter(isShown)} marks={marks} height={160} signed />
        {resident.length > 0 && (
          <>
            <div class="legend">
              <span class="chart-title">Resident memory</span>
              {resident.map((series) => (
                <LegendEntry
                  key={series.pen}
                  series={resident.length > 1 ? series : { ...series, label: "" }}
                  value={readSeries(series, cursor, false)}
                />
              ))}
            </div>
            <Plot {...shared} series={resident} height={92} />
          </>
        )}
      </div>
      {axis.kind === "time" && <PhaseStrip analysis={analysis} end={extent[1]} selected={selected} />}
      {range && <RangeSliders axis={axis} extent={extent} range={range} onChange={setRange} />}
      <div class="chart-foot">
        {timeline.timed && axisOfKind(timeline, "iteration") ? (
          <Choice
            label="Chart by"
            options={{ iteration: AXIS_NAMES.iteration, time: AXIS_NAMES.time }}
            value={axis.kind === "time" ? "time" : "iteration"}
            onChange={(kind) => update({ axis: kind })}
          />
        ) : (
          <span class="quiet">{AXIS_NAMES[axis.kind]}</span>
        )}
        <button
          type="button"
          class="link"
          aria-expanded={range !== null}
          title={range ? undefined : "Or drag across the chart"}
          onClick={() =>
            setRange(range ? null : spanning(nearest(positions, (positionOf(0) + positionOf(last)) / 2), last, last))
          }
        >
          {range ? "Clear the selection" : "Compare two snapshots"}
        </button>
      </div>
      {view.baseline &&
        !view.baseline.comparison.isAcrossEdits &&
        !traced.some((series) => series.pen === "before") && (
          <p class="quiet">The earlier run was not measured on this axis, so it is not on this chart.</p>
        )}
      {range && <RangeChanges charts={analysis.charts} axis={axis} range={range} />}
      <MarkList marks={marks} />
    </section>
  );
}

/** A drag that stays near one snapshot takes in its neighbour. */
function spanning(from: number, to: number, last: number): [number, number] {
  if (from !== to) return [from, to];
  return to < last ? [from, to + 1] : [from - 1, to];
}

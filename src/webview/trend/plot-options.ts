// How uPlot draws a chart of bytes: its scales, axes and pens, and what we draw over the curves.
import uPlot from "uplot";
import { formatByteChange, formatBytes, formatCount } from "../../core/wording/units";
import type { AxisKind } from "./axis";
import { PENS, themeValue } from "./pens";
import { indexOfHighest, type Series } from "./series";

export interface PlotSpec {
  axis: AxisKind;
  series: Series[];
  height: number;
  /** The values are changes, and carry a sign. */
  signed?: boolean;
  /** The span of the axis, for charts that must line up. */
  extent?: [number, number];
  cursor?: number | null;
  range?: [number, number] | null;
  marks?: { position: number; label: string }[];
  onCursor?(position: number | null): void;
  onRange?(from: number, to: number): void;
}

/** Fixed, so that both charts and all that lies beneath them line up. The left has room for `+1,000 KiB` in a wide font. */
export const GUTTERS = { left: 76, right: 22 };

const BYTE_STEPS = [0, 1, 2, 3, 4].flatMap((unit) =>
  [1, 2, 5, 10, 20, 50, 100, 200].map((n) => n * 1024 ** unit).concat(unit ? 512 * 1024 ** unit : 512),
);
const COUNT_STEPS = Array.from({ length: 15 }, (_, power) => [1, 2, 5].map((n) => n * 10 ** power)).flat();
const TIME_STEPS = [
  ...[0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30],
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * 60),
  ...[1, 2, 3, 6, 12, 24, 48, 120, 240, 480, 1200, 2400, 12000].map((hours) => hours * 3600),
];
/** A few bytes of noise must not fill the chart as if they were growth. */
const LEAST_HEIGHT_BYTES = 2048;
const SHORTEST_DRAG = 4;

/** `current` gives the latest spec, so that a plot lives on through updates that keep its curves and axis. */
export function plotOptions(current: () => PlotSpec, width: number): uPlot.Options {
  const { axis, series, height, signed, onRange } = current();
  const colour = (name: string) => () => themeValue(name);
  const labels = { stroke: colour("--quiet"), font: `11px ${themeValue("--font")}`, ticks: { show: false } };
  const byteTick = (bytes: number) => (signed ? formatByteChange : formatBytes)(bytes).replace(".0 ", " ");
  return {
    width,
    height,
    padding: [10, GUTTERS.right, 0, 0],
    legend: { show: false },
    cursor: { x: false, y: false, points: { show: false }, drag: { x: !!onRange, y: false, setScale: false } },
    scales: {
      x: { time: false, range: (_, min, max) => current().extent ?? [min, max] },
      y: { range: (_, min, max) => [Math.min(0, min ?? 0), Math.max(LEAST_HEIGHT_BYTES, (max ?? 0) * 1.06)] },
    },
    axes: [
      {
        ...labels,
        size: 22,
        gap: 5,
        // Room for the longest label and no more, so that a narrow chart still has several.
        space: (_, _axis, _min, max) => 14 + 7 * Math.max(6, axis === "time" ? 0 : formatCount(max).length),
        grid: { show: false },
        incrs: axis === "time" ? TIME_STEPS : COUNT_STEPS,
        values: (_, ticks, _axis, _space, step) =>
          ticks.map((tick) => (axis === "time" ? timeTick(tick, step) : formatCount(tick))),
      },
      {
        ...labels,
        size: GUTTERS.left,
        space: 24,
        grid: { stroke: colour("--grid"), width: 1 },
        incrs: BYTE_STEPS,
        values: (_, ticks) => ticks.map((tick) => (tick === 0 ? "0" : byteTick(tick))),
      },
    ],
    series: [
      {},
      ...series.map(({ pen }) => ({
        stroke: colour(`--pen-${pen}`),
        fill: PENS[pen].filled ? () => `color-mix(in srgb, ${themeValue(`--pen-${pen}`)} 12%, transparent)` : undefined,
        width: PENS[pen].width,
        dash: PENS[pen].dash.map((length) => length * uPlot.pxRatio),
        spanGaps: true,
        points: {
          show: PENS[pen].dot ?? false,
          filter: (plot: uPlot, index: number) =>
            PENS[pen].dot ? [indexOfHighest([...(plot.data[index] ?? [])])] : null,
          size: 9,
          fill: colour(`--pen-${pen}`),
        },
      })),
    ],
    hooks: {
      draw: [(plot) => drawOverlay(plot, current())],
      // Not the setCursor hook: new data fires it too, which would take the cursor from the keyboard.
      ready: [
        (plot) => {
          const follow = ({ clientX }: MouseEvent) =>
            current().onCursor?.(plot.posToVal(clientX - plot.over.getBoundingClientRect().left, "x"));
          plot.over.addEventListener("mousemove", follow);
          plot.over.addEventListener("mouseleave", () => current().onCursor?.(null));
        },
      ],
      setSelect: [
        (plot) => {
          const { left, width } = plot.select;
          plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
          if (width >= SHORTEST_DRAG) current().onRange?.(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
        },
      ],
    },
  };
}

function timeTick(seconds: number, step: number): string {
  if (step >= 3600) return `${formatCount(seconds / 3600)} h`;
  return step >= 60 ? `${formatCount(seconds / 60)} min` : `${Number(seconds.toFixed(3))} s`;
}

function drawOverlay(plot: uPlot, { range, cursor, marks = [] }: PlotSpec): void {
  const { ctx, bbox } = plot;
  const pixel = uPlot.pxRatio;
  const xOf = (position: number) => Math.round(plot.valToPos(position, "x", true));
  const rule = (position: number, colour: string, dash: number[]) => {
    ctx.strokeStyle = themeValue(colour);
    ctx.setLineDash(dash.map((length) => length * pixel));
    ctx.beginPath();
    ctx.moveTo(xOf(position) + 0.5, bbox.top);
    ctx.lineTo(xOf(position) + 0.5, bbox.top + bbox.height);
    ctx.stroke();
  };
  ctx.save();
  ctx.lineWidth = pixel;
  if (range) {
    ctx.fillStyle = themeValue("--focus");
    ctx.globalAlpha = 0.16;
    ctx.fillRect(xOf(range[0]), bbox.top, xOf(range[1]) - xOf(range[0]), bbox.height);
    ctx.globalAlpha = 1;
    for (const edge of range) rule(edge, "--focus", []);
  }
  ctx.font = `${10 * pixel}px ${themeValue("--font")}`;
  ctx.fillStyle = themeValue("--text");
  ctx.textAlign = "center";
  ctx.textBaseline = "bottom";
  let labelled = -Infinity;
  for (const mark of marks) {
    rule(mark.position, "--quiet", [2, 3]);
    if (xOf(mark.position) - labelled < 18 * pixel) continue;
    labelled = xOf(mark.position);
    ctx.fillText(mark.label, labelled, bbox.top);
  }
  if (typeof cursor === "number") rule(cursor, "--text", []);
  ctx.restore();
}

// A process's lane as SVG paths, in a box that is LANE_WIDTH wide and 1 high.
import type { Lane } from "../../core/model/processes";

export const LANE_WIDTH = 1000;

export type Span = [start: number, end: number];

export function laneX(time: number, [start, end]: Span): number {
  return end > start ? Math.round(Math.min(Math.max((time - start) / (end - start), 0), 1) * LANE_WIDTH) : 0;
}

export function memoryArea({ times, bytes }: Lane, span: Span, mostBytes: number): string {
  if (times.length === 0) return "";
  const points = times.map((time, index) => `${laneX(time, span)} ${height((bytes[index] ?? 0) / mostBytes)}`);
  return `M${laneX(times[0] ?? 0, span)} 1L${points.join("L")}V1z`;
}

/** Bars as high as `shares`, each over the interval that ends at its time. */
export function activityBars({ times, process }: Lane, span: Span, shares: (number | null)[]): string {
  return shares
    .map((share, index) => {
      if (!share) return "";
      const from = laneX(times[index - 1] ?? process.startTime, span);
      return `M${from} 1V${height(share)}H${laneX(times[index] ?? 0, span)}V1z`;
    })
    .join("");
}

/** Shares of the time that was measured, or null where none was. */
export function activityShares({ times, running, waiting, process }: Lane) {
  const seconds = { all: 0, running: 0, waiting: 0 };
  times.forEach((time, index) => {
    const share = running[index];
    if (typeof share !== "number") return;
    const length = time - (times[index - 1] ?? process.startTime);
    seconds.all += length;
    seconds.running += length * share;
    seconds.waiting += length * (waiting[index] ?? 0);
  });
  if (seconds.all <= 0) return null;
  const blocked = Math.max(0, seconds.all - seconds.running - seconds.waiting) / seconds.all;
  const knowsWaiting = waiting.some((share) => share !== null);
  return {
    running: seconds.running / seconds.all,
    waiting: knowsWaiting ? seconds.waiting / seconds.all : null,
    blocked,
  };
}

function height(share: number): number {
  return Number((1 - Math.min(Math.max(share, 0), 1)).toFixed(3));
}

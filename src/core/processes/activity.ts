import type { UsagePoint } from "../model/usage";
import { firstIndexWhere, type Track } from "./tracks";

/** Shares of a stretch of time, which add up to at most 1. The rest was spent blocked. */
export interface Activity {
  running: number;
  /** Ready to run, with no core free. Null where the system does not say. */
  waiting: number | null;
}

/** Over the part of the stretch that readings cover. Null if they cover none of it. */
export function activityBetween({ points }: Track, start: number, end: number): Activity | null {
  const from = Math.max(start, points[0]?.time ?? end);
  const to = Math.min(end, points.at(-1)?.time ?? start);
  if (to <= from) return null;
  const shareOf = (counter: "running" | "waiting") => {
    const [before, after] = [counterAt(points, counter, from), counterAt(points, counter, to)];
    return before === null || after === null ? null : Math.max(0, after - before) / (to - from);
  };
  const [running, waiting] = [shareOf("running"), shareOf("waiting")];
  if (running === null) return null;
  // Several threads can gather more seconds than pass.
  const scale = Math.max(1, running + (waiting ?? 0));
  return { running: running / scale, waiting: waiting === null ? null : waiting / scale };
}

function counterAt(points: UsagePoint[], counter: "running" | "waiting", time: number): number | null {
  const index = firstIndexWhere(points, (point) => point.time >= time);
  const after = points[index];
  if (!after || after.time === time) return after?.[counter] ?? null;
  const before = points[index - 1];
  const [low, high] = [before?.[counter] ?? null, after[counter]];
  if (!before || low === null || high === null) return null;
  return low + ((high - low) * (time - before.time)) / (after.time - before.time);
}

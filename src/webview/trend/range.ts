import type { Timeline } from "../../core/model/charts";
import { usePanel } from "../panel-context";
import { type Axis, along, nearest } from "./axis";

/** Two indexes of an axis's positions, the earlier first. */
export type Range = [from: number, to: number];

export function useRange(timeline: Timeline, axis: Axis): [Range | null, (range: Range | null) => void] {
  const { state, update } = usePanel();
  const times = along(axis, timeline.times);
  const timeOf = (index: number) => times[index] ?? 0;
  return [
    state.range && [nearest(times, state.range[0]), nearest(times, state.range[1])],
    (range) => update({ range: range && [timeOf(Math.min(...range)), timeOf(Math.max(...range))] }),
  ];
}

// Debugger stops, snapshots taken by hand and releases: numbered on the chart, and named beneath it.
import type { Charts } from "../../core/model/charts";
import type { Mark } from "../../core/model/run";
import { useShortList } from "../controls/short-list";
import { type Axis, describePosition, nearest } from "./axis";

interface PlacedMark {
  mark: Mark;
  position: number;
  label: string;
  place: string;
}

export function marksAlong({ marks, timeline }: Charts, axis: Axis): PlacedMark[] {
  const { positions, kind } = axis;
  return marks.map((mark, index) => {
    const snapshot = nearest(timeline.times, mark.time);
    const exact = { time: mark.time, iteration: timeline.iterations?.[snapshot] ?? 0, snapshot: snapshot + 1 }[kind];
    const position = Math.min(Math.max(exact, positions[0] ?? 0), positions.at(-1) ?? 0);
    return { mark, position, label: String(index + 1), place: describePosition(kind, exact) };
  });
}

export function MarkList({ marks }: { marks: PlacedMark[] }) {
  const [shown, more] = useShortList(marks, 3, "marks");
  if (marks.length === 0) return null;
  return (
    <>
      <ol class="marks" aria-label="Marks on the chart">
        {shown.map(({ mark, label, place }) => (
          <li key={label}>
            {mark.label} <span class="quiet">at {place}</span>
            {mark.kind === "release" && <span class="quiet"> (what it gave back does not count as a cure)</span>}
          </li>
        ))}
      </ol>
      {more}
    </>
  );
}

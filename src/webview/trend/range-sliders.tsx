// The ends of the selected range, each right beneath its place on the chart.
import { type Axis, describePosition, nearest, stepOfKey } from "./axis";
import type { Range } from "./range";

interface RangeSlidersProps {
  axis: Axis;
  /** The span of the chart. */
  extent: [number, number];
  range: Range;
  onChange(range: Range): void;
}

export function RangeSliders({ axis, extent, range: [from, to], onChange }: RangeSlidersProps) {
  const { positions, kind } = axis;
  const last = positions.length - 1;
  const slider = (label: string, point: number, moveTo: (point: number) => void) => (
    <div class="range-end">
      <span class="detail" aria-hidden="true">
        {label}
      </span>
      <input
        type="range"
        min={extent[0]}
        max={extent[1]}
        step="any"
        value={positions[point]}
        aria-label={label}
        aria-valuetext={describePosition(kind, positions[point] ?? 0)}
        onInput={(event) => moveTo(nearest(positions, event.currentTarget.valueAsNumber))}
        onKeyDown={(event) => {
          const step = stepOfKey(event, last);
          if (step === undefined) return;
          event.preventDefault();
          moveTo(Math.min(Math.max(point + step, 0), last));
        }}
      />
    </div>
  );
  return (
    <>
      {slider("From", from, (at) => onChange([Math.min(at, last - 1), Math.min(Math.max(to, at + 1), last)]))}
      {slider("To", to, (at) => onChange([Math.max(Math.min(from, at - 1), 0), Math.max(at, 1)]))}
    </>
  );
}

// What the operating system charges the program for, part by part.

import { programResident } from "../../core/comparison/range-diff";
import type { ResidentParts, Timeline } from "../../core/model/charts";
import { formatByteChange, formatBytes } from "../../core/wording/units";
import { Fold } from "../controls/fold";
import { ShareBar } from "../controls/share-bar";
import { type Axis, describePosition } from "../trend/axis";
import { useRange } from "../trend/range";

const PARTS: [part: keyof ResidentParts, name: string, meaning: string][] = [
  ["python", "Python heap", "Python objects that are alive"],
  ["native", "Native, in use", "Held by C and C++ code"],
  ["allocatorKept", "Freed, but kept", "The allocator will use it again; not a leak"],
  ["mappedFiles", "Mapped files", "Libraries and data that the system can drop"],
  ["rest", "The rest", "The interpreter, thread stacks and all that is not traced"],
];

/** At the end of the selected range, or of the chart. */
export function ResidentMemory({ timeline, axis }: { timeline: Timeline; axis: Axis }) {
  const [range] = useRange(timeline, axis);
  const { resident } = timeline;
  if (!resident || axis.positions.length === 0) return null;
  const [from, to] = range ?? [0, axis.positions.length - 1];
  const at = (values: number[], point: number) => values[axis.snapshots[point] ?? 0] ?? 0;
  const place = (point: number) => describePosition(axis.kind, axis.positions[point] ?? 0);
  const program = programResident(resident);
  const total = at(program, to);
  const figures = (values: number[]) => (
    <>
      <td class="figure">{formatBytes(at(values, to))}</td>
      <td class="figure">{formatByteChange(at(values, to) - at(values, from))}</td>
    </>
  );
  return (
    <Fold title="Resident memory" gist={`${formatBytes(total)}, part by part`}>
      <p class="quiet">
        The memory that the program takes up in RAM at {place(to)}, and its change since {place(from)}.
      </p>
      <table aria-label="Parts of resident memory">
        <thead>
          <tr>
            <th>Part</th>
            <th class="figure">Size</th>
            <th class="figure">Change</th>
          </tr>
        </thead>
        <tbody>
          {PARTS.map(([part, name, meaning]) => {
            const values = resident[part];
            return (
              values && (
                <tr key={part}>
                  <td>
                    {name}
                    <div class="detail">{meaning}</div>
                    <ShareBar share={total ? at(values, to) / total : 0} />
                  </td>
                  {figures(values)}
                </tr>
              )
            );
          })}
        </tbody>
        <tfoot>
          <tr>
            <td>The program in all</td>
            {figures(program)}
          </tr>
          <tr class="quiet">
            <td>
              Leakline itself
              <div class="detail">On top of that; left out of the chart</div>
            </td>
            {figures(resident.own)}
          </tr>
        </tfoot>
      </table>
    </Fold>
  );
}

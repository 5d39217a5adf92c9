// The difference between the two snapshots at the ends of the selected range.

import { diffRange, type LineChange } from "../../core/comparison/range-diff";
import type { Charts } from "../../core/model/charts";
import { siteKey } from "../../core/model/stacks";
import { formatByteChange, formatCountChange, formatDuration, formatQuantity } from "../../core/wording/units";
import { useShortList } from "../controls/short-list";
import { SourceLink } from "../controls/source-link";
import { formatByteRate, NO_LINE } from "../wording";
import { type Axis, describePosition } from "./axis";
import type { Range } from "./range";

interface RangeChangesProps {
  charts: Charts;
  axis: Axis;
  range: Range;
}

export function RangeChanges({ charts, axis, range: [from, to] }: RangeChangesProps) {
  const diff = diffRange(charts, axis.snapshots[from] ?? 0, axis.snapshots[to] ?? 0);
  const [lines, more] = useShortList(diff.lines, 6, "changed lines");
  const span = [
    diff.iterations ? formatQuantity(diff.iterations, "iteration") : null,
    diff.seconds === null || axis.kind === "time" ? null : formatDuration(diff.seconds),
  ].filter(Boolean);
  const place = (point: number) => describePosition(axis.kind, axis.positions[point] ?? 0);
  return (
    <div class="range-changes card">
      <h3>
        From {place(from)} to {place(to)} <span class="gist">{span.join(", ")}</span>
      </h3>
      <p class="range-total">
        Traced memory <b>{formatByteChange(diff.tracedBytes)}</b>
        {diff.residentBytes !== null && (
          <>
            , resident memory <b>{formatByteChange(diff.residentBytes)}</b>
          </>
        )}
        .
      </p>
      {(lines.length > 0 || diff.otherBytes !== 0) && (
        <table class="stacking" aria-label="Change by line">
          <thead>
            <tr>
              <th>Line</th>
              <th class="figure">Change</th>
              <th class="figure roomy">Blocks</th>
              {!!diff.iterations && <th class="figure">Per iteration</th>}
            </tr>
          </thead>
          <tbody>
            {lines.map((line) => (
              <LineRow
                key={[line.memory, ...[line.site, line.userSite].map((site) => site && siteKey(site))].join()}
                line={line}
              />
            ))}
            {diff.otherBytes !== 0 && lines.length === diff.lines.length && (
              <tr class="quiet">
                <td>All other lines</td>
                <td class="figure">{formatByteChange(diff.otherBytes)}</td>
                <td class="roomy" />
                {!!diff.iterations && <td />}
              </tr>
            )}
          </tbody>
        </table>
      )}
      {more}
    </div>
  );
}

function LineRow({ line }: { line: LineChange }) {
  const { site, userSite } = line;
  return (
    <tr>
      <td>
        {site ? <SourceLink site={site} /> : NO_LINE}
        {line.memory !== "python" && <span class="quiet"> {line.memory}</span>}
        {site && userSite && siteKey(site) !== siteKey(userSite) && (
          <div class="detail">
            called from <SourceLink site={userSite} />
          </div>
        )}
      </td>
      <td class="figure">{formatByteChange(line.bytes)}</td>
      <td class="figure roomy">{formatCountChange(line.blocks)}</td>
      {line.bytesPerIteration !== null && <td class="figure">{formatByteRate(line.bytesPerIteration)}</td>}
    </tr>
  );
}

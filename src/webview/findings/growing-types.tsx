import type { TypeGrowth } from "../../core/model/holder";
import { formatBytes, formatCount, formatCountChange } from "../../core/wording/units";
import { Fold } from "../controls/fold";
import { Code } from "../controls/prose";
import { useShortList } from "../controls/short-list";

export function GrowingTypes({ types, per }: { types: TypeGrowth[]; per: string }) {
  const [rows, more] = useShortList(types, 8, "growing types");
  if (types.length === 0) return null;
  const hasRates = types.some((row) => row.countPerIteration !== null);
  return (
    <Fold title="Types that grow" gist={types.map((row) => row.type).join(", ")} nested>
      <table aria-label="Types that grow">
        <thead>
          <tr>
            <th>Type</th>
            {hasRates && <th class="figure">Per {per}</th>}
            <th class="figure">Objects</th>
            <th class="figure">Size</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.type}>
              <td>
                <Code text={row.type} />
              </td>
              {hasRates && (
                <td class="figure">
                  {row.countPerIteration === null ? "–" : formatCountChange(row.countPerIteration)}
                </td>
              )}
              <td class="figure">{formatCount(row.count)}</td>
              <td class="figure">{formatBytes(row.bytes)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </Fold>
  );
}

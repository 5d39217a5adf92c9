import type { Census as HeapCensus } from "../../core/model/holder";
import { formatBytes, formatCount, formatQuantity } from "../../core/wording/units";
import { ActionButton } from "../controls/action-button";
import { Fold } from "../controls/fold";
import { Notice } from "../controls/notice";
import { Code } from "../controls/prose";
import { ShareBar } from "../controls/share-bar";
import { useShortList } from "../controls/short-list";

export function Census({ census }: { census: HeapCensus | null }) {
  const [rows, more] = useShortList(census?.rows ?? [], 10, "types");
  if (!census || rows.length === 0) return null;
  const largest = Math.max(1, ...rows.map((row) => row.bytes));
  return (
    <Fold title="Objects by type" gist={formatQuantity(census.objects, "object")}>
      <p class="quiet">
        All that was alive at the last inspection of pid {census.pid}, whether it grows or not, apart from the constants
        of imported code. Counted by{" "}
        {census.method === "guppy" ? "guppy3" : "following the garbage collector’s references"}.
      </p>
      {census.cutShort === "enough" && (
        <Notice kind="info">
          The walk ended once it had found what grows, so these figures cover part of the heap. “Inspect now” counts all
          of it.
        </Notice>
      )}
      {census.cutShort && census.cutShort !== "enough" && (
        <Notice kind="warning">The count reached its limit on {census.cutShort}, so these figures are too low.</Notice>
      )}
      <table aria-label="Objects by type">
        <thead>
          <tr>
            <th>Type</th>
            <th class="figure">Objects</th>
            <th class="figure">Size</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>
              <td>
                <Code text={row.type} />
                <ShareBar share={row.bytes / largest} />
              </td>
              <td class="figure">{formatCount(row.count)}</td>
              <td class="figure">{formatBytes(row.bytes)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
      <div class="actions">{census.method === "gc" && <ActionButton action="installGuppy" />}</div>
    </Fold>
  );
}

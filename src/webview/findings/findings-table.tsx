import type { Analysis } from "../../core/model/charts";
import type { Finding } from "../../core/model/report";
import { mainSiteOf } from "../../core/wording/finding-names";
import { amountOf, isBareImport, phaseOf } from "../../core/wording/overview";
import { formatQuantity } from "../../core/wording/units";
import { useShortList } from "../controls/short-list";
import { SourceLink } from "../controls/source-link";
import { usePanel } from "../panel-context";
import { type Axis, along } from "../trend/axis";
import type { Sort } from "../view-state";
import { findingName, MEMORY_NAMES, rateCell, rateHeading, trendMeaning, trendName } from "../wording";
import { nextSort, sortFindings } from "./sort-findings";
import { Sparkline } from "./sparkline";

interface FindingsTableProps {
  analysis: Analysis;
  axis: Axis;
  selected: Finding | null;
}

export function FindingsTable({ analysis: { report, charts }, axis, selected }: FindingsTableProps) {
  const { state, update, post } = usePanel();
  const sorted = sortFindings(report.findings, state.sort);
  const [first, more] = useShortList(sorted, 6, "findings");
  if (sorted.length === 0) return null;
  const rows = sorted.filter((finding, index) => index < first.length || finding === selected);
  const rates = rateHeading(sorted);
  const namesPhases = new Set(sorted.flatMap(({ phase }) => phase ?? [])).size > 1;

  return (
    <section>
      <h2>Findings</h2>
      <table class="findings stacking" aria-label="Findings">
        <thead>
          <tr>
            <SortHeading column="line" label="Line" />
            <SortHeading column="trend" label="Trend" />
            {rates && <SortHeading column="rate" label={rates} figure />}
            <SortHeading column="total" label="In all" figure />
          </tr>
        </thead>
        <tbody>
          {rows.map((finding) => {
            const site = isBareImport(finding) ? null : mainSiteOf(finding);
            const select = () => update({ finding: finding.id });
            const open = () => site && post?.({ type: "openSource", file: site.file, line: site.line });
            const values = charts.findings[finding.id];
            const facts = [
              namesPhases && phaseOf(finding, report)?.name,
              finding.memory !== "python" && MEMORY_NAMES[finding.memory],
              finding.pids.length > 1 && formatQuantity(finding.pids.length, "process", "processes"),
            ].filter(Boolean);
            return (
              <tr
                key={finding.id}
                class={finding === selected ? "selected" : undefined}
                data-trend={finding.trend}
                onClick={select}
              >
                <td>
                  <div class="finding-name">
                    {/* Radio buttons give the table its arrow keys and its single tab stop. */}
                    <input
                      type="radio"
                      name="finding"
                      checked={finding === selected}
                      aria-label={`${findingName(finding)}, ${finding.memory} memory, ${finding.trend}`}
                      onChange={select}
                      onKeyDown={(event) => event.key === "Enter" && open()}
                    />
                    <div>
                      {site ? <SourceLink site={site} /> : findingName(finding)}
                      {facts.length > 0 && <div class="detail">{facts.join(" · ")}</div>}
                    </div>
                  </div>
                </td>
                <td>
                  <div class="finding-trend" title={trendMeaning(finding)}>
                    {values && (
                      <Sparkline
                        positions={axis.positions}
                        values={along(axis, values)}
                        leastRise={finding.bytes / 4}
                      />
                    )}
                    <span>{trendName(finding)}</span>
                  </div>
                </td>
                {rates && <td class="figure">{rateCell(finding, rates)}</td>}
                <td class="figure">{amountOf(finding)}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
      {more}
    </section>
  );
}

function SortHeading({ column, label, figure }: { column: Sort["column"]; label: string; figure?: boolean }) {
  const { state, update } = usePanel();
  const order = state.sort?.column === column ? (state.sort.descending ? "descending" : "ascending") : undefined;
  return (
    <th class={figure ? "figure" : undefined} aria-sort={order}>
      <button type="button" title="Sort by this column" onClick={() => update({ sort: nextSort(state.sort, column) })}>
        {label}
        {order && <span aria-hidden="true">{order === "descending" ? " ↓" : " ↑"}</span>}
      </button>
    </th>
  );
}

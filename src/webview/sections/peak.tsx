// What was big: the lines that had allocated the peak, and the objects that held the most.
import type { Analysis } from "../../core/model/charts";
import type { PeakSite } from "../../core/model/peak";
import type { Report } from "../../core/model/report";
import { describeLargestHolders } from "../../core/wording/holders";
import { holdersWorthShowing, peakLeads, peakLines, retainedSize } from "../../core/wording/overview";
import { formatBytes, formatQuantity } from "../../core/wording/units";
import { Fold } from "../controls/fold";
import { Code } from "../controls/prose";
import { ShareBar } from "../controls/share-bar";
import { useShortList } from "../controls/short-list";
import { InFunction, SourceLink } from "../controls/source-link";
import { FlameGraph } from "../findings/flame-graph";
import { formatMoment } from "../trend/axis";
import { formatPercent } from "../wording";

export function PeakSection({ analysis: { report, charts } }: { analysis: Analysis }) {
  const { peak } = report;
  const [sites, more] = useShortList(peakLines(report), 5, "lines of the peak");
  if (!peak?.isNotable) return null;
  const when = charts.timeline.timed ? ` at ${formatMoment(peak.time)}` : "";
  const method = peak.method === "highest-snapshot" ? ", the highest snapshot" : "";
  return (
    <Fold title="The peak" gist={`${formatBytes(peak.bytes)}${when}${method}`} open={peakLeads(report)}>
      {sites.length > 0 && (
        <table aria-label="Lines at the peak">
          <thead>
            <tr>
              <th>Line</th>
              <th class="figure">Size</th>
              <th class="figure">Share</th>
            </tr>
          </thead>
          <tbody>
            {sites.map((site) => (
              <PeakRow key={`${site.file}:${site.line}`} site={site} />
            ))}
          </tbody>
        </table>
      )}
      {more}
      {charts.peakFlame && <FlameGraph root={charts.peakFlame} measure="peak" />}
    </Fold>
  );
}

function PeakRow({ site }: { site: PeakSite }) {
  return (
    <tr>
      <td>
        <SourceLink site={site} />
        <InFunction name={site.function} />
        {site.isImport && <span class="quiet"> an import</span>}
        {site.allocatedAt && (
          <div class="detail">
            made at <SourceLink site={site.allocatedAt} />
          </div>
        )}
        <ShareBar share={site.share} />
      </td>
      <td class="figure">{formatBytes(site.bytes)}</td>
      <td class="figure">{formatPercent(site.share)}</td>
    </tr>
  );
}

export function LargestHolders({ report }: { report: Report }) {
  const largest = holdersWorthShowing(report);
  const [rows, more] = useShortList(largest?.rows ?? [], 5, "holders");
  const [first] = rows;
  if (!largest || !first) return null;
  return (
    <Fold title="Largest holders" open={peakLeads(report) || largest.occasion === "demand"}>
      <p class="quiet">{describeLargestHolders(largest)}.</p>
      <table aria-label="Largest holders">
        <thead>
          <tr>
            <th>Holder</th>
            <th class="figure">Keeps alive</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ path, type, bytes, entries, definition }) => (
            <tr key={path}>
              <td>
                <Code text={path} />
                <div class="detail">
                  {type}
                  {entries !== null && `, ${formatQuantity(entries, "entry", "entries")}`}
                  {definition && (
                    <>
                      , defined at <SourceLink site={definition} />
                    </>
                  )}
                </div>
                <ShareBar share={bytes / first.bytes} />
              </td>
              <td class="figure">{retainedSize(bytes, largest)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </Fold>
  );
}

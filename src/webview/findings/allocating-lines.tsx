import type { Finding } from "../../core/model/report";
import { siteKey } from "../../core/model/stacks";
import { allocatesElsewhere } from "../../core/wording/overview";
import { formatByteChange, formatQuantity } from "../../core/wording/units";
import { Fold } from "../controls/fold";
import { useShortList } from "../controls/short-list";
import { InFunction, SourceLink } from "../controls/source-link";
import { formatBlockChange, rateCell, rateHeading } from "../wording";
import { libraryName } from "./flame-tree";

/** The library lines beneath the user's own. Absent when the user's line is the only one that allocates. */
export function AllocatingLines({ finding }: { finding: Finding }) {
  const { sites } = finding;
  const [rows, more] = useShortList(sites, 5, "allocating lines");
  if (!allocatesElsewhere(finding)) return null;
  const rates = rateHeading(sites);
  return (
    <Fold title="Where it is allocated" gist={formatQuantity(sites.length, "line")} nested open>
      <table class="stacking" aria-label="Lines that allocate">
        <thead>
          <tr>
            <th>Line</th>
            {rates && <th class="figure">{rates}</th>}
            <th class="figure">In all</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((site) => {
            const blockRate = site.blocksPerIteration ?? site.blocksPerSecond;
            return (
              <tr key={siteKey(site) + site.function}>
                <td>
                  <SourceLink site={site} />
                  <div class="detail">
                    {site.isUser ? "your code" : libraryName(site.file)}
                    <InFunction name={site.function} />
                  </div>
                </td>
                {rates && (
                  <td class="figure">
                    {rateCell(site, rates)}
                    {blockRate !== null && Math.abs(blockRate) >= 0.005 && (
                      <div class="detail">{formatBlockChange(blockRate)}</div>
                    )}
                  </td>
                )}
                <td class="figure">
                  {formatByteChange(site.bytes)}
                  {site.blocks !== 0 && <div class="detail">{formatBlockChange(site.blocks)}</div>}
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
      {more}
    </Fold>
  );
}

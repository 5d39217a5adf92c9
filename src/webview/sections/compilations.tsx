import type { Compilations as LineCompilations } from "../../core/model/device-sample";
import { siteKey } from "../../core/model/stacks";
import { formatCount, formatDuration, formatQuantity } from "../../core/wording/units";
import { Fold } from "../controls/fold";
import { Notice } from "../controls/notice";
import { Prose } from "../controls/prose";
import { useShortList } from "../controls/short-list";
import { SourceLink } from "../controls/source-link";

export function Compilations({ compilations }: { compilations: LineCompilations[] }) {
  const [rows, more] = useShortList(compilations, 5, "compiling lines");
  if (compilations.length === 0) return null;
  const count = compilations.reduce((sum, line) => sum + line.count, 0);
  const seconds = compilations.reduce((sum, line) => sum + line.seconds, 0);
  const hasRates = compilations.some((line) => line.perIteration !== null);
  const warnings = compilations.flatMap((line) => (line.warning ? { line, ...line.warning } : []));
  const keyOf = (line: LineCompilations) => `${line.pid} ${siteKey(line.site)}`;
  return (
    <Fold
      title="Compilations"
      gist={`${formatQuantity(count, "JAX compilation")}, ${formatDuration(seconds)}`}
      open={warnings.length > 0}
    >
      {warnings.length > 0 && (
        <Notice kind="warning">
          {warnings.map(({ line, explanation }) => (
            <p key={keyOf(line)}>
              <SourceLink site={line.site} /> <Prose text={explanation} />
            </p>
          ))}
          {[...new Set(warnings.map(({ hint }) => hint))].map((hint) => (
            <p key={hint}>
              <b>What to do.</b> <Prose text={hint} />
            </p>
          ))}
        </Notice>
      )}
      <table class="stacking" aria-label="Compilations by line">
        <thead>
          <tr>
            <th>Line</th>
            {hasRates && <th class="figure">Per iteration</th>}
            <th class="figure">In all</th>
            <th class="figure">Time</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((line) => (
            <tr key={keyOf(line)}>
              <td>
                <SourceLink site={line.site} />
              </td>
              {hasRates && <td class="figure">{line.perIteration === null ? "–" : formatCount(line.perIteration)}</td>}
              <td class="figure">{formatCount(line.count)}</td>
              <td class="figure">{formatDuration(line.seconds)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </Fold>
  );
}

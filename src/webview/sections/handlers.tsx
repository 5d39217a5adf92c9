// The user's functions that a library calls: endpoints, callbacks, tasks.
import type { Report } from "../../core/model/report";
import { growthPerCall, handlersOf } from "../../core/wording/overview";
import { formatCount } from "../../core/wording/units";
import { Fold } from "../controls/fold";
import { useShortList } from "../controls/short-list";
import { SourceLink } from "../controls/source-link";

export function Handlers({ report }: { report: Report }) {
  const handlers = handlersOf(report);
  const [rows, more] = useShortList(handlers, 6, "handlers");
  if (handlers.length === 0) return null;
  return (
    <Fold title="Handlers" gist="called by libraries" open={handlers.some(({ bytes }) => bytes > 0)}>
      <table aria-label="Handlers">
        <thead>
          <tr>
            <th>Function</th>
            <th class="figure">Calls</th>
            <th class="figure">Per call</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((handler) => (
            <tr key={handler.id}>
              <td>{handler.site && <SourceLink site={handler.site} label={handler.function ?? undefined} />}</td>
              <td class="figure">{formatCount(handler.iterations ?? 0)}</td>
              <td class="figure">{growthPerCall(handler)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </Fold>
  );
}

import type { Report } from "../../core/model/report";
import { commandLine } from "../../core/wording/overview";
import { formatCount } from "../../core/wording/units";
import { Fact } from "../controls/fact";
import { Fold } from "../controls/fold";
import { Prose } from "../controls/prose";
import { SourceLink } from "../controls/source-link";

const MOST_PHASES = 12;
const ENGINES = new Map([
  ["tracer", "Leakline’s own tracer, which counts every allocation at close to full speed."],
  ["tracemalloc", "tracemalloc, which comes with Python. It is slower, and does not see native memory by line."],
]);

export function AboutRun({
  report: { run, engine, engineReason, phases, complete },
  running,
}: {
  report: Report;
  running: boolean;
}) {
  const pairs = (record: Record<string, string>, joint: string) =>
    Object.entries(record)
      .map((pair) => pair.join(joint))
      .join(", ");
  const facts = {
    Engine: <Prose text={[ENGINES.get(engine) ?? engine, engineReason].filter(Boolean).join(" ")} />,
    Phases: phases.length > 0 && (
      <ul class="plain-list">
        {phases.slice(0, MOST_PHASES).map(({ id, name, site, iterations }) => (
          <li key={id}>
            {site ? <SourceLink site={site} label={name} /> : name}
            {iterations !== null && <span class="quiet"> × {formatCount(iterations)}</span>}
          </li>
        ))}
        {phases.length > MOST_PHASES && <li class="quiet">and {formatCount(phases.length - MOST_PHASES)} more</li>}
      </ul>
    ),
    Command: run.command && <code>{commandLine(run.command)}</code>,
    Folder: run.command?.cwd,
    Label: run.label,
    Python: run.python?.version && `${run.python.version} on ${run.python.platform}, ${run.python.executable}`,
    Libraries: pairs(run.packages, " "),
    Settings: pairs(run.settings, "="),
    Recorded: `${new Date(run.startedAt * 1000).toLocaleString()} by Leakline ${run.recordedBy}${complete || running ? "" : ", and cut short"}`,
  };
  return (
    <Fold title="About this run" gist={`engine: ${engine}`} open={engineReason !== null}>
      <dl class="facts">
        {Object.entries(facts).map(
          ([name, fact]) =>
            fact && (
              <Fact key={name} name={name}>
                {fact}
              </Fact>
            ),
        )}
      </dl>
    </Fold>
  );
}

// The phases as a report and a chart give them: all processes together.
import { groupBy } from "../group-by";
import type { PhaseSpan, PhaseSummary } from "../model/phase";
import type { Finding } from "../model/report";
import { namePhase } from "../wording/growth";
import { TELLING_TRENDS } from "./findings";
import { sumGrowth } from "./rates";
import { iterationsOf, type Stretch, timeOf } from "./stretches";

/** A large program has thousands of brief loops. Those with a finding, and the handlers, come first. */
const MOST_PHASES = 200;

/** A loop is given entry by entry where a finding belongs to one of them, and time only where it is needed. */
export function describePhases(stretches: Stretch[], findings: Finding[], main: Stretch | undefined) {
  const needed = new Set([main?.id, ...findings.map(({ phase }) => phase)]);
  const apart = new Set(
    stretches.filter(({ entries }) => entries.some(({ id }) => needed.has(id))).map(({ id }) => id),
  );
  const shown = stretches.flatMap((stretch) => {
    const isShown = needed.has(stretch.id) || (stretch.phase !== null && (stretch.iterationsAt(Infinity) ?? 0) > 0);
    return isShown ? [stretch, ...(apart.has(stretch.id) ? stretch.entries : [])] : [];
  });
  const weight = ([{ id, phase, isLongEnough }]: [Stretch, ...Stretch[]]) =>
    4 * Number(needed.has(id)) + 2 * Number(phase?.kind === "calls") + Number(isLongEnough);
  const teams = groupBy(shown, ({ id }) => id)
    .sort((a, b) => weight(b) - weight(a))
    .slice(0, MOST_PHASES)
    .map((team) => ({ summary: summarise(team, findings), span: spanOf(team) }))
    .sort((a, b) => a.span.startTime - b.span.startTime);
  return { phases: teams.map(({ summary }) => summary), spans: teams.map(({ span }) => span) };
}

function summarise(team: [Stretch, ...Stretch[]], findings: Finding[]): PhaseSummary {
  const [{ id, phase, entry }] = team;
  const growth = sumGrowth(findings.filter((each) => each.phase === id && TELLING_TRENDS.includes(each.trend)));
  return {
    id,
    kind: phase?.kind ?? "time",
    name: namePhase(phase, entry),
    site: phase && { file: phase.file, line: phase.line },
    function: phase?.function || null,
    iterations: phase && iterationsOf(team),
    bytes: growth.bytes,
    bytesPerIteration: growth.bytesPerIteration ?? (phase && team.some((each) => each.isLongEnough) ? 0 : null),
  };
}

function spanOf(team: [Stretch, ...Stretch[]]): PhaseSpan {
  return {
    phase: team[0].id,
    startTime: Math.min(...team.map(({ process, first }) => timeOf(process, first))),
    endTime: Math.max(...team.map(({ process, last }) => timeOf(process, last))),
  };
}

// The whole question of growth, from a run to its findings.
import { stackOfKey } from "../model/change-log";
import type { RecordedProcess, Run } from "../model/run";
import { kernelStacks } from "../notebook/kernel-stacks";
import { lowerBound } from "../statistics";
import { type Cause, Causes } from "./causes";
import { conclude } from "./findings";
import type { Conclusion } from "./folding";
import { Ledger } from "./ledger";
import { inMainMemory, isResident, residentLedgers, standsOut } from "./resident";
import { risesOf } from "./rises";
import { mainStretch, type Stretch, stretchesOf } from "./stretches";

export interface GrowthOverview {
  /** Leaks first, the largest first. */
  conclusions: Conclusion[];
  stretches: Stretch[];
  /** What the run as a whole is told by. */
  main: Stretch | undefined;
  /** Each process's traced memory. */
  ledgers: Map<RecordedProcess, Map<Cause, Ledger>>;
  /** A process's iterations at a time: of the phase in which it leaks most, or else of its main one. */
  iterationsAt(process: RecordedProcess, time: number): number | null;
}

export function findGrowth(run: Run): GrowthOverview {
  const [causes, stretches, isKernels] = [new Causes(run), stretchesOf(run), kernelStacks(run)];
  const ledgers: GrowthOverview["ledgers"] = new Map();
  const rises = [...stretches].flatMap(([process, own]) => {
    const releases = releasesOf(run, process);
    const all = Ledger.of(process.changes, process.samples.length, releases);
    const programs = run.notebook ? all.split((key) => isKernels[stackOfKey(key)]).get(0) : all;
    const [traced, onHost] = [programs?.split((key) => causes.of(key)) ?? new Map(), inMainMemory(process, all)];
    ledgers.set(process, traced);
    const withResident = new Map([...traced, ...residentLedgers(process, onHost, releases)]);
    return risesOf(run, withResident, own).filter((rise) => !isResident(rise.cause) || standsOut(rise, onHost));
  });
  const conclusions = conclude(run, rises, stretches);

  const mains = [...stretches.values()].flatMap((own) => mainStretch(own) ?? []);
  // The first process speaks for the run, unless it only starts and awaits those that work.
  const main =
    mains.find(({ phase, isLongEnough }) => phase && isLongEnough) ??
    mains.find(({ isLongEnough }) => isLongEnough) ??
    mains[0];
  const leaking = conclusions.flatMap(({ finding, rises }) => (finding.trend === "leak" ? rises : []));
  const leading = new Map(
    [...leaking.map(({ stretch }) => stretch), ...mains].reverse().map((each) => [each.process, each]),
  );
  const iterationsAt = (process: RecordedProcess, time: number) => leading.get(process)?.iterationsAt(time) ?? null;
  return { conclusions, stretches: [...stretches.values()].flat(), main, ledgers, iterationsAt };
}

/** The samples that hold what a debugger's `release` freed. That is no cure, so their changes are passed over. */
function releasesOf(run: Run, process: RecordedProcess): Set<number> {
  const marks = run.marks.filter((mark) => mark.kind === "release" && mark.processKey === process.key);
  const times = marks.length > 0 ? process.samples.map((sample) => sample.time) : [];
  return new Set(marks.map((mark) => lowerBound(times, mark.time)));
}

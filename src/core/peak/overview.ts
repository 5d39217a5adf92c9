import type { FlameNode } from "../model/charts";
import type { Fate } from "../model/ending";
import type { ProcessSummary } from "../model/processes";
import type { Finding, Verdict } from "../model/report";
import type { Run } from "../model/run";
import { describeEnding } from "../wording/ending";

const UNKNOWN: Fate = { peak: null, death: null, deathDetails: null, crash: null };

export function describePeaks(_run: Run, resident: { processes: ProcessSummary[] }, _findings: Finding[]) {
  const processes = resident.processes.map((summary) => ({ ...summary, ...UNKNOWN }));
  return { tree: UNKNOWN, processes, notes: [] as string[], flame: (): FlameNode | null => null };
}

export function ledByEnding(judgement: { verdict: Verdict; summary: string }, fate: Fate): typeof judgement {
  return { ...judgement, summary: describeEnding(fate) ?? judgement.summary };
}

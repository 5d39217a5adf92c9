// What each cell kept, how high it went, and when it ran.
import { memoryOfKey, stackOfKey } from "../model/change-log";
import type { CellRun, CellSummary } from "../model/notebook";
import type { PhaseSpan, PhaseSummary } from "../model/phase";
import { MEMORY_KINDS, type RecordedProcess, type Run } from "../model/run";
import type { Site, StackTable } from "../model/stacks";
import { kernelStacks } from "./kernel-stacks";

const DEVICE = MEMORY_KINDS.indexOf("device");
const NO_FIGURES = { keptBytes: 0, deviceBytes: 0, importBytes: 0, peakBytes: 0 };

export function kernelOf({ notebook, processes }: Run): RecordedProcess | undefined {
  return processes.find(({ key }) => key === notebook?.processKey);
}

export function summariseCells(run: Run): CellSummary[] {
  const [kernel, isKernels] = [kernelOf(run), kernelStacks(run)];
  if (!run.notebook || !kernel) return [];
  const { cells, runs } = run.notebook;
  const current = new Map(runs.map(({ cell }) => [cell.key, cell]));
  return [...cells.values()].map((cell) => {
    const own = runs.filter((each) => each.cell === cell);
    const last = own.at(-1);
    return {
      ...cell,
      runs: own.filter(({ end }) => end !== null).length,
      state: !last ? "not-run" : last.end === null ? "running" : last.failed ? "failed" : "ran",
      isReplaced: (current.get(cell.key) ?? cell) !== cell,
      ...(last ? figuresOf(last, kernel, isKernels, run.stacks) : NO_FIGURES),
    };
  });
}

function figuresOf(run: CellRun, kernel: RecordedProcess, isKernels: Uint8Array, stacks: StackTable) {
  const [{ start, end }, { changes: log, samples, highWater }] = [run, kernel];
  let { keptBytes, deviceBytes, importBytes, peakBytes } = NO_FIGURES;
  for (let sample = start + 1; sample <= (end ?? samples.length - 1); sample++) {
    for (let at = log.endOf(sample - 1); at < log.endOf(sample); at++) {
      const [key, bytes] = [log.keys[log.slots[at] as number] as number, log.bytes[at] as number];
      if (stacks.isImport(stackOfKey(key))) importBytes += bytes;
      else if (!isKernels[stackOfKey(key)]) keptBytes += bytes;
      if (memoryOfKey(key) === DEVICE) deviceBytes += bytes;
    }
    peakBytes = Math.max(peakBytes, keptBytes);
  }
  // A cell that never ended had no chance to say how high it went.
  const isAtHighWater = end === null && highWater !== null && highWater.time >= (samples[start]?.time ?? 0);
  const highestRise = isAtHighWater ? highWater.bytes - log.growth(-1, start) : (run.highestRise ?? 0);
  return {
    keptBytes,
    deviceBytes,
    importBytes,
    peakBytes: Math.max(peakBytes, highestRise - Math.max(0, importBytes)),
  };
}

/** Most cells are over in a moment, so each is shown from its start until another cell's: what lies between is its doing. */
export function withCellRuns(spans: PhaseSpan[], phases: PhaseSummary[], run: Run): PhaseSpan[] {
  const samples = kernelOf(run)?.samples ?? [];
  const ofCells = phases.filter(({ kind }) => kind === "cell");
  const turns = (run.notebook?.runs ?? []).filter(({ cell }, at, all) => cell !== all[at - 1]?.cell);
  const shown = turns.flatMap(({ cell, start }, at) => {
    const phase = ofCells.find(({ site }) => site?.file === cell.file)?.id;
    const [from, to] = [samples[start], samples.at(turns[at + 1]?.start ?? -1)];
    return phase && from && to ? { phase, startTime: from.time, endTime: to.time } : [];
  });
  return [...spans.filter(({ phase }) => !ofCells.some(({ id }) => id === phase)), ...shown];
}

/** The cell that the kernel was in when the recording ended. */
export function unfinishedCellOf({ notebook }: Run, process: RecordedProcess): Site | null {
  const last = notebook?.processKey === process.key ? notebook.runs.at(-1) : undefined;
  return last?.end === null ? { file: last.cell.file, line: last.cell.firstLine } : null;
}

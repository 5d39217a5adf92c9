// What only the size of a process shows: memory that no engine saw, and freed memory that malloc keeps.
import { hasSeparateDeviceMemory } from "../devices/placement";
import { ChangeLog, memoryOfKey } from "../model/change-log";
import { MEMORY_KINDS, type RecordedProcess, type Resident } from "../model/run";
import { NO_STACK } from "../model/stacks";
import { describeMallocKept, describeMappedFiles } from "../wording/growth";
import type { Cause } from "./causes";
import { Ledger } from "./ledger";
import { type Rise, recentGain, recentStart } from "./rises";
import { LARGE } from "./sizes";
import type { Stretch } from "./stretches";

/** Allocators round each block up, and tracemalloc's snapshots take room for each. */
const OVERHEAD_PER_BLOCK = 250;

const causeOf = (kind: Cause["kind"]): Cause => ({ id: kind, kind, memory: "native", userSite: null, phases: [] });
const [UNTRACED, FRAGMENTS] = [causeOf("untraced"), causeOf("fragments")];

export const isResident = (cause: Cause) => cause === UNTRACED || cause === FRAGMENTS;

/** The traced memory that lies in the process itself. */
export function inMainMemory(process: RecordedProcess, traced: Ledger): Ledger {
  if (!hasSeparateDeviceMemory(process)) return traced;
  const onHost = traced.split((key) => MEMORY_KINDS[memoryOfKey(key)] !== "device").get(true);
  return onHost ?? Ledger.of(process.changes, 0);
}

/** Both as if they were causes, so that they are judged as any other. */
export function residentLedgers(process: RecordedProcess, traced: Ledger, releases: Set<number>): [Cause, Ledger][] {
  const { samples } = process;
  const tracedBytes = traced.levels("bytes", [...samples.keys()]);
  const residents = withAllocator(samples.map(({ resident }) => resident));
  const ledgerOf = (figure: (resident: Resident, traced: number) => number) => {
    const log = new ChangeLog();
    const slot = log.newSlot(NO_STACK, MEMORY_KINDS.indexOf("native"));
    let before: number | null = null;
    for (const [index, resident] of residents.entries()) {
      if (resident) {
        const bytes = figure(resident, tracedBytes[index] as number);
        log.add(slot, bytes - (before ?? bytes), 0);
        before = bytes;
      }
      log.endSample();
    }
    return Ledger.of(log, samples.length, releases);
  };
  return [
    [UNTRACED, ledgerOf(untracedBytes)],
    [FRAGMENTS, ledgerOf(({ allocatorKept }) => allocatorKept ?? 0)],
  ];
}

/**
 * The allocator is asked less often than the system, and the two only make sense together. Between two of its readings
 * its figures are taken to move as the size of the process does. After the last, nothing is known.
 */
function withAllocator(residents: (Resident | null)[]): (Resident | null)[] {
  const asked = [...residents.keys()].filter((index) => residents[index]?.allocatorKept != null);
  if (asked.length === 0) return residents;
  let next = 0;
  return residents.map((resident, index) => {
    if (asked[next] === index) {
      next++;
      return resident;
    }
    const [before, after] = [residents[asked[next - 1] ?? -1], residents[asked[next] ?? -1]];
    if (!resident || !before || !after) return null;
    const share = Math.min(1, Math.max(0, (resident.total - before.total) / (after.total - before.total) || 0));
    const between = (key: keyof Resident) => (1 - share) * (before[key] ?? 0) + share * (after[key] ?? 0);
    return { ...resident, allocatorKept: between("allocatorKept"), allocatorInUse: between("allocatorInUse") };
  });
}

function untracedBytes(resident: Resident, traced: number): number {
  const inUse = (resident.anonymous ?? resident.total) - (resident.allocatorKept ?? 0);
  // What malloc has handed out may not be resident yet, and touching it later is no new allocation.
  // Likewise a buffer such as np.empty's is traced at once, and its becoming resident only undoes a dip.
  return Math.max(0, Math.max(inUse, resident.allocatorInUse ?? 0) - resident.own - traced);
}

/** The size of a process is a coarse figure: only a steady rise counts, well beyond what traced changes bring with them. */
export function standsOut(rise: Rise, traced: Ledger): boolean {
  const { process, last } = rise.stretch;
  const change = (measure: "bytes" | "blocks") => traced.gain(recentStart(rise), last, measure);
  // What the program frees may stay resident, in Python's arenas, and is then no longer traced.
  const byBytes = Math.max(change("bytes") / 2, -change("bytes"));
  const explained = rise.cause === UNTRACED ? byBytes + OVERHEAD_PER_BLOCK * Math.max(0, change("blocks")) : 0;
  // Without the tracer this is the only sign of a native leak, so less will do.
  const least = process.tracesNative ? LARGE : LARGE / 4;
  return (
    rise.fit.shape === "steady" &&
    rise.stretch.isLongEnough &&
    rise.bytes >= least + explained &&
    recentGain(rise) >= explained
  );
}

/** Why resident memory rose, where the reason is harmless. */
export function harmlessGrowthNotes({ process, points }: Stretch, isKeptByLeak: boolean): string[] {
  const residents = points.flatMap((index) => process.samples[index]?.resident ?? []);
  const rise = (key: keyof Resident) => {
    const values = residents.flatMap((resident) => resident[key] ?? []);
    return (values.at(-1) ?? 0) - (values[0] ?? 0);
  };
  // What a heap walk of ours has freed is kept by malloc too.
  const total = rise("total") - rise("own");
  const kept = isKeptByLeak ? 0 : Math.min(total, rise("allocatorKept") - rise("own"));
  const isLarge = (bytes: number) => bytes >= Math.max(2 * LARGE, total / 3);
  return [
    ...(isLarge(kept) ? [describeMallocKept(kept)] : []),
    ...(isLarge(Math.min(total, rise("file"))) ? [describeMappedFiles(rise("file"))] : []),
  ];
}

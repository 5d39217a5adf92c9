// The first sentences of a finding: what the figures show.
import type { Phase } from "../model/phase";
import type { Finding } from "../model/report";
import type { RecordedProcess } from "../model/run";
import { nameCell } from "./notebook";
import { callChain } from "./overview";
import { formatBytes, formatGain, formatQuantity, formatRate, formatSite } from "./units";

const MEMORY_NAMES = { python: "Python memory", native: "Native memory", device: "Device memory" };
/** Names of loop variables that read well after "per", as `i` and `number` do not. */
const UNITS_OF_WORK = "chunk episode epoch file fold frame job message page request round task trial".split(" ");

/** What a finding's figures do not say. */
export interface Circumstances {
  process: RecordedProcess;
  phase: Phase | null;
  isLongEnough: boolean;
  peakBytes: number;
  /** Its parts that have no line: seen only in the process's size, taken on native threads, or freed and kept by malloc. */
  untracedBytes: number;
  noStackBytes: number;
  fragmentBytes: number;
}

export function namePhase(phase: Phase | null, entry: number | null): string {
  if (!phase) return "time";
  const place = phase.file ? ` at ${formatSite(phase)}` : "";
  const names = {
    loop: `loop${place}`,
    comprehension: `comprehension${place}`,
    calls: `calls of ${phase.function}`,
    tests: "tests",
    cell: nameCell(phase),
  };
  return entry === null ? names[phase.kind] : `${names[phase.kind]}, entry ${entry}`;
}

export function unitOf(phase: Phase | null): string | undefined {
  if (phase?.kind === "calls") return "call";
  if (phase?.kind === "cell") return "run";
  return phase?.kind === "tests" ? "test" : UNITS_OF_WORK.find((unit) => unit === phase?.variable?.replace(/^_/, ""));
}

/** `epoch`, `call of export`, `test`, `iteration`. */
export function nameIteration(phase: Phase | null): string {
  return phase?.kind === "calls" ? `call of ${phase.function}` : (unitOf(phase) ?? "iteration");
}

/** `app → export → audited`, or null where the line's own function says it all. */
export function nameCalls(finding: Finding): string | null {
  return (
    callChain(finding)
      .map((call) => call.function)
      .join(" → ") || null
  );
}

/** The finding's own `explanation`, which is about its holder, follows what the figures show. */
export function describeGrowth(finding: Finding, circumstances: Circumstances): string {
  const { traced, userSite, relatedSites, pids } = finding;
  const { process, untracedBytes, noStackBytes, fragmentBytes } = circumstances;
  const calls = nameCalls(finding);
  const sentences = [
    describeReason(finding, circumstances),
    !traced && describeUntraced(process),
    traced &&
      untracedBytes > 0 &&
      `Of that, ${formatBytes(untracedBytes)} shows only in the size of the process. It grows in step with these objects, so they probably own it.`,
    noStackBytes > 0 &&
      `${userSite ? `Of that, ${formatBytes(noStackBytes)}` : "It"} was allocated on a library's own threads, which have no Python stack.`,
    fragmentBytes > 0 &&
      `Of that, ${formatBytes(fragmentBytes)} is freed memory that malloc keeps, as it does when leaked blocks lie scattered through its heap.`,
    calls && `It is reached through ${calls}.`,
    pids.length > 1 && `The figures add up ${formatQuantity(pids.length, "process", "processes")}.`,
    finding.explanation,
    relatedSites.length > 0 &&
      `The figures include ${relatedSites.map(formatSite).join(", ")}, which the same holder keeps.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

function describeReason(finding: Finding, { phase, peakBytes, isLongEnough }: Circumstances): string {
  const [memory, size] = [MEMORY_NAMES[finding.memory], formatGain(finding)];
  const hasRate = Boolean(finding.bytesPerIteration || finding.bytesPerSecond || finding.blocksPerIteration);
  const figures = hasRate ? `${formatRate(finding, nameIteration(phase))}, ${size} in all` : `${size} in all`;
  switch (finding.reason) {
    case "steady":
      return `${memory} grows steadily: ${figures}.`;
    case "product":
      if (phase?.kind === "cell") return `${nameCell(phase).replace(/^c/, "C")} made ${size}, and keeps it.`;
      return `${memory} grew while the program made something that it goes on to use: ${figures}.`;
    case "leftover":
      return `${size} is still alive, though no variable leads to it any more.`;
    case "expected":
      return `${memory} grows, as the "leakline: expected" comment says it will: ${figures}.`;
    case "slowing":
      return `${memory} has grown by ${size}, ever more slowly, as a filling cache does. A longer run will show whether it stops.`;
    case "uneven":
      return `${memory} has grown by ${size}, too late or too unevenly to call a leak. A longer run will show whether it goes on.`;
    case "too-few":
      return `${memory} has grown by ${size}, over too few snapshots to tell whether it goes on.`;
    case "unfinished":
      return `${memory} grows (${figures}) in a loop that has not ended, and later code would read it.`;
    case "unexplained":
      return `${memory} grew for as long as its phase ran: ${figures}. Nothing shows whether the program needs it.`;
    case "levelled":
      return `${memory} grew by ${size}, then levelled off.`;
    case "cycling":
      return `${memory} rises and falls again, and stays under ${formatBytes(peakBytes)}.`;
    case "limited":
      return `${memory} grows towards a limit: ${figures}.`;
    case "replacing":
      return `${memory} grows here (${figures}) as fast as it shrinks on other lines, so the total stays level.`;
    case "bookkeeping":
      return `The test runner keeps a record of each test until it ends: ${size} in all.`;
    case "garbage":
      return `${memory} piles up between collections, to ${formatBytes(peakBytes)} at most.`;
    case "import":
      return `An import took ${size}, once.${finding.memory === "native" ? " Libraries reserve much that never becomes resident." : ""}`;
    case "slight":
      return `${memory} grew by ${size}, which is too little in this run to tell from a cache that warms.`;
    case "freed":
      if (finding.bytes < -peakBytes) return `${memory} fell by ${formatBytes(-finding.bytes)}.`;
      return `${memory} grew by ${formatBytes(peakBytes)} and was freed again.`;
    case "step":
    case "recompiles":
      return isLongEnough ? `${size} was allocated once, and does not grow.` : `${size} was allocated here.`;
  }
}

function describeUntraced({ engine, tracesNative, python }: RecordedProcess): string {
  const seen = `That is outside what ${engine === "tracer" ? "the tracer" : engine} can see, so this figure is for the whole process and has no line.`;
  if (tracesNative)
    return `${seen} Thread stacks, fragmentation and libraries that ask the kernel directly grow like this.`;
  if (python.platform !== "linux")
    return `${seen} On this platform it may also be freed memory that the allocator keeps.`;
  return `${seen} It is native memory, such as a C library's or a tensor's; the tracer engine charges it to a line.`;
}

export function describeMallocKept(bytes: number): string {
  return `${formatBytes(bytes)} of the rise in resident memory was freed by the program and is kept by malloc for reuse. That is no leak; malloc_trim(0) returns most of it, and MALLOC_ARENA_MAX=2 limits it in a threaded program.`;
}

export function describeMappedFiles(bytes: number): string {
  return `${formatBytes(bytes)} of the rise in resident memory is pages of mapped files. That is no leak: the system drops them when it needs the room.`;
}

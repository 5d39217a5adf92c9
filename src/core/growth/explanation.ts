// The first sentences of a finding: what the figures show.
import type { Finding, Growth } from "../model/report";
import { formatBytes, formatQuantity, formatRate, formatSite } from "../wording/units";
import type { ProcessTrend } from "./process-trends";
import { isUntraced } from "./untraced";

const MEMORY_NAMES = { python: "Python memory", native: "Native memory", device: "Device memory" };

export function describeTrend(trend: ProcessTrend, finding: Finding, isTableOfLeak: boolean): string {
  const sentences = [
    isUntraced(trend) ? describeUntraced(trend, finding) : describeShape(trend, finding, isTableOfLeak),
  ];
  if (!isUntraced(trend) && trend.sites.length === 0 && trend.cause.userSite === null) {
    sentences.push("It was allocated on a library's own threads, which have no Python stack.");
  }
  if (finding.relatedSites.length > 0) {
    sentences.push(`That includes ${finding.relatedSites.map(formatSite).join(", ")}, kept by the same holder.`);
  }
  if (finding.pids.length > 1)
    sentences.push(`The figures add up ${formatQuantity(finding.pids.length, "process", "processes")}.`);
  return sentences.join(" ");
}

export function describeFragmentation(waste: Growth): string {
  return `Of that, ${formatRate(waste).slice(1)} is freed memory that malloc keeps, as it does when leaked blocks lie scattered through its heap.`;
}

function describeShape({ shape, cause, peakBytes }: ProcessTrend, growth: Growth, isLeak: boolean): string {
  const [memory, rate, size] = [MEMORY_NAMES[cause.memory], formatRate(growth), formatBytes(growth.bytes)];
  const hasRate = growth.bytesPerIteration !== null || growth.bytesPerSecond !== null;
  switch (shape) {
    case "growing":
      return hasRate
        ? `${memory} grows steadily: ${rate}, ${size} in all.`
        : `${memory} grows steadily, by ${size} in all.`;
    case "resizing":
      return isLeak
        ? `A table is resized as it fills, in ever larger steps: ${rate} on average, ${size} in all.`
        : `A table was resized in steps, by ${size} in all.`;
    case "slight":
      if (cause.hasNoStack || growth.blocks > 2) return `${memory} grows by only ${rate.slice(1)}, ${size} in all.`;
      return `One table grows by ${rate.slice(1)}, ${size} in all.${isLeak ? "" : " No objects are kept, and that is too little to call a leak."}`;
    case "slowing":
      return `${memory} has grown by ${size}, ever more slowly, as a filling cache does. A longer run will show whether it stops.`;
    case "late":
      return `${memory} began to grow only near the end, by ${size}. A longer run will show whether it goes on.`;
    case "unsteady":
      return `${memory} has grown by ${size}, too unevenly to call a leak. A longer run will show whether it goes on.`;
    case "levelled":
      return `${memory} grew by ${size}, then levelled off.`;
    case "cycling":
      return `${memory} rises and falls again, and stays under ${formatBytes(peakBytes)}.`;
    case "replacing":
      return `${memory} grows here (${rate}) as fast as it shrinks on other lines, so the total stays level.`;
    case "bookkeeping":
      return `pytest keeps a record of each test until it ends: ${size} in all.`;
    case "released":
      return `${memory} grew by ${formatBytes(peakBytes)} and was freed again.`;
    case "unjudged":
      return `${size} was allocated here. There are too few snapshots to tell whether it keeps growing.`;
    case "step":
    case "flat":
      if (!cause.isImport) return `${size} was allocated once, and does not grow.`;
      return `An import took ${size}, once.${cause.memory === "native" ? " Libraries reserve much that never becomes resident." : ""}`;
  }
}

function describeUntraced({ observation: { process } }: ProcessTrend, growth: Growth): string {
  const seen = `The process grows by ${formatRate(growth).slice(1)} outside what ${process.engine === "tracer" ? "the tracer" : process.engine} can see, so this figure is for the whole process and has no line.`;
  if (process.tracesNative)
    return `${seen} Thread stacks, fragmentation and libraries that ask the kernel directly grow like this.`;
  if (process.python.platform !== "linux")
    return `${seen} On this platform it may also be freed memory that the allocator keeps.`;
  return `${seen} It is native memory, such as a C library's or a tensor's; the tracer engine charges it to a line.`;
}

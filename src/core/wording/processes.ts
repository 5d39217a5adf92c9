// Notes on a run's processes: their memory where it looks like a leak, and which of them is the bottleneck.
import { formatBytes, formatDuration, formatQuantity } from "./units";

const NAMES_SHOWN = 3;
export const STAGE_NAMES = { before: "Start-up", during: "Workers", after: "After the workers" };

export function describeSharing(together: number, addedUp: number): string {
  return `The processes share pages: together they held at most ${formatBytes(together)}, though their resident sizes add up to ${formatBytes(addedUp)}.`;
}

/** `ours` is what our heap walks copied, where little else was. */
export function describeCopyOnWrite(processes: number, bytes: number, ours: number | null): string {
  const who = formatQuantity(processes, "forked process", "forked processes");
  const most = processes > 1 ? `up to ${formatBytes(bytes)} each` : formatBytes(bytes);
  const facts = `${who} came to hold ${most} of private copies of the parent's pages. This is copy-on-write, not a leak, and it stops at the parent's size: even reading a Python object writes its reference count.`;
  return ours === null
    ? `${facts} To keep pages shared, hold large data in NumPy or Arrow arrays, not in lists or dicts of objects.`
    : `${facts} ${formatBytes(ours)} of it was copied while Leakline read the heap to find holders, so a plain run may need that much less.`;
}

export function describeUnfollowed(
  children: { name: string; pid: number; bytes: number }[],
  hasPython: boolean,
): string {
  const shown = children
    .slice(0, NAMES_SHOWN)
    .map(({ name, pid, bytes }) => `${name} (pid ${pid}, up to ${formatBytes(bytes)})`);
  const rest = children.length > NAMES_SHOWN ? ` and ${children.length - NAMES_SHOWN} more` : "";
  const why = hasPython ? " Python started with -I, -S, -E or a cleared environment cannot be followed." : "";
  return `The verdict does not cover ${shown.join(", ")}${rest}: only the size of ${children.length > 1 ? "these child processes" : "this child process"} is known.${why}`;
}

/** Shares are from 0 to 1. The last two are null where they are not worth a word. */
interface Workload {
  seconds: number;
  mainBusy: number;
  workerBusy: number;
  shortOfCores: number | null;
  longerStartUp: number | null;
}

export function describeBottleneck(bottleneck: "main" | "workers" | null, load: Workload): string {
  const percent = (share: number) => `${Math.round(share * 100)}%`;
  const figures = `in the ${formatDuration(load.seconds)} that workers ran, the main process was busy ${percent(load.mainBusy)} of the time and the busiest worker ${percent(load.workerBusy)}`;
  const sentences = [
    bottleneck === "main" && `The main process is the bottleneck, so more workers will not help: ${figures}.`,
    bottleneck === "workers" && `The workers are the bottleneck: ${figures}.`,
    bottleneck === null && `Neither the main process nor the workers are clearly the bottleneck: ${figures}.`,
    load.shortOfCores && `Cores were short: that worker waited for one ${percent(load.shortOfCores)} of the time.`,
    load.longerStartUp && `The start-up before any worker took longer, ${formatDuration(load.longerStartUp)}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

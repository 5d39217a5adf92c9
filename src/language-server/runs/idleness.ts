// Whether a running program is doing nothing, as when it waits for input.
import { type RecordedProcess, type Run, sampleAt } from "../../core/model/run";

const IDLE_SECONDS = 2;
/** Of one core. Waking for a snapshot is not quite free. */
const IDLE_SHARE = 0.01;

export function isIdle({ processes }: Run): boolean {
  const running = processes.filter(({ endTime }) => endTime === null);
  return running.length > 0 && running.every(hasRested);
}

function hasRested({ samples }: RecordedProcess): boolean {
  const last = samples.at(-1);
  const start = last ? sampleAt(samples, last.time - IDLE_SECONDS) : -1;
  const first = samples[start];
  if (!last || !first || last.busy === null || first.busy === null) return false;
  const hasCounted = samples.slice(start + 1).some(({ iterations }) => iterations.length > 0);
  return !hasCounted && last.busy - first.busy < IDLE_SHARE * (last.time - first.time);
}

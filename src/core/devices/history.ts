import type { ArrayGroup, Framework } from "../model/device-sample";
import type { RecordedProcess } from "../model/run";
import { sum } from "../statistics";

/** One device as one framework in one process used it. */
export interface DeviceHistory {
  process: RecordedProcess;
  name: string;
  framework: Framework;
  times: number[];
  live: number[];
  pool: (number | null)[];
  peakLive: number;
  peakPool: number | null;
  /** The last listing that had any: what a function's locals held is gone by the program's end. */
  arrays: ArrayGroup[];
  /** The listing that had most. */
  arraysAtPeak: ArrayGroup[];
}

export function historiesOf(process: RecordedProcess): DeviceHistory[] {
  const histories = new Map<string, DeviceHistory>();
  for (const sample of process.devices) {
    for (const { name, framework, live, peak, pool, arrays } of sample.devices) {
      const key = `${framework} ${name}`;
      const history = histories.get(key) ?? emptyHistory(process, name, framework);
      histories.set(key, history);
      history.times.push(sample.time);
      history.live.push(live);
      history.pool.push(pool);
      history.peakLive = Math.max(history.peakLive, live, peak ?? 0);
      if (pool !== null) history.peakPool = Math.max(history.peakPool ?? 0, pool);
      if (arrays?.length) history.arrays = arrays;
      if (arrays && bytesOf(arrays) > bytesOf(history.arraysAtPeak)) history.arraysAtPeak = arrays;
    }
  }
  return [...histories.values()]
    .filter((history) => history.peakLive > 0 || history.peakPool)
    .sort((a, b) => a.name.length - b.name.length || (a.name < b.name ? -1 : 1));
}

const bytesOf = (arrays: ArrayGroup[]) => sum(arrays.map(({ bytes }) => bytes));

function emptyHistory(process: RecordedProcess, name: string, framework: Framework): DeviceHistory {
  return {
    process,
    name,
    framework,
    times: [],
    live: [],
    pool: [],
    peakLive: 0,
    peakPool: null,
    arrays: [],
    arraysAtPeak: [],
  };
}

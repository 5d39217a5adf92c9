import type { Compilations, DeviceChart, DeviceSummary } from "../model/device-sample";
import type { RecordedProcess, Run } from "../model/run";
import { sitesOf } from "../peak/sites";
import { withFrames } from "../peak/stacks";
import { countCompilations } from "./compilations";
import { type DeviceHistory, historiesOf } from "./history";
import { listArrays } from "./live-arrays";
import { poolNotes } from "./pool-notes";

const MAX_CHART_POINTS = 300;

export interface DeviceOverview {
  devices: DeviceSummary[];
  compilations: Compilations[];
  /** Sentences such as "live memory is flat and the pool is large", with the setting that returns it. */
  notes: string[];
  charts: DeviceChart[];
}

/** `iterationsAt` gives the iterations completed at a time of the run, or null with no loop. */
export function describeDevices(
  run: Run,
  iterationsAt: (process: RecordedProcess, time: number) => number | null,
): DeviceOverview {
  const histories = run.processes.flatMap(historiesOf);
  return {
    devices: histories.map((history) => ({
      name: history.name,
      framework: history.framework,
      pid: history.process.pid,
      peakLiveBytes: history.peakLive,
      peakSites: sitesOf(withFrames(run, history.arraysAtPeak), history.peakLive),
      peakPoolBytes: history.peakPool,
      arrays: listArrays(run, history, (time) => iterationsAt(history.process, time)),
    })),
    compilations: run.processes
      .flatMap((process) => countCompilations(run, process, (time) => iterationsAt(process, time)))
      .sort((a, b) => Number(b.warning !== null) - Number(a.warning !== null) || b.seconds - a.seconds),
    notes: poolNotes(histories),
    charts: histories.map(chartOf),
  };
}

/** A long history keeps its ends, and the highest point of each stretch between them. */
function chartOf({ name, process, times, live, pool }: DeviceHistory): DeviceChart {
  const stretch = Math.ceil(times.length / MAX_CHART_POINTS);
  const kept = new Set([0]);
  for (let start = 0; start < times.length; start += stretch) {
    let highest = start;
    for (let at = start + 1; at < Math.min(start + stretch, times.length); at++) {
      if ((live[at] as number) > (live[highest] as number)) highest = at;
    }
    kept.add(highest);
  }
  kept.add(times.length - 1);
  const pick = <Value>(values: Value[]) => [...kept].map((at) => values[at] as Value);
  return { name, pid: process.pid, times: pick(times), live: pick(live), pool: pick(pool) };
}

import type { Lane, ProcessSummary, Stage } from "../model/processes";
import type { Run } from "../model/run";
import { activityBetween } from "./activity";
import { findBottleneck } from "./bottleneck";
import { type MemoryPoint, memoryOf } from "./memory";
import { explainCopyOnWrite, explainSharing, explainUnfollowed } from "./notes";
import { type Track, tracksOf } from "./tracks";

const MOST_POINTS = 240;
const MOST_LANES = 200;

export interface ProcessOverview {
  processes: ProcessSummary[];
  /** The most that the whole tree held at once, shared pages counted once. */
  peakBytes: number;
  bottleneck: "main" | "workers" | null;
  /** Sentences on the bottleneck, copy-on-write growth and children that were not followed. */
  notes: string[];
  lanes: Lane[];
  stages: Stage[];
}

export function describeProcesses(run: Run): ProcessOverview {
  const tracks = tracksOf(run);
  const memory = memoryOf(tracks);
  const summaries = new Map(tracks.map((track) => [track, summarise(track, memory.peakOf(track))]));
  const { bottleneck, stages, note } = findBottleneck(tracks);
  const notes = [note, explainSharing(tracks, memory), explainCopyOnWrite(tracks), explainUnfollowed(tracks, memory)];
  return {
    processes: [...summaries.values()],
    peakBytes: memory.treePeak,
    bottleneck,
    notes: notes.filter((text) => text !== null),
    lanes: withLanes([...summaries]).map(([track, summary]) => laneOf(track, summary, memory.seriesOf(track))),
    stages,
  };
}

function summarise(
  { pid, parentPid, host, name, recorded, startTime, endTime }: Track,
  peakBytes: number,
): ProcessSummary {
  const rank = recorded?.rank ?? null;
  return { pid, parentPid, host, rank, name, followed: recorded !== null, peakBytes, startTime, endTime };
}

/** Where there are too many to draw: the program, and those that held the most for longest. */
function withLanes(all: [Track, ProcessSummary][]): [Track, ProcessSummary][] {
  const weight = ([, process]: [Track, ProcessSummary]) => process.peakBytes * (process.endTime - process.startTime);
  const heaviest = new Set(
    all
      .slice(1)
      .sort((one, other) => weight(other) - weight(one))
      .slice(0, MOST_LANES - 1),
  );
  return all.filter((entry, index) => index === 0 || heaviest.has(entry));
}

/** Each point has the most memory since the one before, so that no peak is lost. */
function laneOf(track: Track, process: ProcessSummary, series: MemoryPoint[]): Lane {
  const lane: Lane = { process, times: [], bytes: [], running: [], waiting: [] };
  const step = series.length > MOST_POINTS ? (track.endTime - track.startTime) / MOST_POINTS : 0;
  let most = 0;
  for (const [index, { time, bytes }] of series.entries()) {
    const previous = lane.times.at(-1);
    most = Math.max(most, bytes);
    if (previous !== undefined && time - previous <= step && index < series.length - 1) continue;
    const activity = activityBetween(track, previous ?? time, time);
    lane.times.push(time);
    lane.bytes.push(most);
    lane.running.push(activity?.running ?? null);
    lane.waiting.push(activity?.waiting ?? null);
    most = 0;
  }
  return lane;
}

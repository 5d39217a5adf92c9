// Process memory that looks like a leak, or that no line can be named for.
import { describeCopyOnWrite, describeSharing, describeUnfollowed } from "../wording/processes";
import { sampledReadings, type TreeMemory } from "./memory";
import { firstIndexWhere, overlapsAny, type Track, walksOf } from "./tracks";

const MIB = 1024 ** 2;
const NOTABLE_BYTES = 32 * MIB;
/** A fork copies a few MiB whatever it does, and frees and reuses some more. */
const NOTABLE_COPY_BYTES = 24 * MIB;

export function explainSharing(tracks: Track[], { treePeak, residentAtPeak }: TreeMemory): string | null {
  const isMeasured = tracks.some((track) => track.points.some((point) => point.proportional !== null));
  if (!isMeasured || residentAtPeak < Math.max(treePeak * 1.5, treePeak + 4 * NOTABLE_BYTES)) return null;
  return describeSharing(treePeak, residentAtPeak);
}

export function explainCopyOnWrite(tracks: Track[]): string | null {
  const copies = tracks.map(copiesOf).filter(({ bytes }) => bytes >= NOTABLE_COPY_BYTES);
  const [largest] = copies.sort((one, other) => other.bytes - one.bytes);
  if (!largest) return null;
  const isOurDoing = largest.bytes - largest.duringWalks < NOTABLE_COPY_BYTES;
  return describeCopyOnWrite(copies.length, largest.bytes, isOurDoing ? largest.duringWalks : null);
}

/** A copied page turns from shared to private, and leaves the resident size as it was. A new page adds to both. */
function copiesOf(track: Track): { bytes: number; duringWalks: number } {
  const { recorded, parent, points } = track;
  const copies = { bytes: 0, duringWalks: 0 };
  if (!recorded?.forked || !parent || !points[0]) return copies;
  const parentAtFork = parent.points[firstIndexWhere(parent.points, (point) => point.time >= track.startTime)];
  const sizes = [points[0], sampledReadings(track)[0], parentAtFork].flatMap((reading) => reading?.resident ?? []);
  const inherited = Math.min(...sizes);
  const walks = walksOf(track);
  let startTime = track.startTime;
  for (const { time, unique, resident } of points) {
    // Once the parent has gone, every page is private without having been copied.
    if (unique === null || time > parent.endTime) continue;
    const added = Math.max(0, unique - Math.max(0, resident - inherited) - copies.bytes);
    copies.bytes += added;
    if (overlapsAny(walks, { startTime, endTime: time })) copies.duringWalks += added;
    startTime = time;
  }
  return copies;
}

export function explainUnfollowed(tracks: Track[], memory: TreeMemory): string | null {
  const isPython = (track: Track) => /^python/i.test(track.name);
  // Seen only once, a Python child may simply not have got as far as starting its helper.
  const isNotable = (track: Track) =>
    memory.peakOf(track) >= NOTABLE_BYTES || (isPython(track) && track.points.length > 2);
  const children = tracks.slice(1).filter((track) => !track.recorded && isNotable(track));
  if (children.length === 0) return null;
  const sizes = children.map((track) => ({ name: track.name, pid: track.pid, bytes: memory.peakOf(track) }));
  return describeUnfollowed(
    sizes.sort((one, other) => other.bytes - one.bytes),
    children.some(isPython),
  );
}

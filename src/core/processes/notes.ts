// Sentences on process memory that looks like a leak, or that no line can be named for.
import { formatBytes, formatQuantity } from "../wording/units";
import { sampledReadings, type TreeMemory } from "./memory";
import { firstIndexWhere, overlapsAny, type Track, walksOf } from "./tracks";

const MIB = 1024 ** 2;
const NOTABLE_BYTES = 32 * MIB;
/** A fork copies a few MiB whatever it does, and frees and reuses some more. */
const NOTABLE_COPY_BYTES = 24 * MIB;
const NAMES_SHOWN = 3;

export function explainSharing(tracks: Track[], { treePeak, residentAtPeak }: TreeMemory): string | null {
  const isMeasured = tracks.some((track) => track.points.some((point) => point.proportional !== null));
  if (!isMeasured || residentAtPeak < Math.max(treePeak * 1.5, treePeak + 4 * NOTABLE_BYTES)) return null;
  return `The processes share pages: together they held at most ${formatBytes(treePeak)}, though their resident sizes add up to ${formatBytes(residentAtPeak)}.`;
}

export function explainCopyOnWrite(tracks: Track[]): string | null {
  const copies = tracks.map(copiesOf).filter(({ bytes }) => bytes >= NOTABLE_COPY_BYTES);
  const [largest] = copies.sort((one, other) => other.bytes - one.bytes);
  if (!largest) return null;
  const most = formatBytes(largest.bytes);
  const who = formatQuantity(copies.length, "forked process", "forked processes");
  const facts = `${who} came to hold ${copies.length > 1 ? `up to ${most} each` : most} of private copies of the parent's pages. This is copy-on-write, not a leak, and it stops at the parent's size: even reading a Python object writes its reference count.`;
  return largest.bytes - largest.duringWalks < NOTABLE_COPY_BYTES
    ? `${facts} ${formatBytes(largest.duringWalks)} of it was copied while Leakline read the heap to find holders, so a plain run may need that much less.`
    : `${facts} To keep pages shared, hold large data in NumPy or Arrow arrays, not in lists or dicts of objects.`;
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
  children.sort((one, other) => memory.peakOf(other) - memory.peakOf(one));
  const shown = children
    .slice(0, NAMES_SHOWN)
    .map((track) => `${track.name} (pid ${track.pid}, up to ${formatBytes(memory.peakOf(track))})`);
  const rest = children.length > NAMES_SHOWN ? ` and ${children.length - NAMES_SHOWN} more` : "";
  const why = children.some(isPython)
    ? " Python started with -I, -S, -E or a cleared environment cannot be followed."
    : "";
  return `The verdict does not cover ${shown.join(", ")}${rest}: only the size of ${children.length > 1 ? "these child processes" : "this child process"} is known.${why}`;
}

// Files that `Snapshot.dump()` wrote: a pickle with one tuple for each live block.
import { UserError } from "../../core/user-error";
import { type Evidence, type EvidenceLine, type PrintedFrame, UNKNOWN_MOMENT } from "../evidence/evidence";
import { checkSeriesSize, LONGEST_PATH } from "../evidence/limits";
import { placeInTime } from "../printed/moments";
import { withoutOwnMemory } from "./own-memory";
import { PickledObject, PickleError, readPickle } from "./pickle";

export interface Dump {
  name: string;
  stacks: { frames: PrintedFrame[]; bytes: number; blocks: number }[];
}

const COUNTED = Symbol("a block that has been counted");

export function readDump(name: string, bytes: Uint8Array): Dump {
  // Blocks with one traceback share one tuple, so it serves as their key.
  const totals = new Map<unknown[], { bytes: number; blocks: number }>();
  const onTuple = (items: unknown[]) => {
    // (domain, size, traceback), and from Python 3.9 also the depth of the whole stack.
    const [domain, size, traceback] = items;
    if (typeof domain !== "number" || typeof size !== "number" || size < 0 || !Array.isArray(traceback)) return items;
    const total = totals.get(traceback) ?? { bytes: 0, blocks: 0 };
    if (total.blocks++ === 0) totals.set(traceback, total);
    total.bytes += size;
    return COUNTED;
  };
  try {
    const snapshot = readPickle(bytes, { allowedClasses: ["tracemalloc.Snapshot", "tracemalloc._Traces"], onTuple });
    const isSnapshot =
      snapshot instanceof PickledObject && snapshot.state instanceof Map && snapshot.state.has("traces");
    if (!isSnapshot) throw new PickleError("it holds some other value");
    return { name, stacks: [...totals].map(([traceback, total]) => ({ frames: traceback.map(toFrame), ...total })) };
  } catch (error) {
    if (!(error instanceof PickleError)) throw error;
    throw new UserError(
      `${name} is a pickle, but not a whole tracemalloc snapshot: ${error.message}. Nothing in it was run; import a file that Snapshot.dump() wrote.`,
    );
  }
}

function toFrame(pickled: unknown): PrintedFrame {
  const [file, line] = Array.isArray(pickled) ? pickled : [];
  if (typeof file === "string" && file.length <= LONGEST_PATH && typeof line === "number") {
    // A frame with no line number is recorded as the largest unsigned int.
    return { file, line: line >= 0 && line < 2 ** 31 ? line : 0 };
  }
  throw new PickleError("a frame is not a file and a line");
}

/** The dumps are in the order that they were taken. Their names may count iterations: `step-1000.dump`. */
export function dumpsToEvidence(dumps: Dump[]): Evidence {
  const names = dumps.map((dump) => ({ text: dump.name, input: dump.name, number: 0 }));
  const places = dumps.map((dump, at) => ({ ...dump, first: at, last: at, prefix: dump.name }));
  const timing = placeInTime(places, names);
  // Every dump is a snapshot of its own, even where the names do not count them all.
  const isNamed = timing.tables.length === dumps.length;
  const moments = isNamed ? timing.moments : dumps.map(() => UNKNOWN_MOMENT);
  const lines = new Map<string, EvidenceLine>();
  const fileIds = new Map<string, number>();
  const keyOf = ({ file, line }: PrintedFrame) =>
    `${fileIds.get(file) ?? fileIds.set(file, fileIds.size).size - 1}:${line}`;
  for (const [at, dump] of dumps.entries()) {
    for (const { frames, bytes, blocks } of dump.stacks) {
      const key = frames.map(keyOf).join();
      const line = lines.get(key) ?? {
        frames,
        memory: "python",
        bytes: moments.map(() => 0),
        blocks: moments.map(() => 0),
      };
      line.bytes[at] = (line.bytes[at] ?? 0) + bytes;
      line.blocks[at] = (line.blocks[at] ?? 0) + blocks;
      checkSeriesSize(lines.set(key, line).size, moments.length);
    }
  }
  const own = withoutOwnMemory([...lines.values()]);
  const notes = ["tracemalloc does not see native memory.", ...own.notes];
  if (dumps.length > 1 && moments[0]?.iteration === null) {
    const [first, last] = [dumps[0]?.name, dumps.at(-1)?.name];
    notes.push(
      `The changes are from ${first} to ${last}. Name the dumps like \`step-1000.dump\` to set their order and get growth per iteration.`,
    );
  }
  return { source: "tracemalloc snapshots", processes: [{ name: "imported", moments, lines: own.lines }], notes };
}

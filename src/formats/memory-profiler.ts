// What memory_profiler's `@profile` prints after a call: the resident memory of the process at each line.
import { groupBy } from "../core/group-by";
import { formatQuantity } from "../core/wording/units";
import { type EvidenceLine, type PrintedFrame, UNKNOWN_MOMENT } from "./evidence/evidence";
import { type PrintedLine, squeezed } from "./printed/lines";
import { placeInTime, type TablePlace } from "./printed/moments";
import { NOTHING_READ, type PrintedReading } from "./printed/reading";

interface Call extends TablePlace {
  file: string;
  function: string;
  /** The first is the entry, whose increment is all of the process's memory. */
  rows: { line: number; usage: number; increment: number }[];
}

const HEADER = "Line # Mem usage Increment";
const FILE = /Filename: (.+)$/;
const ROW = /(?:^|[ :])(\d{1,9}) (\d{1,9}(?:\.\d{1,9})?) Mi?B (-?\d{1,9}(?:\.\d{1,9})?) Mi?B(?: |$)/;
const DEFINITION = /\d (?:async )?def (\w+)/;
const MIB = 1024 * 1024;

export function readMemoryProfilerText(lines: PrintedLine[]): PrintedReading {
  const all = readCalls(lines).filter(({ rows }) => rows.length > 0);
  if (all.length === 0) return NOTHING_READ;
  // Callers count their callees' memory again, so one function is read: among equals the last to return.
  const byFunction = [...groupBy(all, (call) => `${call.file} ${call.function}`).values()];
  const alike = byFunction.reduce((most, calls) => (calls.length >= most.length ? calls : most));
  const { tables: calls, ...timing } = placeInTime(alike, lines);
  const [call] = calls as [Call];
  const notes = [
    "memory_profiler gives the resident memory of the whole process, rounded. It cannot tell Python objects from native memory, nor either from freed memory that the allocator keeps.",
    ...timing.notes,
    ...(byFunction.length > 1 ? [`Left out: ${formatQuantity(byFunction.length - 1, "other function")}.`] : []),
  ];
  if (calls.length === 1) {
    notes.push("The table is one call, so its figures are each line's increment.");
    return { process: { moments: [UNKNOWN_MOMENT, UNKNOWN_MOMENT], lines: increments(call) }, notes, damage: [] };
  }
  const moments = timing.moments.map((moment, at) => ({ ...moment, resident: calls[at]?.rows.at(-1)?.usage }));
  return { process: { moments, lines: acrossCalls(calls) }, notes, damage: [] };
}

function increments({ file, function: name, rows }: Call): EvidenceLine[] {
  return rows.slice(1).map(({ line, increment }) => {
    return lineOf({ file, line, function: name }, [Math.max(0, -increment), Math.max(0, increment)]);
  });
}

/** One line frees what another made, so only a whole call's gain adds up. The rest came at no known place. */
function acrossCalls(calls: Call[]): EvidenceLine[] {
  const [{ file, function: name, rows }] = calls as [Call];
  const usageAt = (call: Call | undefined, row: number) => call?.rows.at(row)?.usage ?? 0;
  let gained = 0;
  const inside = calls.map((call) => {
    gained = Math.max(0, gained + usageAt(call, -1) - usageAt(call, 0));
    return gained;
  });
  const rest = calls.map((call, at) => Math.max(0, usageAt(call, -1) - (inside[at] ?? 0)));
  return [
    lineOf({ file, line: rows[0]?.line ?? 0, function: name }, inside),
    lineOf({ file: `<the process, between printed calls of ${name || "the function"}>`, line: 0 }, rest),
  ];
}

function lineOf(frame: PrintedFrame, bytes: number[]): EvidenceLine {
  return { frames: [frame], memory: "native", bytes, blocks: bytes.map(() => 0) };
}

function readCalls(lines: PrintedLine[]): Call[] {
  const calls: Call[] = [];
  let file = "<profiled file>";
  for (const [at, line] of lines.entries()) {
    if (calls.length === 0 && !/Filename|Line/.test(line.text)) continue;
    const text = squeezed(line);
    const call = calls.at(-1);
    const [, number, usage, increment] = ROW.exec(text) ?? [];
    if (call && number) {
      call.rows.push({ line: Number(number), usage: Number(usage) * MIB, increment: Number(increment) * MIB });
      call.last = at;
    } else if (text.includes(HEADER)) {
      calls.push({ first: at, last: at, prefix: text.slice(0, text.indexOf(HEADER)), file, function: "", rows: [] });
    } else file = FILE.exec(text)?.[1] ?? file;
    if (call) call.function ||= DEFINITION.exec(text)?.[1] ?? "";
  }
  return calls;
}

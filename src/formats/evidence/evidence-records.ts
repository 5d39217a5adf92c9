import { MEMORY_KINDS } from "../../core/model/run";
import { NO_STACK } from "../../core/model/stacks";
import type { RunRecord } from "../run-file/records";
import type { Evidence, EvidenceLine, EvidenceProcess } from "./evidence";

type Header = Extract<RunRecord, { type: "header" }>;
type Stacks = Extract<RunRecord, { type: "stacks" }>;
/** Where a printed path is on this machine. */
type Locate = (printed: string) => { path: string; isUser: boolean };

const LOOP = 1;
/** Keeps a line far below the run file's limit, even where every row is a path of the greatest length. */
const DEFINITIONS_PER_RECORD = 10_000;

/** An import is an ordinary run. Where it has no clock, all its samples have one time. */
export function evidenceRecords(evidence: Evidence, header: Header, locate: Locate): RunRecord[] {
  const starts = evidence.processes.flatMap((process) => process.moments[0]?.time ?? []);
  const t = starts.length > 0 ? Math.min(...starts) : header.t;
  return [
    { ...header, t },
    ...evidence.notes.map((text): RunRecord => ({ type: "note", text })),
    ...evidence.processes.flatMap((process, index) => processRecords(process, index, evidence.source, t, locate)),
  ];
}

function processRecords(process: EvidenceProcess, index: number, source: string, start: number, locate: Locate) {
  const p = String(index);
  const { moments, lines, census } = process;
  const { record, stackOfLine } = stacksRecord(p, lines, locate);
  const counted = moments.some((moment) => moment.iteration !== null);
  const end = moments.at(-1)?.time ?? start;
  const records: RunRecord[] = [
    {
      type: "process",
      p,
      t: moments[0]?.time ?? start,
      host: "",
      pid: process.pid ?? index,
      name: process.name,
      python: { version: "", executable: "", platform: "" },
      engine: `imported ${source}`,
      tracesNative: process.tracesNative ?? false,
    },
    ...inPieces(record),
  ];
  if (counted)
    records.push({ type: "phase", p, t: start, id: LOOP, file: "", line: 0, endLine: 0, function: "", kind: "loop" });
  for (const [at, moment] of moments.entries()) {
    const changes: number[] = [];
    for (const [number, line] of lines.entries()) {
      const bytes = changeAt(line.bytes, at);
      const blocks = changeAt(line.blocks, at);
      if (bytes || blocks)
        changes.push(stackOfLine[number] ?? NO_STACK, MEMORY_KINDS.indexOf(line.memory), bytes, blocks);
    }
    records.push({
      type: "sample",
      p,
      t: moment.time ?? start,
      at: counted ? LOOP : null,
      iterations: moment.iteration === null ? [] : [LOOP, moment.iteration],
      changes,
      resident: moment.resident ? { total: moment.resident } : null,
    });
  }
  if (census) {
    const rows = census.rows.map(({ type, count, bytes }): [string, number, number] => [type, count, bytes]);
    records.push({ type: "inspection", p, t: end, method: "guppy", objects: census.objects, census: rows });
  }
  records.push({ type: "end", p, t: end });
  return records;
}

function changeAt(series: number[], at: number): number {
  return Math.round(series[at] ?? 0) - Math.round(series[at - 1] ?? 0);
}

function stacksRecord(p: string, lines: EvidenceLine[], locate: Locate) {
  const record: Stacks = { type: "stacks", p, files: [], frames: [], stacks: [] };
  const fileId = numbering((id, printed) => {
    const { path, isUser } = locate(printed);
    record.files.push([id, path, isUser, null]);
  });
  const [frameId, stackId] = [numbering(), numbering()];
  const stackOfLine = lines.map((line) =>
    line.frames.reduceRight((parent, { file, line: number, function: name = "" }) => {
      const inFile = fileId(file);
      const frame = frameId(`${inFile}:${number}:${name}`);
      if (frame > record.frames.length) record.frames.push([frame, inFile, number, name]);
      const stack = stackId(`${parent}:${frame}`);
      if (stack > record.stacks.length / 3) record.stacks.push(stack, parent, frame);
      return stack;
    }, NO_STACK),
  );
  return { record, stackOfLine };
}

/** Each id is still defined before its use, since there are no more files than frames, nor frames than stacks. */
function inPieces({ files, frames, stacks, ...record }: Stacks): Stacks[] {
  return Array.from({ length: Math.ceil(stacks.length / 3 / DEFINITIONS_PER_RECORD) }, (_, piece) => {
    const [from, to] = [piece * DEFINITIONS_PER_RECORD, (piece + 1) * DEFINITIONS_PER_RECORD];
    return {
      ...record,
      files: files.slice(from, to),
      frames: frames.slice(from, to),
      stacks: stacks.slice(3 * from, 3 * to),
    };
  });
}

/** Gives each distinct key the next id, from 1. */
function numbering(onNew?: (id: number, key: string) => void): (key: string) => number {
  const ids = new Map<string, number>();
  return (key) => {
    let id = ids.get(key);
    if (id === undefined) {
      id = ids.size + 1;
      ids.set(key, id);
      onNew?.(id, key);
    }
    return id;
  };
}

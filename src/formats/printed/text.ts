// Any text that holds the tables of a memory tool.

import { UserError } from "../../core/user-error";
import { formatQuantity } from "../../core/wording/units";
import type { Evidence, EvidenceProcess } from "../evidence/evidence";
import { readGuppyText } from "../guppy/text";
import { readMemoryProfilerText } from "../memory-profiler";
import { readObjgraphText } from "../objgraph";
import { readPymplerText } from "../pympler";
import { readTracemallocText } from "../tracemalloc/text";
import { nameLine, type PrintedLine, type PrintedText, printedLines } from "./lines";

/** The tools count the same memory, so only the first that has printed anything is read: the one that says the most. */
const READERS = {
  tracemalloc: readTracemallocText,
  guppy: readGuppyText,
  pympler: readPymplerText,
  memory_profiler: readMemoryProfilerText,
  objgraph: readObjgraphText,
};
const TOOLS = "tracemalloc, guppy, pympler, memory_profiler or objgraph";
/** How torchrun, Ray and Docker Compose say which process printed a line. */
const PROCESS_TAG = /\[(rank ?\d{1,5}|default\d{1,5})\]|\b(pid[=:] ?\d{1,8})\b|^([\w.-]{1,60}[-_]\d{1,4}) {1,40}\| /i;
const MOST_PROCESSES = 256;

export function readPrintedText(inputs: PrintedText[]): Evidence {
  const lines = printedLines(inputs);
  const byProcess = linesByProcess(lines);
  const byTool = Object.entries(READERS).map(([tool, read]) => {
    return { tool, readings: byProcess.map(([name, own]) => ({ name, ...read(own) })) };
  });
  const { tool, readings = [] } = byTool.find(({ readings }) => readings.some(({ process }) => process)) ?? {};
  const processes = readings.flatMap(({ name, process }, at): EvidenceProcess[] => {
    const census = byTool.map((each) => each.readings[at]?.process?.census).find(Boolean);
    return process ? [{ name, ...process, census }] : [];
  });
  const [damage, ...more] = new Set(byTool.flatMap((each) => each.readings.flatMap((reading) => reading.damage)));
  if (processes.length === 0) throw nothingToImport(inputs, lines, damage);
  const notes = new Set(readings.flatMap((reading) => reading.notes));
  if (damage)
    notes.add(
      `${damage} It is left out${more.length > 0 ? `, with ${formatQuantity(more.length, "more line")}` : ""}.`,
    );
  const garbled = inputs.find(({ text }) => text.includes("\ufffd"));
  if (garbled) {
    notes.add(
      `Some bytes of ${garbled.name} are not valid UTF-8 and show as \ufffd. If a path has one, save the text as UTF-8 and import it again.`,
    );
  }
  return { source: `${tool} text`, processes, notes: [...notes] };
}

/** Tables from several processes in one log are several series. A line with no tag may be a header for any. */
function linesByProcess(lines: PrintedLine[]): [string, PrintedLine[]][] {
  const tags = lines.map((line) => PROCESS_TAG.exec(line.text.slice(0, 120))?.slice(1).find(Boolean));
  const isRow = (line: PrintedLine) =>
    /size=\d|Total size =|memory blocks|# objects|Mem usage|#\d{1,6}: /.test(line.text);
  const names = [...new Set(tags.filter((_, at) => isRow(lines[at] as PrintedLine)))];
  if (names.length < 2 || names.includes(undefined)) return [["imported", lines]];
  if (names.length > MOST_PROCESSES || names.length * lines.length > 20_000_000) {
    throw new UserError(
      `The text holds the tables of ${names.length} processes, too many for its length. Import fewer.`,
    );
  }
  return names.map((name) => [name ?? "", lines.filter((_, at) => (tags[at] ?? name) === name)]);
}

function nothingToImport(inputs: PrintedText[], lines: PrintedLine[], damage: string | undefined): UserError {
  if (damage) return new UserError(`${damage} Paste the output as it was printed.`);
  const binary = inputs.find(({ text }) => text.includes("\0"));
  if (binary) {
    return new UserError(
      `${binary.name} is not text, a Snapshot.dump() file or a memray capture. Import one of those.`,
    );
  }
  const first = lines.find((line) => line.number > 0 && /\w/.test(line.text) && !/^\s*(```|~~~)/.test(line.text));
  if (!first) return new UserError(`${lines[0]?.input} is empty. Import text that holds ${TOOLS} output.`);
  return new UserError(
    `${nameLine(first)} is not ${TOOLS} output, and nor is any line after it. Import rows such as \`app.py:4: size=28.6 MiB, count=2\`, a table as one of them prints it, a Snapshot.dump() file or a memray capture.`,
  );
}

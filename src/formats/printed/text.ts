// Any text that holds tracemalloc's or guppy's tables.

import { UserError } from "../../core/user-error";
import { formatQuantity } from "../../core/wording/units";
import type { Evidence, EvidenceProcess } from "../evidence/evidence";
import { readGuppyText } from "../guppy/text";
import { readTracemallocText } from "../tracemalloc/text";
import { nameLine, type PrintedLine, type PrintedText, printedLines } from "./lines";

/** How torchrun, Ray and Docker Compose say which process printed a line. */
const PROCESS_TAG = /\[(rank ?\d{1,5}|default\d{1,5})\]|\b(pid[=:] ?\d{1,8})\b|^([\w.-]{1,60}[-_]\d{1,4}) {1,40}\| /i;
const MOST_PROCESSES = 256;

export function readPrintedText(inputs: PrintedText[]): Evidence {
  const lines = printedLines(inputs);
  const readings = linesByProcess(lines).map(([name, own]) => {
    return { name, tracemalloc: readTracemallocText(own), guppy: readGuppyText(own) };
  });
  // Both tools count the same memory, so guppy's figures stand in only where tracemalloc gave none.
  const tool = readings.some((reading) => reading.tracemalloc.process) ? "tracemalloc" : "guppy";
  const processes = readings.flatMap((reading): EvidenceProcess[] => {
    const { process } = reading[tool];
    return process ? [{ name: reading.name, ...process, census: reading.guppy.process?.census }] : [];
  });
  const [damage, ...more] = new Set(
    readings.flatMap((reading) => [...reading.tracemalloc.damage, ...reading.guppy.damage]),
  );
  if (processes.length === 0) throw nothingToImport(lines, damage);
  const notes = new Set(readings.flatMap((reading) => reading[tool].notes));
  if (damage)
    notes.add(
      `${damage} It is left out${more.length > 0 ? `, with ${formatQuantity(more.length, "more line")}` : ""}.`,
    );
  return { source: `${tool} text`, processes, notes: [...notes] };
}

/** Tables from several processes in one log are several series. A line with no tag may be a header for any. */
function linesByProcess(lines: PrintedLine[]): [string, PrintedLine[]][] {
  const tags = lines.map((line) => PROCESS_TAG.exec(line.text.slice(0, 120))?.slice(1).find(Boolean));
  const isRow = (line: PrintedLine) => /size=\d|Total size =|memory blocks|#\d{1,6}: /.test(line.text);
  const names = [...new Set(tags.filter((_, at) => isRow(lines[at] as PrintedLine)))];
  if (names.length < 2 || names.includes(undefined)) return [["imported", lines]];
  if (names.length > MOST_PROCESSES || names.length * lines.length > 20_000_000) {
    throw new UserError(
      `The text holds the tables of ${names.length} processes, too many for its length. Import fewer.`,
    );
  }
  return names.map((name) => [name ?? "", lines.filter((_, at) => (tags[at] ?? name) === name)]);
}

function nothingToImport(lines: PrintedLine[], damage: string | undefined): UserError {
  if (damage) return new UserError(`${damage} Paste the output as it was printed.`);
  const first = lines.find((line) => line.number > 0 && /\w/.test(line.text) && !/^\s*(```|~~~)/.test(line.text));
  if (!first) return new UserError(`${lines[0]?.input} is empty. Import text that holds tracemalloc or guppy output.`);
  return new UserError(
    `${nameLine(first)} is not tracemalloc or guppy output, and nor is any line after it. Import rows such as \`app.py:4: size=28.6 MiB, count=2\`, a guppy table, a Snapshot.dump() file or a memray capture.`,
  );
}

import * as v from "valibot";
import type { Run } from "../../core/model/run";
import { UserError } from "../../core/user-error";
import { formatQuantity } from "../../core/wording/units";
import { checkDamage, checkLineLength, checkLineShape, MAX_HEADER_LENGTH } from "./limits";
import { FORMAT_VERSION, HeaderRecord, RunRecord } from "./records";
import { RunBuilder } from "./run-builder";
import { isSampleRecord } from "./sample-record";

const HEADER_START = '{"type":"header"';
const SCHEMAS = new Map(RunRecord.options.map((schema) => [schema.entries.type.literal as unknown, schema]));

type Fields = Record<string, unknown>;
/** Stands for a line that is not a JSON object. */
const DAMAGED: Fields = {};

export interface ReaderOptions {
  /** Where a path recorded on another machine is on this one. */
  mapPath?: (recorded: string) => string;
}

/**
 * Reads a run file piece by piece, so that a live view and a reopened run take one path.
 * Run files joined end to end, as from several hosts, read as one run.
 */
export class RunReader {
  private builder: RunBuilder | null = null;
  private unfinished = "";
  private lineNumber = 1;
  private damaged = { count: 0, firstLine: 0, noteIndex: 0 };

  constructor(private readonly options: ReaderOptions = {}) {}

  /** The same object throughout, which grows as text is fed. Null until the header has arrived. */
  get run(): Run | null {
    return this.builder?.run ?? null;
  }

  /** Text after the last newline waits for the next call, so a file cut anywhere opens up to the cut. */
  feed(text: string): void {
    let start = 0;
    for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", start)) {
      this.extendLine(text.slice(start, end));
      this.readLine(this.parseLine());
      this.lineNumber++;
      this.unfinished = "";
      start = end + 1;
    }
    this.extendLine(text.slice(start));
  }

  /** For a file that will grow no more. */
  finish(): Run {
    this.endFile();
    if (this.builder) return this.builder.run;
    if (HEADER_START.startsWith(this.unfinished.trim().slice(0, HEADER_START.length))) {
      throw new UserError("The run file ends before its first record, so it holds nothing. Record a new run.");
    }
    throw notARunFile();
  }

  /** Reads a last record that lacks only its newline, and drops one that is cut short. Another file may follow. */
  endFile(): void {
    const json = this.parseLine();
    if (json !== DAMAGED) this.readLine(json);
    if (this.builder) this.unfinished = "";
  }

  private extendLine(text: string): void {
    this.unfinished += text;
    if (!this.builder && this.unfinished.length > MAX_HEADER_LENGTH) throw notARunFile();
    checkLineLength(this.unfinished, this.lineNumber);
  }

  /** Null for an empty line. */
  private parseLine(): Fields | null {
    // This also drops a byte-order mark and a carriage return.
    const line = this.unfinished.trim();
    if (line === "") return null;
    // Far cheaper than the exception, where a whole file of something else has been appended.
    if (!line.startsWith("{") || !line.endsWith("}")) return DAMAGED;
    checkLineShape(line, this.lineNumber);
    try {
      return JSON.parse(line);
    } catch {
      return DAMAGED;
    }
  }

  private readLine(json: Fields | null): void {
    if (json === null) return;
    if (json.type === "header") refuseNewerVersion(json.version);
    if (!this.builder) {
      const header = v.safeParse(HeaderRecord, json);
      if (!header.success) throw this.unfinished.trim().startsWith(HEADER_START) ? badHeader() : notARunFile();
      this.builder = new RunBuilder(header.output, this.options.mapPath);
      return;
    }
    if (json.type === "sample") {
      if (!isSampleRecord(json) || !this.builder.add(json)) this.noteDamage(this.builder.run);
      return;
    }
    const schema = SCHEMAS.get(json.type);
    // A later release may add kinds of record without a new format version.
    if (!schema && typeof json.type === "string") return;
    const record = schema && v.safeParse(schema, json, { abortEarly: true });
    if (!record?.success || !this.builder.add(record.output)) this.noteDamage(this.builder.run);
  }

  private noteDamage(run: Run): void {
    if (this.damaged.count === 0) this.damaged = { count: 0, firstLine: this.lineNumber, noteIndex: run.notes.length };
    checkDamage(++this.damaged.count, this.damaged.firstLine);
    const lines = formatQuantity(this.damaged.count, "damaged line");
    run.notes[this.damaged.noteIndex] =
      `The run file has ${lines}, from line ${this.damaged.firstLine} on. The figures leave those records out; copy the file again if you have the original.`;
  }
}

export function parseRun(text: string, options?: ReaderOptions): Run {
  const reader = new RunReader(options);
  reader.feed(text);
  return reader.finish();
}

function refuseNewerVersion(version: unknown): void {
  if (typeof version !== "number" || version <= FORMAT_VERSION) return;
  throw new UserError(
    `This run file has format version ${version}, and this Leakline reads up to version ${FORMAT_VERSION}. Update Leakline to open it.`,
  );
}

function notARunFile(): UserError {
  return new UserError(
    "This is not a Leakline run file: it does not begin with a Leakline header. For tracemalloc, guppy or memray output, use Import.",
  );
}

function badHeader(): UserError {
  return new UserError("The run file's first line, its header, is damaged. Copy the file again, or record a new run.");
}

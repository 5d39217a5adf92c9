// A kernel compiles each cell under a file name of its own. These records say what such a name stands for.
import * as v from "valibot";
import type { CellText } from "../../core/model/notebook";
import type { RecordedProcess, Run } from "../../core/model/run";
import { cellName } from "../../core/model/source";
import type { Site } from "../../core/model/stacks";

const count = v.pipe(v.number(), v.finite());
const atTime = { p: v.string(), t: count };

const CellRecord = v.object({
  type: v.literal("cell"),
  ...atTime,
  /** The file name of the code. A cell has more than one where a magic compiles a part of it. */
  name: v.string(),
  key: v.string(),
  id: v.nullable(v.string()),
  /** The notebook or script. Where that is not known, `number` is an execution count. */
  file: v.nullable(v.string()),
  number: v.pipe(v.number(), v.safeInteger(), v.minValue(0)),
  /** The checksums of the cell's text, and of the text that its line numbers are in: that, or a whole script. */
  version: count,
  checksum: count,
  lines: v.tuple([count, count]),
  /** In pairs: from which line of the code on to add how much. */
  shifts: v.array(count),
  expected: v.array(count),
});

/** Each follows the sample that was taken for it. */
const CellStartRecord = v.object({ type: v.literal("cell-start"), ...atTime, name: v.string() });
const CellEndRecord = v.object({
  type: v.literal("cell-end"),
  ...atTime,
  highestRise: v.nullable(count),
  failed: v.boolean(),
});

export const CELL_RECORDS = [CellRecord, CellStartRecord, CellEndRecord] as const;
type AnyCellRecord = v.InferOutput<(typeof CELL_RECORDS)[number]>;

/** Some releases of IPython, Colab's among them, name a cell's top level after the statement that runs. */
export const functionName = (recorded: string) => (recorded.startsWith("<cell line: ") ? "<module>" : recorded);

/** Builds `Run.notebook`, and leads from the kernel's names and lines to the cells' own. */
export class CellReader {
  private readonly byName = new Map<string, { cell: CellText; shifts: number[] }>();
  private readonly byVersion = new Map<string, CellText>();
  /** By each cell's key: the text that it last ran with, or else the first that was heard of. */
  private readonly latest = new Map<string, CellText>();

  constructor(
    private readonly run: Run,
    private readonly mapPath: (recorded: string) => string,
  ) {}

  /** Null for what is no cell's. */
  site(name: string, line: number): Site | null {
    const known = this.byName.get(name);
    if (!known) return null;
    const at = known.shifts.findLastIndex((from, index) => index % 2 === 0 && from <= Math.max(1, line));
    return { file: known.cell.file, line: Math.max(1, line) + (at < 0 ? 0 : (known.shifts[at + 1] ?? 0)) };
  }

  /** False when the record refers to something that the file has not defined. */
  add(record: AnyCellRecord, process: RecordedProcess): boolean {
    this.run.notebook ??= { processKey: process.key, cells: new Map(), runs: [] };
    const { runs, processKey } = this.run.notebook;
    const sample = process.samples.length - 1;
    if (record.type === "cell") this.byName.set(record.name, { cell: this.textOf(record), shifts: record.shifts });
    else if (process.key !== processKey) return true;
    else if (record.type === "cell-start") {
      const cell = this.byName.get(record.name)?.cell;
      if (!cell) return false;
      const isEdited = this.latest.get(cell.key) !== cell;
      runs.push({ cell, start: sample, end: null, highestRise: null, failed: false, isEdited });
      this.latest.set(cell.key, cell);
    } else {
      const last = runs.at(-1);
      if (last?.end !== null) return false;
      Object.assign(last, { end: sample, highestRise: record.highestRise, failed: record.failed });
    }
    return true;
  }

  private textOf({ key, id, file, number, version, checksum, lines, expected }: v.InferOutput<typeof CellRecord>) {
    const known = this.byVersion.get(`${version} ${key}`);
    if (known) return known;
    const nameFor = (text?: number) => (file === null ? `In[${number}]` : cellName(this.mapPath(file), number, text));
    const path = this.run.files.has(nameFor()) ? nameFor(this.byVersion.size) : nameFor();
    const cell = { file: path, key, id, version, firstLine: lines[0], lastLine: lines[1] };
    this.byVersion.set(`${version} ${key}`, cell);
    if (!this.latest.has(key)) this.latest.set(key, cell);
    this.run.notebook?.cells.set(path, cell);
    this.run.files.set(path, { path, isUser: true, checksum, ...(expected.length > 0 && { expectedLines: expected }) });
    return cell;
  }
}

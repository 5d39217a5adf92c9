// The records of a run file, one JSON object a line. docs/reference/run-file.md describes them.
import * as v from "valibot";
import { PHASE_KINDS } from "../../core/model/phase";
import { CELL_RECORDS } from "./cell-records";
import { DevicesRecord } from "./devices-record";
import { ENDING_RECORDS, MemoryKillsRecord } from "./ending-records";
import { InspectionRecord } from "./inspection-record";
import { NativeNamesRecord, NativeRecord } from "./native-records";
import { PeakRecord } from "./peak-record";
import { isNumbersIn, type SampleRecord } from "./sample-record";
import { UsageRecord } from "./usage-record";

export const FORMAT_VERSION = 2;

const count = v.pipe(v.number(), v.finite());
const orNull = <Schema extends v.GenericSchema>(schema: Schema) => v.nullish(schema, null);
const texts = v.optional(v.record(v.string(), v.string()), {});
/** Checked by hand, because these arrays hold most of a file's bytes. */
const numbersIn = (groupSize: number) =>
  v.custom<number[]>((value) => isNumbersIn(groupSize, value), `Expected numbers in groups of ${groupSize}`);

/** `p` is the key of the process, and `t` the time in seconds since 1970. */
const ofProcess = { p: v.string() };
const atTime = { ...ofProcess, t: count };

export const HeaderRecord = v.object({
  type: v.literal("header"),
  format: v.literal("leakline"),
  version: count,
  t: count,
  recordedBy: v.string(),
  label: orNull(v.string()),
  launcher: v.optional(v.object({ host: v.string(), pid: v.number() })),
  command: orNull(
    v.object({
      python: v.string(),
      script: orNull(v.string()),
      module: orNull(v.string()),
      args: v.array(v.string()),
      cwd: v.string(),
    }),
  ),
});

const ProcessRecord = v.object({
  type: v.literal("process"),
  ...atTime,
  host: v.string(),
  pid: count,
  parentPid: orNull(count),
  rank: orNull(count),
  name: v.string(),
  forked: v.optional(v.boolean(), false),
  python: v.object({ version: v.string(), executable: v.string(), platform: v.string() }),
  engine: v.string(),
  engineReason: orNull(v.string()),
  tracesNative: v.optional(v.boolean(), false),
  memoryLimit: orNull(v.object({ bytes: count, source: v.picklist(["cgroup", "machine"]), usedBytes: count })),
  settings: texts,
});

const FILE_FIELDS = [count, v.string(), v.boolean(), v.nullable(count)] as const;

const StacksRecord = v.object({
  type: v.literal("stacks"),
  ...ofProcess,
  /** id, path, is the user's, checksum, and if there are any, the lines that say `# leakline: expected` */
  files: v.array(v.union([v.tuple([...FILE_FIELDS, v.array(count)]), v.strictTuple([...FILE_FIELDS])])),
  /** id, file, line, function */
  frames: v.array(v.tuple([count, count, count, v.string()])),
  /** id, parent, frame */
  stacks: numbersIn(3),
});

const phaseFields = {
  ...ofProcess,
  id: count,
  file: v.string(),
  line: count,
  endLine: count,
  function: v.string(),
  chosen: v.optional(v.boolean(), false),
};

const PhaseRecord = v.object({
  type: v.literal("phase"),
  ...phaseFields,
  t: orNull(count),
  kind: v.picklist(PHASE_KINDS),
  variable: orNull(v.string()),
});

/** What version 1 has in place of `phase`. */
const LoopRecord = v.object({
  type: v.literal("loop"),
  ...phaseFields,
  kind: v.picklist(["loop", "function"]),
  depth: v.optional(count, 0),
});

/** Every kind but the sample. */
export const RunRecord = v.variant("type", [
  HeaderRecord,
  ProcessRecord,
  StacksRecord,
  PhaseRecord,
  LoopRecord,
  InspectionRecord,
  DevicesRecord,
  UsageRecord,
  PeakRecord,
  NativeRecord,
  NativeNamesRecord,
  ...ENDING_RECORDS,
  ...CELL_RECORDS,
  MemoryKillsRecord,
  v.object({ type: v.literal("packages"), ...ofProcess, versions: texts, settings: texts }),
  v.object({
    type: v.literal("mark"),
    p: orNull(v.string()),
    t: count,
    kind: v.picklist(["snapshot", "stop", "release"]),
    label: v.string(),
  }),
  v.object({ type: v.literal("note"), text: v.string() }),
  v.object({ type: v.literal("end"), ...atTime }),
  v.object({
    type: v.literal("exit"),
    t: count,
    code: orNull(count),
    signal: orNull(v.string()),
    cancelled: v.optional(v.boolean(), false),
    failure: v.optional(v.string()),
  }),
]);

/** A record as it is written, where fields with a default may be left out. */
export type RunRecord = v.InferInput<typeof RunRecord> | SampleRecord;
export type ParsedRecord = v.InferOutput<typeof RunRecord> | SampleRecord;
export type RecordOf<Type> = Extract<ParsedRecord, { type: Type }>;

/** The text to append. Its leading newline ends a line that a killed writer may have left unfinished. */
export function encodeRecords(records: readonly RunRecord[]): string {
  const lines = records.map((record) => `${JSON.stringify(record)}\n`).join("");
  return records[0]?.type === "header" ? lines : `\n${lines}`;
}

// Samples are most of a run file, so they are checked by hand: the schema would take as long again as parsing them.
import * as v from "valibot";
import type { Resident } from "../../core/model/run";

const numbers = v.array(v.number());
const unknownOr = v.nullish(v.number());

const ResidentFields = v.object({
  total: v.number(),
  anonymous: unknownOr,
  file: unknownOr,
  own: v.optional(v.number()),
  allocatorInUse: unknownOr,
  allocatorKept: unknownOr,
});
type ResidentFields = v.InferInput<typeof ResidentFields>;

export const SampleRecord = v.object({
  type: v.literal("sample"),
  p: v.string(),
  t: v.number(),
  paused: v.optional(v.number()),
  busy: unknownOr,
  at: unknownOr,
  /** phase, iterations so far */
  iterations: numbers,
  within: v.optional(numbers),
  ended: v.optional(numbers),
  uncounted: v.optional(numbers),
  /** stack, memory kind, change in bytes, change in blocks */
  changes: numbers,
  resident: v.nullish(ResidentFields),
});
export type SampleRecord = v.InferInput<typeof SampleRecord>;

type Unchecked<Shape> = { [Key in keyof Shape]?: unknown };

const isOptional = (value: unknown) => value == null || Number.isFinite(value);

const isIds = (value: unknown) => value === undefined || isNumbersIn(1, value);

export function isNumbersIn(groupSize: number, value: unknown): value is number[] {
  if (!Array.isArray(value) || value.length % groupSize !== 0) return false;
  for (const each of value) if (!Number.isFinite(each)) return false;
  return true;
}

export function isSampleRecord(json: Unchecked<SampleRecord>): json is SampleRecord {
  const { type, p, t, paused = 0, busy, at, iterations, changes, resident } = json;
  const hasTimes = Number.isFinite(t) && Number.isFinite(paused) && isOptional(busy);
  const hasPhases = isOptional(at) && isIds(json.within) && isIds(json.ended) && isIds(json.uncounted);
  const hasCounts = hasPhases && isNumbersIn(2, iterations) && isNumbersIn(4, changes);
  return (
    type === "sample" && typeof p === "string" && hasTimes && hasCounts && (resident == null || isResident(resident))
  );
}

function isResident({ total, anonymous, file, own = 0, allocatorInUse, allocatorKept }: Unchecked<ResidentFields>) {
  const hasParts = isOptional(anonymous) && isOptional(file) && isOptional(allocatorInUse) && isOptional(allocatorKept);
  return Number.isFinite(total) && Number.isFinite(own) && hasParts;
}

export function toResident(fields: ResidentFields): Resident {
  const { total, anonymous = null, file = null, own = 0, allocatorInUse = null, allocatorKept = null } = fields;
  // Some files have a count that fell below zero in a forked worker, as an unsigned number.
  return { total, anonymous, file, own: own < 2 ** 63 ? own : 0, allocatorInUse, allocatorKept };
}

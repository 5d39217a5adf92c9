// Samples are most of a run file, so they are checked by hand: a schema would take as long again as parsing them.
import type { Resident } from "../../core/model/run";

type Optional = number | null | undefined;

export interface SampleRecord {
  type: "sample";
  p: string;
  t: number;
  paused?: number;
  busy?: Optional;
  at?: Optional;
  /** loop, completed iterations */
  iterations: number[];
  /** stack, memory kind, change in bytes, change in blocks */
  changes: number[];
  resident?: ResidentFields | null;
}

interface ResidentFields {
  total: number;
  anonymous?: Optional;
  file?: Optional;
  own?: number;
  allocatorInUse?: Optional;
  allocatorKept?: Optional;
}

type Unchecked<Shape> = { [Key in keyof Shape]?: unknown };

const isOptional = (value: unknown) => value == null || Number.isFinite(value);

export function isNumbersIn(groupSize: number, value: unknown): value is number[] {
  if (!Array.isArray(value) || value.length % groupSize !== 0) return false;
  for (const each of value) if (!Number.isFinite(each)) return false;
  return true;
}

export function isSampleRecord(json: Unchecked<SampleRecord>): json is SampleRecord {
  const { type, p, t, paused = 0, busy, at, iterations, changes, resident } = json;
  const hasTimes = Number.isFinite(t) && Number.isFinite(paused) && isOptional(busy);
  const hasCounts = isOptional(at) && isNumbersIn(2, iterations) && isNumbersIn(4, changes);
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

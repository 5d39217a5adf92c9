import * as v from "valibot";
import type { UsagePoint } from "../../core/model/usage";

const optionalNumber = v.nullish(v.number(), null);

export const UsageRecord = v.object({
  type: v.literal("usage"),
  t: v.number(),
  host: v.string(),
  pid: v.number(),
  parentPid: optionalNumber,
  name: v.string(),
  resident: v.number(),
  peak: optionalNumber,
  proportional: optionalNumber,
  unique: optionalNumber,
  running: optionalNumber,
  waiting: optionalNumber,
});

export function toUsagePoint(record: v.InferOutput<typeof UsageRecord>, time: number): UsagePoint {
  const { resident, peak, proportional, unique, running, waiting } = record;
  return { time, resident, peak, proportional, unique, running, waiting };
}

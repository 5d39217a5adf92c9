import * as v from "valibot";
import type { RecordedEnding } from "../../core/model/ending";
import { toStacks, tracedStacks } from "./peak-record";
import type { RecordContext } from "./record-context";

const count = v.pipe(v.number(), v.finite());
const atTime = { p: v.string(), t: count };

export const UncaughtRecord = v.object({
  type: v.literal("uncaught"),
  ...atTime,
  exception: v.string(),
  stack: count,
  exhausted: v.nullish(v.picklist(["host", "device"]), null),
});

const RefusalRecord = v.object({ type: v.literal("refusal"), ...atTime, bytes: count, ...tracedStacks });

const FailedChildRecord = v.object({
  type: v.literal("failed-child"),
  ...atTime,
  pid: count,
  code: v.nullish(count, null),
  signal: v.nullish(count, null),
  killedByParent: v.optional(v.boolean(), false),
});

export const ENDING_RECORDS = [UncaughtRecord, RefusalRecord, FailedChildRecord] as const;

/** From a launcher: how many processes of its cgroup the kernel killed for lack of memory during the run. */
export const MemoryKillsRecord = v.object({ type: v.literal("memory-kills"), count });

export type EndingRecord = v.InferOutput<(typeof ENDING_RECORDS)[number]>;

const SAME_FAILURE_SECONDS = 0.01;

export function addToEnding(ending: RecordedEnding, record: EndingRecord, context: RecordContext): void {
  const time = context.time(record.t);
  switch (record.type) {
    case "uncaught": {
      const { exception, stack, exhausted } = record;
      ending.uncaught = { time, exception, stack: context.stack(stack), exhausted };
      break;
    }
    case "refusal":
      // Once memory has run out, Python is also refused the little that it needs to raise the error.
      if (ending.refusal && time - ending.refusal.time < SAME_FAILURE_SECONDS) break;
      ending.refusal = { time, bytes: record.bytes, frames: toStacks(record, context)[0]?.frames ?? [] };
      break;
    case "failed-child": {
      const { pid, code, signal, killedByParent } = record;
      ending.failedChildren.push({ time, pid, code, signal, killedByParent });
    }
  }
}

// The tracer writes these itself, from inside an allocator, so they name their own frames and need no earlier record.
import * as v from "valibot";
import type { HighWaterMark, StackBytes } from "../../core/model/peak";
import type { Frame } from "../../core/model/stacks";
import type { RecordContext } from "./record-context";

const count = v.pipe(v.number(), v.finite());

export const tracedStacks = {
  /** What a relative path is relative to. */
  folder: v.string(),
  /** path, looks like the user's */
  files: v.array(v.tuple([v.string(), v.boolean()])),
  /** caller, file, line, function, bytes. Callers count from 1 and come first; 0 is none. Files count from 0. */
  calls: v.array(v.tuple([count, count, count, v.string(), count])),
};

export const PeakRecord = v.object({
  type: v.literal("peak"),
  p: v.string(),
  t: count,
  until: v.nullish(count, null),
  bytes: count,
  ...tracedStacks,
});

type PeakRecord = v.InferOutput<typeof PeakRecord>;

/** Each record replaces the one before it. */
export function toHighWaterMark(record: PeakRecord, context: RecordContext): HighWaterMark {
  const until = record.until === null ? null : context.time(record.until);
  return { time: context.time(record.t), until, bytes: record.bytes, stacks: toStacks(record, context) };
}

/** Deeper stacks lose their outer frames. */
const MAX_DEPTH = 1000;

export function toStacks(
  { folder, files, calls }: Pick<PeakRecord, keyof typeof tracedStacks>,
  context: RecordContext,
): StackBytes[] {
  const frames = calls.map(([, file, line, name]): Frame => {
    const [path = "<unknown>", isUser = false] = files[file] ?? [];
    return { ...context.site(path, line, folder), function: name, isUser };
  });
  function framesFrom(innermost: number): Frame[] {
    const stack: Frame[] = [];
    for (let at = innermost; frames[at] && stack.length < MAX_DEPTH; at = (calls[at]?.[0] ?? 0) - 1) {
      stack.push(frames[at] as Frame);
    }
    return stack;
  }
  return calls.flatMap(([, , , , bytes], at) => (bytes > 0 ? [{ frames: framesFrom(at), bytes }] : []));
}

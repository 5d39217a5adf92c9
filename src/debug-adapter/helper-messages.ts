// What helper/leakline/debugger says over the control channel.
import * as v from "valibot";
import { LivePath } from "../formats/run-file/inspection-record";

const orNull = <Schema extends v.GenericSchema>(schema: Schema) => v.nullish(schema, null);
const Site = v.object({ file: v.string(), line: v.number() });

/** One line of the Variables view, before it is put into words. */
export const Row = v.object({
  name: v.string(),
  /** A preview of the value, or a sentence. */
  text: orNull(v.string()),
  /** What `repr` gave, for the Debug Console. */
  printed: orNull(v.string()),
  type: orNull(v.string()),
  length: orNull(v.number()),
  bytes: orNull(v.number()),
  /** The walk that measured `bytes` was cut short. */
  atLeast: v.optional(v.boolean(), false),
  change: orNull(v.object({ bytes: v.number(), count: orNull(v.number()), unit: v.picklist(["block", "object"]) })),
  /** The line that the row is about, or that allocated its object. */
  site: orNull(Site),
  /** The words before the site, or null where the row's name already gives it. */
  siteLabel: orNull(v.string()),
  /** Python that evaluates to the row's object. */
  expression: orNull(v.string()),
  /** Zero for a row that does not expand. */
  node: v.optional(v.number(), 0),
  /** How many of the node's children come in pages. */
  items: v.optional(v.number(), 0),
  /** For a row of Holders: the way to `bytes` of growing memory. Its children are a row for each step. */
  path: orNull(LivePath),
});
export type Row = v.InferOutput<typeof Row>;

export const Refusal = v.object({ refusal: v.string() });

export const Threads = v.object({
  threads: v.array(v.object({ id: v.number(), name: v.string(), state: v.picklist(["waiting", "native", "running"]) })),
});

export const Stack = v.object({
  frames: v.array(v.object({ ...Site.entries, id: v.number(), function: v.string(), isUser: v.boolean() })),
});

export const Scopes = v.object({
  scopes: v.array(v.object({ name: v.string(), node: v.number(), slow: v.boolean() })),
});

export const Rows = v.object({ rows: v.array(Row) });

const Stopped = v.object({
  event: v.literal("stopped"),
  reason: v.picklist(["entry", "pause", "breakpoint", "step", "growth", "limit"]),
  thread: v.number(),
  breakpoints: v.optional(v.array(v.number()), []),
  /** Why a breakpoint's condition could not be evaluated. */
  conditionError: orNull(v.string()),
  loop: orNull(v.object({ ...Site.entries, iterations: v.number() })),
  grownBytes: orNull(v.number()),
  limit: orNull(v.object({ bytes: v.number(), usedBytes: v.number() })),
});
export type Stopped = v.InferOutput<typeof Stopped>;

export const HelperEvent = v.variant("event", [
  v.object({ event: v.literal("ready") }),
  Stopped,
  /** An exception, such as Ctrl-C, ended the stop from inside. */
  v.object({ event: v.literal("continued") }),
  v.object({
    event: v.literal("answered"),
    job: v.number(),
    result: v.optional(v.unknown()),
    error: orNull(v.string()),
  }),
]);

export const Evaluated = v.object({ row: orNull(Row), object: orNull(v.number()) });

export const Why = v.object({
  /** Null when no root was found. */
  path: orNull(v.array(Row)),
  cutShort: v.boolean(),
});

export const Snapshot = v.object({
  tracedBytes: v.number(),
  residentBytes: orNull(v.number()),
  /** Since the previous `snapshot` command, or the start. */
  rows: v.array(Row),
});

export const Released = v.object({
  steps: v.array(
    v.object({
      name: v.string(),
      /** Why the step does not apply, or how it failed. */
      skipped: orNull(v.string()),
      objects: orNull(v.number()),
      tracedBytes: v.optional(v.number(), 0),
      residentBytes: v.optional(v.number(), 0),
      deviceBytes: v.optional(v.number(), 0),
    }),
  ),
});

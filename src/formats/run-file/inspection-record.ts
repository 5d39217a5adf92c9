import * as v from "valibot";
import {
  CUTS,
  type Inspection,
  OCCASIONS,
  type Place,
  type RecordedPath,
  type StackContents,
  type TypeRow,
  USE_KINDS,
} from "../../core/model/inspection";
import { NO_STACK } from "../../core/model/stacks";
import type { RecordContext } from "./record-context";

const count = v.pipe(v.number(), v.finite());
const countOrNull = v.nullish(count, null);
const flag = (fallback: boolean) => v.optional(v.boolean(), fallback);
const listOf = <Schema extends v.GenericSchema>(schema: Schema) => v.optional(v.array(schema), []);
/** type, count, bytes */
const typeRows = listOf(v.tuple([v.string(), count, count]));

/** file, line, function */
const PlaceFields = v.tuple([v.string(), count, v.string()]);

const Step = v.object({
  text: v.string(),
  type: v.string(),
  isEntry: flag(false),
  isNew: flag(false),
  isNative: flag(false),
  repeats: v.optional(count, 1),
  entries: countOrNull,
  limit: countOrNull,
  stack: countOrNull,
  /** file, line */
  definition: v.nullish(v.tuple([v.string(), count]), null),
  isUsers: flag(false),
});

const Path = v.object({
  root: v.string(),
  steps: v.pipe(v.array(Step), v.minLength(1)),
  endsAtOwner: flag(false),
  hasGraph: flag(false),
  hasTensorView: flag(false),
  hasArrayView: flag(false),
  uses: v.nullish(v.array(v.tuple([v.picklist(USE_KINDS), PlaceFields])), null),
  pinnedKey: v.nullish(v.object({ type: v.string(), stack: countOrNull }), null),
});

/** A path outside a run file, as the debugger's helper sends it. */
export const LivePath = v.pipe(
  Path,
  v.transform((path) => toPath(path, { time: (t) => t, stack: (id) => id, site: (file, line) => ({ file, line }) })),
);

const Stack = v.object({
  stack: count,
  blocks: count,
  types: typeRows,
  /** index in `paths`, share */
  held: listOf(v.tuple([count, count])),
  spare: v.optional(count, 0),
  garbage: v.optional(count, 0),
  unreferenced: v.optional(count, 0),
});

const SourceFunction = v.object({
  file: v.string(),
  function: v.string(),
  isHook: flag(false),
  callers: listOf(PlaceFields),
});

export const InspectionRecord = v.object({
  type: v.literal("inspection"),
  p: v.string(),
  t: count,
  occasion: v.optional(v.picklist(OCCASIONS), "growth"),
  method: v.picklist(["gc", "guppy"]),
  cutShort: v.nullish(v.picklist(CUTS), null),
  complete: flag(false),
  budget: countOrNull,
  /** What the walk took, on the clock. */
  seconds: countOrNull,
  guppySkipped: flag(false),
  programRunning: flag(true),
  collectorEnabled: flag(true),
  objects: v.optional(count, 0),
  census: typeRows,
  paths: listOf(Path),
  stacks: listOf(Stack),
  /** index in `paths`, length */
  graphs: listOf(v.tuple([count, count])),
  /** index in `paths`, bytes */
  largest: listOf(v.tuple([count, count])),
  functions: listOf(SourceFunction),
});

export function toInspection(record: v.InferOutput<typeof InspectionRecord>, context: RecordContext): Inspection {
  const {
    type,
    p,
    t,
    census,
    paths: recordedPaths,
    stacks: recordedStacks,
    graphs,
    largest,
    functions,
    ...facts
  } = record;
  const paths = recordedPaths.map((path) => toPath(path, context));
  const withPaths = (pairs: [number, number][]) =>
    pairs.flatMap(([index, figure]) => (paths[index] ? [{ path: paths[index], figure }] : []));

  const stacks = new Map<number, StackContents>();
  for (const { stack, types, held, ...contents } of recordedStacks) {
    const id = context.stack(stack);
    // Two of a process's stacks become one when they differ only within a line. The larger comes first.
    if (stacks.has(id)) continue;
    const shares = withPaths(held).map(({ path, figure }) => ({ path, share: figure }));
    stacks.set(id, { ...contents, types: types.map(toTypeRow), held: shares });
  }
  return {
    ...facts,
    time: context.time(t),
    census: census.map(toTypeRow),
    stacks,
    graphs: withPaths(graphs).map(({ path, figure }) => ({ path, length: figure })),
    largest: withPaths(largest).map(({ path, figure }) => ({ path, bytes: figure })),
    functions: functions.map(({ file, callers, ...rest }) => ({
      ...rest,
      file: context.site(file, 1).file,
      callers: callers.map((caller) => toPlace(caller, context)),
    })),
  };
}

function toTypeRow([type, count, bytes]: [string, number, number]): TypeRow {
  return { type, count, bytes };
}

function toPlace([file, line, name]: v.InferOutput<typeof PlaceFields>, context: RecordContext): Place {
  return { ...context.site(file, line), function: name };
}

function toPath(path: v.InferOutput<typeof Path>, context: RecordContext): RecordedPath {
  return {
    ...path,
    uses: path.uses?.map(([kind, place]) => ({ kind, ...toPlace(place, context) })) ?? null,
    pinnedKey: path.pinnedKey && { ...path.pinnedKey, stack: context.stack(path.pinnedKey.stack ?? NO_STACK) },
    steps: path.steps.map(({ stack, definition, ...step }) => ({
      ...step,
      stack: context.stack(stack ?? NO_STACK),
      definition: definition && context.site(...definition),
    })),
  };
}

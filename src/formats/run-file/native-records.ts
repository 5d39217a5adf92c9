// The helper records native calls as offsets in libraries. Their names come in later records, from outside the program.
import * as v from "valibot";
import { stackKey } from "../../core/model/change-log";
import type { NativeCall, NativeLibrary, NativeSampling } from "../../core/model/native";
import type { RecordContext } from "./record-context";
import { isNumbersIn } from "./sample-record";

const count = v.pipe(v.number(), v.finite());

export const NativeRecord = v.object({
  type: v.literal("native"),
  p: v.string(),
  /** path, fingerprint, is the interpreter */
  libraries: v.array(v.tuple([v.string(), count, v.boolean()])),
  stacks: v.array(
    v.object({
      stack: count,
      memory: count,
      paths: v.array(
        v.object({
          share: v.pipe(count, v.minValue(0), v.maxValue(1)),
          /** Innermost first: index in `libraries`, or -1 for generated code, and offset */
          calls: v.custom<number[]>((value) => isNumbersIn(2, value), "Expected numbers in pairs"),
        }),
      ),
    }),
  ),
});

export const NativeNamesRecord = v.object({
  type: v.literal("native-names"),
  libraries: v.array(
    v.object({
      path: v.string(),
      fingerprint: count,
      /** name, version */
      package: v.nullable(v.tuple([v.string(), v.string()])),
      /** offset, name */
      functions: v.array(v.tuple([count, v.string()])),
    }),
  ),
});

/** Far above what the tracer takes. */
const [MOST_PATHS, MOST_CALLS] = [32, 256];

/** The libraries of one run, which its processes share. */
export class NativeLibraries {
  private readonly libraries = new Map<string, NativeLibrary>();

  addCalls(
    process: { samples: unknown[]; nativeStacks: Map<number, NativeSampling[]> },
    record: v.InferOutput<typeof NativeRecord>,
    context: RecordContext,
  ): void {
    const libraries = record.libraries.map(([path, fingerprint, isInterpreter]) =>
      Object.assign(this.library(path, fingerprint), { isInterpreter }),
    );
    const toCalls = (pairs: number[]): NativeCall[] =>
      Array.from({ length: Math.min(pairs.length / 2, MOST_CALLS) }, (_, at) => ({
        library: libraries[pairs[2 * at] as number] ?? null,
        offset: pairs[2 * at + 1] as number,
      }));
    for (const { stack, memory, paths } of record.stacks) {
      const key = stackKey(context.stack(stack), memory);
      const samplings = process.nativeStacks.get(key) ?? [];
      samplings.push({
        sample: process.samples.length - 1,
        paths: paths.slice(0, MOST_PATHS).map(({ share, calls }) => ({ share, calls: toCalls(calls) })),
      });
      process.nativeStacks.set(key, samplings);
    }
  }

  addNames(record: v.InferOutput<typeof NativeNamesRecord>): void {
    for (const { path, fingerprint, package: shipper, functions } of record.libraries) {
      const library = this.library(path, fingerprint);
      library.package = shipper && { name: shipper[0], version: shipper[1] };
      for (const [offset, name] of functions) library.functions.set(offset, name);
    }
  }

  private library(path: string, fingerprint: number): NativeLibrary {
    const key = `${fingerprint} ${path}`;
    const library = this.libraries.get(key) ?? { path, isInterpreter: false, package: null, functions: new Map() };
    this.libraries.set(key, library);
    return library;
  }
}

// Runs the variants of a program in turn, so that none competes with another for memory or cores.
import { reportOn } from "../core/analyse";
import type { VariantResult } from "../core/comparison/variant-table";
import type { NamedVariant } from "../core/comparison/variants";
import { UserError } from "../core/user-error";
import type { LaunchRequest } from "../protocol/launch";
import { readRunFile } from "./store/run-file";

export interface VariantsOptions {
  /** Runs the program, and resolves with its run file once it has ended. */
  record(request: LaunchRequest): Promise<string>;
  /** No further variant starts once it is aborted. */
  signal?: AbortSignal;
  onStart?(variant: NamedVariant, index: number): void;
}

export function requestForVariant(base: LaunchRequest, variant: NamedVariant): LaunchRequest {
  return {
    ...base,
    args: [...base.args, ...(variant.args ?? [])],
    env: { ...base.env, ...variant.env },
    python: variant.python ?? base.python,
    // That folder was filled for the base interpreter.
    guppyFolder: variant.python ? undefined : base.guppyFolder,
    label: variant.name,
  };
}

/** A variant that fails gets a result that says why, and the rest still run. */
export async function runVariants(
  base: LaunchRequest,
  variants: NamedVariant[],
  options: VariantsOptions,
): Promise<VariantResult[]> {
  const results: VariantResult[] = [];
  for (const [index, variant] of variants.entries()) {
    if (options.signal?.aborted) break;
    options.onStart?.(variant, index);
    const result: VariantResult = { name: variant.name, runFile: null, report: null, error: null };
    try {
      result.runFile = await options.record(requestForVariant(base, variant));
      result.report = reportOn(await readRunFile(result.runFile));
    } catch (error) {
      result.error = error instanceof UserError ? error.message : `Leakline failed on this variant: ${error}`;
    }
    results.push(result);
  }
  return results;
}

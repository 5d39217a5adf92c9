// Runs the variants of a program in turn, so that none competes with another for memory or cores.
import type { VariantResult } from "../../core/comparison/variant-table";
import type { NamedVariant } from "../../core/comparison/variants";
import type { Report } from "../../core/model/report";
import { UserError } from "../../core/user-error";
import type { LaunchRequest } from "../../protocol/launch";

export interface VariantsOptions {
  /** Records the program to its end, and has the run analysed wherever this front end does that. */
  run(request: LaunchRequest): Promise<{ runFile: string; report: Report }>;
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
    const { name } = variant;
    try {
      results.push({ name, ...(await options.run(requestForVariant(base, variant))), error: null });
    } catch (cause) {
      const error = cause instanceof UserError ? cause.message : `Leakline failed on this variant: ${cause}`;
      results.push({ name, runFile: null, report: null, error });
    }
  }
  return results;
}

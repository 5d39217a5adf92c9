// Ways to run one program that differ in arguments, environment or interpreter.
import * as v from "valibot";
import { UserError } from "../user-error";

const MOST_VARIANTS = 256;
/** A name is written into the run file, where no other variable's value may appear. */
const ALLOCATOR_SETTING = /^(MALLOC_\w+|PYTHONMALLOC|XLA_PYTHON_CLIENT_\w+|PYTORCH_(CUDA_)?ALLOC_CONF)$/;

export const Variant = v.strictObject(
  {
    name: v.optional(v.string()),
    /** Added after the program's own arguments. */
    args: v.optional(v.array(v.string())),
    /** Null removes a variable. */
    env: v.optional(v.record(v.string(), v.nullable(v.string()))),
    python: v.optional(v.string()),
  },
  "Expected an object with only name, args, env and python",
);
export type Variant = v.InferOutput<typeof Variant>;
export type NamedVariant = Variant & { name: string };

/** Other attributes are ignored, so that a whole launch.json configuration is also a plan. */
export const VariantPlan = v.object({
  variants: v.optional(v.array(Variant)),
  /** A list of variants for each axis. Every combination runs. */
  matrix: v.optional(v.record(v.string(), v.pipe(v.array(Variant), v.minLength(1, "Expected at least one variant")))),
});
export type VariantPlan = v.InferOutput<typeof VariantPlan>;

/** Every variant that a plan names, each with a name of its own; none if it has neither attribute. */
export function variantsOf(json: unknown): NamedVariant[] {
  const plan = v.safeParse(VariantPlan, json);
  if (!plan.success) {
    const [issue] = plan.issues;
    throw new UserError(
      `The variants are not valid at ${v.getDotPath(issue) ?? "the top level"}: ${issue.message}. Write each like {"name": "fixed", "args": ["--fixed"]}.`,
    );
  }
  const { variants = [], matrix = {} } = plan.output;
  const axes = [variants, ...Object.values(matrix)].filter((axis) => axis.length > 0);
  const count = axes.reduce((product, axis) => product * axis.length, 1);
  if (count > MOST_VARIANTS) {
    throw new UserError(
      `The matrix has ${count} combinations, and at most ${MOST_VARIANTS} run at once. Drop an axis.`,
    );
  }
  if (axes.length === 0) return [];
  const combinations = axes
    .map((axis) => axis.map((variant, index) => ({ ...variant, name: variant.name ?? describe(variant, index) })))
    .reduce((sofar, axis) => sofar.flatMap((first) => axis.map((second) => combine(first, second))));
  return withDistinctNames(combinations.map((variant) => ({ ...variant, name: variant.name || "as is" })));
}

function describe(variant: Variant, index: number): string {
  const settings = Object.entries(variant.env ?? {}).map(([name, value]) => {
    if (value === null) return `no ${name}`;
    return ALLOCATOR_SETTING.test(name) ? `${name}=${value}` : `${name} #${index + 1}`;
  });
  return [...(variant.python ? [environmentName(variant.python)] : []), ...settings, ...(variant.args ?? [])].join(" ");
}

/** `jax-0.9` for `/envs/jax-0.9/bin/python`. */
function environmentName(python: string): string {
  const parts = python.split(/[\\/]/).filter((part) => !/^(bin|Scripts|usr|python3?(\.exe)?|\.*)$/i.test(part));
  return parts.at(-1) ?? python;
}

function combine(first: NamedVariant, second: NamedVariant): NamedVariant {
  return {
    name: [first.name, second.name].filter(Boolean).join(", "),
    args: [...(first.args ?? []), ...(second.args ?? [])],
    env: { ...first.env, ...second.env },
    python: second.python ?? first.python,
  };
}

export function withDistinctNames<Named extends { name: string }>(items: Named[]): Named[] {
  const used = new Set<string>();
  return items.map((item) => {
    let name = item.name;
    for (let copy = 2; used.has(name); copy++) name = `${item.name} (${copy})`;
    used.add(name);
    return { ...item, name };
  });
}

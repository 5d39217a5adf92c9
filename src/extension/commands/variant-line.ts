// Variants typed on one line: the command line's axes, with `;` between them.
import type { VariantPlan } from "../../core/comparison/variants";
import { parseAxis } from "../../runner/variant-text";

export function parseVariantLine(line: string): VariantPlan {
  const axes = (line.match(/(?:"[^"]*"|'[^']*'|[^;])+/g) ?? []).filter((axis) => axis.trim() !== "");
  return { matrix: Object.fromEntries(axes.map((axis, index) => [`axis ${index + 1}`, parseAxis(axis)])) };
}

// The variants that the command line names, as the plan that a JSON file or launch.json would hold.
import { readFileSync } from "node:fs";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { type NamedVariant, variantsOf } from "../core/comparison/variants";
import { UserError } from "../core/user-error";
import { reasonFor } from "../runner/store/file-errors";
import { decodeText } from "../runner/store/text";
import { parseAxis, parseVariant } from "../runner/variant-text";

export interface VariantFlags {
  variant?: string[];
  axis?: string[];
  file?: string;
}

export function variantsFromFlags({ variant = [], axis = [], file }: VariantFlags): NamedVariant[] {
  const axes = axis.map((text, index) => [`axis ${index + 1}`, parseAxis(text)]);
  const variants = variantsOf(
    file ? readPlan(file) : { variants: variant.map(parseVariant), matrix: Object.fromEntries(axes) },
  );
  if (variants.length > 0) return variants;
  throw new UserError(
    file
      ? `${file} has neither "variants" nor "matrix". Write one like {"variants": [{}, {"args": ["--fixed"]}]}.`
      : `No variant is named. Give --variant, --axis or --file before the program, such as --axis "as is: | --fixed".`,
  );
}

function readPlan(file: string): unknown {
  let text: string;
  try {
    text = decodeText(readFileSync(file));
  } catch (error) {
    throw new UserError(`Cannot read ${file}: ${reasonFor(error)}; check the path.`);
  }
  const errors: ParseError[] = [];
  const json = parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split("\n").length;
    throw new UserError(
      `Line ${line} of ${file} is not valid JSON (${printParseErrorCode(errors[0].error)}); mend it.`,
    );
  }
  if (!Array.isArray(json?.configurations)) return Array.isArray(json) ? { variants: json } : json;
  const [plan, ...others] = json.configurations.filter((each: unknown) => variantsOf(each).length > 0);
  if (others.length === 0) return plan ?? {};
  throw new UserError(`Several configurations in ${file} have variants; copy the one you want into a file of its own.`);
}

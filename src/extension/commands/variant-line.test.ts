import { expect, it } from "vitest";
import { variantsOf } from "../../core/comparison/variants";
import { parseVariantLine } from "./variant-line";

it("crosses the axes, and takes an empty variant for the script as it is", () => {
  const variants = variantsOf(parseVariantLine("--mode a | --mode b ; | --fixed"));
  expect(variants.map(({ args }) => args?.join(" "))).toEqual([
    "--mode a",
    "--mode a --fixed",
    "--mode b",
    "--mode b --fixed",
  ]);
});

it("reads the interpreter and variables, and leaves quoted separators to the program", () => {
  const [first, second] = variantsOf(parseVariantLine('python:".old venv" env:THREADS=1 "a|b;c" N=2 | lr=0.1'));
  expect(first).toMatchObject({ python: ".old venv", env: { THREADS: "1" }, args: ["a|b;c", "N=2"] });
  expect(second?.args).toEqual(["lr=0.1"]);
});

// Constants that both sides need are defined in TypeScript. After a change to one, run this test with `-u`.
import { expect, it } from "vitest";
import { FEWEST_STEPS } from "../../src/core/model/phase";
import { MEMORY_KINDS } from "../../src/core/model/run";
import { FORMAT_VERSION } from "../../src/formats/run-file/records";

it("gives the helper the constants that it shares with the reader", async () => {
  const memoryCodes = Object.fromEntries(MEMORY_KINDS.map((kind, code) => [kind.toUpperCase(), code]));
  const constants = Object.entries({ FORMAT_VERSION, FEWEST_STEPS, ...memoryCodes });
  const head = '"""Shared with the reader, which defines and explains them. test/records writes this file."""\n\n';
  const module = head + constants.map(([name, value]) => `${name} = ${value}\n`).join("");
  await expect(module).toMatchFileSnapshot("../../src/helper/leakline/constants.py");
});

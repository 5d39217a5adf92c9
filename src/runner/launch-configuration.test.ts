import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { variantsOf } from "../core/comparison/variants";
import { parseLaunchConfiguration, requestFor, splitArguments } from "./launch-configuration";

const manifest = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
const [contribution] = manifest.contributes.debuggers;

it("reads each attribute that the schema of launch.json offers", () => {
  const { variants, matrix, ...attributes } = contribution.configurationAttributes.launch.properties;
  const names = ["program", "module", "args", "cwd", "env", "envFile", "python", "console", "justMyCode"];
  expect(Object.keys(attributes)).toEqual(expect.arrayContaining(names));
  const given = Object.fromEntries(Object.keys(attributes).map((name) => [name, attributes[name].default ?? "a.py:1"]));
  expect(parseLaunchConfiguration(given)).toMatchObject(given);
});

it("can launch each snippet", () => {
  const bodies = contribution.configurationSnippets.map(({ body }: { body: object }) => body);
  for (const body of [...bodies, ...contribution.initialConfigurations]) {
    const { script, module } = requestFor(parseLaunchConfiguration(body));
    expect(script ?? module).toBeTruthy();
    expect(variantsOf(body)).toHaveLength(body.variants?.length ?? 0);
  }
});

it("splits arguments at spaces outside quotes, and expands nothing", () => {
  expect(splitArguments(`a  "b c" --d='e "f"' $HOME C:\\data ""`)).toEqual([
    "a",
    "b c",
    '--d=e "f"',
    "$HOME",
    "C:\\data",
    "",
  ]);
});

import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { variantsOf } from "../core/comparison/variants";
import { parseCommand, parseLaunchConfiguration, requestFor, splitArguments } from "./launch-configuration";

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
  for (const body of [...bodies, ...contribution.initialConfigurations].filter(({ request }) => request === "launch")) {
    const { script, module, command } = requestFor(parseLaunchConfiguration(body));
    expect(script ?? module ?? command).toBeTruthy();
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

it("takes a command as a line or as words, with its variables and further arguments", () => {
  for (const command of ["MODE=a=b uv run 'my job.py' N=1", ["MODE=a=b", "uv", "run", "my job.py", "N=1"]]) {
    expect(requestFor(parseLaunchConfiguration({ command, args: ["-v"], env: { A: "1" } }))).toMatchObject({
      command: "uv",
      args: ["run", "my job.py", "N=1", "-v"],
      env: { A: "1", MODE: "a=b" },
    });
  }
  expect(parseCommand("sh -c 'a | b > $OUT' --with=pkg>=2").args).toEqual(["-c", "a | b > $OUT", "--with=pkg>=2"]);
});

it.each([
  [{ command: "make && pytest" }, "No shell runs this command, so && would"],
  [{ command: "pytest 2>&1" }, "so 2> would"],
  [{ command: "job.sh $DATA" }, "so $DATA would"],
  [{ command: "A=1" }, "Name the command"],
  [{ command: "pytest", module: "pytest" }, 'both "module" and "command"'],
  [{ command: "pytest", pythonArgs: ["-u"] }, 'takes no "pythonArgs"'],
  [{ command: [] }, "has neither"],
])("refuses %j", (configuration, message) => {
  expect(() => requestFor(parseLaunchConfiguration(configuration))).toThrow(message);
});

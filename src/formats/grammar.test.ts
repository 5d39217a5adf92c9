import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect, it } from "vitest";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
await oniguruma.loadWASM(readFileSync(createRequire(import.meta.url).resolve("vscode-oniguruma/release/onig.wasm")));
const registry = new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => JSON.parse(read("syntaxes/tracemalloc.tmLanguage.json")),
});
const grammar = await registry.loadGrammar("text.tracemalloc");

/** The text of each token whose scope begins with `scope`. */
function scoped(line: string, scope: string): string[] {
  const tokens = grammar?.tokenizeLine(line, null).tokens ?? [];
  const matching = tokens.filter((token) => token.scopes.slice(1).some((name) => name.startsWith(scope)));
  return matching.map((token) => line.slice(token.startIndex, token.endIndex).trim());
}

it.each([
  ["/srv/app/loader.py:4: size=28.6 MiB, count=2", "/srv/app/loader.py"],
  ["C:\\Users\\Zoë B\\my app.py:4: size=49.0 KiB, count=2", "C:\\Users\\Zoë B\\my app.py"],
  ["<frozen abc>:4: size=1 B, count=1", "<frozen abc>"],
  [".../torch/serialization.py:4: size=1 B, count=1", ".../torch/serialization.py"],
  ["05:34:15,341 INFO [app.py:88] /srv/a.py:4: size=1 B, count=1", "/srv/a.py"],
  ["#1: app/loader.py:4: 29296.9 KiB", "app/loader.py"],
  ['  File "/srv/my app.py", line 4', "/srv/my app.py"],
  ["<Frame filename='/srv/a.py' lineno=4>", "'/srv/a.py'"],
])("finds the path and the line in %s", (line, path) => {
  expect(scoped(line, "string.other.path")).toEqual([path]);
  expect(scoped(line, "constant.numeric.line-number")).toEqual(["4"]);
});

it("tells growth from shrinking and from no change", () => {
  const line = "a.py:4: size=57.2 MiB (+28.6 MiB), count=5 (-3), average=11.4 MiB (+0 B)";
  expect(scoped(line, "markup.inserted")).toEqual(["(+28.6 MiB)"]);
  expect(scoped(line, "markup.deleted")).toEqual(["(-3)"]);
  expect(scoped(line, "comment")).toEqual(["(+0 B)"]);
  expect(scoped(line, "constant.numeric")).toEqual(["4", "57.2 MiB", "5", "11.4 MiB"]);
});

it("marks headers, and leaves other output alone", () => {
  for (const line of [
    "STEP 10000",
    "[ Top 10 differences ]",
    "Partition of a set of 1 object. Total size = 4 bytes.",
  ]) {
    expect(scoped(line, "markup.heading")).toEqual([line]);
  }
  expect(scoped("step 5 of the plan is at 12:30: 4 people", "markup")).toEqual([]);
  expect(scoped("    rows = [bytes(20_000) for _ in range(10)]", "")).toEqual([]);
});

it("finds the kind in a row of guppy's", () => {
  expect(scoped("     0   3000  20   240000  26    240000  26 dict of __main__.Row", "entity")).toEqual([
    "dict of __main__.Row",
  ]);
  expect(scoped("     0  -5000  -222780   -222780     -24.5 str", "entity")).toEqual(["str"]);
  expect(scoped(`${" ".repeat(45)}nOfTheTable`, "entity")).toEqual(["nOfTheTable"]);
});

const printed = readdirSync(new URL("../../test/fixtures/printed", import.meta.url));

it.each(printed.filter((name) => /^(tracemalloc|guppy|torch_load)_/.test(name)))("colours every row of %s", (name) => {
  const rows = read(`test/fixtures/printed/${name}`)
    .split("\n")
    .filter((line) => /size ?=|^ +\d+[ :]|^<|^#|File /.test(line));
  expect(rows).not.toEqual([]);
  expect(rows.filter((row) => scoped(row, "").length === 0)).toEqual([]);
});

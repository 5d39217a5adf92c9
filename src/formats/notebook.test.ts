import { expect, it } from "vitest";
import { parseNotebook } from "./notebook";

const WHOLE = JSON.stringify({ cells: [{ cell_type: "code", source: ["a = 1\r\n", "b = 2"], metadata: {} }] }, null, 1);

it("reads a notebook as Windows saves it, and one from before cells had ids", () => {
  expect(parseNotebook(`\uFEFF${WHOLE.replaceAll("\n", "\r\n")}`, "a.ipynb")).toEqual({
    cells: [{ isCode: true, id: null, text: "a = 1\nb = 2", tags: [] }],
    language: "python",
  });
});

it.each([
  ["", "it is empty"],
  [WHOLE.slice(0, 40), "cut short"],
  [WHOLE.replace("\n", "\n<<<<<<< HEAD\n"), "merge conflict"],
  ["version https://git-lfs.github.com/spec/v1\n", "git lfs pull"],
  [[...WHOLE].join("\0"), "not UTF-8"],
  ["\n<!DOCTYPE html>", "web page"],
  ['{"worksheets": []}', "before 2015"],
  ["[]", "it has no cells"],
  ['{"cells": [{"cell_type": "code", "source": ""}, {"cell_type": "code"}]}', "cell 2 has no type or no source"],
])("names the cause when it cannot read %j", (text, cause) => {
  expect(() => parseNotebook(text, "a.ipynb")).toThrow(cause);
});

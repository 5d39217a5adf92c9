// Where a Python file starts running, its tests, and what in it could count as an iteration.
import { parser } from "@lezer/python";
import type { Position, TextDocument } from "vscode-languageserver-textdocument";
import type { StepChoice } from "../../protocol/language-server";

const MAIN_GUARD = /^if\s*\(?\s*(__name__\s*==\s*(['"])__main__\2|(['"])__main__\3\s*==\s*__name__)/m;
const LOOPS = new Set(["ForStatement", "WhileStatement"]);
const DEFINITIONS = new Set(["FunctionDefinition", "ClassDefinition"]);
const TEST_FILE = /\/(test_[^/]*|[^/]*_test|tests)\.py$/;
/** Larger files are generated data, and parsing them on each edit would delay the marks. */
const MAX_LENGTH = 1_000_000;

/** The line, from 0, of the main guard, or else of the last outermost loop that runs when the file does. */
export function entryLine(document: TextDocument): number | null {
  const text = document.getText();
  if (text.length > MAX_LENGTH) return null;
  let guard: number | undefined;
  let loop: number | undefined;
  parser.parse(text).iterate({
    enter({ name, from }) {
      if (name === "IfStatement" && MAIN_GUARD.exec(text.slice(from, from + 80))?.index === 0) guard ??= from;
      if (LOOPS.has(name)) loop = from;
      return !LOOPS.has(name) && !DEFINITIONS.has(name);
    },
  });
  const offset = guard ?? loop;
  return offset === undefined ? null : document.positionAt(offset).line;
}

/** Those that pytest collects by default, each with its line from 0 and its name as in `TestCart::test_total`. */
export function testsIn(document: TextDocument): { line: number; name: string }[] {
  const text = document.getText();
  if (!TEST_FILE.test(document.uri) || text.length > MAX_LENGTH) return [];
  const textOf = (part: { from: number; to: number } | null) => (part ? text.slice(part.from, part.to) : "");
  const tests: { line: number; name: string }[] = [];
  const classes: string[] = [];
  parser.parse(text).iterate({
    enter({ name: kind, node, from }) {
      if (!DEFINITIONS.has(kind)) return true;
      const name = textOf(node.getChild("VariableName"));
      if (kind === "ClassDefinition") {
        const holdsTests = name.startsWith("Test") || /Test/.test(textOf(node.getChild("ArgList")));
        if (holdsTests) classes.push(name);
        return holdsTests;
      }
      const isFixture = node.parent?.getChildren("Decorator").some((each) => /^@[\w.]*fixture\b/.test(textOf(each)));
      if (name.startsWith("test") && !isFixture) {
        tests.push({ line: document.positionAt(from).line, name: [...classes, name].join("::") });
      }
      return false;
    },
    leave({ name }) {
      if (name === "ClassDefinition") classes.pop();
    },
  });
  return tests;
}

/** Not inside a string, and not after the backslash that continues a line. */
export function canEndInComment(document: TextDocument, endOfLine: Position): boolean {
  const text = document.getText();
  const end = document.offsetAt(endOfLine);
  if (text[end - 1] === "\\") return false;
  return parser.parse(`${text.slice(0, end)} # ${text.slice(end)}`).resolveInner(end + 2).name === "Comment";
}

export function stepChoices(document: TextDocument): StepChoice[] {
  const text = document.getText();
  const choices: StepChoice[] = [];
  parser.parse(text).iterate({
    enter({ name, from, to }) {
      if (!LOOPS.has(name) && name !== "FunctionDefinition") return;
      const source = text.slice(from, to).trimEnd();
      choices.push({
        kind: LOOPS.has(name) ? "loop" : "function",
        line: document.positionAt(from).line + 1,
        endLine: document.positionAt(from + source.length).line + 1,
        text: source.split(/[\r\n]/, 1)[0] ?? "",
      });
    },
  });
  return choices;
}

import { expect, it } from "vitest";
import { TextDocument } from "vscode-languageserver-textdocument";
import { entryLine, stepChoices, testsIn } from "./outline";

const documentOf = (text: string) => TextDocument.create("file:///a.py", "python", 1, text);

it.each([
  ["a main guard", 'for x in y:\n  pass\nif __name__ == "__main__":\n  main()\n', 2],
  ["a guard written backwards", "\nif '__main__' == __name__:\n  main()\n", 1],
  ["a loop inside a with block", "with open(p) as f:\n  for _ in f:\n    for y in _:\n      pass\n", 1],
  ["a module that only defines things", "def f():\n  for x in y:\n    pass\n", null],
  ["a guard that is only text", '"""\nif __name__ == "__main__":\n"""\n', null],
  ["a file with a syntax error", "def f(:\n  pass\nwhile True:\n  step()\n", 2],
])("finds where %s starts", (_, text, line) => {
  expect(entryLine(documentOf(text))).toBe(line);
});

it("lists loops and functions with the lines that they span", () => {
  const text = "@app.get('/')\nasync def serve():\n  async for item in queue:\n    use(item)\n\nwhile True:\n  pass\n";
  expect(stepChoices(documentOf(text))).toEqual([
    { kind: "function", line: 2, endLine: 4, text: "async def serve():" },
    { kind: "loop", line: 3, endLine: 4, text: "async for item in queue:" },
    { kind: "loop", line: 6, endLine: 7, text: "while True:" },
  ]);
});

it("names the tests that pytest would collect, in a test file only", () => {
  const text = `@pytest.fixture(scope="module")
def test_client(): pass
@pytest.mark.slow
async def test_one():
  def test_inner(): pass
class Helper:
  def test_connection(self): pass
class TestCart:
  class TestEmpty:
    def test_total(self): pass
  def test_add(self): pass
class Orders(unittest.TestCase):
  def testOld(self): pass
def test_last(): pass
`;
  expect(testsIn(TextDocument.create("file:///tests/test_cart.py", "python", 1, text))).toEqual([
    { line: 3, name: "test_one" },
    { line: 9, name: "TestCart::TestEmpty::test_total" },
    { line: 10, name: "TestCart::test_add" },
    { line: 12, name: "Orders::testOld" },
    { line: 13, name: "test_last" },
  ]);
  expect(testsIn(documentOf(text))).toEqual([]);
});

import { expect, it } from "vitest";
import type { FlameNode } from "../../core/model/charts";
import { type FlameBox, flameBoxes, libraryName } from "./flame-tree";

/** Names in capitals are the user's own functions. */
function node(name: string, bytes: number, ...children: FlameNode[]): FlameNode {
  return { frame: { file: "a.py", line: 1, function: name, isUser: /^[A-Z]/.test(name) }, bytes, blocks: 1, children };
}

function outline({ frame, folded, bytes, children }: FlameBox): string {
  const label = `${frame?.function}${folded ? `×${folded}` : ""}=${bytes}`;
  return children.length > 0 ? `${label}(${children.map(outline).join(" ")})` : label;
}

const tree = node(
  "MAIN",
  100,
  node("len", 10),
  node("fit", 90, node("a", 50, node("b", 50, node("MODEL", 40))), node("c", 30, node("MODEL", 30))),
);

it("folds a stretch of library frames, and joins the user's frames that it calls back", () => {
  expect(outline(flameBoxes(tree, () => true))).toBe("MAIN=100(fit×3=90(MODEL=70) len=10)");
});

it("unfolds a whole stretch by the id of its box", () => {
  const id = flameBoxes(tree, () => true).children[0]?.id;
  expect(outline(flameBoxes(tree, (other) => other !== id))).toBe(
    "MAIN=100(fit=90(a=50(b=50(MODEL=40)) c=30(MODEL=30)) len=10)",
  );
});

it.each([
  ["/env/lib/python3.9/site-packages/torch/serialization.py", "torch"],
  ["C:\\env\\Lib\\site-packages\\six.py", "six"],
  ["/usr/lib/python3.13/logging/__init__.py", "logging"],
  ["C:\\Python312\\Lib\\threading.py", "threading"],
  ["<frozen importlib._bootstrap>", "importlib"],
  ["/opt/vendor/tool.py", "tool"],
])("names the library of %s", (file, name) => {
  expect(libraryName(file)).toBe(name);
});

it("keeps the innermost native frames in sight beneath a fold", () => {
  const native = (name: string, ...children: FlameNode[]): FlameNode => ({
    ...node(name, 9, ...children),
    native: { library: "a.so", function: name, offset: 1, package: null },
  });
  const calls = native("n1", native("n2", native("n3", native("n4"))));
  expect(outline(flameBoxes(node("MAIN", 9, node("load", 9, calls)), () => true))).toBe(
    "MAIN=9(load×2=9(n2=9(n3=9(n4=9))))",
  );
});

import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, it } from "vitest";
import { leakAt, reportWith, siteAt } from "../../test/support/reports";
import { compareReports } from "../core/comparison/comparison";
import { reportToMarkdown, variantsToMarkdown } from "./markdown";

const sites = [siteAt("/home/me/env/lib/python3.9/site-packages/torch/serialization.py:845 load", 28)];
const LEAKY = reportWith([
  leakAt("/work/train.py:12 fit", 56, {
    sites,
    relatedSites: [siteAt("/work/train.py:20 fit")],
    heldBy: "native code",
    hint: "Avoid `torch.load`.",
  }),
]);

it("has the verdict, command, lines, holder and versions, and no home folder", () => {
  const markdown = reportToMarkdown(LEAKY);
  for (const part of [
    "## Memory growth: leak",
    "python train.py",
    "### Leak 1: `train.py:12`",
    "**Also grows at:** `train.py:20`",
    "**Held by:** `native code`",
    "**What to do:** Avoid `torch.load`.",
    "| `torch/serialization.py:845` | +1 block, +28 B / iteration · +27.3 KiB in all |",
    "| Versions | Python 3.12.1, torch 1.9.0 |",
  ]) {
    expect(markdown).toContain(part);
  }
  expect(markdown).not.toContain("/home/me");
});

it("says what changed since a baseline", () => {
  const fixed = reportWith([]);
  const markdown = reportToMarkdown(fixed, { title: "before", comparison: compareReports(LEAKY, fixed) });
  expect(markdown).toContain("- `train.py:12` (python): fixed: was +56 B / iteration");
});

/** A report and a table in which every text that a program controls is `text`. */
function documentWith(text: string): string {
  const site = { ...siteAt("/work/a.py:1"), file: text, function: text };
  const types = [{ type: text, count: 1, bytes: 1, countPerIteration: 1 }];
  const finding = leakAt("/work/a.py:1", 56, {
    userSite: site,
    sites: [{ ...site, stack: [site, site] }],
    heldBy: text,
    explanation: text,
    hint: text,
    types,
  });
  const command = { python: text, script: text, module: null, args: [text], cwd: "/" };
  const report = reportWith(
    [finding],
    { summary: text, notes: [text] },
    { command, packages: { [text]: text }, settings: { A: text } },
  );
  const results = [report, report, null].map((each) => ({ name: text, runFile: null, report: each, error: text }));
  return `${reportToMarkdown(report)}\n${variantsToMarkdown(results)}`;
}

it("renders to the same elements whatever markup the program's text holds", () => {
  const renderer = new MarkdownIt({ html: true, linkify: true });
  renderer.linkify.set({ fuzzyLink: false });
  const elements = (text: string) =>
    renderer
      .render(documentWith(text))
      .replace(/<\/?code[^>]*>/g, "")
      .match(/<[^>]*>/g);
  const plain = elements("x");
  const piece = fc.constantFrom(
    ..."` `` ``` | \\ * __ ~~ # - + = 1. > & x".split(" "),
    ...[
      " ",
      "    ",
      "\n",
      "\n\n",
      "\r",
      "<img src=x>",
      "</details>",
      "[a](b)",
      "![a](b)",
      "[a]: b",
      "<http://a.b>",
      "http://a.bc",
      "---",
    ],
  );
  const markup = fc.array(piece, { minLength: 1, maxLength: 6 }).map((pieces) => pieces.join(""));
  fc.assert(
    fc.property(markup, (text) => void expect(elements(`${text}x`)).toEqual(plain)),
    { seed: 1, numRuns: 500 },
  );
});

it("pings nobody", () => {
  expect(reportToMarkdown(reportWith([], { summary: "See @admin and #12." }))).toContain("See `@admin` and `#12.`");
});

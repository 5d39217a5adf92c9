import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import MarkdownIt from "markdown-it";
import { expect, it } from "vitest";
import { ROOT } from "./support/cli";

const pages = readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".md"))
  .map((name) => join("docs", name));
const tokensOf = (path: string) => new MarkdownIt().parse(readFileSync(path, "utf8"), {});

/** As GitHub makes them from headings. */
function anchorsOf(path: string): string[] {
  const headings = tokensOf(path).filter((_, at, tokens) => tokens[at - 1]?.type === "heading_open");
  return headings.map(({ content }) =>
    content
      .toLowerCase()
      .replace(/[^\w\- ]/g, "")
      .replaceAll(" ", "-"),
  );
}

it.each(["README.md", ...pages])("%s links only to files and headings that exist", (page) => {
  const path = join(ROOT, page);
  const links = tokensOf(path)
    .flatMap(({ children }) => children ?? [])
    .flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? [])
    .filter((link) => !/^\w+:/.test(link));
  const broken = links.filter((link) => {
    const [file, anchor] = link.split("#");
    const target = file ? join(dirname(path), file) : path;
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

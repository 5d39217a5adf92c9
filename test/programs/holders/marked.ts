// The programs here say in a comment what must be found for a line. This compares a report with those comments.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { Finding, Report } from "../../../src/core/model/report";
import { ROOT } from "../../support/cli";

export const programPath = (name: string) => join(ROOT, "test/programs/holders", `${name}.py`);

/** A leak's path has `*` after the object that grows. A bounded container is followed by its limit. */
function describe({ trend, holder }: Finding): string {
  if (holder?.kind !== "path") return holder?.kind ?? "no holder";
  const path = holder.path.map(({ text, grows }) => (grows ? `${text}*` : text)).join("");
  return trend === "bounded" && holder.ceiling ? `${path.split("*")[0]} ${holder.ceiling.entries}` : path;
}

export function findingAt(report: Report, line: number): Finding | undefined {
  return report.findings.find(({ userSite, relatedSites }) =>
    [userSite, ...relatedSites].some((site) => site?.line === line),
  );
}

export function lineOf(name: string, text: string): number {
  const index = linesOf(name).findIndex((line) => line.includes(text));
  if (index < 0) throw new Error(`${name}.py has no ${text}`);
  return index + 1;
}

/** A comment gives the start of a path, as the insides of an entry differ between versions of Python. */
export function expectMarkedHolders(name: string, report: Report): void {
  const marks = marksIn(name);
  const found = marks.map(({ line, mark }) => {
    const finding = findingAt(report, line);
    const text = finding ? describe(finding) : "no finding";
    return { line, mark: text.startsWith(mark) && text.includes("*") ? mark : text };
  });
  expect(marks.length).toBeGreaterThan(0);
  expect(found).toEqual(marks);
}

export function marksIn(name: string): { line: number; mark: string }[] {
  return linesOf(name).flatMap((text, index) => {
    const mark = /\S {2}# (?!noqa)(.*?)( {2}# noqa.*)?$/.exec(text)?.[1];
    return mark ? [{ line: index + 1, mark }] : [];
  });
}

function linesOf(name: string): string[] {
  return readFileSync(programPath(name), "utf8").split(/\r?\n/);
}

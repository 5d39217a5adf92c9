// From a report to what the editor shows: annotations, Problems, hovers and lenses.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { TextDocument } from "vscode-languageserver-textdocument";
import { URI } from "vscode-uri";
import { scratch } from "../../../test/support/cli";
import type { Comparison } from "../../core/comparison/comparison";
import type { AllocationSite, Finding, Report } from "../../core/model/report";
import { annotationsOf } from "../features/annotations";
import { codeLensesOf } from "../features/code-lenses";
import { diagnosticsOf } from "../features/diagnostics";
import { hoverText } from "../features/hover";
import { fileKey } from "../source/file-identity";
import { marksOf } from "./marks";
import { Placement } from "./placement";

const SOURCE = ["kept = {}", "for n in range(1000):", "    kept[n] = load(n)", "    keep(load(n))"];
const LIBRARY = Array.from({ length: 40 }, (_, index) => `line_${index + 1}()`);

function growth(bytes: number) {
  const totals = { bytes: bytes * 1000, blocks: 1000 };
  return { ...totals, bytesPerIteration: bytes, blocksPerIteration: 1, bytesPerSecond: null, blocksPerSecond: null };
}

function project() {
  const folder = scratch({ "job.py": SOURCE.join("\n"), "lib.py": LIBRARY.join("\n") });
  const [job, lib] = [join(folder, "job.py"), join(folder, "lib.py")];
  const site = (line: number, bytes: number): AllocationSite => {
    return { file: lib, line, function: "load", isUser: false, stack: [], ...growth(bytes) };
  };
  const finding = (line: number, fields: Partial<Finding> = {}) =>
    ({
      ...growth(28),
      ...{ id: `f${line}`, trend: "leak", memory: "python", explanation: "It grows.", types: [] },
      ...{ heldBy: null, holder: null, hint: null, relatedSites: [], sites: [site(7, 28)] },
      userSite: { file: job, line, function: "<module>", isUser: true },
      ...fields,
    }) as Finding;

  function show(fields: Partial<Report>, { text = SOURCE, comparison = null as Comparison | null } = {}) {
    const run = { command: { script: job }, userFiles: [] };
    const report = {
      findings: [],
      compilations: [],
      loop: null,
      engine: "tracer",
      run,
      ...fields,
    } as unknown as Report;
    const all = marksOf(report, comparison, (place) => place);
    const marks = new Map([job, lib].map((file) => [fileKey(file), all.filter((mark) => mark.file === file)]));
    const recordedLines = (file: string) => (file === job ? SOURCE : LIBRARY);
    const document = TextDocument.create(URI.file(job).toString(), "python", 1, text.join("\n"));
    const placement = new Placement([{ run: { runFile: "r", live: false, recordedLines }, report, marks }], [document]);
    const placed = (file: string) => placement.marksIn(fileKey(file));
    return {
      annotations: (file = job) => annotationsOf(placed(file)).map(({ line, text }) => `${line + 1}: ${text}`),
      problems: (file = job) => diagnosticsOf(placement).get(URI.file(file).toString()) ?? [],
      hover: (index = 0, withCommands = true) => hoverText(placed(job)[index] as never, placement, withCommands),
      lenses: () =>
        codeLensesOf(document, placement, true).map((lens) => `${lens.range.start.line + 1}: ${lens.command?.title}`),
    };
  }
  const holder = { kind: "path", path: [], definition: { file: job, line: 1 }, entriesPerIteration: 1 };
  return { job, lib, site, finding, show, held: { heldBy: "kept", holder } as unknown as Partial<Finding> };
}

describe("marks", () => {
  it("gives each of the user's lines its own share of a leak that they feed together", () => {
    const { job, finding, site, show } = project();
    const own = (line: number, bytes: number) => ({ ...site(line, bytes), file: job, isUser: true });
    const [key, value] = [own(2, 32), own(4, 368)];
    const whole = { ...growth(1000), blocks: 3000, blocksPerIteration: 3 };
    const shown = show({
      findings: [finding(3, { ...whole, relatedSites: [value, key], sites: [own(3, 600), value, key] })],
    });
    expect(shown.annotations()).toEqual([
      "3: +1 block, +600 B / iteration · +1,000 in all",
      "4: +1 block, +368 B / iteration · +1,000 in all",
    ]);
    expect(shown.problems().map(({ message }) => message)).toEqual([
      "Memory leak: +1 block, +600 B / iteration · +1,000 in all.",
      "Allocates +1 block, +368 B / iteration · +1,000 in all, for the leak at job.py:3.",
    ]);
  });

  it("adds up the findings that share a library line", () => {
    const { lib, finding, show } = project();
    const shown = show({ findings: [finding(3), finding(4)] });
    expect(shown.annotations()[0]).toBe("3: +1 block, +28 B / iteration · +1,000 in all");
    expect(shown.annotations(lib)).toEqual(["7: +2 blocks, +56 B / iteration · +2,000 in all"]);
  });

  it("marks every library line of a leak, but lists only the largest in Problems", () => {
    const { lib, site, finding, show } = project();
    const shown = show({ findings: [finding(3, { sites: LIBRARY.map((_, index) => site(index + 1, 100 - index)) })] });
    expect(shown.annotations(lib)).toHaveLength(40);
    expect(shown.problems(lib).map(({ range }) => range.start.line + 1)).toEqual([1, 2, 3]);
  });

  it("leaves a line with a negligible share unmarked", () => {
    const { lib, site, finding, show } = project();
    const noise = { ...site(9, 0.2), blocks: 3, blocksPerIteration: 0.003 };
    expect(show({ findings: [finding(3, { sites: [site(7, 28), noise] })] }).annotations(lib)).toHaveLength(1);
  });

  it("links the holder and the allocating line both ways", () => {
    const { finding, show, held } = project();
    const shown = show({ findings: [finding(3, held)] });
    expect(shown.annotations()[0]).toBe("1: holds 27.3 KiB, +1 entry / iteration");
    expect(shown.lenses()).toEqual(expect.arrayContaining(["1: Allocated at job.py:3", "3: Held by kept", "3: Rerun"]));
    const [holder, leak] = shown.problems();
    expect(leak?.message).toContain("Held by kept.");
    expect(leak?.relatedInformation?.[0]?.location.range.start.line).toBe(0);
    expect(holder?.relatedInformation?.[0]?.location.range.start.line).toBe(2);
  });

  it("raises no alarm for growth that is no leak", () => {
    const { finding, show } = project();
    const shown = show({ findings: [finding(3, { trend: "bounded" }), finding(4, { trend: "one-off" })] });
    expect(shown.annotations()).toEqual(["3: 27.3 KiB, bounded"]);
    expect(shown.lenses()).toContain("3: Rerun");
    expect(shown.problems()).toEqual([]);
  });

  it("warns on a line that compiles on every iteration", () => {
    const { job, show } = project();
    const warning = { explanation: "It compiles each time.", hint: "Jit it once." };
    const compilations = [{ site: { file: job, line: 4 }, pid: 1, count: 9, seconds: 1, perIteration: 1, warning }];
    const shown = show({ compilations });
    expect(shown.annotations()).toEqual(["4: 1 compilation / iteration"]);
    expect(shown.problems()[0]).toMatchObject({ severity: 2, message: "It compiles each time. Jit it once." });
  });

  it("says what changed since the earlier run", () => {
    const { finding, show } = project();
    const [gone, smaller] = [finding(3), finding(4)];
    const changes = [
      { change: "fixed", before: gone, after: null, text: "" },
      { change: "smaller", before: smaller, after: smaller, text: "smaller: was +90 B / iteration" },
    ] as const;
    const shown = show({ findings: [smaller] }, { comparison: { summary: "", changes: [...changes] } });
    expect(shown.annotations()).toEqual([
      "3: fixed: was +28 B / iteration",
      "4: +1 block, +28 B / iteration · +1,000 in all · smaller: was +90 B / iteration",
    ]);
  });

  it("follows edits, and turns stale", () => {
    const { finding, show } = project();
    const shown = show({ findings: [finding(3)] }, { text: ["import os", ...SOURCE] });
    expect(shown.annotations()).toEqual(["4: +1 block, +28 B / iteration · +1,000 in all · stale"]);
    expect(shown.problems()[0]).toMatchObject({ severity: 3, range: { start: { line: 3 } } });
  });

  it("keeps Rerun, but no warning, where the leaking line was deleted", () => {
    const { finding, show } = project();
    const shown = show({ findings: [finding(3)] }, { text: SOURCE.toSpliced(2, 1) });
    expect(shown.annotations()[0]).toMatch(/^3: deleted line/);
    expect(shown.lenses()).toContain("3: Rerun");
    expect(shown.problems()).toEqual([]);
  });

  it("names a deleted file without linking to it", () => {
    const { lib, finding, show } = project();
    rmSync(lib);
    const shown = show({ findings: [finding(3)] });
    expect(shown.problems(lib)).toEqual([]);
    expect(shown.hover()).toContain("- lib\\.py\\:7");
  });

  it("keeps the program's markup as text in a hover", () => {
    const { site, finding, show } = project();
    const markup = "`[x](command:evil) <img src=x>\n# ![y](u)";
    const sites = [{ ...site(7, 28), function: markup }];
    const hover = show({ findings: [finding(3, { heldBy: markup, explanation: markup, hint: markup, sites })] }).hover(
      0,
      false,
    );
    const outsideCode = hover.replace(/(?<![\\`])(`+) .*? \1/g, "");
    expect(outsideCode).toContain("command\\:evil");
    expect(outsideCode).not.toMatch(/\]\(command:|(?<!\\)<img|!\[y|^# /m);
  });
});

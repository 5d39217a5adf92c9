// From a report to what the editor shows: annotations, Problems, hovers and lenses.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { TextDocument } from "vscode-languageserver-textdocument";
import { URI } from "vscode-uri";
import { scratch } from "../../../test/support/cli";
import type { Comparison } from "../../core/comparison/changes";
import type { AllocationSite, Finding, Report } from "../../core/model/report";
import { annotationsOf } from "../features/annotations";
import { codeLensesOf } from "../features/code-lenses";
import { diagnosticsOf } from "../features/diagnostics";
import { hoverText } from "../features/hover";
import { quickFixesOf } from "../features/quick-fixes";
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
      ...{ id: `f${line}`, trend: "leak", memory: "python", explanation: "It grows.", types: [], calls: [] },
      ...{ heldBy: null, holder: null, hint: null, relatedSites: [], sites: [site(7, 28)] },
      userSite: { file: job, line, function: "<module>", isUser: true },
      ...fields,
    }) as Finding;

  function show(fields: Partial<Report>, { text = SOURCE, comparison = null as Comparison | null } = {}) {
    const run = { command: { script: job }, userFiles: [{ path: job }] };
    const report = {
      findings: [],
      compilations: [],
      loop: null,
      phases: [],
      engine: "tracer",
      run,
      ...fields,
    } as unknown as Report;
    const all = marksOf(report, comparison, (place) => place);
    const marks = new Map([job, lib].map((file) => [fileKey(file), all.filter((mark) => mark.file === file)]));
    const recordedLines = (file: string) => (file === job ? SOURCE : LIBRARY);
    const document = TextDocument.create(URI.file(job).toString(), "python", 1, text.join("\n"));
    const placement = new Placement(
      [{ run: { runFile: "r", live: false, analysis: null, recordedLines }, report, marks }],
      {
        documentAt: (path) => (path === job ? document : undefined),
        cellsOf: () => [],
      },
    );
    const placed = (file: string) => placement.marksIn(fileKey(file));
    return {
      annotations: (file = job) => annotationsOf(placed(file)).map(({ line, text }) => `${line + 1}: ${text}`),
      problems: (file = job) => diagnosticsOf(placement).get(URI.file(file).toString()) ?? [],
      hover: (index = 0, withCommands = true) => hoverText(placed(job)[index] as never, placement, withCommands),
      /** The line, from 1, as it reads after each of its quick fixes. */
      fixes(line: number) {
        const position = { line: line - 1, character: 0 };
        const params = {
          textDocument: document,
          range: { start: position, end: position },
          context: { diagnostics: [] },
        };
        return quickFixesOf(document, params, placement).map(
          ({ edit }) => TextDocument.applyEdits(document, edit?.changes?.[document.uri] ?? []).split("\n")[line - 1],
        );
      },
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
      "3: +1 block, +600 B / iteration · +586 KiB in all",
      "4: +1 block, +368 B / iteration · +359 KiB in all",
    ]);
    expect(shown.problems().map(({ message }) => message)).toEqual([
      "Memory leak: +1 block, +600 B / iteration · +586 KiB in all.",
      "Allocates +1 block, +368 B / iteration · +359 KiB in all, for the leak at job.py:3.",
    ]);
  });

  it("adds up the findings that share a library line", () => {
    const { lib, finding, show } = project();
    const shown = show({ findings: [finding(3), finding(4)] });
    expect(shown.annotations()[0]).toBe("3: +1 block, +28 B / iteration · +27.3 KiB in all");
    expect(shown.annotations(lib)).toEqual(["7: +2 blocks, +56 B / iteration · +54.7 KiB in all"]);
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

  it("tells kept, expected and undecided growth apart, and lists only the undecided", () => {
    const { finding, show } = project();
    const shown = show({
      findings: [
        finding(1, { trend: "kept" }),
        finding(3, { trend: "undecided" }),
        finding(4, { trend: "kept", expected: true }),
      ],
    });
    expect(shown.annotations()).toEqual([
      "1: 27.3 KiB kept, no leak",
      "3: +28 B / iteration · 27.3 KiB so far, undecided",
      "4: 27.3 KiB, expected",
    ]);
    expect(shown.problems()).toMatchObject([{ code: "undecided", severity: 3, range: { start: { line: 2 } } }]);
  });

  it("names the function whose calls a rate is per, and the calls that lead to the line", () => {
    const { job, site, finding, show } = project();
    const phase = { id: "p", kind: "calls", function: "export", site: { file: job, line: 2 }, iterations: 500 };
    const calls = ["app", "export"].map((name) => ({ ...site(3, 0), function: name }));
    const shown = show({
      phases: [phase],
      findings: [finding(3, { phase: "p", per: "call", calls })],
    } as Partial<Report>);
    expect(shown.annotations()).toEqual(["3: +1 block, +28 B / call of export · +27.3 KiB in all"]);
    expect(shown.lenses()).toEqual(
      expect.arrayContaining(["3: +28 B / call of export", "2: 500 calls counted · Change…"]),
    );
    expect(shown.hover()).toContain("` app ` → ` export `");
  });

  it("offers the expected comment only where it would be read, and would leave the code whole", () => {
    const { finding, show, held } = project();
    const findings = [finding(3, held), finding(4, { trend: "bounded" })];
    expect([1, 2, 3, 4].map(show({ findings }).fixes)).toEqual([
      ["kept = {}  # leakline: expected"],
      [],
      ["    kept[n] = load(n)  # leakline: expected"],
      [],
    ]);
    for (const ending of [" + \\\n 1", ' + """\n"""', "  # leakline: expected"]) {
      expect(show({ findings }, { text: SOURCE.with(2, SOURCE[2] + ending) }).fixes(3)).toEqual([]);
    }
  });

  it("marks the lines that hold a large share of a notable peak, and the line where the run died", () => {
    const { job, show } = project();
    const share = (line: number, share: number, isImport = false) => {
      return {
        file: job,
        line,
        function: "f",
        isUser: true,
        bytes: share * 2 ** 30,
        share,
        isImport,
        allocatedAt: null,
      };
    };
    const sites = [share(3, 0.75), share(1, 0.2, true), share(4, 0.05)];
    const peak = { bytes: 2 ** 30, time: 1, method: "high-water-mark", sites, residentBytes: null } as const;
    expect(show({ peak: { ...peak, isNotable: false } }).annotations()).toEqual([]);
    const lived = show({ peak: { ...peak, isNotable: true } });
    expect([lived.annotations(), lived.problems()]).toEqual([["3: peak: 768 MiB, 75%"], []]);

    const died = show({
      peak: { ...peak, isNotable: true },
      death: "memory-error",
      deathDetails: { pid: 1, site: sites[0], siteBytes: 0.75 * 2 ** 30, peakBytes: 2 ** 30, refusedBytes: null },
      crash: { pid: 1, kind: "exception", type: "MemoryError", isOutOfMemory: true, site: sites[0] },
    } as unknown as Partial<Report>);
    expect(died.annotations()).toEqual(["3: died of MemoryError · peak: 768 MiB, 75%"]);
    expect(died.problems()).toMatchObject([
      { severity: 1, message: expect.stringMatching(/^Died of MemoryError at job.py:3/) },
    ]);
  });

  it("marks no line as fixed after a run that cannot show it", () => {
    const { finding, show } = project();
    const text = "cannot tell: was +28 B / iteration, but the later run crashed";
    const change = { change: "unknown", doubt: { code: "crashed" }, before: finding(3), after: null, text } as const;
    const shown = show({}, { comparison: { summary: "", changes: [change], peak: null } });
    expect(shown.annotations()).toEqual([`3: ${text}`]);
    expect(shown.lenses()).toContain("3: Rerun");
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
      { change: "fixed", doubt: null, before: gone, after: null, text: "" },
      { change: "smaller", doubt: null, before: smaller, after: smaller, text: "smaller: was +90 B / iteration" },
    ] as const;
    const shown = show({ findings: [smaller] }, { comparison: { summary: "", changes: [...changes], peak: null } });
    expect(shown.annotations()).toEqual([
      "3: fixed: was +28 B / iteration",
      "4: +1 block, +28 B / iteration · +27.3 KiB in all · smaller: was +90 B / iteration",
    ]);
  });

  it("follows edits, and turns stale", () => {
    const { finding, show } = project();
    const shown = show({ findings: [finding(3)] }, { text: ["import os", ...SOURCE] });
    expect(shown.annotations()).toEqual(["4: +1 block, +28 B / iteration · +27.3 KiB in all · stale"]);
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

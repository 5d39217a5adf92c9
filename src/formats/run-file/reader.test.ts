import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { analyse, reportOn } from "../../core/analyse";
import { UserError } from "../../core/user-error";
import { MAX_CONTAINERS_IN_LINE, MAX_DAMAGED_LINES, MAX_LINE_LENGTH, MAX_NESTING } from "./limits";
import { parseRun, RunReader } from "./reader";
import { FORMAT_VERSION, RunRecord } from "./records";

const read = (path: string) => readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8");
/** A real recording of a program and its fork, which each keep 5,000 bytes in 30 iterations. Never record it anew. */
const SAMPLE = read("test/fixtures/run-file/version-1.leakline");
const LINES = SAMPLE.split("\n").filter(Boolean);
const HEADER = `${LINES[0]}\n`;
const isSample = (line: string) => line.startsWith('{"type":"sample"');
const samplesIn = (text: string) => parseRun(text).processes.flatMap(({ samples }) => samples).length;
const onOtherHost = (text: string) => text.replaceAll("node-1", "node-2").replaceAll('"p":"', '"p":"other-');

describe("a recording of version 1", () => {
  it("opens whole", () => {
    const run = parseRun(SAMPLE);
    expect([run.notes, samplesIn(SAMPLE)]).toEqual([[], LINES.filter(isSample).length]);
    expect(run.usage.map(({ pid }) => pid)).toEqual(run.processes.map(({ pid }) => pid));
    const report = reportOn(run);
    expect(report).toMatchObject({
      verdict: "leak",
      complete: true,
      engine: "tracer",
      loop: { file: "/srv/app/serve.py", line: 13, iterations: 30 },
      run: { command: { args: ["--port", "8000"] }, settings: { MALLOC_ARENA_MAX: "2" }, exit: { code: 0 } },
    });
    expect(report.findings[0]).toMatchObject({ userSite: { line: 8 }, heldBy: "answers[…]", pids: { length: 2 } });
    expect(report.leak?.bytesPerIteration).toBeCloseTo(2 * 5033, -2);
  });

  it("reads the same in any pieces, with CRLF, a byte-order mark or no last newline", () => {
    const whole = parseRun(SAMPLE);
    for (const text of [SAMPLE.replaceAll("\n", "\r\n"), `\ufeff${SAMPLE}`, SAMPLE.trimEnd()]) {
      expect(parseRun(text)).toEqual(whole);
    }
    for (const size of [1, 7, 4096]) {
      const reader = new RunReader();
      for (let at = 0; at < SAMPLE.length; at += size) reader.feed(SAMPLE.slice(at, at + size));
      expect(reader.finish()).toEqual(whole);
    }
  });

  it("is read past kinds of record and fields that a later release adds", () => {
    const later = SAMPLE.replaceAll('"paused"', '"mood":[1],"paused"').replace("\n", '\n{"type":"weather"}\n');
    expect(parseRun(later)).toEqual(parseRun(SAMPLE));
  });
});

it("takes an own cost that fell below zero for none", () => {
  const run = parseRun(SAMPLE.replace(/"own":\d+/g, '"own":18446744073704548136'));
  const costs = run.processes.flatMap(({ samples }) => samples.map(({ resident }) => resident?.own));
  expect(new Set(costs)).toEqual(new Set([0]));
});

it("has every record and field in the manual", () => {
  const sections = read("docs/reference/run-file.md").split("\n### ");
  const sample = { ...JSON.parse(LINES.find(isSample) ?? ""), type: { literal: "sample" } };
  for (const entries of [sample, ...RunRecord.options.map((schema) => schema.entries)]) {
    const section = sections.find((text) => text.split("\n")[0]?.includes(`\`${entries.type.literal}\``)) ?? "";
    const fields = Object.keys(entries).filter((name) => !["type", "p", "t"].includes(name));
    expect([entries.type.literal, ...fields].filter((name) => !section.includes(`\`${name}\``))).toEqual([]);
  }
});

it("opens a recording of version 2 whole", () => {
  // A real one, of a handler with a Python and a native leak, and then a MemoryError. Never record it anew.
  const text = read("test/fixtures/run-file/version-2.leakline");
  const run = parseRun(text);
  expect([run.notes, samplesIn(text)]).toEqual([[], text.split("\n").filter(isSample).length]);
  const report = reportOn(run);
  expect(report).toMatchObject({ verdict: "leak", complete: true, death: "memory-error", loop: { iterations: 120 } });
  expect(report.peak?.sites[0]).toMatchObject({ file: "/srv/app/serve.py", line: 18 });
  expect(report.findings.slice(0, 2)).toMatchObject([
    { userSite: { line: 9 }, heldBy: "answers[…]" },
    { userSite: { line: 10 }, heldBy: "native code" },
  ]);
  expect(report.findings[1]?.sites[0]?.nativeStack?.[0]).toMatchObject({ function: "strdup", library: "libc.so.6" });
});

describe("a file that is cut", () => {
  it("at any byte opens up to the cut, with no word of damage", () => {
    // The first lines have one record of most kinds.
    const text = LINES.slice(0, 12).join("\n");
    for (let cut = HEADER.length - 1; cut <= text.length; cut++) {
      const whole = text
        .slice(0, cut)
        .split("\n")
        .filter((line) => isSample(line) && LINES.includes(line));
      const run = parseRun(text.slice(0, cut));
      expect([run.notes.length, run.processes.flatMap(({ samples }) => samples).length]).toEqual([0, whole.length]);
    }
  });

  it("in any record is analysed, is incomplete until the program's end, and never reads as healthy", () => {
    const lastEnd = LINES.findLastIndex((line) => line.startsWith('{"type":"end"'));
    for (let count = 1; count < LINES.length; count++) {
      const { report } = analyse(parseRun([...LINES.slice(0, count), LINES[count]?.slice(0, 25)].join("\n")));
      expect([report.complete, report.verdict === "no-leak"], `${count} lines`).toEqual([count > lastEnd, false]);
    }
  });

  it("inside its header is said to hold nothing", () => {
    for (let cut = 0; cut < HEADER.length - 1; cut++) {
      expect(() => parseRun(HEADER.slice(0, cut))).toThrow(/ends before its first record/);
    }
  });
});

describe("a damaged file", () => {
  it.each([
    ["a cut line", '{"type":"sample","p":'],
    ["the zeros that a crash of the machine leaves", "\0".repeat(4096)],
    ["a record of no process", '{"type":"end","p":"absent","t":1}'],
    ["a field of the wrong type", '{"type":"note","text":1}'],
    ["a value that is no record", "[1]"],
  ])("opens past %s, and names the line", (_, line) => {
    const text = [...LINES.slice(0, 20), line, ...LINES.slice(20)].join("\n");
    expect(parseRun(text).notes).toEqual([expect.stringContaining("1 damaged line, from line 21 on")]);
    expect(samplesIn(text)).toBe(samplesIn(SAMPLE));
  });

  it("is analysed or refused in words, whichever values are wrong", () => {
    const values = [...SAMPLE.matchAll(/-?\d+(?:\.\d+)?|true|false|null|"[^"]*"(?!:)/g)];
    const wrong = ["-1", "0", "0.5", "1e300", "-1e300", "4294967296", "null", '""', '"__proto__"', "[]", "{}", ""];
    const edits = fc.array(fc.tuple(fc.nat(values.length - 1), fc.constantFrom(...wrong)), { maxLength: 12 });
    const property = fc.property(edits, (chosen) => {
      const text = chosen
        .toSorted(([one], [other]) => other - one)
        .reduce((edited, [index, value]) => {
          const match = values[index] as RegExpExecArray;
          return edited.slice(0, match.index) + value + edited.slice(match.index + match[0].length);
        }, SAMPLE);
      try {
        expect(analyse(parseRun(text)).report.summary).not.toMatch(/NaN|undefined/);
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
      }
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  it.each([
    ["a newer version", HEADER.replace(/"version":1/, `"version":${FORMAT_VERSION + 1}`), /version 3.*Update/],
    ["a newer version of another shape", '{"type":"header","version":7}\n', /version 7.*Update/],
    ["a newer version joined on", `${SAMPLE}{"type":"header","version":7}\n`, /version 7.*Update/],
    ["a damaged header", HEADER.replace('"t":', '"x":'), /header, is damaged/],
    ["a header that is not JSON", HEADER.replace('"t":', '"t"'), /header, is damaged/],
    ["other JSON", '{"name":"x"}\n', /not a Leakline run file/],
    ["tracemalloc's text", "app.py:4: size=1 B, count=1", /use Import/],
  ])("is refused for %s", (_, text, message) => {
    expect(() => parseRun(text)).toThrow(message);
  });
});

describe("joined files", () => {
  it("are one run, which failed if any part did and goes on until the last has ended", () => {
    const killed = SAMPLE.replace('"code":0,"signal":null', '"code":null,"signal":"SIGKILL"');
    const run = parseRun(killed + onOtherHost(SAMPLE));
    expect(run.processes.map(({ host }) => host)).toEqual(["node-1", "node-1", "node-2", "node-2"]);
    expect(run).toMatchObject({ notes: [], exit: { signal: "SIGKILL" } });
    expect(parseRun(SAMPLE + onOtherHost(LINES.slice(0, -1).join("\n"))).exit).toBeNull();
  });

  it("count a recording once that is there twice", () => {
    expect(reportOn(parseRun(SAMPLE + SAMPLE))).toEqual(reportOn(parseRun(SAMPLE)));
  });
});

describe("limits", () => {
  const withField = (json: string) => `${HEADER}{"type":"note","text":"kept","field":${json}}\n`;
  const nested = (depth: number) => withField("[".repeat(depth - 1) + "]".repeat(depth - 1));

  it("refuse deep nesting, and take no bracket in a name for it", () => {
    expect(parseRun(nested(MAX_NESTING)).notes).toEqual(["kept"]);
    expect(() => parseRun(nested(MAX_NESTING + 1))).toThrow(/Line 2 .* nests deeper than 32/);
    expect(parseRun(withField(JSON.stringify('"[{\\'.repeat(99)))).notes).toEqual(["kept"]);
  });

  it("refuse a line that would fill memory with empty lists", () => {
    const text = withField(`[${"[],".repeat(MAX_CONTAINERS_IN_LINE)}0]`);
    expect(() => parseRun(text)).toThrow(/Line 2 .* over 2,000,000 lists/);
  });

  it("refuse a line that never ends, as soon as it is too long", () => {
    const piece = "x".repeat(1024 ** 2);
    const piecesTaken = (start: string, message: RegExp) => {
      const reader = new RunReader();
      reader.feed(start);
      let count = 0;
      expect(() => {
        for (; count < 1000; count++) reader.feed(piece);
      }).toThrow(message);
      return count;
    };
    expect(piecesTaken(HEADER, /Line 2 .* over 64\.0 MiB long/)).toBe(MAX_LINE_LENGTH / piece.length);
    expect(piecesTaken("", /not a Leakline run file/)).toBe(8);
  });

  it("refuse a file that is damaged throughout", () => {
    expect(() => parseRun(HEADER + "x\n".repeat(MAX_DAMAGED_LINES + 1))).toThrow(/over 100,000 damaged lines/);
  });
});

import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { readPrintedText } from "./text";

const FIXTURES = new URL("../../../test/fixtures/printed/", import.meta.url);
const fixture = (name: string) => readFileSync(new URL(`${name}.txt`, FIXTURES), "utf8");
const KIB = 1024;

function read(text: string) {
  const { processes, notes, source } = readPrintedText([{ name: "log", text }]);
  const { lines, moments, census } = processes[0];
  const by = (figure: "bytes" | "blocks") =>
    Object.fromEntries(
      lines.map((line) => [
        line.frames.map((frame) => `${frame.file}:${frame.line}`).join(" < "),
        line[figure].map(Math.round),
      ]),
    );
  const iterations = moments.map((moment) => moment.iteration);
  return {
    bytes: by("bytes"),
    blocks: by("blocks"),
    iterations,
    moments,
    census,
    source,
    processes,
    notes: notes.join(" "),
  };
}

const row = (site: string, count: number, change?: number) =>
  change === undefined
    ? `${site}: size=${count * 10} B, count=${count}, average=10 B`
    : `${site}: size=${count * 10} B (+${change * 10} B), count=${count} (+${change}), average=10 B`;
const text = (...lines: string[]) => lines.join("\n");

describe("one table of tracemalloc's", () => {
  it("reads statistics", () => {
    const { bytes, blocks } = read(fixture("tracemalloc_statistics_lineno"));
    expect(Object.keys(bytes)).toHaveLength(10);
    expect(bytes["/srv/app/loader.py:14"]).toEqual([196 * KIB]);
    expect(blocks["C:\\Users\\Zoë B\\my app.py:1"]).toEqual([2]);
  });

  it("reads a diff as its changes", () => {
    const { blocks, bytes } = read(fixture("tracemalloc_compare_lineno"));
    expect(blocks["/srv/app/loader.py:5"]).toEqual([0, 242]);
    expect(blocks["/srv/app/loader.py:13"]).toEqual([1, 0]);
    expect(bytes["/srv/app/loader.py:21"]).toEqual([0, 64]);
  });

  it("reads a diff of tracebacks in new and total KiB", () => {
    const heading = "2.5 new KiB 10.0 total KiB 5 new 20 total memory blocks: ";
    const { bytes, blocks } = read(text(heading, '  File "a.py", line 9', "    work()", '  File "a.py", line 2'));
    expect([bytes, blocks]).toEqual([{ "a.py:2 < a.py:9": [0, 2.5 * KIB] }, { "a.py:2 < a.py:9": [0, 5] }]);
  });

  it("is not misled by the file and line of a logging prefix", () => {
    expect(read(fixture("tracemalloc_logged")).blocks).toEqual({
      "/srv/app/loader.py:4": [0, 3],
      "/srv/app/loader.py:13": [1, 0],
      "/srv/app/loader.py:14": [8, 0],
      "/srv/app/loader.py:5": [0, 242],
    });
  });

  it.each(["tracemalloc_statistics_filename", "tracemalloc_compare_filename"])("keeps each file of %s", (name) => {
    const { blocks, notes } = read(fixture(name));
    expect(Object.keys(blocks)).toHaveLength(4);
    expect(notes).toContain("grouped by file");
  });

  it("adds up the tracebacks that print as one line, and says what that line is", () => {
    const { blocks, notes } = read(fixture("tracemalloc_statistics_traceback"));
    expect(blocks["/srv/app/loader.py:12"]).toEqual([44]);
    expect(notes).toContain("oldest frame");
    expect(read(fixture("tracemalloc_compare_traceback")).blocks["/srv/app/loader.py:22"]).toEqual([0, 247]);
  });

  it("warns of cumulative output, and not of ordinary output", () => {
    expect(read(fixture("tracemalloc_statistics_cumulative")).notes).toContain("cumulative=True");
    expect(read(fixture("tracemalloc_statistics_lineno")).notes).not.toContain("cumulative");
  });

  it.each(["tracemalloc_traceback_format", "tracemalloc_traceback_format_recent_first"])(
    "orders the frames of %s",
    (name) => {
      expect(read(fixture(name)).blocks["/srv/app/loader.py:4 < /srv/app/loader.py:6 < /srv/app/loader.py:12"]).toEqual(
        [2],
      );
    },
  );

  it("reads the exact figures of a repr", () => {
    const stack = "/srv/app/loader.py:4 < /srv/app/loader.py:6 < /srv/app/loader.py:22";
    expect(read(fixture("tracemalloc_repr")).bytes).toEqual({
      [stack]: [0, 30000105],
      "/srv/app/loader.py:13": [12000033, 0],
    });
  });

  it("reads the ranked recipe, with the rest of its total", () => {
    const { bytes } = read(fixture("tracemalloc_pretty_top"));
    expect(bytes["/srv/app/loader.py:14"]).toEqual([Math.round(195.8 * KIB)]);
    expect(bytes["<lines not listed>:0"]).toEqual([Math.round(150.4 * KIB)]);
  });

  it("does not take an exception's traceback for a statistic's", () => {
    const failure = ["Traceback (most recent call last):", '  File "b.py", line 3, in main'];
    expect(read(text(row("a.py:1", 5), ...failure)).blocks).toEqual({ "a.py:1": [5] });
  });
});

describe("a series of tracemalloc's tables", () => {
  it("recovers exact figures from rounded ones, and leaves out tracemalloc's own memory", () => {
    const { bytes, iterations } = read(fixture("torch_load_steps"));
    expect(iterations).toEqual([0, 10000, 20000, 30000]);
    const [, first, second, third] = bytes[".../site-packages/torch/serialization.py:845"];
    expect([second - first, third - second]).toEqual([10000 * 28, 10000 * 28]);
    expect(Object.keys(bytes).join()).not.toContain("tracemalloc.py");
  });

  it("reads diffs against the first snapshot as it reads diffs against the previous one", () => {
    const series = (changes: number[]) =>
      read(text(...changes.flatMap((change, at) => [`iter ${at + 1}`, row("a.py:1", 57 + 7 * at, change)]))).blocks;
    expect(series([7, 14, 21])).toEqual({ "a.py:1": [50, 57, 64, 71] });
    expect(series([7, 7, 7])).toEqual({ "a.py:1": [50, 57, 64, 71] });
  });

  it("sees growth that a rounded size hides and its diff shows", () => {
    const block = (count: number) => `a.py:1: size=57.2 MiB (+2048 B), count=${count} (+1), average=11.4 MiB`;
    const bytes = read(text(block(5), block(6), block(7))).bytes["a.py:1"];
    expect(bytes.slice(1).map((size, at) => size - bytes[at])).toEqual([2048, 2048, 2048]);
  });

  it("takes a missing line as unknown, not as zero", () => {
    const tables = [["b.py:1"], ["b.py:1", "c.py:1"], ["c.py:1"], ["b.py:1", "c.py:1"], ["b.py:1"]];
    const lines = tables.flatMap((sites, at) => [
      `STEP ${at}`,
      ...sites.map((site) => row(site, site < "c" ? 100 + at : 9)),
    ]);
    expect(read(text(...lines)).blocks).toEqual({ "b.py:1": [100, 101, 102, 103, 104], "c.py:1": [9, 9, 9, 9, 9] });
  });

  it("draws no steady rise between only two figures", () => {
    const lines = [1, 0, 0, 90].flatMap((count, at) => [
      `STEP ${at}`,
      row("a.py:1", 99),
      ...(count ? [row("b.py:1", count)] : []),
    ]);
    expect(read(text(...lines)).blocks["b.py:1"]).toEqual([1, 1, 1, 90]);
  });

  it("splits tables that nothing separates, whether they grow or not", () => {
    const lines = [10, 20, 20].flatMap((count) => [row("a.py:1", count), row("b.py:1", 5)]);
    expect(read(text(...lines)).blocks).toEqual({ "a.py:1": [10, 20, 20], "b.py:1": [5, 5, 5] });
  });

  it("keeps a table whole that the program sorted in its own way", () => {
    expect(read(text(row("a.py:1", 1), row("b.py:1", 9), row("c.py:1", 5))).moments).toHaveLength(1);
  });

  it.each([
    (n: number) => `STEP ${n}`,
    (n: number) => `[ Iteration ${n} - Top 10 memory differences ]`,
    (n: number) => `Epoch 1, batch ${n.toLocaleString("en-US")}/90,000 loss=0.25`,
    (n: number) => `=== after ${n} requests ===`,
    (n: number) => `global_step=${n / 1000}k`,
    (n: number) => `i=${n}`,
    (n: number) => `step ${n - 1}: loss 3\n**Step #${n}**`,
  ])("reads the iteration from header %#", (header) => {
    const lines = [1000, 2000, 4000].flatMap((n) => [header(n), row("a.py:1", n / 100)]);
    expect(read(text(...lines)).iterations).toEqual([1000, 2000, 4000]);
  });

  it("reads the iteration from a footer, a prefix or the names of the files", () => {
    expect(read(text(...[1, 2, 4].flatMap((n) => [row("a.py:1", n), `finished step ${n}`]))).iterations).toEqual([
      1, 2, 4,
    ]);
    expect(read(text(...[1, 2, 4].map((n) => `[step ${n}] ${row("a.py:1", 7)}`))).iterations).toEqual([1, 2, 4]);
    const files = [1, 2, 4].map((n) => ({ name: `step_${n}.txt`, text: row("a.py:1", n) }));
    expect(readPrintedText(files).processes[0].moments.map((moment) => moment.iteration)).toEqual([1, 2, 4]);
  });

  it("takes its clock from a log's timestamps, across midnight", () => {
    const lines = ["23:58:00", "23:59:00", "00:00:00"].map((time, at) => `${time} INFO ${row("a.py:1", at + 1)}`);
    const times = read(text(...lines)).moments.map((moment) => moment.time ?? 0);
    expect(times.map((time) => time - times[0])).toEqual([0, 60, 120]);
  });

  it("counts epochs where the steps start again with each", () => {
    const lines = [1, 2, 3].flatMap((epoch) =>
      [0, 50].flatMap((step) => [`epoch ${epoch} step ${step}`, row("a.py:1", 100 * epoch + step)]),
    );
    const { blocks, iterations, notes } = read(text(...lines));
    expect([iterations, blocks]).toEqual([[1, 2, 3], { "a.py:1": [100, 200, 300] }]);
    expect(notes).toContain("An iteration here is one epoch.");
  });

  it("refuses to join two runs into one series", () => {
    const lines = [1, 2, 3, 1, 2, 3].flatMap((n) => [`STEP ${n}`, row("a.py:1", n)]);
    expect(() => read(text(...lines))).toThrow(/Line 8 of log .* step 1 after step 3/);
  });

  it("counts a snapshot once that is printed in two forms", () => {
    const lines = [1, 2, 3].flatMap((n) => [`STEP ${n}`, row("a.py:1", 9 * n), "Top diffs", row("a.py:1", 9 * n, 9)]);
    const { blocks, iterations } = read(text(...lines));
    expect([iterations, blocks]).toEqual([[0, 1, 2, 3], { "a.py:1": [0, 9, 18, 27] }]);
  });

  it("counts a snapshot once that is printed against both the first and the previous one", () => {
    const lines = [1, 2, 3].flatMap((n) => [
      `STEP ${n}`,
      "Top 1 since start",
      row("a.py:1", 9 * n, 9 * n),
      "Top 1 since last",
      row("a.py:1", 9 * n, 9),
    ]);
    const { blocks, iterations } = read(text(...lines));
    expect([iterations, blocks]).toEqual([[0, 1, 2, 3], { "a.py:1": [0, 9, 18, 27] }]);
  });

  it("keeps the processes of one log apart", () => {
    const lines = [1, 2, 3].flatMap((n) => [
      `STEP ${n}`,
      `[rank0]: ${row("a.py:1", n)}`,
      `[rank1]: ${row("a.py:1", 50)}`,
    ]);
    const series = read(text(...lines)).processes.map((process) => [process.name, process.lines[0].blocks]);
    expect(series).toEqual([
      ["rank0", [1, 2, 3]],
      ["rank1", [50, 50, 50]],
    ]);
  });
});

describe("guppy's tables", () => {
  const LONG = "__main__.AVeryLongClassNameThatDoesNotFitInTheKindColumnOfTheTable";

  it.each([
    ["guppy_heap", 15023, 2, { type: `dict of ${LONG}`, count: 2000, bytes: 160000 }],
    ["guppy_bytype", 15023, 3, { type: LONG, count: 2000, bytes: 96000 }],
    ["guppy_byrcs", 15023, 6, { type: `objects held by ${LONG}, dict of module, tuple`, count: 1, bytes: 1712 }],
    ["guppy_bysize", 15023, 0, { type: "objects of 80 bytes", count: 5002, bytes: 400160 }],
    ["guppy_byvia", 15023, 1, { type: "objects reached by […]", count: 5003, bytes: 263268 }],
    ["guppy_byid", 15023, 1, { type: "type", count: 2, bytes: 3424 }],
    ["guppy_diff", 12023, 3, { type: LONG, count: 2000, bytes: 96000 }],
    ["guppy_negative_diff", -12023, 0, { type: "str", count: -5000, bytes: -222780 }],
    ["guppy_more", 11, 7, { type: "range", count: 1, bytes: 48 }],
    ["guppy_one_row", 3000, 0, { type: "dict of __main__.Row", count: 3000, bytes: 240000 }],
    ["guppy_single", 1, 0, { type: "list", count: 1, bytes: 40112 }],
    ["guppy_empty", 0, 0, undefined],
  ])("reads %s", (name, objects, index, expected) => {
    const { census } = read(fixture(name));
    expect([census?.objects, census?.rows[index]]).toEqual([objects, expected]);
  });

  it("joins a later page to its table", () => {
    const { census, moments } = read(`${fixture("guppy_heap")}>>> _.more\n${fixture("guppy_more")}`);
    expect(census?.rows.reduce((sum, each) => sum + each.bytes, 0)).toBe(908350);
    expect(moments).toHaveLength(1);
  });

  it("writes a path as Python, without its keys", () => {
    expect(read(fixture("guppy_shpaths")).notes).toContain("`__main__.keep[…]`");
    expect(read(" 0: hp.Root.i0_modules['app'].__dict__['users']['s3cr]et'].name").notes).toContain(
      "`app.users[…].name`",
    );
  });

  it("makes a series by type", () => {
    const table = (n: number) =>
      `STEP ${n}\n${fixture("guppy_one_row")
        .replaceAll("3000", `${n}`)
        .replaceAll("240000", `${80 * n}`)}`;
    const { bytes, iterations } = read([100, 200, 300].map(table).join(""));
    expect([iterations, bytes]).toEqual([
      [100, 200, 300],
      { "<dict of __main__.Row objects>:0": [8000, 16000, 24000] },
    ]);
  });

  it("credits a type that enters the table with its lead over the last row before", () => {
    const { bytes } = read(fixture("guppy_before_after"));
    expect(bytes["<__builtin__.weakref objects>:0"]).toEqual([120_000, 862_400]);
    expect(bytes["<__builtin__.wrapper_descriptor objects>:0"]).toEqual([120_000, 120_000]);
  });

  it("adds only the census to tracemalloc's figures", () => {
    const { bytes, census, source } = read(fixture("torch_load_steps") + fixture("guppy_heap"));
    expect([source, bytes, census?.objects]).toEqual([
      "tracemalloc text",
      read(fixture("torch_load_steps")).bytes,
      15023,
    ]);
  });
});

describe("pympler's tables", () => {
  it("reads a summary behind a log's prefix", () => {
    const { bytes, blocks, source } = read(fixture("pympler_logged"));
    expect(source).toBe("pympler text");
    expect(bytes["<bytes objects>:0"]).toEqual([Math.round(117.2 * KIB * KIB)]);
    expect(blocks["<shop.stream.Envelope objects>:0"]).toEqual([1190]);
  });

  it("tells whole heaps from diffs, and adds diffs up", () => {
    expect(read(fixture("pympler_summary")).blocks["<bytes objects>:0"]).toEqual([1087, 2087, 3087]);
    const { blocks, iterations } = read(fixture("pympler_diff"));
    expect(iterations).toEqual([0, 1000, 2000, 3000]);
    expect(blocks["<bytes objects>:0"]).toEqual([0, 1000, 2000, 3000]);
  });
});

describe("objgraph's counts", () => {
  it("begins with the count before the first change", () => {
    expect(read(fixture("objgraph_growth")).blocks["<frame objects>:0"]).toEqual([
      699, 700, 701, 702, 703, 704, 705, 706, 707,
    ]);
  });

  it.each(["objgraph_steps", "objgraph_ids"])("takes no growth from the first call in %s", (name) => {
    const { blocks, iterations } = read(fixture(name));
    expect(iterations).toEqual([0, 100, 200, 300]);
    expect(blocks["<Envelope objects>:0"]).toEqual([1, 101, 201, 301]);
    expect(blocks["<function objects>:0"]).toEqual([2070, 2070, 2070, 2070]);
  });

  it("reads the most common types, but not any list of words and numbers", () => {
    expect(read(fixture("objgraph_common")).blocks["<builtins.tuple objects>:0"]).toEqual([988, 988, 988, 975]);
    expect(() => read(text("apples 3", "pears 4"))).toThrow("is not tracemalloc");
  });
});

describe("memory_profiler's tables", () => {
  const mebibytes = (series: number[]) => series.map((bytes) => Number((bytes / KIB / KIB).toFixed(1)));

  it("gives the process the growth that the printed calls do not show", () => {
    const { bytes, iterations } = read(fixture("memory_profiler_calls"));
    expect(iterations).toEqual([1, 2000, 10_000]);
    expect(Object.values(bytes).map(mebibytes)).toEqual([
      [0, 0, 0],
      [88.4, 133, 312.6],
    ]);
  });

  it("gives a function what its calls gained, and the lines of a single call their increments", () => {
    const calls = fixture("memory_profiler_lines");
    expect(mebibytes(read(calls).bytes["/srv/app/handler.py:3"])).toEqual([9.5, 47.6, 57.2]);
    expect(mebibytes(read(calls.split("call 2")[0]).bytes["/srv/app/handler.py:7"])).toEqual([0, 9.5]);
  });
});

describe("noise", () => {
  const eachLine = (change: (line: string) => string) => (clean: string) =>
    Buffer.from(clean.trimEnd().split("\n").map(change).join("\n"));
  const forms: Record<string, (clean: string) => Buffer> = {
    CRLF: (clean) => Buffer.from(clean.replaceAll("\n", "\r\n")),
    "a byte-order mark": (clean) => Buffer.from(`\ufeff${clean}`),
    "colour codes": (clean) => Buffer.from(clean.replace(/\d+/g, "\x1b[1;36m$&\x1b[0m")),
    "a Markdown fence": (clean) => Buffer.from(`It grows:\n\n\`\`\`python\n${clean}\`\`\`\nAny idea?`),
    "a quotation": eachLine((line) => `> ${line}`),
    "a logging prefix": eachLine((line) => `2026-12-25 05:34:15,341 INFO [app.py:88] ${line}`),
    "the default logging prefix": eachLine((line) => `INFO:root:${line}`),
    "loguru's prefix": eachLine((line) => `2026-12-25 05:34:15.341 | INFO     | __main__:report:12 - ${line}`),
    "a journal's prefix": eachLine((line) => `Dec 25 05:34:15 box python[812]: ${line}`),
    "a JSON log": eachLine((line) => JSON.stringify({ log: `${line}\n`, stream: "stdout" })),
    "doubled line breaks": eachLine((line) => `${line}\n`),
    "a web page's spaces and entities": (clean) => Buffer.from(clean.replaceAll(" ", "\u00a0").replaceAll("<", "&lt;")),
  };
  const names = readdirSync(FIXTURES).map((file) => file.replace(".txt", ""));

  it.each(Object.keys(forms))("%s changes nothing", (form) => {
    for (const name of names) {
      const noisy = forms[form](fixture(name)).toString();
      expect(readPrintedText([{ name: "log", text: noisy }]), name).toEqual(
        readPrintedText([{ name: "log", text: fixture(name) }]),
      );
    }
  });
});

describe("text that cannot be read", () => {
  it.each([
    ["", "log is empty"],
    ["```\nhello\n", "Line 2 of log is not tracemalloc, guppy"],
    ["x\na.py:4: size=28,6 MiB, count=2", "Line 2 of log looks like a tracemalloc row, but it does not go on"],
    ["a.py:4: size=28.6 MiB (+1 B), count=2 (+", "Line 1 of log looks like a tracemalloc row"],
    ["a.py: size=28.6 MiB, count=2, average=1 B", "no `file:line` comes before its size"],
    ["\n\n3 memory blocks: 1.0 KiB", "Line 3 of log counts memory blocks, but no traceback follows"],
    ["Partition of a set of 9 objects. Total size = 90 bytes.", "Line 1 of log begins a guppy table, but no row"],
  ])("names the line and the cause of %j", (damaged, message) => {
    expect(() => read(damaged)).toThrow(message);
  });

  it("imports text with invalid bytes, and says so", () => {
    const { blocks, notes } = read(Buffer.from(row("/Zoë/a.py:1", 900), "latin1").toString());
    expect(blocks).toEqual({ "/Zo\ufffd/a.py:1": [900] });
    expect(notes).toContain("Some bytes of log are not valid UTF-8");
  });

  it("leaves out a row that is cut short, and says so", () => {
    const { blocks, notes } = read(text(row("a.py:1", 900), "b.py:1: size=8000 B, count=80"));
    expect(blocks).toEqual({ "a.py:1": [900] });
    expect(notes).toContain("Line 2 of log looks like a tracemalloc row, but it is cut short");
  });
});

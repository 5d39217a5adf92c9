// What holds the memory, on real interpreters. LEAKLINE_MATRIX=1 runs every program on every Python and engine.
import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import type { Report } from "../../src/core/model/report";
import { profile, reportOf, scratch } from "../support/cli";
import { pythonOf } from "../support/environments";
import { expectMarkedHolders, findingAt, lineOf, marksIn, programPath } from "./holders/marked";
import { startRun } from "./running";

type Setup = [environment: string, engine: string];

const EVERY_SETUP = ["py38", "torch19", "py310", "py311", "py312", "py313", "py314", "py315"].flatMap((environment) =>
  ["tracer", "tracemalloc"].map((engine): Setup => [environment, engine]),
);
const orAll = (...setups: Setup[]) => (process.env.LEAKLINE_MATRIX ? EVERY_SETUP : setups);

/** Profiles a program of holders/ in each setup, and checks its comments. */
function check(
  title: string,
  [name = "", ...args]: string[],
  setups: Setup[],
  more: (report: Report, stdout: string) => void,
  flags: string[] = [],
) {
  describe(title, () => {
    for (const [environment, engine] of setups) {
      const python = pythonOf(environment);
      it.skipIf(!python)(`${environment} with ${engine}`, async () => {
        const options = { python: python as string, flags: ["--engine", engine, ...flags] };
        const { report, status, stdout, stderr } = await profile([programPath(name), ...args], options);
        const failures = report.notes.filter((note) => /heap|ended early/.test(note));
        expect({ status, stderr, failures }).toEqual({ status: 0, stderr: "", failures: [] });
        expectMarkedHolders(name, report);
        more(report, stdout);
      });
    }
  });
}

function finder(name: string, report: Report) {
  return (text: string) => findingAt(report, lineOf(name, text));
}

check(
  "names the holder of each leak in the program's own structures",
  ["many_leaks"],
  orAll(["py38", "tracemalloc"], ["torch19", "tracer"], ["py311", "tracer"], ["py315", "tracer"]),
  (report) => {
    const at = finder("many_leaks", report);
    expect(at("Registry.instances[number]")).toMatchObject({
      heldBy: "Registry.instances[…]",
      holder: { entries: 300, definition: { line: lineOf("many_leaks", "instances = {}") } },
      hint: null,
    });
    expect(at("Registry.instances[number]")?.holder?.entriesPerIteration).toBeCloseTo(1, 1);
    expect(at("node.data =")?.types.find(({ type }) => type === "Node")?.countPerIteration).toBeCloseTo(1, 0);
    expect(at("pending.put")?.holder?.definition?.line).toBe(lineOf("many_leaks", "pending = "));
    expect(at("seen.append")?.hint).toMatch(/default argument/);
    expect(at("owner.data =")?.explanation).toContain(`made at many_leaks.py:${lineOf("many_leaks", "= Owner()")}`);
    expect(at("recent.append")?.explanation).toContain("the entries themselves get larger");
    // Of these environments, only PyTorch 1.9's has guppy3.
    expect(report.census?.method).toBe(report.run.python?.version.startsWith("3.9.") ? "guppy" : "gc");
    expect(report.census?.rows.find(({ type }) => type === "bytes")?.count).toBeGreaterThan(5000);
    expect(report.census?.rows.filter(({ type }) => type.startsWith("leakline.recording."))).toEqual([]);
  },
);

check(
  "names holders in the standard library, with a hint",
  ["library_leaks"],
  // In Python 3.12.1, asking asyncio for its referents corrupts it.
  orAll(["py38", "tracer"], ["py312", "tracer"], ["py314", "tracer"]),
  (report) => {
    const hintAt = (text: string) => finder("library_leaks", report)(text)?.hint;
    expect(hintAt(".count()")).toMatch(/cache on a method/);
    expect(hintAt(").title")).toMatch(/cache on a method/);
    expect(hintAt("upload =")).toMatch(/kept exception/);
    expect(hintAt('logging.getLogger("%')).toMatch(/Loggers are never freed/);
    expect(hintAt("addHandler")).toMatch(/addHandler/);
    expect(hintAt("atexit.register")).toMatch(/atexit\.unregister/);
    expect(hintAt("weakref.finalize(")).toMatch(/finalizer/);
    expect(hintAt("ensure_future")).toMatch(/still waiting/);
    expect(hintAt("yield bytes")).toMatch(/tee/);
    expect(hintAt("SubElement")).toMatch(/Clear the root/);
    expect(hintAt("scheduler.enter")).toBeNull();
  },
);

check("follows what NumPy, pandas and SQLAlchemy hide", ["data_leaks"], [["py313", "tracer"]], (report) => {
  const at = finder("data_leaks", report);
  expect(at("onsets.append")?.hint).toMatch(/\.copy\(\)/);
  expect(at("pandas.concat")?.hint).toBeNull();
  expect(at("session.add")).toMatchObject({
    hint: expect.stringMatching(/flushed/),
    holder: { definition: { line: lineOf("data_leaks", "session = ") } },
  });
});

check("follows tensors to their graphs and bases", ["tensor_leaks"], [["torch19", "tracer"]], (report) => {
  const at = finder("tensor_leaks", report);
  expect(at("losses.append")?.hint).toMatch(/loss\.item\(\)/);
  expect(at("total = total")?.hint).toMatch(/loss\.item\(\)/);
  expect(at("outputs.append")?.hint).toMatch(/\.clone\(\)/);
});

check(
  "calls a container with a limit bounded while it fills",
  ["still_filling"],
  orAll(["py310", "tracemalloc"], ["py313", "tracer"]),
  (report) => {
    expect(report.verdict).toBe("no-leak");
    // 700 pages of some 2 kB.
    const ceiling = finder("still_filling", report)("pages.put(number")?.holder?.ceiling?.bytes;
    expect(ceiling).toBeGreaterThan(1.3e6);
    expect(ceiling).toBeLessThan(1.7e6);
  },
);

check("calls cycles that await the collector garbage", ["garbage"], orAll(["py312", "tracer"]), (report) => {
  expect(report.verdict).toBe("no-leak");
});

check("calls them a leak when the collector is off", ["garbage", "off"], orAll(["py310", "tracemalloc"]), (report) => {
  expect(report.findings[0]).toMatchObject({ trend: "leak", hint: expect.stringContaining("gc.enable()") });
});

check(
  "runs no code of the program, and disturbs no thread",
  ["hostile"],
  orAll(["torch19", "tracer"], ["py313", "tracer"], ["py38", "tracemalloc"]),
  (_, stdout) => expect(stdout).toBe("[] 200 True\n"),
  // With tracemalloc, the set-up's loops use up the snapshots that so brief a loop would get unnamed.
  ["--step", `${programPath("hostile")}:${lineOf("hostile", "for number in range(200)")}`],
);

describe("a lost reference count", () => {
  const source = `import ctypes, time
for number in range(2000):
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(10**12 + number))
    time.sleep(0.0001)
`;
  it.each([
    ["tracer", "int objects"],
    ["tracemalloc", "blocks"],
  ])("is native code's with %s", async (engine, what) => {
    const { report } = await profile(["lost.py"], { cwd: scratch({ "lost.py": source }), flags: ["--engine", engine] });
    expect(report.findings[0]).toMatchObject({ trend: "leak", heldBy: "native code", userSite: { line: 3 } });
    expect(report.findings[0].explanation).toContain(`No Python object refers to these ${what}`);
    expect(report.findings[0].explanation).toContain("del and gc.collect() cannot help");
  });
});

describe.each([
  ["guppy", "torch19", "tracer"],
  ["gc", "py313", "tracer"],
  ["gc", "py310", "tracemalloc"],
])("imported code, walked by %s on %s with %s", (method, environment, engine) => {
  const python = pythonOf(environment);
  const constants = (count: number) => `def table():\n    return (${[...Array(count).keys()].join(".5, ")})\n`;
  const profileWith = async (files: Record<string, string>) =>
    (await profile(["main.py"], { python, cwd: scratch(files), flags: ["--engine", engine] })).report;

  it.skipIf(!python)("is not entered for a leak elsewhere", async () => {
    const { census, findings } = await profileWith({
      "tables.py": constants(10_000),
      // `gc` itself lists nested tuples until it has been over them twice.
      "main.py":
        "import gc, tables\ngc.collect()\ngc.collect()\nkept = []\nfor n in range(3000):\n    kept.append(n / 7)\n",
    });
    expect([census?.method, findings[0].heldBy]).toEqual([method, "kept[…]"]);
    expect(census?.rows.find(({ type }) => type === "float")?.count).toBeLessThan(10_000);
  });

  it.skipIf(!python)("is entered when it is what piles up", async () => {
    const { findings } = await profileWith({
      "tables.py": constants(1000),
      "main.py": `import sys
kept = []
for n in range(100):
    import tables
    kept.append(sys.modules.pop("tables").table)
`,
    });
    expect(findings[0]).toMatchObject({ trend: "leak", heldBy: expect.stringMatching(/^kept\[…\]/) });
    expect(findings[0].types.find(({ type }) => type === "float")?.count).toBeGreaterThan(50_000);
  });
});

it("finds a far holder in a large heap without walking all of it, and tells a leak from a cache", async () => {
  const source = `import collections, time, types
ballast = [list(range(1000 * row, 1000 * row + 1000)) for row in range(700)]
model = types.SimpleNamespace(log=[])
for _ in range(12):
    model = types.SimpleNamespace(inner=model)
def log_of(part):
    return log_of(part.inner) if hasattr(part, "inner") else part.log
recent, batch = collections.deque(maxlen=5000), []
for number in range(300):
    log_of(model).append(bytes(2000 + number))
    recent.append(bytes(2000 + number))
    batch.append(bytes(2000 + number))
    if len(batch) > 5000:
        batch.clear()
`;
  const { report } = await profile(["large.py"], { cwd: scratch({ "large.py": source }) });
  expect(findingAt(report, 10)?.heldBy).toBe("model.inner….log[…]");
  expect([2, 11, 12].map((line) => findingAt(report, line)?.trend)).toEqual(["kept", "bounded", "bounded"]);
});

it.each(orAll(["py38", "tracer"], ["py313", "tracer"]))(
  "tells a stage's product from a leak: %s with %s",
  async (environment, engine) => {
    const options = { python: pythonOf(environment), flags: ["--engine", engine] };
    const { report } = await profile([programPath("products")], options);
    const marks = marksIn("products");
    expect(marks.map(({ line }) => ({ line, mark: findingAt(report, line)?.trend }))).toEqual(marks);
  },
);

it.runIf(process.platform === "linux")("lists the largest holders when memory runs out, growing or not", async () => {
  const source = `import resource
class Store:
    def __init__(self):
        self.blob = bytes([1]) * 40_000_000
        self.rows = [{"name": str(number)} for number in range(100_000)]
def fill():
    pages = []
    while True:
        pages.append(bytes([2]) * 500_000)
def main():
    store = Store()
    with open("/proc/self/statm") as sizes:
        limit = int(sizes.read().split()[0]) * resource.getpagesize() + 100_000_000
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    fill()
main()
`;
  const { report } = await profile(["full.py"], { cwd: scratch({ "full.py": source }) });
  expect(report.largestHolders?.occasion).toBe("memory-error");
  expect(report.largestHolders?.rows.map(({ path }) => path)).toEqual([
    "fill() local pages",
    "main() local store.blob",
    "main() local store.rows",
  ]);
  expect(report.largestHolders?.rows[1]?.bytes).toBeCloseTo(40e6, -3);
});

it.each([
  ["list", "py313"],
  ["set", "py313"],
  ["dict", "py313"],
  ["tuple", "py38"],
  ["tuple", "py313"],
  ["tuple", "py314"],
])("takes what %s() is filling on %s for no leak", async (collection, environment) => {
  const source = `def rows():
    for number in range(20000):
        text = "x" * 900 + str(number)
        yield ${collection === "dict" ? "number, " : ""}text
for row in ${collection}(rows()):
    pass
`;
  const python = pythonOf(environment) ?? undefined;
  const { report } = await profile(["fill.py"], { python, cwd: scratch({ "fill.py": source }) });
  expect(report.findings.filter(({ trend }) => trend === "leak")).toEqual([]);
  expect(report.findings[0].bytes).toBeGreaterThan(10e6);
});

it("names the recursion whose frames hold the memory, as one finding", async () => {
  const source = `import asyncio
async def connect(attempt):
    hello = bytes(4000 + attempt)
    await retry(attempt)
async def retry(attempt):
    await asyncio.sleep(0.015)
    if attempt < 200:
        await connect(attempt + 1)
asyncio.run(connect(0))
`;
  const { report, runFile } = await profile(["link.py"], { cwd: scratch({ "link.py": source }) });
  expect(report.findings.filter(({ trend }) => trend === "leak")).toMatchObject([
    { heldBy: expect.stringContaining("awaits connect()"), hint: expect.stringContaining("loop instead") },
  ]);

  // An idle program is walked on the helper's thread, and none of that is the program's time or work.
  const records = readFileSync(runFile, "utf8")
    .split("\n")
    .flatMap((line) => (line ? JSON.parse(line) : []));
  const [walk, samples] = [records.find(({ type }) => type === "inspection"), records.filter(({ busy }) => busy)];
  const [before, after] = [samples.findLast(({ t }) => t < walk.t - walk.seconds), samples.find(({ t }) => t > walk.t)];
  expect(after.paused - before.paused).toBeGreaterThan(walk.seconds - 0.001);
  const during = samples.filter(({ t }) => t > before.t && t < after.t);
  expect(Math.max(...during.map(({ busy }) => busy))).toBeLessThan(after.busy + 0.05);
});

it.runIf(process.platform === "linux")("names the owner of an arena whose blocks double", async () => {
  const source = `from ctypes import CDLL, c_void_p
libc = CDLL(None)
libc.calloc.restype = libc.malloc.restype = c_void_p
message = c_void_p(libc.calloc(64, 8))
for tick in range(1, 5000):
    if tick & (tick - 1) == 0:
        c_void_p.from_address(message.value).value = libc.malloc(tick * 4096)
`;
  const { report } = await profile(["arena.py"], { cwd: scratch({ "arena.py": source }) });
  expect(report.findings[0]).toMatchObject({ trend: "leak", memory: "native", heldBy: "message" });
});

it("does not walk the heap when nothing grows", async () => {
  const source = "import time\nfor number in range(300):\n    text = 'x' * number\n    time.sleep(0.001)\n";
  const { report } = await profile(["calm.py"], { cwd: scratch({ "calm.py": source }) });
  expect(report).toMatchObject({ verdict: "no-leak", census: null });
});

it.skipIf(process.platform === "win32")("looks before Ctrl-C unwinds the frame that holds the leak", async () => {
  const run = startRun(`import itertools, time
def serve():
    sessions = {}
    for number in itertools.count():
        sessions[number] = bytes(1000)
        time.sleep(0.0005)
        if number == 1500:
            print("ready", flush=True)
try:
    serve()
except KeyboardInterrupt:
    pass
`);
  await run.until(/ready/);
  process.kill(-run.pid, "SIGINT");
  await run.closed;
  const { findings } = await reportOf(run.runFile);
  expect(findings[0]).toMatchObject({ trend: "leak", heldBy: "serve() local sessions[…]" });
});

// Python 3.8 to 3.11 count iterations with a trace function, and later versions with sys.monitoring.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { execute, profile, scratch } from "../support/cli";
import { defaultPython, pythonOf } from "../support/environments";

const PRELUDE = "import asyncio, threading, time\nkept = []\n";
const GROW = "kept.append(bytes(1000)); time.sleep(0.001)";

/** The loop to find is on the line marked `# loop`. Each runs 300 times and keeps one block each time. */
const PROGRAMS: Record<string, Record<string, string>> = {
  "at module level, after a loop that sets up": {
    "main.py": `table = {}\nfor n in range(50):\n    table[n] = str(n)\nfor n in range(300):  # loop\n    ${GROW}\n`,
  },
  "around a hot inner loop": {
    "main.py": `def main():\n    for n in range(300):  # loop\n        for m in range(200):\n            if m % 2:\n                continue\n        ${GROW}\nmain()\n`,
  },
  "that is a while loop around hot loops, which end, break off and raise": {
    "main.py": `def main():
    n = 0
    while n < 300:  # loop
        n += 1
        ${GROW}
        squares = [m * m for m in range(600)]
        try:
            for m in range(700):
                if m == 600 and n % 3 == 0:
                    break
                1 / (m - 650 or n % 3 - 1)
        except ZeroDivisionError:
            pass
main()
`,
  },
  "that is a while loop and ends in a hot loop": {
    "main.py": `n = 0\nwhile n < 300:  # loop\n    n += 1\n    ${GROW}\n    for m in range(700):\n        m += 1\n`,
  },
  "inside two epochs": {
    "main.py": `def train():\n    for n in range(150):  # loop\n        ${GROW}\nfor epoch in range(2):\n    train()\n`,
  },
  "that is a while loop with a handler": {
    "main.py": `def main():\n    n = 0\n    while n < 300:  # loop\n        try:\n            n += 1\n            1 / (n % 2)\n        except ZeroDivisionError:\n            pass\n        ${GROW}\nmain()\n`,
  },
  "in a coroutine": {
    "main.py": `async def main():\n    for n in range(300):  # loop\n        await asyncio.sleep(0)\n        ${GROW}\nasyncio.run(main())\n`,
  },
  "in a thread, beside a faster loop that leaks nothing": {
    "main.py": `def work():\n    for n in range(300):  # loop\n        ${GROW}\nworker = threading.Thread(target=work)\nworker.start()\nwhile worker.is_alive():\n    time.sleep(0.0003)\n`,
  },
  "in another file": {
    "main.py": "import trainer\ntrainer.Trainer().fit()\n",
    "trainer.py": `class Trainer:\n    def fit(self):\n        for n in range(300):  # loop\n            ${GROW}\n`,
  },
};

/** Before 3.12 a `for` loop's iterator is wrapped while it runs. All that this prints could show that. */
const LOOP_HABITS = `import sys, traceback, weakref
class Thing:
    pass
class Source:
    def __init__(self, name, fails=False):
        self.name, self.fails, self.count = name, fails, 0
    def __iter__(self):
        return self
    def __next__(self):
        self.count += 1
        if self.count > 300:
            raise ValueError(sys._getframe(1).f_code.co_name) if self.fails else StopIteration
        return self.count
    def __eq__(self, other):
        print("compared")
    def __del__(self):
        print("dropped", self.name, self.count, sys._getframe(1).f_code.co_name)
def numbers():
    try:
        for n in range(1000):
            yield n
            if n == 400:
                raise KeyError(n)
    finally:
        print("closed")
def exhausts():
    things = []
    for n in Source("exhausted"):
        thing = Thing()
        things.append(weakref.ref(thing))
    else:
        print("alive", sum(each() is not None for each in things))
def keeps_none():
    things, most = [], 0
    for n in range(300):
        thing = Thing()
        things.append(weakref.ref(thing))
        most = max(most, sum(each() is not None for each in things[:-2]))
    print("outlived", most)
def holds_locals():
    early = 1
    variables = locals()
    for n in range(300):
        total = variables["early"]
def returns():
    for n in Source("returned"):
        if n == 200:
            return n
def breaks():
    for n in numbers():
        if n == 300:
            break
    print("after")
def raises():
    for n in range(300):
        n += 1
        1 / (n - 250)
def source_fails():
    for n in Source("failed", fails=True):
        pass
def generator_fails():
    for n in numbers():
        pass
${["exhausts", "keeps_none", "holds_locals", "returns", "breaks", "raises", "source_fails", "generator_fails"]
  .map((name) => `try:\n    print(${name}())\nexcept Exception:\n    print(traceback.format_exc())`)
  .join("\n")}
print(sys.gettrace())
`;

/** Before 3.12 tracing rests during a library's import. Each of these ends in another way. */
const LIBRARIES = {
  "site-packages/fails.py": "raise RuntimeError('no device')\n",
  "site-packages/keeps_error.py": "try:\n    import absent\nexcept ImportError as error:\n    reason = error\n",
  "site-packages/first.py": "import second\n",
  "site-packages/second.py": "import first\n",
  "site-packages/shared.py":
    "import threading, time\nwaiter = threading.Thread(target=__import__, args=['shared'])\nwaiter.start()\ntime.sleep(0.05)\n",
  "site-packages/traces.py": "import sys\ndef own(frame, event, arg):\n    pass\nsys.settrace(own)\n",
};

const IMPORTS_THEN_LOOPS = (library: string) => `import traceback
kept = []
def main():
    for n in range(300):
        kept.append(bytes(1000))
try:
    import ${library}
except RuntimeError:
    print(traceback.format_exc())
main()
`;

function write(files: Record<string, string>) {
  const sources = Object.entries(files).map(([name, text]) => [name, PRELUDE + text] as const);
  const folder = scratch(Object.fromEntries(sources));
  const [name, text] = sources.find(([, source]) => source.includes("# loop")) ?? ["", ""];
  const line = text.split("\n").findIndex((source) => source.includes("# loop")) + 1;
  return { script: join(folder, "main.py"), site: { file: join(folder, name), line } };
}

describe.each([
  ["the default Python", defaultPython],
  ...["py38", "py310", "py311", "py312", "py315"].map((name) => [name, pythonOf(name)]),
])("on %s", (_, python) => {
  it.skipIf(!python).each(Object.keys(PROGRAMS))("finds the loop %s", async (name) => {
    const { script, site } = write(PROGRAMS[name]);
    const { report, stderr } = await profile([script], { python });
    expect(stderr).toBe("");
    expect(report.loop).toEqual({ ...site, iterations: 300 });
    expect(report.findings[0]).toMatchObject({ trend: "leak" });
    expect(report.findings[0].blocksPerIteration).toBeCloseTo(1, 1);
  });

  it.skipIf(!python)("finds the loop of a `-m` package, after its __init__ and a sitecustomize", async () => {
    const cwd = scratch({
      "site/sitecustomize.py": "ready = True\n",
      "app/__init__.py": "version = 1\n",
      "app/__main__.py": "kept = []\nfor n in range(300):\n    kept.append(bytes(1000))\n",
    });
    const { report } = await profile(["-m", "app"], { python, cwd, env: { PYTHONPATH: join(cwd, "site") } });
    expect(report.loop).toEqual({ file: join(cwd, "app/__main__.py"), line: 2, iterations: 300 });
  });

  it.skipIf(!python).each(["fails", "keeps_error", "first", "shared"])(
    "finds the loop after `import %s`",
    async (name) => {
      const cwd = scratch({ ...LIBRARIES, "main.py": IMPORTS_THEN_LOOPS(name) });
      const env = { PYTHONPATH: join(cwd, "site-packages") };
      const plain = await execute(python as string, ["main.py"], { cwd, env });
      const { report, status, stdout, stderr } = await profile(["main.py"], { python, cwd, env });
      expect({ status, stdout, stderr }).toEqual(plain);
      expect(report.loop).toEqual({ file: join(cwd, "main.py"), line: 4, iterations: 300 });
    },
  );

  it.skipIf(!python)("leaves in place the trace function that a library's import sets", async () => {
    const cwd = scratch({ ...LIBRARIES, "main.py": "import sys, traces\nprint(sys.gettrace() is traces.own)\n" });
    const env = { PYTHONPATH: join(cwd, "site-packages") };
    expect(await profile(["main.py"], { python, cwd, env })).toMatchObject({ stdout: "True\n", stderr: "" });
  });

  it.skipIf(!python)("counts the calls of the function named with --step", async () => {
    const { script, site } = write({
      "main.py": `def handle():  # loop\n    ${GROW}\nfor n in range(100):\n    handle(); handle(); handle()\n`,
    });
    const { report } = await profile([script], { python, flags: ["--step", `${site.file}:${site.line}`] });
    expect(report.loop).toEqual({ ...site, iterations: 300 });
    expect(report.findings[0].blocksPerIteration).toBeCloseTo(1, 1);
  });

  it.skipIf(!python)("changes nothing that a loop or its iterator can see", async () => {
    const script = join(scratch({ "main.py": LOOP_HABITS }), "main.py");
    const plain = execFileSync(python as string, [script], { encoding: "utf8" });
    expect(await profile([script], { python })).toMatchObject({ stdout: plain, stderr: "" });
  });

  it.skipIf(!python)("names what a loop's frame holds when the loop breaks off", async () => {
    const { script, site } = write({
      "main.py": `def main():\n    kept = []\n    for n in range(999):  # loop\n        if n == 300:\n            break\n        ${GROW}\nmain()\n`,
    });
    const { report } = await profile([script], { python });
    expect(report.loop).toEqual({ ...site, iterations: 300 });
    expect(report.findings[0].heldBy).toContain("main() local kept");
  });

  it.skipIf(!python)("loses no update of a closure variable that threads share", async () => {
    const folder = scratch({
      "main.py": `import sys, threading
sys.setswitchinterval(1e-5)
def main():
    total, lock = 0, threading.Lock()
    def add():
        nonlocal total
        for _ in range(5000):
            with lock:
                total += 1
    threads = [threading.Thread(target=add) for _ in range(3)]
    for thread in threads: thread.start()
    for thread in threads: thread.join()
    print(total)
main()
`,
    });
    expect((await profile([join(folder, "main.py")], { python })).stdout).toBe("15000\n");
  });
});

it("says so when --step names nothing that runs", async () => {
  const { script } = write(PROGRAMS["in a coroutine"]);
  const { report } = await profile([script], { flags: ["--step", `${script}:2`] });
  expect(report.notes.join()).toContain("No loop or function at");
  expect(report.loop?.iterations).toBe(300);
});

it("points out an earlier loop that grew, and judges it on request", async () => {
  const { script, site } = write({
    "main.py": `for n in range(400):  # loop\n    ${GROW}\nfor n in range(400):\n    time.sleep(0.001)\n`,
  });
  const { report } = await profile([script]);
  expect(report.notes.join()).toContain("The earlier loop at main.py:3 left");
  expect((await profile([script], { flags: ["--step", `${site.file}:${site.line}`] })).report.verdict).toBe("leak");
});

it("gives no verdict on three iterations, and says how many would do", async () => {
  const { script } = write({ "main.py": `for n in range(3):\n    ${GROW}\n` });
  const { report } = await profile([script]);
  expect(report.verdict).toBe("inconclusive");
  expect(report.summary).toMatch(/^3 iterations of main.py:3 are too few to tell; run at least 12/);
});

// The seconds that one inspection takes for each million objects, on heaps of three shapes.
//
//   node bench/heap-walk.mjs [--python EXE] [--engines tracer,tracemalloc] [--objects 1000000]
//
// Run `npm run build` first. With guppy3 in the interpreter, the time includes its census.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const CLI = fileURLToPath(new URL("../dist/cli.js", import.meta.url));
/** Each makes four objects from `n`. */
const SHAPES = {
  records: '{"id": n + 1000, "name": str(n), "tags": []}',
  instances: "Row(n + 1000, Row(str(n), None))",
  numbers: "[n + 1000, n + 0.5, n + 0.25]",
};
/** An inspection may take a quarter of the run so far. With this much rest, it is not cut short. */
const restFor = (objects) => objects / 40_000;

/** It loses a reference at each step. A walk cannot meet what leaks, and so goes through the whole heap. */
const program = (shape, objects) => `import ctypes, time
class Row:
    def __init__(self, first, second):
        self.first, self.second = first, second
heap = list(map(lambda n: ${shape}, range(${Math.round(objects / 4)})))
lose = ctypes.pythonapi.Py_IncRef
for step in range(100):
    lose(ctypes.py_object(bytes(2000 + step)))
    time.sleep(${restFor(objects) / 100})
`;

const { values } = parseArgs({
  options: {
    python: { type: "string", default: "python3" },
    engines: { type: "string", default: "tracer,tracemalloc" },
    objects: { type: "string", default: "1000000" },
  },
});
const folder = mkdtempSync(join(tmpdir(), "leakline-bench-"));
try {
  console.log("| Engine | Heap | Census | Objects | Seconds | For each million |\n|---|---|---|---|---|---|");
  for (const engine of values.engines.split(",")) {
    for (const [name, shape] of Object.entries(SHAPES))
      console.log(`| ${engine} | ${name} | ${measure(engine, shape)} |`);
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}

function measure(engine, shape) {
  const [script, runFile] = [join(folder, "heap.py"), join(folder, "run.leakline")];
  writeFileSync(script, program(shape, Number(values.objects)));
  const flags = ["--quiet", "--python", values.python, "--engine", engine, "--step", `${script}:7`, "--out", runFile];
  execFileSync(process.execPath, [CLI, "run", ...flags, script], { stdio: "inherit" });
  const records = readFileSync(runFile, "utf8").split("\n");
  const inspections = records.filter((line) => line.startsWith('{"type":"inspection"')).map((line) => JSON.parse(line));
  const whole = inspections.findLast(({ cutShort, objects }) => !cutShort && objects >= Number(values.objects));
  if (!whole) throw new Error(`No inspection with ${engine} got through the whole heap; try fewer --objects.`);
  const { method, objects, seconds } = whole;
  return [method, objects, seconds.toFixed(2), ((seconds * 1e6) / objects).toFixed(2)].join(" | ");
}

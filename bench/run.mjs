// Measures Leakline beside plain Python, memray and Scalene, and prints Markdown. Linux and macOS.
import { readdirSync } from "node:fs";
import { availableParallelism, cpus, type } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { Command, InvalidArgumentError } from "commander";
import { prepareEnvironment, runTool, TOOLS } from "./tools.mjs";

const folder = fileURLToPath(new URL(".", import.meta.url));
const WORKLOADS = readdirSync(join(folder, "workloads")).flatMap((name) => name.match(/(.*)\.py$/)?.[1] ?? []);
const SECTIONS = { speed, blocks, length };
/** Noise hardly changes a ratio this large, so such a run is not repeated. */
const SLOW_RATIO = 5;
const MIB = 2 ** 20;

const among = (known) => (text) => {
  const names = text.split(",");
  if (!names.every((name) => known.includes(name))) throw new InvalidArgumentError(`Choose from ${known.join(", ")}.`);
  return names;
};
const positive = (text) => {
  if (!(Number(text) > 0)) throw new InvalidArgumentError("Give a number above zero.");
  return Number(text);
};
const profilers = Object.keys(TOOLS).filter((name) => name !== "plain");
const options = new Command("npm run bench --")
  .option("--python <exe>", "the interpreter, 3.9 or later", "python3")
  .option("--sections <names>", "what to measure", among(Object.keys(SECTIONS)), Object.keys(SECTIONS))
  .option("--tools <names>", "speed: the profilers", among(profilers), profilers)
  .option("--workloads <names>", "speed: the programs", among(WORKLOADS), WORKLOADS)
  .option("--rounds <count>", "speed: how many runs to take the best of", positive, 3)
  .option("--cap <seconds>", "speed: when to stop a profiler's run", positive, 20)
  .option("--blocks <count>", "blocks: how many to keep alive", positive, 10_000_000)
  .option("--seconds <seconds>", "length: the shorter run", positive, 2)
  .parse()
  .opts();

function printTable(caption, header, rows) {
  const lines = [header, header.map((_, column) => (column ? "---:" : "---")), ...rows];
  console.log(`\n${caption}\n\n${lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n")}`);
}

async function runToEnd(tool, python, program) {
  const outcome = await runTool(tool, python, program, 3600);
  if (!outcome) throw new Error(`${tool} did not finish ${basename(program[0])} in an hour.`);
  return outcome;
}

/** The tools take turns, so that a change in the machine's speed touches them all. */
async function timeWorkload(python, workload) {
  const program = [join(folder, "workloads", `${workload}.py`)];
  const best = { plain: Infinity };
  const failed = new Set();
  for (let round = 0; round < options.rounds; round++) {
    console.error(`${workload}, round ${round + 1}`);
    best.plain = Math.min(best.plain, (await runToEnd("plain", python, program)).seconds);
    for (const tool of options.tools.filter((name) => !failed.has(name) && !(best[name] > SLOW_RATIO * best.plain))) {
      try {
        const outcome = await runTool(tool, python, program, options.cap);
        best[tool] = Math.min(best[tool] ?? Infinity, outcome?.seconds ?? Infinity);
      } catch (error) {
        console.error(error.message);
        failed.add(tool);
        process.exitCode = 1;
      }
    }
  }
  return (tool) => {
    if (failed.has(tool)) return "failed";
    if (tool === "plain") return `${best.plain.toFixed(2)} s`;
    if (best[tool] === Infinity) return `over ${Math.floor((10 * options.cap) / best.plain) / 10}×`;
    return `${(best[tool] / best.plain).toFixed(2)}×`;
  };
}

async function speed(python) {
  const tools = ["plain", ...options.tools];
  const rows = [];
  for (const workload of options.workloads) rows.push([workload, ...tools.map(await timeWorkload(python, workload))]);
  printTable(
    `Wall time of the whole command against plain Python: the best of ${options.rounds}, or one run where it is ` +
      `over ${SLOW_RATIO}×. "Over" marks a run stopped at ${options.cap} s.`,
    ["", ...tools.map((tool) => TOOLS[tool].title)],
    rows,
  );
}

/** What one of the programs in memory/ says of itself, with its recording. */
async function observe(tool, python, name, argument) {
  console.error(`${name} ${argument}, ${tool}`);
  const { stdout, recording } = await runToEnd(tool, python, [join(folder, "memory", `${name}.py`), String(argument)]);
  const records = (recording ?? "").split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
  const samples = records.filter((record) => record.type === "sample");
  return { ...JSON.parse(stdout), samples, fileSize: Buffer.byteLength(recording ?? "") };
}

async function blocks(python) {
  const rows = [];
  let fixedCost;
  for (const count of [0, options.blocks]) {
    const plain = await observe("plain", python, "live_blocks", count);
    const traced = await observe("tracer", python, "live_blocks", count);
    const added = traced.resident - plain.resident;
    fixedCost ??= added;
    rows.push([
      count.toLocaleString("en"),
      `${(added / MIB).toFixed(1)} MiB`,
      count ? `${((added - fixedCost) / count).toFixed(1)} B` : "",
      traced.samples.filter(({ t }) => t >= traced.start && t <= traced.end).length,
      ...[traced, plain].map(({ longestGap }) => `${(longestGap * 1000).toFixed(1)} ms`),
    ]);
  }
  printTable(
    "The tracer beside live blocks. A pause is the longest gap that the program itself saw in three seconds of work.",
    ["Live blocks", "Added resident memory", "Per block", "Snapshots", "Longest pause", "The same, plain"],
    rows,
  );
}

async function length(python) {
  const plain = await observe("plain", python, "steady_service", options.seconds);
  const rows = [];
  for (const seconds of [options.seconds, 10 * options.seconds]) {
    const { resident, samples, fileSize } = await observe("tracer", python, "steady_service", seconds);
    const added = `${((resident - plain.resident) / MIB).toFixed(1)} MiB`;
    rows.push([`${seconds} s`, added, samples.length, `${Math.round(fileSize / 1024)} KiB`]);
  }
  printTable("The tracer on a steady service.", ["Run", "Added resident memory", "Snapshots", "Run file"], rows);
}

// An ordinary exit, which stops the run in progress.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
const { python, versions } = prepareEnvironment(options.python);
console.log(`${versions}. ${type()}, ${availableParallelism()} cores of ${cpus()[0]?.model}.`);
// The first run checks the interpreter and compiles the helper.
await runToEnd("tracer", python, [join(folder, "memory/steady_service.py"), "0"]);
for (const name of options.sections) await SECTIONS[name](python);

// The tracer's C under gcc's sanitizers: its tables beside a model, and the whole library inside real interpreters.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { tracerSources } from "../../scripts/build-tracer.mjs";
import { execute, ROOT } from "../support/cli";
import { defaultPython, pythonOf } from "../support/environments";
import { buildLeaky } from "./native/build";
import { runScenario } from "./tracer/scenarios.mjs";
import { ADDRESS_SANITIZER } from "./tracer/tools";

const PYTHON = "python_scenarios.py";
const NATIVE = "native_scenarios.py";
const SAMPLING = "sampling_scenarios.py";
const BOTH = "-fsanitize=address,undefined";
/** These hooks run while AddressSanitizer starts, before it can check anything. */
const EARLY = ["native_hooks.c", "loader_gate.c"];
const sources: string[] = tracerSources("linux");
const among = (...names: string[]) => sources.filter((file) => names.includes(basename(file)));
const except = (...names: string[]) => sources.filter((file) => !names.includes(basename(file)));

describe.runIf(ADDRESS_SANITIZER)("under sanitizers", () => {
  let folder: string;

  async function gcc(...args: string[]) {
    const flags = ["-O1", "-g1", "-fPIC", "-fno-builtin", "-fno-strict-aliasing", "-fno-sanitize-recover=all"];
    expect(await execute("gcc", [...flags, "-pthread", ...args], { cwd: folder })).toMatchObject({ status: 0 });
  }

  /** One translation unit compiles much faster than twenty. */
  function joined(name: string, files: string[]) {
    writeFileSync(join(folder, name), files.map((file) => `#include "${file}"\n`).join(""));
    return name;
  }

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "leakline-test-"));
    const test = join(ROOT, "src/tracer/blocks/tables_test.c");
    const core = joined("core.c", except("exports.c", ...EARLY));
    await gcc(BOTH, "-c", core, ...among("exports.c"));
    await gcc("-fsanitize=undefined", "-c", ...among(...EARLY));
    await gcc(
      BOTH,
      "-shared",
      "-Wl,-Bsymbolic",
      "core.o",
      "exports.o",
      "native_hooks.o",
      "loader_gate.o",
      "-ldl",
      "-o",
      "tracer.so",
    );
    await gcc(BOTH, test, "core.o", "loader_gate.o", "-ldl", "-o", "tables");
    await gcc("-fsanitize=thread", test, core, ...among("loader_gate.c"), "-ldl", "-o", "racing-tables");
    await buildLeaky(folder, defaultPython);
  });
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  it.each([
    ["blocks", 8],
    ["threads", 4],
    ["mappings", 30],
    ["interner", 20],
  ])("the tables agree with a model: %s", async (property, seeds) => {
    const env = { ASAN_OPTIONS: "detect_leaks=0" };
    const outcome = await execute(join(folder, "tables"), [property, "1", String(seeds)], { env });
    expect(outcome).toEqual({ status: 0, stdout: "passed\n", stderr: "" });
  });

  it("threads share the tables without a data race", async () => {
    const outcome = await execute(join(folder, "racing-tables"), ["threads", "1", "2"]);
    expect(outcome).toEqual({ status: 0, stdout: "passed\n", stderr: "" });
  });

  describe.each(["py38", "py313"])("inside %s", (name) => {
    const python = pythonOf(name);

    it.runIf(python).each([
      ["figures", "differential.py", ["tracer"]],
      ["lookups", PYTHON, []],
      ["many_passing_stacks", PYTHON, []],
      ["fork", PYTHON, []],
      ["mappings", NATIVE, []],
      ["threads_without_the_gil", NATIVE, []],
      ["exit_beside_busy_threads", NATIVE, []],
      ["object_among_temporaries", SAMPLING, []],
      // None that forks beside threads: the child may inherit the lock of AddressSanitizer's own malloc.
      ["libraries_that_come_and_go", SAMPLING, []],
    ])("%s", (scenario, file, args) => {
      const env = {
        LD_PRELOAD: `${join(folder, "tracer.so")}:${ADDRESS_SANITIZER}`,
        ASAN_OPTIONS: "detect_leaks=0:verify_asan_link_order=0:malloc_context_size=0",
        // With every object from malloc, reading a dead frame or code object is an error.
        PYTHONMALLOC: "malloc",
        PYTHONPATH: folder,
      };
      return runScenario({ command: [python], dist: join(ROOT, "dist"), env }, file, scenario, ...args);
    });
  });
});

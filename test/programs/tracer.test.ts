// The engines with no session around them. scripts/tracer-matrix.mjs runs every scenario on every Python.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ROOT } from "../support/cli";
import { defaultPython, pythonOf } from "../support/environments";
import { compareEngines, runScenario, scenariosIn, selfCheck } from "./tracer/scenarios.mjs";
import { JEMALLOC, LIBRARY } from "./tracer/tools";

const dist = join(ROOT, "dist");
const PYTHON = "python_scenarios.py";
const NATIVE = "native_scenarios.py";
const canRun = (python: string | null) => python !== null && process.platform === "linux" && existsSync(LIBRARY);
const preloaded = (python: string | null, ...behind: string[]) => ({
  command: [python ?? ""],
  dist,
  env: { LD_PRELOAD: [LIBRARY, ...behind].join(":") },
});

describe.each(["py38", "torch19", "py310", "py311", "py312", "py313", "py314", "py315"])("on %s", (name) => {
  const python = pythonOf(name);

  it.runIf(canRun(python))("passes its self-check, preloaded", async () => {
    const check = await selfCheck({ command: [python], dist });
    expect(check).toMatchObject({
      ok: true,
      reason: null,
      environment: { LD_PRELOAD: expect.stringMatching(/\.so$/) },
    });
  });

  it.runIf(canRun(python))("gives tracemalloc's bytes and blocks for each stack", () =>
    compareEngines(preloaded(python)),
  );

  it.runIf(canRun(python))(
    "blames an object from a free list on the line that took it, and no line for a dead tuple",
    () => runScenario(preloaded(python), PYTHON, "free_lists"),
  );
});

describe("scenarios", () => {
  const python = pythonOf("py313") ?? defaultPython;
  const all = [PYTHON, NATIVE].flatMap((file) => scenariosIn(file).map((name) => [name, file]));

  it.runIf(canRun(python)).each(all.filter(([name]) => !["free_lists", "other_interpreters"].includes(name)))(
    "%s",
    (name, file) => runScenario(preloaded(python), file, name),
  );

  // Before 3.11 frames are objects, and before 3.13 the tracer replaces destructors.
  it.runIf(canRun(pythonOf("py38"))).each([
    ["deep_nesting", PYTHON],
    ["whole_stack", PYTHON],
    ["many_passing_stacks", PYTHON],
    ["code_made_and_dropped", PYTHON],
    ["own_tracemalloc", PYTHON],
    ["stopping", PYTHON],
    ["fork_beside_busy_threads", NATIVE],
    ["exit_beside_busy_threads", NATIVE],
  ])("%s on 3.8", (name, file) => runScenario(preloaded(pythonOf("py38")), file, name));

  it.runIf(canRun(pythonOf("py314")))("other_interpreters on 3.14", () =>
    runScenario(preloaded(pythonOf("py314")), PYTHON, "other_interpreters"),
  );

  it.runIf(canRun(python))("gives tracemalloc's figures when it is not preloaded, as on macOS and Windows", () =>
    compareEngines({ command: [python], dist }),
  );

  it
    .runIf(canRun(python) && JEMALLOC)
    .each(["malloc_family", "no_byte_twice", "threads_without_the_gil", "fork_beside_busy_threads"])(
    "%s over jemalloc",
    (name) => runScenario(preloaded(python, JEMALLOC ?? ""), NATIVE, name),
  );
});

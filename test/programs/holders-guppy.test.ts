// guppy3 in the extension's own storage. These use the package index that pip is set up for.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from "vitest";
import { guppyStatus, installGuppy } from "../../src/runner/python/guppy";
import { record } from "../../src/runner/service/record";
import { execute, profile, ROOT, reportOf, scratch } from "../support/cli";
import { pythonOf } from "../support/environments";
import { expectMarkedHolders, programPath } from "./holders/marked";

const options = { distFolder: join(ROOT, "dist") };
const python = pythonOf("py313") as string;
const PROGRAM = `import sys, time
kept = []
for number in range(300):
    kept.append(bytes(2000))
    time.sleep(0.001)
assert "guppy" not in sys.modules and not any("guppy3-" in folder for folder in sys.path)
`;

const INTERPRETER_HOLDS = `import os, time
for number in range(300):
    os.register_at_fork(after_in_child=bytearray(2000).clear)
    time.sleep(0.001)
`;

afterEach(() => vi.unstubAllEnvs());

describe.skipIf(!python)("guppy3", () => {
  it("is installed beside the environment, and then walks the heap unseen", async () => {
    const [storage, cwd] = [scratch(), scratch({ "program.py": PROGRAM })];
    expect(await guppyStatus(python, storage, options)).toMatchObject({
      ok: false,
      reason: "guppy3 is not installed.",
    });
    const { ok, folder } = await installGuppy(python, storage, options);
    expect([ok, folder]).toEqual([true, join(storage, ...readdirSync(storage))]);
    expect((await execute(python, ["-c", "import guppy"])).stderr).toContain("No module named 'guppy'");

    const request = { python, script: "program.py", args: [], cwd, guppyFolder: folder as string };
    const recording = await record(request, {
      ...options,
      out: { folder: cwd },
      console: { kind: "pipe", onOutput() {} },
    });
    const { exit, runFile } = await recording.ended;
    expect(exit.code).toBe(0);
    const { census, findings } = await reportOf(runFile);
    expect(findings[0].heldBy).toBe("kept[…]");
    expect(census?.method).toBe("guppy");
    expect(census?.rows.find(({ type }) => type === "bytes")?.bytes).toBeGreaterThan(300 * 2000);
  });

  it("leaves nothing behind when pip fails, and says why", async () => {
    vi.stubEnv("PIP_NO_INDEX", "1");
    const storage = scratch();
    await expect(installGuppy(python, storage, options)).rejects.toThrow(/pip could not install guppy3==.*\(ERROR/);
    expect(readdirSync(storage)).toEqual([]);
  });

  it("is not used when it crashes in its probe", async () => {
    const cwd = scratch({ "program.py": PROGRAM, "packages/guppy/__init__.py": "import os\nos._exit(139)\n" });
    const { status, report } = await profile(["program.py"], {
      python,
      cwd,
      env: { PYTHONPATH: join(cwd, "packages") },
    });
    expect({ status, method: report.census?.method }).toEqual({ status: 0, method: "gc" });
    expect(report.findings[0].heldBy).toBe("kept[…]");
  });
});

describe.skipIf(!python)("guppy3's walk", () => {
  let storage: string;
  let env: Record<string, string>;

  beforeAll(async () => {
    storage = mkdtempSync(join(tmpdir(), "leakline-test-"));
    env = { PYTHONPATH: (await installGuppy(python, storage, options)).folder as string };
  });
  afterAll(() => rmSync(storage, { recursive: true, force: true }));

  it.each(["many_leaks", "still_filling", "garbage", "hostile"])("finds the same holders in %s", async (name) => {
    const { report, status, stderr } = await profile([programPath(name)], { python, env });
    expect({ status, stderr, method: report.census?.method }).toEqual({ status: 0, stderr: "", method: "guppy" });
    expectMarkedHolders(name, report);
  });

  it.skipIf(process.platform === "win32")("names a field of the interpreter's own state", async () => {
    const { report } = await profile(["forks.py"], { python, env, cwd: scratch({ "forks.py": INTERPRETER_HOLDS }) });
    expect(report.findings[0].heldBy).toMatch(/^<interpreter>\.after_forkers_child\[…\]/);
  });

  it("gives way to the gc walk when it raises an error", async () => {
    const sabotage = "import guppy.heapy.heapyc as core\ncore.NodeGraph = None\n";
    const cwd = scratch({ "program.py": sabotage + PROGRAM.replace(/^assert.*$/m, "") });
    const { report } = await profile(["program.py"], { python, env, cwd });
    expect([report.census?.method, report.findings[0].heldBy]).toEqual(["gc", "kept[…]"]);
  });
});

it.skipIf(!pythonOf("py315"))("says when no release of guppy3 suits the interpreter", async () => {
  await expect(installGuppy(pythonOf("py315") as string, scratch(), options)).rejects.toThrow(/No guppy3 release/);
});

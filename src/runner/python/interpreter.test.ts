import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { ROOT, scratch } from "../../../test/support/cli";
import { defaultPython } from "../../../test/support/environments";
import { guppyStatus } from "./guppy";
import { findPython, locatePython, probeInterpreter } from "./interpreter";

beforeEach(() => {
  vi.stubEnv("LEAKLINE_CACHE", scratch());
  return () => vi.unstubAllEnvs();
});

function createVenv(folder: string): string {
  execFileSync(defaultPython, ["-m", "venv", "--without-pip", "--clear", folder]);
  return locatePython(folder, folder, {});
}

/** The real interpreter probe, and a guppy check that looks for a file and counts its runs. */
function distFolder(): { dist: string; guppyChecks: () => number } {
  const dist = scratch({
    "helper/probes/guppy_check.py": `
import importlib.util, json
with open(__file__ + ".runs", "a") as runs: runs.write("x")
print(json.dumps({"ok": bool(importlib.util.find_spec("guppy")), "reason": None, "requirement": None}))`,
  });
  cpSync(join(ROOT, "src/helper/probes/interpreter.py"), join(dist, "helper/probes/interpreter.py"));
  return { dist, guppyChecks: () => readFileSync(join(dist, "helper/probes/guppy_check.py.runs")).length };
}

it("prefers the active environment, then the folder's, and says what to do with none", async () => {
  const [folder, active] = [scratch(), scratch()];
  await expect(findPython(folder, { PATH: folder })).rejects.toThrow(/No Python was found.*install/);
  const [own, activePython] = [createVenv(join(folder, ".venv")), createVenv(active)];
  expect(await findPython(folder, { PATH: process.env.PATH ?? "" })).toBe(own);
  expect(await findPython(folder, { VIRTUAL_ENV: active })).toBe(activePython);
});

it.skipIf(process.platform === "win32")(
  "takes the Microsoft Store's placeholder only where there is no other",
  async () => {
    const folder = scratch({ "Microsoft/WindowsApps/python3": "", "bin/python": "" });
    const [placeholder, real] = [join(folder, "Microsoft/WindowsApps/python3"), join(folder, "bin/python")];
    for (const path of [placeholder, real]) chmodSync(path, 0o755);
    expect(await findPython(folder, { PATH: `${dirname(placeholder)}:${dirname(real)}` })).toBe(real);
    expect(await findPython(folder, { PATH: dirname(placeholder) })).toBe(placeholder);
  },
);

describe("remembered probes", () => {
  it("run again only once a package is installed, or the venv is made anew", async () => {
    const { dist, guppyChecks } = distFolder();
    const venv = scratch();
    const python = createVenv(venv);
    const hasGuppy = async () => (await guppyStatus(python, scratch(), { distFolder: dist })).ok;
    expect([await hasGuppy(), await hasGuppy(), guppyChecks()]).toEqual([false, false, 1]);

    const [packages = ""] = (await probeInterpreter(python, dist)).libraryRoots;
    writeFileSync(join(packages, "guppy.py"), "");
    expect([await hasGuppy(), await hasGuppy(), guppyChecks()]).toEqual([true, true, 2]);
    createVenv(venv);
    expect(await hasGuppy()).toBe(false);
  });

  it.skipIf(process.platform === "win32")("follow a shim that chooses another interpreter", async () => {
    const { dist } = distFolder();
    const folder = scratch({ python: '#!/bin/sh\nexec "$(cat .python-version)" "$@"\n' });
    chmodSync(join(folder, "python"), 0o755);
    for (const venv of [scratch(), scratch()]) {
      writeFileSync(join(folder, ".python-version"), createVenv(venv));
      expect((await probeInterpreter("./python", dist, folder)).prefix).toBe(venv);
    }
  });

  it("are not needed: a cache that cannot be written only costs time", async () => {
    vi.stubEnv("LEAKLINE_CACHE", join(scratch({ file: "" }), "file"));
    expect((await probeInterpreter(defaultPython, distFolder().dist)).implementation).toBe("CPython");
  });
});

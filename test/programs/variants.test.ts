import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import type { VariantRow } from "../../src/core/comparison/variant-table";
import { CLI, leakline, scratch } from "../support/cli";
import { defaultPython } from "../support/environments";

const APP = `import os, sys, time
size = int(os.environ.get("SIZE", 1000))
kept = [None] * 1500
print("started", flush=True)
if "--crash" in sys.argv: sys.exit(3)
for step in range(1500):
    kept[0 if "--fixed" in sys.argv else step] = bytes(size)
    time.sleep(0.0005)
`;

it("runs a matrix, and prints the table alone on standard output", async () => {
  const folder = scratch({ "app.py": APP });
  const axes = ["--axis", "small: | large: env:SIZE=4000", "--axis", "| --fixed"];
  const outcome = await leakline(["variants", "--python", defaultPython, "--json", ...axes, "app.py"], { cwd: folder });
  const { runs, comparisons } = JSON.parse(outcome.stdout);
  expect(outcome.status).toBe(0);
  expect(runs.map((run: VariantRow) => [run.name, run.verdict, run.bytesPerIteration])).toEqual([
    ["small", "leak", expect.closeTo(1033, -1)],
    ["small, --fixed", "no-leak", 0],
    ["large", "leak", expect.closeTo(4033, -1)],
    ["large, --fixed", "no-leak", 0],
  ]);
  expect(comparisons.map((each: { changes: { change: string }[] }) => each.changes[0].change)).toEqual([
    "absent",
    "larger",
    "absent",
  ]);
  const again = await leakline(["compare", "--json", ...runs.map((run: VariantRow) => run.runFile)]);
  expect(JSON.parse(again.stdout).runs).toEqual(runs);
});

it("goes on after a variant fails, and does not call the failure a fix", async () => {
  const variants = [{ name: "absent", python: "./no-python" }, {}, { name: "crash", args: ["--crash"] }];
  const folder = scratch({ "app.py": APP, "plan.json": JSON.stringify({ variants }) });
  const { status, stdout } = await leakline(["variants", "--python", defaultPython, "--file", "plan.json", "app.py"], {
    cwd: folder,
  });
  expect(status).toBe(1);
  expect(stdout).toMatch(/absent +failed.*\nas is +leak .*\ncrash +inconclusive \(exit status 3\)/);
  expect(stdout).toContain("absent: The Python interpreter ./no-python was not found");
  expect(stdout).toContain("cannot tell: was +1.0 KiB / iteration");
});

it.skipIf(process.platform === "win32")("stops at an interruption, and prints what it has", async () => {
  const folder = scratch({ "app.py": "import time\nprint('started', flush=True)\ntime.sleep(200)\n" });
  const args = [CLI, "variants", "--python", defaultPython, "--axis", "first: | second:", "app.py"];
  const child = spawn(process.execPath, args, { cwd: folder });
  let stdout = "";
  child.stdout.on("data", (text) => {
    stdout += text;
  });
  child.stderr.on("data", (text) => /^started/m.test(text) && child.kill("SIGTERM"));
  expect((await once(child, "close"))[1]).toBe("SIGTERM");
  expect(stdout).toMatch(/first .*\(cancelled\)/);
  expect(stdout).not.toContain("second");
});

it("follows a leak through an edit that moves it, and then sees it mended", async () => {
  const folder = scratch({ "app.py": APP });
  const record = async (name: string, edit: (source: string) => string) => {
    writeFileSync(join(folder, "app.py"), edit(readFileSync(join(folder, "app.py"), "utf8")));
    await leakline(["run", "--quiet", "--python", defaultPython, "--out", `${name}.leakline`, "app.py"], {
      cwd: folder,
    });
  };
  await record("before", (source) => source);
  await record("moved", (source) => `# A comment.\n\n${source}`);
  await record("mended", (source) => source.replace("else step", "else 1"));
  const files = ["before", "moved", "mended"].map((name) => `${name}.leakline`);
  const { stdout } = await leakline(["compare", ...files, "--markdown"], { cwd: folder });
  expect(stdout).toContain("- `app.py:9` (python): unchanged: was +1.0 KiB / iteration");
  expect(stdout).toMatch(/`mended` against `before`\n\n1 leak fixed/);
});

// Native stacks, on an extension whose leaks are known: whole runs, memray's frames for the same leak, and the hazards.
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import type { NativeFrame } from "../../src/core/model/native";
import type { Finding, Report } from "../../src/core/model/report";
import { execute, leakline, profile, ROOT, reportOf, scratch } from "../support/cli";
import { pythonOf } from "../support/environments";
import { buildLeaky } from "./native/build";
import { runScenario, scenariosIn } from "./tracer/scenarios.mjs";
import { LIBRARY } from "./tracer/tools";

const JOB = join(ROOT, "test/programs/native/ledger_job.py");
const SCENARIOS = "sampling_scenarios.py";
const BLOCKS = "import leaky, time\nfor step in range(300):\n    leaky.post(20)\n    time.sleep(0.003)\n";
const BLOCK_MAKER = "ledger::Book<ledger::Entry>::open_entry()";
const python = pythonOf("py313") as string;

const functionsOf = (frames: NativeFrame[] = []) => frames.map((frame) => frame.function);

function leakAt({ findings }: Report, mark: string): Finding {
  const line =
    readFileSync(JOB, "utf8")
      .split("\n")
      .findIndex((text) => text.endsWith(`# ${mark}`)) + 1;
  return findings.find(({ userSite, trend }) => userSite?.line === line && trend === "leak") as Finding;
}

describe.runIf(python && process.platform === "linux")("native stacks", () => {
  let folder: string;
  let env: NodeJS.ProcessEnv;

  beforeAll(async () => {
    folder = realpathSync(mkdtempSync(join(tmpdir(), "leakline-test-")));
    env = { PYTHONPATH: folder };
    await buildLeaky(folder, python);
  });
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  /** A folder with a program and one build of the extension. */
  function appWith(build: string, program = BLOCKS): string {
    const cwd = scratch({ "app.py": program });
    cpSync(join(folder, "builds", build), join(cwd, "leaky.so"));
    return cwd;
  }

  it("names the function, library and package of each leak, with the frames that memray finds", async () => {
    const { report, runFile } = await profile([JOB], { python, env });
    const block = leakAt(report, "block");
    expect(block.explanation).toContain("made in `ledger::Book::open_entry`, in `leaky.so` (leaky-ledger 2.4.1).");
    expect(functionsOf(block.sites[0].nativeStack)).toEqual([
      BLOCK_MAKER,
      "ledger::post(long)",
      "post(_object*, _object*)",
    ]);
    expect(leakAt(report, "object").explanation).toContain("The float objects were made in `lose_number`");
    expect(leakAt(report, "mapping").sites[0].nativeStack?.[0]).toMatchObject({
      library: "leaky.so",
      function: "lose_pages",
    });
    const onThread = report.findings.flatMap(({ nativeOrigins = [] }) => nativeOrigins).find(({ site }) => !site);
    expect(functionsOf(onThread?.nativeStack)).toEqual(["lose_on_thread", "serve"]);

    const { stdout } = await leakline(["report", runFile, "--markdown"]);
    expect(stdout).toContain("**Made in:** `lose_number` in `leaky.so`, from leaky-ledger 2.4.1.");
    expect(stdout).toMatch(/\nledger::post\(long\) {2}\(leaky\.so\+0x[0-9a-f]+\)\n/);
    expect(stdout).toMatch(/\| Versions \|.*leaky-ledger 2\.4\.1/);
    expect(stdout).not.toContain(folder);

    const out = join(scratch(), "memray.leakline");
    expect(await leakline(["native-stacks", "--python", python, "--out", out, JOB], { env })).toMatchObject({
      status: 0,
    });
    const memrays = await reportOf(out);
    for (const mark of ["block", "mapping"]) {
      const theirs = leakAt(memrays, mark).sites[0].stack.filter(({ isUser }) => !isUser);
      expect(functionsOf(leakAt(report, mark).sites[0].nativeStack)).toEqual(theirs.map((frame) => frame.function));
    }
  });

  it("keeps the names in a run from leakline.pyz, of a forked worker, once the library is gone", async () => {
    const worker = `import os, sys\nif os.fork():\n    os.wait()\n    sys.exit()\n${BLOCKS}`;
    const cwd = appWith("plain.so", worker);
    const args = [join(ROOT, "dist/leakline.pyz"), "--out", "run.leakline", "app.py"];
    expect(await execute(pythonOf("py38") ?? python, args, { cwd })).toMatchObject({ status: 0 });
    rmSync(join(cwd, "leaky.so"));
    const [leak] = (await reportOf(join(cwd, "run.leakline"))).findings;
    expect(leak.sites[0].nativeStack?.[0]).toMatchObject({ function: BLOCK_MAKER, package: null });
  });

  it("names the functions of a command's Python, and only the library and offset where it is stripped", async () => {
    const cwd = appWith("stripped.so", BLOCKS.replace("post", "count"));
    await leakline(["run", "--quiet", "--step", "app.py:2", "--out", "run.leakline", "--", python, "app.py"], { cwd });
    const run = readFileSync(join(cwd, "run.leakline"), "utf8");
    expect(run).toContain("PyFloat_FromDouble");
    const [leak] = (await reportOf(join(cwd, "run.leakline"))).findings;
    const offset = /made in an unnamed function at `leaky\.so\+(0x[0-9a-f]+)`/.exec(leak.explanation)?.[1] ?? "";
    const unstripped = await execute("addr2line", ["-f", "-e", join(folder, "leaky.so"), offset]);
    expect(unstripped.stdout).toMatch(/^lose_number\n/);
  });

  it("takes no names from a file that has replaced the one that was loaded", async () => {
    const cwd = appWith("plain.so", `import leaky, os\nos.replace("new.so", "leaky.so")\n${BLOCKS}`);
    cpSync(join(folder, "builds/eager.so"), join(cwd, "new.so"));
    const { report } = await profile(["app.py"], { python, cwd });
    expect(report.findings[0].sites[0].nativeStack?.[0]).toMatchObject({ library: "leaky.so", function: null });
  });

  it("says so when the system has no unwinder", async () => {
    const cwd = scratch({
      "app.py":
        'import ctypes, time\nctypes.CDLL("./empty.so")\nkept = []\nfor _ in range(200):\n    kept.append(bytes(9000))\n    time.sleep(0.003)\n',
    });
    writeFileSync(join(cwd, "empty.c"), "");
    await execute("gcc", ["-shared", "-nostdlib", "-Wl,-soname,libgcc_s.so.1", "empty.c", "-o", "empty.so"], { cwd });
    const { report } = await profile(["app.py"], { python, cwd });
    expect(report).toMatchObject({ verdict: "leak", engine: "tracer" });
    expect(report.notes).toContainEqual(expect.stringContaining("libgcc_s.so.1, could not be loaded"));
  });

  const sampling = (name: string, interpreter: string | null) =>
    runScenario(
      { command: [interpreter ?? ""], dist: join(ROOT, "dist"), env: { LD_PRELOAD: LIBRARY, PYTHONPATH: folder } },
      SCENARIOS,
      name,
    );
  const generatesCode = (name: string) => ["generated_code", "unwinders_own_allocations"].includes(name);

  it.each<string>(scenariosIn(SCENARIOS).filter((name: string) => process.arch === "x64" || !generatesCode(name)))(
    "%s",
    (name) => sampling(name, python),
  );

  // Before 3.11 the hooks remember the last call, and from 3.14 they follow objects through the free lists.
  it.each(["py38", "py314"].filter(pythonOf))("object_among_temporaries on %s", (name) =>
    sampling("object_among_temporaries", pythonOf(name)),
  );
});

import { chmodSync, existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, it } from "vitest";
import { isRunning } from "../../../src/runner/processes/process-table";
import { scratch } from "../../support/cli";
import { Editor, eventually } from "./driver";
import { LEAKY_LOOP } from "./programs";

const isWindows = process.platform === "win32";

describe("the launch configuration", () => {
  const REPORTER = `import json, os, sys
names = "FROM_FILE", "BOTH", "JOINED", "HOME", "TERM"
print(json.dumps([os.path.basename(os.getcwd()), sys.argv[1:], [os.environ.get(name) for name in names]]))
print("é to stderr", sys.stdin.readline().strip(), file=sys.stderr)
sys.exit(3)
`;
  const files = {
    "work/tool/__main__.py": REPORTER,
    "work/.env": `# a comment\nFROM_FILE="two words"\nBOTH=file\nJOINED=\${BOTH}:x\n`,
  };
  const launch = { program: undefined, module: "tool", envFile: ".env", env: { BOTH: "env", HOME: null } };

  it("takes module, args, cwd, env and envFile, with output in the Debug Console", async () => {
    const editor = await Editor.start({ files, launch: { ...launch, cwd: "work", args: `a "b c" $HOME` } });
    expect((await editor.event("exited")).body.exitCode).toBe(3);
    await editor.event("terminated");
    expect(editor.output).toContain('["work", ["a", "b c", "$HOME"], ["two words", "env", "file:x", null,');
    expect(editor.output).toContain("é to stderr");
  });

  it.each([
    [undefined, "integrated"],
    ["integratedTerminal", "integrated"],
    ["externalTerminal", "external"],
  ])(
    "runs in a terminal with console %s, keeping arguments and secrets off its command line",
    async (console, kind) => {
      const args = ["--token=s3cret; echo"];
      const editor = await Editor.start({
        files,
        launch: { ...launch, cwd: "work", args, console },
        hasTerminal: true,
      });
      const [terminal] = editor.terminals;
      terminal?.process.stdin.end("typed\n");
      expect((await editor.event("exited")).body.exitCode).toBe(3);
      await editor.printed(/to stderr typed/);
      await editor.printed(/\["work", \["--token=s3cret; echo"\], \["two words", "env", "file:x", null, "test"\]\]/);
      expect(terminal?.request.kind).toBe(kind);
      expect(JSON.stringify(terminal?.request)).not.toMatch(/s3cret|two words/);
    },
  );

  it.skipIf(isWindows)("runs a command that is no Python in a terminal, and says when one cannot start", async () => {
    const start = (command: string) =>
      Editor.start({
        files: { "main.py": "print('ran')" },
        launch: { program: undefined, command },
        hasTerminal: true,
      });
    const editor = await start("sh -c 'python3 main.py; exit 4'");
    expect((await editor.event("exited")).body.exitCode).toBe(4);
    await editor.printed(/ran/);

    const orphan = join(scratch({ tool: "#!/nowhere/sh\n" }), "tool");
    chmodSync(orphan, 0o755);
    await expect(start(orphan)).rejects.toThrow(/tool could not be started/);
  });

  it.each([
    [{ program: "missing.py" }, /Cannot run the script .*missing\.py/],
    [{ module: "also" }, /both "program" and "module"/],
    [{ envFile: "none.env" }, /The envFile .*none\.env cannot be read/],
    [{ args: [1] }, /"args.*" in the launch configuration is not valid/],
    [{ stopOnGrowth: "lots" }, /"lots" is not a size/],
    [{ console: "integratedTerminal" }, /offers the debugger no terminal/],
  ])("refuses %j in a sentence", async (launch, message) => {
    await expect(Editor.start({ files: { "main.py": "" }, launch })).rejects.toThrow(message);
  });

  it("explains a syntax error", async () => {
    const editor = await Editor.start({ files: { "main.py": "def (:\n" } });
    await editor.event("terminated");
    expect(editor.output).toMatch(/main\.py:1 has a syntax error/);
  });

  it("only records when run without debugging", async () => {
    const source = "kept = []\nfor turn in range(3000):\n    kept.append(bytes(1000))  # line\n";
    const editor = await Editor.start({
      files: { "main.py": source },
      launch: { noDebug: true },
      breakpoints: ["line"],
    });
    await editor.event("terminated");
    const { report } = await editor.recording();
    expect(report.verdict).toBe("leak");
    expect(editor.output).toContain(report.summary);
  });

  it.each([
    [true, ["encode main.py:3", "<module> main.py:4"]],
    [false, expect.arrayContaining(["encode main.py:3", expect.stringMatching(/^dumps __init__\.py/)])],
  ])("shows library frames unless justMyCode is set (%s)", async (justMyCode, frames) => {
    const source = "import json\ndef encode(value):\n    return 1  # here\njson.dumps(object(), default=encode)\n";
    const editor = await Editor.start({ files: { "main.py": source }, launch: { justMyCode }, breakpoints: ["here"] });
    await editor.stopped();
    expect(await editor.stack(1)).toEqual(frames);
  });
});

it.skipIf(isWindows)("records children without ever stopping them, and keeps its breakpoints across exec", async () => {
  const source = `import multiprocessing, os, subprocess, sys
def work():
    return os.getpid()  # work
if __name__ == "__main__":
    if sys.argv[1:] == []:
        for method in "fork", "spawn":
            child = multiprocessing.get_context(method).Process(target=work)
            child.start()
            child.join()
        subprocess.run([sys.executable, __file__, "child"])
        os.execv(sys.executable, [sys.executable, __file__, "again"])
    work()
`;
  const editor = await Editor.start({ files: { "main.py": source }, breakpoints: ["work"] });
  expect(await editor.stopped()).toBe("Paused on breakpoint: work main.py:3");
  expect(await editor.type("sys.argv[1:]")).toBe("['again']");
  await editor.resume();
  await editor.event("terminated");
  const { run } = await editor.recording();
  expect(new Set(run.processes.map(({ pid }) => pid)).size).toBeGreaterThanOrEqual(4);
});

describe.skipIf(isWindows)("the end of a session", () => {
  const WITH_CHILDREN = LEAKY_LOOP.replace(
    "import itertools, os, time",
    `import itertools, os, subprocess, sys, time; print("children", subprocess.Popen(["sleep", "1000"]).pid, subprocess.Popen([sys.executable, "-c", "import time; time.sleep(1000)"]).pid)`,
  );
  const ENDINGS: Record<string, (editor: Editor) => unknown> = {
    Stop: (editor) => editor.terminateRequest(),
    "a disconnection": (editor) => editor.disconnectRequest({}),
    "a closed window": (editor) => editor.adapter.stdin.end(),
    "SIGTERM to the adapter": (editor) => editor.adapter.kill("SIGTERM"),
    "a killed adapter": (editor) => editor.adapter.kill("SIGKILL"),
  };
  const FOLDER = `__import__("json").loads(os.environ["LEAKLINE_CONFIG"])["controlFolder"]`;

  async function startAndStop(hasTerminal: boolean) {
    const breakpoints = [{ at: "store", hitCondition: "300" }];
    const editor = await Editor.start({ files: { "main.py": WITH_CHILDREN }, breakpoints, hasTerminal });
    await editor.stopped();
    const [, ...pids] = await editor.printed(/children (\d+) (\d+)\s+pid (\d+)/);
    const starters = editor.terminals.map(({ process }) => process.pid);
    const controlFolder = (await editor.type(FOLDER)).slice(1, -1);
    return { editor, controlFolder, pids: [...pids, ...starters].map(Number) };
  }

  it.each([
    ["Stop", "stopped", false],
    ["Stop", "running", true],
    ["a disconnection", "running", false],
    ["a closed window", "stopped", true],
    ["SIGTERM to the adapter", "stopped", false],
    ["a killed adapter", "stopped", true],
    ["a killed adapter", "running", false],
  ])("%s while %s (terminal: %s) leaves no process and keeps the recording", async (ending, state, hasTerminal) => {
    const { editor, pids, controlFolder } = await startAndStop(hasTerminal);
    if (state === "running") await editor.resume();
    await ENDINGS[ending]?.(editor);
    await eventually(() => expect(pids.filter(isRunning)).toEqual([]));
    await eventually(() => expect(existsSync(controlFolder)).toBe(false));
    const { report } = await editor.recording();
    expect(report.verdict).toBe("leak");
    expect(report.findings[0]?.heldBy).toContain("orders");
  });

  it.each(["Stop", "a killed adapter"])("%s does not run the line that the program stands at", async (ending) => {
    const source = `import os\nprint("pid", os.getpid())\nopen("ran", "w")  # line\n`;
    const editor = await Editor.start({ files: { "main.py": source }, breakpoints: ["line"] });
    await editor.stopped();
    const pid = Number((await editor.printed(/pid (\d+)/))[1]);
    await ENDINGS[ending]?.(editor);
    await eventually(() => expect(isRunning(pid)).toBe(false));
    expect(existsSync(join(editor.folder, "ran"))).toBe(false);
  });

  it("restarts into a new run file, with the same breakpoints", async () => {
    const { editor, pids } = await startAndStop(false);
    await editor.restartRequest({});
    expect(pids.filter(isRunning)).toEqual([]);
    expect(await editor.stopped()).toBe("Paused on breakpoint: handle main.py:10");
    expect(await editor.type("len(orders)")).toBe("299");
    expect(editor.runFiles.map((file) => basename(file))).toEqual(["run.leakline", "run-2.leakline"]);
    expect((await editor.recording(0)).report).toMatchObject({ verdict: "leak" });
  });

  it("goes on when Ctrl-C reaches a stopped program", async () => {
    const editor = await Editor.start({ files: { "main.py": LEAKY_LOOP }, breakpoints: ["store"] });
    await editor.stopped();
    process.kill(Number((await editor.printed(/pid (\d+)/))[1]), "SIGINT");
    await editor.event("terminated");
    expect(editor.output).toContain("KeyboardInterrupt");
  });

  it("is controlled through a folder that only the user can enter, and no socket", async () => {
    const { editor, controlFolder } = await startAndStop(false);
    const { mode, uid } = statSync(controlFolder);
    expect([(mode & 0o777).toString(8), uid]).toEqual(["700", process.getuid?.()]);
    chmodSync(controlFolder, 0o750);
    expect(await editor.type("1 + 1")).toMatch(/^! Other accounts can reach/);
    chmodSync(controlFolder, 0o700);
    if (process.platform !== "linux") return;
    const sockets = "[fd for fd in range(3, 256) if __import__('pathlib').Path(f'/proc/self/fd/{fd}').is_socket()]";
    expect(await editor.type(sockets)).toBe("[]");
  });
});

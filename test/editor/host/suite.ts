// Runs inside the extension host, on the workspace that extension-host.test.ts lays out.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { PythonExtension } from "@vscode/python-extension";
import * as vscode from "vscode";
import type { VariantResult } from "../../../src/core/comparison/variant-table";
import type { Report } from "../../../src/core/model/report";
import { ODD_NAME } from "../programs";
import {
  acceptingFirstChoice,
  annotations,
  click,
  command,
  currentHeadline,
  currentReport,
  eventually,
  extension,
  hoverAt,
  lens,
  open,
  problems,
  replaceText,
  runCases,
  test,
  uriOf,
} from "./harness";

export const run = runCases;

const EXAMPLE = "app/request_log.py";
const lineOf = ({ document }: vscode.TextEditor, text: string) =>
  document.positionAt(document.getText().indexOf(text)).line + 1;
const isAlive = (pid: number) => {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
};

test("activates with the first Python file, and starts no Python for it", async () => {
  assert.equal(extension.isActive, false);
  const editor = await open("spied/job.py");
  await lens(editor.document.uri, /^Profile memory growth$/, lineOf(editor, "for "));
  assert.equal(existsSync(uriOf("spied/started").fsPath), false);
  // The same interpreter does leave its trace once it is asked to run something.
  await command("leakline.profile");
  assert.equal(existsSync(uriOf("spied/started").fsPath), true);
});

test("marks a leak and its holder, follows an edit, and reads fixed after Rerun", async () => {
  const editor = await open(EXAMPLE);
  const { uri } = editor.document;
  await click(await lens(uri, /^Profile memory growth$/, lineOf(editor, "__main__")));
  const [leak, holder] = [lineOf(editor, "page = f"), lineOf(editor, "responses = {}")];
  await eventually(() => {
    assert.match(annotations(uri)[leak] ?? "", /^\+1 block, \+1\.\d KiB \/ iteration · \+[\d.]+ MiB in all$/);
    assert.match(annotations(uri)[holder] ?? "", /^holds [\d.]+ MiB, \+1 entry \/ iteration/);
    const warning = problems(uri).find(({ range }) => range.start.line + 1 === leak);
    assert.equal(warning?.severity, vscode.DiagnosticSeverity.Warning);
    assert.match(warning.message, /Held by .*responses/);
  });
  assert.match(await hoverAt(uri, leak), /\*\*Leak\*\*.*Held by.*responses.*Call stack.*request_log\.py#L\d+/s);
  await click(await lens(uri, /^Held by .*responses/, leak));
  assert.equal(vscode.window.activeTextEditor?.selection.active.line, holder - 1);
  await click(await lens(uri, /^Allocated at /, holder));
  assert.equal(vscode.window.activeTextEditor?.selection.active.line, leak - 1);

  await (await open(EXAMPLE)).edit((edit) => {
    const line = editor.document.lineAt(lineOf(editor, "REMEMBER_EVERYTHING = True") - 1);
    edit.replace(line.range, "# Only the last ten.\n\nREMEMBER_EVERYTHING = False");
  });
  await eventually(() => assert.match(annotations(uri)[leak + 2] ?? "", /^\+1 block.*stale$/));
  await click(await lens(uri, /^Rerun$/, leak + 2));
  assert.equal(currentReport().verdict, "no-leak");
  await eventually(() => {
    assert.match(annotations(uri)[leak + 2] ?? "", /^fixed: was \+1\.\d KiB \/ iteration$/);
    assert.deepEqual(problems(uri), []);
  });
});

test("finds both lines of the torch.load leak in PyTorch 1.9.0, and none with --fixed", async () => {
  if (!process.env.LEAKLINE_TORCH) return console.log("Skipped: there is no torch19 environment.");
  const editor = await open("torch/torch_load.py");
  const { uri } = editor.document;
  const line = lineOf(editor, "= torch.load(");
  await command("leakline.profile");
  const report = currentReport();
  assert.equal(report.verdict, "leak");
  await eventually(() =>
    assert.match(annotations(uri)[line] ?? "", /^\+(1\.9|2|2\.1) blocks, \+[56]\d B \/ iteration/),
  );

  const sites = report.findings.flatMap((finding) => (finding.trend === "leak" ? finding.sites : []));
  for (const libraryLine of [845, 242]) {
    const site = sites.find(({ file, line }) => file.endsWith("serialization.py") && line === libraryLine);
    assert.ok(site, `no finding at serialization.py:${libraryLine}`);
    assert.ok(Math.abs((site.blocksPerIteration ?? 0) - 1) <= 0.02, `${site.blocksPerIteration} blocks`);
    assert.ok(Math.abs((site.bytesPerIteration ?? 0) / 28 - 1) <= 0.02, `${site.bytesPerIteration} bytes`);
    const library = (await open(vscode.Uri.file(site.file))).document.uri;
    await eventually(() => assert.match(annotations(library)[libraryLine] ?? "", /^\+1 block, \+28 B \/ iteration/));
    await lens(library, /^Rerun$/, libraryLine);
  }

  await open(uri);
  await command("leakline.profileWithArguments", uri, ["--fixed"]);
  assert.equal(currentHeadline().outcome, "absent");
  await eventually(() => assert.match(annotations(uri)[line] ?? "", /^no leak with these arguments: was \+[56]\d B/));
});

test("marks serialization.py:845 from a forum post's three STEP blocks", async () => {
  if (!process.env.LEAKLINE_TORCH) return console.log("Skipped: there is no torch19 environment.");
  await open("torch/torch_load.py");
  await vscode.env.clipboard.writeText(readFileSync(uriOf("torch/post.tracemalloc").fsPath, "utf8"));
  await command("leakline.importClipboard");
  const site = await eventually(() => {
    assert.match(currentReport().engine, /^imported/);
    return currentReport()
      .findings.flatMap(({ sites }) => sites)
      .find(({ line }) => line === 845);
  });
  assert.ok(site?.file.startsWith(process.env.LEAKLINE_TORCH), `${site?.file} is not the interpreter's`);
  const { uri } = (await open(vscode.Uri.file(site.file))).document;
  await eventually(() => assert.match(annotations(uri)[845] ?? "", /^\+1 block, \+28 B \/ iteration/));

  await command("leakline.clearMarks");
  await eventually(() => assert.deepEqual(annotations(uri), {}));
  await command("leakline.importFile", uriOf("torch/post.tracemalloc"));
  await eventually(() => assert.match(annotations(uri)[845] ?? "", /^\+1 block, \+28 B \/ iteration/));

  await command("leakline.clearMarks");
  await eventually(() => assert.deepEqual(annotations(uri), {}));
  const post = (await open("torch/post.tracemalloc")).document;
  await command("leakline.importSelection");
  await eventually(() => assert.match(annotations(uri)[845] ?? "", /^\+1 block, \+28 B \/ iteration/));

  const links = await command<vscode.DocumentLink[]>("vscode.executeLinkProvider", post.uri);
  const target = links.find(({ range }) => post.getText(range).endsWith("serialization.py:845"))?.target as vscode.Uri;
  await command(target.path, ...JSON.parse(target.query));
  assert.equal(vscode.window.activeTextEditor?.document.uri.fsPath, site.file);
  assert.equal(vscode.window.activeTextEditor.selection.active.line, 844);
});

test("records two programs at once, inspects one, and leaves no process after Cancel", async () => {
  const scripts = ["app/endless.py", `app/${ODD_NAME}`].map(uriOf);
  const editors = [await open(scripts[0] as vscode.Uri), await open(scripts[1] as vscode.Uri)];
  const line = lineOf(editors[0] as vscode.TextEditor, "kept.append");
  const profiles = scripts.map((script) => command("leakline.profile", script));
  for (const script of scripts) await eventually(() => assert.match(annotations(script)[line] ?? "", /^\+/));
  const live = extension.exports.shownRuns().filter((run) => run.live);
  assert.equal(live.length, 2);

  await command("leakline.inspect", live[0]?.runFile);
  await eventually(() => assert.match(live[0]?.result?.analysis?.report.findings[0]?.heldBy ?? "", /kept/));
  for (const { runFile } of live) await command("leakline.cancel", runFile);
  await Promise.all(profiles);
  for (const { result } of live) {
    const report = result?.analysis?.report;
    assert.equal(report?.verdict, "leak");
    assert.equal(report.run.exit?.cancelled, true);
    assert.equal(report.processes.length, 2);
    await eventually(() => assert.deepEqual(report.processes.map(({ pid }) => pid).filter(isAlive), []));
  }
});

test("runs variants in turn, and reruns with the engine that is asked for", async () => {
  const script = uriOf("app/switch.py");
  const base = { script: script.fsPath, args: [], cwd: uriOf("app").fsPath };
  const plan = { variants: [{ name: "as is" }, { args: ["--fixed"] }] };
  const results = await command<VariantResult[]>("leakline.runVariants", base, plan);
  assert.deepEqual(
    results.map(({ name, report }) => `${name}: ${report?.verdict}`),
    ["as is: leak", "--fixed: no-leak"],
  );
  await command("leakline.rerunWithTracemalloc", results[0]?.runFile);
  assert.equal(currentReport().engine, "tracemalloc");

  await command("leakline.copyMarkdown");
  assert.match(await vscode.env.clipboard.readText(), /switch\.py/);
  await command("leakline.exportHtml", undefined, uriOf("app/report.html"));
  assert.ok(readFileSync(uriOf("app/report.html").fsPath, "utf8").includes("switch.py"));
});

test("opens what the exported helper recorded elsewhere, as one run, and flags a changed file", async () => {
  const helper = uriOf("elsewhere/leakline.pyz");
  await command("leakline.exportHelper", helper);
  const recordings = ["a", "b"].map((name) => uriOf(`elsewhere/${name}.leakline`));
  for (const { fsPath } of recordings) {
    const options = { cwd: uriOf("elsewhere").fsPath };
    execFileSync(process.env.LEAKLINE_PYTHON as string, [helper.fsPath, "--out", fsPath, "node/switch.py"], options);
  }
  rmSync(uriOf("elsewhere/node").fsPath, { recursive: true });

  const editor = await open("app/switch.py");
  const { uri } = editor.document;
  const line = lineOf(editor, "kept.append");
  await command("leakline.openRecordings", recordings[0], recordings);
  await eventually(() => {
    assert.equal(currentReport().findings[0]?.pids.length, 2);
    assert.match(annotations(uri)[line] ?? "", /^\+.*in all$/);
  });

  await command("workbench.action.closeAllEditors");
  writeFileSync(uri.fsPath, `# A new first line.\n${editor.document.getText()}`);
  await command("vscode.open", recordings[0]);
  await eventually(() => assert.deepEqual(extension.exports.currentRun()?.result?.changedFiles, [uri.fsPath]));
  await open(uri);
  await eventually(() => assert.match(annotations(uri)[line + 1] ?? "", /stale$/));

  await command("leakline.clearMarks");
  await eventually(() => assert.deepEqual([annotations(uri), problems(uri)], [{}, []]));
});

test("marks through a symbolic link, and outlasts a deleted file", async () => {
  const { uri } = (await open("linked/switch.py")).document;
  const runFile = await command("leakline.profile", uriOf("linked/main.py"));
  await eventually(() => {
    assert.match(annotations(uri)[4] ?? "", /^\+.*in all$/);
    assert.ok(problems(uri).length > 0);
  });
  assert.deepEqual(problems(uriOf("real/switch.py")), []);

  await command("workbench.action.closeAllEditors");
  await command("leakline.clearMarks");
  rmSync(uri.fsPath);
  await command("leakline.showPanel", runFile);
  await eventually(() => {
    assert.equal(currentReport().verdict, "leak");
    assert.deepEqual(problems(uri), []);
  });
});

test("counts calls of the function that the user picks", async () => {
  const editor = await open("app/nested.py");
  const { uri } = editor.document;
  const line = lineOf(editor, "kept.append");
  editor.selection = new vscode.Selection(line - 1, 0, line - 1, 0);
  // The function around the cursor is offered first.
  const runFile = await acceptingFirstChoice(command("leakline.chooseStep"));
  assert.equal(currentReport().loop?.line, lineOf(editor, "def serve"));
  await lens(uri, /^(499|500) calls counted/, lineOf(editor, "def serve"));
  await eventually(() => assert.match(annotations(uri)[line] ?? "", /\+1\.[01] KiB \/ call of serve/));

  await (await open(uri)).edit((edit) => edit.insert(new vscode.Position(0, 0), "\n\n"));
  await command("leakline.rerun", runFile);
  assert.equal(currentReport().loop?.line, lineOf(editor, "def serve"));
});

test("offers native stacks on a native leak, and shows memray's C frames", async () => {
  if (!process.env.LEAKLINE_PY313) return console.log("Skipped: there is no py313 environment.");
  const editor = await open("native/unfreed.py");
  const { uri } = editor.document;
  const line = lineOf(editor, "strdup(b");
  const runFile = await command("leakline.profile");
  await eventually(() => assert.match(problems(uri)[0]?.message ?? "", /^Native memory leak: .*19\.\d KiB/));
  assert.match(await hoverAt(uri, line), /command:leakline\.rerunWithNativeStacks/);

  assert.notEqual(await command("leakline.rerunWithNativeStacks", runFile), undefined);
  await eventually(() => {
    assert.match(currentReport().engine, /memray/);
    const frames = currentReport().findings[0]?.sites.flatMap(({ stack }) => stack.map((frame) => frame.function));
    assert.match(String(frames), /strdup/);
    assert.match(annotations(uri)[line] ?? "", /^\+/);
  });
});

test("calls a rerun that crashes before the loop no fix, and compares the next with the run that leaked", async () => {
  const editor = await open("app/slip.py");
  const { uri } = editor.document;
  const leaking = await command("leakline.profile");
  await replaceText(editor, "kept = []", "kept = lisst()");
  const crashed = await command("leakline.rerun");
  assert.equal(currentHeadline().text, "crashed with NameError at slip.py:2");
  await eventually(() => {
    assert.equal(annotations(uri)[2], "crashed with NameError");
    assert.match(annotations(uri)[4] ?? "", /^cannot tell: was /);
    assert.deepEqual(
      problems(uri).map(({ severity }) => severity),
      [vscode.DiagnosticSeverity.Error],
    );
  });

  await replaceText(editor, "lisst()", '__import__("collections").deque(maxlen=5)');
  await command("leakline.rerun", crashed);
  assert.equal(currentHeadline().outcome, "fixed");

  // The newest run is offered first, and it is the later of the two.
  await acceptingFirstChoice(command("leakline.compare", leaking));
  await eventually(() => assert.equal(extension.exports.currentRun()?.result?.baseline?.runFile, leaking));
  assert.equal(currentHeadline().outcome, "fixed");
});

test("rates a handler per call, and takes it out of the verdict by the quick fix", async () => {
  const editor = await open("app/handler.py");
  const { uri } = editor.document;
  const line = lineOf(editor, "audit.append");
  await command("leakline.profile");
  await eventually(() => assert.match(annotations(uri)[line] ?? "", /\+9\.\d KiB \/ call of export/));
  assert.match(await hoverAt(uri, line), /` export ` → ` audited `/);

  const { range } = editor.document.lineAt(line - 1);
  const fixes = await command<vscode.CodeAction[]>("vscode.executeCodeActionProvider", uri, range);
  await vscode.workspace.applyEdit(fixes.find(({ title }) => /is expected/.test(title))?.edit as vscode.WorkspaceEdit);
  await command("leakline.rerun");
  assert.equal(currentHeadline().outcome, "no-leak");
  await eventually(() => assert.match(annotations(uri)[line] ?? "", /MiB, expected/));
  assert.deepEqual(problems(uri), []);
});

test("runs in the conda environment that the Python extension has selected, activated, with its .env", async () => {
  const prefix = process.env.LEAKLINE_PY313;
  if (!prefix || !vscode.extensions.getExtension("ms-python.python")) {
    return console.log("Skipped: there is no py313 or no vscode-python environment.");
  }
  const script = uriOf("conda/job.py");
  const { environments } = await PythonExtension.api();
  await environments.updateActiveEnvironmentPath(`${prefix}/bin/python`, script);
  await eventually(() => assert.equal(environments.getActiveEnvironmentPath(script).path, `${prefix}/bin/python`));
  await command("leakline.profile", script);
  const { env, python } = JSON.parse(readFileSync(uriOf("conda/started.json").fsPath, "utf8"));
  assert.deepEqual([python, env.CONDA_PREFIX], [`${prefix}/bin/python`, prefix]);
  // Set by a script in the environment's activate.d.
  assert.match(env.XML_CATALOG_FILES, /catalog/);
  assert.equal(env.FROM_FILE, "abc#123");
  await eventually(() => assert.equal(environments.getEnvironmentVariables(script).FROM_FILE, env.FROM_FILE));
});

test("reruns a configuration with `out` as launch.json and its envFile are now", async () => {
  const folder = vscode.workspace.getWorkspaceFolder(uriOf("configured/job.py"));
  const started = () => JSON.parse(readFileSync(uriOf("configured/started.json").fsPath, "utf8"));
  await vscode.debug.startDebugging(folder, "The job", { noDebug: true });
  await eventually(() => {
    assert.equal(extension.exports.currentRun()?.runFile, uriOf("configured/out.leakline").fsPath);
    assert.equal(currentHeadline().outcome, "leak", currentHeadline().summary);
    assert.equal(vscode.debug.activeDebugSession, undefined);
  });

  writeFileSync(uriOf("configured/job.env").fsPath, "CURED=yes\n");
  const launch = vscode.workspace.getConfiguration("launch", folder);
  const [configuration, ...others] = launch.get<vscode.DebugConfiguration[]>("configurations", []);
  await launch.update(
    "configurations",
    [{ ...configuration, env: { ...configuration?.env, ADDED: "since" } }, ...others],
    vscode.ConfigurationTarget.WorkspaceFolder,
  );
  await command("leakline.rerun");
  assert.equal(currentHeadline().outcome, "fixed");
  assert.deepEqual([started().env.FROM_ENV, started().env.ADDED, started().dev], ["configured", "since", true]);
});

test("records a configuration's command, and reruns it with the variables that lead it", async () => {
  const folder = vscode.workspace.getWorkspaceFolder(uriOf("configured/job.py"));
  const started = uriOf("configured/started.json").fsPath;
  await command("leakline.clearMarks");
  await vscode.debug.startDebugging(folder, "The command", { noDebug: true });
  await eventually(() => {
    assert.equal(currentHeadline().outcome, "leak");
    assert.equal(vscode.debug.activeDebugSession, undefined);
  });
  rmSync(started);
  await command("leakline.rerun");
  assert.match(currentHeadline().summary, /job\.py:6.*unchanged/s);
  assert.equal(JSON.parse(readFileSync(started, "utf8")).env.FROM_LINE, "yes");
});

test("profiles a typed command, and leaves a console script its own interpreter", async () => {
  const { document } = await open("app/tool");
  await command("leakline.profileCommand", "./tool");
  assert.equal(`#!${currentReport().run.python?.executable}`, document.lineAt(0).text);
  assert.equal(currentReport().findings[0]?.userSite?.line, 5);
});

test("repeats the test under a lens, and finds what each run of it leaves behind", async () => {
  const editor = await open("tested/tests/test_shop.py");
  const { uri } = editor.document;
  const line = lineOf(editor, "seen.append");
  await click(await lens(uri, /^Profile this test$/, lineOf(editor, "def test_remembers")));
  assert.equal(currentReport().loop?.iterations, 30);
  await eventually(() => assert.match(annotations(uri)[line] ?? "", /\+19\.\d KiB \/ test/));

  await click(await lens(uri, /^Profile this test$/, lineOf(editor, "def test_total")));
  assert.equal(currentHeadline().outcome, "no-leak");
  await eventually(() => assert.deepEqual(annotations(uri), {}));
});

test("marks what grew between two dumps, whichever is named first", async () => {
  const { uri } = (await open("app/dumps.py")).document;
  execFileSync(process.env.LEAKLINE_PYTHON as string, [uri.fsPath], { cwd: uriOf("app").fsPath });
  const dumps = ["app/after.dump", "app/before.dump"].map(uriOf);
  await command("leakline.importFile", dumps[0], dumps);
  await eventually(() => assert.match(annotations(uri)[5] ?? "", /^\+1\.0 MiB/));
  assert.equal(annotations(uri)[3], undefined);
});

test("gives one program the report that the command line and the .pyz give", async () => {
  const script = uriOf("app/small_leak.py");
  const python = process.env.LEAKLINE_PYTHON as string;
  const dist = (name: string) => vscode.Uri.joinPath(extension.extensionUri, "dist", name).fsPath;
  const run = (program: string, ...args: string[]) =>
    execFileSync(program, args, { cwd: uriOf("app").fsPath, encoding: "utf8" });
  const cli = (...args: string[]) => run(process.env.LEAKLINE_NODE as string, dist("cli.js"), ...args);
  cli("run", "--quiet", "--python", python, "--out", "cli.leakline", script.fsPath);
  run(python, dist("leakline.pyz"), "--out", "pyz.leakline", script.fsPath);
  await command("leakline.profile", script);

  const gist = ({ verdict, engine, loop, findings, processes }: Report) => ({
    ...{ verdict, engine, loop, processes: processes.length },
    leaks: findings
      .filter(({ trend }) => trend === "leak")
      .map(({ userSite, heldBy, blocksPerIteration }) => [userSite?.line, heldBy, blocksPerIteration?.toFixed(1)]),
  });
  assert.deepEqual(gist(currentReport()).leaks, [[4, "seen[…]", "1.0"]]);
  for (const runFile of ["cli.leakline", "pyz.leakline"]) {
    assert.deepEqual(gist(JSON.parse(cli("report", runFile, "--json"))), gist(currentReport()), runFile);
  }
});

test("deletes the oldest runs beyond the limit", async () => {
  const script = uriOf("app/switch.py");
  const old = await command("leakline.profile", uriOf("spied/job.py"));
  writeFileSync(old, "\n".repeat(2 * 1024 * 1024), { flag: "a" });
  writeFileSync(old, '{"type":"exit","t":1,"code":0}\n', { flag: "a" });
  await vscode.workspace.getConfiguration("leakline").update("storedRunsLimit", 1);
  const latest = await command("leakline.profile", script);
  assert.deepEqual([existsSync(old), existsSync(latest)], [false, true]);
});

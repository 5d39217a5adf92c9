import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeSync } from "node:fs";
import { type Command, Option } from "commander";
import { UserError } from "../core/user-error";
import { withoutControls } from "../formats/plain-text";
import type { LaunchRequest } from "../protocol/launch";
import { prepareLaunch } from "../runner/launch";
import { type ExitStatus, superviseProcess } from "../runner/recording";
import { makeFolder } from "../runner/store/make-folder";
import { cannotWrite, reserveRunFile } from "../runner/store/run-file-writer";
import { addTableOptions, type TableOptions } from "./compare";
import { addProgramOptions, type ProgramOptions, requestFor } from "./program-options";
import { endAs } from "./signal-relay";
import type { VariantFlags } from "./variant-flags";

interface VariantsOptions extends ProgramOptions, TableOptions, VariantFlags {
  outDir: string;
}

const INTERRUPTIONS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const STANDARD_ERROR = 2;

export function addVariantsCommand(program: Command): void {
  const collect = (value: string, earlier: string[] = []) => [...earlier, value];
  const command = program
    .command("variants")
    .description("run a program in several ways, one after another, and print a table of the results")
    .option("--variant <variant>", "one way to run it: [NAME:] [python:EXE] [env:NAME=VALUE]... [ARG]...", collect)
    .option("--axis <variants>", "variants separated by |; every combination of the axes runs", collect)
    .addOption(
      new Option("--file <json>", 'a file with "variants" or "matrix", such as launch.json').conflicts([
        "variant",
        "axis",
      ]),
    )
    .option("--out-dir <folder>", "where the run files go", ".");
  addTableOptions(addProgramOptions(command)).action(variants);
}

async function variants(words: string[], options: VariantsOptions): Promise<void> {
  const { variantsFromFlags } = await import("./variant-flags");
  const { runVariants } = await import("../runner/variants");
  const { printComparison } = await import("./comparison-table");
  const all = variantsFromFlags(options);
  try {
    makeFolder(options.outDir);
  } catch (error) {
    throw cannotWrite(options.outDir, error);
  }
  const interruption = new AbortController();
  for (const signal of INTERRUPTIONS) process.on(signal, () => interruption.abort(signal));
  const results = await runVariants(requestFor(words, options), all, {
    signal: interruption.signal,
    // Not through process.stderr, which would make the pipe that the programs share non-blocking.
    onStart: ({ name }, index) =>
      writeSync(STANDARD_ERROR, `leakline: variant ${index + 1} of ${all.length}: ${withoutControls(name)}\n`),
    record: (request) => record(request, options.outDir, interruption.signal),
  });
  await printComparison(results, options);
  if (interruption.signal.aborted) endAs({ code: null, signal: interruption.signal.reason });
  if (results.some((result) => result.report?.run.exit?.code !== 0)) process.exitCode = 1;
}

async function record(request: LaunchRequest, folder: string, interruption: AbortSignal): Promise<string> {
  const { explainStartFailure } = await import("../runner/python/start-failure");
  const runFile = reserveRunFile(folder, (request.label ?? "").replace(/[\\/]/g, "_"));
  const launch = await prepareLaunch(request, { distFolder: __dirname, runFile }).catch((error) => {
    rmSync(runFile, { force: true });
    throw error;
  });
  // The programs print to standard error, so that standard output holds the table alone.
  const { executable, args, cwd, env } = launch;
  const child: ChildProcess = spawn(executable, args, { cwd, env, stdio: ["inherit", STANDARD_ERROR, "inherit"] });
  const exited = once(child, "exit").then(([code, signal]): ExitStatus => ({ code, signal }));
  if (child.pid === undefined) {
    launch.control.close();
    await exited.catch(() => {});
    throw new UserError(`${executable} could not be started; check that it runs in a terminal.`);
  }
  const recording = superviseProcess(launch, child.pid, exited);
  const cancel = () => void recording.cancel();
  if (interruption.aborted) cancel();
  interruption.addEventListener("abort", cancel);
  const exit = await recording.ended;
  interruption.removeEventListener("abort", cancel);
  const failure = await explainStartFailure(launch, exit);
  if (failure) throw new UserError(failure);
  return launch.runFile;
}

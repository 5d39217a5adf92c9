import { type Command, Option } from "commander";
import { UserError } from "../../core/user-error";
import type { LaunchRequest } from "../../protocol/launch";
import { record } from "../../runner/service/record";
import { makeFolder } from "../../runner/store/make-folder";
import { cannotWrite } from "../../runner/store/run-file-writer";
import type { TableOptions } from "../printing/comparison-table";
import { printDuringRun } from "../printing/terminal";
import { addProgramOptions, append, type ProgramOptions, requestFor } from "../program-options";
import { endAs } from "../signal-relay";
import type { VariantFlags } from "../variant-flags";
import { addTableOptions } from "./compare";

interface VariantsOptions extends ProgramOptions, TableOptions, VariantFlags {
  outDir: string;
}

const INTERRUPTIONS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export function addVariantsCommand(program: Command): void {
  const command = program
    .command("variants")
    .description("run a program in several ways, one after another, and print a table of the results")
    .option("--variant <variant>", "one way to run it: [NAME:] [python:EXE] [env:NAME=VALUE]... [ARG]...", append)
    .option("--axis <variants>", "variants separated by |; every combination of the axes runs", append)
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
  const { variantsFromFlags } = await import("../variant-flags");
  const { runVariants } = await import("../../runner/service/variants");
  const { printComparison } = await import("../printing/comparison-table");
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
    onStart: ({ name }, index) => printDuringRun(`variant ${index + 1} of ${all.length}: ${name}`),
    run: (request) => runVariant(request, options.outDir, interruption.signal),
  });
  await printComparison(results, options);
  if (interruption.signal.aborted) endAs({ code: null, signal: interruption.signal.reason });
  if (results.some((result) => result.report?.run.exit?.code !== 0)) process.exitCode = 1;
}

async function runVariant(request: LaunchRequest, folder: string, interruption: AbortSignal) {
  const { reportOnFiles } = await import("../../runner/service/report");
  const recording = await record(request, {
    distFolder: __dirname,
    out: { folder },
    // Standard output holds the table alone.
    console: { kind: "inherit", printsToStandardError: true },
    onNotice: printDuringRun,
  });
  const cancel = () => void recording.cancel();
  if (interruption.aborted) cancel();
  interruption.addEventListener("abort", cancel);
  const { runFile, startFailure, recordingFailure } = await recording.ended;
  interruption.removeEventListener("abort", cancel);
  const failure = startFailure ?? recordingFailure;
  if (failure) throw new UserError(failure);
  return { runFile, report: await reportOnFiles([runFile]) };
}

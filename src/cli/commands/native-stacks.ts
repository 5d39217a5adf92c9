import { rmSync } from "node:fs";
import type { Command } from "commander";
import type { StartedProgram } from "../../runner/processes/child";
import { reserveRunFile } from "../../runner/store/run-file-writer";
import { type ProgramOptions, requestFor } from "../program-options";
import { endAs, relaySignals } from "../signal-relay";
import { summariseRunFile } from "./import";

export function addNativeStacksCommand(program: Command): void {
  program
    .command("native-stacks")
    .description("run a Python program under memray, to see the C and C++ frames of a native leak")
    .usage("[options] (SCRIPT | -m MODULE) [ARG...]")
    .argument("<program...>", "the script or module, then its own arguments")
    .option("-m", "the program is a module, as with `python -m`")
    .option("--python <exe>", "the interpreter, which must have memray")
    .option("--out <file>", "the run file (default: NAME-DATE-TIME.leakline, here)")
    .passThroughOptions()
    .action(nativeStacks);
}

async function nativeStacks(words: string[], options: ProgramOptions & { out?: string }): Promise<void> {
  const { recordNativeStacks } = await import("../../runner/service/import");
  // memray runs it, so even a console script is no more than a script.
  const { command: script, ...rest } = requestFor(words, options);
  const request = { ...rest, script };
  let program: StartedProgram | undefined;
  const reserved = options.out === undefined;
  const out = options.out ?? reserveRunFile(request.cwd, words[0] ?? "");
  const stopRelay = relaySignals(() => program);
  try {
    await recordNativeStacks(request, {
      out,
      distFolder: __dirname,
      console: { kind: "inherit" },
      onStart(started) {
        program = started;
      },
    });
  } catch (error) {
    if (reserved) rmSync(out, { force: true });
    throw error;
  } finally {
    stopRelay();
  }
  await summariseRunFile(out);
  if (program) endAs(await program.exited);
}

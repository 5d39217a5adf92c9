import type { Command } from "commander";
import { inheritedDescriptors } from "../../runner/processes/inheritance";
import { type Ending, type Recording, record } from "../../runner/service/record";
import { addResultOptions, conclude, type ResultOptions } from "../conclusion";
import { printDuringRun } from "../printing/terminal";
import { addProgramOptions, type ProgramOptions, requestFor } from "../program-options";
import { endAs, relaySignals } from "../signal-relay";

export function addRunCommand(program: Command): void {
  const command = program
    .command("run")
    .description("run a Python program, record its memory and say whether it leaks");
  addResultOptions(addProgramOptions(command)).action(run);
}

async function run(words: string[], options: ProgramOptions & ResultOptions): Promise<void> {
  let recording: Recording | undefined;
  let stopRelay = () => {};
  let ending: Ending;
  try {
    recording = await record(
      { ...requestFor(words, options), label: options.label },
      {
        distFolder: __dirname,
        out: options.out ?? { folder: process.cwd() },
        console: { kind: "inherit", descriptors: inheritedDescriptors() },
        onNotice: printDuringRun,
        // Until then, a signal ends this process as it would any other.
        beforeStart() {
          stopRelay = relaySignals(() => recording);
        },
      },
    );
    ending = await recording.ended;
  } finally {
    stopRelay();
  }

  const status = await conclude(ending, options);
  const { exit } = ending;
  endAs(exit.code === 0 && status !== null ? { code: status, signal: null } : exit);
}

import { existsSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Site } from "../core/model/stacks";
import { ENGINE_CHOICES, type EngineChoice, type LaunchRequest, parseSite } from "../protocol/launch";

export interface RecordingOptions {
  engine: EngineChoice;
  step?: Site;
  ownPackage?: string[];
}

export interface ProgramOptions extends RecordingOptions {
  m?: boolean;
  python?: string;
}

/** For a command that runs a program. Its action gets the program's words first, for `requestFor`. */
export function addProgramOptions(command: Command): Command {
  command
    .usage("[options] (SCRIPT | -m MODULE | -- COMMAND) [ARG...]")
    .argument("<program...>", "the script, module or command, then its own arguments")
    // A flag, so that the module's name is the first operand and all after it passes through.
    .option("-m", "the program is a module, as with `python -m`")
    .option("--python <exe>", "the interpreter (default: a virtual environment, else the one on PATH)");
  return addRecordingOptions(command).passThroughOptions();
}

export function addRecordingOptions(command: Command): Command {
  return command
    .addOption(new Option("--engine <name>", "what traces allocations").choices(ENGINE_CHOICES).default("auto"))
    .option("--step <file:line>", "the loop or function that counts as an iteration", parseStep)
    .option("--own-package <name>", "an installed package that counts as your own code; may be repeated", append);
}

export function requestFor([name = "", ...args]: string[], options: ProgramOptions): LaunchRequest {
  const { m, python, engine, step, ownPackage: ownPackages } = options;
  // The Python that the shell would find runs as it would from that shell.
  const activate = python !== undefined;
  const program = m ? { module: name } : { command: name };
  return { ...program, args, cwd: process.cwd(), python, activate, engine, step, ownPackages };
}

/** Parses an option that may be repeated. */
export function append(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function parseStep(text: string): Site {
  const site = parseSite(text);
  if (!site) throw new InvalidArgumentError("Give a file and a line, such as train.py:42.");
  if (!existsSync(site.file))
    throw new InvalidArgumentError("That file does not exist; give its path from this folder.");
  return site;
}

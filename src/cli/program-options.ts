import { existsSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import { isNotebook } from "../core/model/source";
import type { Site } from "../core/model/stacks";
import { UserError } from "../core/user-error";
import { ENGINE_CHOICES, type EngineChoice, type LaunchRequest, parseSite } from "../protocol/launch";

export interface RecordingOptions {
  engine: EngineChoice;
  step?: Site;
  ownPackage?: string[];
}

export interface ProgramOptions extends RecordingOptions {
  m?: boolean;
  python?: string;
  repeatCell?: LaunchRequest["repeatCell"];
}

/** For a command that runs a program. Its action gets the program's words first, for `requestFor`. */
export function addProgramOptions(command: Command): Command {
  command
    .usage("[options] (SCRIPT | NOTEBOOK | -m MODULE | -- COMMAND) [ARG...]")
    .argument("<program...>", "the script, module or command, then its own arguments")
    // A flag, so that the module's name is the first operand and all after it passes through.
    .option("-m", "the program is a module, as with `python -m`")
    .option("--python <exe>", "the interpreter (default: a virtual environment, else the one on PATH)")
    .option("--repeat-cell <cell[:times]>", "a notebook's cell to run 10 times, or as often as given", parseRepeat);
  return addRecordingOptions(command).passThroughOptions();
}

export function addRecordingOptions(command: Command): Command {
  return command
    .addOption(new Option("--engine <name>", "what traces allocations").choices(ENGINE_CHOICES).default("auto"))
    .option("--step <file:line>", "the loop or function that counts as an iteration", parseStep)
    .option("--own-package <name>", "an installed package that counts as your own code; may be repeated", append);
}

export function requestFor([name = "", ...args]: string[], options: ProgramOptions): LaunchRequest {
  const { m, python, engine, step, repeatCell, ownPackage: ownPackages } = options;
  if (repeatCell && !isNotebook(name)) throw new UserError(`${name} has no cells to repeat; name an .ipynb file.`);
  // The Python that the shell would find runs as it would from that shell.
  const activate = python !== undefined;
  const program = m ? { module: name } : { command: name };
  return { ...program, args, cwd: process.cwd(), python, activate, engine, step, repeatCell, ownPackages };
}

/** Parses an option that may be repeated. */
export function append(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function parseRepeat(text: string): LaunchRequest["repeatCell"] {
  const [, cell, times = 10] = /^([1-9]\d*)(?::([1-9]\d{0,4}))?$/.exec(text) ?? [];
  if (!cell)
    throw new InvalidArgumentError("Give a cell's number, counting cells of all kinds from 1, such as 3 or 3:20.");
  return { cell: Number(cell), times: Number(times) };
}

function parseStep(text: string): Site {
  const site = parseSite(text);
  if (!site) throw new InvalidArgumentError("Give a file and a line, such as train.py:42.");
  if (!existsSync(site.file))
    throw new InvalidArgumentError("That file does not exist; give its path from this folder.");
  return site;
}

import { type Command, InvalidArgumentError } from "commander";
import { formatDuration, formatQuantity } from "../../core/wording/units";
import { isRunning } from "../../runner/processes/process-table";
import { addResultOptions, conclude, type ResultOptions } from "../conclusion";
import { EXIT_STATUS } from "../exit-status";
import { printDuringRun, printMessage } from "../printing/terminal";
import { addRecordingOptions, type RecordingOptions } from "../program-options";

const DETACHING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** A timer can wait no longer. */
const MOST_SECONDS = 24 * 24 * 3600;

interface AttachOptions extends RecordingOptions, ResultOptions {
  seconds?: number;
  workers?: boolean;
}

export function addAttachCommand(program: Command): void {
  const command = program
    .command("attach")
    .description("record a Python program that is running already, and leave it running")
    .argument("<pid>", "its process id", parsePid)
    .option("--seconds <n>", "how long to record (default: until Ctrl+C, or the program's end)", parseSeconds)
    .option("--workers", "also record the Python processes that it has started");
  addResultOptions(addRecordingOptions(command)).action(attachTo);
}

async function attachTo(pid: number, options: AttachOptions): Promise<void> {
  const { attach } = await import("../../runner/service/attach");
  const { seconds, workers, engine, step, ownPackage: ownPackages, label, quiet } = options;
  const interruption = new AbortController();
  // Once each, so that a second Ctrl+C ends this process. The program then detaches by itself.
  for (const name of DETACHING_SIGNALS) process.once(name, () => interruption.abort());
  const { signal } = interruption;
  const recording = await attach(
    { pid, seconds, workers, engine, step, ownPackages, label },
    { distFolder: __dirname, out: options.out ?? { folder: process.cwd() }, onNotice: printDuringRun, signal },
  );
  if (signal.aborted) void recording.cancel();
  signal.onabort = () => void recording.cancel();
  if (!quiet) {
    const { name, workers: others } = recording.process;
    const period = seconds === undefined ? "" : ` for ${formatDuration(seconds)}`;
    const family = formatQuantity(others.length, "worker");
    const included = workers && others.length > 0 ? ` and its ${family}` : "";
    const offer = !workers && others.length > 0 ? ` Add --workers to record its ${family} too.` : "";
    await printMessage(
      `Recording ${name} (pid ${pid})${included}${period}. Ctrl+C detaches, and leaves it running.${offer}`,
    );
  }
  const ending = await recording.ended;
  if (!quiet && !isRunning(pid)) await printMessage(`Process ${pid} has ended.`);
  process.exitCode = (await conclude(ending, options)) ?? (ending.recordingFailure ? EXIT_STATUS.userError : 0);
}

function parsePid(text: string): number {
  if (!/^[1-9]\d{0,9}$/.test(text))
    throw new InvalidArgumentError("Give a process id, as `pgrep -af python` lists them.");
  return Number(text);
}

function parseSeconds(text: string): number {
  const seconds = Number(text);
  if (seconds > 0 && seconds <= MOST_SECONDS) return seconds;
  throw new InvalidArgumentError(`Give a number of seconds above 0 and up to ${MOST_SECONDS}, such as 30.`);
}

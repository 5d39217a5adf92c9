// Node makes a pipe non-blocking when it first touches process.stdout or process.stderr, and the program shares
// that pipe. So only `printDuringRun` may be called while the program runs.
import { writeSync } from "node:fs";
import { withCellNumbers } from "../../core/model/source";
import { UserError } from "../../core/user-error";
import { withoutControls } from "../../formats/plain-text";
import { errorCode, reasonFor } from "../../runner/store/file-errors";

/** Settles once the text is out. A reader that has gone, as `head` does, is no fault. */
export function write(stream: NodeJS.WriteStream, text: string): Promise<void> {
  // The callback below gets the error too.
  if (stream.listenerCount("error") === 0) stream.on("error", () => {});
  return new Promise((resolve, reject) => {
    stream.write(text, (error) => {
      if (!error || errorCode(error) === "EPIPE") resolve();
      else reject(new UserError(`Cannot write the output: ${reasonFor(error)}; send it somewhere else.`));
    });
  });
}

export function printMessage(message: string): Promise<void> {
  return write(process.stderr, asLine(message)).catch(() => {});
}

export function printDuringRun(message: string): void {
  try {
    writeSync(2, asLine(message));
  } catch {
    // Nobody is reading.
  }
}

function asLine(message: string): string {
  return `leakline: ${withoutControls(message)}\n`;
}

export function printJson(value: unknown): Promise<void> {
  // JSON allows these control characters as they are, and a terminal would obey them.
  const text = JSON.stringify(withCellNumbers(value), null, 2).replace(
    /[\u007f-\u009f]/g,
    (code) => `\\u00${code.charCodeAt(0).toString(16)}`,
  );
  return write(process.stdout, `${text}\n`);
}

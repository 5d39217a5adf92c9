// Reads run files from disk in pieces, so that the event loop keeps turning while a large one opens.
import { constants } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import type { Run } from "../../core/model/run";
import { UserError } from "../../core/user-error";
import { formatBytes } from "../../core/wording/units";
import { MAX_RUN_BYTES } from "../../formats/run-file/limits";
import { type ReaderOptions, RunReader } from "../../formats/run-file/reader";
import { errorCode, reasonFor } from "./file-errors";
import { decoderFor } from "./text";

const PIECE_BYTES = 512 * 1024;
const HEADER_PIECE_BYTES = 4096;
const FOLLOW_INTERVAL_MS = 250;

export function readRunFile(path: string, options?: ReaderOptions): Promise<Run> {
  return readRunFiles([path], options);
}

/** Recordings from several hosts, as one run. */
export async function readRunFiles(paths: readonly string[], options?: ReaderOptions): Promise<Run> {
  // Once a run has begun, its reader would take any other file for damaged lines.
  let budget = MAX_RUN_BYTES;
  for (const path of paths) budget -= await checkStart(path, budget);
  const reader = new RunReader(options);
  for (const path of paths) {
    await new FileTail(path, MAX_RUN_BYTES).feed(reader);
    reader.endFile();
  }
  return reader.finish();
}

/**
 * Calls `onGrow` with the same, growing Run. The file need not exist yet.
 * `close` reads what is left, so the last call has all that was written before it.
 */
export function followRunFile(
  path: string,
  onGrow: (run: Run) => void,
  onError: (error: Error) => void,
  options?: ReaderOptions,
): { close(): Promise<void> } {
  const reader = new RunReader(options);
  const tail = new FileTail(path, MAX_RUN_BYTES);
  let timer: NodeJS.Timeout | undefined;
  let failed = false;
  let closing: Promise<void> | undefined;

  async function catchUp(): Promise<void> {
    if (failed) return;
    try {
      const before = tail.offset;
      await tail.feed(reader);
      if (tail.offset > before && reader.run) onGrow(reader.run);
    } catch (error) {
      // One that is removed during its recording comes back.
      if (!closing && errorCode((error as Error).cause) === "ENOENT") return;
      failed = true;
      onError(error as Error);
    }
  }

  // Polled, because change notifications do not cross network and container mounts.
  async function poll(): Promise<void> {
    await catchUp();
    if (closing || failed) return;
    timer = setTimeout(() => {
      reading = poll();
    }, FOLLOW_INTERVAL_MS);
  }

  let reading = poll();
  return {
    close() {
      clearTimeout(timer);
      closing ??= reading.then(catchUp);
      return closing;
    },
  };
}

/** Refuses a file that is no run, or over the budget. Returns its size. */
async function checkStart(path: string, budget: number): Promise<number> {
  const reader = new RunReader();
  const tail = new FileTail(path, budget, HEADER_PIECE_BYTES);
  await tail.feed(reader, () => reader.run !== null);
  naming(path, () => reader.finish());
  return tail.size;
}

/** The reader's messages do not say which file they are about. */
function naming(path: string, read: () => void): void {
  try {
    read();
  } catch (error) {
    throw error instanceof UserError ? new UserError(`${path}: ${error.message}`) : error;
  }
}

/** What a file holds beyond the part already read. */
class FileTail {
  offset = 0;
  size = 0;
  /** Keeps a character that is split between pieces. */
  private decoder: ReturnType<typeof decoderFor> | undefined;

  constructor(
    private readonly path: string,
    private readonly maxBytes: number,
    private readonly pieceBytes = PIECE_BYTES,
  ) {}

  async feed(reader: RunReader, isEnough = () => false): Promise<void> {
    const file = await this.open();
    try {
      const stats = await file.stat();
      // One that is emptied during its recording is filled again.
      if (stats.size === 0 && stats.isFile()) return;
      this.check(stats);
      this.size = stats.size;
      const piece = Buffer.allocUnsafe(Math.min(this.pieceBytes, stats.size - this.offset));
      while (this.offset < stats.size && !isEnough()) {
        const { bytesRead } = await file.read(piece, 0, Math.min(piece.length, stats.size - this.offset), this.offset);
        if (bytesRead === 0) break;
        this.offset += bytesRead;
        const bytes = piece.subarray(0, bytesRead);
        this.decoder ??= decoderFor(bytes);
        const text = this.decoder.decode(bytes, { stream: true });
        naming(this.path, () => reader.feed(text));
      }
    } finally {
      await file.close();
    }
  }

  private async open(): Promise<FileHandle> {
    try {
      // Opening a named pipe would otherwise wait for a writer.
      return await open(this.path, constants.O_RDONLY | (constants.O_NONBLOCK ?? 0));
    } catch (cause) {
      throw new UserError(`Cannot read ${this.path}: ${reasonFor(cause)}; check the path.`, { cause });
    }
  }

  private check(stats: { size: number; isFile(): boolean }): void {
    if (!stats.isFile()) throw new UserError(`${this.path} is not a regular file; name a .leakline file.`);
    if (stats.size > this.maxBytes) {
      throw new UserError(
        `${this.path} takes the run past the ${formatBytes(MAX_RUN_BYTES)} that Leakline opens; a file cut short opens up to the cut, so keep only its start.`,
      );
    }
    if (stats.size < this.offset) {
      throw new UserError(`${this.path} was replaced while it was being read; open it again.`);
    }
  }
}

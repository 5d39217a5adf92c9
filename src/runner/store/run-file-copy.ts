// Keeps the run file a copy of the journal, whatever the program or the user does to it meanwhile.
// helper/leakline/standalone/run_file_copy.py is its twin.
import { closeSync, constants, existsSync, fstatSync, openSync, readSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { makeFolder } from "./make-folder";
import { reserveRunFile } from "./run-file-writer";

const PIECE_BYTES = 1024 ** 2;
/** A file that came back at once would fail a program that is clearing the folder. */
const RETURN_DELAY_MS = 2000;

export class RunFileCopy {
  private missingSince: number | undefined;

  /** `journal` is a descriptor. The file holds the journal's first `copied` bytes, which begin with `header`. */
  constructor(
    public path: string,
    private readonly journal: number,
    private readonly header: Buffer,
    private copied: number,
    private readonly notify: (sentence: string) => void,
  ) {}

  get isBehind(): boolean {
    return this.missingSince === undefined && this.copied < fstatSync(this.journal).size;
  }

  /** A missing folder is made only in the `last` update, since the program may be about to make it. */
  update(last: boolean): void {
    if (!existsSync(this.path) && !this.mayReturn(last)) return;
    if (last) makeFolder(dirname(this.path));
    const file = openSync(this.path, constants.O_RDWR | constants.O_CREAT | constants.O_APPEND);
    try {
      if (this.isOurs(file)) {
        this.fill(file);
        return;
      }
    } finally {
      closeSync(file);
    }
    const taken = this.path;
    this.path = reserveRunFile(dirname(taken), taken.replace(/\.leakline$/, ""));
    this.copied = 0;
    this.notify(`Something else has replaced the run file ${taken}, so this run goes to ${this.path}.`);
    this.update(last);
  }

  private mayReturn(last: boolean): boolean {
    if (this.missingSince === undefined) {
      this.missingSince = performance.now();
      this.notify(`The run file ${this.path} was moved or removed. Nothing is lost: it will be written again.`);
    }
    return last || (performance.now() > this.missingSince + RETURN_DELAY_MS && existsSync(dirname(this.path)));
  }

  private isOurs(file: number): boolean {
    const start = Buffer.alloc(this.header.length);
    const length = readSync(file, start, 0, start.length, 0);
    return start.compare(this.header, 0, length, 0, length) === 0;
  }

  private fill(file: number): void {
    const { size } = fstatSync(file);
    // One that was moved back holds a part already. A longer one holds records of processes with no journal.
    if (this.missingSince !== undefined) this.copied = size;
    this.missingSince = undefined;
    if (size < this.copied) {
      this.notify(`The run file ${this.path} was cut short. Nothing is lost: it is being written again.`);
      this.copied = size;
    }
    const end = fstatSync(this.journal).size;
    while (this.copied < end) {
      const piece = Buffer.allocUnsafe(Math.min(PIECE_BYTES, end - this.copied));
      this.copied += writeSync(file, piece, 0, readSync(this.journal, piece, 0, piece.length, this.copied));
    }
  }
}

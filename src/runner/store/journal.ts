// Every record goes first to a journal in the spool folder, and from there to the run file.
import { appendFileSync, closeSync, existsSync, fchmodSync, fstatSync, openSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Exit } from "../../core/model/run";
import { encodeRecords, type RunRecord } from "../../formats/run-file/records";
import type { Spool } from "../processes/spool";
import { errorCode, reasonFor, reasonForCode } from "./file-errors";
import { RunFileCopy } from "./run-file-copy";
import { cannotWrite, createRunFile, reserveRunFile } from "./run-file-writer";

const COPY_INTERVAL_MS = 100;
/** While nothing is written. A cluster's file system pays for every look. */
const CHECK_INTERVAL_MS = 1000;

export class Journal {
  readonly path: string;
  private readonly file: number;
  private readonly header: Buffer;
  private readonly copy: RunFileCopy;
  private timer: NodeJS.Timeout | undefined;
  private readonly told = new Set<string>();
  private checkedAt = 0;
  /** The launcher's own share of the journal. */
  private ownBytes: number;
  private writeFault: string | null = null;
  private copyFault: string | null = null;

  /** It leaves the run file alone until `createRunFile`. Throws UserError. */
  constructor(
    private readonly spool: Spool,
    runFile: string,
    private readonly headerRecord: RunRecord,
    private readonly onNotice: (sentence: string) => void = () => {},
  ) {
    this.path = join(spool.folder, "journal");
    this.header = Buffer.from(encodeRecords([headerRecord]));
    this.ownBytes = this.header.length;
    try {
      this.file = openSync(this.path, "ax+");
      fchmodSync(this.file, 0o622);
      appendFileSync(this.file, this.header);
    } catch (error) {
      throw cannotWrite(tmpdir(), error);
    }
    this.copy = new RunFileCopy(runFile, this.file, this.header, this.header.length, onNotice);
  }

  /** Throws UserError. */
  createRunFile(): void {
    createRunFile(this.copy.path, [this.headerRecord]);
    this.timer = setInterval(() => {
      if (this.copy.isBehind || performance.now() > this.checkedAt + CHECK_INTERVAL_MS) this.flush();
    }, COPY_INTERVAL_MS).unref();
  }

  /** A helper in a sandbox or on another host cannot reach the journal, and appends to the run file. */
  get hasHelpersRecords(): boolean {
    const direct = existsSync(this.copy.path) ? statSync(this.copy.path).size : 0;
    return Math.max(fstatSync(this.file).size, direct) > this.ownBytes;
  }

  append(records: readonly RunRecord[]): void {
    if (records.length === 0) return;
    const bytes = Buffer.from(encodeRecords(records));
    try {
      appendFileSync(this.file, bytes);
      this.ownBytes += bytes.length;
      this.writeFault = null;
    } catch (error) {
      this.writeFault = journalFault(errorCode(error)) ?? reasonFor(error);
    }
  }

  /** Brings the run file up to date, and tells of any new fault. */
  flush(): void {
    this.checkedAt = performance.now();
    this.updateCopy(false);
    const fault = this.lostRecords() ?? this.copyFault;
    if (fault === null || this.told.has(fault)) return;
    this.told.add(fault);
    this.onNotice(`The recording cannot be written: ${fault}. The program goes on.`);
  }

  /** Writes the `exit` record. Gives where the run is, and a sentence if the recording failed. */
  finish(
    t: number,
    ending: Omit<Exit, "time">,
    knownCause: string | null,
  ): { runFile: string; failure: string | null } {
    const lost = this.lostRecords() ?? knownCause;
    this.append([{ type: "exit", t, ...ending, failure: lost ?? undefined }]);
    this.updateCopy(true);
    // From here on, a process that outlives the program appends to the run file itself.
    try {
      rmSync(this.path);
    } catch {}
    this.updateCopy(true);
    const cause = lost ?? this.writeFault ?? this.copyFault;
    const runFile = (this.copyFault && this.saveElsewhere()) || this.copy.path;
    const saved = runFile === this.copy.path ? "" : ` What was recorded is in ${runFile}.`;
    return { runFile, failure: cause && `The recording failed: ${cause}; mend that and run again.${saved}` };
  }

  close(): void {
    clearInterval(this.timer);
    closeSync(this.file);
  }

  private lostRecords(): string | null {
    const [first] = this.spool.failures();
    if (!first) return this.writeFault;
    return journalFault(first.code) ?? `Leakline's helper met ${first.code} in process ${first.pid}`;
  }

  private updateCopy(last: boolean): void {
    try {
      this.copy.update(last);
      this.copyFault = null;
    } catch (error) {
      this.copyFault = `${reasonFor(error)} (${this.copy.path})`;
    }
  }

  private saveElsewhere(): string | null {
    let path: string | undefined;
    try {
      path = reserveRunFile(tmpdir(), this.copy.path.replace(/\.leakline$/, ""));
      new RunFileCopy(path, this.file, this.header, 0, this.onNotice).update(true);
      return path;
    } catch {
      if (path) rmSync(path, { force: true });
      return null;
    }
  }
}

/** The disk that is full may not be the run file's. */
function journalFault(code: string | undefined): string | undefined {
  const reason = reasonForCode(code);
  return code === "ENOSPC" || code === "EDQUOT" ? `${reason} (${tmpdir()})` : reason;
}

// The folder that the program's processes write to, even after one has changed its user, as gunicorn's workers do.
// Any account may write there, but only one that knows the path: its last part is random, lies in a folder that
// cannot be listed, and is told through the environment alone. helper/leakline/standalone/spool.py is its twin.
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { UserError } from "../../core/user-error";
import { reasonFor } from "../store/file-errors";

const FAILURE_MARK = /^(\d+)\.(\w+)\.failure$/;

export class Spool {
  readonly folder = join(makeTemporaryFolder(), crypto.randomUUID());

  constructor() {
    mkdirSync(this.folder);
    chmodSync(this.folder, 0o1733);
    // Only root's programs can become another user.
    if (process.geteuid?.() === 0) chmodSync(dirname(this.folder), 0o711);
  }

  /** The Pythons so far that no other Python started. */
  mainPids(): number[] {
    return this.names().flatMap((name) => (name.endsWith(".main") ? Number.parseInt(name, 10) : []));
  }

  /** The processes whose records are not getting out, each with an errno's name or an exception's. */
  failures(): { pid: number; code: string }[] {
    return this.names().flatMap((name) => {
      const [, pid, code] = FAILURE_MARK.exec(name) ?? [];
      return code ? { pid: Number(pid), code } : [];
    });
  }

  /** By pid, the private folders that processes made for their requests once they could not enter the usual one. */
  mailboxes(): Map<number, string> {
    const pids = this.names().filter((name) => /^\d+$/.test(name));
    return new Map(pids.map((pid) => [Number(pid), join(this.folder, pid)]));
  }

  close(): void {
    removeTemporaryFolder(dirname(this.folder));
  }

  private names(): string[] {
    try {
      return readdirSync(this.folder, { withFileTypes: true }).flatMap((entry) =>
        entry.isDirectory() ? entry.name : [],
      );
    } catch {
      return [];
    }
  }
}

/** Only the user can enter it. Throws UserError. */
export function makeTemporaryFolder(): string {
  try {
    return mkdtempSync(resolve(tmpdir(), "leakline-"));
  } catch (error) {
    throw new UserError(
      `Cannot write to ${tmpdir()} (${reasonFor(error)}); set TMPDIR to a folder that you can write to.`,
    );
  }
}

export function removeTemporaryFolder(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  } catch {
    // A process that outlives the program may still be writing there.
  }
}

// What the operating system says about processes, behind one interface.
import { errorCode } from "../store/file-errors";
import { isZombie, ProcTable } from "./proc-table";
import { PsTable } from "./ps-table";

/** Windows has no table that Node can read, so there the helpers report on their own processes. */
const CAN_WATCH = process.platform !== "win32";

export interface ProcessEntry {
  pid: number;
  parentPid: number;
  /** Tells a process from a later one with the same pid. */
  birth: string;
}

export interface Reading {
  /** The executable's name. Its arguments may hold secrets, and are never read. */
  name: string;
  resident: number;
  /** The most that was ever resident. */
  peak: number | null;
  /** Seconds so far on a core, and waiting for one, summed over threads. */
  running: number;
  waiting: number | null;
}

export interface SharedPages {
  proportional: number;
  unique: number;
}

export interface ProcessTable {
  /** The live processes. The parent of one that `isWanted` rejects may be out of date. */
  list(isWanted: (pid: number) => boolean): Promise<ProcessEntry[]>;
  /** Null for a process that has gone. */
  read(pid: number): Reading | null;
  /** Slow. Null where the system does not say. */
  readSharedPages(pid: number): Promise<SharedPages | null>;
  /** Whether the process began after `ancestor`, with `text` in its environment. */
  inherits(entry: ProcessEntry, ancestor: ProcessEntry, text: string): boolean;
}

export function openProcessTable(): ProcessTable | null {
  if (!CAN_WATCH) return null;
  return process.platform === "linux" ? new ProcTable() : new PsTable();
}

export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
  return process.platform !== "linux" || !isZombie(pid);
}

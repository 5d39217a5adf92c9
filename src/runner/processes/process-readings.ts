// What the operating system says about processes, behind one interface.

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

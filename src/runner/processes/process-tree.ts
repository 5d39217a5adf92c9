import type { ProcessEntry, ProcessTable } from "./process-readings";

/** The program and its descendants. A member stays one when its parent dies or it changes session. */
export class ProcessTree {
  private readonly members = new Map<number, ProcessEntry>();
  private strangers = new Set<number>();
  private root: ProcessEntry | undefined;
  private refreshed: Promise<unknown> = Promise.resolve();

  /** `marker` is in the environment of this run's processes alone. It finds one orphaned between two looks. */
  constructor(
    private readonly table: ProcessTable,
    readonly rootPid: number,
    private readonly marker: string,
  ) {}

  /** The live members, each with the parent that it was first seen under. */
  refresh(): Promise<ProcessEntry[]> {
    const members = this.refreshed.then(() => this.look());
    this.refreshed = members;
    return members;
  }

  private async look(): Promise<ProcessEntry[]> {
    const entries = await this.table.list((pid) => this.members.has(pid));
    const live = new Map(entries.map((entry) => [entry.pid, entry]));
    for (const [pid, member] of this.members) if (live.get(pid)?.birth !== member.birth) this.members.delete(pid);
    if (!this.root) {
      // Of a program that ended before the first look, only orphans can be left.
      this.root = live.get(this.rootPid) ?? live.get(process.pid);
      if (this.root?.pid === this.rootPid) this.members.set(this.rootPid, this.root);
    }

    const strangers = new Set<number>();
    const belongs = (entry: ProcessEntry | undefined): boolean => {
      if (!entry || strangers.has(entry.pid)) return false;
      if (this.members.has(entry.pid)) return true;
      strangers.add(entry.pid);
      if (this.strangers.has(entry.pid) || !(belongs(live.get(entry.parentPid)) || this.isMarked(entry))) return false;
      strangers.delete(entry.pid);
      this.members.set(entry.pid, entry);
      return true;
    };
    for (const entry of entries) belongs(entry);
    this.strangers = strangers;
    return [...this.members.values()];
  }

  private isMarked(entry: ProcessEntry): boolean {
    return this.root !== undefined && this.table.inherits(entry, this.root, this.marker);
  }
}

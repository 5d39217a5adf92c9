// Linux's /proc, as proc(5) describes it.
import { readdirSync, readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import type { ProcessEntry, ProcessTable, Reading, SharedPages } from "./process-readings";

/** USER_HZ, which is 100 on every architecture that Node runs on. */
const TICKS_PER_SECOND = 100;

export class ProcTable implements ProcessTable {
  private entries = new Map<number, ProcessEntry>();
  /** Nanoseconds on the run queue by thread. The total keeps what ended threads had gathered. */
  private readonly waits = new Map<number, { total: number; threads: Map<string, number> }>();

  async list(isWanted: (pid: number) => boolean): Promise<ProcessEntry[]> {
    const entries = new Map<number, ProcessEntry>();
    for (const pid of listFolder("/proc").map(Number).filter(Number.isInteger)) {
      // A machine may have thousands of other processes; each is read once.
      const entry = (!isWanted(pid) && this.entries.get(pid)) || readStat(pid);
      if (entry) entries.set(pid, entry);
    }
    for (const pid of this.waits.keys()) if (!entries.has(pid)) this.waits.delete(pid);
    this.entries = entries;
    return [...entries.values()];
  }

  read(pid: number): Reading | null {
    const stat = readStat(pid);
    const status = readText(`/proc/${pid}/status`);
    const resident = bytesIn(status, "VmRSS");
    if (!stat || resident === null) return null;
    const { name, running } = stat;
    return { name, resident, peak: bytesIn(status, "VmHWM"), running, waiting: this.readWaiting(pid) };
  }

  async readSharedPages(pid: number): Promise<SharedPages | null> {
    const rollup = await readFile(`/proc/${pid}/smaps_rollup`, "utf8").catch(() => "");
    const proportional = bytesIn(rollup, "Pss");
    if (!proportional) return null;
    return { proportional, unique: (bytesIn(rollup, "Private_Clean") ?? 0) + (bytesIn(rollup, "Private_Dirty") ?? 0) };
  }

  inherits(entry: ProcessEntry, ancestor: ProcessEntry, text: string): boolean {
    return Number(entry.birth) >= Number(ancestor.birth) && readText(`/proc/${entry.pid}/environ`).includes(text);
  }

  private readWaiting(pid: number): number | null {
    const before = this.waits.get(pid);
    const threads = new Map<string, number>();
    let total = before?.total ?? 0;
    for (const thread of listFolder(`/proc/${pid}/task`)) {
      const waited = Number(readText(`/proc/${pid}/task/${thread}/schedstat`).split(" ")[1]);
      if (Number.isNaN(waited)) continue;
      threads.set(thread, waited);
      total += Math.max(0, waited - (before?.threads.get(thread) ?? 0));
    }
    if (threads.size === 0) return null;
    this.waits.set(pid, { total, threads });
    return total / 1e9;
  }
}

export function isZombie(pid: number): boolean {
  return readText("/proc/self/stat") !== "" && readStat(pid) === null;
}

/** Null for a process that has ended, whether or not its parent has noticed. */
function readStat(pid: number): (ProcessEntry & { name: string; running: number }) | null {
  const text = readText(`/proc/${pid}/stat`);
  // The name is in brackets, and may hold brackets and spaces itself.
  const nameEnd = text.lastIndexOf(")");
  if (nameEnd < 0) return null;
  const fields = text.slice(nameEnd + 2).split(" ");
  const field = (numberInManual: number) => fields[numberInManual - 3] ?? "";
  // A process whose first thread has ended is shown as a zombie while its others run on.
  if ("ZX".includes(field(3)) && Number(field(20)) <= 1) return null;
  return {
    pid,
    parentPid: Number(field(4)),
    birth: field(22),
    name: text.slice(text.indexOf("(") + 1, nameEnd),
    running: (Number(field(14)) + Number(field(15))) / TICKS_PER_SECOND,
  };
}

function bytesIn(text: string, name: string): number | null {
  const at = text.indexOf(`\n${name}:`);
  return at < 0 ? null : Number.parseInt(text.slice(at + name.length + 2), 10) * 1024;
}

/** Any of these files can vanish between two reads. */
function readText(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

function listFolder(path: string): string[] {
  try {
    return readdirSync(path);
  } catch {
    return [];
  }
}

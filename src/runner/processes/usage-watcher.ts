// Watches the tree from outside, which also works while native code holds the GIL and for children with no helper.
import { hostname } from "node:os";
import { setImmediate } from "node:timers/promises";
import type { RunRecord } from "../../formats/run-file/records";
import { now } from "../store/run-file-writer";
import type { ProcessEntry, ProcessTable, SharedPages } from "./process-table";
import type { ProcessTree } from "./process-tree";
import { type Observation, UsageLog } from "./usage-log";

const FIRST_LOOK_SECONDS = 0.05;
const LOOK_SECONDS = { least: 0.1, most: 1 };
/** Looking takes at most this share of a core. */
const LOOK_SHARE = 0.02;
/** Reading PSS walks a process's page tables, and stalls its own mmap calls meanwhile. */
const SHARED_PAGES_SHARE = { usual: 0.02, afterChange: 0.1 };

export class UsageWatcher {
  private readonly log = new UsageLog(hostname());
  private readonly startedAt = now();
  private timer: NodeJS.Timeout;
  private stopped = false;
  private sharedPages = { readAt: 0, cost: 0, members: "" };

  constructor(
    private readonly table: ProcessTable,
    private readonly tree: ProcessTree,
    private readonly mainPid: () => number | null,
    private readonly write: (records: RunRecord[]) => void,
  ) {
    this.timer = setTimeout(() => this.look(), FIRST_LOOK_SECONDS * 1000);
  }

  /** Returns the last readings, which are not yet written. */
  stop(): RunRecord[] {
    this.stopped = true;
    clearTimeout(this.timer);
    return this.log.flush();
  }

  private async look(): Promise<void> {
    const began = processorSeconds();
    const members = withoutStarters(await this.tree.refresh(), this.mainPid());
    const listing = processorSeconds() - began;
    const shared = await this.readSharedPages(members);
    const reading = processorSeconds();
    const observations: Observation[] = [];
    for (const entry of members) {
      const usage = this.table.read(entry.pid);
      if (usage) observations.push({ ...entry, ...usage, ...shared.get(entry.pid) });
      await setImmediate();
    }
    if (this.stopped) return;
    this.write(this.log.add(now(), observations));

    // The first look also reads every other process of the machine, so its cost says little.
    const elapsed = now() - this.startedAt;
    const cost = elapsed < 1 ? 0 : listing + processorSeconds() - reading;
    const usual = Math.min(Math.max(elapsed / 50, LOOK_SECONDS.least), LOOK_SECONDS.most);
    this.timer = setTimeout(() => this.look(), Math.max(usual, Math.min(cost / LOOK_SHARE, 10)) * 1000);
  }

  /** Of all members or of none: a fork or an exit changes every sharer's part. A lone process shares nothing. */
  private async readSharedPages(members: ProcessEntry[]): Promise<Map<number, SharedPages>> {
    const shared = new Map<number, SharedPages>();
    const pids = members.map((member) => member.pid);
    const { readAt, cost, members: before } = this.sharedPages;
    const share = pids.join() === before ? SHARED_PAGES_SHARE.usual : SHARED_PAGES_SHARE.afterChange;
    if (pids.length < 2 || now() < readAt + cost / share) return shared;
    const began = processorSeconds();
    for (const pid of pids) {
      const pages = this.stopped ? null : await this.table.readSharedPages(pid);
      if (pages) shared.set(pid, pages);
    }
    this.sharedPages = { readAt: now(), cost: processorSeconds() - began, members: pids.join() };
    return shared;
  }
}

/** A version manager's shim is a shell script. What runs before the main Python, or above it, is not the program. */
function withoutStarters(members: ProcessEntry[], mainPid: number | null): ProcessEntry[] {
  if (mainPid === null) return [];
  const program = new Map(members.map((member) => [member.pid, member]));
  let starter = program.get(program.get(mainPid)?.parentPid ?? -1);
  for (; starter; starter = program.get(starter.parentPid)) program.delete(starter.pid);
  return [...program.values()];
}

/** Unlike the clock, this does not count waiting for a core on a busy machine. */
function processorSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

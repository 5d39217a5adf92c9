// Watches the tree from outside, which also works while native code holds the GIL and for children with no helper.
import { hostname } from "node:os";
import { setImmediate } from "node:timers/promises";
import type { RunRecord } from "../../formats/run-file/records";
import { now } from "../store/run-file-writer";
import type { ProcessEntry, ProcessTable, SharedPages } from "./process-readings";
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
  private followed = new Set<number>();
  private sharedPages = { readAt: 0, cost: 0, members: "" };

  constructor(
    private readonly table: ProcessTable,
    private readonly tree: ProcessTree,
    private readonly mainPids: () => number[],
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
    const members = this.withoutStarters(await this.tree.refresh());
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

  /** The main Pythons and what they started. A shim's shells, or a command's other tools, are not the program. */
  private withoutStarters(members: ProcessEntry[]): ProcessEntry[] {
    const live = new Set(members.map(({ pid }) => pid));
    const known = new Set([...this.mainPids(), ...this.followed]);
    // Parents come before their children.
    for (const { pid, parentPid } of members) {
      const isOrphan = pid !== this.tree.rootPid && !live.has(parentPid);
      if (isOrphan || known.has(parentPid)) known.add(pid);
    }
    const program = members.filter(({ pid }) => known.has(pid));
    this.followed = new Set(program.map(({ pid }) => pid));
    return program;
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

/** Unlike the clock, this does not count waiting for a core on a busy machine. */
function processorSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

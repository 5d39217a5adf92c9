import { describe, expect, it } from "vitest";
import { ChangeLog } from "../model/change-log";
import { noEnding } from "../model/ending";
import type { ProcessSummary } from "../model/processes";
import type { Exit, RecordedProcess, Run } from "../model/run";
import { StackTable } from "../model/stacks";
import { describePeaks, ledByEnding } from "./overview";

const MIB = 1024 ** 2;

/** A process whose line, numbered as its pid, held this much for a while. Pid 1 is the others' parent. */
function holding(pid: number, mib: number, time: number, until: number | null): RecordedProcess {
  const [frames, bytes] = [[{ file: "/job.py", line: pid, function: "f", isUser: true }], mib * MIB];
  const facts = {
    key: `${pid}`,
    pid,
    parentPid: pid === 1 ? null : 1,
    host: "here",
    rank: null,
    tracesNative: true,
    startTime: 0,
  };
  const records = { samples: [], devices: [], changes: new ChangeLog(), ending: noEnding(), endTime: null };
  const highWater = { time, until, bytes, stacks: [{ frames, bytes }] };
  const python = { executable: "/bin/python", version: "3.13.0" };
  return { ...facts, ...records, python, highWater } as unknown as RecordedProcess;
}

function fateOf(processes: RecordedProcess[], exit: Partial<Exit> = {}, memoryKills = 0) {
  const ended = { time: 10, code: 0, signal: null, cancelled: false, ...exit };
  const run = { processes, usage: [], files: new Map(), stacks: new StackTable(), exit: ended, memoryKills };
  const summaries = processes.map(({ pid, host }) => ({ pid, host, endTime: 10, peakBytes: 0 }) as ProcessSummary);
  const { tree } = describePeaks(run as unknown as Run, { processes: summaries, peakBytes: 0 }, []);
  return { ...tree, ...ledByEnding({ verdict: "no-leak", summary: "No leak." }, tree) };
}

describe("the tree's peak", () => {
  it("adds the processes that were high together, and not those that took turns", () => {
    const { peak } = fateOf([holding(1, 400, 1, 2), holding(2, 300, 3, 6), holding(3, 200, 5, null)]);
    expect(peak).toMatchObject({ bytes: 500 * MIB, time: 5, sites: [{ line: 2, share: 0.6 }, { line: 3 }] });
  });

  it("is quiet when it is small", () => {
    expect(fateOf([holding(1, 20, 1, null)])).toMatchObject({ verdict: "no-leak", peak: { isNotable: false } });
  });
});

describe("an exit", () => {
  it.each([
    [{ code: null, signal: "SIGKILL" }, 0, "Killed; job.py:1 had taken 400 MiB of the 400 MiB peak."],
    [{ code: 137 }, 1, "Killed for lack of memory, as its cgroup's count of kills confirms; job.py:1"],
    [{ code: null, signal: "SIGSEGV" }, 0, "Crashed with SIGSEGV."],
    [{ code: 0xc0000005 }, 0, "Crashed with STATUS_ACCESS_VIOLATION."],
  ])("by %o leads the verdict", (exit, memoryKills, sentence) => {
    const { verdict, summary } = fateOf([holding(1, 400, 1, null)], exit, memoryKills);
    expect([verdict, summary.slice(0, sentence.length)]).toEqual(["inconclusive", sentence]);
  });

  it.each([{ code: 3 }, { code: null, signal: "SIGTERM" }, { code: null, signal: "SIGKILL", cancelled: true }])(
    "by %o is no death and no crash",
    (exit) => expect(fateOf([holding(1, 400, 1, null)], exit, 1)).toMatchObject({ death: null, crash: null }),
  );

  it("by a fault before anything was recorded is a crash, and by a kill a death", () => {
    expect(fateOf([], { code: null, signal: "SIGKILL" })).toMatchObject({ death: "killed", summary: "Killed." });
    expect(fateOf([], { code: null, signal: "SIGSEGV" }).summary).toBe("Crashed with SIGSEGV.");
  });
});

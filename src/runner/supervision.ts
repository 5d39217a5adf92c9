// Looks after a started program until it ends.
import type { Exit } from "../core/model/run";
import { askHelpers, inspectThrough } from "./channels";
import type { Launch } from "./launch";
import type { StartedProgram } from "./processes/child";
import { endTree, endWindowsTrees } from "./processes/end-tree";
import { countMemoryKills } from "./processes/memory-kills";
import { openProcessTable } from "./processes/process-table";
import { ProcessTree } from "./processes/process-tree";
import { UsageWatcher } from "./processes/usage-watcher";
import { NativeNames } from "./python/native-names";
import { explainStartFailure } from "./python/start-failure";
import { recordingPids } from "./store/recorders";
import { now } from "./store/run-file-writer";

const FINISH_LIMITS = { pickUpMs: 3000, answerMs: 30_000 };
const NO_PYTHON =
  "no Python ran that Leakline can follow (CPython 3.8 or later, without -I, -E or -S, inheriting the environment)";

export interface Supervision {
  /** Settles once the run file is whole. */
  ended: Promise<Ending>;
  /** Has every followed process take a snapshot and look for holders. Throws UserError if none did. */
  inspect(): Promise<void>;
  /** Keeps the results. It leaves no process of a program that we started, and all of one that we did not. */
  cancel(): Promise<void>;
}

export interface Ending {
  exit: Exit;
  /** Another than the recording began with, if that one could not be kept. */
  runFile: string;
  /** A sentence with the cause and the cure, if the program never started. */
  startFailure: string | null;
  /** The same, if records were lost or the run file could not be written. */
  recordingFailure: string | null;
}

export function supervise(launch: Launch, { pid, exited }: StartedProgram): Supervision {
  const { spool, journal, control } = launch;
  const table = openProcessTable();
  const tree = table && new ProcessTree(table, pid, control.folder);
  const watcher =
    tree &&
    new UsageWatcher(
      table,
      tree,
      () => spool.mainPids(),
      (records) => journal.append(records),
    );
  const { python, env } = launch.program;
  const names = new NativeNames(journal.path, {
    distFolder: launch.distFolder,
    python: python?.target.python ?? null,
    env,
  });
  const earlierKills = countMemoryKills();
  let cancelling: Promise<void> | undefined;
  let over = false;

  async function finishAndEnd(): Promise<void> {
    // Noted first, so that children are known even if their parent ends while the helpers finish.
    await tree?.refresh();
    const helpers = await recordingPids(journal.path);
    await askHelpers(launch, helpers, "finish", FINISH_LIMITS);
    await (tree ? endTree(tree) : endWindowsTrees([pid, ...helpers]));
  }

  const ended = exited.then(async (status): Promise<Ending> => {
    const t = now();
    over = true;
    await cancelling;
    const ending = { ...status, cancelled: cancelling !== undefined };
    // A Python that fails may do so before the helper starts, and then says why itself.
    const mustHaveRun = launch.program.python ? status.code === 0 : status.code !== null;
    const wasSilent = mustHaveRun && !journal.hasHelpersRecords;
    journal.append(watcher?.stop() ?? []);
    const kills = countMemoryKills() - earlierKills;
    if (kills > 0) journal.append([{ type: "memory-kills", count: kills }]);
    await names.finish();
    const { runFile, failure } = journal.finish(t, ending, wasSilent ? NO_PYTHON : null);
    launch.close();
    const exit = { time: t - launch.startedAt, ...ending };
    const startFailure = await explainStartFailure(launch.program, exit);
    return { exit, runFile, startFailure, recordingFailure: failure };
  });

  return {
    ended,
    inspect: () => inspectThrough(launch, () => over),
    async cancel() {
      if (!over) cancelling ??= finishAndEnd();
      await ended;
    },
  };
}

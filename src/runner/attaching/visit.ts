// A recording of a program that we did not start, and that runs on afterwards.
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "../../core/model/run";
import { UserError } from "../../core/user-error";
import type { LaunchRequest } from "../../protocol/launch";
import { askHelpers, type Channels, inspectThrough, openChannels } from "../channels";
import { countMemoryKills } from "../processes/memory-kills";
import type { ProcessTable, Reading } from "../processes/process-readings";
import { isRunning, openProcessTable } from "../processes/process-table";
import { ProcessTree } from "../processes/process-tree";
import { UsageWatcher } from "../processes/usage-watcher";
import { environmentWith } from "../python/environment";
import { findPython } from "../python/interpreter";
import { type NamingTarget, NativeNames } from "../python/native-names";
import type { Python } from "../python/program";
import { checkTracer } from "../python/tracer-check";
import { hasFinished, recordingPids } from "../store/recorders";
import { headerRecord, now, removeIfEmpty, reserveRunFile } from "../store/run-file-writer";
import type { Ending, Supervision } from "../supervision";
import { Invitation } from "./invitation";

const LOOK_MS = 200;
const UNSEEN_END =
  "The process vanished, and only its parent learns how. It is taken to have been killed; a crash in native code looks the same.";
const FINISH_LIMITS = { pickUpMs: 10_000, answerMs: 120_000 };

export interface VisitRequest extends Pick<LaunchRequest, "engine" | "step" | "ownPackages" | "label"> {
  command: Command | null;
  followsForks: boolean;
  /** More fields of the helper's config. */
  settings?: object;
}

export interface VisitOptions {
  distFolder: string;
  /** The run file, or the folder to name one in. */
  out: string | { folder: string };
  /** What the user must hear of at once. */
  onNotice?(sentence: string): void;
}

export interface Visit extends Channels {
  naming: NamingTarget | null;
  runFile: string;
  /** `settings` are laid over the helper's config. */
  invite(settings?: object): Invitation;
  /** For a visit that no process accepted. */
  abandon(): void;
}

/** What the user must know beforehand, where only tracemalloc can run. */
export async function tracemallocWarning({ target, interpreter }: Python): Promise<string | null> {
  const { ok, reason } = await checkTracer(target, interpreter, true);
  if (ok) return null;
  return `${reason} Only tracemalloc can record it, and that cannot be stopped safely: the program would stay several times slower, and use more memory, until it ends.`;
}

/** Throws UserError. */
export async function prepareVisit(python: Python, request: VisitRequest, options: VisitOptions): Promise<Visit> {
  const { engine = "auto", step, ownPackages, label = null, command, followsForks } = request;
  const { out, distFolder } = options;
  const selfCheck = engine === "tracemalloc" ? undefined : await checkTracer(python.target, python.interpreter, true);
  if (engine === "tracer" && !selfCheck?.ok) {
    throw new UserError(`${selfCheck?.reason} Choose the tracemalloc engine, which cannot be stopped again.`);
  }
  const naming = python.target.owner ? await ownNaming(distFolder) : python.target;
  const name = command?.script ?? command?.module ?? label?.replace(/[\\/]/g, "_") ?? command?.python ?? "";
  const runFile = resolve(typeof out === "string" ? out : reserveRunFile(out.folder, name));
  const channels = await openChannels(runFile, headerRecord(command, label), options.onNotice).catch((error) => {
    removeIfEmpty(runFile);
    throw error;
  });
  // helper/leakline/config.py describes these.
  const config = {
    ...channels.settings,
    guest: true,
    followsForks,
    engine,
    selfCheck,
    step: step && { ...step, file: resolve(step.file) },
    ownPackages,
    ...request.settings,
  };
  return {
    ...channels,
    runFile,
    naming,
    invite: (settings) => new Invitation(distFolder, channels.spool.folder, { ...config, ...settings }),
    abandon() {
      channels.close();
      removeIfEmpty(runFile);
    },
  };
}

/** Naming reads the journal, so it runs as us, which another account's interpreter must not. */
async function ownNaming(distFolder: string): Promise<NamingTarget | null> {
  const env = environmentWith();
  const python = await findPython("/", env).catch(() => null);
  return python === null ? null : { distFolder, python, env };
}

export interface VisitWatch {
  /** It ends the recording, as `cancel` does. */
  signal?: AbortSignal;
  /** Runs before the helpers are asked to finish. */
  beforeEnd?(): Promise<unknown>;
  /** For a process that has ended by itself. Only its parent knows how. */
  howItEnded?(): Promise<{ signal: string | null }>;
  onNotice?(sentence: string): void;
}

/** From when the process has accepted. Throws UserError, and the helper then leaves by itself. */
export function superviseVisit(visit: Visit, pid: number, watch: VisitWatch): Supervision {
  const { signal, beforeEnd, howItEnded, onNotice } = watch;
  const { spool, journal, control } = visit;
  visit.createRunFile();
  const system = openProcessTable();
  const table = system && countingFromNow(system);
  const watcher =
    table &&
    new UsageWatcher(
      table,
      new ProcessTree(table, pid, control.folder),
      () => spool.mainPids(),
      (records) => journal.append(records),
    );
  const names = visit.naming && new NativeNames(journal.path, visit.naming);
  const earlierKills = countMemoryKills();
  let isCancelled = false;
  let isOver = false;

  async function follow(): Promise<Ending> {
    while (!isCancelled && !signal?.aborted && isRunning(pid)) await sleep(LOOK_MS);
    const fatal = isCancelled || isRunning(pid) || (await hasFinished(journal.path, pid)) ? null : await howItEnded?.();
    await beforeEnd?.();
    const helpers = await recordingPids(journal.path);
    const finished = await askHelpers(visit, helpers, "finish", FINISH_LIMITS);
    for (const late of helpers.filter((helper) => !finished.includes(helper) && isRunning(helper))) {
      onNotice?.(`Process ${late} is stopped or deep in native code, and will detach by itself when it goes on.`);
    }
    const t = now();
    isOver = true;
    journal.append(watcher?.stop() ?? []);
    const kills = countMemoryKills() - earlierKills;
    if (kills > 0) journal.append([{ type: "memory-kills", count: kills }]);
    if (fatal?.signal) journal.append([{ type: "note", text: UNSEEN_END }]);
    const ending = { code: null, signal: fatal?.signal ?? null, cancelled: false };
    await names?.finish();
    const { runFile, failure } = journal.finish(t, ending, null);
    visit.close();
    return { exit: { time: t - visit.startedAt, ...ending }, runFile, startFailure: null, recordingFailure: failure };
  }

  const ended = follow();
  return {
    ended,
    inspect: () => inspectThrough(visit, () => isOver),
    async cancel() {
      isCancelled = true;
      await ended;
    },
  };
}

/** The system's figures cover a process's whole life, which may be a week. */
function countingFromNow(table: ProcessTable): ProcessTable {
  const firsts = new Map<number, Reading>();
  return {
    list: (isWanted) => table.list(isWanted),
    readSharedPages: (pid) => table.readSharedPages(pid),
    inherits: () => false,
    read(pid) {
      const reading = table.read(pid);
      if (!reading) return null;
      const first = firsts.get(pid) ?? reading;
      firsts.set(pid, first);
      return {
        ...reading,
        peak: reading.peak === first.peak ? null : reading.peak,
        running: reading.running - first.running,
        waiting: reading.waiting === null ? null : reading.waiting - (first.waiting ?? 0),
      };
    },
  };
}

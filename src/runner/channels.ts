// What connects a recording's helpers with this process: the spool, the journal and the control folder.
import { hostname } from "node:os";
import { UserError } from "../core/user-error";
import { ControlFolder, type RequestLimits } from "./processes/control-channel";
import { Spool } from "./processes/spool";
import { Journal } from "./store/journal";
import { recordingPids, refuseIfBeingRecorded } from "./store/recorders";
import type { headerRecord } from "./store/run-file-writer";

const INSPECT_LIMITS = { pickUpMs: 30_000, answerMs: 120_000 };

export interface Channels {
  /** Seconds since 1970, as in the header. */
  startedAt: number;
  spool: Spool;
  journal: Journal;
  control: ControlFolder;
  /** The fields of the helper's config that lead here. */
  settings: object;
  /** Call it last, so that an earlier run is not replaced by one that cannot start. If it throws, all is closed. */
  createRunFile(): void;
  /** Removes the temporary folders, whether or not the program was started. */
  close(): void;
}

/** Throws UserError. */
export async function openChannels(
  runFile: string,
  header: ReturnType<typeof headerRecord>,
  onNotice?: (sentence: string) => void,
): Promise<Channels> {
  await refuseIfBeingRecorded(runFile);
  const opened: { close(): void }[] = [];
  const keep = <Part extends { close(): void }>(part: Part) => {
    opened.unshift(part);
    return part;
  };
  const close = () => {
    for (const part of opened.splice(0)) part.close();
  };
  const orClose = <Result>(step: () => Result) => {
    try {
      return step();
    } catch (error) {
      close();
      throw error;
    }
  };
  return orClose(() => {
    const launcher = { host: hostname(), pid: process.pid };
    const spool = keep(new Spool());
    const control = keep(new ControlFolder(() => spool.mailboxes()));
    const journal = keep(new Journal(spool, runFile, { ...header, launcher }, onNotice));
    const settings = { runFile, controlFolder: control.folder, spoolFolder: spool.folder, launcherPid: process.pid };
    const createRunFile = () => orClose(() => journal.createRunFile());
    return { startedAt: header.t, spool, control, journal, settings, createRunFile, close };
  });
}

/** Returns those that answered. */
export async function askHelpers({ control }: Channels, pids: number[], command: string, limits: RequestLimits) {
  const replies = await Promise.allSettled(pids.map((pid) => control.request(pid, { command }, limits)));
  return pids.filter((_, at) => replies[at]?.status === "fulfilled");
}

/** Has every followed process take a snapshot and look for holders. Throws UserError if none did. */
export async function inspectThrough(channels: Channels, isOver: () => boolean): Promise<void> {
  const answered = await askHelpers(channels, await recordingPids(channels.journal.path), "inspect", INSPECT_LIMITS);
  if (!isOver()) channels.journal.flush();
  if (answered.length > 0) return;
  throw new UserError(
    isOver()
      ? "The program has ended, so there is nothing to inspect; run it again."
      : "The program did not answer, as when it is starting or deep in native code; try again in a moment.",
  );
}

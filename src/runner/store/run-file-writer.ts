import { closeSync, openSync, readSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { version } from "../../../package.json";
import type { Command } from "../../core/model/run";
import { UserError } from "../../core/user-error";
import { baseName } from "../../core/wording/units";
import { encodeRecords, FORMAT_VERSION, type RunRecord } from "../../formats/run-file/records";
import { errorCode, reasonFor } from "./file-errors";
import { makeFolder } from "./make-folder";

const HEADER_START = /^\{"type": ?"header"/;

/** The time of a record: seconds since 1970. */
export function now(): number {
  return Date.now() / 1000;
}

export function headerRecord(command: Command | null, label: string | null): Extract<RunRecord, { type: "header" }> {
  return { type: "header", format: "leakline", version: FORMAT_VERSION, t: now(), recordedBy: version, label, command };
}

/** Starts the file anew. It replaces an earlier run or an empty file, and nothing else. Throws UserError. */
export function createRunFile(path: string, records: readonly RunRecord[]): void {
  try {
    if (!isReplaceable(path)) {
      throw new UserError(`${path} exists and is not a Leakline run, so it was left alone; choose another name.`);
    }
    makeFolder(dirname(path));
    writeFileSync(path, encodeRecords(records));
  } catch (error) {
    throw cannotWrite(path, error);
  }
}

/** Claims a name such as `train-20250131-142501.leakline` that no other run has, even one starting at once. */
export function reserveRunFile(folder: string, program: string): string {
  const name = baseName(program)
    .replace(/\.pyw?$/, "")
    .replace(/[^\p{L}\p{N}_.-]+/gu, "_")
    .replace(/^[.-]+/, "")
    .slice(0, 50);
  const local = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000);
  const stem = `${name || "run"}-${local.toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-")}`;
  for (let attempt = 1; ; attempt++) {
    const path = join(folder, `${stem}${attempt > 1 ? `-${attempt}` : ""}.leakline`);
    try {
      writeFileSync(path, "", { flag: "wx" });
      return path;
    } catch (error) {
      if (errorCode(error) !== "EEXIST") throw cannotWrite(path, error);
    }
  }
}

/** For a name that was claimed for a run that never began. */
export function removeIfEmpty(path: string): void {
  try {
    const stats = statSync(path);
    if (stats.isFile() && stats.size === 0) rmSync(path);
  } catch {
    // It was never made.
  }
}

export function cannotWrite(path: string, error: unknown): UserError {
  if (error instanceof UserError) return error;
  return new UserError(
    `Cannot write the run file ${path} (${reasonFor(error)}); choose a folder that you can write to.`,
  );
}

function isReplaceable(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return true;
  if (!stats.isFile()) return false;
  if (stats.size === 0) return true;
  const start = Buffer.alloc(32);
  const file = openSync(path, "r");
  try {
    readSync(file, start);
  } finally {
    closeSync(file);
  }
  return HEADER_START.test(start.toString());
}

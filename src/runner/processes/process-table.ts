import { errorCode } from "../store/file-errors";
import { isZombie, ProcTable } from "./proc-table";
import type { ProcessTable } from "./process-readings";
import { PsTable } from "./ps-table";

/** Windows has no table that Node can read, so there the helpers report on their own processes. */
const CAN_WATCH = process.platform !== "win32";

export function openProcessTable(): ProcessTable | null {
  if (!CAN_WATCH) return null;
  return process.platform === "linux" ? new ProcTable() : new PsTable();
}

export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
  return process.platform !== "linux" || !isZombie(pid);
}

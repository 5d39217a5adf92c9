import { existsSync, mkdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { errorCode } from "./file-errors";

/** With its parents. Node's own `recursive` never returns where a parent exists but takes no entries, as in /proc. */
export function makeFolder(folder: string, mode?: number): void {
  const path = resolve(folder);
  if (existsSync(path)) return;
  if (dirname(path) !== path) makeFolder(dirname(path), mode);
  try {
    mkdirSync(path, mode);
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  }
}

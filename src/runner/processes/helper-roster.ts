import { createReadStream } from "node:fs";
import { hostname } from "node:os";

/** The start of a `process` or an `end` record; the other kinds are many and long, and need no parsing. */
const ROSTER_LINE = /^\{"type": ?"(process|end)".*$/gm;

/** The pids on this host that the run file shows to have a helper which has not finished. */
export async function recordingPids(runFile: string): Promise<Set<number>> {
  const pids = new Map<unknown, number>();
  const host = hostname();
  let unfinished = "";
  try {
    for await (const piece of createReadStream(runFile, { encoding: "utf8", highWaterMark: 1024 ** 2 })) {
      const text = unfinished + piece;
      const end = text.lastIndexOf("\n") + 1;
      unfinished = text.slice(end);
      for (const [line] of text.slice(0, end).matchAll(ROSTER_LINE)) {
        const record = parse(line);
        if (record.type === "end") pids.delete(record.p);
        else if (record.host === host && typeof record.pid === "number") pids.set(record.p, record.pid);
      }
    }
  } catch {
    // With the run file gone, there is nothing for a helper to add to.
  }
  return new Set(pids.values());
}

function parse(line: string): Record<string, unknown> {
  try {
    return JSON.parse(line);
  } catch {
    return {};
  }
}

// macOS and the BSDs, through `ps`. It knows nothing of shared pages or of waiting for a core.
import { execFile } from "node:child_process";
import { baseName } from "../../core/wording/units";
import type { ProcessEntry, ProcessTable, Reading } from "./process-readings";

const COLUMNS = ["pid", "ppid", "state", "rss", "time", "lstart", "comm"];
const ROW = /^\s*(\d+)\s+(\d+)\s+(\S+)\s+(\d+)\s+(\S+)\s+(\w+\s+\w+\s+\d+\s+[\d:]+\s+\d+)\s+(.*)$/;

export class PsTable implements ProcessTable {
  private rows = new Map<number, ProcessEntry & Reading>();

  list(): Promise<ProcessEntry[]> {
    const args = ["-A", ...COLUMNS.flatMap((column) => ["-o", `${column}=`])];
    return new Promise((resolve) => {
      execFile("/bin/ps", args, { env: { LC_ALL: "C" }, maxBuffer: 64 * 1024 ** 2 }, (error, output) => {
        // A Ctrl-C reaches `ps` too. The last table then stands.
        if (!error) this.rows = new Map(parsePs(output).map((row) => [row.pid, row]));
        resolve([...this.rows.values()]);
      });
    });
  }

  read(pid: number): Reading | null {
    const row = this.rows.get(pid);
    return row ? { name: row.name, resident: row.resident, peak: null, running: row.running, waiting: null } : null;
  }

  async readSharedPages(): Promise<null> {
    return null;
  }

  inherits(): boolean {
    return false;
  }
}

export function parsePs(output: string): (ProcessEntry & Reading)[] {
  return output.split("\n").flatMap((line) => {
    const [, pid, parentPid, state, kibibytes, time = "", birth = "", command = ""] = ROW.exec(line) ?? [];
    if (!state || state.startsWith("Z")) return [];
    const usage = { resident: Number(kibibytes) * 1024, peak: null, running: parseTime(time), waiting: null };
    return { pid: Number(pid), parentPid: Number(parentPid), birth, name: baseName(command), ...usage };
  });
}

/** `[[days-]hours:]minutes:seconds`. */
function parseTime(text: string): number {
  const [seconds = 0, minutes = 0, hours = 0, days = 0] = text.split(/[-:]/).map(Number).reverse();
  return seconds + 60 * (minutes + 60 * (hours + 24 * days));
}

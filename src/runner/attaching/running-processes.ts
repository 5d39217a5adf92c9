// The machine's processes with their command lines, for choosing one to attach to.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { promisify } from "node:util";
import { baseName } from "../../core/wording/units";
import { splitArguments } from "../launch-configuration";
import { errorCode } from "../store/file-errors";

const PYTHON_NAME = /^python[\d.]*[dtw]*(\.exe)?$/i;
const PYTHON_LIBRARY = /\/.*\/libpython(3\.\d+t?)[^/\n]*\.so/;

export interface RunningProcess {
  pid: number;
  parentPid: number;
  /** Null where the system does not say. */
  owner: { uid: number; gid: number } | null;
  /** Null where the system does not let us see it. */
  executable: string | null;
  words: string[];
  resident: number;
  isStopped: boolean;
  /** The process that is debugging it, or 0. */
  tracerPid: number;
}

export function listProcesses(): Promise<RunningProcess[]> {
  if (process.platform === "linux") return Promise.resolve(readdirSync("/proc").flatMap(fromProc));
  return process.platform === "win32" ? fromPowerShell() : fromPs();
}

/** The Python that it runs, or for a program that embeds one, the Python beside its library. */
export function pythonOf({ pid, executable }: RunningProcess): string | null {
  if (executable === null || PYTHON_NAME.test(baseName(executable))) return executable;
  const [library, version] = PYTHON_LIBRARY.exec(readProc(pid, "maps")) ?? [];
  return library ? library.replace(/\/lib(64)?\/([^/]+-linux-[^/]+\/)?[^/]+$/, `/bin/python${version}`) : null;
}

/** Empty for a process that has gone, and where there is no /proc. */
export function readProc(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}

export function readProcLink(pid: number | "self", name: string): string | null {
  try {
    return readlinkSync(`/proc/${pid}/${name}`);
  } catch (error) {
    // A thread of the kernel has no executable.
    return errorCode(error) === "ENOENT" ? "" : null;
  }
}

function fromProc(name: string): RunningProcess[] {
  const pid = Number(name);
  const status = Number.isInteger(pid) ? readProc(pid, "status") : "";
  const field = (label: string) => new RegExp(`^${label}:\\s*(.*)$`, "m").exec(status)?.[1] ?? "";
  const effective = (label: string) => Number(field(label).split("\t")[1]);
  if (!status || /^[ZX]/.test(field("State"))) return [];
  return [
    {
      pid,
      parentPid: Number(field("PPid")),
      owner: { uid: effective("Uid"), gid: effective("Gid") },
      executable: readProcLink(pid, "exe")?.replace(/ \(deleted\)$/, "") ?? null,
      words: readProc(pid, "cmdline")
        .replace(/[\0 ]+$/, "")
        .split("\0"),
      resident: (Number.parseInt(field("VmRSS"), 10) || 0) * 1024,
      isStopped: field("State").startsWith("T"),
      tracerPid: Number(field("TracerPid")),
    },
  ];
}

async function output(program: string, args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { maxBuffer: 64 * 1024 ** 2, windowsHide: true })).stdout;
}

/** Two tables, since only the last column may hold spaces. */
async function fromPs(): Promise<RunningProcess[]> {
  const table = async (columns: string[]) => {
    const lines = await output("/bin/ps", ["-Aww", ...columns.flatMap((column) => ["-o", `${column}=`])]);
    return lines.split("\n").map((line) => line.trim().split(/ +/));
  };
  const words = new Map((await table(["pid", "args"])).map(([pid, ...rest]) => [pid, rest]));
  const rows = await table(["pid", "ppid", "uid", "gid", "state", "rss", "comm"]);
  return rows.flatMap(([pid, parentPid, uid, gid, state, kibibytes, ...executable]) => {
    if (!state || state.startsWith("Z")) return [];
    return {
      pid: Number(pid),
      parentPid: Number(parentPid),
      owner: { uid: Number(uid), gid: Number(gid) },
      executable: executable.join(" "),
      words: words.get(pid) ?? [],
      resident: Number(kibibytes) * 1024,
      isStopped: state.startsWith("T"),
      tracerPid: 0,
    };
  });
}

/** Windows shows a user the executables of that user's own processes only. */
async function fromPowerShell(): Promise<RunningProcess[]> {
  const columns = "ProcessId, ParentProcessId, ExecutablePath, CommandLine, WorkingSetSize";
  const script = `[Console]::OutputEncoding = [Text.UTF8Encoding]::new(); Get-CimInstance Win32_Process | Select-Object ${columns} | ConvertTo-Json -Compress`;
  const rows: Record<string, string | null>[] = JSON.parse(
    await output("powershell.exe", ["-NoProfile", "-NonInteractive", "-Command", script]),
  );
  return rows.map((row) => ({
    pid: Number(row.ProcessId),
    parentPid: Number(row.ParentProcessId),
    owner: null,
    executable: row.ExecutablePath ?? null,
    words: splitArguments(row.CommandLine ?? ""),
    resident: Number(row.WorkingSetSize),
    isStopped: false,
    tracerPid: 0,
  }));
}

// Which processes can be attached to, and what stands in the way of one. Nothing here touches a process.
import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import type { Command } from "../../core/model/run";
import { UserError } from "../../core/user-error";
import { baseName } from "../../core/wording/units";
import { CONFIG_VARIABLE, type Environment, environmentWith } from "../python/environment";
import { describeInterpreter, findExecutable } from "../python/interpreter";
import type { Python } from "../python/program";
import { nameIn, programIn } from "./command-line";
import { listProcesses, pythonOf, type RunningProcess, readProc, readProcLink } from "./running-processes";

/** Those without which its interpreter may not start, or would allocate otherwise. */
const INTERPRETER_VARIABLES = ["LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONHOME", "PYTHONMALLOC", "PYTHONDEVMODE"];
/** They wait on a pipe for the whole of the program's life. */
const BOOKKEEPER = /multiprocessing\.(resource_tracker|forkserver)|loky\.backend\.resource_tracker/;

export interface PythonProcess {
  pid: number;
  parentPid: number;
  /** Such as `server.py` or `gunicorn`. */
  name: string;
  commandLine: string;
  /** Bytes. */
  resident: number;
  /** The Python processes that it has started, and theirs. */
  workers: number[];
}

export interface Target {
  process: PythonProcess;
  python: Python;
  command: Command;
}

export function cannotAttach(pid: number, reason: string): UserError {
  return new UserError(`Cannot attach to process ${pid}: ${reason}.`);
}

/** The user's own, the newest first, each followed by its workers. */
export async function listPythonProcesses(): Promise<PythonProcess[]> {
  const all = await listProcesses();
  const own = all.filter((each) => isOwn(each) && pythonOf(each) && !isBookkeeper(each, all));
  const described = new Map(own.map((each) => [each.pid, describe(each, all)]));
  const workers = new Set([...described.values()].flatMap((each) => each.workers));
  const roots = [...described.values()].filter(({ pid }) => !workers.has(pid)).sort((a, b) => b.pid - a.pid);
  return roots.flatMap((root) => [root, ...root.workers.flatMap((pid) => described.get(pid) ?? [])]);
}

/** Throws UserError. */
export async function findTarget(pid: number, distFolder: string): Promise<Target> {
  const all = await listProcesses();
  const found = all.find((each) => each.pid === pid);
  const obstacle = obstacleOf(found);
  const named = found && pythonOf(found);
  if (obstacle || !found || !named) throw cannotAttach(pid, obstacle ?? "it has ended");

  const env = interpreterEnvironment(pid, found);
  const cwd = readProcLink(pid, "cwd") || process.cwd();
  const executable = findExecutable(named, cwd, env);
  if (!executable) throw cannotAttach(pid, `its interpreter, ${named}, is no longer there; restart the program`);
  const owner = isOwn(found) ? undefined : (found.owner ?? undefined);
  const target = { python: executable, distFolder, cwd: resolve("/"), env, owner };
  const interpreter = await describeInterpreter(target).catch((error: Error) => {
    // Its advice is to name another interpreter.
    throw cannotAttach(pid, error.message.replace(/; name .*$/s, "; Leakline needs CPython 3.8 or later"));
  });
  return { process: describe(found, all), python: { target, interpreter }, command: commandOf(found, executable, cwd) };
}

/** As a clause about the process, with its cure. */
export function obstacleOf(found: RunningProcess | undefined): string | null {
  if (!found) return "there is no such process; it may have ended";
  const { pid, executable, tracerPid } = found;
  if (executable === null || !(isOwn(found) || process.geteuid?.() === 0)) {
    return "it belongs to another account, or has changed its own; run Leakline as root";
  }
  if (!pythonOf(found)) return `it is ${baseName(executable) || "part of the kernel"}, not Python`;
  if (found.isStopped) return `it is stopped; let it go on with \`kill -CONT ${pid}\`, then attach`;
  if (tracerPid) return `process ${tracerPid} is debugging or tracing it; end that first`;
  if (readProcLink(pid, "ns/pid") !== readProcLink("self", "ns/pid")) {
    return "it is in a container; run Leakline inside that container";
  }
  if (CONFIG_VARIABLE in environmentOf(pid)) return "Leakline started it, and is recording it already";
  return null;
}

/** A service may have a file system of its own, such as systemd's PrivateTmp gives it. */
export function canSee(pid: number, path: string): boolean {
  return process.platform !== "linux" || existsSync(`/proc/${pid}/root${path}`);
}

function isOwn({ owner }: RunningProcess): boolean {
  return owner === null || owner.uid === process.geteuid?.();
}

/** A fork server's children have its command line, and are workers. */
function isBookkeeper({ words, parentPid }: RunningProcess, all: RunningProcess[]): boolean {
  const line = words.join(" ");
  return BOOKKEEPER.test(line) && all.find(({ pid }) => pid === parentPid)?.words.join(" ") !== line;
}

function describe(found: RunningProcess, all: RunningProcess[]): PythonProcess {
  const { pid, parentPid, words, resident } = found;
  const family = new Set([found]);
  for (const member of family) for (const each of all) if (each.parentPid === member.pid) family.add(each);
  const workers = [...family].slice(1).filter((each) => pythonOf(each) && !isBookkeeper(each, all));
  const commandLine = words.join(" ");
  return { pid, parentPid, name: nameIn(words), commandLine, resident, workers: workers.map((each) => each.pid) };
}

function environmentOf(pid: number): Environment {
  const entries = readProc(pid, "environ").split("\0");
  return Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/s, 2)));
}

/** Another account's interpreter sees nothing of ours. */
function interpreterEnvironment(pid: number, found: RunningProcess): Environment {
  const theirs = environmentOf(pid);
  const changes = Object.fromEntries(INTERPRETER_VARIABLES.map((name) => [name, theirs[name] ?? null]));
  return environmentWith({ ...changes, PYTHONPATH: null }, isOwn(found) ? process.env : {});
}

/** The first word names the virtual environment, which the executable does not. */
function commandOf({ words }: RunningProcess, executable: string, cwd: string): Command {
  const program = programIn(words);
  const [first = "", ...args] = words;
  if (!program) return { python: first, script: null, module: null, args, cwd };
  const python = isAbsolute(first) || /[\\/]/.test(first) ? resolve(cwd, first) : executable;
  return { ...program, python, script: program.script && resolve(cwd, program.script), cwd };
}

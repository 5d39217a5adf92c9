// Node changes some of what it inherits from the shell. The program must get it as a plain `python` would.
import { lstatSync, readdirSync, readlinkSync } from "node:fs";
import { basename } from "node:path";

interface Descriptor {
  number: number;
  target: string;
  /** Tells reading from writing. */
  mode: number;
}

/**
 * The descriptors above 2 that the shell opened, as with `3<data` or `<(command)`. Node closes them on exec.
 * Linux only, and to be asked before this process opens anything.
 */
export function inheritedDescriptors(): number[] {
  if (process.platform !== "linux") return [];
  const all = listDescriptors().flatMap((number) => describe(number) ?? []);
  // Node's own are event descriptors, and pipes of which it holds both ends.
  const isNodes = ({ target, mode }: Descriptor) =>
    target.startsWith("anon_inode:") ||
    (target.startsWith("pipe:") && all.some((other) => other.target === target && other.mode !== mode));
  return all.filter((descriptor) => !isNodes(descriptor)).map((descriptor) => descriptor.number);
}

/**
 * Node resets an ignored SIGHUP before any of our code runs, so `nohup leakline run` would lose the job with its
 * terminal. The shell leaves the command that it started in `_`; if that is nohup, the program goes through it too.
 */
export function keepNohup<Command extends { executable: string; args: string[] }>(command: Command): Command {
  const starter = process.env._;
  if (!starter || basename(starter) !== "nohup") return command;
  return { ...command, executable: starter, args: [command.executable, ...command.args] };
}

function listDescriptors(): number[] {
  try {
    return readdirSync("/proc/self/fd")
      .map(Number)
      .filter((descriptor) => descriptor > 2);
  } catch {
    return [];
  }
}

/** Null for the descriptor that listed the folder, which is closed by now. */
function describe(number: number): Descriptor | null {
  const link = `/proc/self/fd/${number}`;
  try {
    return { number, target: readlinkSync(link), mode: lstatSync(link).mode };
  } catch {
    return null;
  }
}

// Makes the runner transparent to signals: each reaches the program once, and the runner ends as the program did.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import type { ExitStatus } from "../runner/processes/child";
import { sendSignal } from "../runner/processes/end-tree";
import type { Recording } from "../runner/service/record";

const WINDOWS = process.platform === "win32";
/** Batch schedulers warn of a time limit with SIGUSR1, on which Node would otherwise open its inspector. */
const RELAYED: NodeJS.Signals[] = WINDOWS
  ? ["SIGINT", "SIGBREAK"]
  : ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGALRM"];
/** Half of what `docker stop` allows before it kills. */
const INSPECTION_BEFORE_TERM_MS = 5000;

/** One that memray records cannot be inspected. */
type Program = Pick<Recording, "pid"> & Partial<Pick<Recording, "inspect">>;

/**
 * Passes on the signals that are sent to the runner alone. One sent to the process group, as Ctrl-C is, has reached
 * the program already. Node does not say which kind it got, so an idle `cat` in the group stands witness: it dies
 * of the group's signals only. Returns how to stop.
 */
export function relaySignals(program: () => Program | undefined): () => void {
  // A Windows console always tells all its processes.
  let witness = WINDOWS ? null : new Witness();
  let verdict: Promise<boolean> | null = null;
  /** Sends the SIGTERM that is held back, if one is. */
  let release: (() => void) | null = null;

  /** SIGTERM ends a program with no chance to look for holders, so that comes first. */
  function terminate({ pid, inspect }: Program): void {
    const send = () => {
      if (release !== send) return;
      release = null;
      sendSignal(pid, "SIGTERM");
    };
    release = send;
    setTimeout(send, INSPECTION_BEFORE_TERM_MS).unref();
    Promise.resolve(inspect?.()).then(send, send);
  }

  async function relay(signal: NodeJS.Signals): Promise<void> {
    if (!witness) return;
    // Signals that come in a burst were sent before the next witness began, so they share this one's verdict.
    if (!verdict) {
      const questioned = witness;
      witness = new Witness();
      verdict = questioned.wasSignalled(signal).finally(() => {
        verdict = null;
      });
    }
    const hasArrived = await verdict;
    const isImpatient = release !== null;
    release?.();
    const recording = program();
    if (hasArrived || !recording) return;
    if (signal === "SIGTERM" && !isImpatient) terminate(recording);
    else sendSignal(recording.pid, signal);
  }

  for (const signal of RELAYED) process.on(signal, relay);
  return () => {
    for (const signal of RELAYED) process.off(signal, relay);
    witness?.dismiss();
  };
}

class Witness {
  private readonly process = spawn("cat", { cwd: "/", stdio: ["pipe", "ignore", "ignore"] });
  /** Null where there is no `cat`. */
  private readonly signalled = new Promise<boolean | null>((resolve) => {
    this.process.once("exit", (_code, signal) => resolve(signal !== null)).on("error", () => resolve(null));
  });

  async wasSignalled(signal: NodeJS.Signals): Promise<boolean> {
    this.dismiss();
    return (await this.signalled) ?? (signal === "SIGINT" || signal === "SIGQUIT");
  }

  dismiss(): void {
    this.process.stdin?.destroy();
  }
}

/** Dies of the program's signal rather than exit with 128 plus its number: a shell stops its script only for that. */
export function endAs({ code, signal }: ExitStatus): never {
  if (signal === null) process.exit(code ?? 1);
  const name = signal as NodeJS.Signals;
  try {
    // No file can be made there, so a core dump of ours cannot replace the program's.
    if (process.platform === "linux") process.chdir("/proc");
    // Node ignores or handles some signals itself. Removing the last listener restores the default action.
    if (name !== "SIGKILL") process.on(name, () => {}).removeAllListeners(name);
    process.kill(process.pid, name);
  } catch {
    // The status below says the same.
  }
  process.exit(128 + constants.signals[name]);
}

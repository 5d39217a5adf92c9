// Records a Python that is running already, and leaves it running. Nothing here analyses.
import { tmpdir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../core/user-error";
import type { AttachRequest } from "../../protocol/attach";
import { BLOCKED, deliver, describeFailure, PROMPT_SECONDS, WAKE_SECONDS } from "../attaching/delivery";
import type { Invitation } from "../attaching/invitation";
import { listProcesses } from "../attaching/running-processes";
import { cannotAttach, canSee, findTarget, obstacleOf, type PythonProcess } from "../attaching/target";
import { prepareVisit, superviseVisit, tracemallocWarning, type Visit, type VisitOptions } from "../attaching/visit";
import type { Python } from "../python/program";
import type { Recording } from "./record";

export { listPythonProcesses, type PythonProcess } from "../attaching/target";

const WORKERS_AT_ONCE = 4;
/** The time that was asked for begins once the workers record, or have had this long to. */
const WORKERS_START_MS = 3000;
const UNMAP_LIMITS = { answerMs: 10_000 };
const BEGAN_LATE =
  "Leakline attached to the running program. Memory from before then has no line, and shows only among the largest holders. Its release is not seen, so a cache that was already full can look like a leak until it has replaced every entry.";

export interface AttachOptions extends VisitOptions {
  /** Gives up before the recording has begun. */
  signal?: AbortSignal;
  /** Settings for the helper's debugger. */
  debugger?: object;
}

export interface Attachment extends Recording {
  process: PythonProcess;
}

/** It touches nothing. The warning must be accepted, by choosing the tracemalloc engine. Throws UserError. */
export async function examineTarget(
  pid: number,
  distFolder: string,
): Promise<{ process: PythonProcess; warning: string | null }> {
  const { process, python } = await findTarget(pid, distFolder);
  return { process, warning: await tracemallocWarning(python) };
}

/** Settles once the process is being recorded. The recording's `cancel` detaches. Throws UserError. */
export async function attach(request: AttachRequest, options: AttachOptions): Promise<Attachment> {
  const { pid, workers: takesWorkers = false, seconds } = request;
  const { process, python, command } = await findTarget(pid, options.distFolder);
  const engine = request.engine === "tracemalloc" ? request.engine : "tracer";
  const warning = engine === "tracer" && (await tracemallocWarning(python));
  if (warning) throw new UserError(`${warning} To accept that, choose the tracemalloc engine.`);

  const settings = { debugger: options.debugger };
  const visit = await prepareVisit(
    python,
    { ...request, engine, command, followsForks: takesWorkers, settings },
    options,
  );
  const entrance = { visit, python, distFolder: options.distFolder };
  try {
    const refusal = await enter(entrance, pid, visit.invite(), WAKE_SECONDS, options.signal);
    if (refusal) throw cannotAttach(pid, options.signal?.aborted ? "you cancelled it" : refusal);
  } catch (error) {
    visit.abandon();
    throw error;
  }
  visit.journal.append([{ type: "note", text: BEGAN_LATE }]);

  const ending = new AbortController();
  const workers = enterWorkers(entrance, pid, takesWorkers ? process.workers : [], ending.signal);
  const beforeEnd = () => {
    ending.abort();
    return workers.answered;
  };
  const timeUp = new AbortController();
  const supervision = superviseVisit(visit, pid, { signal: timeUp.signal, beforeEnd, onNotice: options.onNotice });
  if (seconds !== undefined) void workers.settled.then(() => setTimeout(() => timeUp.abort(), seconds * 1000).unref());
  return { ...supervision, pid, process, runFile: visit.runFile, control: visit.control };
}

interface Entrance {
  visit: Visit;
  python: Python;
  distFolder: string;
}

/** Gives why the process is not being recorded, as a clause about it. */
async function enter(
  { visit, python, distFolder }: Entrance,
  pid: number,
  invitation: Invitation,
  wakeSeconds: number,
  signal?: AbortSignal,
  onSent = () => {},
): Promise<string | null> {
  if (!canSee(pid, distFolder)) return `it cannot see ${distFolder}; install Leakline in a folder that it can`;
  if (!canSee(pid, visit.spool.folder)) return `it has a ${tmpdir()} of its own; set TMPDIR to a folder that both see`;
  const delivery = await deliver(pid, python, invitation, visit.control.folder);
  onSent();
  if (delivery.outcome === "sent") await invitation.isClaimed(pid, wakeSeconds - PROMPT_SECONDS, signal);
  const answer = await invitation.answerOf(pid);
  if (answer.kind === "refused") return answer.reason;
  if (answer.kind === "ended") return "it has ended";
  if (answer.kind === "silent") return delivery.outcome === "sent" ? BLOCKED : describeFailure(delivery);
  if (delivery.outcome === "sent" && delivery.page) {
    await visit.control.request(pid, { command: "unmap", ...delivery.page }, UNMAP_LIMITS).catch(() => {});
  }
  return null;
}

/** An idle worker joins when it wakes, at any time before `signal`. */
function enterWorkers(entrance: Entrance, mainPid: number, pids: number[], signal: AbortSignal) {
  const { visit } = entrance;
  const invitation = visit.invite({ mainPid });
  const waiting = [...pids];
  const answers: Promise<void>[] = [];

  async function enterOne(pid: number, onSent: () => void): Promise<void> {
    const obstacle = obstacleOf((await listProcesses()).find((each) => each.pid === pid));
    const refusal = obstacle ?? (await enter(entrance, pid, invitation, Number.POSITIVE_INFINITY, signal, onSent));
    if (refusal === null) return;
    const reason = refusal === BLOCKED ? "it ran no Python code meanwhile" : refusal;
    visit.journal.append([{ type: "note", text: `Worker ${pid} was not recorded: ${reason}.` }]);
  }

  async function sendInTurn(): Promise<void> {
    for (let pid = waiting.shift(); pid !== undefined && !signal.aborted; pid = waiting.shift()) {
      await new Promise<void>((sent) => answers.push(enterOne(pid, sent).finally(sent)));
    }
  }

  const sent = Promise.all(Array.from({ length: WORKERS_AT_ONCE }, sendInTurn));
  const answered = sent.then(() => Promise.allSettled(answers));
  const settled = sent.then(() => Promise.race([answered, sleep(WORKERS_START_MS, null, { ref: false })]));
  return { settled, answered };
}

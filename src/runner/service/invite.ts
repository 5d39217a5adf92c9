// Records a running Python that will execute code for us, as a notebook's kernel does.
import type { Command } from "../../core/model/run";
import { UserError } from "../../core/user-error";
import {
  prepareVisit,
  superviseVisit,
  tracemallocWarning,
  type VisitOptions,
  type VisitRequest,
  type VisitWatch,
} from "../attaching/visit";
import { environmentWith } from "../python/environment";
import { describeInterpreter, locatePython } from "../python/interpreter";
import type { Recording } from "./record";

export interface InviteRequest extends Omit<VisitRequest, "command" | "followsForks"> {
  /** The program's `sys.executable`. */
  python: string;
  cwd: string;
  command?: Command;
  /** By default they are recorded too. */
  followsForks?: boolean;
}

export interface OpenInvitation {
  /** One Python statement. It binds no name, prints nothing and raises nothing. */
  code: string;
  /** To show before the code is run, where only tracemalloc can record. */
  warning: string | null;
  /** Once the code has run. Its `cancel` ends the recording and leaves the program running. Throws UserError. */
  accepted(): Promise<Recording>;
  /** In place of `accepted`. The code does nothing from then on. */
  withdraw(): void;
}

/** Throws UserError. */
export async function invite(request: InviteRequest, options: VisitOptions & VisitWatch): Promise<OpenInvitation> {
  const { cwd, command = null, followsForks = true } = request;
  const env = environmentWith();
  const target = { python: locatePython(request.python, cwd, env), distFolder: options.distFolder, cwd, env };
  const python = { target, interpreter: await describeInterpreter(target) };
  const warning = request.engine === "tracemalloc" ? null : await tracemallocWarning(python);
  const visit = await prepareVisit(python, { ...request, command, followsForks }, options);
  const invitation = visit.invite();
  return {
    code: invitation.code,
    warning,
    withdraw: visit.abandon,
    async accepted() {
      const pid = invitation.claimant;
      const answer = pid === null ? null : await invitation.answerOf(pid);
      if (pid !== null && answer?.kind === "accepted") {
        return { ...superviseVisit(visit, pid, options), pid, runFile: visit.runFile, control: visit.control };
      }
      visit.abandon();
      const unreached = "it cannot reach Leakline's files, as on another machine or in a container";
      const reason = answer?.kind === "refused" ? answer.reason : answer ? "it has ended" : unreached;
      throw new UserError(`Cannot record the program: ${reason}.`);
    },
  };
}

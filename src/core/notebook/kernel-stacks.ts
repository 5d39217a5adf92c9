// What IPython allocates for itself: its history, the text of outputs, messages. None of it is the notebook's doing.
import type { Finding } from "../model/report";
import type { Run } from "../model/run";
import { type Frame, NO_STACK } from "../model/stacks";

const KERNELS_FILE = /[\\/](IPython|ipykernel|ipykernel_launcher\.py)([\\/]|$)/;

/** ipykernel wraps the body of every thread, the user's too. */
const isKernels = (frame: Frame) => KERNELS_FILE.test(frame.file) && frame.function !== "run_closure";
/** `%timeit` and `%prun` run the user's statements under names of their own. */
const isUsers = ({ isUser, file, function: name }: Frame) =>
  isUser || file === "<magic-timeit>" || (file === "<string>" && name === "<module>");

/** For each stack, 1 where the kernel's code lies beneath all of the user's, as it does under `print`. */
export function kernelStacks({ notebook, stacks }: Run): Uint8Array {
  const marks = new Uint8Array(stacks.size);
  if (!notebook) return marks;
  const roles = new Map(stacks.frames.map((frame) => [frame, isUsers(frame) ? 0 : isKernels(frame) ? 1 : null]));
  for (let stack = NO_STACK + 1; stack < stacks.size; stack++) {
    marks[stack] = roles.get(stacks.innermost(stack) as Frame) ?? (marks[stacks.parentOf(stack)] as number);
  }
  return marks;
}

/** Whether a holder's path begins in IPython, or in a library that it brings along. */
export function isKernelsVariable(path: string): boolean {
  return /^(IPython|ipykernel|get_ipython|exit|quit|In|_ih|linecache|traitlets|jupyter_client|zmq|jedi|parso|debugpy)\b/.test(
    path,
  );
}

/** The imports of the kernel's start, or what the user's line made and only IPython's history keeps, such as printed text. */
export function isKernelsFinding({ notebook }: Run, { heldBy, reason, userSite }: Finding): boolean {
  const isHistory = heldBy !== null && isKernelsVariable(heldBy) && /\b(HistoryManager|history_manager)\b/.test(heldBy);
  return notebook !== undefined && (isHistory || (reason === "import" && userSite === null));
}

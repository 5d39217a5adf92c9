// Runs a notebook from top to bottom. The program is a real kernel, and a client beside it sends the cells.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../core/user-error";
import type { Launch } from "../launch";
import {
  type ChildConsole,
  type ExitStatus,
  type Invocation,
  type StartedProgram,
  startChild,
} from "../processes/child";
import { CONFIG_VARIABLE } from "../python/environment";
import { writeCellList } from "./cell-list";

/** Sockets in a private folder open no port. Windows has none. */
const USES_PORTS = process.platform === "win32";
/** All cells ran, one failed, or Ctrl+C ended them. */
const CLIENTS_STATUSES = [0, 1, 130];
const CLIENTS_EXIT_MS = 10_000;

export interface KernelRun {
  invocation: Invocation;
  /** The program ends as the kernel does, or else as its cells did. */
  sendCells(kernel: StartedProgram, console: ChildConsole | { kind: "terminal" }): StartedProgram;
}

/** Null where the program is no notebook. */
export function prepareKernelRun({ program, invocation, control }: Launch): KernelRun | null {
  if (!program.notebook || !program.python) return null;
  const [{ file, cells, order }, { target }] = [program.notebook, program.python];
  const settings = JSON.parse(invocation.env[CONFIG_VARIABLE] as string);
  if (settings.debugger) throw new UserError(`${file} is a notebook, which cannot be debugged; profile it instead.`);
  const folder = join(control.folder, "kernel");
  const [connection, copy, plan] = [join(folder, "connection.json"), join(folder, "cells.json"), join(folder, "plan")];
  mkdirSync(folder);
  writeCellList(
    copy,
    cells.map((cell, at) => ({ ...cell, handle: `${at + 1}`, mustSucceed: !cell.tags.includes("raises-exception") })),
  );
  writeFileSync(plan, JSON.stringify({ file, connection, copy, order }));
  const args = [
    ...invocation.args.slice(0, -program.args.length),
    ...["-m", "ipykernel_launcher", "-f", connection, "--HistoryManager.hist_file=:memory:"],
    // What the cells print goes straight to the kernel's own streams.
    ...["--IPKernelApp.quiet=False", "--IPKernelApp.capture_fd_output=False", "--InteractiveShell.colors=nocolor"],
    ...(USES_PORTS ? [] : ["--transport=ipc", `--ip=${join(folder, "s")}`]),
  ];
  const config = { ...settings, notebook: { file, copy } };
  const env = {
    PYDEVD_DISABLE_FILE_VALIDATION: "1",
    ...invocation.env,
    // The kernel then ends with this process. On Windows it would take a handle.
    ...(!USES_PORTS && { JPY_PARENT_PID: `${process.pid}` }),
    [CONFIG_VARIABLE]: JSON.stringify(config),
  };
  const script = join(target.distFolder, "helper", "notebook_client.py");
  const client = { executable: target.python, args: [script, plan], cwd: folder, env: target.env };
  return {
    // As in Jupyter, cells run in the notebook's folder.
    invocation: { ...invocation, args, cwd: dirname(file), env },
    sendCells: (kernel, console) => ({
      pid: kernel.pid,
      exited: statusOf(
        kernel,
        startChild(client, console.kind === "terminal" ? { kind: "pipe", onOutput() {} } : console),
      ),
    }),
  };
}

async function statusOf(kernel: StartedProgram, client: StartedProgram): Promise<ExitStatus> {
  let isOver = false;
  const sent = client.exited.then(({ code }) => {
    // With any other status it has not shut the kernel down.
    if (!isOver && !CLIENTS_STATUSES.includes(code ?? -1)) process.kill(kernel.pid, "SIGTERM");
    return code;
  });
  const status = await kernel.exited.finally(() => (isOver = true));
  const code = await Promise.race([
    sent,
    sleep(status.code === 0 ? CLIENTS_EXIT_MS : 0, "waits" as const, { ref: false }),
  ]);
  // The kernel has ended in the middle of a cell.
  if (code === "waits") process.kill(client.pid, "SIGKILL");
  return status.code === 0 && typeof code === "number" ? { code, signal: null } : status;
}

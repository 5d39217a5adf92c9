"""Sends a notebook's cells to the kernel that runner/notebook/kernel-run.ts has started, and then shuts that down.

It runs beside the kernel, unrecorded, with the jupyter_client that ipykernel depends on.
"""

from __future__ import annotations

import json
import os
import re
import signal
import sys
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from queue import Empty
from typing import Any

#: helper/leakline/notebook/attach.py has put it there.
_FOLLOW = "vars(__import__('sys')).pop('leakline_follow_shell', id)(get_ipython())"
_CONTROLS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LAUNCHER = os.getppid()
_INTERRUPTED = 130
_SHUTDOWN_SECONDS = 5


def leave_if_orphaned() -> None:
    if os.getppid() != _LAUNCHER:
        os._exit(1)


def connect(connection: Path) -> Any:
    """The kernel writes that file once its sockets are open."""
    client = import_module("jupyter_client").BlockingKernelClient()
    while True:
        try:
            client.load_connection_info(json.loads(connection.read_text(encoding="utf-8")))
            break
        except (OSError, ValueError):
            leave_if_orphaned()
            time.sleep(0.05)
    client.start_channels(iopub=False, stdin=False, hb=False)
    return client


def execute(client: Any, code: str, cell: str | None = None) -> Any:
    """Code that is no cell's leaves no trace."""
    content = {"code": code, "silent": cell is None, "store_history": cell is not None, "allow_stdin": False}
    request = client.session.msg("execute_request", {**content, "stop_on_error": False}, metadata={"cellId": cell})
    client.shell_channel.send(request)
    while True:
        try:
            return client.get_shell_msg(timeout=1)["content"]
        except Empty:
            leave_if_orphaned()


def run_cells(client: Any, plan: dict[str, Any], interrupts: list[object]) -> int:
    cells = json.loads(Path(plan["copy"]).read_text(encoding="utf-8"))["cells"]
    execute(client, _FOLLOW)
    for index in plan["order"]:
        if interrupts:
            return _INTERRUPTED
        cell = cells[index]
        reply = execute(client, cell["source"], cell["leakline"]["handle"])
        if reply.get("ename") == "KeyboardInterrupt":
            return _INTERRUPTED
        if reply["status"] != "ok" and cell["leakline"]["mustSucceed"]:
            message = (
                f"leakline: Cell {index + 1} of {plan['file']} failed with {reply.get('ename')}, so no later cell was "
                "run; mend it, or tag it raises-exception."
            )
            print(_CONTROLS.sub("", "\n".join([*reply.get("traceback", ()), message])), file=sys.stderr, flush=True)
            return 1
    return 0


def main() -> int:
    interrupts: list[object] = []
    signal.signal(signal.SIGINT, lambda number, _frame: interrupts.append(number))
    plan = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    client = connect(Path(plan["connection"]))
    status = run_cells(client, plan, interrupts)
    client.shutdown()
    with suppress(Empty):
        client.get_control_msg(timeout=_SHUTDOWN_SECONDS)
    return status


try:
    os._exit(main())
except Exception as error:
    print(f"leakline: The cells could not be sent to the kernel: {error!r}", file=sys.stderr, flush=True)
    os._exit(2)

"""Runs a real ipykernel for the stand-in. Each line in is a request, and each line out its reply or a status."""

import json
import sys
import tempfile
from queue import Empty

from jupyter_client import KernelManager


def say(**fields):
    print(json.dumps(fields), flush=True)


def execute(code, cell):
    """Jupyter sends a cell's URI as its id, and keeps no history of an extension's code."""
    content = {"code": code, "silent": False, "store_history": cell is not None, "stop_on_error": False}
    request = client.session.msg("execute_request", content, metadata={"cellId": cell} if cell else {})
    client.shell_channel.send(request)
    while manager.is_alive():
        try:
            reply = client.get_shell_msg(timeout=0.2)
        except Empty:
            continue
        if reply["parent_header"]["msg_id"] == request["header"]["msg_id"]:
            return reply["content"]
    say(status="dead")
    return {"status": "error"}


with tempfile.TemporaryDirectory() as folder:
    manager = KernelManager(transport="ipc", ip=f"{folder}/s", connection_file=f"{folder}/kernel.json")
    manager.start_kernel(stdout=sys.stderr, extra_arguments=["--HistoryManager.hist_file=:memory:"])
    client = manager.client()
    client.start_channels(iopub=False, stdin=False, hb=False)
    for line in sys.stdin:
        request = json.loads(line)
        if request.get("restart"):
            say(status="restarting")
            manager.restart_kernel(now=True)
            say(status="idle")
            say(reply={})
        else:
            say(reply=execute(request["code"], request.get("cell")))
    manager.shutdown_kernel(now=True)

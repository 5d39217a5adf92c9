"""Runs cells in a real kernel, as JupyterLab does. It reads [id, code] pairs, and prints what each cell showed."""

import json
import sys
import tempfile

from jupyter_client import KernelManager


def run(cell, code):
    content = {"code": code, "silent": False, "store_history": True, "stop_on_error": False}
    request = client.session.msg("execute_request", content, metadata={"cellId": cell})
    client.shell_channel.send(request)
    shown = {"text": "", "html": ""}
    while True:
        message = client.get_iopub_msg()
        content = message["content"]
        if message["parent_header"].get("msg_id") != request["header"]["msg_id"]:
            continue
        if content.get("execution_state") == "idle":
            return shown
        data = content.get("data", {})
        shown["text"] += content.get("text", "") + content.get("evalue", "") + data.get("text/plain", "")
        shown["html"] += data.get("text/html", "")


with tempfile.TemporaryDirectory() as folder:
    manager = KernelManager(transport="ipc", ip=f"{folder}/s", connection_file=f"{folder}/kernel.json")
    manager.start_kernel(stdout=sys.stderr, extra_arguments=["--HistoryManager.hist_file=:memory:"])
    try:
        client = manager.client()
        client.start_channels()
        client.wait_for_ready()
        print(json.dumps([run(cell, code) for cell, code in json.load(sys.stdin)]))
    finally:
        manager.shutdown_kernel(now=True)

"""Has the analysis, which is JavaScript, turn a run file into what a cell displays."""

from __future__ import annotations

import gzip
import json
import shutil
import subprocess
import uuid
from base64 import b64encode
from html import escape
from pathlib import Path

from ..user_error import UserError

_IN_NODE = """
const fs = require("fs"), [script, run] = process.argv.slice(1).map((path) => fs.readFileSync(path, "utf8"));
process.stdout.write(new Function(`${script}; return leakline`)().summarise(run));
"""
_IN_PAGE = """<pre id="{id}">{text}</pre><script>(async () => {{
  const unpack = (text) => new Response(new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))])
    .stream().pipeThrough(new DecompressionStream("gzip"))).text();
  const [script, run] = await Promise.all({packed}.map(unpack));
  const summary = new Function(script + "; return leakline")().summarise(run);
  document.getElementById("{id}").prepend(summary);
}})()</script>"""
#: It is saved with the notebook.
_MOST_PACKED_BYTES = 8 << 20


def summary_of(run: Path, folder: Path) -> dict[str, str]:
    """By media type. Node does it where the kernel's machine has one, and otherwise the browser that shows the cell."""
    script = folder / "summary.js"
    where = f"Recorded in {run}. Open it in VS Code, or with `leakline report`."
    try:
        recorded = run.read_bytes()
    except OSError as error:
        raise UserError(f"Cannot read {run}: {error.strerror}; begin again with %leakline start.") from None
    node = shutil.which("node")
    done = node and subprocess.run([node, "-e", _IN_NODE, script, run], stdin=subprocess.DEVNULL, capture_output=True)
    if done and done.returncode == 0:
        return {"text/plain": done.stdout.decode("utf-8", "replace") + where}
    packed = [b64encode(gzip.compress(each)).decode() for each in (script.read_bytes(), recorded)]
    if sum(map(len, packed)) > _MOST_PACKED_BYTES:
        return {"text/plain": f"The run is too long to sum up in this page, and Node 20 or later is not here. {where}"}
    page = _IN_PAGE.format(id=f"leakline-{uuid.uuid4().hex}", text=escape(where), packed=json.dumps(packed))
    return {"text/plain": where, "text/html": page}

"""
Records the workers of a Dask cluster into one run file on the client. In leakline.pyz this is `leakline_dask`.

    sys.path.append("leakline.pyz")
    import leakline_dask

    with leakline_dask.record(client, "workers.leakline"):
        client.gather(client.map(task, items))

Workers need nothing installed: this module travels to them by value, with the archive inside the plugin.
"""

from __future__ import annotations

import io
import os
import sys
import threading
import uuid
import warnings
import zipfile
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

import cloudpickle  # type: ignore[import-not-found, unused-ignore]
from distributed.diagnostics.plugin import WorkerPlugin  # type: ignore[import-not-found, unused-ignore]

__all__ = ["Recording", "record"]

PLUGIN_NAME = "leakline"
#: A worker that is killed, as for lack of memory, loses no more of its recording than this.
FETCH_SECONDS = 1.0

cloudpickle.register_pickle_by_value(sys.modules[__name__])


def record(client: Any, out: str | os.PathLike[str], *, engine: str = "auto", step: str | None = None) -> Recording:
    """
    Starts recording every worker, and those that join later, until `stop` or the end of the `with` block.

    `engine` is "auto", "tracer" or "tracemalloc". `step` is the `FILE:LINE`, on the workers, of the function or loop
    that counts as an iteration.
    """
    return Recording(client, Path(out).absolute(), engine, step)


class Recording:
    def __init__(self, client: Any, path: Path, engine: str, step: str | None) -> None:
        archive = os.path.dirname(os.path.abspath(__file__))
        options, run_file, journal = _import_from(
            os.path.join(archive, "helper"), "leakline_client", "options", "run_file", "journal"
        )
        if client.asynchronous:
            raise ValueError("Leakline needs a synchronous Dask client; make one with Client(address).")
        if engine not in options.ENGINES:
            raise ValueError(f"There is no engine {engine!r}; choose one of {', '.join(options.ENGINES)}.")
        plugin = RecorderPlugin(Path(archive).read_bytes(), engine, options.parse_step(step) if step else None)
        self.path = path
        self._client = client
        self._token = plugin.token
        #: How much of each worker's recording is here, by the name of its file.
        self._offsets: dict[str, int] = {}
        self._stopping = threading.Event()

        script = getattr(sys.modules["__main__"], "__file__", None)
        program = (os.path.abspath(script), None, sys.argv[1:]) if script else (None, "distributed", [])
        release = zipfile.ZipFile(io.BytesIO(plugin.archive)).read("release").decode()
        self._journal = journal.Journal(path, run_file.header(release, *program), warnings.warn)
        try:
            client.register_plugin(plugin, name=PLUGIN_NAME)
        except Exception:
            self._journal.finish(None)
            client.unregister_worker_plugin(PLUGIN_NAME)
            raise
        self._fetcher = threading.Thread(target=self._keep_fetching, name="leakline", daemon=True)
        self._fetcher.start()

    def stop(self) -> Path:
        """Has the workers look for holders, brings the rest of their recordings here, and gives the file."""
        if not self._stopping.is_set():
            self._stopping.set()
            self._fetcher.join()
            ending = None
            try:
                self._client.run(_finish, self._token, on_error="ignore")
                self._fetch()
                self._client.unregister_worker_plugin(PLUGIN_NAME)
                ending = {"code": 0}
            except Exception as error:  # It must not hide the program's own error, which may be why the cluster went.
                warnings.warn(f"Leakline lost the cluster ({error!r}); {self.path} ends early.", stacklevel=2)
            self.path = self._journal.finish(ending)
        return self.path

    def __enter__(self) -> Recording:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _keep_fetching(self) -> None:
        while not self._stopping.wait(FETCH_SECONDS):
            try:
                self._fetch()
            except Exception:  # The offsets stay as they were, so the next fetch makes up for this one.
                continue

    def _fetch(self) -> None:
        more = True
        while more:
            more = False
            replies = self._client.run(_read, self._token, dict(self._offsets), on_error="ignore")
            for name, lines, is_all in filter(None, replies.values()):
                self._journal.append_lines(lines)
                self._offsets[name] = self._offsets.get(name, 0) + len(lines)
                more = more or not is_all
        self._journal.poll()


class RecorderPlugin(WorkerPlugin):  # type: ignore[misc]
    def __init__(self, archive: bytes, engine: str, step: dict[str, Any] | None) -> None:
        self.archive = archive
        self.engine = engine
        self.step = step
        #: Tells this recording from a later one that has taken the plugin's name.
        self.token = uuid.uuid4().hex
        self.attachment: Any = None

    def setup(self, worker: Any) -> None:
        # A loaded tracer records once, so each recording loads a copy of its own.
        package = f"leakline_{self.token}"
        if package in sys.modules:
            return  # Workers that are threads of one process are recorded together, by the first.
        folder = Path(worker.local_directory, package)
        folder.mkdir(mode=0o700)
        zipfile.ZipFile(io.BytesIO(self.archive)).extractall(folder)
        (module,) = _import_from(str(folder / "helper"), package, "attachment")
        self.attachment = module.Attachment(folder, self.engine, self.step)

    def teardown(self, worker: Any) -> None:
        if self.attachment is not None:
            self.attachment.discard()


def _attachment(worker: Any, token: str) -> Any:
    plugin = worker.plugins.get(PLUGIN_NAME)
    return plugin.attachment if plugin is not None and plugin.token == token else None


def _read(token: str, offsets: dict[str, int], dask_worker: Any) -> tuple[str, bytes, bool] | None:
    attachment = _attachment(dask_worker, token)
    return attachment and (attachment.name, *attachment.read(offsets.get(attachment.name, 0)))


def _finish(token: str, dask_worker: Any) -> None:
    attachment = _attachment(dask_worker, token)
    if attachment is not None:
        attachment.finish()


def _import_from(folder: str, package: str, *names: str) -> list[Any]:
    """Modules of `leakline.standalone`, under another package name and with no change to `sys.path`."""
    if package not in sys.modules:
        sys.modules[package] = module_from_spec(ModuleSpec(package, None, is_package=True))
        sys.modules[package].__path__ = [os.path.join(folder, "leakline")]
    return [import_module(f"{package}.standalone.{name}") for name in names]

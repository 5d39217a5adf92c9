from __future__ import annotations

import atexit
import sys
from _tracemalloc import get_traceback_limit, is_tracing
from _tracemalloc import start as start_tracemalloc
from _tracemalloc import stop as stop_tracemalloc
from ctypes import PYFUNCTYPE, c_char_p, c_size_t, create_string_buffer, py_object, pythonapi
from os import fsencode
from struct import pack
from time import monotonic, sleep

from ..json_text import encode_json
from ..native.native_sampler import NativeSampler
from .ctypes_calls import redirect_ctypes_functions
from .engine import Changes, Engine, Outlet
from .tracer_library import Buffer, Destination, shared_library
from .tracer_support import TracerUnavailable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Collection, Container, Sequence

# ctypes.string_at would do, but it raises an audit event and stops at 2 GiB.
_bytes_at = PYFUNCTYPE(py_object, c_size_t, c_size_t)(("PyBytes_FromStringAndSize", pythonapi))
_RELEASE_SECONDS = 2


class TracerEngine(Engine):
    """The C tracer. A process can have one at a time, and a second only after a guest."""

    name = "tracer"
    _watches_exit = False

    def __init__(self, own_packages: Sequence[str] = (), is_guest: bool = False) -> None:
        """`own_packages` are parts of paths that make an installed file the user's."""
        if is_tracing() and len(sys._current_frames()) > 1:
            raise TracerUnavailable("The program already runs tracemalloc, and stopping it would remove the tracer.")
        self.library = shared_library()
        self._is_guest = is_guest
        self._late_hooks = self.library.prepare_late() if is_guest else {}
        if is_guest and not self._release():
            raise TracerUnavailable("A thread has not yet left the tracer since the last recording.")
        self.traces_native = self.library.traces_native()
        # Only the hooks on the C library keep the unwinder out of the loader's lock.
        self.native_sampler = NativeSampler(self.library.function) if self.traces_native else None
        parts = [part.encode("utf-8", "surrogatepass") for part in own_packages]
        self._own_packages = (c_char_p * (len(parts) + 1))(*parts)
        self.library.keep("packages", self._own_packages)

    def start(self) -> None:
        # Stopping tracemalloc puts back the allocators that it found, so with `-X tracemalloc` we must go underneath.
        frame_limit = get_traceback_limit() if is_tracing() else 0
        if frame_limit:
            stop_tracemalloc()
        self.library.start(self._own_packages)
        if frame_limit:
            start_tracemalloc(frame_limit)
        redirect_ctypes_functions(self._late_hooks)
        if not TracerEngine._watches_exit:
            TracerEngine._watches_exit = True
            atexit.register(self.library.before_exit)

    def stop(self) -> None:
        self.library.stop()
        if self._is_guest:
            redirect_ctypes_functions({hook: original for original, hook in self._late_hooks.items()})
            self._release()

    def _release(self) -> bool:
        deadline = monotonic() + _RELEASE_SECONDS
        while not self.library.release():
            if monotonic() > deadline:
                return False
            sleep(0.001)
        return True

    def record_peaks_to(self, outlet: Outlet) -> None:
        texts = encode_json(outlet.key), encode_json(outlet.folder), outlet.opening
        destination = Destination(tuple(map(_system_path, outlet.paths)), *(text.encode("ascii") for text in texts))
        self.library.record_to(destination)
        self.library.keep("destination", destination)

    def changes(self) -> Changes:
        self.library.report_changes()
        report, changes = self.library.report, Changes()
        names = self._take(report.names).decode("utf-8", "surrogatepass").split("\0")
        sites = self._take_numbers(report.sites)
        changes.frames = list(zip(sites[0::2], names[0::2], sites[1::2], names[1::2]))
        changes.stacks = self._take_numbers(report.stacks)
        changes.deltas = self._take_numbers(report.deltas)
        return changes

    def take_highest_rise(self) -> int | None:
        return int(self.library.take_highest_rise())

    def caveat(self) -> str | None:
        if self.library.table_memory.ran_out:
            return "The tracer ran out of memory for its own tables, so some allocations were not counted."
        return None

    def restart_after_fork(self) -> None:
        """The library has done it, while the child still had one thread."""

    def own_bytes(self) -> int:
        return int(self.library.table_memory.resident)

    def mute(self) -> None:
        self.library.mute()

    def unmute(self) -> None:
        self.library.unmute()

    def stack_of(self, obj: object) -> int | None:
        return _known(self.library.stack_of(id(obj)))

    def stacks_of(self, objects: Sequence[object]) -> list[int | None]:
        found = _replaced_by(self.library.stacks_of, list(map(id, objects)))
        return [None if stack < 0 else stack for stack in found]

    def stack_at(self, address: int) -> int | None:
        return _known(self.library.stack_at(address))

    def blocks_among(self, words: Collection[int], stacks: Container[int]) -> dict[int, int]:
        found = _replaced_by(self.library.stacks_at, words)
        return {word: stack for word, stack in zip(words, found) if stack >= 0 and stack in stacks}

    def disown(self, address: int) -> int | None:
        return _known(self.library.disown(address))

    def blocks(self, stacks: list[int], limit: int) -> list[tuple[int, int, int]]:
        ids = sorted({stack for stack in stacks if stack >= 0})
        self.library.report_blocks(pack(f"{len(ids)}q", *ids), len(ids), max(limit, 0))
        numbers = self._take_numbers(self.library.report.blocks)
        return list(zip(numbers[0::3], numbers[1::3], numbers[2::3]))

    def _take(self, buffer: Buffer) -> bytes:
        content: bytes = _bytes_at(buffer.data, buffer.used)
        self.library.clear(buffer)
        return content

    def _take_numbers(self, buffer: Buffer) -> list[int]:
        return memoryview(self._take(buffer)).cast("q").tolist()


def _replaced_by(function: Callable[[object, int], None], words: Collection[int]) -> list[int]:
    """One call for all, since each through ctypes costs more than its lookup."""
    numbers = create_string_buffer(pack(f"{len(words)}Q", *words), 8 * len(words))
    function(numbers, len(words))
    return memoryview(numbers).cast("B").cast("q").tolist()


def _system_path(path: str) -> bytes:
    return (path + "\0").encode("utf-16-le", "surrogatepass") if sys.platform == "win32" else fsencode(path)


def _known(stack: int) -> int | None:
    return None if stack < 0 else stack

"""JAX's live arrays, read without a sync, a compilation or a trace left on them."""

from __future__ import annotations

from _weakref import ref
from itertools import filterfalse
from sys import modules

from ..engines.engine import NO_STACK
from .framework import Buffer, DeviceUse, Framework, round_up

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Hashable, Iterator

    from .recording_parts import RecordingParts

#: XLA's GPU allocator hands out multiples of this.
GPU_BLOCK = 256


class KnownArray:
    __slots__ = ("buffers", "is_shard", "origin", "reference", "settled")

    def __init__(self, reference: ref[Any], origin: int, is_shard: bool) -> None:
        self.reference = reference
        #: The id of its traceback, which the shards that JAX caches on an array share with it.
        self.origin = origin
        self.is_shard = is_shard
        self.buffers: list[Buffer] = []
        #: False while it is still being computed, and so must be read again.
        self.settled = True


class JaxArrays(Framework):
    name = "jax"

    def __init__(self, recording: RecordingParts, forked: bool) -> None:
        self._recording = recording
        # A fork copies the runtime's locks but not its threads.
        self._inherited = forked and bool(_backends())
        #: By the id of the array's weak reference, which is one object for as long as we hold it.
        self._known: dict[int, KnownArray] = {}

    def is_ready(self) -> bool:
        return not self._inherited and bool(_backends())

    def buffers(self) -> Iterator[tuple[object, Buffer]]:
        previous, current = self._known, {}
        stacks: dict[Any, int] = {}
        for backend in _backends():
            on_host = backend.platform == "cpu"
            # Weak at once: another thread may be waiting to free an array and reuse its memory.
            for reference in reversed(list(map(ref, backend.live_arrays()))):
                known = previous.get(id(reference))
                if known is None or not known.settled:
                    known = self._read(reference, on_host, stacks)
                if known is not None:
                    current[id(reference)] = known
        self._known = current
        wholes = {known.origin for known in current.values() if not known.is_shard}
        for known in current.values():
            if not (known.is_shard and known.origin in wholes):
                for buffer in known.buffers:
                    yield known.reference(), buffer

    def allocators(self) -> list[DeviceUse]:
        uses = []
        for backend in _backends():
            for device in backend.local_devices():
                figures = _memory_stats(device)
                if figures.get("bytes_in_use", -1) >= 0:
                    peak, pool = (_known(figures.get(key)) for key in ("peak_bytes_in_use", "pool_bytes"))
                    uses.append(DeviceUse(_name_of(device), self.name, figures["bytes_in_use"], peak, pool))
        return uses

    def claim(self, obj: object, claimed: set[object]) -> int | None:
        known = self._known_as(obj)
        if known is None:
            return None
        is_part = known.is_shard and ("whole", known.origin) in claimed
        fresh = [buffer for buffer in known.buffers if buffer.key not in claimed and not is_part]
        claimed.update(buffer.key for buffer in fresh)
        claimed.update([] if known.is_shard else [("whole", known.origin)])
        return sum(buffer.bytes for buffer in fresh)

    def stack_of(self, obj: object) -> int | None:
        known = self._known_as(obj)
        return known.buffers[0].stack if known and known.buffers else None

    def _known_as(self, obj: object) -> KnownArray | None:
        is_array = type(obj) is getattr(modules.get("jax._src.array"), "ArrayImpl", None)
        return self._known.get(id(ref(obj))) if is_array else None

    def _read(self, reference: ref[Any], on_host: bool, stacks: dict[Any, int]) -> KnownArray | None:
        array = reference()
        if array is None:
            return None
        try:
            # Asking an array for its shards caches them on it, where `jax.live_arrays()` would show them to the
            # program, so ask a second handle. One C call, lest another thread delete the array after the check.
            handle = next(map(type(array).clone, filterfalse(type(array).is_deleted, [array])), None)
            return handle if handle is None else self._describe(reference, array, handle, on_host, stacks)
        except (RuntimeError, ValueError):  # Donated meanwhile, or a token, which has no buffer.
            return None

    def _describe(
        self, reference: ref[Any], array: Any, handle: Any, on_host: bool, stacks: dict[Any, int]
    ) -> KnownArray:
        engine = self._recording.engine
        traceback = array.traceback
        stack = stacks.get(traceback)
        if stack is None:
            stack = stacks[traceback] = self._intern(traceback)
        shards = handle._arrays
        # An address tells exactly what is shared, but asking for it pins the buffer for a moment. That waits for an
        # unfinished array, and on an accelerator it can fail another thread's donation.
        has_address = on_host and handle.is_ready()
        known = KnownArray(reference, id(traceback), not has_address and any(shard is handle for shard in shards))
        known.settled = has_address or not on_host
        for shard in shards:
            device = shard._sharding._device
            size = shard.on_device_size_in_bytes()
            if size == 0:
                continue
            key: Hashable = (id(reference), device.id)
            made_at = stack
            if has_address:
                key = address = shard.unsafe_buffer_pointer()
                native_stack = engine.disown(address)
                made_at = made_at or native_stack or NO_STACK
            elif device.platform == "gpu":
                size = round_up(size, GPU_BLOCK)
            made_at = made_at or engine.stack_of(array) or NO_STACK
            charged = known.settled or not engine.traces_native
            aval = shard.aval
            known.buffers.append(Buffer(key, _name_of(device), size, made_at, aval.shape, str(aval.dtype), charged))
        return known

    def _intern(self, traceback: Any) -> int:
        if traceback is None:
            return NO_STACK
        is_own = self._recording.files.is_own
        frames = [(frame.file_name, frame.line_num, frame.function_name) for frame in reversed(traceback.frames)]
        return self._recording.stacks.intern(frame for frame in frames if not is_own(frame[0]))


def _backends() -> list[Any]:
    """Not `backends()`, which initialises them, nor `backends_are_initialized()`, which waits for a lock."""
    return list(getattr(modules.get("jax._src.xla_bridge"), "_backends", {}).values())


def _name_of(device: Any) -> str:
    return f"{device.platform}:{device.id}"


def _memory_stats(device: Any) -> dict[str, int]:
    try:
        return device.memory_stats() or {}
    except (AttributeError, RuntimeError):  # Before JAX 0.4.12, or an allocator that keeps no figures.
        return {}


def _known(figure: int | None) -> int | None:
    """A plugin gives -1 for a figure that it lacks."""
    return figure if figure is not None and figure >= 0 else None

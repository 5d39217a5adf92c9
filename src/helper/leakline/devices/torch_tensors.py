"""PyTorch's live tensors, and the figures of its accelerators' allocators."""

from __future__ import annotations

from gc import get_objects
from itertools import chain, compress, starmap
from sys import modules

from ..engines.engine import NO_STACK
from .framework import Buffer, DeviceUse, Framework, round_up

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

    from .recording_parts import RecordingParts

#: The CUDA and XPU allocators hand out multiples of this, and the CPU's aligns to that.
CUDA_BLOCK = 512
CPU_ALIGNMENT = 64
#: Others have no memory (meta), or would compute a tensor that is asked for its address (lazy, XLA).
EAGER_DEVICES = ("cpu", "cuda", "mps", "xpu")

is_subclass = type.__subclasscheck__


class TorchTensors(Framework):
    name = "torch"
    is_costly = True

    def __init__(self, recording: RecordingParts, forked: bool) -> None:
        self._recording = recording
        self._inherited = forked and "torch" in modules
        if recording.engine.traces_native:
            # It sees the host's tensors at every snapshot, so no verdict waits for these.
            self.spare_seconds, self.needs_early_counts = 0.005, False
        self._torch: Any = None
        self._base: Any = None
        #: Nothing says whether MPS is in use, and asking for its figures would initialise it.
        self._has_seen_mps = False

    def time_share(self) -> float:
        return 0.002 if self._recording.engine.traces_native and not self._has_gpu() else super().time_share()

    def is_ready(self) -> bool:
        if self._torch is None:
            torch = modules.get("torch")
            if torch is None or "_C" not in vars(torch) or getattr(torch.__spec__, "_initializing", False):
                return False
            self._base = getattr(torch._C, "TensorBase", None) or torch._C._TensorBase
            self._torch = torch
        # A walk over an inherited heap would copy all its pages. Only a worker with a GPU of its own is worth that.
        return (not self._inherited or self._has_gpu()) and not self._is_tracing()

    def buffers(self) -> Iterator[tuple[object, Buffer]]:
        tensors = _instances_of(self._base)
        found = []
        with self._torch._C.DisableTorchFunction():
            for tensor in tensors:
                buffer = self._read(tensor)
                if buffer is not None:
                    found.append((tensor, buffer))
            # The base of a view is the tensor that allocated.
            found.sort(key=lambda pair: self._base._is_view(pair[0]))
        return iter(found)

    def allocators(self) -> list[DeviceUse]:
        uses = []
        for kind, backend in self._caching_backends():
            for index in range(backend.device_count()):
                figures = backend.memory_stats_as_nested_dict(index)
                live, pool = figures["allocated_bytes"]["all"], figures["reserved_bytes"]["all"]
                if pool["allocated"] or pool["current"]:
                    uses.append(DeviceUse(f"{kind}:{index}", self.name, live["current"], live["peak"], pool["current"]))
        mps = vars(self._torch).get("mps")
        if self._has_seen_mps and mps is not None:
            live, pool = mps.current_allocated_memory(), mps.driver_allocated_memory()
            uses.append(DeviceUse("mps:0", self.name, live, pool=pool))
        return uses

    def stack_of(self, obj: object) -> int | None:
        if self._base is None or not is_subclass(self._base, type(obj)) or self._is_tracing():
            return None
        with self._torch._C.DisableTorchFunction():
            buffer = self._read(obj)
            base = self._base._base.__get__(obj)
            if base is not None:
                buffer = self._read(base)
        return buffer.stack if buffer else None

    def _caching_backends(self) -> list[tuple[str, Any]]:
        """Those that the program has initialised, in releases that give their figures."""
        backends = ((kind, vars(self._torch).get(kind)) for kind in ("cuda", "xpu"))
        return [
            pair for pair in backends if hasattr(pair[1], "memory_stats_as_nested_dict") and pair[1].is_initialized()
        ]

    def _has_gpu(self) -> bool:
        return self._has_seen_mps or bool(self._caching_backends())

    def _is_tracing(self) -> bool:
        """Inside `torch.jit.trace` a question about a shape becomes part of the graph, and can crash the process."""
        return self._torch._C._get_tracing_state() is not None

    def _read(self, tensor: Any) -> Buffer | None:
        """Through the base class and with `__torch_function__` off, so that no subclass's code runs."""
        base, engine = self._base, self._recording.engine
        if self._is_wrapper(type(tensor)):
            return None
        device = base.device.__get__(tensor)
        on_host = device.type == "cpu"
        if device.type not in EAGER_DEVICES or (on_host and self._inherited):
            return None
        try:
            # Asking a copy-on-write tensor for its address would make the copy.
            if hasattr(self._torch._C, "_is_cow_tensor") and self._torch._C._is_cow_tensor(tensor):
                return None
            storage = (getattr(base, "untyped_storage", None) or getattr(base, "_storage", base.storage))(tensor)
            address, size = storage.data_ptr(), storage.size() * storage.element_size()
            shape = tuple(base.size(tensor))
        except (RuntimeError, NotImplementedError):  # Sparse, nested or inside `vmap`: no single buffer.
            return None
        if size == 0 or address == 0:
            return None
        stack, charged = None, True
        if on_host and engine.traces_native:
            # The tracer counts it at every snapshot and we only now and then, so it stays native memory.
            stack, charged = engine.stack_at(address), False
        elif on_host:
            # Memory borrowed from NumPy or a `bytearray` counts where it was made.
            charged = address % CPU_ALIGNMENT == 0 and getattr(storage, "resizable", lambda: True)()
        elif device.type == "mps":
            self._has_seen_mps = True
        else:
            size = round_up(size, CUDA_BLOCK)
        stack = stack or engine.stack_of(tensor) or NO_STACK
        name, dtype = str(device), str(base.dtype.__get__(tensor)).replace("torch.", "")
        return Buffer((name, address), name, size, stack, shape, dtype, charged)

    def _is_wrapper(self, kind: type) -> bool:
        """Such as DTensor and FakeTensor. Their own code answers for them, and what they wrap is found by itself."""
        plain = self._torch.Tensor
        if kind is plain:
            return False
        for ancestor in type.__dict__["__mro__"].__get__(kind):
            if ancestor is not plain and ancestor is not self._base:
                if "__torch_dispatch__" in type.__dict__["__dict__"].__get__(ancestor):
                    return True
        return False


def _instances_of(base: type) -> list[Any]:
    """In one C call: a thread that is building a tuple fails if it runs while we hold the list of all objects."""
    everything: list[Any] = []
    fill: Iterator[Any] = filter(None, map(everything.extend, starmap(get_objects, [()])))
    found = compress(everything, map(is_subclass.__get__(base), map(type, everything)))
    # The list is among the objects that it holds, so it would keep them all alive until the next collection.
    empty: Iterator[Any] = filter(None, starmap(everything.clear, [()]))
    return list(chain(fill, found, empty))

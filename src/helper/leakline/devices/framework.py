"""What the monitor needs from a framework, and the plain data that it gets."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Hashable, Iterator, Literal

    FrameworkName = Literal["jax", "torch"]


class Buffer:
    """One block of device memory. Arrays that share it give the same `key`."""

    __slots__ = ("bytes", "charged", "device", "dtype", "key", "shape", "stack")

    def __init__(
        self, key: Hashable, device: str, size: int, stack: int, shape: tuple[int, ...], dtype: str, charged: bool
    ) -> None:
        self.key = key
        self.device = device
        self.bytes = size
        self.stack = stack
        self.shape = shape
        self.dtype = dtype
        #: False when its bytes already count as another kind of memory.
        self.charged = charged


class DeviceUse:
    """One device, in the figures of its allocator where it has one."""

    def __init__(
        self, name: str, framework: FrameworkName, live: int, peak: int | None = None, pool: int | None = None
    ) -> None:
        self.name = name
        self.framework = framework
        self.live = live
        self.peak = peak
        self.pool = pool


class Framework:
    name: FrameworkName
    #: Whether finding the arrays takes a walk over the whole heap.
    is_costly = False
    #: What such walks may take at the start of a run, beyond their share of its time.
    spare_seconds = 0.25
    #: Whether a verdict on a short run depends on having many of them.
    needs_early_counts = True

    def time_share(self) -> float:
        """The share of the time that they may take from then on."""
        return 0.02

    def is_ready(self) -> bool:
        """Whether the program has itself initialised the framework, in this process."""
        raise NotImplementedError

    def buffers(self) -> Iterator[tuple[object, Buffer]]:
        """Each live array with each of its buffers. Of those that share one, its maker comes first."""
        raise NotImplementedError

    def allocators(self) -> list[DeviceUse]:
        """The devices whose allocator keeps figures. Cheap."""
        raise NotImplementedError

    def claim(self, obj: object, claimed: set[object]) -> int | None:
        """The bytes of an array's buffers that were not among the `claimed`, and now are. None for other objects."""
        return None

    def stack_of(self, obj: object) -> int | None:
        raise NotImplementedError


def round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit

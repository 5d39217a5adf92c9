from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from ..engines.engine import Engine
    from ..source.source_files import SourceFiles


#: One step of this size is worth explaining, as that of a dict's table is when it doubles.
LARGE_STEP = 64 << 10


class Suspect:
    """A stack that has grown, by `bytes` and `blocks`."""

    __slots__ = ("blocks", "bytes", "grew", "is_steady", "key", "stack")

    def __init__(self, key: int, size: int, blocks: int, is_steady: bool, grew: tuple[float, float]) -> None:
        #: `stack * 4 + kind of memory`
        self.key, self.stack = key, key // 4
        self.bytes, self.blocks = size, blocks
        #: It has risen again and again.
        self.is_steady = is_steady
        #: The times of its first and its last rise.
        self.grew = grew


class Subject:
    """What a walk of the heap needs to know about the process under study."""

    def __init__(
        self,
        *,
        files: SourceFiles,
        engine: Engine,
        live: dict[int, list[int]],
        is_import: Callable[[int], bool],
        device_stack_of: Callable[[object], int | None],
        snapshot: Callable[[], None],
        helper_thread: int | None,
        own: object,
        guppy: str | None,
        claim_buffers: Callable[[object, set[object]], int | None] = lambda _obj, _claimed: None,
    ) -> None:
        self.files, self.engine = files, engine
        #: Bytes and blocks by `stack * 4 + kind of memory`. `snapshot` brings them up to date.
        self.live, self.snapshot = live, snapshot
        #: Whether a stack is that of a library's import.
        self.is_import = is_import
        self.device_stack_of = device_stack_of
        #: As `DeviceMonitor.claim`. A buffer that several arrays share belongs to the one that the walk met first.
        self.claim_buffers = claim_buffers
        self.helper_thread = helper_thread
        #: The object from which all of the helper's own are reached.
        self.own = own
        #: As `Config.guppy`.
        self.guppy = guppy

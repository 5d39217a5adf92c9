"""The counters of src/tracer/counters in Python, for 3.12 and later where the tracer's library does not load.

They cost a Python call for each event, may lose counts between threads that run at once, and do not see calls from
native code. At the recursion limit a callback has no room for its frame, and raises into the program.
"""

from __future__ import annotations

from sys import _getframe, monitoring

from .interface import CALLS, RANK_DUE, RANK_WANTED, RING_ALARM, RING_BOUNDARY, RING_LEFT, RING_RAISED, Counters

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Callable

    from .interface import Ring

_NEVER = 1 << 62
_MOST_DIRECT_CALLS = 1000
_HAS_FAST_LOCALS = 0x1


class _Counter:
    def __init__(self, offset: int, counts_all_calls: bool) -> None:
        self.offset, self.counts_all_calls = offset, counts_all_calls
        self.alarm, self.rank = (0, RANK_DUE) if counts_all_calls else (1, RANK_WANTED)
        self.count = self.told = self.direct_calls = 0
        self.is_retired = False


class PythonCounters(Counters):
    # A callback alone takes longer than a turn of a loop that is hot for the C counters.
    hot_rate = 10_000

    def __init__(self, is_user: Callable[[str], bool], named_files: tuple[str, ...]) -> None:
        super().__init__()
        self._is_user, self._named_files = is_user, named_files
        self.table = [_Counter(CALLS, False)]
        self._indexes: dict[tuple[str, str, int, int], int] = {}
        #: By slot: the ids of a frame and its code, and the lines.
        self._watches: dict[int, tuple[int, int, range]] = {}

    def start(self, ring: Ring) -> bool:
        self._ring = ring
        return self.monitoring.start([self._on_start, self._on_jump, self._on_line, self._on_return, self._on_unwind])

    def stop(self) -> None:
        self.monitoring.stop()

    def counter_of(self, code: CodeType, offset: int) -> int:
        file = code.co_filename
        key = file, code.co_name, code.co_firstlineno, offset
        index = self._indexes.get(key)
        if index is None:
            is_named = file.endswith(self._named_files)
            if not is_named and not self._is_user(file):
                return 0
            counter = _Counter(offset, is_named and offset == CALLS)
            self.table.append(counter)
            # Another thread may have added one meanwhile.
            index = self._indexes.setdefault(key, self.table.index(counter, max(0, len(self.table) - 64)))
        return index

    def take_rises(self) -> list[tuple[int, int]]:
        rises = [(index, counter.count - counter.told) for index, counter in enumerate(self.table[:])]
        for index, rise in rises:
            self.table[index].told += rise
        return [(index, rise) for index, rise in rises if rise > 0]

    def watch(self, slot: int, frame: FrameType, first_line: int, last_line: int) -> None:
        self._watches[slot] = id(frame), id(frame.f_code), range(first_line, last_line + 1)

    def count_afresh(self) -> None:
        self._watches.clear()
        for counter in self.table:
            counter.count, counter.told, counter.alarm, counter.rank = 0, 0, 1, RANK_WANTED

    def _at_boundary(self, index: int, code: CodeType) -> None:
        counter = self.table[index]
        if counter.count >= counter.alarm and counter.rank >= self.lowest_rank:
            counter.alarm = _NEVER
            self._ring_quietly(RING_ALARM, index, code)
        elif self.rings_at_each_boundary:
            self._ring_quietly(RING_BOUNDARY, index, code)

    def _ring_quietly(self, reason: int, value: int, code: CodeType) -> None:
        try:
            self._ring(reason, value, code)
        except (RecursionError, MemoryError):
            pass

    def _on_start(self, code: CodeType, _offset: int) -> object:
        index = self.counter_of(code, CALLS)
        counter, caller = self.table[index], _getframe(1).f_back
        is_function = code.co_flags & _HAS_FAST_LOCALS and code.co_name != "<genexpr>"
        if not index or not is_function or counter.is_retired or counter.direct_calls > _MOST_DIRECT_CALLS:
            return monitoring.DISABLE
        if counter.counts_all_calls:
            self._at_boundary(index, code)
        is_direct = caller is not None and self._is_user(caller.f_code.co_filename)
        if is_direct and not counter.counts_all_calls:
            counter.direct_calls += not counter.count
            return None
        if not counter.counts_all_calls:
            self._at_boundary(index, code)
        counter.count += 1
        return None

    def _on_jump(self, code: CodeType, origin: int, target: int) -> object:
        index = self.counter_of(code, target) if target <= origin else 0
        if not index or self.table[index].is_retired:
            return monitoring.DISABLE
        self.table[index].count += 1
        self._at_boundary(index, code)
        return None

    def _on_line(self, code: CodeType, line: int) -> object:
        return self._end_watches(code, line, RING_LEFT)

    def _on_return(self, code: CodeType, _offset: int, _value: object) -> object:
        return self._end_watches(code, -1, RING_LEFT)

    def _on_unwind(self, code: CodeType, _offset: int, _error: BaseException) -> None:
        self._end_watches(code, -1, RING_RAISED)

    def _end_watches(self, code: CodeType, line: int, reason: int) -> object:
        watches = list(self._watches.items())
        outside = [(slot, frame) for slot, (frame, own, lines) in watches if own == id(code) and line not in lines]
        running = id(_getframe(2))
        ended = [slot for slot, frame in outside if frame == running]
        for slot in ended:
            self._watches.pop(slot, None)
        if ended:
            self._ring_quietly(reason, sum(1 << slot for slot in ended), code)
        return None if outside else monitoring.DISABLE

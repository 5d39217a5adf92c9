from __future__ import annotations

from os import getpid
from sys import modules
from time import monotonic

from .compilations import CompilationLog

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..recording.records import DevicesDevices, DevicesRecord
    from .framework import DeviceUse
    from .ledger import ArrayGroup, Ledger, Row
    from .recording_parts import RecordingParts

#: The table of arrays is the bulk of a record, so it is short, and written less often as the run goes on.
MAX_ROWS = 30
LISTING_SHARE_OF_AGE = 0.05
#: It is also written when a device's arrays take this much more than in any earlier table, to show their peak.
NEW_HIGH = 1.02

_IMPORTED_BY = getpid()


class DeviceMonitor:
    def __init__(self, recording: RecordingParts) -> None:
        self._recording = recording
        self._ledgers: list[Ledger] = []
        self._awaits_framework = True
        self._open_ledgers(forked=getpid() != _IMPORTED_BY)
        self._compilations = CompilationLog(recording)
        self._compilations.listen()
        self._started = self._listing_due = monotonic()
        self._listed: dict[tuple[str, str], list[Row]] = {}
        self._most_listed: dict[tuple[str, str], int] = {}

    @property
    def active(self) -> bool:
        return bool(self._ready())

    def poll(self) -> None:
        """Called often from the helper's thread, to notice a framework before it first compiles."""
        self._compilations.listen()

    def sample(self, last: bool) -> tuple[list[int], DevicesRecord | None]:
        """Changes in device memory, in the fours of `Changes.deltas`, and the fields of a `devices` record."""
        deltas: list[int] = []
        devices: list[DevicesDevices] = []
        now = monotonic()
        lists = last or now >= self._listing_due
        for ledger in self._ready():
            try:
                if ledger.is_due(last):
                    ledger.count()
                devices += [self._describe(ledger, use, lists) for use in ledger.uses()]
                deltas += ledger.take_deltas()
            except Exception as error:
                self._give_up(ledger, error)
        if lists and devices:
            self._listing_due = now + (now - self._started) * LISTING_SHARE_OF_AGE
        compilations = self._compilations.take()
        if not devices and not compilations:
            return deltas, None
        return deltas, {"devices": devices, "compilations": compilations}

    def claim(self, obj: object, claimed: set[object]) -> int | None:
        """As `Framework.claim`."""
        sizes = (ledger.framework.claim(obj, claimed) for ledger in self._ledgers)
        return next((size for size in sizes if size is not None), None)

    def stack_of(self, obj: object) -> int | None:
        """The stack that a live array's buffer is charged to."""
        for ledger in self._ledgers:
            stack = ledger.framework.stack_of(obj)
            if stack is not None:
                return stack
        return None

    def live_arrays(self) -> list[ArrayGroup]:
        """Counted now, the largest first. The groups hold the arrays themselves, so the caller must drop them."""
        groups = [group for ledger in self._ready() for group in ledger.count(keep_arrays=True)]
        return sorted(groups, key=lambda group: -group.bytes)

    def pools(self) -> list[DeviceUse]:
        """Live and pooled bytes of each device in use, counted now."""
        uses = []
        for ledger in self._ready():
            ledger.count()
            uses += ledger.uses()
        return uses

    def _open_ledgers(self, forked: bool) -> None:
        """Their modules are loaded only in a process that has a framework."""
        if self._awaits_framework and ("jax._src.xla_bridge" in modules or "torch" in modules):
            from .jax_arrays import JaxArrays
            from .ledger import Ledger
            from .torch_tensors import TorchTensors

            self._awaits_framework = False
            self._ledgers = [Ledger(each(self._recording, forked)) for each in (JaxArrays, TorchTensors)]

    def _ready(self) -> list[Ledger]:
        self._open_ledgers(forked=False)
        ready = []
        for ledger in self._ledgers:
            try:
                if ledger.framework.is_ready():
                    ready.append(ledger)
            except Exception as error:
                self._give_up(ledger, error)
        return ready

    def _give_up(self, ledger: Ledger, error: Exception) -> None:
        """Both frameworks are read through names that a release may change. The rest of the recording goes on."""
        self._ledgers = [other for other in self._ledgers if other is not ledger]
        self._recording.note(
            f"Leakline could not read the arrays of this version of {ledger.framework.name} "
            f"({type(error).__name__}), so their memory is left out of the device figures."
        )

    def _describe(self, ledger: Ledger, use: DeviceUse, lists: bool) -> DevicesDevices:
        fields: DevicesDevices = {"name": use.name, "framework": use.framework, "live": use.live}
        fields["peak"], fields["pool"] = use.peak, use.pool
        key, counted = (use.framework, use.name), ledger.counted_on(use.name)
        is_new_high = counted > self._most_listed.get(key, 0) * NEW_HIGH
        if is_new_high:
            self._most_listed[key] = counted
        if lists or is_new_high:
            rows = ledger.rows(use.name, MAX_ROWS)
            if rows != self._listed.get(key):
                fields["arrays"] = self._listed[key] = rows
        return fields

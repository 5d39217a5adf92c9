from __future__ import annotations

import sys
from time import process_time

from ..engines.engine import NoRoomForSnapshot
from ..system.c_api import python_function
from ..system.clocks import thread_time
from ..system.process_facts import allocator_settings, package_versions
from ..system.resident import resident_reader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from ..devices.monitor import DeviceMonitor
    from ..engines.engine import Engine
    from ..engines.stack_table import StackTable
    from ..phases.ledger import Ledger
    from ..phases.phase import Moment
    from .own_work import OwnWork
    from .recorder import Recorder
    from .records import DevicesRecord, PackagesRecord, SampleRecord
    from .suspects import GrowthTracker

_clear_type_cache = python_function("PyType_ClearCache", 0)
read_resident = resident_reader()


class Sampler:
    """Takes a snapshot and writes its records."""

    def __init__(
        self,
        *,
        engine: Engine,
        stacks: StackTable,
        devices: DeviceMonitor,
        growth: GrowthTracker,
        recorder: Recorder,
        work: OwnWork,
        walks_bytes: Callable[[], int],
    ) -> None:
        self._engine, self._stacks, self._devices, self._growth = engine, stacks, devices, growth
        self._recorder, self._work, self._walks_bytes = recorder, work, walks_bytes
        self._packages: PackagesRecord | None = None
        self._module_count = 0
        #: What the devices gave for a snapshot that could not be taken.
        self._left_over: tuple[list[int], DevicesRecord | None] | None = None

    def take(self, moment: Moment, ledger: Ledger, is_closing: bool) -> float:
        """Gives its cost in processor time. `is_closing` means that what is there now may soon be gone."""
        recorder = self._recorder
        if _clear_type_cache:
            # It keeps the last 4,096 attribute names alive where no walk finds them, which reads as a native leak.
            _clear_type_cache()
        device_deltas, devices = self._left_over or self._devices.sample(is_closing)
        # Counting arrays paces itself, and must not make the snapshots after it wait.
        counted_at = thread_time()
        # One right after the other, since other threads may run at any time.
        ledger.update()
        try:
            changes = self._engine.changes()
        except NoRoomForSnapshot:
            # The program may be about to die of it, which the recording must live to tell.
            self._left_over = device_deltas, devices
            recorder.note("Too little memory was left for some of tracemalloc's snapshots. The tracer needs far less.")
            return moment.cost + thread_time() - counted_at
        self._left_over = None
        recorder.define(changes)
        recorder.define(self._stacks.take_unreported())
        deltas = changes.deltas + device_deltas
        self._growth.add(deltas, self._work.now())

        sample: SampleRecord = {"iterations": [], "changes": deltas, "resident": self._resident_with_own_cost()}
        ledger.describe(moment, sample, lambda phase: recorder.queue("phase", phase))
        sample["busy"] = round(process_time() - self._work.processor_seconds(), 5)
        sample["paused"] = round(self._work.paused_seconds(), 5)
        self._record_packages()
        recorder.queue("sample", sample)
        if devices is not None:
            recorder.queue("devices", devices)
        recorder.flush()
        caveat = self._engine.caveat()
        if caveat is not None:
            recorder.note(caveat)
        return moment.cost + thread_time() - counted_at

    def require_latest(self) -> None:
        """A run whose end is missing must not pass for a healthy one."""
        if self._left_over is not None:
            raise MemoryError("there was no room for the last snapshot")

    def _resident_with_own_cost(self) -> Any:
        resident = read_resident()
        if resident is not None:
            tables = self._engine.own_bytes() + self._recorder.own_bytes() + self._growth.own_bytes()
            resident["own"] = tables + self._walks_bytes()
        return resident

    def _record_packages(self) -> None:
        if len(sys.modules) == self._module_count:
            return
        self._module_count = len(sys.modules)
        # Programs set allocator variables themselves, just before they import the framework.
        packages: PackagesRecord = {"versions": package_versions(), "settings": allocator_settings()}
        if packages != self._packages:
            self._packages = packages
            self._recorder.queue("packages", packages)

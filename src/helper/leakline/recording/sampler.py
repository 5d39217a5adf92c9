from __future__ import annotations

import sys
from time import process_time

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
    from .records import PackagesRecord, SampleRecord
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

    def take(self, moment: Moment, ledger: Ledger, is_closing: bool) -> float:
        """Gives its cost in processor time. `is_closing` means that what is there now may soon be gone."""
        started, recorder = thread_time(), self._recorder
        if _clear_type_cache:
            # It keeps the last 4,096 attribute names alive where no walk finds them, which reads as a native leak.
            _clear_type_cache()
        device_deltas, devices = self._devices.sample(is_closing)
        # Counting arrays paces itself, and must not make the snapshots after it wait.
        counted_at = thread_time()
        # One right after the other, since other threads may run at any time.
        ledger.update()
        changes = self._engine.changes()
        recorder.define(changes)
        recorder.define(self._stacks.take_unreported())
        deltas = changes.deltas + device_deltas
        self._growth.add(deltas, self._work.now())

        sample: SampleRecord = {"iterations": [], "changes": deltas, "resident": self._resident_with_own_cost()}
        ledger.describe(moment, sample, lambda phase: recorder.queue("phase", phase))
        sample["busy"] = round(process_time() - self._work.processor_seconds - (thread_time() - started), 5)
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

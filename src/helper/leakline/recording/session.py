from __future__ import annotations

import os
import sys
from _thread import RLock, get_ident
from time import monotonic, process_time

from ..config import Config
from ..devices.monitor import DeviceMonitor
from ..devices.recording_parts import RecordingParts
from ..engines.choice import choose_engine
from ..engines.stack_table import StackTable
from ..heap.subject import Subject
from ..phases.counter import LoopCounter
from ..phases.hooks import create_hooks
from ..source.source_files import SourceFiles
from ..system.c_api import python_function
from ..system.clocks import thread_time
from ..system.collector_hold import CollectorHold
from ..system.process_facts import allocator_settings, describe_process, package_versions
from ..system.resident import Residue, resident_reader
from .control import Control
from .helper_thread import HelperThread, block_signals, restore_signals
from .inspector import Inspector
from .launcher_watch import LauncherWatch
from .pacing import SHORTEST_REST, SnapshotPacing
from .recorder import Recorder
from .stillness import PauseClock, StandingStill
from .suspects import GrowthTracker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from ..phases.loop import Loop

_clear_type_cache = python_function("PyType_ClearCache", 0)


class Session:
    """The recording of one process."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.recording = False
        self.files = SourceFiles()
        self.stacks = StackTable()
        self.engine, self._engine_reason = choose_engine(config, self.stacks)
        self.control = Control(config)
        self.control.handlers.update(
            snapshot=_as_handler(self.snapshot), inspect=_as_handler(self.inspect), finish=_as_handler(self.finish)
        )
        self.pollers: list[Callable[[], None]] = []
        self.snapshot_listeners: list[Callable[[], None]] = []
        self.thread = HelperThread(self._tick, lambda: self._rest_seconds)
        self._hold = CollectorHold()
        self.read_resident = resident_reader()
        self.inspection_residue = Residue()
        self._launcher = LauncherWatch(config)
        self._begin_process(forked=False)
        self.loops = LoopCounter(self)
        self.hooks = create_hooks(self.loops)

    def _begin_process(self, forked: bool) -> None:
        self.lock = RLock()
        self._pauses = PauseClock()
        self._own_processor_seconds = 0.0
        self._is_sampling_at_boundary = False
        self._rest_seconds = SHORTEST_REST
        engine = {"engine": self.engine.name, "engineReason": self._engine_reason}
        facts = {**describe_process(forked), **engine, "tracesNative": self.engine.traces_native}
        self.recorder = Recorder(self.config, self.files, facts)
        self.devices = DeviceMonitor(
            RecordingParts(self.engine, self.stacks, self.files, self.recorder.note, lambda: self.recording)
        )
        self.growth = GrowthTracker(self.now())
        self.pacing = SnapshotPacing(self.now(), pays_for_changes_only=self.engine.name == "tracer")
        self.is_worker = forked or not self.config.is_main_process()
        self._inspector = Inspector(self)
        self._packages: dict[str, Any] = {}
        self._module_count = 0

    def start(self) -> None:
        self.recorder.flush()
        self.recording = True
        self.engine.start()
        self.thread.start()
        self.hooks.start()

    def restart_after_fork(self) -> None:
        self.thread.forget()
        self.lock = RLock()
        if not self.recording:
            return
        self._hold.restart_after_fork()
        self.engine.restart_after_fork()
        self.stacks.forget()
        self.control.restart_after_fork()
        self._begin_process(forked=True)
        self.loops.restart_after_fork()
        self.thread.start()

    def now(self) -> float:
        """The program's own time, which stands still when it does."""
        return monotonic() - self._pauses.seconds()

    def standing_still(self, takes_turns: bool = False) -> StandingStill:
        return StandingStill(self.engine, self._hold, self._pauses, takes_turns)

    def subject(self) -> Subject:
        return Subject(
            files=self.files,
            engine=self.engine,
            live=self.growth.live,
            is_import=self.recorder.is_import,
            device_stack_of=self.devices.stack_of,
            snapshot=self.snapshot,
            helper_thread=self.thread.ident,
            own=self,
            guppy=self.config.guppy,
        )

    def snapshot(self, loop: Loop | None = None) -> None:
        self._is_sampling_at_boundary = loop is not None
        try:
            self._work(lambda: self._snapshot(loop))
        finally:
            self._is_sampling_at_boundary = False

    def wait_for_snapshot(self) -> None:
        """The clock stands still while one thread's loop is sampled, so another's must not run on meanwhile."""
        if self._is_sampling_at_boundary:
            with self.lock:
                pass

    def inspect(self) -> None:
        self._work(lambda: self._snapshot(None, last=True), self._inspector.on_demand)

    def loop_ended(self, loop: Loop, at_boundary: bool) -> None:
        """The last moment at which what the loop's frame holds is sure to be there."""
        at = loop if at_boundary else None
        self._work(lambda: self._snapshot(at, last=True), lambda: self._inspector.at_end_of(loop))

    def finish(self) -> None:
        self._work(
            lambda: self._snapshot(None, last=True),
            self._inspector.at_exit,
            self.loops.report_unused_step,
            lambda: self.recorder.write("end", {}),
        )
        self._stop()

    def _stop(self) -> None:
        self.recording = False
        self.hooks.stop()
        self.thread.stop()
        self.engine.stop()

    def _work(self, *steps: Callable[[], None]) -> None:
        """A fault of ours ends the recording, never the program."""
        # The program's signal handlers would otherwise run, and raise, in the middle of a record.
        mask = block_signals()
        is_in_tick, started = get_ident() == self.thread.ident, thread_time()
        try:
            with self.standing_still(takes_turns=is_in_tick), self.lock:
                for step in steps:
                    if self.recording:
                        step()
        except Exception as error:
            self.give_up(error)
        finally:
            self._own_processor_seconds += 0 if is_in_tick else thread_time() - started
            restore_signals(mask)

    def give_up(self, error: Exception) -> None:
        """Ends the recording, unless the error is the program's own, raised by a signal handler inside our code."""
        traceback = error.__traceback__
        while traceback is not None:
            if self.files.is_user(traceback.tb_frame.f_code.co_filename):
                raise error
            traceback = traceback.tb_next
        self._stop()
        self.recorder.report_failure(error)
        try:
            self.recorder.note(f"Recording of process {os.getpid()} ended early: {error} ({type(error).__name__}).")
        except (OSError, MemoryError, RecursionError):
            pass

    def _snapshot(self, loop: Loop | None, last: bool = False) -> None:
        started = thread_time()
        recorder = self.recorder
        if _clear_type_cache:
            # It keeps the last 4,096 attribute names alive where no walk finds them, which reads as a native leak.
            _clear_type_cache()
        device_deltas, devices = self.devices.sample(last)
        # Counting arrays paces itself, and must not make the snapshots after it wait.
        counted_at = thread_time()
        changes = self.engine.changes()
        recorder.define(changes)
        recorder.define(self.stacks.take_unreported())
        deltas = changes.deltas + device_deltas
        self.growth.add(deltas, self.now())
        if loop is not None and loop.samples == 0 and not loop.enclosing and not last:
            self.growth.restart_window(self.now())

        sample: dict[str, Any] = {"at": loop and loop.id, "changes": deltas}
        sample.update(iterations=self.loops.take_counts(), resident=self._resident_with_own_cost())
        sample["busy"] = round(process_time() - self._own_processor_seconds - (thread_time() - started), 5)
        self._record_packages()
        recorder.queue("sample", {"paused": round(self._pauses.seconds(), 5), **sample})
        if devices is not None:
            recorder.queue("devices", devices)
        recorder.flush()
        caveat = self.engine.caveat()
        if caveat is not None:
            recorder.note(caveat)
        self.pacing.taken(self.now(), thread_time() - counted_at, loop)
        for listener in self.snapshot_listeners:
            listener()

    def _resident_with_own_cost(self) -> dict[str, Any] | None:
        resident = self.read_resident()
        if resident is not None:
            tables = self.engine.own_bytes() + self.recorder.own_bytes() + self.growth.own_bytes()
            resident["own"] = tables + self.inspection_residue.bytes
        return resident

    def _record_packages(self) -> None:
        if len(sys.modules) == self._module_count:
            return
        self._module_count = len(sys.modules)
        # Programs set allocator variables themselves, just before they import the framework.
        packages = {"versions": package_versions(), "settings": allocator_settings()}
        if packages != self._packages:
            self._packages = packages
            self.recorder.queue("packages", packages)

    def _tick(self) -> None:
        self._hold.begin()
        self.engine.mute()
        started = thread_time()
        try:
            self._poll()
        except Exception as error:
            self.give_up(error)
        finally:
            self._own_processor_seconds += thread_time() - started
            self.engine.unmute()
            self._hold.end()

    def _awaits_boundary(self) -> bool:
        """A forked worker has its parent's frames, and so seems to be in a loop that it never goes round."""
        return not self.is_worker and self.loops.is_in_loop()

    def _poll(self) -> None:
        self.loops.poll()
        self.hooks.poll()
        self.devices.poll()
        self.recorder.flush()
        if self.pacing.timer_is_due(self.now(), len(sys.modules), self._awaits_boundary):
            self.hooks.find_running_loops()
            self.snapshot()
        if self._inspector.pacing.timer_is_due(self.now()) and not self.pacing.is_importing():
            self._work(self._inspector.on_timer)
        self.control.serve()
        for poller in self.pollers:
            poller()
        self._rest_seconds = SHORTEST_REST if self.pollers else self.pacing.rest_at(self.now())
        if self._launcher.has_gone():
            self.finish()
            self._launcher.end_process()


def _as_handler(action: Callable[[], None]) -> Callable[[dict[str, Any]], dict[str, Any]]:
    def handler(_request: dict[str, Any]) -> dict[str, Any]:
        action()
        return {}

    return handler

from __future__ import annotations

import os
import sys
from _thread import get_ident

from ..config import Config
from ..devices.monitor import DeviceMonitor
from ..devices.recording_parts import RecordingParts
from ..engines.choice import choose_engine
from ..engines.stack_table import StackTable
from ..heap.subject import Subject
from ..native.native_stacks import NativeStacks
from ..peak.ending_watch import EndingWatch
from ..peak.reserve import has_room
from ..phases.choice import choose_counters
from ..phases.tracker import PhaseTracker
from ..source.source_files import SourceFiles
from ..system.collector_hold import CollectorHold
from ..system.process_facts import describe_process
from .control import Control
from .helper_thread import HelperThread
from .inspection_occasions import Inspector
from .launcher_watch import LauncherWatch
from .own_work import OwnWork
from .pacing import SHORTEST_REST, TimerPacing
from .recorder import Recorder
from .sampler import Sampler
from .suspects import GrowthTracker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from ..phases.phase import Moment, Phase
    from .records import InspectionRecord


class Session:
    """The recording of one process. It makes the parts, hands each what it needs, and says when they run."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.recording = False
        self.files = SourceFiles(config.own_packages)
        self._stacks = StackTable()
        self.engine, self._engine_reason = choose_engine(config, self._stacks)
        self.control = Control(config)
        self.control.handlers.update(
            snapshot=_as_handler(self.snapshot), inspect=_as_handler(self.inspect), finish=_as_handler(self.finish)
        )
        self.pollers: list[Callable[[], None]] = []
        self.snapshot_listeners: list[Callable[[], None]] = []
        self.fork_listeners: list[Callable[[], None]] = []
        self.stop_listeners: list[Callable[[], None]] = []
        self.thread = HelperThread(lambda: self.own_work.beside_program(self._tick), lambda: self._rest_seconds)
        self._hold = CollectorHold()
        self._launcher = LauncherWatch(config)
        self._begin_process(forked=False)
        self.counters = choose_counters(self.files, config.step, config.is_guest)
        self.phases = PhaseTracker(self.counters, self.files, config.step, self)

    def _begin_process(self, forked: bool) -> None:
        self.own_work = OwnWork(self.engine, self._hold)
        self._rest_seconds = SHORTEST_REST
        self._is_worker = forked or not self.config.is_main_process()
        facts = describe_process(forked, self.engine.name, self._engine_reason, self.engine.traces_native)
        self.recorder = recorder = Recorder(self.config, self.files, facts)
        self.devices = DeviceMonitor(
            RecordingParts(self.engine, self._stacks, self.files, recorder.note, lambda: self.recording)
        )
        self.ending = EndingWatch(self.files, self._stacks, recorder)
        self.growth = GrowthTracker(self.now())
        sampler = self.engine.native_sampler
        self._native = NativeStacks(sampler, self.growth, recorder, self.now) if sampler else None
        self._timer = TimerPacing(self.now(), pays_for_changes_only=self.engine.name == "tracer")
        self.inspector = Inspector(
            growth=self.growth,
            subject=self.subject,
            now=self.now,
            standing_still=self.own_work.standing_still,
            is_worker=self._is_worker,
            record=self._record_inspection,
            note=recorder.note,
        )
        self._sampler = Sampler(
            engine=self.engine,
            stacks=self._stacks,
            devices=self.devices,
            growth=self.growth,
            recorder=recorder,
            work=self.own_work,
            walks_bytes=lambda: self.inspector.residue.bytes,
        )

    def start(self) -> None:
        self.recorder.flush()
        self.engine.record_peaks_to(self.recorder.outlet())
        self.recording = True
        self.engine.start()
        if not self.phases.start():
            self.recorder.note("Loops and calls cannot be counted on this Python, so growth is judged by time.")
        self.counters.find_running_loops()
        self.thread.start()
        self.thread.wait_until_begun()

    def restart_after_fork(self) -> None:
        self.thread.forget()
        self.own_work = OwnWork(self.engine, self._hold)
        for listener in self.fork_listeners:
            listener()
        if not self.recording:
            return
        self._hold.restart_after_fork()
        if not self.config.follows_forks:
            self._stop()
            return
        self.engine.restart_after_fork()
        self._stacks.forget()
        self.control.restart_after_fork()
        self._begin_process(forked=True)
        self.engine.record_peaks_to(self.recorder.outlet())
        self.work(self.phases.restart_after_fork)
        self.thread.start()

    def now(self) -> float:
        return self.own_work.now()

    def subject(self) -> Subject:
        return Subject(
            files=self.files,
            engine=self.engine,
            live=self.growth.live,
            is_import=self.recorder.is_import,
            device_stack_of=self.devices.stack_of,
            claim_buffers=self.devices.claim,
            snapshot=self.snapshot,
            helper_thread=self.thread.ident,
            own=self,
            guppy=self.config.guppy,
        )

    def snapshot(self) -> None:
        self.work(lambda: self._sample_here(is_closing=False))

    def inspect(self) -> None:
        self.work(self._sample_here, self.inspector.on_demand)

    def finish(self) -> None:
        with self.own_work.lock:
            self.ending.before_exit()
        self.work(self._sample_here, self._inspect_at_exit, self._report_unused_step, self._record_end)
        self._stop()

    def _inspect_at_exit(self) -> None:
        frames = self.ending.exhausted_frames
        if frames is not None:
            self.inspector.at_memory_error(frames)
        elif self.config.is_guest:
            # What piled up before we came shows only among the largest holders.
            self.inspector.on_demand()
        else:
            self.inspector.at_exit()

    def _stop(self) -> None:
        was_recording, self.recording = self.recording, False
        if not was_recording:
            return
        self.phases.stop()
        self.thread.stop()
        self.engine.stop()
        if self.config.is_guest:
            from ..system.free_pages import give_back_free_pages

            self._drop_tables()
            give_back_free_pages()
        while self.stop_listeners:
            self.stop_listeners.pop()()

    def _drop_tables(self) -> None:
        """Our parts refer to each other, and a large program may never run the collection that would free them."""
        with self.own_work.lock:
            del self.devices, self.growth, self.inspector, self._sampler
            self._native = None
            self.recorder.forget_stacks()
            self._stacks.forget()
            self.pollers, self.snapshot_listeners, self.control.handlers = [], [], {}

    def work(self, *steps: Callable[[], None]) -> None:
        """A fault of ours ends the recording, never the program."""

        def run() -> None:
            for step in steps:
                if self.recording:
                    step()

        try:
            if has_room():
                (self.own_work.in_turn if get_ident() == self.thread.ident else self.own_work.in_program)(run)
        except Exception as error:
            self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        """Ends the recording, unless the error is the program's own, raised by a signal handler inside our code."""
        traceback = error.__traceback__
        while traceback is not None:
            if self.files.is_user(traceback.tb_frame.f_code.co_filename):
                raise error
            traceback = traceback.tb_next
        self._stop()
        try:
            self.recorder.note(f"Recording of process {os.getpid()} ended early: {error} ({type(error).__name__}).")
        except (OSError, MemoryError, RecursionError):
            pass
        self.recorder.report_failure(error)

    def sample(self, moment: Moment, is_closing: bool) -> float:
        cost = self._sampler.take(moment, self.phases.ledger, is_closing)
        if self._native:
            self._native.after_snapshot()
        self._timer.taken(self.now(), cost, at_boundary=moment.at is not None)
        for listener in self.snapshot_listeners:
            listener()
        return cost

    def _sample_here(self, is_closing: bool = True) -> None:
        self.sample(self.phases.look_around(), is_closing)

    def entry_began(self) -> None:
        self.inspector.at_start_of_entry()

    def went_round(self, phase: Phase) -> None:
        def is_of_iterator(stack: int) -> bool:
            frames = self.recorder.frames_of(stack)
            return any(line == phase.line and self.files.absolute(file) == phase.file for file, line, _ in frames)

        self.inspector.between_iterations(phase, is_of_iterator)

    def entry_ended(self, kind: str, iterations: int, seconds: float) -> None:
        self.inspector.at_end_of_entry(kind, iterations, seconds)

    def _record_inspection(self, fields: InspectionRecord) -> None:
        self.recorder.define(self._stacks.take_unreported())
        self.recorder.write("inspection", fields)

    def _record_end(self) -> None:
        self._sampler.require_latest()
        self.recorder.write("end", {})

    def _report_unused_step(self) -> None:
        step = self.config.step
        if step and not self._is_worker and not any(phase.is_chosen and phase.count for phase in self.phases.known()):
            self.recorder.note(
                f"No loop or function at {step[0]}:{step[1]} ran in the main process. "
                "To choose a step, name the line of its `for`, `while` or `def`."
            )

    def _tick(self) -> None:
        # Waiting for a program's thread would leave us in `sys._current_frames()` just as it goes on.
        if not self.own_work.lock.acquire(blocking=False):
            return
        self.own_work.lock.release()
        try:
            self._poll()
        except MemoryError:
            pass  # The program has taken it all. Its last snapshot has the reserve.
        except Exception as error:
            self._give_up(error)

    def _poll(self) -> None:
        if self._native:
            self._native.poll(self.own_work.lock)
        with self.own_work.lock:
            self.phases.poll()
            self.counters.find_running_loops()
            self.ending.poll()
        self.devices.poll()
        self.recorder.flush()
        is_in_loop = self.phases.is_in_loop()
        if self._timer.is_due(self.now(), len(sys.modules), awaits_boundary=is_in_loop):
            self.snapshot()
        if self.recording and self.inspector.timer_is_due(self.now()) and not self._timer.is_importing():
            self.work(lambda: self.inspector.on_timer(is_in_loop))
        self.control.serve()
        for poller in self.pollers:
            poller()
        self._rest_seconds = SHORTEST_REST if self.pollers else self._timer.rest_at(self.now())
        if self._launcher.has_gone():
            self.finish()
            self._launcher.clean_up()


def _as_handler(action: Callable[[], None]) -> Callable[[dict[str, Any]], dict[str, Any]]:
    def handler(_request: dict[str, Any]) -> dict[str, Any]:
        action()
        return {}

    return handler

"""Step Over, which runs one more iteration."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Callable

    from ..phases.phase import Phase
    from ..phases.tracker import PhaseTracker

#: With no phase, findings speak per second, and so does a step.
_SECONDS_WITHOUT_PHASE = 1.0


class Step:
    """From a breakpoint it ends when that line comes round again; from anywhere else, when an iteration ends."""

    def __init__(
        self,
        phases: PhaseTracker,
        now: Callable[[], float],
        reported: dict[str, Any] | None,
        frame: FrameType | None,
        breakpoints: list[int],
    ) -> None:
        self._phases, self._now = phases, now
        self.breakpoints = breakpoints
        # A young run has no phase in its report, so the outermost loop stands in.
        around = [phase for phase in reversed(phases.phases_around(frame)) if phase.kind == "loop"]
        self._phase = next(iter(self._reported_phases(reported) + around), None)
        # The line may lie in a branch that the next iteration skips.
        self._boundaries_left = 2 if breakpoints and self._phase else 1
        self._deadline = None if self._phase or breakpoints else now() + _SECONDS_WITHOUT_PHASE

    def _reported_phases(self, reported: dict[str, Any] | None) -> list[Phase]:
        running = [phase for phase in self._phases.known() if self._goes_on(phase)]
        site = reported and (reported["file"], reported["line"])
        return [phase for phase in running if phase.is_chosen] + [
            phase for phase in running if (phase.file, phase.line) == site
        ]

    def _goes_on(self, phase: Phase) -> bool:
        return not phase.is_retired and (self._phases.is_running(phase) if phase.is_loop else phase.count > 0)

    def ends_at(self, phase: Phase, frame: FrameType | None) -> bool:
        """Told of each boundary. Another loop stands in once the step's own has ended."""
        own = self._phase
        if own is None or (own is not phase and not self._goes_on(own)):
            around = [other for other in self._phases.phases_around(frame) if other is not phase]
            return phase.kind == "loop" and not (own and len(around) > len(own.within))
        self._boundaries_left -= phase is own
        return self._boundaries_left <= 0

    def is_out_of_time(self) -> bool:
        return self._deadline is not None and self._now() >= self._deadline

"""Which phases a thread is in. Keep none of these past a snapshot: a frame would delay the release of its locals."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from ..source.source_files import SourceFiles
    from .catalog import Catalog
    from .phase import Phase


class Place:
    """The lines of a frame that one entry of a phase stays within."""

    def __init__(self, frame: FrameType, first_line: int, last_line: int) -> None:
        self.frame, self.first_line, self.last_line = frame, first_line, last_line


class ThreadPhases:
    def __init__(self, catalog: Catalog, files: SourceFiles, frame: FrameType | None, at: Phase | None = None) -> None:
        """At a loop's boundary `frame` is the loop's own. At a call's it is the caller's."""
        #: Innermost first. Calls have no place if no code of the user's drives them.
        self.places: dict[Phase, Place | None] = {}
        #: The outermost of the user's functions that is no handler. Its variables may hold what the phases made.
        self.outermost: FrameType | None = None
        undriven: list[Phase] = []
        if at is not None:
            self._add(at, frame, undriven)
        position = (at.line, at.offsets.start) if at is not None and at.is_loop else None
        while frame is not None:
            code = frame.f_code
            known = catalog.of(code)
            if known is not None:
                line, offset = position or (frame.f_lineno or 0, frame.f_lasti)
                if files.is_user(code.co_filename):
                    self.places.update((calls, Place(frame, line, line)) for calls in undriven)
                    undriven.clear()
                    if known.calls is not None and not known.calls.has_repeated:
                        self.outermost = frame
                for loop in reversed(known.loops):
                    if loop.holds(line, offset) and (loop.count or not loop.is_inherited):
                        self._add(loop, frame, undriven)
                if known.calls is not None and catalog.has_counted(known.calls):
                    self._add(known.calls, frame, undriven)
            frame, position = frame.f_back, None

    def _add(self, phase: Phase, frame: FrameType | None, undriven: list[Phase]) -> None:
        """In a recursion the outermost frame has the last word."""
        if phase.is_retired:
            return
        if phase.is_loop and frame is not None:
            self.places[phase] = Place(frame, phase.line, phase.end_line)
        else:
            self.places[phase] = None
            undriven.append(phase)

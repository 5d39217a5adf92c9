"""Adds what the source says to the paths of an inspection record."""

from __future__ import annotations

from ..budget import Budget, room_left
from ..exclusive import OtherThreadsWaiting
from ..reading.objects import file_in, file_of, is_a, mro_of, namespace_of
from ..survey import program_modules
from ..untraced import Untraced
from .calls import CallGraph
from .limits import limit_of
from .sources import OverBudget, Sources
from .uses import uses_of
from .variables import SELF

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...recording.records import InspectionFunctions, InspectionPathsSteps
    from ..explaining.evidence import Evidence
    from ..subject import Subject
    from .calls import Place
    from .uses import UseKind
    from .variables import Variable

_SECONDS = 3.0
_MOST_BYTES = 200 << 20
_MOST_USES_OF_A_KIND = 30


class SourceFacts:
    """Reading a file lets other threads run, so this works after the walk has let go of the program's objects."""

    def __init__(self, subject: Subject, user_files: set[str]) -> None:
        self._subject, self._user_files = subject, user_files
        self._texts: dict[str, bytes] = {}
        #: The `functions` of the record, for the last evidence.
        self.functions: list[InspectionFunctions] = []

    def annotate(self, evidence: Evidence) -> dict[int, int]:
        """Gives, by `id`, the limits of hand-written caches that are within theirs."""
        files = {file for _, variable, _ in evidence.variables for file in variable.files}
        for file in (files | self._user_files if files & self._user_files else files) - self._texts.keys():
            text = self._subject.files.text(file) if file.endswith(".py") or file in self._user_files else None
            self._texts[file] = text or b""
        room = room_left()
        limits: dict[int, int] = {}
        with OtherThreadsWaiting(_SECONDS, self._subject.helper_thread), Untraced(self._subject.engine.name):
            sources = Sources(
                self._texts,
                self._user_files,
                Budget(_SECONDS),
                _MOST_BYTES if room is None else min(_MOST_BYTES, room // 2),
                self._subject.files.notebook,
            )
            users = [each for each in evidence.variables if sources.is_users(each[1])]
            # A library's other variables only lead to its container, and parsing their files is not worth the time.
            others = [each for each in evidence.variables if "entries" in each[0] and not sources.is_users(each[1])]
            try:
                self._add_definitions(users, sources, limits)
                self._add_uses(evidence, sources)
                self._add_definitions(others, sources, limits)
            except OverBudget:
                pass
        return limits

    def _add_definitions(
        self, variables: list[tuple[InspectionPathsSteps, Variable, int]], sources: Sources, limits: dict[int, int]
    ) -> None:
        files = self._subject.files
        known: dict[Variable, tuple[tuple[str, int] | None, int | None]] = {}
        for step, variable, container in variables:
            if variable not in known:
                site = None if variable.name == SELF else sources.definition_of(variable)
                known[variable] = site, limit_of(sources.mentions_of(variable), variable.numbers)
            site, limit = known[variable]
            if site is not None:
                step["definition"], step["isUsers"] = (files.absolute(site[0]), site[1]), site[0] in self._user_files
            if limit is not None and "limit" not in step and 0 < (step.get("entries") or 0) <= limit + 1:
                step["limit"] = limits[container] = limit

    def _add_uses(self, evidence: Evidence, sources: Sources) -> None:
        graph = CallGraph(sources, self._subject.files.absolute, self._overrides)
        found = []
        for fields, hops in evidence.routes:
            by_kind: dict[UseKind, dict[Place, None]] = {}
            mentions = uses_of(hops, sources)
            if mentions is None:
                continue
            for kind, mention in mentions:
                by_kind.setdefault(kind, {})[graph.place_of(*mention)] = None
            found.append(
                (fields, [(kind, at) for kind in by_kind for at in list(by_kind[kind])[-_MOST_USES_OF_A_KIND:]])
            )
        self.functions = graph.functions()
        for fields, uses in found:
            fields["uses"] = uses

    def _overrides(self, file: str, class_name: str, method: str) -> bool:
        kinds: list[Any] = [each.get(class_name) for _, each in program_modules() if file_in(each) == file]
        bases = (base for kind in kinds if is_a(kind, type) for base in mro_of(kind))
        return any(method in namespace_of(base) and file_of(base) not in self._user_files for base in bases)

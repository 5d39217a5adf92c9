"""Questions about the heap of a program that stands still, as the debugger asks them."""

from __future__ import annotations

from .budget import Budget, room_left
from .census import census_of
from .explaining.investigation import Investigation
from .explaining.path_fields import PathDescriber
from .paths import PathFinder, entries_of
from .survey import GARBAGE, MODULE, OWN, Survey, find_user_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..recording.records import InspectionPaths
    from .census import Census
    from .paths import Path
    from .subject import Subject, Suspect

_BATCH = 2048


class HeldPath:
    """A path to growing memory. Which object on it grows is for the analysis to say, from `fields`."""

    def __init__(self, path: Path, fields: InspectionPaths) -> None:
        self.path, self.fields = path, fields
        self.bytes = 0.0


class Heap:
    """One walk. It holds every object until `close`, so no thread of the program may run before that."""

    def __init__(self, subject: Subject, seconds: float, borrowers: list[object]) -> None:
        self._subject = subject
        self._seconds = seconds
        self._survey = Survey(subject, find_user_files(subject), Budget(seconds, room_left()), {}, borrowers)
        self._finder = PathFinder(self._survey, lambda _: False)
        #: "time", "memory" or None.
        self.cut_short = self._survey.walk.cut_short

    def close(self) -> None:
        self._survey.close()

    def census(self) -> Census:
        return census_of(self._survey.walk)

    def objects_by_type(self) -> list[tuple[type, list[object]]]:
        return [(group.kind, group.objects) for group in self._survey.walk.instances.values() if group.objects]

    def path_to(self, obj: object) -> Path | None:
        """None if the walk did not meet the object. `Path.root` tells native holders and garbage from real roots."""
        position = self._survey.walk.positions_of({id(obj)}).get(id(obj))
        return None if position is None else self._finder.describe(self._survey.walk.path_to(position))

    def referrers(self, obj: object, most: int = 1000) -> list[tuple[object, str]]:
        """Each with its link to the object. For a global, the referrer is the module's dict and the link is whole."""
        walk, roots = self._survey.walk, self._survey.roots
        found: list[tuple[object, str]] = []
        for start in range(0, len(walk.objects), _BATCH):
            for index in walk.referrers_in(walk.objects[start : start + _BATCH], obj):
                root = roots.get(start + index)
                if (root is None or root.kind != OWN) and start + index not in self._survey.own:
                    found.append(self._referrer(start + index, obj))
                if len(found) >= most:
                    return found
        return found

    def paths_to(self, suspects: list[Suspect]) -> list[HeldPath]:
        """The paths to the reachable memory of the suspects, the largest first."""
        investigation = Investigation(self._subject, self._survey, suspects, Budget(self._seconds))
        describe = PathDescriber(self._subject.engine.stack_of, self._survey.walk.limits)
        holders: dict[tuple[object, ...], HeldPath] = {}
        for holding in investigation.holdings:
            path = holding.path
            are_new = [investigation.newness.is_new_beside(holding.match.stack, step.object) for step in path.steps]
            key = (path.text, holding.is_owner, *are_new)
            if path.root not in (OWN, GARBAGE):
                holders.setdefault(
                    key, HeldPath(path, describe(path, holding.is_owner, are_new))
                ).bytes += holding.bytes
        return sorted(holders.values(), key=lambda holder: -holder.bytes)

    def _referrer(self, position: int, obj: object) -> tuple[object, str]:
        walk = self._survey.walk
        referrer = walk.objects[position]
        root = self._survey.roots.get(position)
        if root is not None and root.kind == MODULE:
            return referrer, root.name + self._finder.namer.in_namespace(referrer, obj).text
        if type(referrer) is dict and root is None and entries_of(referrer):
            # An instance's dict stands for the instance.
            owner = walk.objects[walk.path_to(position)[-2:][0]]
            link = self._finder.namer.link(owner, [referrer, obj]) if owner is not referrer else None
            if link is not None and link.length == 2:
                return owner, link.text
        return referrer, self._finder.namer.link(referrer, [obj]).text

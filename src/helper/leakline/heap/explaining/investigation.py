"""Follows the objects of the growing stacks back to their roots."""

from __future__ import annotations

from bisect import bisect_left
from itertools import accumulate

from ..paths import PathFinder
from ..subject import LARGE_STEP
from .arenas import find_owners_of_arenas
from .buffers import find_owners
from .graphs import chained_tensors
from .largest import LargestHolders
from .matching import Matcher
from .newness import Newness
from .proxies import Proxies
from .weak_keys import WeakKeys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..budget import Budget
    from ..paths import Path
    from ..subject import Subject, Suspect
    from ..survey import Survey
    from .matching import Match

_MOST_KEYS = 2000
_MOST_PATHS_A_STACK, _MOST_PATHS = 12, 900
#: This many stacks get paths even after the budget is spent, as the walk would otherwise have been for nothing.
_ALWAYS_TRACED = 50
#: Deeper than this an object is in a chain, and one path stands for all.
_DEEP = 100


class Holding:
    """A path to some of a stack's memory."""

    def __init__(self, match: Match, path: Path, size: float, is_owner: bool) -> None:
        self.match = match
        self.path = path
        self.bytes = size
        #: Whether the path ends at an older object whose buffer the stack allocated.
        self.is_owner = is_owner


class Investigation:
    """Like the survey, it holds the program's objects."""

    def __init__(
        self, subject: Subject, survey: Survey, suspects: list[Suspect], budget: Budget, lists_largest: bool = False
    ) -> None:
        """The most important suspects come first."""
        self._subject = subject
        self._survey = survey
        #: The unreachable bytes of each stack that was followed. There may be no time for the least important.
        self.garbage: dict[int, float] = {}
        self.holdings: list[Holding] = []
        matcher = Matcher(subject, survey.walk, [suspect.key for suspect in suspects[:_MOST_KEYS]])
        self.matches = matcher.matches
        matcher.find_objects(budget.part(0.6))
        find_owners(subject, survey.walk, self.matches, budget.part(0.6))
        find_owners_of_arenas(subject, survey.walk, self.matches, budget.part(0.25))
        #: Stacks that matter only together, if at all. One path stands for each, and no source is read for it.
        self.slight = {each.stack for each in suspects} - {
            each.stack for each in suspects if each.is_steady or each.bytes >= LARGE_STEP
        }
        self.newness = Newness(subject, suspects, self.matches.values())
        self.is_new = self.newness.is_new
        self.graphs: list[tuple[Path, int]] = []
        largest = LargestHolders(subject, survey) if lists_largest else None
        finder = PathFinder(survey, self.is_new)
        self._find_paths(finder, budget)
        self.largest = largest.describe(finder) if largest else []

    def _find_paths(self, finder: PathFinder, budget: Budget) -> None:
        walk = self._survey.walk
        weak_keys = WeakKeys(self._survey, self.is_new)
        proxies = Proxies(self._survey, self._subject.engine, self.is_new, budget.part(0.25))

        def trace(position: int, blocks: int = 1) -> tuple[list[int], object]:
            path, pinned_key = weak_keys.trace(position)
            holder = proxies.real_holder(path[0], blocks)
            return (path, pinned_key) if holder is None else weak_keys.trace(holder)

        tensors = sorted(chained_tensors(walk), key=lambda pair: -pair[1])[:3]
        wanted = {id(tensor) for tensor, _ in tensors}.union(*(match.objects for match in self.matches.values()))
        positions = walk.positions_of(wanted)
        chained = [(trace(positions[id(tensor)]), length) for tensor, length in tensors]
        traced: list[tuple[Match, tuple[list[int], object], float, bool]] = []
        tracing = budget.part(0.5)
        for rank, match in enumerate(self.matches.values()):
            # An object of ours may have reused a dead one's block, which stays charged to the program's line.
            placed = ((positions[found], size) for found, size in match.objects.items())
            reachable = sorted(each for each in placed if each[0] not in self._survey.own)
            first_garbage = bisect_left(reachable, (self._survey.garbage_from, 0))
            self.garbage[match.stack] = sum(size for _, size in reachable[first_garbage:])
            if len(traced) < _MOST_PATHS and (rank < _ALWAYS_TRACED or not tracing.is_spent()):
                is_minor = rank >= _ALWAYS_TRACED or match.stack in self.slight
                count = 1 if is_minor else 3 if tracing.is_spent() else _MOST_PATHS_A_STACK
                for position, size in self._sample(reachable[:first_garbage], count).items():
                    is_owner = id(walk.objects[position]) in match.owners
                    traced.append((match, trace(position, match.live_blocks), size, is_owner))
            elif first_garbage:
                del self.garbage[match.stack]
        self.graphs = [(finder.describe(*path), length) for path, length in chained]
        self.holdings = [Holding(match, finder.describe(*path), size, owns) for match, path, size, owns in traced]

    def _sample(self, objects: list[tuple[int, float]], count: int) -> dict[int, float]:
        """Positions at even steps through the bytes, with the bytes that each stands for."""
        if len(objects) > count:
            ends = list(accumulate(size for _, size in objects))
            step = ends[-1] / count
            objects = [(objects[bisect_left(ends, (index + 0.5) * step)][0], step) for index in range(count)]
        sample: dict[int, float] = {}
        first_deep = None
        for position, size in objects:
            if self._survey.walk.depth_of(position) > _DEEP:
                position = first_deep = first_deep or position
            sample[position] = sample.get(position, 0) + size
        return sample

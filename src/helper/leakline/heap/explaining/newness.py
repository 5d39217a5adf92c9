"""Tells the objects that growth added from those that were there before it. The container that grows lies between."""

from __future__ import annotations

from ...constants import PYTHON
from ...engines.engine import NO_STACK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

    from ..subject import Subject, Suspect
    from .matching import Match

#: A stack with fewer live blocks made a container or a buffer, and not the entries.
_FEWEST_NEW_BLOCKS = 3


class Newness:
    def __init__(self, subject: Subject, suspects: list[Suspect], matches: Iterable[Match]) -> None:
        self._stack_of = subject.engine.stack_of
        latest = max((suspect.grew[1] for suspect in suspects), default=0)
        #: By stack, the times of its first and its last rise.
        self._grew = {suspect.stack: suspect.grew for suspect in reversed(suspects)}
        # With no stack there is the main script's code too, which was compiled before any frame ran.
        growing = [each for each in suspects if (each.is_steady or each.grew[1] >= latest) and each.stack != NO_STACK]
        self._stacks = {
            each.stack
            for each in growing
            if each.key % 4 == PYTHON and subject.live.get(each.key, (0, 0))[1] >= _FEWEST_NEW_BLOCKS
        }
        # Device arrays are known to be new only by their buffers.
        stacks = {each.stack for each in growing}
        many = (match for match in matches if match.live_blocks >= _FEWEST_NEW_BLOCKS and match.stack in stacks)
        self._found = {address: match.stack for match in many for address in match.objects.keys() - match.owners}

    def is_new(self, obj: object) -> bool:
        return id(obj) in self._found or self._stack_of(obj) in self._stacks

    def is_new_beside(self, stack: int, obj: object) -> bool:
        """What an earlier phase made is old to the growth of `stack`."""
        own = self._found.get(id(obj)) or self._stack_of(obj)
        return own in self._grew and self.is_new(obj) and self._grew[own][1] >= sum(self._grew[stack]) / 2

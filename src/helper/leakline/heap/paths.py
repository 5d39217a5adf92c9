"""Turns a chain of objects into the steps of a path that a person can read."""

from __future__ import annotations

from ..source.source_files import NOTEBOOK
from .homes import Homes
from .links import ENTRY, Link, LinkNamer, frame_of
from .reading.frames import function_name
from .reading.limits import cache_figures, is_native_cache
from .reading.objects import file_in, length_of, module_globals, type_name
from .shell import last_failure_among, output_number, users_name
from .survey import ATEXIT, CONTEXT, FRAME, GARBAGE, INTERPRETER, MODULE, TEMPORARY, THREAD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from .survey import Root, Survey

_FEWEST_REPEATS, _LONGEST_PERIOD = 4, 4
_FURTHEST_HOME = 8


class Step:
    def __init__(self, link: Link, obj: object, owner: object = None) -> None:
        self.text = link.text
        self.name = link.name
        self.is_entry = link.is_entry
        #: What the link leads to, and what it leads from. A module is given as its globals.
        self.object = obj
        self.owner = owner
        self.repeats = 1
        #: Where it repeats, the steps of one round.
        self.round: list[Step] = []


class Path:
    def __init__(self, root: str, steps: list[Step], pinned_key: object = None) -> None:
        #: One of the kinds in `survey`.
        self.root = root
        self.steps = steps
        #: The key of a weak dictionary on the path that only the dictionary's own values keep alive.
        self.pinned_key = pinned_key

    @property
    def text(self) -> str:
        return "".join(step.text for step in self.steps)


def entries_of(obj: object) -> int | None:
    return cache_figures(obj)[0] if is_native_cache(type(obj)) else length_of(obj)


class PathSpeller:
    def __init__(self, is_new: Callable[[object], bool]) -> None:
        self.namer = LinkNamer(is_new)
        self._links: dict[tuple[int, ...], Link] = {}

    def steps(self, first: list[Step], objects: list[Any]) -> list[Step]:
        """`first` leads to the first of the objects."""
        steps, at = list(first), 0
        while at + 1 < len(objects):
            onward = objects[at + 1 : at + 4]
            key = (id(objects[at]), *map(id, onward))
            if key not in self._links:
                self._links[key] = self.namer.link(objects[at], onward)
            link = self._links[key]
            steps.append(Step(link, objects[at + link.length], objects[at]))
            at += link.length
        return _collapse(steps)


class PathFinder:
    def __init__(self, survey: Survey, is_new: Callable[[object], bool]) -> None:
        self._survey = survey
        self._is_new = is_new
        self._speller = PathSpeller(is_new)
        self._homes = Homes()
        self.namer = self._speller.namer

    def describe(self, positions: list[int], pinned_key: object = None) -> Path:
        """This can give an instance a dict, and so change what refers to what: trace all paths first."""
        root = self._survey.roots.get(positions[0])
        objects: list[Any] = [self._survey.walk.objects[position] for position in positions]
        is_in_notebook = root is not None and root.kind == MODULE and file_in(objects[0]) == NOTEBOOK
        at_home = self._steps_in_notebook(objects) if is_in_notebook else self._steps_from_home(objects)
        first, at = at_home or self._first_steps(root, objects)
        kind = MODULE if at_home else "unknown" if root is None else root.kind
        return Path(kind, self._speller.steps(first, objects[at:]), pinned_key)

    def _steps_in_notebook(self, objects: list[Any]) -> tuple[list[Step], int] | None:
        """A displayed value has many names, as `_` and `_7`. The user's own comes first, and then `Out`."""
        namespace, value = objects[0], objects[min(1, len(objects) - 1)]
        name, number = users_name(namespace, value), output_number(namespace, value)
        if name is not None:
            at_home = self._steps_from_home(objects)
            return (
                at_home if at_home and at_home[0][0].name is None else ([Step(Link(name, name), value, namespace)], 1)
            )
        outputs = namespace["_oh"]
        if number is not None and self._is_new(value) and sum(map(self._is_new, outputs.values())) > 1:
            return [Step(Link("Out"), outputs), Step(Link(ENTRY, is_entry=True), value, outputs)], 1
        if number is not None:
            return [Step(Link(f"Out[{number}]"), value)], 1
        failure = last_failure_among(objects)
        if failure is None:
            return self._steps_from_home(objects)
        return [Step(Link(f"sys.{failure[0]}"), objects[failure[1]])], failure[1]

    def _steps_from_home(self, objects: list[Any]) -> tuple[list[Step], int] | None:
        """To the last object near the root that its own module keeps, and its index."""
        for at in reversed(range(1, min(len(objects), _FURTHEST_HOME))):
            home = self._homes.find(objects[at])
            if home is None or self._is_new(objects[at]):
                continue
            module, route = home
            owner: object = module_globals(module)
            steps = [] if module == "__main__" else [Step(Link(module), owner)]
            for name, value in route:
                steps.append(Step(Link(f".{name}" if steps else name, name), value, owner))
                owner = value
            return steps, at
        return None

    def _first_steps(self, root: Root | None, objects: list[Any]) -> tuple[list[Step], int]:
        """And the index of the object that they lead to."""
        first = objects[0]
        kind = None if root is None else root.kind
        if root is not None and kind == MODULE:
            return self._module_steps(root.name, objects)
        if kind == ATEXIT:
            table = Step(Link("atexit.<callbacks>"), first if type(first) is list else None)
            return [table] if type(first) is list else [table, Step(Link(ENTRY, is_entry=True), first)], 0
        frame = frame_of(first)
        if frame is not None and kind in (FRAME, THREAD, TEMPORARY):
            text = f"{'thread: ' if kind == THREAD else ''}{function_name(frame.f_code)}()"
        elif root is not None and root.frame is not None:
            text = f"{function_name(root.frame.f_code)}() temporary"
        elif root is not None and kind == INTERPRETER:
            text = f"<interpreter>.{root.name}"
        elif kind == GARBAGE:
            text = f"<{type_name(first)}, now unreachable>"
        elif kind == CONTEXT:
            text = "contextvars.copy_context()"
        else:
            text = f"<{type_name(first)} held by native code>"
        return [Step(Link(text), first)], 0

    def _module_steps(self, name: str, objects: list[Any]) -> tuple[list[Step], int]:
        namespace = objects[0]
        if name != "__main__" and self._is_new(module_globals("sys")["modules"].get(name)):
            system = module_globals("sys")
            modules = Step(Link(".modules"), system["modules"])
            entry = Step(Link(ENTRY, is_entry=True), system["modules"].get(name))
            return [Step(Link("sys"), system["modules"]["sys"]), modules, entry], len(objects) - 1
        if len(objects) == 1:
            return [Step(Link(name), namespace)], 0
        link = self.namer.in_namespace(namespace, objects[1], prefix="" if name == "__main__" else ".")
        step = Step(link, objects[1], namespace)
        return [step] if name == "__main__" and link.name else [Step(Link(name), namespace), step], 1


def _collapse(steps: list[Step]) -> list[Step]:
    """`.next.next.next.next` becomes `.next…`."""
    texts = [step.text for step in steps]
    collapsed = []
    at = 0
    while at < len(steps):
        step, length = steps[at], 1
        for period in range(1, _LONGEST_PERIOD + 1) if at + _FEWEST_REPEATS <= len(steps) else ():
            pattern, repeats = texts[at : at + period], 1
            while texts[at + repeats * period : at + (repeats + 1) * period] == pattern:
                repeats += 1
            if repeats >= _FEWEST_REPEATS:
                length = repeats * period
                step = Step(Link("".join(pattern) + "…", is_entry=True), steps[at + length - 1].object)
                step.repeats, step.round = repeats, steps[at : at + period]
                break
        collapsed.append(step)
        at += length
    return collapsed

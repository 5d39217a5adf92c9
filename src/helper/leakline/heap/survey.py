"""Walks the whole heap, from the roots that say most to those that say least."""

from __future__ import annotations

import sys
from _thread import get_ident
from collections import Counter
from gc import get_objects
from itertools import chain, compress, repeat
from operator import gt, sub
from sys import _current_frames, getallocatedblocks, getrefcount, modules
from types import BuiltinFunctionType, ModuleType

from ..source.source_files import NOTEBOOK
from .budget import Budget
from .reading.frames import FRAMES_READABLE, temporary_addresses
from .reading.hidden_links import CONTEXT_TABLE
from .reading.objects import file_in, file_of, globals_of, is_a, module_globals, name_of_type
from .reading.referents import get_referents
from .shell import shell_of, users_variables
from .walking.frozen import has_frozen, unreached_frozen
from .walking.guppy_walk import GuppyWalk
from .walking.walk import HUGE, LIMITED, WEAKLY_KEYED, Walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Callable, Iterable, Sequence

    from .subject import Subject

    Module = tuple[str, dict[str, object]]

#: The kinds of root. TEMPORARY is what a frame holds under no name; NATIVE is held by C code, or by a lost reference.
MODULE, FRAME, THREAD, TEMPORARY, CONTEXT, ATEXIT, INTERPRETER, NATIVE, GARBAGE, OWN = (
    "module frame thread temporary context atexit interpreter native garbage own".split()
)

_EXTRA_SHARE = 0.1
_COUNTING_BATCH = 256
_has_gil: Callable[[], bool] = getattr(sys, "_is_gil_enabled", lambda: True)
_OWN_PACKAGE = __name__.partition(".")[0] + "."
_CALLBACK_PARTS = ("method", "function", "builtin_function_or_method", "functools.partial", "tuple", "dict")


class Root:
    def __init__(self, kind: str, name: str = "", frame: FrameType | None = None, thread: int = 0) -> None:
        self.kind = kind
        #: Of the module, or of the interpreter's field.
        self.name = name
        self.frame = frame
        self.thread = thread


def find_user_files(subject: Subject, left_frames: Sequence[FrameType] = ()) -> set[str]:
    """Of modules and running frames. Asked before the walk, as it touches the disk and so lets other threads run."""
    files = {file_in(namespace) for _, namespace in program_modules()}
    files.update(_running_files(), (frame.f_code.co_filename for frame in left_frames))
    return set(filter(subject.files.is_user, files))


class Survey:
    """Holds every object of the program: make it and close it while the other threads stand still."""

    def __init__(
        self,
        subject: Subject,
        user_files: set[str],
        budget: Budget,
        limits: dict[int, int],
        borrowers: Sequence[object] = (),
        left_frames: Sequence[FrameType] = (),
        libraries_last: bool = False,
        guppy: dict[str, Any] | None = None,
        code_to_enter: Callable[[list[object]], list[object]] = list,
        has_enough: Callable[[Walk], bool] | None = None,
    ) -> None:
        """`borrowers` are the debugger's containers of the program's objects. They count as holding nothing.

        `left_frames` are roots as the running ones are.
        With `libraries_last`, a walk that is cut short has more likely met the holder, but its paths may be longer.
        Given its modules, guppy3 does the walking.
        """
        # Listed first, which leaves the walk's own tables out, unless the walk will hardly get far enough to need it.
        self._is_too_large = getallocatedblocks() > budget.objects
        tracked: list[object] = [] if self._is_too_large else get_objects()
        self.walk = Walk(budget, limits) if guppy is None else GuppyWalk(budget, limits, guppy)
        self.walk.code_to_enter, self.walk.has_enough = code_to_enter, has_enough
        seconds = budget.left()
        #: Whether any of the user's code is still running. Once it has all returned, its variables are garbage.
        self.program_is_running = False
        self._user_files = user_files
        self.roots: dict[int, Root] = {}
        #: From these positions on, objects are held only by native code, and by nothing worth a path.
        self.native_from = self.garbage_from = sys.maxsize
        self._frames: dict[FrameType, int] = {}
        self._borrowers = borrowers
        #: The positions of what only the debugger and the rest of the helper refer to.
        self.own = range(0)
        try:
            self._follow_modules_and_frames(subject, left_frames, libraries_last)
            self._follow_own(subject)
            if self.walk.cut_short is None and not (tracked or budget.may_list_heap):
                self.walk.cut_short = "memory"
            if self.walk.cut_short is None:
                tracked = tracked or get_objects()
                frozen = unreached_frozen(self.walk) if has_frozen(tracked) else []
                tracked[:] = self.walk.unseen(tracked)
                tracked += frozen
                del frozen
                self._follow_the_rest(tracked)
            if self.walk.cut_short in ("time", "memory") and self.native_from == sys.maxsize:
                # In a large heap, a cache that is still filling would otherwise pass for a leak.
                extra = seconds * _EXTRA_SHARE, int(budget.objects * _EXTRA_SHARE)
                self.walk.resume_after_cut(*extra, LIMITED, WEAKLY_KEYED)
        except BaseException:
            self.close()
            raise
        finally:
            tracked.clear()

    def close(self) -> None:
        """Lets go of the program's objects. The walk has met this object too, so that would not happen by itself."""
        vars(self.walk).clear()
        self.roots.clear()
        self._frames.clear()
        self._borrowers = ()

    @property
    def is_complete(self) -> bool:
        """Whether an object that was not found has no Python referrer."""
        return self.walk.cut_short is None and FRAMES_READABLE

    def _follow_modules_and_frames(
        self, subject: Subject, left_frames: Sequence[FrameType], libraries_last: bool
    ) -> None:
        walk = self.walk
        own, leading, others = self._running_frames(subject)
        for frame in left_frames:
            is_users = frame.f_code.co_filename in self._user_files
            (leading if is_users else others).append(Root(FRAME, frame=frame))
            self.program_is_running |= is_users
        self._add([subject.own, self, *own, *self._borrowers], Root(OWN), follow=False)
        # Roots before all else, so that no path runs from one frame to its caller.
        waiting = [position for root in others for position in self._add([root.frame], root, follow=False)]
        main, users, libraries, private = _modules_by_owner(self._user_files)
        last = self._add_modules(libraries + private if libraries_last else [], follow=False)
        notebooks = [module for module in main if file_in(module[1]) == NOTEBOOK]
        self.program_is_running |= bool(notebooks)
        # What IPython keeps of a displayed value is its holder only once the user's variables are not.
        shells = list(self._add_modules(notebooks, follow=False))
        for position, (_, namespace) in zip(shells[:1], notebooks):
            shells += walk.follow_some(position, list(users_variables(namespace).values()), late=shell_of(namespace))
        for group in (main, users, libraries, private):
            self._add_modules(group)
        for root in leading:
            self._add([root.frame], root)
        walk.run()
        walk.resume(shells)
        walk.resume(waiting)
        if libraries_last:
            walk.resume_postponed(HUGE)
        walk.resume(last)
        walk.resume_postponed(HUGE)

    def _follow_own(self, subject: Subject) -> None:
        """They would otherwise be counted with the program's: as native code's, or by way of a frame's stale slot."""
        walk = self.walk
        counted, walk.instances, start = walk.instances, {}, len(walk.objects)
        self._follow(get_referents(subject.own), Root(OWN), HUGE)
        walk.instances, self.own = counted, range(start, len(walk.objects))

    def _follow_the_rest(self, unreached: list[object]) -> None:
        walk = self.walk
        # In a heap too large to get through, the bulk may be in a frame's temporary, which counting would come to late.
        held = unreached if self._is_too_large else self._held_from_outside(unreached)
        self._follow_named_holders(held)
        walk.resume_postponed(HUGE, WEAKLY_KEYED, LIMITED)
        if walk.cut_short is None and self._is_too_large:
            unreached[:] = walk.unseen(unreached)
            held = self._held_from_outside(unreached)
        if walk.cut_short is None:
            self.native_from = len(walk.objects)
            self._follow(held, Root(NATIVE), HUGE, WEAKLY_KEYED, LIMITED)
        if walk.cut_short is None:
            self._follow(self._former_holders(unreached), Root(GARBAGE), HUGE, WEAKLY_KEYED, LIMITED)
        if walk.cut_short is None:
            self.garbage_from = len(walk.objects)
            self._follow(unreached, Root(GARBAGE), HUGE, WEAKLY_KEYED, LIMITED)

    def _former_holders(self, unreached: list[object]) -> list[object]:
        """Garbage that is the only one of a class of the user's, as a model is once `fit(Model())` has returned."""
        counts = Counter(map(id, map(type, unreached)))
        only = compress(unreached, (counts[id(type(obj))] == 1 for obj in unreached))
        return [obj for obj in only if file_of(type(obj)) in self._user_files]

    def _running_frames(self, subject: Subject) -> tuple[list[FrameType], list[Root], list[Root]]:
        """Ours; the user's in the main thread; and the rest. Outermost first."""
        own, leading, others = [], [], []
        innermost = _current_frames()
        main = _main_thread(innermost)
        for thread in list(innermost):
            stack: list[FrameType] = []
            frame: FrameType | None = innermost.pop(thread)
            while frame is not None:
                # Keeping the frames of this very call would keep their variables, in a cycle.
                if stack or not subject.files.is_own(frame.f_code.co_filename):
                    stack.append(frame)
                frame = frame.f_back
            for frame in reversed(stack):
                file = frame.f_code.co_filename
                if subject.files.is_own(file):
                    own.append(frame)
                    continue
                root = Root(FRAME if thread == main else THREAD, frame=frame, thread=thread)
                self.program_is_running |= file in self._user_files
                if thread != get_ident() and not _has_gil():
                    # Reading the variables of a frame while it runs can crash Python.
                    continue
                self._frames[frame] = thread
                if file not in self._user_files:
                    others.append(root)
                elif thread == main:
                    leading.append(root)
                else:
                    others.insert(0, root)
        return own, leading, others

    def _held_from_outside(self, unreached: list[object]) -> list[object]:
        """Those with more references than the heap accounts for. The collector reasons the same way."""
        walk = self.walk
        postponed = [walk.objects[position] for positions in walk.postponed.values() for position in positions]
        inside = _count_references(walk, unreached, [*unreached, *postponed, *self._borrowers])
        if walk.cut_short is not None:
            return []
        ours = next(map(getrefcount, [object()]))
        outside = map(sub, map(getrefcount, unreached), map(inside.get, map(id, unreached), repeat(0)))
        return list(compress(unreached, list(map(gt, outside, repeat(ours)))))

    def _follow_named_holders(self, held: list[object]) -> None:
        slots = {frame: temporary_addresses(frame) for frame in self._frames}
        addresses = set(chain.from_iterable(slots.values()))
        by_id = {id(obj): obj for obj in compress(held, map(addresses.__contains__, map(id, held)))}
        for frame, thread in self._frames.items():
            found = [by_id[address] for address in slots[frame] if address in by_id]
            self._add(found, Root(TEMPORARY, frame=frame, thread=thread))
        self._add(_of_types(held, (CONTEXT_TABLE, "_contextvars.Context", "Context")), Root(CONTEXT))
        self._follow([] if self._is_too_large else _atexit_entries(held), Root(ATEXIT), HUGE)
        for name, obj in self.walk.interpreter_roots():
            self._add([obj], Root(INTERPRETER, name))
        self.walk.run()

    def _follow(self, objects: Iterable[object], root: Root, *postponed: int) -> None:
        self._add(objects, root)
        self.walk.run()
        self.walk.resume_postponed(*postponed)

    def _add(self, objects: Iterable[object], root: Root, follow: bool = True) -> range:
        positions = self.walk.add_roots(objects, follow)
        self.roots.update(zip(positions, repeat(root)))
        return positions

    def _add_modules(self, group: list[Module], follow: bool = True) -> range:
        positions = self.walk.add_roots([namespace for _, namespace in group], follow)
        names = {id(namespace): name for name, namespace in reversed(group)}
        self.roots.update((at, Root(MODULE, names[id(self.walk.objects[at])])) for at in positions)
        return positions


def _count_references(walk: Walk, targets: list[object], sources: list[object]) -> Counter[int]:
    """By the `id` of each target. The count is not finished if the walk is then cut short."""
    counts: Counter[int] = Counter()
    is_target = set(map(id, targets)).__contains__
    for start in range(0, len(sources), _COUNTING_BATCH):
        if not walk.has_budget(also_held=len(targets)):
            break
        counts.update(filter(is_target, map(id, get_referents(*sources[start : start + _COUNTING_BATCH]))))
    return counts


def _main_thread(innermost: dict[int, FrameType]) -> int:
    """The thread that runs the main script, or else this one."""
    main_globals = module_globals("__main__")
    for thread, frame in innermost.items():
        while frame.f_back is not None and not (frame.f_globals is main_globals and frame.f_code.co_name == "<module>"):
            frame = frame.f_back
        if frame.f_globals is main_globals and frame.f_code.co_name == "<module>":
            return thread
    return get_ident()


def _running_files() -> list[str]:
    files = []
    frames = list(_current_frames().values())
    while frames:
        files.append(frames[-1].f_code.co_filename)
        frames[-1:] = filter(None, [frames[-1].f_back])
    return files


def program_modules() -> list[Module]:
    named = [(name, module) for name, module in list(modules.items()) if type(name) is str and is_a(module, ModuleType)]
    return [(name, globals_of(module)) for name, module in named if not name.startswith(_OWN_PACKAGE)]


def _modules_by_owner(user_files: set[str]) -> list[list[Module]]:
    """The main script, the user's other modules, the libraries, and their private modules such as `_warnings`."""
    groups: list[list[Module]] = [[], [], [], []]
    for name, namespace in program_modules():
        is_users = file_in(namespace) in user_files
        groups[0 if name == "__main__" else 1 if is_users else 3 if name.startswith("_") else 2].append(
            (name, namespace)
        )
    return groups


def _of_types(objects: list[object], names: Sequence[str]) -> list[object]:
    kinds = dict(zip(map(id, map(type, objects)), map(type, objects)))
    wanted = {key for key, kind in kinds.items() if name_of_type(kind) in names}
    return list(compress(objects, map(wanted.__contains__, map(id, map(type, objects)))))


def _atexit_entries(held: list[object]) -> list[object]:
    """atexit's table cannot be read, only counted. Its entries are the unexplained callables of about that number."""
    count_callbacks = module_globals("atexit").get("_ncallbacks")
    callbacks = count_callbacks() if type(count_callbacks) is BuiltinFunctionType else 0
    if callbacks < 20:
        return []
    if sys.version_info >= (3, 14):
        return [obj for obj in held if type(obj) is list and len(obj) == callbacks]
    by_type = (_of_types(held, [name]) for name in _CALLBACK_PARTS)
    return [obj for objects in by_type if len(objects) >= callbacks / 2 for obj in objects]

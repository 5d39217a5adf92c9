"""What IPython keeps among a notebook's variables, and the names by which its user knows that."""

from __future__ import annotations

from types import MethodType

from .reading.objects import module_globals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Sequence

_SHELLS_NAMES = frozenset("_ __ ___ _oh _ih _dh _i _ii _iii In Out get_ipython exit quit open __builtins__".split())


def _is_shells(name: object) -> bool:
    """`_7` is a cell's value, and `_i7` its text."""
    return type(name) is not str or name in _SHELLS_NAMES or (name[:1] == "_" and name[1:].lstrip("i").isdigit())


def users_variables(namespace: dict[str, Any]) -> dict[str, object]:
    return {name: value for name, value in list(namespace.items()) if not _is_shells(name)}


def shell_of(namespace: dict[str, Any]) -> list[object]:
    """It leads to all that IPython keeps, and any thread or stream of the user's leads to it."""
    method = namespace.get("get_ipython")
    return [method.__self__] if type(method) is MethodType else []


def users_name(namespace: dict[str, Any], value: object) -> str | None:
    return next((name for name, each in users_variables(namespace).items() if each is value), None)


def output_number(namespace: dict[str, Any], value: object) -> int | None:
    """Its key in `Out`."""
    outputs = namespace["_oh"]
    return next((key for key, each in dict.items(outputs) if each is value and type(key) is int), None)


def last_failure_among(objects: Sequence[object]) -> tuple[str, int] | None:
    """The name in `sys` of the last error or its traceback, and its index. IPython has several other ways to them."""
    names = {id(module_globals("sys").get(name, objects)): name for name in ("last_value", "last_traceback")}
    return next(
        ((names[id(objects[at])], at) for at in reversed(range(len(objects))) if id(objects[at]) in names), None
    )

"""An object that its own module keeps is best named from there, whoever else refers to it.

Every logger leads to the table of all loggers, but that table is `logging.Logger.manager.loggerDict`.
"""

from __future__ import annotations

from types import FunctionType

from .reading.objects import is_a, module_globals, module_name, namespace_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    #: From a module's globals: each name, with the object that it leads to.
    Route = list[tuple[str, object]]


class Homes:
    def __init__(self) -> None:
        self._routes: dict[str, dict[int, Route]] = {}

    def find(self, obj: object) -> tuple[str, Route] | None:
        """The module that defines the object, or else its class, and how that module reaches it."""
        module = _module_of(obj)
        if module in ("", "builtins"):
            return None
        if module not in self._routes:
            self._routes[module] = _routes_from(module)
        route = self._routes[module].get(id(obj))
        return None if route is None else (module, route)


def _module_of(obj: Any) -> str:
    name = obj.__module__ if type(obj) is FunctionType else module_name(obj if is_a(obj, type) else type(obj))
    return name if type(name) is str else ""


def _routes_from(module: str) -> dict[int, Route]:
    routes: dict[int, Route] = {}
    members = _named(module_globals(module))
    for name, value in members:
        routes.setdefault(id(value), [(name, value)])
    for name, value in members:
        if is_a(value, type) and module_name(value) == module:
            for attribute, inner in _named(namespace_of(value)):
                routes.setdefault(id(inner), [(name, value), (attribute, inner)])
    return routes


def _named(namespace: Any) -> list[tuple[str, Any]]:
    return [(name, value) for name, value in namespace.items() if type(name) is str and name.isidentifier()]

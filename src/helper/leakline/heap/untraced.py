"""Lets the walk allocate past tracemalloc, which otherwise makes it fifteen times slower and twice as large.

tracemalloc has no pause, and stopping it loses the traces. So its hooks for new blocks are taken out for a while. Those
for resizing and freeing stay, which keeps every existing trace true.
"""

from __future__ import annotations

from ..system.c_api import ctypes, python_function

_DOMAINS = (1, 2)  # PYMEM_DOMAIN_MEM and PYMEM_DOMAIN_OBJ
_CONTEXT, _MALLOC, _CALLOC, _FIELDS = 0, 1, 2, 5

_get_allocator = python_function("PyMem_GetAllocator", 2)
_set_allocator = python_function("PyMem_SetAllocator", 2)


def _allocator_of(domain: int) -> list[int]:
    fields = (ctypes.c_size_t * _FIELDS)()
    _get_allocator(domain, fields)
    return list(fields)


def _wrapped_by(hook: list[int]) -> list[int]:
    return list((ctypes.c_size_t * _FIELDS).from_address(hook[_CONTEXT]))


#: As they are before any engine starts.
_PLAIN = {domain: _allocator_of(domain) for domain in _DOMAINS} if _get_allocator else {}


class Untraced:
    """For use while other threads wait, since what they allocate goes uncounted too."""

    def __init__(self, engine_name: str) -> None:
        self._plain = _PLAIN if engine_name == "tracemalloc" else {}
        self._hooks: dict[int, list[int]] = {}

    def __enter__(self) -> None:
        for domain, plain in self._plain.items():
            hook = _allocator_of(domain)
            # tracemalloc's context is the allocator that it wraps, which must itself need no context.
            if not plain[_CONTEXT] and hook[_CONTEXT] and _wrapped_by(hook) == plain:
                self._hooks[domain] = hook
                _set(domain, [hook[_CONTEXT], plain[_MALLOC], plain[_CALLOC], *hook[_CALLOC + 1 :]])

    def __exit__(self, *_: object) -> None:
        while self._hooks:
            _set(*self._hooks.popitem())


def _set(domain: int, allocator: list[int]) -> None:
    _set_allocator(domain, (ctypes.c_size_t * _FIELDS)(*allocator))

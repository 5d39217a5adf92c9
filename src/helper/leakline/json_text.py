"""JSON through the `json` package's C half. Importing the package, and `re` with it, would slow every start."""

from __future__ import annotations

from _json import encode_basestring_ascii, make_encoder, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Decoding:
    strict = True
    parse_float = parse_constant = float
    parse_int = int

    def __getattr__(self, hook: str) -> None:
        """Each release may ask for more hooks."""


def _refuse(value: object) -> None:
    raise TypeError(f"A {type(value).__name__} cannot be written as JSON.")


_scan = make_scanner(_Decoding())  # type: ignore[arg-type]
_encode = make_encoder(None, _refuse, encode_basestring_ascii, None, ":", ",", False, False, True)


def encode_json(value: object) -> str:
    """Compact, and in ASCII."""
    return "".join(_encode(value, 0))


def decode_json(text: str) -> Any:
    try:
        return _scan(text.lstrip(), 0)[0]
    except (StopIteration, SystemError):
        # The scanner raises the second where it finds no `json.decoder` to take its error from.
        raise ValueError("This is not JSON.") from None

"""`CDLL(...).malloc` keeps the address that it first looked up, where no table of the dynamic linker's reaches."""

from __future__ import annotations

from _ctypes import CFuncPtr
from ctypes import addressof, c_void_p
from gc import get_referrers


def redirect_ctypes_functions(addresses: dict[int, int]) -> None:
    # Each library has a class of its own for its functions, and an instance refers to its class.
    classes = [kind for kind in type.__subclasses__(CFuncPtr) if kind.__name__ == "_FuncPtr"]
    for function in get_referrers(*classes) if addresses else ():
        if any(type(function) is kind for kind in classes):
            address = c_void_p.from_address(addressof(function))
            if address.value in addresses:
                address.value = addresses[address.value]

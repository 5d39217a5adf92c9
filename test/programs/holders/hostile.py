"""Leaks objects that notice every call, beside a thread that notices references. Prints what was noticed."""

import collections
import gc
import sys
import threading
import time
import weakref
from unittest import mock

noticed = []
WATCHED = "getattribute getattr sizeof eq ne hash len iter bool repr str dir contains getitem instancecheck".split()


def watching(base):
    """A subclass that notes each special method called from the profiler's code."""

    def watcher(name):
        def method(self, *arguments):
            if sys._getframe(1).f_code.co_filename != __file__:
                noticed.append((base.__name__, name))
            return getattr(base, name, getattr(object, name, missing))(self, *arguments)

        return method

    def missing(self, *arguments):
        raise AttributeError

    members = {f"__{name}__": watcher(f"__{name}__") for name in WATCHED}
    if base is not type:
        for name in ("__class__", "__dict__", "maxlen", "maxsize", "data", "keys", "values", "items"):
            members[name] = property(lambda self, name=name: noticed.append((base.__name__, name)))
    return (type if base is type else Meta)(f"Watching{base.__name__}", (base,), members)


Meta = watching(type)
kinds = [watching(base) for base in (object, dict, list, set, tuple, str, bytearray, collections.deque, Exception)]
by_name, in_order, recent = kinds[1](), kinds[2](), kinds[7]((), 10_000)
weakly = weakref.WeakKeyDictionary()
service = mock.MagicMock()
sys.modules["stranger"] = kinds[0]()
stop = threading.Event()
# The loop reaches its deque weakly, so nothing of the program's changes the vault's count of references.
vault = [collections.deque()]
shelf, references = weakref.ref(vault[0]), sys.getrefcount(vault)


class Token:
    pass


def bystander():
    """Building a tuple fails if anyone else refers to it, and an object that we let go of must die at once."""
    tuple(number for number in range(30))
    token = Token()
    alive = weakref.ref(token)
    del token
    if alive() is not None:
        noticed.append("an object outlived its last reference")
    if sys.getrefcount(vault) != references:
        noticed.append("a holder was referred to while this thread ran")
    return stop.is_set()


def main():
    for number in range(200):
        list.append(in_order, ([kind() for kind in kinds], bytes(2000 + number % 2)))  # in_order*[…]
        dict.__setitem__(by_name, number, bytes(2000 + number % 2))  # by_name*[…]
        collections.deque.append(recent, bytes(2000 + number % 2))  # recent 10000
        service.send(bytes(2000 + number % 2))  # service
        shelf().append(bytes(2000 + number % 2))  # vault[…]*[…]
        time.sleep(0.001)


thread = threading.Thread(target=collections.deque, args=(iter(bystander, True), 0))
threading.excepthook = lambda failure: noticed.append(repr(failure.exc_value))
sys.setswitchinterval(0.0005)
before = (gc.isenabled(), gc.get_threshold(), round(sys.getswitchinterval(), 6))
thread.start()
main()
stop.set()
thread.join()
unchanged = before == (gc.isenabled(), gc.get_threshold(), round(sys.getswitchinterval(), 6))
print(sorted(set(noticed), key=str), len(service.mock_calls), unchanged)

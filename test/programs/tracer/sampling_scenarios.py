"""Scenarios for native stacks. Each function that takes no argument is one.

PYTHONPATH has what native/build.ts makes.
"""

import _ctypes
import ctypes
import faulthandler
import mmap
import os
import signal
import struct
import threading
import warnings
from collections import Counter
from ctypes import CFUNCTYPE, c_int, c_void_p

import leaky
from harness import NATIVE, PYTHON, Ledger, run

from leakline.native.naming.demangling import demangle
from leakline.native.naming.symbols import functions_at

BUILDS = os.path.join(os.path.dirname(leaky.__file__), "builds")
process = ctypes.CDLL(None)
# A deadlock is the usual way to fail here.
faulthandler.dump_traceback_later(120, exit=True)


class Watched:
    """Watches the stack that grows most when `work` is called. `rounds` gives it all the time that it wants."""

    def __init__(self, work, memory=NATIVE, ledger=None):
        self.work, self.memory, self.ledger = work, memory, ledger or Ledger()
        self.sampler = self.ledger.engine.native_sampler
        assert self.sampler.load_unwinder()

    def rounds(self, count):
        """The first rounds find the stack, which must be the same in the later ones."""
        ledger = self.ledger
        for turn in range(-8, count):
            if turn in (-6, 0):
                ledger.update()
                ledger.engine.mute()
                if turn < 0:
                    before = Counter(ledger.bytes)
                else:
                    ours = (key for key, _ in (ledger.bytes - before).most_common() if key[1] == self.memory)
                    self.sampler.assign([next(ours)[0] * 4 + self.memory])
                ledger.engine.unmute()
            if turn >= 0:
                self.sampler.grant(1, 10**9)
            self.work()
        self.sampler.review()
        self.sampler.review()
        return self

    def survivors(self):
        """For each path, the most bytes first, its frames as library and function."""
        by_path = self.sampler.survivors(0)
        return [list(map(self._name, self.sampler.calls(path))) for path in sorted(by_path, key=by_path.get)[::-1]]

    def makers(self):
        return {next((name for file, name in frames if "stdc++" not in file), None) for frames in self.survivors()}

    def _name(self, call):
        if not call[0]:
            return "generated", None
        path, fingerprint, is_interpreter = self.sampler.library(call[0])
        symbol = None if is_interpreter else functions_at(path, fingerprint, [call[1]]).get(call[1])
        return "python" if is_interpreter else os.path.basename(path), symbol and demangle(symbol)


def block_among_temporaries():
    """They have its size, so malloc gives it the address of one that may have been sampled."""
    watched = Watched(lambda: leaky.post(20_000)).rounds(60)
    assert watched.makers() == {"ledger::Book<ledger::Entry>::open_entry()"}, watched.survivors()
    assert watched.survivors()[0][2] == ("leaky.so", "ledger::post(long)")


def object_among_temporaries():
    """From 3.14 a float comes from a free list, and passes through no allocator."""
    watched = Watched(lambda: leaky.count(300), PYTHON).rounds(200)
    makers = [next(name for file, name in frames if file == "leaky.so") for frames in watched.survivors()]
    assert makers[0] == "lose_number" and makers.count("scratch_number") <= 1, makers


def call_that_seldom_leaks():
    assert Watched(lambda: leaky.attempt(100)).rounds(400).makers() == {"fail_rarely"}


def mapping():
    assert Watched(leaky.map).rounds(5).makers() == {"lose_pages"}


def thread_with_no_python_stack():
    assert Watched(leaky.delegate).rounds(5).makers() == {"lose_on_thread"}


def counts_are_unchanged():
    ledger = Ledger()
    for memory, library, names in (
        (NATIVE, process, "malloc free"),
        (PYTHON, ctypes.pythonapi, "PyMem_Malloc PyMem_Free"),
    ):
        allocate, release = map(library.__getitem__, names.split())
        allocate.restype, release.argtypes = c_void_p, [c_void_p]
        kept, places = (c_void_p * 308)(), iter(range(308))

        def work(allocate=allocate, kept=kept, places=places):
            kept[next(places)] = allocate(90)

        site = __file__, work.__code__.co_firstlineno + 1
        sampler = Watched(work, memory, ledger).rounds(300).sampler
        assert sampler.survivors(0) and ledger.at(site, memory) == (90 * 308, 308), ledger.at(site, memory)
        for block in kept:
            release(block)
        assert sampler.review() and not sampler.survivors(0) and ledger.at(site, memory) == (0, 0)


def fork(seconds):
    """The child is ended if it hangs."""
    warnings.simplefilter("ignore")
    child = os.fork()
    if child == 0:
        signal.alarm(seconds)
    return child


def hold_loaders_lock(libc="libc.so.6"):
    """As threadpoolctl does: a Python callback, which needs the GIL to return. Gives a function that lets go."""
    inside, may_leave = threading.Event(), threading.Event()
    visit = CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)(lambda *_: inside.set() or may_leave.wait())
    thread = threading.Thread(target=ctypes.CDLL(libc).dl_iterate_phdr, args=(visit, None))
    thread.start()
    inside.wait()
    return lambda: (may_leave.set(), thread.join())


def beside_the_loaders_lock():
    watched = Watched(lambda: leaky.post(0))
    let_go = hold_loaders_lock()
    assert watched.rounds(20).survivors() == []
    let_go()
    assert watched.rounds(20).survivors()


def fork_while_the_loaders_lock_is_held():
    """The child has no thread that will release it."""
    watched = Watched(lambda: leaky.post(0))
    let_go = hold_loaders_lock()
    child = fork(60)
    if child == 0:
        watched.ledger.forget()
        watched.rounds(20)
        os._exit(len(watched.sampler.survivors(0)))
    let_go()
    assert os.waitpid(child, 0)[1] == 0


def fork_beside_sampling_threads():
    """The thread spends most of its time in the unwinder, and that in the loader's lock."""
    library, stop = ctypes.CDLL(leaky.__file__), threading.Event()
    watched = Watched(library.lose_block_far_down)
    thread = threading.Thread(target=lambda: [watched.rounds(30) for _ in iter(stop.is_set, True)])
    thread.start()
    try:
        for _ in range(40):
            child = fork(60)
            if child == 0:
                # Both of these take the loader's lock.
                ctypes.CDLL(os.path.join(BUILDS, "plain.so")).throw_and_catch()
                watched.ledger.forget()
                os._exit(not Watched(leaky.map, NATIVE, watched.ledger).rounds(3).sampler.survivors(0))
            assert os.waitpid(child, 0)[1] == 0
    finally:
        stop.set()
        thread.join()


def libraries_that_come_and_go():
    """Each is loaded where the last one was, and one allocates in its constructor, inside dlopen."""
    names = iter(["plain.so", "stripped.so", "eager.so"] * 100)

    def work():
        library = ctypes.CDLL(os.path.join(BUILDS, next(names)))
        library.lose_block()
        _ctypes.dlclose(library._handle)

    watched = Watched(work).rounds(60)
    assert "builds" not in open("/proc/self/maps").read()
    innermost = {frames[0] for frames in watched.survivors()}
    assert innermost == {(name, "lose_block") for name in ("plain.so", "stripped.so", "eager.so")}, innermost


def constructor():
    path = os.path.join(BUILDS, "eager.so")
    watched = Watched(lambda: _ctypes.dlclose(_ctypes.dlopen(path))).rounds(10)
    assert watched.makers() == {"lose_while_loading"}, watched.survivors()


def generate_call(target):
    """x86-64 code that calls a function with nonsense for a frame pointer. Gives it, and its address."""
    code = b"\x55\x48\xc7\xc5\x08\0\0\0\x48\xb8" + bytes(ctypes.cast(target, c_void_p)) + b"\xff\xd0\x5d\xc3"
    page = mmap.mmap(-1, mmap.PAGESIZE, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    page.write(code)
    address = ctypes.addressof(ctypes.c_char.from_buffer(page))
    function = CFUNCTYPE(None)(address)
    function.page = page
    return function, address


def generated_code():
    function, _ = generate_call(ctypes.CDLL(leaky.__file__).lose_block)
    assert Watched(function).rounds(5).survivors() == [[("leaky.so", "lose_block"), ("generated", None)]]


def unwinders_own_allocations():
    """A compiler registers the tables of its code, and libgcc then calls malloc with the lock on them held."""
    library, libgcc, tables = ctypes.CDLL(leaky.__file__), ctypes.CDLL("libgcc_s.so.1"), []
    functions = [generate_call(library.lose_block) for _ in range(100)]
    common = struct.pack("<IIB3sBBBBB7s", 20, 0, 1, b"zR", 1, 0x78, 16, 1, 0, b"\x0c\x07\x08\x90\x01")
    for _, address in functions:
        entry = struct.pack("<IIQQB7sI", 28, len(common) + 4, address, 22, 0, b"\x41\x0e\x10\x86\x02", 0)
        tables.append(ctypes.create_string_buffer(common + entry))
    steps = iter(zip(tables, functions))
    register = libgcc["__register_frame"]

    def work():
        table, (function, _) = next(steps)
        for call, *arguments in (register, table), (library.throw_and_catch,), (function,):
            call(*arguments)

    (frames, *_) = Watched(work).rounds(90).survivors()
    assert frames[:2] == [("leaky.so", "lose_block"), ("generated", None)] and "ffi" in frames[2][0], frames


run(globals())

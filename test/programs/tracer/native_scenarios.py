"""Scenarios for Linux, where the tracer is preloaded. Each function that takes no argument is one.

Every call through `ctypes.CDLL` releases the GIL.
"""

import ctypes
import mmap
import os
import subprocess
import sys
import threading
import time
import warnings
from ctypes import c_int, c_long, c_size_t, c_void_p

from harness import NATIVE, PYTHON, Ledger, here, run

PAGE = mmap.PAGESIZE
ANONYMOUS = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
process = ctypes.CDLL(None)


def declared(name, *arguments, library=process):
    function = library[name]
    function.restype, function.argtypes = c_void_p, arguments
    return function


malloc, free = declared("malloc", c_size_t), declared("free", c_void_p)
map_pages = declared("mmap", c_void_p, c_size_t, c_int, c_int, c_int, c_long)


def own_cost_after_fork():
    ledger = Ledger()
    kept = [eval(compile("bytes(9)", f"file{number}", "eval")) for number in range(20_000)]
    ledger.update()
    before = ledger.engine.own_bytes()
    child = os.fork()
    if child == 0:
        os._exit(not 0 < ledger.engine.own_bytes() < before)
    assert os.waitpid(child, 0)[1] == 0 and kept


def spare_blocks_have_room():
    """A block that Python shrank stays with malloc, and may be handed out again for any size of its class."""
    allocate = declared("PyObject_Malloc", c_size_t, library=ctypes.pythonapi)
    resize = declared("PyObject_Realloc", c_void_p, c_size_t, library=ctypes.pythonapi)
    release = declared("PyObject_Free", c_void_p, library=ctypes.pythonapi)
    usable_size, reused = declared("malloc_usable_size", c_void_p), 0
    Ledger()
    for size in range(16 * 20 + 1, 512, 16):
        shrunk = resize(allocate(4000), size)
        release(shrunk)
        larger = allocate(size + 15)
        reused += larger == shrunk
        assert larger != shrunk or usable_size(larger) >= size + 15, size
    assert reused or "PYTHONMALLOC" in os.environ


def malloc_family():
    calloc, realloc = declared("calloc", c_size_t, c_size_t), declared("realloc", c_void_p, c_size_t)
    aligned_alloc = declared("aligned_alloc", c_size_t, c_size_t)
    posix_memalign, aligned = declared("posix_memalign", c_void_p, c_size_t, c_size_t), c_void_p()
    ledger = Ledger()
    file, first = here(1)
    blocks = [malloc(1001)]
    blocks.append(calloc(2, 501))
    blocks.append(realloc(malloc(5), 1003))
    blocks.append(aligned_alloc(4, 1004))
    posix_memalign(ctypes.byref(aligned), 64, 1005)
    assert [ledger.at((file, first + line), NATIVE) for line in range(5)] == [(1001 + line, 1) for line in range(5)]
    assert realloc(blocks[0], 1 << 62) is None and malloc(1 << 62) is None
    failed = here(-1)
    assert ledger.at(failed, NATIVE) == (1001, 1)
    for block in [*blocks, aligned]:
        free(block)
    assert ledger.at(failed, NATIVE) == (0, 0)
    assert [ledger.at((file, first + line), NATIVE) for line in range(5)] == [(0, 0)] * 5


def operator_new():
    runtime = ctypes.CDLL("libstdc++.so.6", ctypes.RTLD_GLOBAL)
    new, delete = declared("_Znwm", c_size_t), declared("_ZdlPv", c_void_p)
    ledger = Ledger()
    blocks = [new(300_000) for _ in range(100)]
    site = here(-1)
    assert runtime and ledger.at(site, NATIVE) == (30_000_000, 100)
    for block in blocks:
        delete(block)
    assert ledger.at(site, NATIVE) == (0, 0)


def free_by_name():
    ledger = Ledger()
    libcs_free = declared("free", c_void_p, library=ctypes.CDLL("libc.so.6"))
    blocks = [malloc(3000) for _ in range(100)]
    for block in blocks:
        libcs_free(block)
    assert ledger.at(here(-3), NATIVE) == (0, 0)


def dynamic_linker():
    load = declared("dlopen", ctypes.c_char_p, c_int)
    ledger = Ledger()
    assert load(b"libresolv.so.2", os.RTLD_NOW)
    assert ledger.at(here(-1), NATIVE) == (0, 0)


def no_byte_twice():
    ledger = Ledger()
    kept = [bytes(5_000_000), [str(number) for number in range(300_000)], bytearray(3000)]
    assert ledger.at(here(-1), NATIVE) == (0, 0) and ledger.at(here(-1), PYTHON)[0] > 20_000_000
    try:
        import numpy
    except ImportError:
        return
    kept.append(numpy.empty(1_000_000))
    assert ledger.at(here(-1), NATIVE)[0] < 1000 and 0 <= ledger.at(here(-1), PYTHON)[0] - 8_000_000 < 1000


def mappings():
    unmap, protect = declared("munmap", c_void_p, c_size_t), declared("mprotect", c_void_p, c_size_t, c_int)
    remap = declared("mremap", c_void_p, c_size_t, c_size_t, c_int)
    ledger = Ledger()
    start, made = map_pages(None, 10 * PAGE - 1, 3, ANONYMOUS, -1, 0), here()
    assert ledger.at(made, NATIVE) == (10 * PAGE, 1)
    unmap(start + 2 * PAGE, 3 * PAGE)
    assert ledger.at(made, NATIVE) == (7 * PAGE, 2)
    moved, grown = remap(start, 2 * PAGE, 100 * PAGE, 1), here()
    assert ledger.at(made, NATIVE) == (5 * PAGE, 1) and ledger.at(grown, NATIVE) == (100 * PAGE, 1)
    unmap(moved, 100 * PAGE)
    assert ledger.at(grown, NATIVE) == (0, 0)

    start, reserved = map_pages(None, 1 << 30, 0, ANONYMOUS, -1, 0), here()
    protect(start, 4 * PAGE, 3)
    opened = here(-1)
    assert ledger.at(reserved, NATIVE) == (0, 0) and ledger.at(opened, NATIVE) == (4 * PAGE, 1)
    protect(start, PAGE, 0)
    assert ledger.at(opened, NATIVE) == (3 * PAGE, 1)

    with open(sys.executable, "rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    assert mapped and ledger.at(here(-1), NATIVE) == (0, 0)


def disowning():
    ledger = Ledger()
    block, made = malloc(100_000), here()
    stack = ledger.engine.disown(block + 48)
    assert ledger.at(made, NATIVE) == (0, 0) and ledger.frames(stack)[0][:2] == made
    assert ledger.engine.disown(block + 48) == stack
    free(block)
    assert ledger.at(made, NATIVE) == (0, 0)


def thread_without_python():
    create, join = declared("pthread_create", *[c_void_p] * 4), declared("pthread_join", c_void_p, c_void_p)
    ledger, thread = Ledger(), c_void_p()
    before = ledger.at(None, NATIVE)[0]
    create(ctypes.byref(thread), None, ctypes.cast(malloc, c_void_p), 7_000_000)
    join(thread, None)
    assert 0 <= ledger.at(None, NATIVE)[0] - before - 7_000_000 < 5000
    assert ledger.at(here(-3), NATIVE)[0] < 5000


def start_churning(count):
    """Threads that allocate without the GIL, under stacks that keep changing."""
    stopped = threading.Event()

    def churn(depth):
        if depth:
            return churn(depth - 1)
        free(malloc(2000))

    def work():
        while not stopped.is_set():
            for depth in range(10):
                churn(depth)

    workers = [threading.Thread(target=work, daemon=True) for _ in range(count)]
    for worker in workers:
        worker.start()
    return stopped, workers


CHURN = here(-13)


def threads_without_the_gil():
    ledger = Ledger()
    stopped, workers = start_churning(6)
    for number in range(300):
        eval(f"bytes({number})")
        ledger.update()
        time.sleep(0.001)
    stopped.set()
    for worker in workers:
        worker.join()
    ledger.update()
    assert any(frame and frame[:2] == CHURN for _, frame in ledger.stacks.values())
    assert ledger.at(CHURN, NATIVE) == (0, 0)


def fork_beside_busy_threads():
    warnings.simplefilter("ignore", DeprecationWarning)
    ledger = Ledger()
    start_churning(3)
    for _ in range(30):
        child = os.fork()
        if child == 0:
            ledger.forget()
            malloc(4321)
            os._exit(ledger.at(here(-1), NATIVE) != (4321, 1))
        assert os.waitpid(child, 0)[1] == 0


def exit_beside_busy_threads():
    Ledger()
    start_churning(6)
    time.sleep(0.05)


def other_programs():
    Ledger()
    shell = subprocess.run(["bash", "-c", "/bin/false; echo $(echo one) | tr a-z A-Z"], capture_output=True)
    assert (shell.stdout, shell.stderr, shell.returncode) == (b"ONE\n", b"", 0)
    os.execv("/bin/echo", ["echo", "passed"])


def address_space_runs_out():
    import resource

    ledger = Ledger()
    with open("/proc/self/statm") as statm:
        limit = int(statm.read().split()[0]) * PAGE + (40 << 20)
    resource.setrlimit(resource.RLIMIT_AS, (limit, resource.RLIM_INFINITY))
    unlimited = (resource.RLIM_INFINITY,) * 2
    chain, made = None, here(3)
    try:
        while True:
            chain = (chain,)
    except MemoryError:
        resource.setrlimit(resource.RLIMIT_AS, unlimited)
    del chain
    assert 0 <= ledger.at(made)[1] <= 2010


run(globals())

"""What the tracer must get right, and must not harm, on every platform. Each function is one scenario."""

import gc
import os
import sys
import threading
import tracemalloc

from harness import NATIVE, PYTHON, Ledger, here, run

SIZE = sys.getsizeof(bytes(100))


def fill(slots):
    for index in range(len(slots)):
        slots[index] = bytes(100)


FILL = here(-3)


def free_lists():
    ledger = Ledger()
    count = 3000
    kept = [[None] * count for _ in range(4)]
    for index in range(count):
        temporary = index / 3 + 1.5, (index, None, None), [index], {}
        del temporary
        if index % 1000 == 0:
            gc.collect()
        kept[0][index] = index / 7
        kept[1][index] = (None, None, kept)
        kept[2][index] = []
        kept[3][index] = {}
    first = here(-4)
    for offset in range(4):
        blocks = ledger.at((first[0], first[1] + offset))[1]
        assert count - 100 <= blocks <= count, (offset, blocks)
    for _ in range(500):
        tuple(number for number in range(3))
    assert ledger.at(here(-1))[1] < 10, "dead tuples stay on their line"


def deep_nesting():
    Ledger()
    for wrap in (lambda inner: [inner]), (lambda inner: (inner,)), (lambda inner: {0: inner}):
        chain = None
        for _ in range(200_000):
            chain = wrap(chain)
        del chain


def whole_stack():
    ledger = Ledger()
    sys.setrecursionlimit(2000)

    def descend(depth):
        return descend(depth - 1) if depth else bytes(100)

    block = descend(700)
    stack = ledger.engine.stack_of(block)
    ledger.update()
    assert [function for _, _, function in ledger.frames(stack)][:703] == ["descend"] * 701 + ["whole_stack", "run"]


def branching_recursion():
    ledger = Ledger()

    def tree(depth):
        left = tree(depth - 1) if depth else None
        right = tree(depth - 1) if depth else None
        return [left, right]

    kept = tree(18)
    assert ledger.at(here(-3))[1] >= 2**19
    assert len(ledger.stacks) < 150_000 and ledger.engine.own_bytes() < 24 * 2**20 + (30 << 20)
    del kept
    assert ledger.at(here(-6))[1] < 100


def many_passing_stacks():
    """Far more stacks than there are drafts. Few keep a block, and each of those must keep its own way down."""
    ledger = Ledger()
    levels, scope = 16, {"level0": lambda path: bytes(100)}
    for level in range(1, levels + 1):
        below = f"level{level - 1}(path >> 1)"
        source = f"def level{level}(path):\n if path & 1: return {below}\n return {below}"
        exec(compile(source, f"<level {level}>", "exec"), scope)
    kept = {}
    for path in range(1 << levels):
        block = scope[f"level{levels}"](path)
        if path % 997 == 0:
            kept[path] = block
    stacks = {path: ledger.engine.stack_of(block) for path, block in kept.items()}
    ledger.update()
    for path, stack in stacks.items():
        lines = [line for _, line, _ in ledger.frames(stack)[levels:0:-1]]
        assert lines == [2 if path >> level & 1 else 3 for level in range(levels)], path
        assert ledger.bytes[stack, PYTHON] == SIZE


def deeper_than_the_drafts():
    ledger = Ledger()
    depth, kept = 20_000, []
    sys.setrecursionlimit(2 * depth)
    threading.stack_size(128 << 20)

    def descend(left):
        if left % 100 == 0:
            kept.append(bytes(100))
        return descend(left - 1) + 1 if left else 0

    reached = []
    workers = [threading.Thread(target=lambda: reached.extend(descend(depth) for _ in range(2))) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert reached == [depth] * 4
    stacks = [ledger.engine.stack_of(block) for block in kept]
    ledger.update()
    assert {ledger.stacks[stack][1][:2] for stack in stacks} == {here(-12)}


def code_made_and_dropped():
    ledger = Ledger()
    kept, sizes = [], []
    for number in range(120_000):
        exec(compile("\n" * (number % 5) + "made = (lambda: bytes(100))()", f"<made {number}>", "exec"), scope := {})
        if number % 10_007 == 0:
            kept.append((number, scope["made"]))
        if number % 30_000 == 29_999:
            sizes.append(ledger.engine.own_bytes())
    for number, _ in kept:
        assert ledger.at((f"<made {number}>", number % 5 + 1)) == (SIZE, 1), number
    assert sizes[-1] - sizes[-2] < 1 << 20, sizes


def threads():
    ledger = Ledger()
    sys.setswitchinterval(1e-5)
    kept = [[None] * 2000 for _ in range(8)]
    workers = [threading.Thread(target=lambda slots=slots: [fill(slots) for _ in range(20)]) for slots in kept]
    for worker in workers:
        worker.start()
    while any(worker.is_alive() for worker in workers):
        ledger.update()
    assert 0 <= ledger.at(FILL)[1] - 16_000 <= 8


def muting():
    ledger = Ledger()
    mine, theirs = [None] * 100, [None] * 70
    worker = threading.Thread(target=fill, args=(theirs,))
    ledger.engine.mute()
    ledger.engine.mute()
    ledger.engine.unmute()
    fill(mine)
    worker.start()
    worker.join()
    ledger.engine.unmute()
    assert ledger.at(FILL) == (70 * SIZE, 70)


def lookups():
    ledger = Ledger()
    engine, kept = ledger.engine, [None] * 1000
    fill(kept)
    large = bytes(100_000)
    stack, large_stack = engine.stack_of(kept[0]), engine.stack_at(id(large))
    ledger.update()
    assert ledger.frames(stack)[0][:2] == FILL and ledger.bytes[stack, PYTHON] == 1000 * SIZE
    assert engine.blocks([large_stack], 5) == [(id(large), sys.getsizeof(large), large_stack)]
    assert sorted(engine.blocks([stack, -5, 10**9], 5000)) == sorted((id(block), SIZE, stack) for block in kept)
    chosen = [address for address, _, _ in engine.blocks([stack], 10)]
    ranks = sorted(sorted(map(id, kept)).index(address) for address in chosen)
    assert len(ranks) == 10 and ranks[-1] - ranks[0] > 700
    for garbage in 0, 1, id(kept[0]) + 8, id(large) + 16, 2**63, 2**64 - 1, 2**48:
        assert engine.stack_at(garbage) is None and engine.disown(garbage) is None
    assert engine.stack_of(None) is None and engine.stack_of(int) is None
    assert engine.stacks_of([kept[0], None, large]) == [stack, None, large_stack] and engine.stacks_of([]) == []

    class Instance:
        pass

    instance = Instance()
    stack = engine.stack_of(instance)
    ledger.update()
    assert ledger.frames(stack)[0][:2] == here(-3)


def tables_out_of_memory():
    ledger = Ledger()
    early = [None] * 1000
    fill(early)
    assert ledger.at(FILL) == (1000 * SIZE, 1000) and ledger.engine.caveat() is None
    ledger.engine.library.table_memory.limit = ledger.engine.own_bytes()
    kept = [(str(number), bytes(600)) for number in range(200_000)]
    functions = [eval(f"lambda: bytes({number})", {}) for number in range(20_000)]
    assert sum(len(function()) for function in functions) == sum(range(20_000))
    assert all(text == str(number) for number, (text, _) in enumerate(kept))
    assert "ran out of memory" in ledger.engine.caveat()
    del early, kept
    ledger.engine.library.table_memory.limit = 1 << 40
    assert ledger.at(FILL) == (0, 0)
    assert ledger.at(here(-8))[1] < 2100
    assert min(ledger.blocks.values()) >= 0


def own_tracemalloc():
    ledger = Ledger()
    kept = [None] * 500
    assert not tracemalloc.is_tracing()
    tracemalloc.start(5)
    fill(kept)
    top = tracemalloc.take_snapshot().statistics("lineno")[0]
    assert (top.traceback[0].lineno, top.size, top.count) == (FILL[1], 500 * SIZE, 500)
    tracemalloc.stop()
    size, blocks = ledger.at(FILL)
    kept.clear()
    # Tracing leaves one small block of its own on the line in 3.12.
    left_size, left_blocks = ledger.at(FILL)
    assert (size - left_size, blocks - left_blocks) == (500 * SIZE, 500) and left_blocks <= 1


def records_of_own_tracemalloc():
    ledger = Ledger()
    kept = [None] * 500
    tracemalloc.start(5)
    ledger.update()
    fill(kept)
    size, blocks = ledger.at(FILL)
    # Its one record of the traceback is made outside any allocator from 3.14 on.
    assert 0 <= size - 500 * SIZE < 200 and blocks <= 501 and ledger.at(FILL, NATIVE)[1] <= 1
    ledger.engine.mute()
    ours = bytes(100)
    ledger.engine.unmute()
    assert tracemalloc.get_object_traceback(ours) is None and tracemalloc.get_object_traceback(kept[0])


def very_deep_recursion():
    # Earlier versions overflow the C stack.
    if sys.version_info < (3, 11):
        return
    ledger = Ledger()
    kept = [None] * 500

    def down(depth):
        return 1000 + down(depth - 1) if depth else fill(kept) or 0

    sys.setrecursionlimit(10**6)
    assert down(200_000) == 200_000_000
    assert ledger.at(FILL) == (500 * SIZE, 500)


def tracemalloc_from_the_start():
    tracemalloc.start(9)
    ledger = Ledger()
    assert tracemalloc.is_tracing() and tracemalloc.get_traceback_limit() == 9
    tracemalloc.stop()
    kept = [None] * 500
    fill(kept)
    assert ledger.at(FILL) == (500 * SIZE, 500)


def stopping():
    ledger = Ledger()
    kept = [None] * 500
    fill(kept)
    ledger.engine.stop()
    fill(kept)
    assert ledger.engine.stack_of(kept[0]) is None and ledger.engine.changes().deltas == []


def other_interpreters():
    if sys.version_info < (3, 14):
        return
    from concurrent import interpreters

    ledger = Ledger()
    source = "kept = [(str(number), number / 2, bytes(number % 900)) for number in range(100_000)]"
    others = [interpreters.create() for _ in range(2)]
    workers = [threading.Thread(target=other.exec, args=(source,)) for other in others]
    for worker in workers:
        worker.start()
    kept = [None] * 5000
    while any(worker.is_alive() for worker in workers):
        fill(kept)
    for other in others:
        other.close()
    fill(kept)
    gc.collect()
    assert ledger.at(FILL) == (5000 * SIZE, 5000)


def fork():
    if not hasattr(os, "fork"):
        return
    ledger = Ledger()
    inherited, own = [None] * 900, [None] * 40
    fill(inherited)
    ledger.update()
    child = os.fork()
    if child == 0:
        ledger.engine.restart_after_fork()
        ledger.forget()
        inherited.clear()
        fill(own)
        os._exit(ledger.at(FILL) != (40 * SIZE, 40))
    assert os.waitpid(child, 0)[1] == 0
    assert ledger.at(FILL) == (900 * SIZE, 900)


run(globals())

"""The console's `release`: asks each cache and allocator in turn to give memory back."""

from __future__ import annotations

import sys
from gc import collect

from ..system.free_pages import CAN_GIVE_BACK, give_back_free_pages
from .job import describe_error
from .memory import resident_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from .memory import Memory

    #: What to call, or why the step does not apply.
    Action = Callable[[], object] | str


def release(memory: Memory) -> dict[str, Any]:
    actions: dict[str, Action] = {
        "gc.collect()": collect,
        "malloc_trim(0)": give_back_free_pages if CAN_GIVE_BACK else "only glibc has it",
        "jax.clear_caches()": _clear_jax_caches(),
        "torch.cuda.empty_cache()": _empty_cuda_cache(),
    }
    if callable(actions["jax.clear_caches()"]) and callable(actions["malloc_trim(0)"]):
        # Compiled programs are freed into malloc's keeping.
        actions["malloc_trim(0), again"] = actions["malloc_trim(0)"]
    steps: list[dict[str, Any]] = []
    before = _measure(memory)
    for name, action in actions.items():
        if isinstance(action, str):
            steps.append({"name": name, "skipped": action})
            continue
        # The analysis leaves out the sample that follows such a mark, so that it cures nothing.
        memory.mark("release", name)
        step: dict[str, Any] = {"name": name}
        resident = resident_bytes() or 0
        try:
            result = action()
            step["objects"] = result if action is collect else None
        except Exception as error:
            step["skipped"] = f"it raised {describe_error(error)}"
        step["residentBytes"] = resident - (resident_bytes() or 0)
        after = _measure(memory)
        steps.append({**step, **{figure: before[figure] - after[figure] for figure in before}})
        before = after
    return {"steps": steps}


def _measure(memory: Memory) -> dict[str, int]:
    with memory.lock:
        taken = sum(use.live if use.pool is None else use.pool for use in memory.devices.pools())
    memory.snapshot()
    return {"tracedBytes": memory.growth.live_bytes, "deviceBytes": taken}


def _clear_jax_caches() -> Action:
    # `backends_are_initialized()` takes a lock, which a stopped thread may hold.
    if not getattr(sys.modules.get("jax._src.xla_bridge"), "_backends", None):
        return "the program has not used JAX"
    # What the caches held is in cycles.
    return lambda: (sys.modules["jax"].clear_caches(), collect())


def _empty_cuda_cache() -> Action:
    cuda = sys.modules.get("torch.cuda")
    if not getattr(cuda, "is_initialized", bool)():
        return "the program has not used CUDA through PyTorch"
    return lambda: sys.modules["torch.cuda"].empty_cache()

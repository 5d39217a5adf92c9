"""What arrays keep alive where no walk over Python objects sees it: autograd graphs, storage and a view's base."""

from __future__ import annotations

from ..reading.objects import base_named, mro_of, name_of_type, namespace_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

    from ..walking.walk import Walk

LONGEST_CHAIN = 2000
_MOST_TENSORS = 2000
#: A view that is this many times smaller than its base keeps mostly what it does not show.
_SMALL_VIEW = 4


def graph_of(obj: object) -> Any:
    return _tensor_field(obj, "grad_fn")


def is_tensor_view(obj: object) -> bool:
    """Of a tensor many times its size."""
    base = _tensor_field(obj, "_base")
    shapes = _tensor_field(obj, "shape"), _tensor_field(base, "shape")
    return None not in shapes and bool(shapes[1].numel() >= _SMALL_VIEW * shapes[0].numel())


def is_array_view(view: object, base: object) -> bool:
    """Of a NumPy array many times its size."""
    ndarray = base_named(type(view), ["numpy.ndarray"])
    if ndarray is None or base_named(type(base), ["numpy.ndarray"]) is None:
        return False
    size_of = namespace_of(ndarray)["nbytes"].__get__
    return bool(size_of(base) >= _SMALL_VIEW * size_of(view))


def is_tensor_type(kind: type) -> bool:
    """Other subclasses are left alone, as asking them runs their `__torch_function__`."""
    return name_of_type(kind) in ("torch.Tensor", "torch.nn.parameter.Parameter")


def tensor_bytes(tensor: Any, counted: set[int]) -> int:
    """Of its data or its base's, on any device, unless `counted` has their address."""
    base = _tensor_field(tensor, "_base")
    whole = base if is_tensor_type(type(base)) else tensor
    try:
        address, size = whole.data_ptr(), whole.numel() * whole.element_size()
    except RuntimeError:
        # A sparse tensor has no data of its own.
        return 0
    is_new = address != 0 and address not in counted
    counted.add(address)
    return int(size) if is_new else 0


def _tensor_field(obj: object, name: str) -> Any:
    if not is_tensor_type(type(obj)):
        return None
    for base in mro_of(type(obj))[1:]:
        if name in namespace_of(base):
            try:
                return namespace_of(base)[name].__get__(obj)
            except Exception:
                break
    return None


def chained_tensors(walk: Walk) -> Iterator[tuple[object, int]]:
    """Tensors whose graph repeats one operation, as a running total's does, each with the number of repeats."""
    for instances in walk.instances.values():
        if name_of_type(instances.kind) == "torch.Tensor":
            for tensor in instances.objects[:_MOST_TENSORS]:
                length = _chain_length(graph_of(tensor))
                if length >= 8:
                    yield tensor, length


def _chain_length(node: Any) -> int:
    kind, length = type(node), 0
    # Nodes of other modules are the user's own autograd functions.
    while node is not None and length < LONGEST_CHAIN and "." not in name_of_type(kind).replace("torch.", ""):
        length += 1
        node = next((earlier for earlier, _ in node.next_functions if type(earlier) is kind), None)
    return length

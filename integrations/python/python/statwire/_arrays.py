"""From arrays and tensors to their statistics."""

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._native import Summary, summarize_all


class Reduction(NamedTuple):
    """What to compute beyond the basic statistics: a histogram of `bins` bins, and counts by binary exponent."""

    bins: int = 0
    exponents: bool = False


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def number(value: Any) -> float:
    if isinstance(value, str | bytes):
        raise TypeError("text is not a number")
    return float(value.item() if hasattr(value, "item") else value)


def summarize(values: Any, reduction: Reduction) -> Summary:
    if is_tensor(values) and values.device.type != "cpu":
        from ._watch.device import fetch, reduce_on_device

        found = reduce_on_device(values, reduction)
        return found if isinstance(found, Summary) else fetch([found])[id(found)]
    return summarize_all([flatten(values)], *reduction, 1)[0]


def dense(tensor: Any) -> Any:
    if tensor.is_complex():
        raise TypeError("complex values have no statistics")
    return tensor.detach() if tensor.layout == sys.modules["torch"].strided else tensor.detach().to_dense()


def flatten(values: Any) -> tuple[NDArray[Any], bool]:
    """An array for the library, and whether it holds bfloat16. Only contiguous floats are read without a copy."""
    if is_tensor(values):
        torch, tensor = sys.modules["torch"], dense(values)
        if tensor.is_floating_point() and tensor.element_size() == 1:
            tensor = tensor.float()
        is_bf16 = tensor.dtype == torch.bfloat16
        array = tensor.view(torch.float16).numpy() if is_bf16 else tensor.resolve_neg().numpy()
    else:
        array = values.compressed() if isinstance(values, np.ma.MaskedArray) else np.asarray(values)
        if is_bf16 := array.dtype.name == "bfloat16":
            array = array.view(np.float16)
    if array.dtype.kind not in "fiub":
        raise TypeError(f"values of type {array.dtype} have no statistics")
    size = array.dtype.itemsize if array.dtype.kind == "f" else 8
    # Like `np.require`, without its overhead for each tensor.
    flat = array.ravel(order="K").astype(f"=f{min(size, 8)}", copy=not array.flags.aligned)
    return flat.view(np.uint16) if size == 2 else flat, is_bf16

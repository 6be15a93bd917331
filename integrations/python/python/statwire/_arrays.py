"""From arrays and tensors to their statistics."""

import sys
from typing import Any, NamedTuple

import numpy as np

from ._native import Summary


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
    """Computes the statistics. Contiguous floats are read in place, and other values are copied first."""
    is_bf16 = False
    if is_tensor(values):
        torch = sys.modules["torch"]
        tensor = values.detach()
        if tensor.layout != torch.strided:
            tensor = tensor.to_dense()
        if tensor.is_complex():
            raise TypeError("complex values have no statistics")
        if tensor.device.type != "cpu":
            from ._device import summarize_on_device

            return summarize_on_device(tensor, reduction)
        if tensor.is_floating_point() and tensor.element_size() == 1:
            tensor = tensor.float()
        is_bf16 = tensor.dtype == torch.bfloat16
        values = tensor.view(torch.float16).numpy() if is_bf16 else tensor.resolve_neg().numpy()

    array = values.compressed() if isinstance(values, np.ma.MaskedArray) else np.asarray(values)
    if array.dtype.name == "bfloat16":
        is_bf16, array = True, array.view(np.float16)
    if array.dtype.kind not in "fiub":
        raise TypeError(f"values of type {array.dtype} have no statistics")
    size = array.dtype.itemsize if array.dtype.kind == "f" else 8
    flat = np.require(array.ravel(order="K"), f"=f{min(size, 8)}", ["ALIGNED", "C_CONTIGUOUS"])
    return Summary.of(flat.view(np.uint16) if size == 2 else flat, is_bf16, *reduction)

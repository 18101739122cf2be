"""From NumPy's, PyTorch's and Python's own arrays to the one kind that the core takes."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError

Floats = NDArray[np.float64]


def is_tensor(value: object) -> bool:
    """Whether it is PyTorch's, without importing that."""
    return hasattr(value, "detach")


def as_floats(value: Any) -> Floats:
    if is_tensor(value) and not value.is_complex():
        value = value.detach().cpu().double()
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise ArgumentError(f"expected real numbers, but got a {type(value).__name__} of {array.dtype}")
    return np.array(array, dtype=np.float64, order="C")

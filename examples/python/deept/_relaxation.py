"""A function of one's own on a zonotope."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Floats, as_floats
from ._core import Zonotope, add_noise
from ._errors import ArgumentError

ROUNDING = 2.0**-41  # how far a band may miss, as a share of its terms; the C++ function allows the same


def elementwise(
    x: Zonotope, relax: Callable[[Floats, Floats], tuple[ArrayLike, ArrayLike, ArrayLike]], label: str = "elementwise"
) -> Zonotope:
    """Applies a function `f` to each entry, given its relaxation.

    Args:
        x: a zonotope whose bounds are all finite.
        relax: takes the arrays `lower` and `upper`, and returns `slope, offset, radius` such that
            `abs(f(t) - slope * t - offset) <= radius` for every `t` between them.
        label: what `explain` calls the error.

    Returns:
        A zonotope of the same shape, which holds `f` of every point of `x`.
    """
    lower, upper = x.bounds()
    if not np.isfinite([lower, upper]).all():
        raise ArgumentError("x has an unbounded entry")
    slope, offset, radius = (np.broadcast_to(as_floats(part), x.shape) for part in relax(lower.copy(), upper.copy()))
    if not (np.isfinite([slope, offset, radius]).all() and (radius >= 0).all()):
        raise ArgumentError("relax must return finite numbers, and no negative radius")
    room = ROUNDING * (abs(slope) * (abs(lower) + abs(upper)) + abs(offset) + radius)
    return add_noise(x * slope + offset, radius + room, label)

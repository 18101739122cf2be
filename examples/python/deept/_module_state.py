"""What a PyTorch module holds, in a form that shows whether it has changed."""

from __future__ import annotations

import logging
import types
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

PLAIN = (bool, int, float, complex, str, bytes, np.generic, type(None))
SHARED = (type, types.ModuleType, logging.Logger)  # these lead to the whole program


def _checksum(tensor: Any) -> int:
    """Of its bytes, since a change through `.data` leaves no other trace."""
    dense = tensor.detach().to_dense().cpu().resolve_conj().contiguous()
    return zlib.crc32(dense.flatten().view(torch.uint8).numpy())


def _parts_of(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [part for item in value.items() for part in item]
    if isinstance(value, (list, tuple, set, frozenset)):
        return list(value)
    return [] if isinstance(value, SHARED) else [getattr(value, "__dict__", None)]


def state_of(module: Any) -> list[Any]:
    """All that its attributes lead to: weights, submodules, hooks, lists, a config."""
    state: list[Any] = []
    seen: dict[int, tuple[int, Any]] = {}  # holds each value, so that no other gets its id
    left = [module]
    while left:
        value = left.pop()
        if isinstance(value, PLAIN):
            state.append(repr(value))
        elif id(value) in seen:
            state.append(seen[id(value)][0])
        else:
            seen[id(value)] = len(seen), value
            if isinstance(value, torch.Tensor):
                state.append((value.dtype, value.shape, _checksum(value)))
            elif isinstance(value, np.ndarray):
                state.append((value.dtype, value.shape, zlib.crc32(value.tobytes())))
            else:
                parts = _parts_of(value)
                is_container = isinstance(value, (Mapping, list, tuple, set, frozenset))
                state.append((type(value), len(parts), None if is_container else id(value)))
                left += parts
    return state

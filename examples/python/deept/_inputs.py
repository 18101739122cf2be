"""What a user passes as `x`: one input, or an iterable of them."""

from __future__ import annotations

import hashlib
import numbers
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arrays import Floats, as_floats, is_tensor
from ._errors import ArgumentError
from ._options import Label

LABEL_KEYS = ("labels", "label")  # of a batch from transformers


def _is_array(value: object) -> bool:
    if not isinstance(value, (list, tuple)):
        return hasattr(value, "__array__")
    are_numbers = all(isinstance(item, numbers.Real) for item in value)
    return len(value) > 0 and (are_numbers or all(isinstance(item, list) and _is_array(item) for item in value))


def _copied(value: Any) -> Any:
    """An iterable may fill one buffer again and again."""
    return value.detach().clone() if is_tensor(value) else np.array(value) if _is_array(value) else value


@dataclass
class Input:
    """The arguments of one call of the model, by position or by name."""

    arguments: dict[int | str, Any]
    label: Any = None

    @staticmethod
    def of(x: Any) -> Input:
        given: dict[Any, Any]
        if _is_array(x):
            given = {0: x}
        elif isinstance(x, Mapping) and any(map(_is_array, x.values())):
            given = dict(x)
        elif isinstance(x, (tuple, list)) and x and all(map(_is_array, x)):
            given = dict(enumerate(x))
        else:
            hint = "; tokenize a sentence first" if isinstance(x, str) else ""
            raise ArgumentError(f"an input is an array, or a tuple or dict of them, but got a {type(x).__name__}{hint}")
        label = next((given.pop(key) for key in LABEL_KEYS if key in given), None)
        return Input({key: _copied(value) for key, value in given.items()}, label)

    def arrays(self) -> dict[int | str, Floats]:
        return {key: as_floats(value) for key, value in self.arguments.items() if _is_array(value)}

    def signature(self) -> tuple[Any, ...]:
        """Inputs with the same one share an import. A module may treat a boolean mask unlike one of numbers."""

        def kind(array: Any) -> str:
            return next((name for name in ("bool", "int") if name in str(array.dtype)), "float")

        return tuple(
            (key, (tuple(value.shape), kind(value)) if _is_array(value) else repr(value))
            for key, value in self.arguments.items()
        )

    def rows(self) -> int:
        """The extent of its first axis, if it has several."""
        shape: tuple[int, ...] = next((value.shape for value in self.arguments.values() if _is_array(value)), ())
        return shape[0] if len(shape) > 1 else 1

    def labelled(self, wants_labels: bool, may_split: bool) -> Iterator[Input]:
        """With a plain label, if it `wants_labels`. A label for each row shows that it is a batch."""
        labels = np.asarray(self.label.detach().cpu() if is_tensor(self.label) else self.label)
        count = self.rows() if may_split and labels.shape[:1] == (self.rows(),) else 1
        if wants_labels and labels.size != count:
            raise ArgumentError(f"an input has one label, but got {labels.size} for {count}")
        for k, label in enumerate(labels.ravel().tolist() if wants_labels else [None] * count):
            row = {
                key: value[k : k + 1] if _is_array(value) and count > 1 else value
                for key, value in self.arguments.items()
            }
            yield Input(row, label)


def is_one_input(x: Any) -> bool:
    return _is_array(x) or isinstance(x, (Mapping, tuple, str))


def label_in(value: Any) -> Label:
    """A plain number or name, from any kind of scalar."""
    label: Label = value.item() if hasattr(value, "item") else value
    return label


def input_in(item: Any, takes_several: bool) -> Input:
    """An item of an iterable is an input, or a pair of one and its label."""
    if not isinstance(item, (tuple, list)) or len(item) != 2 or _is_array(item):
        return Input.of(item)
    if takes_several and _is_array(item[0]) and len(np.shape(item[1])) > 1:
        raise ArgumentError("in an iterable a pair is an input and its label, so give two arguments as a dict")
    return Input(Input.of(item[0]).arguments, item[1])


def hash_of(inputs: list[Input]) -> str:
    digest = hashlib.sha256()
    for each in inputs:
        digest.update(repr((each.signature(), each.label)).encode())
        for array in each.arrays().values():
            digest.update(array.tobytes())
    return digest.hexdigest()

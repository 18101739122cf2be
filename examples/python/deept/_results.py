"""What the questions return."""

from __future__ import annotations

import html
import json
import math
from collections import Counter
from typing import Any

import numpy as np

from ._arrays import Floats
from ._errors import ArgumentError

# The keys that a result may lack, which then read as None.
KEYS = frozenset(
    [
        "index",
        "position",
        "positions",
        "ids",
        "label",
        "prediction",
        "logits",
        "verdict",
        "margin",
        "margins",
        "closed_form_margin",
        "radius",
        "attack_radius",
        "lower",
        "upper",
        "attack_lower",
        "attack_upper",
        "witness",
        "distance",
        "input",
        "original",
        "output",
        "tokens",
        "sentences",
        "uncovered_synonyms",
        "note",
        "notes",
        "layers",
        "passes",
        "seconds",
        "arithmetic",
        "inference",
        "unbounded_at",
        "memory_limited",
        "timed_out",
        "error",
        "answer",
        "lipschitz",
        "closed_form_lipschitz",
        "log_volume",
        "closed_form_log_volume",
    ]
)
COLUMNS = (
    "index",
    "position",
    "positions",
    "label",
    "prediction",
    "verdict",
    "margin",
    "radius",
    "attack_radius",
    "seconds",
    "error",
)
MOST_SHOWN = 20  # rows of a table, and numbers of a list


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, (list, np.ndarray)):
        items = list(value.flat) if isinstance(value, np.ndarray) else value
        return "[" + ", ".join([*map(_text, items[:MOST_SHOWN]), *["..."] * (len(items) > MOST_SHOWN)]) + "]"
    return "" if value is None else str(value)


def _table(rows: list[list[Any]], caption: str = "") -> str:
    cells = ["".join(f"<td>{html.escape(_text(cell))}</td>" for cell in row) for row in rows]
    return (
        f"<table><caption>{html.escape(caption)}</caption>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>"
    )


class Result(dict[str, Any]):
    """One answer: the keys of the command's JSON, which are also attributes. One that does not apply is None.

    docs/command-line.md#output has all the keys. These are the usual ones.

    Attributes:
        verdict: "certified", "falsified", "unknown", "misclassified", or "error" with a message in `error`.
        margin: a lower bound on the label's lead over every other class, or on another claim's margin.
        radius: the one given, or the one found.
        attack_radius: the distance of the nearest counterexample found.
        witness: that counterexample, as a `Result` of its own.
        prediction: the index of the class that the model gives, from its `logits`.
        index: the input, from 0.
        position: the token or row that moves.
        timed_out: true if the time limit ended the work. What it proved still holds.
    """

    def __getattr__(self, key: str) -> Any:
        if key not in self and key not in KEYS:
            raise AttributeError(f"a result has no {key!r}")
        return self.get(key)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        return "Result(" + ", ".join(f"{key}={_text(value)}" for key, value in self.items() if value is not None) + ")"

    def _repr_html_(self) -> str:
        return _table([[key, value] for key, value in self.items()])

    @staticmethod
    def from_json(line: str, input_shape: tuple[int, ...] | None = None) -> Result:
        """A witness gets `input_shape`, if it is a whole input."""
        result = Result(json.loads(line))
        if "witness" in result:
            witness = result["witness"] = Result(result["witness"])
            for key in witness.keys() & {"input", "original"}:
                values = np.array(witness[key])
                witness[key] = (
                    values.reshape(input_shape) if input_shape and math.prod(input_shape) == values.size else values
                )
            if "tokens" in witness:
                witness["ids"] = [int(token) for token in witness.pop("tokens")]
        return result


class Results(list[Result]):
    """The answers for several inputs, or for each token of a sentence. `pandas.DataFrame(results)` takes it."""

    def summary(self) -> str:
        """How many have each verdict."""
        counts = Counter(result.verdict for result in self if result.verdict)
        return ", ".join([f"{len(self)} results", *(f"{count} {verdict}" for verdict, count in counts.most_common())])

    def _rows(self) -> list[list[Any]]:
        columns = [key for key in COLUMNS if any(result.get(key) is not None for result in self)]
        return [list(columns), *([result.get(key) for key in columns] for result in self[:MOST_SHOWN])]

    def __repr__(self) -> str:
        rows = [[_text(cell) for cell in row] for row in self._rows()]
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*lines, *["..."] * (len(self) > MOST_SHOWN), self.summary()])

    def _repr_html_(self) -> str:
        return _table(self._rows(), self.summary())


class Bounds(tuple[Floats, Floats]):
    """`lower, upper`, with the `results` that they come from. Several follow one another along the first axis."""

    results: Results

    @staticmethod
    def of(results: Results, shape: tuple[int, ...]) -> Bounds:
        def side(key: str, none: float) -> Floats:
            size = max((len(result.get(key, ())) for result in results), default=0)
            rows = [[none if end is None else end for end in result.get(key, [None] * size)] for result in results]
            if any(len(row) != size for row in rows):
                raise ArgumentError("the outputs differ in size from one input to another, so ask for one at a time")
            each = shape if math.prod(shape) == size else (1, size)
            return np.array(rows).reshape(each if len(rows) == 1 else (-1, *(each[1:] if each[:1] == (1,) else each)))

        bounds = Bounds((side("lower", -math.inf), side("upper", math.inf)))
        bounds.results = results
        return bounds

"""The keywords of a question, and the runtime's request that they make."""

from __future__ import annotations

import math
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, Union

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_floats
from ._errors import ArgumentError

Norm = Union[float, str]
Label = Union[int, str]
Synonyms = Mapping[int, Sequence[Union[int, Sequence[int]]]]


class Options(TypedDict, total=False):
    """The keywords that the questions share. They are the command's flags (docs/command-line.md#options).

    Attributes:
        label: the class to certify for every input, as an index or a name. By default it is the prediction.
        labels: in place of `label`, one for each input.
        position: the tokens or rows that move, each in a ball of its own.
        features: the only entries that move. They count within a row that is named, or else through the input.
        scale: a factor on the radius for each entry, where 0 fixes it. It broadcasts to `x`, or to a word's vector.
        clip: keeps entries within [0, 1], as pixels must be.
        within: claims that no output moves by more than this.
        top: claims that the label stays among this many first classes.
        threshold: claims that a single output stays on its side of this.
        read: the token or row whose outputs the claim is about.
        output_name: the output to ask about, of a model that has several.
        region: what covers a word's synonyms. The default is "hull", and "box" is the paper's.
        enumerate: runs every sentence that the synonyms make, if there are at most 100,000.
        method: "tight" by default, or the paper's "fast", "precise" or "combined". A monDEQ has its own
            (docs/mondeq.md).
        max_symbols: the symbols kept before each layer. Fewer are faster and looser.
        narrowings: how many further tight passes may go over the part of a ball that is left open.
        no_sum_refinement: under the paper's methods, does not use that a softmax sums to 1.
        dual_norm_order: under the paper's methods, which side of a mixed product is bounded first.
        converge: solves each of a monDEQ's programs to its optimum.
        attack: also searches for a counterexample, or for how far the outputs do move.
        explain: also gives the `layers`, with each one's mean half-width by cause.
        start: the first radius that `radius` tries.
        tolerance: how near to the largest radius that search ends, as a share of it.
        timeout: the seconds for each result, after which it is the best sound answer so far.
        arithmetic: "rigorous" by default. The others are quicker, and ignore rounding.
        backend: "eigen" by default. "thrust" needs a package that was built with CUDA (docs/gpu.md).
        inference: "float32" covers a runtime's rounding too (docs/float-inference.md).
        max_memory: a number of bytes, or a size such as "8GiB", for all calls in the process together.
        threads: how many CPU threads to use.
        jobs: how many inputs run at a time.
        output: a file that keeps the results, and from which the same call resumes.
        progress: False hides the bar that an iterable gets.
    """

    label: Label | None
    labels: Iterable[Label] | None
    position: int | Iterable[int] | None
    features: int | str | Iterable[int | str] | None
    scale: ArrayLike | None
    clip: bool
    within: float | None
    top: int | None
    threshold: float | None
    read: int | None
    output_name: str | None
    region: Literal["hull", "box"]
    enumerate: bool
    method: str
    max_symbols: int | None
    narrowings: int | None
    no_sum_refinement: bool
    dual_norm_order: Literal["linf-first", "lp-first"]
    converge: bool
    attack: bool
    explain: bool
    start: float | None
    tolerance: float | None
    timeout: float | None
    arithmetic: Literal["rigorous", "float64", "float32"]
    backend: Literal["eigen", "thrust"]
    inference: Literal["float32"] | None
    max_memory: int | str | None
    threads: int | None
    jobs: int | None
    output: str | os.PathLike[str] | None
    progress: bool


def norm_of(norm: Norm) -> _core.Norm:
    kinds = {1: _core.Norm.l1, 2: _core.Norm.l2, math.inf: _core.Norm.linf}
    for value, kind in kinds.items():
        if norm in (value, str(value)):
            return kind
    raise ArgumentError(f"norm must be 1, 2 or 'inf', but is {norm!r}")


def _choice(options: Mapping[str, Any], name: str, *allowed: str | None) -> Any:
    """The first that is allowed is the default."""
    value = options.get(name, allowed[0])
    if value not in allowed:
        raise ArgumentError(f"{name} must be one of {allowed}, but is {value!r}")
    return value


def _listed(options: Mapping[str, Any], name: str) -> list[Any]:
    value = options.get(name)
    if value is None:
        return []
    items = [value] if isinstance(value, str) or not np.iterable(value) else list(value)
    if not items or any(np.asarray(item).dtype == bool for item in items):
        raise ArgumentError(f"{name} must be one index or several; for a mask, give numpy.flatnonzero(mask)")
    return items


def request_for(
    command: _core.Command, norm: Norm | None, radius: float | None, options: Mapping[str, Any]
) -> _core.Request:
    """All but what comes from the model and the inputs."""
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"there is no keyword {name!r}")
    request = _core.Request()
    request.command = command
    if norm is not None:
        request.norm = norm_of(norm)
    if radius is not None:
        if not 0 <= radius < math.inf:
            raise ArgumentError(f"radius must be finite and not negative, but is {radius}")
        request.radius = radius
    request.positions = sorted({operator.index(position) for position in _listed(options, "position")})
    features = _listed(options, "features")
    request.feature_names = [name for name in features if isinstance(name, str)]
    request.features = sorted({operator.index(entry) for entry in features if not isinstance(entry, str)})
    for name in ("within", "top", "threshold", "read", "output_name", "start", "tolerance", "timeout"):
        if options.get(name) is not None:
            setattr(request, name, options[name])
    for name in ("clip", "enumerate", "converge", "attack", "explain"):
        setattr(request, name, bool(options.get(name)))
    for name in ("max_symbols", "narrowings", "no_sum_refinement"):
        if options.get(name) is not None:
            setattr(request.choices, name, options[name])
    request.method = options.get("method", "tight")
    request.choices.lp_first = _choice(options, "dual_norm_order", "linf-first", "lp-first") == "lp-first"
    request.box = _choice(options, "region", "hull", "box") == "box"
    request.arithmetic = _core.Arithmetic[_choice(options, "arithmetic", "rigorous", "float64", "float32")]
    request.float32_inference = _choice(options, "inference", None, "float32") is not None
    request.thrust = _choice(options, "backend", "eigen", "thrust") == "thrust"
    request.complete()
    return request


def scale_for(scale: ArrayLike, shape: tuple[int, ...], takes_ids: bool) -> list[float]:
    """It broadcasts to an input of real numbers. For token ids it is along a word's vector, or along each."""
    factors = as_floats(scale)
    if not takes_ids and factors.shape != (math.prod(shape),):
        try:
            factors = np.broadcast_to(factors, shape)
        except ValueError:
            raise ArgumentError(f"scale has shape {factors.shape}, which does not broadcast to {shape}") from None
    return [float(factor) for factor in factors.flat]

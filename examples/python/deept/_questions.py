"""The questions that one can ask of a model."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from . import _core, _threads
from ._batch import Batch
from ._errors import ArgumentError
from ._inputs import Input, input_in, is_one_input, label_in
from ._model import Model, load
from ._options import Norm, Options, Synonyms, request_for
from ._results import Bounds, Result

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _inputs_for(model: Model, x: Any, request: _core.Request, options: Mapping[str, Any]) -> list[Input]:
    has_classes = request.command != _core.Command.bounds and request.within is None
    label, labels = options.get("label"), options.get("labels")
    if not has_classes and (label is not None or labels is not None):
        raise ArgumentError("labels do not apply, since this question is about the outputs and not about a class")
    items = [Input.of(x)] if is_one_input(x) else (input_in(item, model.takes_several()) for item in x)
    may_split = not is_one_input(x) and not model.takes_time_first()
    inputs = [each for item in items for each in item.labelled(has_classes, may_split)]
    if any(map(model.is_batch, inputs)):
        raise ArgumentError(
            "an input holds a batch, but must have a batch axis of 1. Give list(x.split(1)) for several, or x[None] "
            "for one without that axis. If the module takes no batches, give deept.load such an example first"
        )
    if label is not None or labels is not None:
        given = [label] * len(inputs) if labels is None else list(labels)
        if len(given) != len(inputs) or (label is not None and labels is not None):
            raise ArgumentError(f"give one label, or else labels for each of the {len(inputs)} inputs")
        for each, its_label in zip(inputs, given):
            each.label = label_in(its_label)
    return inputs


def _ask(
    model: Any, x: Any, request: _core.Request, options: Mapping[str, Any], synonyms: Synonyms | None = None
) -> Any:
    model = load(model)
    batch = Batch(model, request, options, synonyms, lenient=not is_one_input(x))
    results = batch.run(_inputs_for(model, x, request, options))
    if request.command == _core.Command.bounds:
        return Bounds.of(results, batch.output_shape)
    is_each_token = bool(results) and results[0].position is not None and not request.positions
    return results if is_each_token or not is_one_input(x) else results[0]


def predict(model: Any, x: Any, **options: Unpack[Options]) -> Any:
    """Runs the model as deept has imported it. The arguments are as for `certify`.

    Returns:
        A `Result` with the `prediction` and the `logits`, or `Results` for an iterable.
    """
    return _ask(model, x, request_for(_core.Command.predict, None, None, options), options)


def certify(
    model: Any,
    x: Any,
    *,
    norm: Norm | None = None,
    radius: float | None = None,
    synonyms: Synonyms | None = None,
    **options: Unpack[Options],
) -> Any:
    """Proves that the model's answer holds throughout a ball around `x`, or for all synonyms.

    Args:
        model: an `nn.Module`, the path of an .onnx file or a model folder, or what `load` returned.
        x: one input as the model takes it, with its batch axis of 1: an array, or a tuple or dict of them. Or an
            iterable of inputs, or of pairs of one and its label, such as a `DataLoader`.
        norm: 1, 2 or "inf".
        radius: in the input's units. Around a token id, the ball lies in embedding space.
        synonyms: in place of a ball, for some positions the ids, or lists of ids, that may replace that token.
        **options: any of `Options`, such as `label`, `position`, `top`, `within`, `attack` and `timeout`.

    Returns:
        A `Result`, whose `verdict` is "certified", "falsified", "unknown" or "misclassified". `Results` for an
        iterable, and for a sentence whose tokens move in turn because no `position` was given.
    """
    request = request_for(_core.Command.certify, norm, radius, options)
    request.synonyms = synonyms is not None
    if synonyms is None and (norm is None or radius is None):
        raise ArgumentError("certify needs a norm and a radius, or else synonyms")
    of_balls = (norm, radius, *map(options.get, ("position", "features", "scale")))
    if synonyms is not None and any(given is not None for given in of_balls):
        raise ArgumentError("synonyms take no norm, radius, position, features or scale")
    return _ask(model, x, request, options, synonyms)


def radius(model: Any, x: Any, *, norm: Norm, **options: Unpack[Options]) -> Any:
    """Finds the largest ball in which `certify` succeeds, whose arguments it shares.

    Returns:
        A `Result` with that `radius`, and with `attack=True` the `attack_radius` of the nearest counterexample found.
        `Results` where `certify` gives those.
    """
    return _ask(model, x, request_for(_core.Command.radius, norm, None, options), options)


def bounds(model: Any, x: Any, *, norm: Norm, radius: float, **options: Unpack[Options]) -> Bounds:
    """Bounds each output throughout a ball. The arguments are as for `certify`, but it takes no label or other claim.

    Returns:
        `lower, upper`, as arrays in the output's shape. An end is infinite if it could not be bounded.
    """
    request = request_for(_core.Command.bounds, norm, radius, options)
    if any(claim is not None for claim in (request.within, request.top, request.threshold)):
        raise ArgumentError("bounds makes no claim, so it takes no within, top or threshold")
    found: Bounds = _ask(model, x, request, options)
    return found


def attack(model: Any, x: Any, *, norm: Norm, radius: float | None = None, **options: Unpack[Options]) -> Any:
    """Looks for a counterexample within `radius`, or for the nearest one without that. Finding none proves nothing.

    The arguments are as for `certify`.

    Returns:
        A `Result`, or `Results` where `certify` gives those. Its `witness` is None, or has an `input`, a `distance`
        and a `prediction`, and a rigorous pass has confirmed it.
    """
    request = request_for(_core.Command.radius if radius is None else _core.Command.certify, norm, radius, options)
    request.attack = request.only_attack = True
    return _ask(model, x, request, options)


def explain(model: Any, x: Any, *, norm: Norm, radius: float, **options: Unpack[Options]) -> Any:
    """As `certify`, and the result's `layers` say where the width of each layer's bounds comes from."""
    options["explain"] = True
    return certify(model, x, norm=norm, radius=radius, **options)


def verify(
    property: str | os.PathLike[str],
    model: Any,
    *,
    timeout: float = 60,
    inference: Literal["float32"] | None = None,
    max_memory: int | str | None = None,
    threads: int | None = None,
) -> Result:
    """Answers a VNN-LIB query about an .onnx file, or about a module that `load` has had an example for.

    Args:
        property: the path of the .vnnlib file.
        model: the path of the .onnx file, or what `load` returned.
        timeout: in seconds.
        inference: "float32" to cover a runtime's rounding too.
        max_memory: a number of bytes, or a size such as "8GiB".
        threads: how many CPU threads to use.

    Returns:
        A `Result`, whose `answer` is "unsat", "sat", "unknown" or "timeout". After "sat", its `witness` has an `input`
        and an `output`, both flat.
    """
    request = request_for(_core.Command.verify, None, None, {"timeout": timeout, "inference": inference})
    request.query = os.fspath(property)
    source = load(model).source_for(None)
    if source.operators is None:
        raise ArgumentError("verify takes an .onnx file or a module, whose inputs and outputs a query can name")
    source.describe(request)
    _core.limit_memory(None if max_memory is None else str(max_memory))
    return Result.from_json(_threads.run(lambda allowance: _core.verify(request, allowance), threads))


def lipschitz(model: Any, *, norm: Norm, timeout: float | None = None, threads: int | None = None) -> Result:
    """Bounds how fast the logits of a monDEQ can change.

    Args:
        model: the path of its folder, or what `load` returned.
        norm: 2 or "inf".
        timeout: in seconds.
        threads: how many CPU threads to use.

    Returns:
        A `Result`, whose `lipschitz` is an upper bound on the Lipschitz constant.
    """
    request = request_for(_core.Command.lipschitz, norm, None, {"timeout": timeout})
    source = load(model).source_for(None)
    source.describe(request)
    return Result.from_json(_threads.run(lambda allowance: _core.lipschitz(request, allowance), threads))

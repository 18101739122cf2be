"""From a PyTorch module to ONNX operators, each named after the submodule that made it."""

from __future__ import annotations

import ast
import contextlib
import inspect
import logging
import traceback
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch

from . import _onnx
from ._arrays import Floats, as_floats, is_tensor
from ._errors import ArgumentError, ModelError
from ._inputs import Input


@dataclass
class Export:
    parts: tuple[tuple[Any, ...], int]
    names: dict[int | str, str]  # of the graph's inputs, by the key of their argument
    outputs: dict[str, Floats]  # on the example


def _describe(module: Any, path: str) -> str:
    """Such as "Net.layers.0 (Dropout)"."""
    top = type(module).__name__
    return f"{top}.{path} ({type(module.get_submodule(path)).__name__})" if path else top


def _named_outputs(value: Any, name: str = "") -> dict[str, Any]:
    """Its tensors, by their keys or places."""
    if is_tensor(value):
        return {name or "output": value}
    items: Any = (
        value.items() if isinstance(value, Mapping) else enumerate(value) if isinstance(value, (tuple, list)) else ()
    )
    found: dict[str, Any] = {}
    for key, item in items:
        found |= _named_outputs(item, f"{name}.{key}" if name else str(key))
    return found


class _Call(torch.nn.Module):  # type: ignore[misc]
    """The module as a function of the example's tensors alone."""

    def __init__(self, module: Any, example: Input) -> None:
        super().__init__()
        self.module = module
        self.keys = list(example.arrays())
        self.others = {key: value for key, value in example.arguments.items() if key not in self.keys}
        if (
            hasattr(getattr(module, "config", None), "use_cache")
            and "use_cache" in inspect.signature(module.forward).parameters
        ):
            self.others.setdefault("use_cache", False)

    def named(self, *tensors: Any) -> dict[str, Any]:
        arguments = self.others | dict(zip(self.keys, tensors))
        positional = [arguments[k] for k in sorted(key for key in arguments if isinstance(key, int))]
        return _named_outputs(
            self.module(*positional, **{key: value for key, value in arguments.items() if isinstance(key, str)})
        )

    def forward(self, *tensors: Any) -> tuple[Any, ...]:
        return tuple(self.named(*tensors).values())


def _tensor_for(module: Any, value: Any) -> Any:
    """An array of real numbers gets the type of the module's weights."""
    weight = next((each for each in module.parameters() if each.is_floating_point()), torch.empty(0))
    tensor = torch.as_tensor(value).detach().to(weight.device)
    return (tensor.to(weight.dtype) if tensor.is_floating_point() else tensor).clone()


def _input_names(module: Any, keys: list[int | str]) -> dict[int | str, str]:
    parameters = [
        name for name, each in inspect.signature(module.forward).parameters.items() if each.kind != each.VAR_POSITIONAL
    ]
    return {
        key: key if isinstance(key, str) else parameters[key] if key < len(parameters) else f"input{key}"
        for key in keys
    }


@contextlib.contextmanager
def _exporting() -> Iterator[None]:
    """Without the exporter's chatter, and without fused kernels that it has no operators for."""
    was_fast, logged = torch.backends.mha.get_fastpath_enabled(), logging.root.manager.disable
    torch.backends.mha.set_fastpath_enabled(False)
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(), torch.no_grad(), contextlib.redirect_stderr(None):
            warnings.simplefilter("ignore")
            yield
    finally:
        torch.backends.mha.set_fastpath_enabled(was_fast)
        logging.disable(logged)


def _running_submodule(module: Any, error: BaseException) -> str:
    paths = {id(each): path for path, each in module.named_modules()}
    owners = (id(frame.f_locals.get("self")) for frame, _ in traceback.walk_tb(error.__traceback__))
    return _describe(module, ["", *(paths[owner] for owner in owners if owner in paths)][-1])


def _innermost(module: Any, scopes: list[str]) -> str:
    """`scopes` are paths from the `_Call` down."""
    paths = [scope.removeprefix("module").removeprefix(".") for scope in scopes if scope.startswith("module")]
    known = dict(module.named_modules(remove_duplicate=False))
    return _describe(module, ["", *(path for path in paths if path in known)][-1])


def _traced(call: _Call, tensors: tuple[Any, ...]) -> Any:
    try:
        return torch.export.export(call, tensors, strict=False)
    except Exception as error:
        branches = "DataDependent" in type(error).__name__
        reason = "its control flow depends on the input's values" if branches else f"PyTorch cannot export it: {error}"
        raise ModelError(f"{_running_submodule(call.module, error)}: {reason}") from error


def _unconverted(module: Any, error: BaseException) -> str:
    """The exporter's own frames hold the node at which it stopped."""
    cause: BaseException | None = error
    while cause is not None:
        for frame, _ in traceback.walk_tb(cause.__traceback__):
            if isinstance(node := frame.f_locals.get("node"), torch.fx.Node) and node.op == "call_function":
                paths = [path for path, _ in node.meta.get("nn_module_stack", {}).values()]
                return f"{_innermost(module, paths)}: the operator {node.target} has no form in ONNX"
        cause = cause.__cause__
    return f"{_describe(module, '')}: PyTorch cannot export it: {error}"


def _converted(module: Any, program: Any, inputs: list[str], outputs: list[str]) -> Any:
    try:
        # The optimiser would drop sums with tiny numbers, such as a norm's epsilon.
        exported = torch.onnx.export(
            program, input_names=inputs, output_names=outputs, dynamo=True, optimize=False, verbose=False
        )
    except Exception as error:
        raise ModelError(_unconverted(module, error)) from error
    model = _onnx.inlined(exported.model_proto) if exported.model.functions else exported.model_proto
    for node in model.graph.node:
        scopes = [
            ast.literal_eval(each.value) for each in node.metadata_props if each.key == "pkg.torch.onnx.name_scopes"
        ]
        node.name = _innermost(module, scopes[0][:-1] if scopes else [])
    return model


def outputs_of(module: Any, example: Input) -> dict[str, Floats]:
    call = _Call(module, example)
    tensors = [_tensor_for(module, example.arguments[key]) for key in call.keys]
    given = ", ".join(f"{tensor.dtype} {tuple(tensor.shape)}" for tensor in tensors)
    with _exporting():
        try:
            return {name: as_floats(value) for name, value in call.named(*tensors).items()}
        except Exception as error:
            raise ArgumentError(
                f"{_describe(module, '')} fails on {given}: {error}. An input has a batch axis of 1, a tuple holds "
                "the arguments of one call, and several inputs go in a list or a DataLoader"
            ) from error


def export(module: Any, example: Input) -> Export:
    for path, each in module.named_modules():
        if each.training:
            raise ModelError(f"{_describe(module, path)} is in training mode; call model.eval() first")
    call = _Call(module, example)
    tensors = tuple(_tensor_for(module, example.arguments[key]) for key in call.keys)
    names = _input_names(module, call.keys)
    outputs = outputs_of(module, example)
    if not outputs:
        raise ModelError(f"{_describe(module, '')} returns no tensor")
    with _exporting():
        model = _converted(module, _traced(call, tensors), list(names.values()), list(outputs))
    return Export(_onnx.parts_of(model), names, outputs)

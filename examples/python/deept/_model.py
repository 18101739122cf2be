"""A model, imported once for many questions."""

from __future__ import annotations

import hashlib
import inspect
import json
import os
import pickle
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from . import _core, _threads
from ._arrays import Floats
from ._errors import ArgumentError, ModelError
from ._inputs import Input
from ._options import request_for

MOST_LOADED = 4  # forms of one model, each for one kind of question and shape of input
MISMATCH = 1e-3  # as a share of the largest output; PyTorch's own rounding is far less
PIXEL_SETTINGS = ("preprocessor_config.json", "processor_config.json")


@dataclass
class Source:
    """What the runtime loads: a folder, or ONNX operators."""

    name: str
    operators: _core.Operators | None = None
    digest: str = ""
    input_names: dict[int | str, str] = field(default_factory=dict)
    example: Input | None = None  # that a module was exported for
    outputs: dict[str, Floats] = field(default_factory=dict)  # the module's, on that
    checked: set[str] = field(default_factory=set)  # those that the graph is known to give too

    @staticmethod
    def of_operators(name: str, parts: tuple[tuple[Any, ...], int]) -> Source:
        operators = _core.Operators(name, *parts)
        digest = hashlib.sha256()
        pickler = pickle.Pickler(_Hashing(digest), protocol=4)
        pickler.fast = True  # so that the bytes do not depend on which strings are shared
        pickler.dump(parts)
        return Source(name, operators, digest.hexdigest(), dict(enumerate(operators.input_names)))

    def arrays_of(self, x: Input) -> dict[str, Floats]:
        """By the names of the model's inputs, with the main one under the empty name too."""
        given = x.arrays()
        if self.operators is None and len(given) > 1 and 0 in given:
            raise ArgumentError("give a folder's model its inputs by name, such as input_ids and attention_mask")
        arrays = {self.input_names.get(key, str(key)): array for key, array in given.items()}
        mains = [self.operators.main_input] if self.operators else ["0", "input_ids", "pixel_values"]
        known = (
            self.operators.input_names
            if self.operators
            else [*mains, "attention_mask", "token_type_ids", "position_ids"]
        )
        main = next((arrays[name] for name in mains if name in arrays), None)
        if main is None or arrays.keys() - set(known) - {"token_type_ids"}:
            raise ArgumentError(
                f"{self.name} takes {', '.join(name for name in known if name != '0')}, but got {', '.join(arrays)}"
            )
        return arrays | {"": main}

    def describe(self, request: _core.Request) -> None:
        request.model = self.name
        if self.operators:
            request.set_operators(self.operators)


@dataclass
class _Hashing:
    digest: Any

    def write(self, data: bytes) -> None:
        self.digest.update(data)


class Model:
    """A model that has been imported. Give it to any question in place of what it was loaded from.

    A module is exported once for each shape of input, and again after it changes.
    """

    def __init__(self, model: Any) -> None:
        self._module: Any = None
        self._sources: dict[Any, Source] = {}
        self._loaded: dict[Any, _core.LoadedModel] = {}
        self._folder: Path | None = None
        self._examples: dict[Any, Input] = {}
        self._state: list[Any] = []
        if not isinstance(model, (str, os.PathLike)):
            if not hasattr(model, "named_modules"):
                raise ArgumentError(
                    f"a model is an nn.Module, an .onnx file or a folder, but got a {type(model).__name__}"
                )
            self._module = model
        elif (path := Path(_core.weights_in(os.fspath(model)))).is_dir() or not path.name.lower().endswith(
            (".onnx", ".onnx.gz")
        ):
            self._folder, self._sources[None] = path, Source(str(path))
        else:
            from . import _onnx

            self._sources[None] = Source.of_operators(str(path), _onnx.read(path))
            if self._sources[None].input_names.get(0) in ("input_ids", "pixel_values"):
                is_below = path.parent.name == "onnx" and not (path.parent / "config.json").exists()
                self._folder = path.parent.parent if is_below else path.parent

    def __repr__(self) -> str:
        return f"deept.Model({type(self._module).__name__ if self._module is not None else self._sources[None].name})"

    def refresh(self, example: Input | None) -> None:
        """Brings it up to date, and imports it for `example` if there is one."""
        self._forget_if_changed()
        if example is not None:
            self.source_for(example)
            self._examples[example.signature()] = example

    def takes_time_first(self) -> bool:
        modules = self._module.modules() if self._module is not None else ()
        return any(getattr(each, "batch_first", True) is False for each in modules)

    def takes_several(self) -> bool:
        if self._module is None:
            return len(self._sources[None].input_names) > 1
        return len(inspect.signature(self._module.forward).parameters) > 1

    def is_batch(self, x: Input) -> bool:
        """A module would take one as a whole. Any other model knows its own shape."""
        is_known = self._module is None or x.signature() in self._examples or self.takes_time_first()
        return x.rows() > 1 and not is_known

    def source_for(self, x: Input | None) -> Source:
        if self._module is None:
            return self._sources[None]
        if x is None:
            if not self._examples:
                raise ArgumentError("a module needs an example of its input: give deept.load(model, example)")
            x = next(reversed(self._examples.values()))
        if x.signature() not in self._sources:
            self._forget_if_changed()
            self._sources[x.signature()] = self._import(x)
            self._state = self._current_state()  # an export may leave its traces
        return self._sources[x.signature()]

    def loaded_for(self, request: _core.Request, x: Input) -> _core.LoadedModel:
        """Fills in what `request` says of the model."""
        source = self.source_for(x)
        _check_output(source, request.output_name or "")
        _prepare(request, source, x)
        is_class = request.command != _core.Command.bounds and request.within is None
        ends = (
            is_class,
            request.command == _core.Command.predict,
            request.threshold,
            request.top,
            request.read,
            request.output_name,
        )
        key = x.signature(), ends, request.synonyms, request.float32_inference, request.method
        if key not in self._loaded:
            if len(self._loaded) == MOST_LOADED:
                del self._loaded[next(iter(self._loaded))]
            self._loaded[key] = _threads.run(lambda allowance: _core.LoadedModel(request, allowance))
        return self._loaded[key]

    def class_names(self, loaded: _core.LoadedModel) -> list[str]:
        """A name, or an empty one, for each class."""
        names = getattr(getattr(self._module, "config", None), "id2label", None) or {}
        return [names[k] for k in range(len(names))] if len(names) == len(loaded.class_names) else loaded.class_names

    def normalises_pixels(self) -> bool:
        return self._folder is not None and any((self._folder / name).exists() for name in PIXEL_SETTINGS)

    def digest(self, source: Source) -> str:
        """Of all that decides its answers."""
        digest = hashlib.sha256(source.digest.encode())
        for file in self._files():
            digest.update(hashlib.sha256(file.read_bytes()).digest())
        return digest.hexdigest()

    def _forget_if_changed(self) -> None:
        state = self._current_state()
        if state != self._state or not self._answers_as_before():
            self._loaded.clear()
            if self._module is not None:
                self._sources.clear()
        self._state = state

    def _current_state(self) -> list[Any]:
        if self._module is None:
            return [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in self._files()]
        from ._module_state import state_of

        return state_of(self._module)

    def _answers_as_before(self) -> bool:
        """A module may also read what it does not hold, such as a global variable."""
        for source in self._sources.values():
            if source.example is not None:
                from ._torch import outputs_of

                now = outputs_of(self._module, source.example)
                if not all(
                    np.array_equal(now.get(name, ()), old, equal_nan=True) for name, old in source.outputs.items()
                ):
                    return False
        return True

    def _files(self) -> list[Path]:
        patterns = ("*config.json", "*.safetensors", "*.safetensors.index.json")
        return sorted(file for pattern in patterns for file in self._folder.glob(pattern)) if self._folder else []

    def _import(self, example: Input) -> Source:
        from . import _torch

        exported = _torch.export(self._module, example)
        source = Source.of_operators(type(self._module).__name__, exported.parts)
        source.input_names = exported.names
        source.example, source.outputs = example, exported.outputs
        _check_output(source, "logits" if "logits" in source.outputs else next(iter(source.outputs)))
        return source


def _prepare(request: _core.Request, source: Source, x: Input) -> None:
    source.describe(request)
    request.array_shapes = {name: list(array.shape) for name, array in source.arrays_of(x).items()}


def _check_output(source: Source, name: str) -> None:
    """Raises unless the imported graph gives what the module did."""
    if source.example is None or name not in source.outputs.keys() - source.checked:
        return
    example, expected = source.example, source.outputs[name]
    # With `within`, a prediction is the outputs as they stand, and not the logits before a softmax.
    request = request_for(
        _core.Command.predict, None, None, {"within": 1, "output_name": name, "arithmetic": "float64"}
    )
    _prepare(request, source, example)
    arrays = source.arrays_of(example)
    lines: list[str] = []

    def predict(allowance: _core.Allowance) -> None:
        run = _core.Run(request, _core.LoadedModel(request, allowance), allowance)
        run.run(0, {}, arrays, None, {}, allowance, lines.append)

    _threads.run(predict)
    result = json.loads(lines[0])
    ours = np.array(result["logits"])
    rows = expected.reshape(-1, ours.size)  # a causal model is read at its last token
    theirs = rows[np.flatnonzero(arrays.get("attention_mask", np.ones(len(rows))))[-1] if len(rows) > 1 else 0]
    allowed = MISMATCH * (1 if result["inference"] == "real" else 100) * np.abs(theirs).max() + np.finfo(np.float32).eps
    if not (gap := np.abs(ours - theirs).max()) <= allowed:
        raise ModelError(
            f"{source.name}: on the example, the imported graph's {name} differ from the module's by {gap:.3g}"
        )
    source.checked.add(name)


def load(model: Any, example: Any = None) -> Model:
    """Imports a model once, for many questions.

    Args:
        model: an `nn.Module` in evaluation mode, such as a transformers model; or the path of an .onnx file or a model
            folder.
        example: one input. A module is exported for its shapes, and must give the same outputs on it afterwards.

    Returns:
        A `Model`, which any question takes in place of `model`.

    Raises:
        ModelError: if the model cannot be imported. For a module, the message names the submodule at fault.
    """
    loaded = model if isinstance(model, Model) else Model(model)
    loaded.refresh(None if example is None else Input.of(example))
    return loaded

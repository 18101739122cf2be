"""One request on a list of inputs: their labels, the workers, and the results file."""

from __future__ import annotations

import hashlib
import json
import operator
import os
import threading
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core, _threads
from ._errors import ArgumentError, Error
from ._inputs import Input, hash_of
from ._model import Model
from ._options import Label, Synonyms, scale_for
from ._progress import Progress
from ._results import Result, Results


def _index_of(label: Label | None, names: list[str]) -> int | None:
    if label is None:
        return None
    if isinstance(label, str) and label and names.count(label) == 1:
        return names.index(label)
    if not isinstance(label, str) and label in range(len(names)):
        return int(label)
    named = ", or one of " + ", ".join(names) if any(names) else ""
    raise ArgumentError(f"label {label!r} is not an index from 0 to {len(names) - 1}{named}")


class Batch:
    """If it is `lenient`, an input that cannot be run gets a result that says so, and the others still run."""

    def __init__(
        self, model: Model, request: _core.Request, options: Mapping[str, Any], synonyms: Synonyms | None, lenient: bool
    ) -> None:
        self._model, self._request, self._options, self._lenient = model, request, options, lenient
        self._synonyms = {
            operator.index(position): [np.ravel(run).tolist() for run in runs]
            for position, runs in (synonyms or {}).items()
        }
        self._file: _core.ResultsFile | None = None
        self._lines: dict[int, list[str]] = defaultdict(list)
        self._lock = threading.Lock()
        self._shapes: dict[int, tuple[int, ...] | None] = {}
        self.output_shape: tuple[int, ...] = ()

    def run(self, inputs: list[Input]) -> Results:
        memory = self._options.get("max_memory")
        _core.limit_memory(None if memory is None else str(memory))
        groups: dict[Any, list[int]] = defaultdict(list)
        for index, each in enumerate(inputs):
            groups[each.signature()].append(index)
        progress = Progress(len(inputs), self._lenient and self._options.get("progress", True))
        try:
            for indices in groups.values():
                self._run_alike(inputs, indices, progress)
        finally:
            progress.close()
            if self._file:
                self._file.close()
        results = (
            Result.from_json(line, self._shapes[index]) for index in range(len(inputs)) for line in self._lines[index]
        )
        return Results(sorted(results, key=lambda result: (result["index"], result.position or 0)))

    def _run_alike(self, inputs: list[Input], indices: list[int], progress: Progress) -> None:
        """These inputs have the same shapes."""
        first, request, threads = inputs[indices[0]], self._request, self._options.get("threads")
        loaded, source = self._model.loaded_for(request, first), self._model.source_for(first)
        shape = source.arrays_of(first)[""].shape
        if self._options.get("scale") is not None:
            request.scale = scale_for(self._options["scale"], shape, loaded.takes_ids)
        self._shapes |= dict.fromkeys(indices, None if loaded.takes_ids else shape)
        example_output = source.outputs.get(request.output_name or "logits")
        self.output_shape = tuple(loaded.output_shape) if example_output is None else example_output.shape
        run = _threads.run(lambda allowance: _core.Run(request, loaded, allowance), threads)
        if self._options.get("output") is not None and self._file is None:
            self._open_file(run, self._model.digest(source), inputs)
        names = self._model.class_names(loaded)
        takes_pixels = not loaded.takes_ids and self._model.normalises_pixels()

        def answer(index: int, allowance: _core.Allowance) -> None:
            earlier = [json.loads(line) for line in self._lines[index]]
            finished = {result.get("position"): result.get("radius") or 0.0 for result in earlier}
            try:
                arrays = source.arrays_of(inputs[index])
                if takes_pixels and not 0 <= arrays[""].min() <= arrays[""].max() <= 1:
                    raise ArgumentError("this model's folder says how to normalise pixels, so give them from 0 to 1")
                label = _index_of(inputs[index].label, names)
                run.run(index, finished, arrays, label, self._synonyms, allowance, lambda line: self._keep(index, line))
            except Error as error:
                if not self._lenient or allowance.stopped:
                    raise
                self._keep(index, json.dumps({"index": index, "verdict": "error", "seconds": 0, "error": str(error)}))
            progress.advance()

        one_at_a_time = loaded.is_wide or self._request.thrust
        jobs = self._options.get("jobs") or (1 if one_at_a_time else _threads.thread_count(threads))
        if self._request.thrust and jobs > 1:
            raise ArgumentError(f"backend='thrust' runs one input at a time, but jobs is {jobs}")
        if jobs < 1:
            raise ArgumentError(f"jobs must be 1 or more, but is {jobs}")
        _threads.run_each(answer, indices, threads, min(jobs, len(indices)))

    def _open_file(self, run: _core.Run, model_hash: str, inputs: list[Input]) -> None:
        hashes = {"data_sha256": hash_of(inputs)}
        for name, value in (("scale", self._request.scale), ("synonyms", self._synonyms)):
            if value:
                hashes[f"{name}_sha256"] = hashlib.sha256(repr(value).encode()).hexdigest()
        self._file = _core.ResultsFile(os.fspath(self._options["output"]), run, model_hash, hashes, len(inputs))
        for line in self._file.take_earlier():
            result = json.loads(line)
            if "prediction" in result or "logits" in result:  # an input that could not be run is tried again
                self._lines[result["index"]].append(line)

    def _keep(self, index: int, line: str) -> None:
        with self._lock:
            if self._file:
                self._file.append(line)
            self._lines[index].append(line)

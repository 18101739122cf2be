"""Rewrites models.tar.gz. Needs torch, transformers, onnx, onnxscript and onnxruntime.

Beside each NAME.onnx, NAME.txt says how many attentions, norms and gated activations must be recognised. Then come
pairs of lines: an input, and what onnxruntime makes of it. Later inputs are within 1/128 of the first in each entry.
"""

import gzip
import io
import itertools
import tarfile
import tempfile
from pathlib import Path

import exports
import numpy as np
import onnx
import onnxruntime
import operators


def strip(message):
    """Exporters record stack traces, which are long and name local files."""
    for field, value in message.ListFields():
        if field.name in ("doc_string", "metadata_props", "value_info"):
            message.ClearField(field.name)
        elif field.message_type:
            for part in value if field.is_repeated else [value]:
                strip(part)


def expectations(model, feeds, fused):
    session = onnxruntime.InferenceSession(model.SerializeToString())
    name, first = next(iter(feeds.items()))
    is_text, random = name == "input_ids", np.random.default_rng(1)
    moved = [] if is_text else [first + random.choice([-1, 1], first.shape).astype("float32") / 129 for _ in range(3)]
    rows = [fused]
    for x in [first, *moved]:
        y = session.run(None, {each.name: (feeds | {name: x})[each.name] for each in session.get_inputs()})[0]
        rows += [x[x > 0] if is_text else x.ravel(), y.ravel()]
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def main():
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name, model, feeds, fused in itertools.chain(operators.cases(), exports.cases()):
            strip(model)
            (folder / f"{name}.txt").write_text(expectations(model, feeds, fused))
            external = {"save_as_external_data": name == "cnn-export-18", "location": f"{name}.onnx.data"}
            onnx.save(model, folder / f"{name}.onnx", size_threshold=128, **external)
        (folder / "vocab.txt").write_text("\n".join(exports.WORDS) + "\n")
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as archive:
            for path in sorted(folder.iterdir()):
                entry = tarfile.TarInfo(path.name)
                entry.size = path.stat().st_size
                archive.addfile(entry, io.BytesIO(path.read_bytes()))
    Path(__file__).with_name("models.tar.gz").write_bytes(gzip.compress(packed.getvalue(), mtime=0))


if __name__ == "__main__":
    main()

"""From the onnx package's messages to the plain lists that the core reads."""

from __future__ import annotations

import gzip
from pathlib import Path
from typing import Any

from ._errors import ModelError

try:
    import onnx
    import onnx.inliner
    from google.protobuf.message import DecodeError
except ImportError as missing:
    raise ImportError(
        "ONNX files and PyTorch modules need more packages: pip install 'deept[onnx]' or 'deept[torch]'"
    ) from missing

STANDARD_DOMAINS = ("", "ai.onnx")


def _tensor(tensor: Any) -> tuple[Any, ...]:
    data = b"" if tensor.data_type == onnx.TensorProto.STRING else onnx.numpy_helper.to_array(tensor).tobytes()
    return tensor.name, list(tensor.dims), tensor.data_type, data


def _attribute(attribute: Any) -> tuple[Any, ...]:
    kind, value = onnx.AttributeProto.AttributeType.Name(attribute.type), onnx.helper.get_attribute_value(attribute)
    plain: dict[str, Any] = {
        "STRING": bytes.decode,
        "STRINGS": lambda texts: [text.decode() for text in texts],
        "TENSOR": _tensor,
        "GRAPH": _graph,
    }
    return attribute.name, kind, plain[kind](value) if kind in plain else value


def _graph(graph: Any) -> tuple[Any, ...]:
    inputs = []
    for each in graph.input:
        kind = each.type.tensor_type
        inputs.append(
            (each.name, kind.elem_type, [dim.dim_value for dim in kind.shape.dim] if kind.HasField("shape") else None)
        )
    nodes = []
    for node in graph.node:
        operator = node.op_type if node.domain in STANDARD_DOMAINS else f"{node.domain}.{node.op_type}"
        nodes.append((node.name, operator, list(node.input), list(node.output), list(map(_attribute, node.attribute))))
    return inputs, list(map(_tensor, graph.initializer)), nodes, [each.name for each in graph.output]


def inlined(model: Any) -> Any:
    """With its own functions written out."""
    return onnx.inliner.inline_local_functions(model)


def parts_of(model: Any) -> tuple[tuple[Any, ...], int]:
    """Its graph and opset."""
    return _graph(model.graph), max(
        (each.version for each in model.opset_import if each.domain in STANDARD_DOMAINS), default=0
    )


def read(path: Path) -> tuple[tuple[Any, ...], int]:
    """The same for a file, which may be gzipped."""
    try:
        content = path.read_bytes()
        model = onnx.load_from_string(gzip.decompress(content) if path.suffix.lower() == ".gz" else content)
        onnx.load_external_data_for_model(model, str(path.parent))
        return parts_of(model)
    except (OSError, EOFError, ValueError, DecodeError, onnx.checker.ValidationError) as error:
        raise ModelError(f"{path}: cannot be read as an ONNX model: {error}") from error

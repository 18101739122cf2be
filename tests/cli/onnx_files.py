"""Writes small ONNX models, without the onnx package."""

import os
import struct

WITH_ONNX = os.environ.get("DEEPT_ONNX") != "0"
INT64, FLOAT64 = 7, 11


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Protobuf's encoding of pairs of a field's number and its value."""
    encoded = b""
    for number, value in fields:
        data = value.encode() if isinstance(value, str) else value
        is_number = isinstance(data, int)
        encoded += varint(8 * number) + varint(data) if is_number else varint(8 * number + 2) + varint(len(data)) + data
    return encoded


def attribute(name, value):
    """An integer, or some strings."""
    if isinstance(value, int):
        return message((1, name), (3, value), (20, 2))
    return message((1, name), *[(9, text) for text in value], (20, 8))


def model(inputs, nodes, outputs, weights, opset=17):
    """An input is a type and a shape, with 0 for an open axis. A node is (operator, inputs, output, attribute...), with
    a name and a value for an attribute. A weight is a shape and its values."""
    fields = []
    for i, (operator, operands, output, *attributes) in enumerate(nodes):
        domain, _, operator = operator.rpartition(".")
        given = [(7, domain), *[(5, attribute(name, value)) for name, value in attributes]]
        names = [(1, name) for name in operands]
        fields.append((1, message(*names, (2, output), (3, f"layer{i}"), (4, operator), *given)))
    for name, (dims, values) in weights.items():
        data = struct.pack(f"<{len(values)}d", *values)
        fields.append((5, message(*[(1, extent) for extent in dims], (2, FLOAT64), (8, name), (9, data))))
    for name, (kind, shape) in inputs.items():
        axes = [(1, message((1, extent) if extent else (2, "open"))) for extent in shape]
        fields.append((11, message((1, name), (2, message((1, message((1, kind), (2, message(*axes)))))))))
    fields += [(12, message((1, name))) for name in outputs]
    return message((7, message(*fields)), (8, message((2, opset))))


def chain(shape, *layers):
    """A model that applies each (operator, weight...) in turn."""
    nodes, weights = [], {}
    for i, (operator, *own) in enumerate(layers):
        named = {f"w{i}.{k}": weight for k, weight in enumerate(own)}
        nodes.append((operator, [str(i), *named], str(i + 1)))
        weights |= named
    return model({"0": (FLOAT64, shape)}, nodes, [str(len(layers))], weights)

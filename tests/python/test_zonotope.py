"""Each transformer holds what PyTorch makes of points of its operand, and is not much wider."""

import ast
from pathlib import Path

import deept
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from deept import Zonotope

RANDOM = torch.Generator().manual_seed(1)
X, W, FILTERS = (torch.randn(shape, generator=RANDOM).double() for shape in ((2, 4, 4), (12, 4), (2, 2, 3, 3)))
B, MASK = W[:, 0], torch.ones(4, 4).tril().bool()


def recurrent(name, gates):
    layer = getattr(torch.nn, name.upper())(4, 12 // gates).double().requires_grad_(False)
    return lambda z: getattr(deept, name)(z[0], *layer.parameters()), lambda x: layer(x[0])[0]


def formula(x):
    y = 1 - x * x[0] / 4 + X[0] @ x @ W.T[:, :4] - abs(x) ** 2 + 3 / (x + 9)
    return y[:, 1::2].sum(1).reshape(-1)


def positive(name, function):
    return lambda z: getattr(deept, name)(z + 5), lambda x: function(x + 5)


CASES = {
    **{
        name: (getattr(deept, name), getattr(F, name))
        for name in ["relu", "sigmoid", "silu", "gelu", "selu", "softplus", "mish", "tanh", "elu", "leaky_relu"]
    },
    **{
        name: (getattr(deept, name), getattr(torch, name))
        for name in ["erf", "exp", "square", "sin", "cos", "atan", "sign", "floor", "ceil", "round"]
    },
    **{name: positive(name, getattr(torch, name)) for name in ("log", "reciprocal", "sqrt")},
    **{
        name: (
            lambda z, f=name: getattr(deept, f)(z, z.T + 0.1),
            lambda x, f=name: getattr(torch, f)(x, x.mT + 0.1).double(),
        )
        for name in ["maximum", "minimum", "greater", "greater_equal", "less", "less_equal", "matmul"]
    },
    **{name: recurrent(name, gates) for name, gates in (("rnn", 1), ("gru", 3), ("lstm", 4))},
    "operators": (formula, formula),
    "inverse_sqrt": positive("inverse_sqrt", torch.rsqrt),
    "gelu_tanh": (deept.gelu_tanh, lambda x: F.gelu(x, approximate="tanh")),
    "clamp": (lambda z: deept.clamp(z, -0.5, 1), lambda x: x.clamp(-0.5, 1)),
    "quantise": (lambda z: deept.quantise(z, 0.5), lambda x: (2 * x).round() / 2),
    "round_to": (lambda z: deept.round_to(z, "float32"), lambda x: x.float().double()),
    "equal": (lambda z: deept.equal(z, 0.1), lambda x: (x == 0.1).double()),
    "where": (lambda z: deept.where(deept.greater(z, 0), z, 2), lambda x: torch.where(x > 0, x, 2)),
    "arg_max": (deept.arg_max, lambda x: x.argmax(-1).double()),
    "softmax": (deept.softmax, lambda x: x.softmax(-1)),
    "log_softmax": (deept.log_softmax, lambda x: x.log_softmax(-1)),
    "product": (lambda z: deept.product(z, z, "fast"), torch.square),
    "dot_product": (lambda z: deept.dot_product(z, z), lambda x: x @ x.mT),
    "einsum": (lambda z: deept.einsum("bij,kj->bk", z, W), lambda x: torch.einsum("bij,kj->bk", x, W)),
    "concatenate": (lambda z: deept.concatenate([z, X], 1), lambda x: torch.cat([x, X], 1)),
    "linear": (lambda z: deept.linear(z, W, B), lambda x: F.linear(x, W, B)),
    "activate_then_linear": (lambda z: deept.activate_then_linear(z, "gelu", W), lambda x: F.gelu(x) @ W.T),
    "layer_norm": (lambda z: deept.layer_norm(z, W[0], W[1]), lambda x: F.layer_norm(x, [4], W[0], W[1])),
    "attend": (
        lambda z: deept.attend(z[0], z[1], z[0], mask=MASK),
        lambda x: F.scaled_dot_product_attention(x[0], x[1], x[0], MASK),
    ),
    "split_heads": (lambda z: deept.split_heads(z[0], 2), lambda x: x[0].view(4, 2, 2).transpose(0, 1)),
    "merge_heads": (deept.merge_heads, lambda x: x.transpose(0, 1).flatten(1)),
    "mean_pool": (lambda z: deept.mean_pool(z[0], MASK[1]), lambda x: x[0, :2].mean(0)),
    "equilibrium": (lambda z: deept.equilibrium(z[0, 0], -np.eye(12), W), lambda x: F.relu(W @ x[0, 0]) / 2),
    "convolution": (
        lambda z: deept.convolution(z, FILTERS, stride=2, padding=1),
        lambda x: F.conv2d(x, FILTERS, None, 2, 1),
    ),
    "transposed_convolution": (
        lambda z: deept.transposed_convolution(z, FILTERS, stride=(2, 1)),
        lambda x: F.conv_transpose2d(x, FILTERS, None, (2, 1)),
    ),
    "max_pool": (lambda z: deept.max_pool(z, 2), lambda x: F.max_pool2d(x, 2)),
    "average_pool": (lambda z: deept.average_pool(z, 3, 1, 1), lambda x: F.avg_pool2d(x, 3, 1, 1)),
    "batch_norm": (
        lambda z: deept.batch_norm(z, B[:2], B[2:4] ** 2, B[4:6], B[6:8]),
        lambda x: F.batch_norm(x[None], B[:2], B[2:4] ** 2, B[4:6], B[6:8]),
    ),
    "resize": (lambda z: deept.resize(z, (2, 6, 6), "linear"), lambda x: F.interpolate(x[None], 6, mode="bilinear")),
    "patches": (lambda z: deept.patches(z, 2), lambda x: F.unfold(x, 2, stride=2).T),
    "add_noise": (lambda z: deept.add_noise(z, 1e-6), lambda x: x + 1e-6),
    "reduce_symbols": (lambda z: deept.reduce_symbols(deept.tanh(z), 0), torch.tanh),
}
RADIUS = 1e-4


@pytest.mark.parametrize("name", CASES)
def test_a_transformer_is_sound_and_tight(name):
    ours, theirs = CASES[name]
    lower, upper = (end.ravel() for end in ours(Zonotope.ball(X, RADIUS, "inf")).bounds())
    reached = np.array([theirs(X + RADIUS * torch.randn_like(X).sign()).flatten().numpy() for _ in range(200)])
    assert (lower - 1e-12 <= reached).all() and (reached <= upper + 1e-12).all()
    assert (upper - lower).sum() <= 3 * np.ptp(reached, axis=0).sum() + 1e-9


def test_every_function_is_tested_documented_and_in_the_stub():
    core = {name for name in deept.__all__ if name in dir(deept._core)} - {"Zonotope", "verify", "lipschitz"}
    assert core - CASES.keys() == {"lower_margin"}
    assert [name for name in deept.__all__ if not getattr(deept, name).__doc__] == []
    stub = ast.parse(Path(deept.__file__).with_name("_core.pyi").read_text())
    declared = {getattr(item, "name", "version") for item in stub.body}
    assert declared == {name for name in dir(deept._core) if not name.startswith("__")}


def test_regions_have_their_dual_norms_and_share_their_symbols():
    for norm, reach in ((1, 4), (2, 5), ("inf", 7)):
        z = Zonotope.ball([0, 0], 1, norm)
        assert np.allclose((z @ np.array([[3], [4]])).bounds(), [[-reach], [reach]])
        assert np.allclose((z - z).bounds(), 0)
    assert np.allclose(Zonotope.ball(np.zeros((3, 2)), [1, 2], rows=[0, 2]).bounds()[1], [[1, 2], [0, 0], [1, 2]])
    assert deept.lower_margin(Zonotope.box([3, 0], [4, 1]), 0) == pytest.approx(2)
    with pytest.raises(ValueError, match="broadcast"):
        Zonotope.point([1, 2]) + np.ones(3)


def test_a_relaxation_of_ones_own():
    def square(lower, upper):
        gap = (upper - lower) ** 2 / 8
        return lower + upper, -lower * upper - gap, gap

    x = Zonotope.box([1], [3])
    assert np.allclose((deept.elementwise(x, square, "mine") - 4 * x).bounds(), [[-4], [-3]])
    assert deept.elementwise(x, square, "mine").explain()["mine"] == pytest.approx(0.5)
    with pytest.raises(ValueError, match="negative radius"):
        deept.elementwise(x, lambda lower, upper: (0, 0, -1))

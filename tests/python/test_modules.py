"""Unmodified modules, against PyTorch itself."""

import types

import deept
import numpy as np
import pytest
import torch
import transformers
from torch import nn


class Head(nn.Module):
    """Classifies the last step of what a sequence model gives."""

    def __init__(self, body, width):
        super().__init__()
        self.body, self.classify = body, nn.Linear(width, 3)

    def forward(self, x):
        states = self.body(x)
        return self.classify((states[0] if isinstance(states, tuple) else states)[:, -1])


def encoder(norm_first):
    layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True, norm_first=norm_first)
    return Head(nn.TransformerEncoder(layer, 2, enable_nested_tensor=False), 8), torch.randn(1, 4, 8)


def resnet():
    config = transformers.ResNetConfig(
        embedding_size=4, hidden_sizes=[4, 8], depths=[1, 1], layer_type="basic", num_labels=3
    )
    return transformers.ResNetForImageClassification(config), torch.rand(1, 3, 16, 16)


SMALL = {
    "hidden_size": 8,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 16,
    "initializer_range": 0.3,
}
OF_NUMBERS = {
    "post-norm": lambda: encoder(False),
    "pre-norm": lambda: encoder(True),
    "resnet": resnet,
    "lstm": lambda: (Head(nn.LSTM(3, 6, batch_first=True), 6), torch.randn(1, 5, 3)),
    "regressor": lambda: (
        nn.Sequential(nn.Linear(5, 9), nn.BatchNorm1d(9), nn.SiLU(), nn.Dropout(), nn.Linear(9, 1)),
        torch.randn(1, 5),
    ),
    "vit": lambda: (
        transformers.ViTForImageClassification(transformers.ViTConfig(image_size=8, patch_size=4, **SMALL)),
        torch.rand(1, 3, 8, 8),
    ),
}
OF_TOKENS = {
    "bert": lambda: transformers.BertForSequenceClassification(transformers.BertConfig(vocab_size=20, **SMALL)),
    "roberta": lambda: transformers.RobertaForSequenceClassification(
        transformers.RobertaConfig(vocab_size=20, **SMALL)
    ),
    "gpt2": lambda: transformers.GPT2LMHeadModel(
        transformers.GPT2Config(vocab_size=20, n_embd=8, n_layer=2, n_head=2, initializer_range=0.3)
    ),
    "llama": lambda: transformers.LlamaForCausalLM(
        transformers.LlamaConfig(vocab_size=20, num_key_value_heads=1, **SMALL)
    ),
}


def outputs_of(module, *arguments, **named):
    outputs = module(*arguments, **named)
    return getattr(outputs, "logits", outputs)


def check_range(lower, upper, outputs_at, x, radius):
    """The bounds hold the corners that PyTorch's gradients point to, and are not much wider."""
    slopes = torch.autograd.functional.jacobian(lambda t: outputs_at(t).flatten(), x).sign()
    least, most = (
        np.array([outputs_at(x + way * radius * slope).flatten()[k].item() for k, slope in enumerate(slopes)])
        for way in (-1, 1)
    )
    assert (lower.ravel() <= least + 1e-5).all() and (most <= upper.ravel() + 1e-5).all()
    assert (upper - lower).sum() < 2 * (most - least).sum()


@pytest.mark.parametrize("name", OF_NUMBERS)
def test_bounds_on_real_numbers_hold_what_pytorch_reaches(name):
    module, x = OF_NUMBERS[name]()
    model = deept.load(module.eval(), x)
    lower, upper = deept.bounds(model, x, norm="inf", radius=0.001)
    assert lower.shape == outputs_of(module, x).shape
    check_range(lower, upper, lambda t: outputs_of(module, t), x, 0.001)
    broken = deept.attack(model, x, norm=2, within=0.01).witness
    moved = outputs_of(module, torch.tensor(broken.input).float()) - outputs_of(module, x)
    assert moved.abs().max() > 0.01 - 1e-5
    assert deept.certify(model, x, norm=2, radius=broken.distance, within=0.01).verdict == "unknown"


@pytest.mark.parametrize("name", OF_TOKENS)
def test_bounds_around_a_token_hold_what_pytorch_reaches(name):
    module = OF_TOKENS[name]().eval()
    x = {"input_ids": torch.tensor([[5, 9, 3, 7, 1]]), "attention_mask": torch.tensor([[1, 1, 1, 1, 0]])}
    model = deept.load(module, x)

    def logits_with(shift):
        shifts = torch.zeros(1, 5, 8).index_add(1, torch.tensor([2]), shift.view(1, 1, 8))
        with module.get_input_embeddings().register_forward_hook(lambda _, __, vectors: vectors + shifts):
            logits = module(**x).logits
        return logits[:, 3] if logits.dim() == 3 else logits

    check_range(*deept.bounds(model, x, norm="inf", radius=0.0005, position=2), logits_with, torch.zeros(8), 0.0005)
    found = deept.radius(model, x, norm=2, position=2, tolerance=0.1, narrowings=0)
    assert found.prediction == logits_with(torch.zeros(8)).argmax() and found.radius > 0


class Odd(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


@pytest.mark.parametrize(
    ("inner", "message"),
    [
        (Odd(lambda x: x if x.sum() > 0 else -x), "control flow depends on the input"),
        (Odd(lambda x: x.sort().values), "operator 'TopK'"),
        (Odd(torch.special.i0), "i0"),
    ],
)
def test_a_refusal_names_the_submodule(inner, message):
    with pytest.raises(deept.ModelError, match=rf"Sequential\.1 \(Odd\).*{message}"):
        deept.load(nn.Sequential(nn.Linear(2, 2), inner).eval(), torch.zeros(1, 2))


def test_training_mode_is_refused():
    module = nn.Sequential(nn.Linear(2, 2), nn.Dropout()).eval()
    module[1].train()
    with pytest.raises(deept.ModelError, match=r"Sequential\.1 \(Dropout\) is in training mode"):
        deept.certify(module, torch.zeros(1, 2), norm=2, radius=0.1)


def test_a_module_that_exports_as_another_is_refused():
    with pytest.raises(deept.ModelError, match="differ from the module's by 1"):
        deept.load(Odd(lambda x: x + int(torch.compiler.is_compiling())).eval(), torch.zeros(1, 2))


def test_inputs_and_outputs_go_by_name():
    class Two(nn.Module):
        def forward(self, a, b, factor):
            return {"sum": a + factor * b, "product": a * b}

    x = {"a": torch.ones(1, 2), "b": np.zeros((1, 2)), "factor": 3}
    lower, upper = deept.bounds(Two().eval(), x, norm="inf", radius=1, features="b", output_name="sum")
    assert np.allclose([lower, upper], [[[-2, -2]], [[4, 4]]])


def test_a_loaded_module_follows_its_weights_and_the_type_of_a_mask():
    class Masked(nn.Linear):
        def forward(self, x, mask):
            return super().forward(x.masked_fill(mask, 0) if mask.dtype == torch.bool else x + mask)

    module, x = Masked(2, 2).eval(), torch.ones(1, 2)
    model = deept.load(module, (x, x))
    module.weight.data += 1
    for mask in (x, x > 0):
        assert np.allclose(deept.predict(model, (x, mask)).logits, module(x, mask).tolist())
    with pytest.raises(ValueError, match="two arguments as a dict"):
        deept.bounds(model, [(x, x)], norm=2, radius=1)


def test_time_may_come_before_the_batch():
    module, x = nn.LSTM(1, 2).eval(), torch.randn(3, 1, 1)
    lower, _ = deept.bounds(module, [(x, torch.zeros(3))], norm=2, radius=0, output_name="0")
    assert np.allclose(lower, module(x)[0].tolist(), atol=1e-6)


@pytest.mark.parametrize("kind", [float, torch.tensor])
def test_a_loaded_module_follows_its_plain_attributes(kind):
    class Scaled(nn.Module):
        def forward(self, x):
            return x * self.factor

    module, x = Scaled().eval(), torch.ones(1, 2)
    module.factor = kind(2.0)
    model = deept.load(module, x)
    assert np.allclose(deept.bounds(model, x, norm="inf", radius=1)[1], 4)
    module.factor = kind(3.0)
    assert np.allclose(deept.bounds(model, x, norm="inf", radius=1)[1], 6)


class Settable(nn.Linear):
    """Nothing that it holds shows at 0, but for `outside`, which it does not hold."""

    def __init__(self, outside):
        super().__init__(2, 2, bias=False)
        self.weight.data = torch.tensor([[1.0, 0], [0, 2]])
        self.factors, self.config, self.outside = [1.0], types.SimpleNamespace(factor=1.0), lambda: outside[0]

    def forward(self, x):
        return super().forward(x) * self.factors[0] * self.config.factor + self.outside()


@pytest.mark.parametrize(
    "change",
    [
        lambda module, _: module.factors.insert(0, 3.0),
        lambda module, _: setattr(module.config, "factor", 3.0),
        lambda module, _: module.register_forward_hook(lambda _, x, y: 3 * y),
        lambda module, _: module.weight.data.copy_(module.weight.data.flip(0)),
        lambda _, outside: outside.insert(0, 3.0),
    ],
)
def test_a_loaded_module_follows_any_change(change):
    outside, x = [0.0], torch.ones(1, 2)
    module = Settable(outside).eval()
    model = deept.load(module, 0 * x)
    change(module, outside)
    assert np.allclose(deept.predict(model, x).logits, module(x).tolist())


def test_an_unchanged_module_is_exported_once(monkeypatch):
    x = torch.ones(1, 2)
    model = deept.load(Settable([0.0]).eval(), x)
    monkeypatch.delattr(torch.export, "export")
    assert deept.predict(model, x).logits == [1, 2]


def test_each_output_is_compared_with_the_module():
    model = deept.load(
        Odd(lambda x: {"a": 2 * x, "b": x + int(torch.compiler.is_compiling())}).eval(), torch.ones(1, 2)
    )
    with pytest.raises(deept.ModelError, match="b differ from the module's by 1"):
        deept.bounds(model, torch.ones(1, 2), norm=2, radius=0, output_name="b")

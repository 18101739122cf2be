"""Tiny random networks, as PyTorch's two exporters write them."""

import io

import onnx
import torch
import transformers
from torch import nn

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "fun", "dull", "fine", "film", ".", "##s"]
SIZES = {"hidden_size": 8, "num_attention_heads": 2, "num_hidden_layers": 2, "intermediate_size": 6, "num_labels": 3}
IDS = torch.tensor([[2, 5, 6, 9, 3]])


class Logits(nn.Module):
    def __init__(self, model, names):
        super().__init__()
        self.model, self.names = model, names

    def forward(self, first, second=None, third=None):
        return self.model(**dict(zip(self.names, (first, second, third)))).logits


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.block = nn.Sequential(nn.Conv2d(4, 4, 3, padding=1, groups=2, bias=False), nn.BatchNorm2d(4), nn.ReLU6())

    def forward(self, x):
        return x + self.block(x)


class View(nn.Module):
    def forward(self, x):
        return x.view(x.size(0), -1)


class Encoder(nn.Module):
    """PyTorch's own layer, under a causal mask, and mean pooling."""

    def __init__(self):
        super().__init__()
        self.layer = nn.TransformerEncoderLayer(8, 2, 6, activation="gelu", batch_first=True, norm_first=True)
        self.head = nn.Linear(8, 3)
        self.register_buffer("mask", nn.Transformer.generate_square_subsequent_mask(4))

    def forward(self, x):
        return self.head(self.layer(x, self.mask).mean(1))


def mlp():
    layers = [nn.Flatten(), nn.Linear(6, 5), nn.BatchNorm1d(5), nn.ReLU(), nn.Dropout(), nn.Linear(5, 5)]
    layers += [nn.LeakyReLU(), nn.Linear(5, 5), nn.Tanh(), nn.Linear(5, 3), nn.LogSoftmax(1)]
    return nn.Sequential(*layers), {"x": torch.rand(1, 2, 3)}


def gated():
    layers = [nn.Linear(6, 5), nn.GELU("tanh"), nn.Linear(5, 5), nn.SiLU(), nn.LayerNorm(5), nn.Linear(5, 5), nn.GELU()]
    return nn.Sequential(*layers, nn.Linear(5, 3), nn.Softmax(1)), {"x": torch.rand(1, 6)}


def cnn():
    layers = [nn.Conv2d(3, 4, 3, padding=1), nn.ReLU(), nn.BatchNorm2d(4), nn.MaxPool2d(3, 2, 1), Residual()]
    layers += [nn.AvgPool2d(2, 1, 1), nn.Conv2d(4, 5, 2, stride=2), nn.AdaptiveAvgPool2d(1), View(), nn.Linear(5, 3)]
    return nn.Sequential(*layers), {"x": torch.rand(1, 3, 8, 8)}


def encoder():
    return Encoder(), {"x": torch.rand(1, 4, 8)}


def text(model, ids, mask, *names):
    inputs = {"input_ids": ids, "attention_mask": mask, **{name: torch.zeros_like(ids) for name in names}}
    return Logits(model, list(inputs)), inputs


def bert(attention="sdpa", padding=0):
    config = transformers.BertConfig(
        vocab_size=len(WORDS), max_position_embeddings=12, attn_implementation=attention, **SIZES
    )
    ids = nn.functional.pad(IDS, (0, padding))
    return text(transformers.BertForSequenceClassification(config), ids, (ids > 0).long(), "token_type_ids")


def distilbert():
    config = transformers.DistilBertConfig(
        vocab_size=len(WORDS), max_position_embeddings=12, dim=8, n_heads=2, n_layers=2, hidden_dim=6, num_labels=3
    )
    return text(transformers.DistilBertForSequenceClassification(config), IDS, torch.ones_like(IDS))


def vit(attention="sdpa"):
    config = transformers.ViTConfig(image_size=4, patch_size=2, attn_implementation=attention, **SIZES)
    model = transformers.ViTForImageClassification(config)
    return Logits(model, ["pixel_values"]), {"pixel_values": torch.rand(1, 3, 4, 4)}


# Each network, how many attentions, norms and gated activations must be recognised in it, and the opsets for the
# TorchScript exporter and for the one on torch.export.
NETWORKS = {
    "mlp": (mlp, (0, 0, 0), [8, 13], [18]),
    "gated": (gated, (0, 1, 3), [9, 17, 20], [18, 23]),
    "cnn": (cnn, (0, 0, 0), [8, 11, 20], [18]),
    "encoder": (encoder, (1, 2, 1), [14], [18, 23]),
    "bert": (bert, (2, 5, 2), [14, 20], [18, 23]),
    "bert_eager": (lambda: bert("eager"), (2, 5, 2), [11], [20]),
    "bert_padded": (lambda: bert(padding=2), (2, 5, 2), [17], [18, 23]),
    "distilbert": (distilbert, (2, 5, 2), [14], [20]),
    "vit": (vit, (2, 5, 2), [14], [18, 23]),
    "vit_eager": (lambda: vit("eager"), (2, 5, 2), [9, 13], [20]),
}


def randomised(model):
    for name, tensor in model.state_dict().items():
        if tensor.is_floating_point() and not name.endswith("mask"):
            is_gain = tensor.dim() == 1 and name.endswith(("weight", "running_var"))
            tensor.copy_(torch.randint(-8, 9, tensor.shape) / 16 + is_gain)
    return model.eval()


def exported(model, inputs, opset, dynamo, has_open_length):
    options = {"input_names": list(inputs), "output_names": ["logits"], "opset_version": opset}
    if dynamo:
        if has_open_length:
            options["dynamic_shapes"] = [{1: torch.export.Dim.AUTO} for _ in inputs]
        return torch.onnx.export(model, tuple(inputs.values()), verbose=False, **options).model_proto
    axes = {0: "batch", 1: "tokens"} if has_open_length else {0: "batch"}
    stream = io.BytesIO()
    axes = dict.fromkeys(inputs, axes) if opset > 8 else None
    torch.onnx.export(model, tuple(inputs.values()), stream, dynamo=False, dynamic_axes=axes, **options)
    return onnx.load_from_string(stream.getvalue())


def cases():
    for name, (build, fused, old_opsets, new_opsets) in NETWORKS.items():
        torch.manual_seed(1)
        model, inputs = build()
        randomised(model)
        for dynamo, opsets in ((False, old_opsets), (True, new_opsets)):
            for opset in opsets:
                proto = exported(model, inputs, opset, dynamo, "input_ids" in inputs and "padded" not in name)
                feeds = {key: value.numpy() for key, value in inputs.items()}
                yield f"{name}-{'export' if dynamo else 'script'}-{opset}", proto, feeds, fused

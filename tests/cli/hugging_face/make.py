"""Saves tiny random classifiers with Hugging Face's library, and records what it makes of some inputs.

pip install torch transformers pillow && python tests/cli/hugging_face/make.py
"""

import json
from pathlib import Path

import torch
import transformers as hf

HERE = Path(__file__).parent
WORDS = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    "[MASK]",
    "a",
    "A",
    "fun",
    "Fun",
    "film",
    "cafe",
    "café",
    "Café",
    "un",
    "##fun",
    "##s",
    "'",
    "!",
    "中",
]
TEXTS = [["A Fun film!"], ["Café's unfuns 中文 [MASK]"], ["a fun film", "Fun café"]]
SIZES = {"hidden_size": 4, "intermediate_size": 6, "num_hidden_layers": 2, "num_attention_heads": 2}
TEXT = {"vocab_size": len(WORDS), "max_position_embeddings": 16}


def saved(name, model, **options):
    with torch.no_grad():
        for weights in model.parameters():
            weights.normal_(std=0.7)
    model.save_pretrained(HERE / name, **options)
    return type(model).from_pretrained(HERE / name).double()


def text_cases(name, model, tokenizer_class, casing, **options):
    model = saved(name, model, **options)
    tokenizer_class(vocab={word: i for i, word in enumerate(WORDS)}, **casing).save_pretrained(HERE / name)
    tokenizer = hf.AutoTokenizer.from_pretrained(HERE / name)
    inputs = [tokenizer(*texts, return_tensors="pt") for texts in TEXTS]
    return [
        {"texts": texts, "tokens": encoded.tokens(), "logits": model(**encoded).logits[0].tolist()}
        for texts, encoded in zip(TEXTS, inputs)
    ]


def image_cases(name):
    config = hf.ViTConfig(**SIZES, image_size=[4, 6], patch_size=2, hidden_act="silu", num_labels=3)
    model = saved(name, hf.ViTForImageClassification(config))
    size, mean, std = {"height": 4, "width": 6}, [0.25, 0.5, 0.75], [0.5, 0.25, 1.0]
    processor = hf.ViTImageProcessorPil(size=size, image_mean=mean, image_std=std)
    processor.save_pretrained(HERE / name)
    image = torch.randint(256, (3, 4, 6), dtype=torch.uint8)
    logits = model(processor(image.numpy(), return_tensors="pt").pixel_values.double()).logits
    return [{"pixels": image.flatten().tolist(), "logits": logits[0].tolist()}]


torch.manual_seed(0)
bert = hf.BertForSequenceClassification(hf.BertConfig(**SIZES, **TEXT, hidden_act="gelu_new", num_labels=3))
distilbert = hf.DistilBertForSequenceClassification(
    hf.DistilBertConfig(dim=4, hidden_dim=6, n_layers=2, n_heads=2, **TEXT)
)
cases = {
    "bert": text_cases("bert", bert, hf.BertTokenizer, {"do_lower_case": False}, max_shard_size=1000),
    "distilbert": text_cases("distilbert", distilbert, hf.DistilBertTokenizer, {}),
    "vit": image_cases("vit"),
}
(HERE / "expected.json").write_text(json.dumps(cases) + "\n")

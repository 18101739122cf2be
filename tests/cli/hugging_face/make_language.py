"""Saves a tiny random model for each architecture and head, and byte-level tokenizers, and records their answers.

pip install torch transformers && python tests/cli/hugging_face/make_language.py
"""

import json
from pathlib import Path

import torch
import transformers as hf
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, trainers
from tokenizers import pre_tokenizers as pre
from tokenizers import processors as post
from transformers.convert_slow_tokenizer import bytes_to_unicode
from transformers.models.qwen2.tokenization_qwen2 import PRETOKENIZE_REGEX as QWEN2

HERE = Path(__file__).parent / "language"
TEXTS = [
    ["a fun film"],
    ["a fun film", "the fun"],
    [" It's  fun,   isn't it?\n\n\tWE'LL see \r\n"],
    ["in 1984  12345 or \u0663\u00bd, x2"],
    ["caf\u00e9 cafe\u0301 \u4e2d\u6587 \U0001f600\U0001f44d\U0001f3fd"],
    ["a \u00a0\u180e\u2003\u0085 b\u180e\u180e c"],
    ["<s>a  <mask> fun</s><pad x <b>  film<b><b>old filmy"],
    ["aaaaaaa the theme's"],
]
VOCABULARY = 380
LOGIT_STEP = 37  # of a vocabulary's logits, only these are recorded
IDS = [0, 17, 260, 5, 301, 17, 2]
BYTES = {letter: byte for byte, letter in bytes_to_unicode().items()}


def text_of(token):
    """As deept shows it."""
    data = bytes(BYTES[letter] for letter in token) if set(token) <= set(BYTES) else token.encode()
    try:
        return data.decode()
    except UnicodeDecodeError:
        return "".join(chr(byte) if byte < 128 else f"\\x{byte:02X}" for byte in data)


def tokenizers():
    """Each starts from the first, and has the same vocabulary and merges."""
    first = Tokenizer(models.BPE())
    first.pre_tokenizer = pre.ByteLevel(add_prefix_space=False, use_regex=False)  # so that merges span any wrong cut
    special = ["<s>", "<pad>", "</s>", AddedToken("<mask>", lstrip=True)]
    trainer = trainers.BpeTrainer(vocab_size=VOCABULARY - 8, special_tokens=special, initial_alphabet=list(BYTES))
    first.train_from_iterator([text for texts in TEXTS for text in texts], trainer)
    first.pre_tokenizer = pre.ByteLevel(add_prefix_space=False)

    def changed(*added, **parts):
        other = Tokenizer.from_str(first.to_str())
        other.add_tokens(list(added))
        for name, part in parts.items():
            setattr(other, name, part)
        return other

    def split_by(expression):
        return pre.Sequence([pre.Split(Regex(expression), "isolated"), pre.ByteLevel(False, use_regex=False)])

    start = post.TemplateProcessing("<s> $A", "<s> $A <s>:1 $B:1", [("<s>", 0)])
    llama3 = changed(pre_tokenizer=split_by(QWEN2.replace(r"|\p{N}|", r"|\p{N}{1,3}|")))
    llama3.post_processor = post.Sequence([post.ByteLevel(), start])
    llama3.model.ignore_merges = True
    added = [AddedToken("<b>", rstrip=True, normalized=False), "<b>old", "lmy", AddedToken("my", normalized=False)]
    return {
        "gpt2": first,
        "roberta": changed(post_processor=post.RobertaProcessing(("</s>", 2), ("<s>", 0))),
        "digits": changed(pre_tokenizer=pre.Sequence([pre.Digits(True), pre.ByteLevel(False)])),
        "spaced": changed(*added, pre_tokenizer=pre.Sequence([pre.Digits(False), pre.ByteLevel(True)])),
        "llama3": llama3,
        "qwen2": changed(normalizer=normalizers.NFC(), pre_tokenizer=split_by(QWEN2)),
    }


def tokenizer_case(tokenizer):
    saved = json.loads(tokenizer.to_str())
    model = saved.pop("model")
    changes = [[f"tokenizer.json/{key}", value] for key, value in saved.items()]
    changes.append(["tokenizer.json/model/ignore_merges", model["ignore_merges"]])
    tokens = [[text_of(tokenizer.id_to_token(k)) for k in tokenizer.encode(*texts).ids] for texts in TEXTS]
    return {"changes": changes, "tokens": tokens}


def model_case(name, model_class, read=None, **settings):
    config = model_class.config_class(vocab_size=VOCABULARY, **settings)
    model = model_class(config)
    with torch.no_grad():
        for weights in model.parameters():
            weights.normal_(std=0.6)
    model.bfloat16().save_pretrained(HERE / name)
    (HERE / name / "generation_config.json").unlink(missing_ok=True)
    logits = model_class.from_pretrained(HERE / name, dtype=torch.float64)(torch.tensor([IDS])).logits[0]
    logits = logits[-1 if read is None else read] if logits.dim() > 1 else logits
    step = LOGIT_STEP if len(logits) == VOCABULARY else 1
    return {"name": name, "read": read, "step": step, "logits": logits[::step].tolist()}


def model_cases():
    sizes = {"hidden_size": 4, "intermediate_size": 6, "num_hidden_layers": 2, "num_attention_heads": 2}
    bert = sizes | {"max_position_embeddings": 16}
    distilbert = {"dim": 4, "hidden_dim": 6, "n_layers": 1, "n_heads": 2, "max_position_embeddings": 16}
    roberta = bert | {"type_vocab_size": 1, "layer_norm_eps": 1e-5}
    gpt2 = {"n_embd": 4, "n_layer": 2, "n_head": 2, "n_positions": 64, "bos_token_id": 0, "eos_token_id": 2}
    llama = sizes | {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 6}
    llama3 = {"rope_type": "llama3", "rope_theta": 50.0, "factor": 8.0, "low_freq_factor": 1.0}
    llama3 |= {"high_freq_factor": 4.0, "original_max_position_embeddings": 48}
    biased = llama | {"attention_bias": True, "mlp_bias": True, "pad_token_id": 1}
    linear = {"rope_type": "linear", "rope_theta": 100.0, "factor": 2.0}
    return [
        model_case("bert-score", hf.BertForSequenceClassification, **bert, num_labels=1, problem_type="regression"),
        model_case("bert-token", hf.BertForTokenClassification, 2, **bert, num_labels=3),
        model_case("bert-masked", hf.BertForMaskedLM, 3, **bert, hidden_act="relu", tie_word_embeddings=False),
        model_case("distilbert-masked", hf.DistilBertForMaskedLM, 1, **distilbert),
        model_case("roberta-masked", hf.RobertaForMaskedLM, 4, **roberta, hidden_act="relu"),
        model_case("xlm-roberta-sequence", hf.XLMRobertaForSequenceClassification, **roberta),
        model_case("gpt2", hf.GPT2LMHeadModel, **gpt2),
        model_case("gpt2-token", hf.GPT2ForTokenClassification, 3, **gpt2, n_inner=5),
        model_case("llama", hf.LlamaForCausalLM, **llama, rope_parameters=llama3, tie_word_embeddings=True),
        model_case("llama-sequence", hf.LlamaForSequenceClassification, **biased, rope_parameters=linear),
        model_case("mistral-token", hf.MistralForTokenClassification, 5, **llama, sliding_window=len(IDS)),
        model_case("qwen2", hf.Qwen2ForCausalLM, 4, **sizes | {"hidden_size": 8}, num_key_value_heads=1),
    ]


torch.manual_seed(0)
cases = model_cases()
each = tokenizers()
each["gpt2"].save(str(HERE / "tokenizer.json"), pretty=False)
recorded = {name: tokenizer_case(tokenizer) for name, tokenizer in each.items()}
(HERE / "expected.json").write_text(
    json.dumps({"ids": IDS, "models": cases, "texts": TEXTS, "tokenizers": recorded}) + "\n"
)

"""Changes one setting at a time in the folders of make.py, and records what Hugging Face's library makes of each.

pip install torch torchvision transformers pillow && python tests/cli/hugging_face/make_variants.py

A variant is a start, a change, and perhaps the setting that deept must name as it refuses the folder. Otherwise deept
must agree with the library, and a folder that the library cannot run is left out.
"""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import torch
import transformers as hf
from patches import apply
from PIL import Image

HERE = Path(__file__).parent
CONFIG, SETTINGS, SAVED = "config.json", "tokenizer_config.json", "tokenizer.json"
MAP, ADDED, VOCAB = "special_tokens_map.json", "added_tokens.json", "vocab.txt"
IMAGE, NESTED = "preprocessor_config.json", "processor_config.json/image_processor"
CLASS, LIST = f"{SETTINGS}/tokenizer_class", f"{SETTINGS}/added_tokens_decoder"
ROLES = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep", "mask")}
TEXTS = [["Café's unfuns 中文!"], ["a fun", "Fun film"], ["a[MASK] [mask]"], ["[PAD] [UNK]"], ["[CLS]a [SEP]"]]


def read(*path):
    return json.loads(HERE.joinpath(*path).read_bytes())


WORDS = list(read("bert", SAVED)["model"]["vocab"])
PIXELS = np.array(read("expected.json")["vit"][0]["pixels"], np.uint8).reshape(3, 4, 6)
SIZE = {"height": 4, "width": 6}
FROM_VOCAB = [[SAVED], [VOCAB, "\n".join(WORDS) + "\n"]]
NO_ROLES = [[f"{SETTINGS}/{role}"] for role in ROLES]
NOT_ADDED = [[f"{SAVED}/added_tokens", []]]
GENERIC = [[CLASS, "TokenizersBackend"]]
STARTS = {
    "bert": ["bert", []],
    "distilbert": ["distilbert", []],
    "vocab": ["bert", FROM_VOCAB],
    "bare vocab": ["bert", [*FROM_VOCAB, [SETTINGS]]],
    "no class": ["bert", [[CLASS]]],
    "not added": ["bert", NOT_ADDED],
    "generic": ["bert", GENERIC],
    "generic, not added": ["bert", GENERIC + NOT_ADDED],
    "generic, no roles": ["bert", GENERIC + NO_ROLES],
    "generic, bare": ["bert", GENERIC + NOT_ADDED + NO_ROLES],
    "vit": ["vit", []],
    "bare vit": ["vit", [[IMAGE, {"size": SIZE}]]],
    "uncropped": ["vit", [[IMAGE, {"do_resize": False, "do_center_crop": False}]]],
    "cropped": ["vit", [[IMAGE, {"size": {"shortest_edge": 4}, "crop_size": SIZE}]]],
    "deit": ["vit", [[IMAGE, {"image_processor_type": "DeiTImageProcessor", "size": SIZE, "crop_size": SIZE}]]],
    "clip": ["vit", [[IMAGE, {"image_processor_type": "CLIPImageProcessor", "size": 4, "crop_size": SIZE}]]],
    "nested": ["vit", [[NESTED, read("vit", IMAGE) | {"image_mean": [0.1, 0.2, 0.3]}]]],
}


def without_each(start, place, keys, refused=()):
    """Each key removed, and each set to null."""
    for key in keys:
        for value in ([], [None]):
            yield start, [f"{place}/{key}", *value], key if key in refused else None


def each(start, place, values, refusal=None):
    return [(start, [place, value], refusal) for value in values]


def token(content, **flags):
    return {"content": content, "normalized": False, "special": True} | flags


def config_variants():
    for name in ("bert", "distilbert", "vit"):
        yield from without_each(name, CONFIG, read(name, CONFIG), ["model_type"])
        key = f"{CONFIG}/{'activation' if name == 'distilbert' else 'hidden_act'}"
        yield from each(name, key, ["gelu", "gelu_new", "relu", "tanh"])
        yield from each(name, key, ["quick_gelu"], key.split("/")[1])
        yield from each(name, f"{CONFIG}/dtype", ["float64"])
        yield from each(name, f"{CONFIG}/dtype", ["float16", "bfloat16"], "dtype")
        for key, value in [("is_causal", None), ("_attn_implementation", "eager"), ("chunk_size_feed_forward", 1)]:
            yield name, [f"{CONFIG}/{key}", value], None
    others = ["gelu_python", "gelu_pytorch_tanh", "gelu_accurate", "gelu_python_tanh", "sigmoid", "silu", "swish"]
    yield from each("bert", f"{CONFIG}/hidden_act", others)
    for name in ("bert", "vit"):
        yield name, [f"{CONFIG}/layer_norm_eps", 0.1], None
        yield from each(name, f"{CONFIG}/num_attention_heads", [1, 4])
    yield "bert", [f"{CONFIG}/pad_token_id", 5], None
    yield "bert", [f"{CONFIG}/num_hidden_layers", 1], "config.json describes"
    yield "vit", [f"{CONFIG}/qkv_bias", False], "config.json describes"
    yield "bert", [f"{CONFIG}/is_decoder", True], "is_decoder"
    yield "bert", ["adapter_config.json", {"peft_type": "LORA"}], "adapter_config.json"
    yield "distilbert", [f"{CONFIG}/sinusoidal_pos_embds", True], None
    yield "distilbert", [f"{CONFIG}/hidden_act", "relu"], None


def class_variants():
    own = ["Bert", "DistilBert", "Electra", "MobileBert", "SqueezeBert"]
    names = [f"{name}Tokenizer{ending}" for name in own for ending in ("", "Fast")]
    generic = ["TokenizersBackend", "PreTrainedTokenizerFast"]
    in_config = f"{CONFIG}/tokenizer_class"
    for start, place in [("bert", CLASS), ("distilbert", CLASS), ("no class", in_config)]:
        yield from each(start, place, names + generic)
        yield from each(
            start, place, ["BertJapaneseTokenizer", "RobertaTokenizer", "MPNetTokenizer"], "tokenizer_class"
        )
    yield from each("bare vocab", in_config, names[:4])
    yield from each("bert", in_config, ["DistilBertTokenizer", "TokenizersBackend", "RobertaTokenizer"])
    yield "generic", [in_config, "BertTokenizer"], None
    typed, untyped = ["input_ids", "token_type_ids", "attention_mask"], ["input_ids", "attention_mask"]
    for start in ("bert", "distilbert", "vocab", "generic"):
        yield from each(start, f"{SETTINGS}/model_input_names", [typed, typed[:2], untyped, untyped[:1]])
    yield "bert", [f"{SETTINGS}/model_input_names", "token_type_ids"], "model_input_names"
    yield "vocab", [f"{MAP}/model_input_names", untyped], "model_input_names"


def tokenizer_variants():
    keys = read("bert", SETTINGS)
    for start in ("bert", "vocab", "not added"):
        yield from without_each(start, SETTINGS, [key for key in keys if key not in ("do_lower_case", *ROLES)])
        for role in ROLES:
            yield start, [f"{SETTINGS}/{role}"], None
            yield start, [f"{SETTINGS}/{role}", None], None if role in ("pad_token", "mask_token") else role
    for start in ("distilbert", "generic", "generic, not added"):
        yield from without_each(start, SETTINGS, ["tokenizer_class", "strip_accents", "pad_token", "mask_token"])
    yield from without_each("generic, not added", SETTINGS, ["unk_token", "cls_token", "sep_token", "do_lower_case"])
    yield from without_each("bert", SETTINGS, ["do_lower_case"], ["do_lower_case"])
    for start in ("vocab", "bare vocab", "generic"):
        for key in ("do_lower_case", "strip_accents"):
            yield from each(start, f"{SETTINGS}/{key}", [True, False])
    yield "bert", [f"{SETTINGS}/strip_accents", True], "strip_accents"
    yield "generic", [f"{SETTINGS}/tokenize_chinese_chars", False], None
    inert = {"model_max_length": 3, "max_length": 3, "truncation": True, "padding": "max_length", "add_bos_token": None}
    inert |= {"padding_side": "left", "pad_token_type_id": 1, "tokenizer_file": "other.json", "bos_token": None}
    for key, value in inert.items():
        yield from ((start, [f"{SETTINGS}/{key}", value], None) for start in ("vocab", "generic"))
    refused = {"tokenize_chinese_chars": False, "split_special_tokens": True, "bos_token": "fun", "mask_token": "fun"}
    refused |= {"extra_special_tokens": ["unfuns"], "do_basic_tokenize": False, "never_split": ["unfuns"]}
    for key, value in refused.items():
        yield "bert", [f"{SETTINGS}/{key}", value], key


def special_token_variants():
    for start in ("bert", "vocab", "bare vocab", "not added", "generic", "generic, not added", "generic, bare"):
        yield from each(start, LIST, [{}, {"4": token("[MASK]")}, {"4": {"content": "[MASK]", "special": True}}])
        loose = [token("[MASK]", normalized=True), {"content": "[MASK]"}, token("[MASK]", single_word=True)]
        yield from each(start, f"{LIST}/4", loose, "added_tokens_decoder")
        yield from each(start, f"{MAP}/mask_token", ["[MASK]", None, {"content": "[MASK]", "lstrip": True}])
        yield start, [f"{SETTINGS}/mask_token", token("[MASK]", __type="AddedToken")], None
        for flag in ("normalized", "single_word"):
            refusal = None if start in ("bert", "generic") else "mask_token"
            yield start, [f"{MAP}/mask_token", {"content": "[MASK]", flag: True}], refusal
            yield start, [f"{SETTINGS}/mask_token", token("[MASK]", __type="AddedToken", **{flag: True})], refusal
        yield start, [ADDED, {}], None
        yield start, [ADDED, {"[MASK]": 4}], "[MASK]" if "bare" in start else None
    yield "vocab", [ADDED, {"unfuns": 19}], "unfuns"
    yield "vocab", [f"{MAP}/do_lower_case", True], "do_lower_case"
    yield "vocab", [f"{MAP}/additional_special_tokens", ["unfuns"]], "additional_special_tokens"


def saved_tokenizer_variants():
    padding = {"strategy": {"Fixed": 12}, "direction": "Right", "pad_to_multiple_of": None}
    padding |= {"pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]"}
    truncation = {"direction": "Right", "max_length": 4, "strategy": "LongestFirst", "stride": 0}
    berts = {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]}
    for start in ("bert", "generic", "generic, no roles", "generic, bare"):
        for key, value in [("padding", padding), ("truncation", truncation), ("post_processor", berts)]:
            yield start, [f"{SAVED}/{key}", value], None
    for start in ("bert", "generic", "generic, no roles"):
        yield start, [f"{SAVED}/added_tokens", []], None
        yield start, [f"{SAVED}/added_tokens/4"], None
        for flag in ("lstrip", "rstrip", "special"):
            yield start, [f"{SAVED}/added_tokens/4/{flag}", flag != "special"], None
        for key, value in [("normalized", True), ("single_word", True), ("id", 5), ("content", "fun")]:
            yield start, [f"{SAVED}/added_tokens/4/{key}", value], "added_tokens"
    saved = read("bert", SAVED)
    for start in ("bert", "generic"):
        yield from without_each(start, SAVED, saved, ["normalizer", "pre_tokenizer", "post_processor", "model"])
        yield from without_each(start, f"{SAVED}/normalizer", saved["normalizer"], ["type"])
        yield from without_each(start, f"{SAVED}/model", saved["model"], ["vocab"])
        for place, value in [
            ("normalizer/clean_text", False),
            ("normalizer/handle_chinese_chars", False),
            ("model/max_input_chars_per_word", 3),
            ("model/continuing_subword_prefix", "@@"),
        ]:
            yield start, [f"{SAVED}/{place}", value], place.split("/")[1]
        yield start, [f"{SAVED}/post_processor/pair/3/Sequence/type_id", 0], "pair"
        yield start, [VOCAB, "\n".join(reversed(WORDS))], None
    for key in ("lowercase", "strip_accents"):
        yield "generic", [f"{SAVED}/normalizer/{key}", True], None


def vocabulary_variants():
    text = "\n".join(WORDS)
    edits = [("\n", "\r\n"), ("\nfun\n", "\nfun \n"), ("\nfun\n", "\nfun\u00a0\n"), ("\nfun\n", "\n fun\n")]
    edits += [("\nA\n", "\n\n"), ("\nA\n", "\nfilm\n"), ("\nA\n", "\nA\rB\n"), ("\nA\n", "\n\u2028\n")]
    edits += [("[PAD]", "\ufeff[PAD]"), ("[PAD]", "unused"), ("[MASK]", "unused")]
    for start in ("vocab", "bare vocab"):
        yield from each(start, VOCAB, [text.replace(old, new) for old, new in edits])
    yield "vocab", [VOCAB, text.replace("[CLS]", "unused")], "[CLS]"


def image_variants():
    keys = read("vit", IMAGE)
    for start, place in [("vit", IMAGE), ("nested", NESTED)]:
        yield from without_each(start, place, keys)
        for key in ("do_normalize", "do_rescale", "do_resize"):
            yield start, [f"{place}/{key}", False], None
        yield from each(start, f"{place}/rescale_factor", [1, 1 / 127.5, 1 / 256])
        yield start, [f"{place}/size", 8], "size"
    for key in ("do_normalize", "do_rescale", "do_resize", "do_center_crop", "do_convert_rgb"):
        for start in ("bare vit", "deit", "clip"):
            yield from each(start, f"{IMAGE}/{key}", [None, False])
    for key in ("image_mean", "image_std"):
        yield from each("bare vit", f"{IMAGE}/{key}", [0.25, [0.25], [0.2, 0.3, 0.4]])
        yield "bare vit", [f"{IMAGE}/{key}", None], key
    yield from each("vit", f"{IMAGE}/size", [[4, 6], {"shortest_edge": 4}])
    yield from each("vit", f"{IMAGE}/size", [4, [6, 4], {"shortest_edge": 6}], "size")
    yield from each("vit", f"{IMAGE}/resample", [0, 1, 3])
    yield "vit", [f"{IMAGE}/crop_size", 2], None
    yield "vit", [f"{IMAGE}/do_center_crop", True], "crop_size"
    yield "vit", [f"{IMAGE}/do_pad", True], "do_pad"
    yield "clip", [f"{IMAGE}/default_to_square", True], "size"
    yield "clip", [f"{IMAGE}/default_to_square", None], None
    for start in ("deit", "clip"):
        yield start, [f"{IMAGE}/size"], "size"
        yield start, [f"{IMAGE}/size", 8], "size"
        yield start, [f"{IMAGE}/crop_size"], "crop_size"
    yield from each("vit", "processor_config.json", [{}, {"image_processor": None}, {"image_mean": 0}])
    yield "vit", [NESTED, {"size": SIZE}], None
    yield "nested", [IMAGE], None


def processor_class_variants():
    plain = ["ViT", "DeiT", "Beit", "Bit", "CLIP", "MobileNetV1", "MobileNetV2", "Pvt", "Segformer", "Siglip"]
    enlarging, place = ["ConvNext", "Levit", "PoolFormer"], f"{IMAGE}/image_processor_type"
    for name in plain + enlarging:
        yield "uncropped", [place, f"{name}ImageProcessor"], None
        yield "cropped", [place, f"{name}ImageProcessor"], "size" if name in enlarging else None
    yield from each("bare vit", place, ["ViTImageProcessor", "ViTImageProcessorFast", "ViTImageProcessorPil"])
    yield from each("bare vit", place, ["DeiTImageProcessor", "BitImageProcessor"], "crop_size")
    unknown = ["MobileViTImageProcessor", "EfficientNetImageProcessor", "MyImageProcessor"]
    yield from each("uncropped", place, unknown, "image_processor_type")
    yield from each("uncropped", f"{IMAGE}/feature_extractor_type", ["ViTFeatureExtractor", "CLIPFeatureExtractor"])
    yield "uncropped", [f"{CONFIG}/image_processor_type", "PvtImageProcessor"], None
    yield "clip", [f"{CONFIG}/image_processor_type", "PvtImageProcessor"], None
    yield "clip", [f"{IMAGE}/feature_extractor_type", "ViTFeatureExtractor"], None


def logits_of(model, inputs):
    return [round(logit, 10) for logit in model(**inputs, return_dict=True).logits[0].tolist()]


def model_in(folder, kind):
    model, notes = kind.from_pretrained(folder, output_loading_info=True)
    if notes["missing_keys"]:
        raise LookupError("the library makes up the missing weights")
    return model.double()


def answers_of(folder, is_image):
    """The tokens and logits for each input, or None for a text with an id that the model lacks."""
    if is_image:
        model = model_in(folder, hf.AutoModelForImageClassification)
        image = Image.fromarray(PIXELS.transpose(1, 2, 0))
        pixels = hf.AutoImageProcessor.from_pretrained(folder)(image, return_tensors="pt").pixel_values
        return [{"logits": logits_of(model, {"pixel_values": pixels.double()})}]
    model, tokenizer = model_in(folder, hf.AutoModelForSequenceClassification), hf.AutoTokenizer.from_pretrained(folder)
    answers = []
    for texts in TEXTS:
        inputs = tokenizer(*texts, return_tensors="pt")
        ids = inputs.input_ids[0].tolist()
        tokens = tokenizer.convert_ids_to_tokens(ids)
        answers.append({"tokens": tokens, "logits": logits_of(model, inputs)} if max(ids) < len(WORDS) else None)
    return answers


def record(variants):
    """Equal answers are stored once, and a variant holds their numbers or the refusal."""
    answers, records = [], []
    for start, change, refusal in variants:
        if refusal:
            records.append([start, change, refusal])
            continue
        with tempfile.TemporaryDirectory() as scratch:
            name, changes = STARTS[start]
            folder = shutil.copytree(HERE / name, Path(scratch) / name)
            apply(folder, [*changes, change])
            try:
                found = answers_of(folder, name == "vit")
            except Exception as error:
                print("left out:", start, json.dumps(change), type(error).__name__)
                continue
        answers += [answer for k, answer in enumerate(found) if answer not in answers + found[:k]]
        records.append([start, change, [answers.index(answer) for answer in found]])
    return answers, records


def rows(items):
    return "[\n" + ",\n".join(json.dumps(item, separators=(",", ":")) for item in items) + "\n]"


if __name__ == "__main__":
    hf.logging.set_verbosity(hf.logging.CRITICAL)
    hf.logging.disable_progress_bar()
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    kinds = [config_variants, class_variants, tokenizer_variants, special_token_variants, saved_tokenizer_variants]
    kinds += [vocabulary_variants, image_variants, processor_class_variants]
    answers, records = record(variant for kind in kinds for variant in kind())
    parts = {"transformers": json.dumps(hf.__version__), "texts": json.dumps(TEXTS), "starts": json.dumps(STARTS)}
    parts |= {"answers": rows(answers), "variants": rows(records)}
    (HERE / "variants.json").write_text("{" + ",\n".join(f'"{key}": {text}' for key, text in parts.items()) + "}\n")

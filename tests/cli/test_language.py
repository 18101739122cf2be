"""Each architecture, head and byte-level tokenizer, against what hugging_face/make_language.py recorded."""

import json
import math
import random
import shutil
from pathlib import Path

from harness import CommandTest, deept, safetensors
from hugging_face.patches import apply

FOLDERS = Path(__file__).parent / "hugging_face/language"
EXPECTED = json.loads((FOLDERS / "expected.json").read_text())
IDS = ["--ids", " ".join(map(str, EXPECTED["ids"]))]
BALL = ["--norm", 2, "--radius", 1e-4]
TEXT = ["--text", "fun in 12 films"]


class LanguageModels(CommandTest):
    def model(self, name, *changes, tokenizer="gpt2"):
        shutil.rmtree(self.folder / name, ignore_errors=True)
        model = shutil.copytree(FOLDERS / name, self.folder / name)
        shutil.copy(FOLDERS / "tokenizer.json", model)
        apply(model, [*EXPECTED["tokenizers"][tokenizer]["changes"], *changes])
        return model

    def test_logits_are_those_of_pytorch(self):
        for case in EXPECTED["models"]:
            with self.subTest(case["name"]):
                read = [] if case["read"] is None else ["--read", case["read"]]
                logits = self.result("predict", FOLDERS / case["name"], *IDS, *read)["logits"][:: case["step"]]
                self.assertEqual(len(logits), len(case["logits"]))
                # Whatever its type, Hugging Face's Llama works out its norms and angles in float32.
                delta = 1e-4 if case["name"].startswith(("llama", "mistral", "qwen2")) else 1e-10
                for found, expected in zip(logits, case["logits"]):
                    self.assertAlmostEqual(found, expected, delta=delta)

    def test_tokens_are_those_of_the_tokenizers_package(self):
        rows = [json.dumps(dict(zip(["text", "text_pair"], texts))) for texts in EXPECTED["texts"]]
        data = self.write("texts.jsonl", "\n".join(rows))
        for name, case in EXPECTED["tokenizers"].items():
            with self.subTest(name):
                results = self.results("predict", self.model("gpt2", tokenizer=name), "--data", data)
                self.assertEqual([result["tokens"] for result in results], case["tokens"])

    def test_a_radius_stays_below_the_attack(self):
        result = self.result("radius", FOLDERS / "qwen2", *IDS, "--read", 4, "--position", 4, "--norm", 2, "--attack")
        self.assertTrue(0.5 * result["attack_radius"] < result["radius"] < result["attack_radius"])
        self.assertNotIn("logits", result | result["witness"])

    def test_no_token_feels_a_later_one(self):
        ball = ["--position", 5, "--norm", 2, "--radius", 100]
        self.assertEqual(self.result("certify", FOLDERS / "llama", *IDS, "--read", 4, *ball)["verdict"], "certified")

    def test_each_token_of_the_text_moves_in_turn(self):
        for name, tokenizer, frame in (("gpt2", "gpt2", 0), ("xlm-roberta-sequence", "roberta", 1)):
            results = self.results("certify", self.model(name, tokenizer=tokenizer), *TEXT, *BALL)
            words = range(frame, len(results[0]["tokens"]) - frame)
            self.assertEqual([result["position"] for result in results], list(words))

    def test_a_masked_model_reads_its_mask(self):
        word_pieces = self.model("distilbert-masked")
        shutil.copy(FOLDERS.parent / "distilbert/tokenizer.json", word_pieces)
        for model, mask in ((self.model("roberta-masked", tokenizer="roberta"), "<mask>"), (word_pieces, "[MASK]")):
            text = ["--text", f"a {mask} film"]
            result = self.result("predict", model, *text)
            read = ["--read", result["tokens"].index(mask)]
            self.assertEqual(result["logits"], self.result("predict", model, *text, *read)["logits"])
            search = ["radius", model, *text, "--position", 1, "--norm", 2]
            self.assertEqual(self.result(*search)["radius"], self.result(*search, *read)["radius"])
            for other in ("a film", mask + mask):
                self.assert_refused("one mask token", "predict", model, "--text", other)
        synonyms = ["--threat", "synonyms", "--synonyms", self.write("words.json", '{"a": ["a fun"]}')]
        self.assert_refused(
            "could move the token that is read", "certify", word_pieces, "--text", "a [MASK]", *synonyms
        )

    def test_a_score_has_bounds(self):
        result = self.result("bounds", FOLDERS / "bert-score", *IDS, "--position", 1, *BALL)
        self.assertTrue(result["lower"][0] < result["logits"][0] < result["upper"][0])

    def test_tables_and_reports_show_tokens_as_text(self):
        model, stored = self.model("gpt2"), self.folder / "results.jsonl"
        table = deept("predict", model, *TEXT).stdout
        self.assertRegex(table, r'^prediction +logits\n(".+") +\1: .* and 375 more in --json\n$')
        run = ["certify", model, *TEXT, *BALL, "--output", stored]
        first = self.results(*run)
        self.assertEqual(self.results(*run), first)
        name = json.loads(stored.read_bytes().splitlines()[0])["classes"][first[0]["prediction"]]
        self.assertIn(f"\n{name} ", table)
        self.assertIn(f'"{TEXT[1]}"', deept("report", stored, "--format", "csv").stdout)
        self.assertEqual(self.result("predict", model, *TEXT, "--label", 1)["label"], 1)  # an id, and not the token "1"

    def test_a_claim_against_50000_rivals(self):
        model = self.model("gpt2", ["config.json/vocab_size", 50_000], ["config.json/dtype"])
        generator = random.Random(1)
        stored = (model / "model.safetensors").read_bytes()
        header = json.loads(stored[8 : 8 + int.from_bytes(stored[:8], "little")])
        shapes = {name: entry["shape"] for name, entry in header.items() if "shape" in entry}
        shapes["transformer.wte.weight"][0] = 50_000
        tensors = {
            name: (shape, [generator.gauss(0, 0.6) for _ in range(math.prod(shape))]) for name, shape in shapes.items()
        }
        self.write("gpt2/model.safetensors", safetensors(tensors))
        question = ["certify", model, "--ids", "7 49999", "--position", 1, "--norm", 2, "--attack", "--radius"]
        for claim in ([], ["--top", 3]):
            self.assertEqual(self.result(*question, 1e-6, *claim)["verdict"], "certified")
        self.assertEqual(self.result(*question, 100)["verdict"], "falsified")

    def test_older_spellings_of_rotary_settings(self):
        rope = json.loads((FOLDERS / "llama/config.json").read_text())["rope_parameters"]
        changes = [["config.json/rope_theta", rope.pop("rope_theta")], ["config.json/rope_scaling", rope]]
        older = self.model("llama", ["config.json/rope_parameters"], *changes)
        self.assertEqual(*(self.result("predict", model, *IDS)["logits"] for model in (older, FOLDERS / "llama")))

    def test_a_model_setting_that_is_not_implemented_is_refused(self):
        for name, key, value in (
            ("gpt2", "scale_attn_weights", False),
            ("gpt2", "scale_attn_weights", None),
            ("gpt2", "scale_attn_by_inverse_layer_idx", True),
            ("gpt2", "add_cross_attention", True),
            ("gpt2", "architectures", ["GPT2DoubleHeadsModel"]),
            ("gpt2", "hidden_size", 4),
            ("llama", "hidden_act", "gelu"),
            ("llama", "rope_interleaved", True),
            ("llama", "rope_parameters/rope_type", "yarn"),
            ("llama", "rope_parameters/partial_rotary_factor", 0.5),
            ("llama", "rope_scaling", {"type": "linear", "factor": 2}),
            ("llama", "rope_theta", 7),
            ("llama", "sliding_window", 2),
            ("llama", "num_key_value_heads", 3),
            ("qwen2", "layer_types", ["sliding_attention"] * 2),
            ("qwen2", "tie_word_embeddings", True),
            ("xlm-roberta-sequence", "pad_token_id", None),
            ("bert-score", "sbert_ce_default_activation_function", "torch.nn.modules.activation.Sigmoid"),
        ):
            with self.subTest(key):
                model = self.model(name, [f"config.json/{key}", value])
                self.assert_refused(f"'{key.split('/')[-1]}'", "predict", model, *IDS)
        other = self.model("llama", ["config.json/model_type", "gemma"])
        self.assert_refused("to ONNX, or give it to deept's Python package", "predict", other, *IDS)

    def test_a_tokenizer_setting_that_is_not_implemented_is_refused(self):
        for place, value, cause in (
            ("tokenizer.json/normalizer", {"type": "Lowercase"}, "'normalizer'"),
            ("tokenizer.json/pre_tokenizer", {"type": "Metaspace"}, "ByteLevel"),
            ("tokenizer.json/pre_tokenizer/pretokenizers/0/pattern/Regex", r"\w+", "'pattern'"),
            ("tokenizer.json/pre_tokenizer/pretokenizers/0/behavior", "Removed", "'behavior'"),
            ("tokenizer.json/post_processor", {"type": "BertProcessing"}, "'type'"),
            ("tokenizer.json/model/dropout", 0.1, "'dropout'"),
            ("tokenizer.json/model/end_of_word_suffix", "</w>", "'end_of_word_suffix'"),
            ("tokenizer.json/model/merges/0", "no such", "'merges'"),
            ("tokenizer.json/model/vocab/far", 380, "more than the model's 380"),
            ("tokenizer.json/added_tokens/0/single_word", True, "'single_word'"),
            ("tokenizer.json/added_tokens/0/id", 9, "'id'"),
            ("tokenizer.json/model", {"type": "Unigram"}, "with --ids, or from Python"),
            ("tokenizer_config.json/tokenizer_class", "LlamaTokenizer", "'tokenizer_class'"),
            ("tokenizer_config.json/tokenizer_class", "RobertaTokenizer", "'post_processor'"),
            ("tokenizer_config.json/add_prefix_space", True, "'add_prefix_space'"),
            ("tokenizer_config.json/add_bos_token", False, "'add_bos_token'"),
            ("tokenizer_config.json/split_special_tokens", True, "'split_special_tokens'"),
            ("tokenizer_config.json/pad_token", "film", "'pad_token'"),
            ("tokenizer_config.json/added_tokens_decoder/3", {"content": "<mask>", "special": True}, "'3'"),
            ("special_tokens_map.json/additional_special_tokens", ["<new>"], "'additional_special_tokens'"),
            ("added_tokens.json/<new>", 379, "'<new>'"),
        ):
            with self.subTest(place):
                self.assert_refused(cause, "predict", self.model("llama", [place, value], tokenizer="llama3"), *TEXT)
        self.assert_refused(
            "no tokenizer.json", "predict", self.model("gpt2", ["tokenizer.json"], ["merges.txt", ""]), *TEXT
        )

    def test_an_input_that_the_network_would_misread_is_refused(self):
        self.assert_refused("is padding", "predict", FOLDERS / "xlm-roberta-sequence", "--ids", "0 1 5 2")
        self.assert_refused("is padding", "predict", FOLDERS / "llama-sequence", "--ids", "0 5 1")
        self.assert_refused("takes 1 to 7", "predict", FOLDERS / "mistral-token", "--ids", "3 " * 8, "--read", 0)
        self.assert_refused("pick one with --read", "predict", FOLDERS / "bert-token", *IDS)
        self.assert_refused("one row of logits", "predict", FOLDERS / "llama-sequence", *IDS, "--read", 1)
        self.assert_refused("--read 7 is past the end", "predict", FOLDERS / "gpt2", *IDS, "--read", 7)
        model = self.model("gpt2", ["tokenizer.json/model/vocab/~"])
        for text, cause in (("~", "the byte 126"), ("\U000e0fff", "version of Unicode")):
            self.assert_refused(cause, "predict", model, "--text", text)
        synonyms = ["--threat", "synonyms", "--synonyms", self.write("words.json", "{}")]
        self.assert_refused("need BERT's tokenizer", "certify", model, *TEXT, *synonyms)

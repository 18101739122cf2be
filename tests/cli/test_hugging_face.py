"""Folders as `save_pretrained` wrote them, against the tokens and logits that the scripts in hugging_face/ recorded."""

import json
import math
import random
import shutil
from pathlib import Path

from harness import CommandTest, npy, safetensors
from hugging_face.patches import apply

FOLDERS = Path(__file__).parent / "hugging_face"
EXPECTED = json.loads((FOLDERS / "expected.json").read_text())
RECORDED = json.loads((FOLDERS / "variants.json").read_text())


def text_options(texts):
    return [word for pair in zip(["--text", "--text-pair"], texts) for word in pair]


class HuggingFace(CommandTest):
    def copy(self, name):
        return shutil.copytree(FOLDERS / name, self.folder / name)

    def assert_logits(self, result, case, delta=1e-12):
        self.assertEqual(len(result["logits"]), len(case["logits"]))
        for found, expected in zip(result["logits"], case["logits"]):
            self.assertAlmostEqual(found, expected, delta=delta)

    def assert_reads_text(self, model, cases):
        for case in cases:
            result = self.result("predict", model, *text_options(case["texts"]))
            self.assertEqual(result["tokens"], case["tokens"])
            self.assert_logits(result, case)

    def test_text_models_with_either_tokenizer_file(self):
        for name in ("bert", "distilbert"):
            model = self.copy(name)
            self.assert_reads_text(model, EXPECTED[name])
            ids = json.loads((model / "tokenizer.json").read_bytes())["model"]["vocab"]
            (model / "tokenizer.json").unlink()
            self.write(f"{name}/vocab.txt", "\n".join(sorted(ids, key=ids.get)))
            self.assert_reads_text(model, EXPECTED[name])

    def test_vit(self):
        (case,) = EXPECTED["vit"]
        image = self.write("x.npy", npy([[value / 255 for value in case["pixels"]]]))
        # Hugging Face's processor works in float32.
        self.assert_logits(self.result("predict", FOLDERS / "vit", "--data", image), case, delta=1e-5)

    def assert_variant(self, model, data, expected):
        """`expected` is the setting that a refusal names, or the numbers of the library's answers."""
        if isinstance(expected, str):
            return self.assert_refused(expected, "predict", model, "--data", data)
        answers = [RECORDED["answers"][number] for number in expected]
        results = self.results("predict", model, "--data", data, "--threads", 1, status=2 if None in answers else 0)
        self.assertEqual(len(results), len(answers))
        for result, answer in zip(results, answers):
            if answer is None:
                self.assertIn("which the vocabulary lacks", result["error"])
            else:
                self.assertEqual(result.get("tokens"), answer.get("tokens"))
                self.assert_logits(result, answer, delta=1e-9 if "tokens" in answer else 1e-5)

    def test_folders_with_one_setting_changed_agree_with_the_library_or_are_refused(self):
        rows = [json.dumps(dict(zip(["text", "text_pair"], texts))) for texts in RECORDED["texts"]]
        sentences = self.write("texts.jsonl", "\n".join(rows))
        image = self.write("x.npy", npy([[value / 255 for value in EXPECTED["vit"][0]["pixels"]]]))
        for start, change, expected in RECORDED["variants"]:
            name, changes = RECORDED["starts"][start]
            model = self.copy(name)
            apply(model, [*changes, change])
            with self.subTest(start=start, change=change):
                self.assert_variant(model, image if name == "vit" else sentences, expected)
            shutil.rmtree(model)

    def test_a_radius_is_in_pixels_from_0_to_1_even_without_rescaling(self):
        model, image = self.copy("vit"), npy([[value / 255 for value in EXPECTED["vit"][0]["pixels"]]])
        ball = ["certify", model, "--data", self.write("x.npy", image), "--norm", "inf", "--radius", 1e-3]
        rescaled = self.result(*ball)["margin"]
        settings = json.loads((model / "preprocessor_config.json").read_text()) | {"do_rescale": None}
        settings |= {key: [255 * value for value in settings[key]] for key in ("image_mean", "image_std")}
        apply(model, [["preprocessor_config.json", settings]])
        self.assertAlmostEqual(self.result(*ball)["margin"], rescaled, delta=1e-9)

    def test_a_pair_in_a_data_file_is_perturbed_word_by_word(self):
        case = EXPECTED["bert"][-1]
        data = self.write("pairs.tsv", "premise\thypothesis\n" + "\t".join(case["texts"]))
        results = self.results("certify", FOLDERS / "bert", "--data", data, "--norm", 2, "--radius", 1e-4)
        self.assertEqual([result["position"] for result in results], [1, 2, 3, 5, 6])
        self.assertEqual({result["verdict"] for result in results}, {"certified"})
        self.assert_logits(results[0], case)

    def test_synonyms_reach_both_sentences_of_a_pair(self):
        threat = ["--threat", "synonyms", "--synonyms", self.write("words.json", '{"fun": ["film", "a"]}')]
        result = self.result("certify", FOLDERS / "distilbert", *text_options(["a fun film", "Fun"]), *threat)
        self.assertEqual(result["sentences"], "9")

    def test_a_radius_stays_below_the_attack(self):
        for name in ("bert", "distilbert"):
            search = ["radius", FOLDERS / name, "--text", "a fun film", "--position", 2, "--norm", 2, "--attack"]
            result = self.result(*search)
            self.assertEqual(result["verdict"], "certified")
            self.assertLess(result["radius"], result.get("attack_radius", float("inf")))

    def wide_model(self):
        """The small DistilBERT with one layer of 264 features and 96 GELUs, and random weights."""
        model, generator = self.copy("distilbert"), random.Random(1)
        stored = (model / "model.safetensors").read_bytes()
        tensors = {}
        for name, entry in json.loads(stored[8 : 8 + int.from_bytes(stored[:8], "little")]).items():
            if "shape" in entry and ".layer.1." not in name:
                shape = [{4: 264, 6: 96}.get(size, size) for size in entry["shape"]]
                mean = int(name.lower().endswith("norm.weight"))
                tensors[name] = (shape, [generator.gauss(mean, 0.06) for _ in range(math.prod(shape))])
        config = json.loads((model / "config.json").read_text()) | {"dim": 264, "hidden_dim": 96, "n_layers": 1}
        self.write("distilbert/model.safetensors", safetensors(tensors))
        return self.write("distilbert/config.json", json.dumps(config | {"n_heads": 12})).parent

    def test_a_wide_model_has_defaults_of_its_own(self):
        search = ["radius", self.wide_model(), "--text", "fun", "--norm", 2, "--arithmetic", "float32"]
        result = self.result(*search, "--attack")
        self.assertTrue(0.005 < result["radius"] < result.get("attack_radius", math.inf))
        spelt_out = ["--narrowings", 0, "--tolerance", 0.1, "--start", 0.01]
        self.assertEqual(self.result(*search, *spelt_out)["radius"], result["radius"])
        self.assertLess(self.result(*search, "--start", result["radius"], "--tolerance", 1)["passes"], result["passes"])

    def test_a_pickle_is_not_read(self):
        model = self.copy("distilbert")
        (model / "model.safetensors").rename(model / "pytorch_model.bin")
        self.assert_refused("M.from_pretrained('.').save_pretrained('.')", "predict", model, "--text", "a")

    def test_casings_that_disagree(self):
        model = self.copy("bert")
        (model / "tokenizer_config.json").unlink()
        self.assert_refused("its normalizer differs from 'do_lower_case'", "predict", model, "--text", "a")

    def test_the_memory_limit_counts_every_shard(self):
        model = self.copy("bert")
        for shard in sorted(model.glob("*.safetensors"))[:2]:
            with shard.open("ab") as file:
                file.truncate(10_000_000)
        self.assert_refused("needs at least 165 MB", "predict", model, "--text", "a", "--max-memory", "150MB")

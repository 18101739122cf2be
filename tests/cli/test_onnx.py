import gzip
import json
import math
import os
import tarfile
import unittest

from harness import ROOT, CommandTest, npy
from onnx_files import WITH_ONNX, chain

SENTENCE = ["--text", "a fun film"]


def plane(weights=(3, 0, 4, 0)):
    """Logits 3a + 4b and 1."""
    return "Gemm", ([2, 2], weights), ([2], [0, 1])


@unittest.skipIf(WITH_ONNX, "this build reads ONNX")
class WithoutOnnx(CommandTest):
    def test_the_build_says_what_it_lacks(self):
        self.assert_refused("this build cannot read ONNX", "predict", "model.onnx", *SENTENCE)


@unittest.skipUnless(WITH_ONNX, "this build has no ONNX")
class Onnx(CommandTest):
    def exported(self, name):
        """A model of tests/onnx, an input, and onnxruntime's output."""
        with tarfile.open(ROOT / "tests/onnx/models.tar.gz") as archive:
            for member in archive:
                if member.name.startswith((name + ".", "vocab.")):
                    self.write(member.name, archive.extractfile(member).read())
        lines = (self.folder / f"{name}.txt").read_text().splitlines()
        return self.folder / f"{name}.onnx", *([float(word) for word in line.split()] for line in lines[1:3])

    def data(self, values):
        return ["--data", self.write("x.npy", npy([values]))]

    def assert_logits(self, result, expected):
        self.assertLess(math.dist(result["logits"], expected), 1e-5)

    def test_a_radius_is_exact_in_each_norm_gzipped_or_behind_a_softmax(self):
        for name, content, norm, radius in (
            ("plain.onnx", chain([1, 2], plane()), 1, 1 / 4),
            ("packed.ONNX.gz", gzip.compress(chain([1, 2], plane())), 2, 1 / 5),
            ("softmax.onnx", chain([1, 2], plane(), ["Softmax"]), "inf", 1 / 7),
        ):
            result = self.result("radius", self.write(name, content), *self.data([0, 0]), "--norm", norm, "--attack")
            self.assertEqual((result["logits"], result["arithmetic"]), ([0, 1], "rigorous"))
            self.assertTrue(0.995 * radius < result["radius"] < radius <= result["attack_radius"] < 1.01 * radius)

    def test_a_cnn_with_external_data(self):
        model, pixels, logits = self.exported("cnn-export-18")
        ball = [model, *self.data(pixels), "--norm", "inf", "--radius", 1e-3]
        result = self.result("certify", *ball, "--explain")
        self.assert_logits(result, logits)
        self.assertEqual(result["verdict"], "certified")
        if os.environ.get("DEEPT_THRUST") == "OMP":
            self.assertAlmostEqual(self.result("certify", *ball, "--backend", "thrust")["margin"], result["margin"])
        model.with_suffix(".onnx.data").unlink()
        self.assert_refused("'cnn-export-18.onnx.data' cannot be read", "certify", *ball)

    def test_a_vit_is_normalised_and_labelled_as_its_folder_says(self):
        model, pixels, logits = self.exported("vit-export-23")
        self.assert_logits(self.result("predict", model, *self.data(pixels)), logits)
        self.write("preprocessor_config.json", json.dumps({"image_mean": 0.5, "image_std": 0.25}))
        self.write("config.json", json.dumps({"id2label": {0: "ant", 1: "bee", 2: "cat"}}))
        below = self.write("onnx/model.onnx", model.read_bytes())
        for path in (model, below):
            result = self.result("predict", path, *self.data([0.5 + p / 4 for p in pixels]), "--label", "cat")
            self.assert_logits(result, logits)
            self.assertEqual(result["label"], 2)

    def test_a_bert_takes_sentences_of_any_length_pairs_and_synonyms(self):
        model, _, logits = self.exported("bert-script-14")
        padded = self.exported("bert_padded-export-18")[0]
        rows = ["--data", self.write("rows.tsv", "sentence\na fun film\nfun\na a a a a a\n")]
        open_length, fixed = self.results("predict", model, *rows), self.results("predict", padded, *rows, status=2)
        self.assert_logits(open_length[0], logits)
        self.assert_logits(fixed[1], open_length[1]["logits"])
        self.assertIn("has 8 tokens, but the model takes 7", fixed[2]["error"])
        pair = self.result("predict", model, "--text", "a", "--text-pair", "film")
        same_ids = self.result("predict", model, "--text", "a [SEP] film")
        self.assertEqual(pair["tokens"], same_ids["tokens"])
        self.assertNotEqual(pair["logits"], same_ids["logits"])

        ball = self.result("certify", model, *SENTENCE, "--position", 2, "--norm", 2, "--radius", 0.01)
        self.assertEqual(ball["verdict"], "certified")
        swaps = ["--threat", "synonyms", "--synonyms", self.write("words.json", '{"fun": ["dull"]}'), "--enumerate"]
        label, dull = ball["prediction"], self.result("predict", model, "--text", "a dull film")["logits"]
        least = min(y[label] - y[k] for y in (logits, dull) for k in range(3) if k != label)
        self.assertAlmostEqual(self.result("certify", model, *SENTENCE, *swaps)["margin"], least, delta=1e-5)

    def test_a_folder_may_hold_only_an_onnx_file(self):
        model, _, logits = self.exported("bert-script-14")
        self.write("onnx/model.onnx", model.read_bytes())
        self.assert_logits(self.result("predict", self.folder, *SENTENCE), logits)

    def test_refusals(self):
        for part, content, *options in (
            ("node 'layer1', operator 'Frobnicate'", chain([1, 2], plane(), ["Frobnicate"])),
            ("holds a NaN", chain([1, 2], plane((3, 0, math.nan, 0)))),
            ("the model has one output", chain([1, 2], plane(), ["ReduceSum"])),
            ("one row of logits", chain([2, 2], plane())),
            ("is not an ONNX model", b"hello"),
            ("needs a monDEQ", chain([1, 2], plane()), "--method", "sdp"),
            ("too large for this arithmetic", chain([1, 2], plane((1e60, 0, 4, 0))), "--arithmetic", "float32"),
        ):
            model = self.write("bad.onnx", content)
            self.assert_refused(part, "certify", model, *self.data([0, 0]), "--norm", 2, "--radius", 0.1, *options)

    def test_3072_inputs_into_65536_neurons_under_256_mb(self):
        spread = "Conv", ([64, 3, 1, 1], [(k % 7 - 2.5) / 4 for k in range(192)])
        join = "Conv", ([2, 64, 1, 1], [k % 3 - 1 for k in range(128)])
        model = self.write("wide.onnx", chain([1, 3, 32, 32], spread, ["Relu"], join, ["GlobalAveragePool"]))
        command = ["certify", model, *self.data([0.5] * 3072), "--radius", 0.01, "--max-memory", "256MB"]
        self.assertIsNotNone(self.result(*command, "--norm", "inf")["margin"])
        (dense,) = self.results(*command, "--norm", 2, status=2)
        self.assertRegex(dense["error"], r"needs at least \d+ MB, but --max-memory is 256 MB")

    def test_the_longest_graph_can_be_run_backwards(self):
        model = self.write("long.onnx", chain([1, 2], *[["Relu"]] * 4093, plane()))
        result = self.result("certify", model, *self.data([0.125, 0.125]), "--norm", 1, "--radius", 0.1, "--attack")
        self.assertEqual(result["verdict"], "falsified")

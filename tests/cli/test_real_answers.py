"""Answers that rounding could make wrong. misread/ holds small models for which it once could."""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path
from unittest import mock

from harness import SENTENCE, TEXT_MODEL, CommandTest, deept, npy
from test_onnx import WITH_ONNX, chain, plane

CASES = Path(__file__).parent / "misread"


def verify(query, model=None):
    return deept("verify", CASES / f"{query}.vnnlib", "--network", CASES / f"{model or query}.onnx")


def on(model, data):
    return CASES / f"{model}.onnx", "--data", CASES / f"{data}.npy", "--norm", "inf"


@unittest.skipUnless(WITH_ONNX, "this build has no ONNX")
class RealAnswers(CommandTest):
    def test_a_maximum_ignores_a_masked_entry(self):
        result = self.result("certify", *on("masked_max", "masked_max"), "--radius", 1.2, "--attack")
        self.assertEqual((result["logits"], result["verdict"]), ([3, 1], "certified"))
        other = self.result("certify", *on("masked_max", "masked_max_other"), "--radius", 0.01, "--label", 0)
        self.assertEqual(other["verdict"], "certified")

    def test_rounding_alone_makes_no_violation(self):
        self.assertEqual(verify("sum").stdout, "unknown\n")
        absorbs = chain([1, 2], ("Add", ([1], [2.0**60])), ("Sub", ([1], [2.0**60])), plane())
        ball = [self.write("m.onnx", absorbs), "--data", self.write("x.npy", npy([[1, 1]])), "--norm", 2]
        result = self.result("certify", *ball, "--radius", 0.1, "--label", 0, "--attack")
        self.assertEqual((result["prediction"], result["verdict"]), (1, "unknown"))

    def test_a_radius_in_float16_leaves_out_what_flips_there(self):
        result = self.result("radius", *on("half", "half"), "--attack")
        self.assertEqual((result["verdict"], result["inference"]), ("certified", "float16"))
        self.assertTrue(0.03 < result["radius"] < 0.048157 < result["attack_radius"])

    def test_a_cast_and_a_declared_type_round(self):
        self.assertRegex(verify("cast_to_half").stdout, r"^sat\n.*\n \(Y_0 1000.5\)")
        done = verify("cancel")
        self.assertEqual(done.stdout, "unknown\n")  # a runtime that keeps more digits would not violate it
        self.assertIn("as it runs in float32", done.stderr)

    def test_a_query_must_fit_its_model(self):
        done = verify("wrong_shape_and_type", "identity")
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn("float32 [2,3]", done.stderr)

    def test_float32_inference_is_covered_on_request(self):
        absorbs = chain([1, 2], ("Add", ([1], [2.0**24])), ("Sub", ([1], [2.0**24])), plane())
        ball = [self.write("m.onnx", absorbs), "--data", self.write("x.npy", npy([[0.5, 0.5]])), "--norm", 2]
        command = ["certify", *ball, "--radius", 0.1, "--label", 0]
        real, single = self.result(*command), self.result(*command, "--inference", "float32")
        self.assertEqual((real["verdict"], real["inference"]), ("certified", "real"))
        self.assertEqual((single["verdict"], single["inference"]), ("unknown", "float32"))
        output = ["--output", self.folder / "results.jsonl"]
        self.result(*command, *output, "--inference", "float32")
        self.assertEqual(json.loads(output[1].read_text().splitlines()[0])["options"]["inference"], "float32")
        self.assert_refused("inference", *command, *output)
        self.assert_refused("needs an ONNX model", "predict", TEXT_MODEL, *SENTENCE, "--inference", "float32")

    def test_an_infinite_bound_names_its_step(self):
        model = self.write("m.onnx", chain([1, 2], ("Relu",), ("Exp",), plane()))
        command = ["certify", model, "--data", self.write("x.npy", npy([[1, 1]])), "--norm", 2, "--radius", 1000]
        self.assertEqual(self.result(*command)["unbounded_at"], "node 'layer1', operator 'Exp'")
        self.assertIn("the bounds become infinite at node 'layer1'", deept(*command).stdout)

    @unittest.skipUnless(shutil.which("gcc"), "there is no gcc")
    def test_a_library_that_flushes_subnormal_numbers_changes_nothing(self):
        library = self.folder / "fast.so"
        subprocess.run(["gcc", "-ffast-math", "-shared", self.write("empty.c", ""), "-o", library], check=True)
        expected = verify("subnormal").stdout
        self.assertRegex(expected, "^sat\n")
        with mock.patch.dict(os.environ, LD_PRELOAD=str(library)):
            self.assertEqual(verify("subnormal").stdout, expected)

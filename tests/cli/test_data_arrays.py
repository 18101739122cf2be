"""Arrays and tables of numbers: their scale, and their labels."""

import json
import unittest
import zipfile

from data_files import array, npz
from harness import MODELS, CommandTest, npy
from test_onnx import WITH_ONNX, chain, plane

DIGITS = MODELS / "digits-mlp"


class Scale(CommandTest):
    @unittest.skipUnless(WITH_ONNX, "this build has no ONNX")
    def test_an_array_goes_into_an_onnx_model_as_it_stands(self):
        model = self.write("age.onnx", chain([1, 2], plane()))
        for content in (*(array(kind, (1, 2), [65, 1]) for kind in ("|u1", "<i8", "<f4")), "age,sex\n65,1\n"):
            self.assertEqual(self.result("predict", model, "--data", self.write("x", content))["logits"], [199, 1])

    def test_pixels_outside_the_unit_range_are_refused(self):
        dark, bright = [0] * 784, [255] * 784
        for content in (npy([dark, bright]), "\n".join(",".join(map(str, row)) for row in (dark, bright))):
            command = ["predict", DIGITS, "--data", self.write("x", content), "--first", 1]
            self.assert_refused("holds the value 255, but the model takes pixels on a scale from 0 to 1", *command)
            self.result(*command, "--not-pixels")

    def test_bytes_are_pixels_only_for_a_model_of_pixels(self):
        def logits(model, content, *options):
            return self.result("predict", model, "--data", self.write("x", content), *options)["logits"]

        self.assertEqual(logits(DIGITS, array("|u1", (28, 28), [51] * 784)), logits(DIGITS, npy([[0.2] * 784])))
        model, ages = self.half_plane(), array("|u1", (2,), [85, 0])
        self.assert_refused("may be pixels or plain numbers", "predict", model, "--data", self.write("x", ages))
        self.assertEqual(logits(model, ages, "--not-pixels"), [255, 1])
        self.write("plane/preprocessor_config.json", '{"image_mean": 0, "image_std": 1}')
        self.assertAlmostEqual(logits(model, ages)[0], 1)

    def test_a_radius_may_be_a_fraction(self):
        ball = ["certify", self.half_plane(), "--data", self.write("x", "0,0"), "--norm", "inf", "--radius"]
        self.assertEqual(self.result(*ball, "2/255")["radius"], 2 / 255)
        for radius in ("1/0", "0/0", "-2/255", "2/", "1/2/3"):
            self.assert_refused("such as 2/255", *ball, radius)

    def test_a_results_file_records_how_its_data_was_read(self):
        output = self.folder / "results.jsonl"
        command = ["predict", self.half_plane(), "--data", self.write("x", "1,2,0"), "--output", output]
        self.result(*command, "--label-column", 3, "--not-pixels")
        options = json.loads(output.read_text().splitlines()[0])["options"]
        self.assertEqual((options["label_column"], options["not_pixels"]), ("3", True))
        self.assert_refused("label", *command, "--label-column", 1, "--not-pixels")


class Labels(CommandTest):
    def read(self, content, *options, **config):
        results = self.results("predict", self.half_plane(**config), "--data", self.write("x", content), *options)
        return [(result["logits"][0], result.get("label")) for result in results]

    def test_labels_that_may_be_names_or_indices_need_an_option(self):
        classes, labels = {"0": "1", "1": "7"}, ["--labels", self.write("y.npy", array("<i8", (2,), [0, 1]))]
        command = ["predict", self.half_plane(id2label=classes), "--data", self.write("x", "0,0\n1,0\n"), *labels]
        self.assert_refused("its labels collide with the names of the classes", *command)
        self.assertEqual([result["label"] for result in self.results(*command, "--labels-are", "indices")], [0, 1])
        by_name = self.results(*command, "--labels-are", "names", status=2)
        self.assertEqual([result.get("label") for result in by_name], [None, 0])

    def test_npz_holds_inputs_and_labels(self):
        x, y = npy([[1, 0], [0, 1], [0, 0]]), array("<i8", (3,), [0, 1, 1])
        for content in (npz(x=x, y=y), npz(zipfile.ZIP_DEFLATED, arr_0=x, arr_1=y)):
            self.assertEqual(self.read(content), [(3, 0), (4, 1), (0, 1)])
        both = npz(x_train=npy([[0, 0]]), y_train=array("<i8", (1,), [1]), x_test=x, y_test=y)
        self.assertEqual(self.read(both, "--array", "x_test"), [(3, 0), (4, 1), (0, 1)])
        for message, content in (("--array", both), ("'digit' looks like labels", npz(x=x, digit=y))):
            self.assert_refused(message, "predict", self.half_plane(), "--data", self.write("x", content))

    def test_a_table_of_features_holds_labels(self):
        for content in ("a,b,label\n0.5,0,0\n0,1,1\n", ";y;a;b\r\n0;0;0,5;0\r\n1;1;0;1\r\n".encode("utf-16")):
            self.assertEqual(self.read(content), [(1.5, 0), (4, 1)])
        odd = "a,b,sick\n1,0,1\n"
        self.assert_refused("'sick' for the last", "predict", self.half_plane(), "--data", self.write("x", odd))
        self.assertEqual(self.read(odd, "--label-column", "sick"), [(3, 1)])
        self.assertEqual(self.read("a,b,label\n1,0,1\n", "--labels", self.write("y", "0")), [(3, 0)])

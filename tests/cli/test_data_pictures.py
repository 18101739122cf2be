"""PNG, JPEG and folders of them."""

import unittest

from data_files import jpeg, png
from harness import MODELS, CommandTest
from onnx_files import WITH_ONNX, chain


class Pictures(CommandTest):
    def test_a_jpeg_reads_as_a_png_of_the_same_pixels(self):
        for content in (jpeg(2, 1, 255), png([[255, 255]])):
            result = self.result("predict", self.half_plane(), "--data", self.write("x", content))
            self.assertEqual(result["logits"], [7, 1])

    def test_a_picture_of_the_wrong_size_is_told_just_that(self):
        for content in (jpeg(8, 4, 200), png([[0] * 8] * 4)):
            message = "x: the image is 8 x 4 pixels, but the model takes 28 x 28; deept does not resize images\n"
            self.assert_refused(message, "predict", MODELS / "digits-mlp", "--data", self.write("x", content))

    @unittest.skipUnless(WITH_ONNX, "this build has no ONNX")
    def test_a_picture_goes_where_the_model_has_its_channels(self):
        samples = list(range(24))
        picture = ["--data", self.write("x.png", png([samples[:12], samples[12:]], channels=3))]
        planes = samples[0::3] + samples[1::3] + samples[2::3]
        for shape, expected in (([1, 2, 4, 3], samples), ([1, 3, 2, 4], planes)):
            command = ["predict", self.write("same.onnx", chain(shape, ["Relu"])), *picture]
            self.assertEqual(self.result(*command)["logits"], [sample / 255 for sample in expected])
            self.assertEqual(self.result(*command, "--not-pixels")["logits"], expected)

    def test_class_folders_give_the_labels(self):
        (self.folder / "set").mkdir()
        self.write("set/bright/a.jpg", jpeg(2, 1, 255))
        self.write("set/bright/.DS_Store", "litter")
        self.write("set/Dark/a.png", png([[0, 0]]))
        self.write("set/Dark/b.png", png([[0]]))
        model, output = self.half_plane(id2label={"0": "bright", "1": "dark"}), self.folder / "results.jsonl"
        command = ["predict", model, "--data", self.folder / "set", "--output", output]
        dark, bad, bright = self.results(*command, status=2)
        self.assertEqual([(result["label"], result["prediction"]) for result in (dark, bright)], [(1, 1), (0, 0)])
        self.assertIn("Dark/b.png: the image is 1 x 1", bad["error"])
        (self.folder / "set/Dark/b.png").rename(self.folder / "set/bright/b.png")
        self.assert_refused("data", *command)

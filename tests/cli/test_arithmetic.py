import json

from harness import SENTENCE, TEXT_MODEL, CommandTest, deept, npy, safetensors

WORD = [TEXT_MODEL, *SENTENCE, "--position", 2]


class Arithmetic(CommandTest):
    def cancelling(self):
        """Logits relu(x + 2^24) - 2^24 and 0.375, around x = 0.25. Class 1 holds up to radius 0.125."""
        layers = {
            "0.weight": ([1, 1], [1]),
            "0.bias": ([1], [2**24]),
            "2.weight": ([2, 1], [1, 0]),
            "2.bias": ([2], [-(2**24), 0.375]),
        }
        self.write("cancel/model.safetensors", safetensors(layers))
        model = self.write("cancel/config.json", json.dumps({"model_type": "mlp", "input_size": 1})).parent
        return [model, "--data", self.write("x.npy", npy([[0.25]])), "--norm", "inf"]

    def test_the_default_is_not_fooled_where_float32_is(self):
        command = ["certify", *self.cancelling(), "--radius", 0.25, "--method", "fast"]
        plain, default = self.result(*command, "--arithmetic", "float32"), self.result(*command)
        self.assertEqual((plain["verdict"], plain["arithmetic"]), ("certified", "float32"))
        self.assertEqual((default["verdict"], default["arithmetic"]), ("unknown", "rigorous"))

    def test_a_radius_that_float32_overstates_is_stepped_down(self):
        command = ["radius", *self.cancelling(), "--method", "fast"]
        self.assertGreater(self.result(*command, "--arithmetic", "float32")["radius"], 0.125)
        self.assertTrue(0.124 < self.result(*command)["radius"] < 0.125)

    def test_weights_beyond_float32_are_searched_rigorously(self):
        model = self.half_plane()
        self.write(
            "plane/model.safetensors",
            safetensors({"0.weight": ([2, 2], [3e40, 4e40, 0, 0]), "0.bias": ([2], [0, 1e40])}),
        )
        result = self.result("radius", model, "--data", self.write("x.npy", npy([[0, 0]])), "--norm", 2)
        self.assertTrue(0.199 < result["radius"] < 0.2)

    def test_rigour_costs_little_of_the_radius(self):
        for method, norm in (("fast", 2), ("tight", 1)):
            command = ["radius", *WORD, "--norm", norm, "--method", method]
            ratio = self.result(*command)["radius"] / self.result(*command, "--arithmetic", "float32")["radius"]
            self.assertTrue(0.995 < ratio <= 1, ratio)

    def test_each_result_names_its_arithmetic(self):
        self.assertEqual(self.result("predict", TEXT_MODEL, *SENTENCE)["arithmetic"], "float64")
        synonyms = ["--threat", "synonyms", "--synonyms", self.write("d.json", '{"film": ["movie"]}')]
        self.assertEqual(self.result("certify", TEXT_MODEL, *SENTENCE, *synonyms)["arithmetic"], "rigorous")
        self.assertEqual(
            self.result("certify", TEXT_MODEL, *SENTENCE, *synonyms, "--enumerate")["arithmetic"], "float64"
        )
        self.assertRegex(deept("certify", *WORD, "--norm", 2, "--radius", 0.01).stdout, "certified .* rigorous")

    def test_the_table_rounds_a_margin_down(self):
        ball = ["--data", self.write("x.npy", npy([[0, 0]])), "--norm", 2, "--radius", 0.1]
        self.assertRegex(deept("certify", self.half_plane(), *ball).stdout, r"certified +0\.4999 ")

    def test_a_run_repeats_exactly(self):
        first, second = (self.result("certify", *WORD, "--norm", 2, "--radius", 0.7, "--attack") for _ in range(2))
        self.assertEqual(first | {"seconds": 0}, second | {"seconds": 0})

import gzip
import math

from data_files import png
from harness import SENTENCE, TEXT_MODEL, CommandTest, deept, npy, safetensors


class Refusals(CommandTest):
    def test_help_names_the_commands_and_options(self):
        self.assertIn("certify", deept("--help").stdout)
        self.assertIn("--max-symbols", deept("radius", "--help").stdout)

    def test_bad_usage(self):
        certify = ["certify", TEXT_MODEL, *SENTENCE, "--norm", 2]
        for radius in ("-1", "nan", "inf", "1e999", "0,1", "0.1x"):
            self.assert_refused("--radius must be", *certify, "--radius", radius)
        self.assert_refused("give a command")
        self.assert_refused("--radius is required", *certify)
        self.assert_refused("tokens 0 to 7", *certify, "--radius", 1, "--position", 8)
        self.assert_refused("--position", *certify, "--radius", 1, "--position", -1)
        self.assert_refused("--threads", *certify, "--radius", 1, "--threads", 0)
        self.assert_refused("--clip is for pixels", *certify, "--radius", 1, "--clip")
        self.assert_refused("need --threat synonyms", *certify, "--radius", 1, "--region", "box")
        self.assert_refused("--norm", "radius", TEXT_MODEL, *SENTENCE, "--norm", 3)
        self.assert_refused("--start must be", "radius", TEXT_MODEL, *SENTENCE, "--norm", 2, "--start", 0)
        self.assert_refused("--tolerance must be", "radius", TEXT_MODEL, *SENTENCE, "--norm", 2, "--tolerance", 0)
        self.assert_refused("--text-pair is empty", "predict", TEXT_MODEL, *SENTENCE, "--text-pair", "")
        self.assert_refused("--text, --ids or --data", "predict", TEXT_MODEL)
        self.assert_refused("202 tokens", "predict", TEXT_MODEL, "--text", "fun " * 200)
        self.assert_refused("no words", "radius", TEXT_MODEL, "--text", "", "--norm", 2)
        self.assert_refused("takes images", "predict", self.half_plane(), *SENTENCE)

    def test_an_empty_value_is_not_taken_for_a_missing_option(self):
        search = ["radius", TEXT_MODEL, *SENTENCE, "--norm", 2]
        for option in ("--timeout", "--start", "--tolerance", "--max-memory", "--output", "--threads", "--narrowings"):
            self.assert_refused(option, *search, option, "")
        self.assert_refused("the label ''", *search, "--label", "")
        self.assert_refused("--synonyms: the path is empty", "certify", TEXT_MODEL, *SENTENCE, "--synonyms", "")
        self.assert_refused("--data: the path is empty", "predict", TEXT_MODEL, "--data", "")
        data = self.write("one.tsv", "fun\n")
        self.assert_refused("--labels: the path is empty", "predict", TEXT_MODEL, "--data", data, "--labels", "")
        self.assert_refused("--output: the path is empty", "report", self.folder / "results.jsonl", "--output", "")

    def test_missing_files(self):
        self.assert_refused("is not a model folder", "predict", self.folder / "none", *SENTENCE)
        self.assert_refused("none.tsv", "predict", TEXT_MODEL, "--data", self.folder / "none.tsv")
        for name in ("vocab.txt", "model.safetensors", "config.json"):
            model = self.text_model()
            (model / name).unlink()
            self.assert_refused(name, "predict", model, *SENTENCE)

    def test_a_config_that_does_not_describe_the_network(self):
        for message, change in (
            ("expected [32, 64]", {"intermediate_size": 32}),
            ("has no place", {"num_hidden_layers": 2}),
            ("has no tensor", {"num_hidden_layers": 2_000_000_000}),
            ("divisor", {"num_attention_heads": 5}),
            ("positive integer", {"hidden_size": "64"}),
            ("'hidden_act'", {"hidden_act": "mish"}),
            ("layer_norm", {"layer_norm": "rms"}),
            ("position_embedding_type", {"position_embedding_type": "relative_key"}),
            ("is_decoder", {"is_decoder": True}),
            ("does not implement the setting 'layernorm'", {"layernorm": "no_var"}),
            ("id2label", {"id2label": {"0": "only"}}),
            ("model_type", {"model_type": "t5"}),
        ):
            self.assert_refused(message, "predict", self.text_model(**change), *SENTENCE)

    def test_truncated_files(self):
        images = npy([[0, 0]])
        for content in (
            images,
            gzip.compress(images),
            b"\0\0\x08\x01\0\0\0\x02ab",
            png([[0, 0]]),
        ):
            self.assert_refused("truncated", "predict", self.half_plane(), "--data", self.write("x", content[:-1]))
        for name, message in (("model.safetensors", "is truncated"), ("config.json", "unexpected end")):
            model = self.half_plane()
            (model / name).write_bytes((model / name).read_bytes()[:-1])
            self.assert_refused(message, "predict", model, "--data", self.write("x", images))

    def test_weights_that_are_not_finite(self):
        data = ["--data", self.write("x.npy", npy([[0, 0]])), "--norm", 2, "--radius", 0]
        self.assert_refused("not finite", "certify", self.half_plane(weights=(math.nan, 0, 0, 0)), *data)
        self.assert_refused(
            "too large", "certify", self.half_plane(weights=(1e60, 0, 0, 0)), *data, "--arithmetic", "float32"
        )

    def test_linear_layers_with_no_relu_between(self):
        model, layer = self.half_plane(), ([2, 2], [1, 0, 0, 1])
        self.write("plane/model.safetensors", safetensors({"0.weight": layer, "1.weight": layer}))
        self.assert_refused("no place for a ReLU", "predict", model, "--data", self.write("x.npy", npy([[0, 0]])))

"""Claims, regions and inputs beyond a label in one ball, on models whose answers are known."""

import csv
import io
import json
import math
import struct
import unittest
import zipfile

from harness import ROOT, SENTENCE, TEXT_MODEL, CommandTest, deept, npy, safetensors
from onnx_files import FLOAT64, INT64, WITH_ONNX, chain, model

BALL = ["--norm", 2, "--radius", 0.1]


def array(shape, values, kind="f8"):
    header = repr({"descr": "<" + kind, "fortran_order": False, "shape": tuple(shape)}).encode() + b"\n"
    data = struct.pack(f"<{len(values)}{'d' if kind == 'f8' else 'q'}", *values)
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + data


def integers(rows):
    return array([len(rows), len(rows[0])], [value for row in rows for value in row], "i8")


class QuestionTest(CommandTest):
    def origin(self):
        return ["--data", self.write("origin.npy", npy([[0, 0]]))]

    def npz(self, **arrays):
        with zipfile.ZipFile(self.folder / "data.npz", "w") as archive:
            for name, content in arrays.items():
                archive.writestr(name + ".npy", content)
        return ["--data", self.folder / "data.npz"]

    def assert_radius(self, exact, *arguments):
        result = self.result("radius", *arguments, "--attack")
        self.assertTrue(0.98 * exact < result["radius"] <= exact <= result["attack_radius"] < 1.02 * exact, result)
        return result

    def assert_ranges(self, result, lower, upper):
        self.assertLess(math.dist(result["lower"] + result["upper"], lower + upper), 1e-6, result)


class Claims(QuestionTest):
    def regressor(self):
        """3a + 4b."""
        self.write("one/model.safetensors", safetensors({"0.weight": ([1, 2], [3, 4])}))
        return self.write("one/config.json", '{"model_type": "mlp", "input_size": 2}').parent

    def test_bounds_are_exact_on_a_plane_and_an_attack_reaches_them(self):
        for options in ([], ["--method", "fast"], ["--arithmetic", "float32"]):
            result = self.result("bounds", self.half_plane(), *self.origin(), *BALL, "--attack", *options)
            self.assertLess(math.dist(result["lower"] + result["upper"], [-0.5, 1, 0.5, 1]), 1e-4)
            self.assertAlmostEqual(result["attack_upper"][0], 0.5, 3)
            self.assertFalse({"verdict", "prediction"} & result.keys())
        shown = deept("bounds", self.half_plane(), *self.origin(), *BALL).stdout
        self.assertIn("output 0: -0.500001 to 0.500001", shown)

    def test_a_regressor_stays_within_a_distance_or_beside_a_threshold(self):
        self.assert_radius(0.1, self.regressor(), *self.origin(), "--norm", 2, "--within", 0.5)
        above = self.assert_radius(0.2, self.regressor(), *self.origin(), "--norm", 2, "--threshold", -1)
        self.assertEqual((above["prediction"], above["witness"]["prediction"]), (1, 0))
        wrong = self.result("certify", self.regressor(), *self.origin(), *BALL, "--threshold", 1, "--label", 1)
        self.assertEqual(wrong["verdict"], "misclassified")
        table = ["--data", self.write("rows.csv", "a,b,y\n1,2,11.5\n0,1,3.75\n")]
        results = self.results("certify", self.regressor(), *table, *BALL, "--within", 0.4, "--attack")
        self.assertEqual([(r["logits"], r["verdict"]) for r in results], [([11], "falsified"), ([4], "falsified")])

    def test_a_label_stays_among_the_top(self):
        weights = {"0.weight": ([3, 2], [0, 0, 1, 0, 0, 1]), "0.bias": ([3], [1, 0, 0])}
        self.write("three/model.safetensors", safetensors(weights))
        three = self.write("three/config.json", '{"model_type": "mlp", "input_size": 2}').parent
        self.assert_radius(math.sqrt(2), three, *self.origin(), "--norm", 2, "--top", 2)
        second = ["certify", three, "--data", self.write("x.npy", npy([[0.5, 0]])), *BALL, "--top", 2, "--label"]
        self.assertEqual([self.result(*second, k)["verdict"] for k in (1, 2)], ["certified", "misclassified"])

    def test_synonyms_take_any_claim(self):
        words = ["--threat", "synonyms", "--synonyms", self.write("words.json", '{"fun": ["funny", "dull"]}')]
        verdicts = [self.result("certify", TEXT_MODEL, *SENTENCE, *words, "--within", d)["verdict"] for d in (0.01, 50)]
        self.assertEqual(verdicts, ["falsified", "certified"])

    def test_a_claim_that_does_not_fit_is_refused(self):
        plane, one = ["certify", self.half_plane(), *self.origin(), *BALL], ["certify", self.regressor()]
        self.assert_refused("--threshold T for a class, or --within D", *one, *self.origin(), *BALL)
        for message, options in (
            ("--threshold is for a single output", ["--threshold", 0]),
            ("says nothing of a model with 2 classes", ["--top", 2]),
            ("excludes", ["--top", 1, "--within", 1]),
            ("must be above 0", ["--within", 0]),
            ("not about a class", ["--within", 1, "--label", 0]),
            ("one row of logits", ["--read", 1]),
            ("'3-1' is not", ["--features", "3-1"]),
            ("past the limit", ["--features", "0-99999999999"]),
            ("neither a number", ["--features", "age"]),
        ):
            self.assert_refused(message, *plane, *options)


class Regions(QuestionTest):
    def test_features_and_scales(self):
        plane = [self.half_plane(), *self.origin(), "--norm", "inf"]
        self.assert_radius(1 / 4, *plane, "--features", 1)
        for name, content in (("s.npy", npy([[2, 0.5]])), ("row.csv", "a,b\n2,0.5\n"), ("column.txt", "2\n0.5\n")):
            self.assert_radius(1 / 8, *plane, "--scale", self.write(name, content))
        named = [self.half_plane(), "--data", self.write("x.csv", "a,b\n0,0\n"), "--norm", "inf"]
        self.assert_radius(1 / 2, *named, "--features", "b", "--scale", self.write("other.csv", "b,a\n0.5,2\n"))
        self.assert_refused("named 'a'", "radius", *named, "--scale", self.write("other.csv", "b,c\n0.5,2\n"))
        self.assert_refused("has 3 factors", "radius", *plane, "--scale", self.write("long.txt", "1\n2\n3\n"))
        self.assert_refused("negative", "radius", *plane, "--scale", self.write("minus.txt", "1\n-2\n"))

    def test_two_tokens_move_at_once(self):
        common = ["radius", TEXT_MODEL, "--text", "a fun film", "--norm", 2, "--narrowings", 0, "--tolerance", 0.05]
        one, both = self.result(*common, "--position", 2), self.result(*common, "--position", "3,2", "--attack")
        self.assertEqual((both["positions"], "position" in both, len(both["witness"]["input"])), ([2, 3], False, 128))
        self.assertTrue(0 < both["radius"] < min(one["radius"], both["attack_radius"]))

    def test_a_summary_counts_the_sentences_that_hold_at_every_word(self):
        data = self.write("two.tsv", "sentence\tlabel\nfun film\t1\nfun film\t0\n")
        stored = self.folder / "run.jsonl"
        done = deept("certify", TEXT_MODEL, "--data", data, "--norm", 2, "--radius", 0.001, "--output", stored)
        self.assertIn("1 of 2 sentences certified at every word", done.stdout)
        titles, figures = deept("report", stored).stdout.splitlines()
        self.assertEqual(figures[titles.index("at every word") :].split()[0], "1")

    def test_bounds_are_stored_resumed_and_reported(self):
        run = ["bounds", TEXT_MODEL, "--ids", "2 40 50 3", *BALL, "--position", "1-2", "--output", self.folder / "b"]
        first = self.result(*run)
        self.assertEqual(self.result(*run), first)
        self.assert_refused("--features was not given", *run, "--features", "0,1")
        (row,) = csv.DictReader(io.StringIO(deept("report", self.folder / "b", "--format", "csv").stdout))
        self.assertEqual([json.loads(row[key]) for key in ("positions", "lower")], [[1, 2], first["lower"]])
        self.assertIn("widest range", deept("report", self.folder / "b", "--format", "html").stdout)


class Ids(QuestionTest):
    def test_ids_stand_as_they_are_and_need_no_vocabulary(self):
        bare = self.text_model()
        words = (bare / "vocab.txt").read_text().splitlines()
        (bare / "vocab.txt").unlink()
        written = self.result("predict", TEXT_MODEL, *SENTENCE)
        ids = [words.index(token) for token in written["tokens"]]
        for given in (
            ["--ids", str(ids)],
            ["--data", self.write("ids.npy", integers([ids]))],
            self.npz(input_ids=integers([[*ids, 0, 0]]), attention_mask=integers([[1] * len(ids) + [0, 0]])),
        ):
            result = self.result("predict", bare, *given)
            self.assertEqual((result["ids"], result["logits"]), (ids, written["logits"]))
        self.assertEqual([r["position"] for r in self.results("certify", bare, "--ids", "5 17 3", *BALL)], [0, 1, 2])
        self.assert_refused("'x' is not a whole number", "predict", bare, "--ids", "5 x")
        self.assert_refused("8000", "predict", bare, "--ids", "5 8000")
        holes = self.npz(input_ids=integers([[5, 6, 7]]), attention_mask=integers([[0, 1, 1]]))
        self.assertIn("ones and then zeros", self.results("predict", bare, *holes, status=2)[0]["error"])

    def test_token_types_give_a_pair(self):
        bert = ROOT / "tests/cli/hugging_face/bert"
        pair = self.result("predict", bert, "--text", "a", "--text-pair", "film")
        vocabulary = json.loads((bert / "tokenizer.json").read_text())["model"]["vocab"]
        ids = [vocabulary[token] for token in pair["tokens"]]
        types = [int(k > pair["tokens"].index("[SEP]")) for k in range(len(ids))]
        given = self.npz(input_ids=integers([ids]), token_type_ids=integers([types]))
        self.assertEqual(self.result("predict", bert, *given)["logits"], pair["logits"])


@unittest.skipUnless(WITH_ONNX, "this build has no ONNX")
class Graphs(QuestionTest):
    def test_a_sigmoid_has_a_threshold_of_one_half(self):
        file = self.write("s.onnx", chain([1, 2], ("Gemm", ([2, 1], [3, 4]), ([1], [1])), ("Sigmoid",)))
        self.assertEqual(self.result("predict", file, *self.origin())["prediction"], 1)
        self.assert_radius(0.2, file, *self.origin(), "--norm", 2)
        self.assert_radius((math.log(9) - 1) / 5, file, *self.origin(), "--norm", 2, "--threshold", 0.9)
        result = self.result("bounds", file, *self.origin(), "--norm", 2, "--radius", 1)
        self.assert_ranges(result, [1 / (1 + math.exp(4))], [1 / (1 + math.exp(-6))])

    def test_bounds_are_about_the_probabilities(self):
        file = self.write("p.onnx", chain([1, 2], ("Softmax",)))
        result = self.result("bounds", file, *self.origin(), "--norm", "inf", "--radius", 2)
        self.assert_ranges(result, [1 / (1 + math.exp(4))] * 2, [1 / (1 + math.exp(-4))] * 2)

    def test_rows_of_a_sequence_of_any_length(self):
        file = self.write("rows.onnx", chain([0, 0, 2], ("MatMul", ([2, 2], [3, 0, 4, 1]))))
        series = [file, "--data", self.write("series.npy", array([1, 3, 2], [0, 0, 0, 0, 1, 0]))]
        moved = self.result("bounds", *series, *BALL, "--position", "0,2", "--features", 1)
        self.assert_ranges(moved, [-0.4, -0.1, 0, 0, 2.6, -0.1], [0.4, 0.1, 0, 0, 3.4, 0.1])
        self.assertIn("--position 0-2", self.result("bounds", *series, *BALL, "--features", 1)["note"])
        column = self.write("column.npy", npy([[1], [2]]))
        self.assert_refused("or a row of 2", "bounds", *series, *BALL, "--scale", column)
        self.assert_refused("pick one with --read", "certify", *series, *BALL)
        self.assert_radius(0.5, *series, "--norm", "inf", "--read", 2, "--position", 2)

    def test_several_inputs_and_outputs_go_by_name(self):
        inputs = {"x": (FLOAT64, [0, 1]), "kind": (INT64, [0]), "y": (FLOAT64, [0, 2])}
        nodes = [("Gather", ["table", "kind"], "shift"), ("Add", ["x", "y"], "sum"), ("Add", ["sum", "shift"], "out")]
        file = self.write("m.onnx", model(inputs, nodes, ["sum", "out"], {"table": ([2, 2], [0, 0, 10, 20])}))
        data = self.npz(y=npy([[1, 2], [1, 2]]), x=npy([[0.5], [0.5]]), kind=array([2], [0, 1], "i8"))
        self.assert_refused("choose among 'sum', 'out' with --output-name", "predict", file, *data)
        self.assert_refused("several inputs", "predict", file, *self.origin(), "--output-name", "out")
        common = ["bounds", file, *data, "--output-name", "out", "--norm", "inf", "--radius", 1]
        self.assert_ranges(self.results(*common)[0], [-0.5, 0.5], [3.5, 4.5])
        self.assert_ranges(self.results(*common, "--features", "y")[1], [10.5, 21.5], [12.5, 23.5])
        self.assert_refused("another of the model's inputs", *common, "--array", "y")

    def test_an_open_first_axis_may_be_time(self):
        nodes = [("RNN", ["x", "w", "r"], "states", ("hidden_size", 1))]
        weights = {"w": ([1, 1, 1], [1]), "r": ([1, 1, 1], [2])}
        file = self.write("rnn.onnx", model({"x": (FLOAT64, [0, 1, 1])}, nodes, ["states"], weights))
        result = self.result("predict", file, "--data", self.write("x.npy", array([2, 1, 1], [0.5, 0])))
        self.assertLess(math.dist(result["logits"], [math.tanh(0.5), math.tanh(2 * math.tanh(0.5))]), 1e-12)

    def test_a_known_range_leaves_room_for_its_own_rounding(self):
        file = self.write("m.onnx", chain([1, 1], *zip(["Relu", *["Sigmoid"] * 3, *["Exp"] * 3])))
        query = "(declare-const X_0 Real) (declare-const Y_0 Real) (assert (>= X_0 -1)) (assert (<= X_0 0.001))"
        query += "(assert (<= Y_0 898.5098241148767150435465239))"  # at 0 it is 898.5098241148766069
        done = deept("verify", self.write("p.vnnlib", query), "--network", file, "--timeout", 1)
        self.assertIn(done.stdout.split()[0], ("sat", "unknown", "timeout"))

    def test_classes_have_the_names_that_skl2onnx_gives_them(self):
        inputs, zipped = {"x": (FLOAT64, [1, 2])}, ("ai.onnx.ml.ZipMap", ["x"], "y", ("classlabels_strings", "12"))
        file = self.write("sk.onnx", model(inputs, [zipped], ["y"], {}))
        given = self.result("certify", file, "--data", self.write("x.npy", npy([[1, 0]])), *BALL, "--label", 1)
        self.assertEqual((given["label"], given["verdict"]), (0, "certified"))

    def test_a_causal_model_is_read_at_its_last_token(self):
        heads = [("q_num_heads", 1), ("kv_num_heads", 1), ("is_causal", 1)]
        nodes = [("Gather", ["table", "input_ids"], "x"), ("Attention", ["x", "x", "x"], "logits", *heads)]
        table = {"table": ([3, 3], [1, 0, 0, 0, 1, 0, 0, 0, 1])}
        file = self.write("lm.onnx", model({"input_ids": (INT64, [1, 0])}, nodes, ["logits"], table, opset=23))
        common = [file, "--ids", "1 0 2"]
        self.assertEqual(self.result("predict", *common)["prediction"], 2)
        self.assertEqual(self.result("predict", *common, "--read", 0)["logits"], [0, 1, 0])
        ahead = self.result("certify", *common, "--read", 0, "--position", 2, "--norm", 2, "--radius", 100)
        self.assertEqual(ahead["verdict"], "certified")
        self.assert_refused("past the end", "predict", *common, "--read", 3)

    def test_a_mask_in_the_data_reaches_the_model(self):
        inputs = {"embeds": (FLOAT64, [1, 2]), "attention_mask": (FLOAT64, [1, 2])}
        file = self.write("mask.onnx", model(inputs, [("Mul", list(inputs), "out")], ["out"], {}))
        data = self.npz(embeds=npy([[1, 2]]), attention_mask=integers([[1, 0]]))
        self.assert_ranges(self.result("bounds", file, *data, *BALL), [0.9, 0], [1.1, 0])

import json
import math
import os

from harness import SENTENCE, TEXT_MODEL, CommandTest, deept

WORD = [TEXT_MODEL, *SENTENCE, "--position", 2]


class Balls(CommandTest):
    def test_logits_match_pytorch(self):
        result = self.result("predict", TEXT_MODEL, "--text", "It isn't CRÈME brûlée — just unwatchably dull 映画!")
        self.assertLess(math.dist(result["logits"], [1.635978, -1.415845]), 1e-5)
        self.assertEqual((result["prediction"], result["tokens"][0], result["tokens"][-1]), (0, "[CLS]", "[SEP]"))

    def test_margin_matches_the_authors_code(self):
        ball = ["--norm", "inf", "--radius", 0.0413, "--method", "fast", "--no-sum-refinement"]
        for arithmetic in ("float32", "float64"):
            result = self.result("certify", *WORD, *ball, "--arithmetic", arithmetic)
            self.assertAlmostEqual(result["margin"], 4.25004, delta=1e-4)
            self.assertEqual(result["verdict"], "certified")

    def test_a_prediction_is_not_shown_as_a_label(self):
        self.assertNotIn("label", self.result("certify", *WORD, "--norm", 2, "--radius", 0.01))

    def test_every_word_piece_is_perturbed_in_turn(self):
        results = self.results("certify", TEXT_MODEL, *SENTENCE, "--norm", 2, "--radius", 0.01)
        self.assertEqual([result["position"] for result in results], [1, 2, 3, 4, 5, 6])

    def test_the_radius_is_certified_and_just_beyond_it_is_not(self):
        found = self.result("radius", *WORD, "--norm", 1, "--attack")
        self.assertEqual(
            self.result("certify", *WORD, "--norm", 1, "--radius", found["radius"])["verdict"], "certified"
        )
        self.assertEqual(
            self.result("certify", *WORD, "--norm", 1, "--radius", found["radius"] * 1.01)["verdict"], "unknown"
        )
        self.assertLess(found["radius"], found["attack_radius"])

    def test_methods_rank_as_in_the_paper(self):
        fast, combined, precise = (
            self.result("radius", *WORD, "--norm", "inf", "--method", method)["radius"]
            for method in ("fast", "combined", "precise")
        )
        self.assertTrue(fast < combined < precise)

    def test_tight_is_the_default_and_nears_the_attack(self):
        result = self.result("radius", *WORD, "--norm", "inf", "--attack")
        self.assertTrue(0.8 < result["radius"] / result["attack_radius"] < 1)

    def test_explain_covers_every_layer(self):
        command = ["certify", *WORD, "--norm", 2, "--radius", 0.5, "--explain"]
        layers = self.result(*command)["layers"]
        causes = ["attention", "input", "relu"]
        self.assertEqual(
            [sorted(layer["half_widths"]) for layer in layers], [causes, causes, [*causes, "scores", "softmax"]]
        )
        self.assertRegex(
            deept(*command).stdout, r"layer 3: half-width [\d.]+ from \d+ symbols, attention [\d.]+%, input"
        )

    def test_a_timeout_is_reported_and_certifies_nothing_untried(self):
        result = self.result("radius", *WORD, "--norm", 2, "--timeout", 0)
        self.assertEqual((result["verdict"], result["radius"], result["timed_out"]), ("unknown", 0, True))

    def test_a_witness_lies_in_the_ball(self):
        result = self.result("certify", *WORD, "--norm", 2, "--radius", 3, "--attack")
        witness = result["witness"]
        self.assertEqual((result["verdict"], witness["prediction"], len(witness["input"])), ("falsified", 0, 64))
        self.assertLessEqual(witness["distance"], 3)

    def test_any_radius_gets_a_verdict(self):
        for method in ("fast", "precise", "tight"):
            for radius, verdict in ((0, "certified"), (1e-12, "certified"), (1e3, "unknown"), (1e30, "unknown")):
                result = self.result("certify", *WORD, "--norm", 2, "--radius", radius, "--method", method)
                self.assertEqual(result["verdict"], verdict)
                if radius < 1:
                    self.assertAlmostEqual(result["margin"], result["logits"][1] - result["logits"][0], delta=1e-5)

    def test_threads_do_not_change_the_result(self):
        one, three = (
            self.result("certify", *WORD, "--norm", 2, "--radius", 0.4, "--threads", n)["margin"] for n in (1, 3)
        )
        self.assertEqual(one, three)

    def test_thrust_agrees_with_eigen_or_says_why_it_cannot_run(self):
        command = ["certify", *WORD, "--norm", 2, "--radius", 0.3, "--arithmetic", "float64"]
        if os.environ.get("DEEPT_THRUST") != "OMP" and deept(*command, "--backend", "thrust").returncode != 0:
            self.assert_refused("GPU", *command, "--backend", "thrust")
            self.skipTest("no usable GPU, so only the refusal was checked")
        self.assertAlmostEqual(
            self.result(*command, "--backend", "thrust")["margin"], self.result(*command)["margin"], delta=1e-6
        )


class Synonyms(CommandTest):
    def command(self, dictionary, text="a Fascinating and well-made film ."):
        return [
            "certify",
            TEXT_MODEL,
            "--text",
            text,
            "--threat",
            "synonyms",
            "--synonyms",
            self.write("d.json", json.dumps(dictionary)),
        ]

    def test_bounds_lie_below_the_enumerated_margin(self):
        command = self.command(
            {"fascinating": ["Compelling", "fascinating", "compelling"], "FILM": ["movie", "picture"]}
        )
        box, hull, exact = (
            self.result(*command, "--method", "fast", *more) for more in (["--region", "box"], [], ["--enumerate"])
        )
        self.assertEqual((hull["sentences"], hull["verdict"]), ("6", "certified"))
        self.assertTrue((box["margin"] or -math.inf) < hull["margin"] <= exact["margin"])

    def test_a_witness_is_a_sentence_that_the_model_gets_wrong(self):
        result = self.result(*self.command({"good": ["fine", "bad"]}, "a good film"))
        self.assertEqual(
            (result["verdict"], result["witness"]["tokens"]), ("falsified", ["[CLS]", "a", "bad", "film", "[SEP]"])
        )
        self.assertEqual(
            self.result("predict", TEXT_MODEL, "--text", "a bad film")["prediction"], result["witness"]["prediction"]
        )

    def test_synonyms_of_any_length_are_covered(self):
        command = self.command({"film": ["motion picture", "映"], "well-made": ["good"]})
        texts = [
            f"a fascinating and {a} {b} ." for a in ("well-made", "good") for b in ("film", "motion picture", "映")
        ]
        rows = self.write("all.tsv", "\n".join(["sentence", *texts]))
        least = min(r["logits"][1] - r["logits"][0] for r in self.results("predict", TEXT_MODEL, "--data", rows))
        result = self.result(*command)
        self.assertEqual((result["verdict"], result["sentences"]), ("certified", "6"))
        self.assertTrue(0 < result["margin"] <= least)
        self.assertAlmostEqual(self.result(*command, "--enumerate")["margin"], least)
        self.assertEqual([note["synonym"] for note in result["unknown_synonyms"]], ["映"])

    def test_a_synonym_of_another_length_can_falsify(self):
        result = self.result(*self.command({"fun": ["funny", "very dull"]}, "a fun film ."))
        self.assertEqual((result["verdict"], result["witness"]["tokens"][2:4]), ("falsified", ["very", "dull"]))

    def test_what_is_not_covered_is_not_certified(self):
        result = self.result(*self.command({"fun": ["fun " * 600]}, "a fun film ."))
        self.assertEqual((result["verdict"], result["uncovered_synonyms"][0]["word"]), ("unknown", "fun"))
        hurried = self.result(*self.command({"fun": ["great fun"]}, "fun " * 20), "--timeout", 1)
        self.assertEqual((hurried["verdict"], hurried["timed_out"]), ("unknown", True))

    def test_a_dictionary_that_matches_nothing_says_so(self):
        self.assertIn("the dictionary matches no word", deept(*self.command({"zebra": ["horse"]})).stdout)

    def test_json_lines_carry_their_own_synonyms(self):
        row = {"tokens": ["a", "fun", "film"], "synonyms": [[], ["funny"], ["movie", "picture"]], "label": "positive"}
        result = self.result(
            "certify", TEXT_MODEL, "--data", self.write("s.jsonl", json.dumps(row)), "--threat", "synonyms"
        )
        self.assertEqual((result["sentences"], result["label"], result["verdict"]), ("6", 1, "certified"))

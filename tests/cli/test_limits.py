import json
import os
import struct
import subprocess

from harness import DEEPT, SENTENCE, TEXT_MODEL, CommandTest, npy, safetensors

LONG = ["--text", "the movie is well shot and very tragic , and one to think about after the credits roll ."]


class Limits(CommandTest):
    def measured(self, *arguments):
        """The one result, and the most memory that the run held, in bytes."""
        with subprocess.Popen([DEEPT, *map(str, arguments), "--json"], stdout=subprocess.PIPE) as run:
            return json.loads(run.stdout.read()), os.wait4(run.pid, 0)[2].ru_maxrss * 1024

    def test_a_memory_limit_costs_symbols_and_says_so(self):
        command = ["certify", TEXT_MODEL, *LONG, "--position", 2, "--norm", 2, "--radius", 0.05]
        free, free_bytes = self.measured(*command)
        capped, capped_bytes = self.measured(*command, "--max-memory", "90MB")
        self.assertNotIn("memory_limited", free)
        self.assertEqual((capped["verdict"], capped["memory_limited"]), ("certified", True))
        self.assertTrue(capped_bytes < min(90e6, free_bytes), (capped_bytes, free_bytes))

    def test_a_pass_that_cannot_fit_says_how_much_it_needs(self):
        # The last wide layer holds a coefficient for each of its neurons and each of the first's.
        inputs, widths, layers = 1, [1, 3000, 1, 3000, 2], {}
        for k, (before, after) in enumerate(zip(widths, widths[1:])):
            layers[f"{2 * k}.weight"] = ([after, before], [1] * (after * before))
            layers[f"{2 * k}.bias"] = ([after], [0] * after)
        self.write("wide/model.safetensors", safetensors(layers))
        model = self.write("wide/config.json", json.dumps({"model_type": "mlp", "input_size": inputs})).parent
        ball = ["--data", self.write("x.npy", npy([[0] * inputs])), "--norm", 2, "--radius", 1]
        (result,) = self.results("certify", model, *ball, "--max-memory", "80MB", status=2)
        self.assertRegex(result["error"], r"needs at least \d+ MB, but --max-memory is 80 MB")

    def test_a_model_too_large_for_the_limit_is_refused_unread(self):
        size = 4 * 65_536 * 3_072
        header = json.dumps(
            {"0.weight": {"dtype": "F32", "shape": [65_536, 3_072], "data_offsets": [0, size]}}
        ).encode()
        weights = self.write("huge/model.safetensors", struct.pack("<Q", len(header)) + header)
        os.truncate(weights, weights.stat().st_size + size)
        model = self.write("huge/config.json", json.dumps({"model_type": "mlp", "input_size": 3_072})).parent
        ball = ["--data", self.write("x.npy", npy([[0] * 3_072])), "--norm", "inf", "--radius", 0.1]
        self.assert_refused("MB, but --max-memory is 256 MB", "certify", model, *ball, "--max-memory", "256MB")

    def test_sizes_as_people_write_them(self):
        for size in ("1G", "1.5 GiB", "900mb", "1000000000"):
            self.assertEqual(self.result("predict", TEXT_MODEL, *SENTENCE, "--max-memory", size)["prediction"], 1)
        for size in ("", "lots", "-1G", "0", "1e30", "nan", "5 parsecs"):
            self.assert_refused("--max-memory", "predict", TEXT_MODEL, *SENTENCE, "--max-memory", size)

    def test_a_timeout_stops_a_pass(self):
        result = self.result(
            "certify", TEXT_MODEL, *SENTENCE, "--position", 2, "--norm", 2, "--radius", 0.1, "--timeout", 0
        )
        self.assertEqual((result["verdict"], result["margin"], result["timed_out"]), ("unknown", None, True))

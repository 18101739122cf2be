import csv
import gzip
import os
import re
import subprocess
import unittest

from harness import DEEPT, ROOT, CommandTest, deept
from onnx_files import WITH_ONNX, chain

COMPETITION = ROOT.parent / "shared/data/vnncomp"
KINK = chain([1, 1], ("Relu",), ("Gemm", ([1, 1], [1]), ([1], [-0.5])))
ONE_TO_ONE = "(declare-const X_0 Real) (declare-const Y_0 Real) "
UNIT = "(assert (>= X_0 -1)) (assert (<= X_0 1)) "


@unittest.skipUnless(WITH_ONNX, "this build has no ONNX")
class Verify(CommandTest):
    def arguments(self, assertions, model=KINK):
        return "verify", self.write("p.vnnlib", ONE_TO_ONE + assertions), "--network", self.write("m.onnx", model)

    def answer(self, assertions, *options):
        done = deept(*self.arguments(assertions), *options)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def test_a_witness_is_in_its_box_and_is_bad(self):
        boxes = "(assert (or (and (>= X_0 -1) (<= X_0 0.25)) (and (>= X_0 0.6) (<= X_0 0.7)))) "
        found = re.fullmatch(r"sat\n\(\(X_0 (\S+)\)\n \(Y_0 (\S+)\)\)\n", self.answer(boxes + "(assert (>= Y_0 0))"))
        x, y = map(float, found.groups())
        self.assertTrue(0.6 <= x <= 0.7)
        self.assertEqual(y, x - 0.5)

    def test_each_answer(self):
        self.assertEqual(self.answer(UNIT + "(assert (<= Y_0 -0.6))"), "unsat\n")
        self.assertEqual(self.answer(UNIT + "(assert (<= (+ Y_0 0.6) X_0))", "--threads", 1), "unsat\n")
        self.assertEqual(self.answer(UNIT + "(assert (< Y_0 -0.5))"), "unsat\n")
        self.assertEqual(self.answer(UNIT + "(assert (< (+ Y_0 0.5) X_0))"), "unknown\n")
        self.assertEqual(self.answer(UNIT + "(assert (<= Y_0 -0.6))", "--timeout", 0), "timeout\n")

    def test_an_input_without_a_bound_is_named(self):
        self.assertEqual(self.answer("(assert (<= Y_0 -0.6))"), "unsat\n")
        self.assertTrue(self.answer("(assert (>= Y_0 5000))").startswith("sat\n"))
        done = deept(*self.arguments("(assert (>= Y_0 1e30))"))
        self.assertEqual(done.stdout, "unknown\n")
        self.assertIn("X_0 lacks a bound", done.stderr)

    def test_the_command_line_of_vnnlib_2(self):
        query = self.write(
            "q.vnnlib",
            "(vnnlib-version <2.0>) (declare-network f (declare-input X real [1,1]) (declare-output Y real [1,1]))"
            "(assert (<= -1 X[0,0] 1)) (assert (<= Y[0,0] -0.6))",
        )
        model = self.write("a=b.onnx", KINK)
        self.assertEqual(deept("verify", query, "--network", f"f={model}").stdout, "unsat\n")
        self.assertEqual(deept("verify", query, "--network", model).stdout, "unsat\n")
        self.assertEqual(deept("verify", query, "--network", f"f={model}", "--timeout", 0).stdout, "timed-out\n")
        self.assert_refused("declares the network 'f'", "verify", query, "--network", f"g={model}")
        self.assert_refused("--network", "verify", query, "--network", f"f={model}", "--network", f"g={model}")
        self.assertEqual(deept("--name").stdout, "deept\n")
        self.assertRegex(deept("--version").stdout, r"^\d+\.\d+\.\d+\n$")

    def test_every_capability_of_the_standard_has_an_answer(self):
        def lines(name):
            return deept("supports", "--" + name).stdout.splitlines()

        self.assertEqual([len(lines(name)) for name in ("onnx-opset-versions", "vnnlib-versions")], [2, 2])
        self.assertLessEqual({"real", "float32"}, set(lines("onnx-element-types")))
        self.assertLessEqual({"Conv", "Relu", "Exp real"}, set(lines("onnx-operators")))
        for kind, theory in (
            ("hidden-node", "NH"),
            ("multiple-input-output", "MIO"),
            ("multiple-network", "SNET"),
            ("multiple-node-comparison", "MNC"),
            ("arithmetic-complexity", "LIN"),
        ):
            self.assertIn(theory, lines(kind + "-theories"))
        self.assertEqual(lines("optimised-disjunctive-reasoning") + lines("serialise-assignments"), ["false", "false"])
        self.assert_refused("give a capability", "supports")

    def test_the_scripts_of_vnncomp(self):
        def script(name, *arguments):
            line = [ROOT / "examples/vnncomp" / name, *map(str, arguments)]
            return subprocess.run(line, env=os.environ | {"DEEPT": DEEPT}, capture_output=True).returncode

        results = self.folder / "my results.txt"
        for assertion, seconds, expected in (
            ("(<= Y_0 -0.6)", 10, r"unsat\n$"),
            ("(>= Y_0 0)", 10.5, r"sat\n\(\(X_0 \S+\)\n \(Y_0 \S+\)\)\n$"),
            ("(<= Y_0 -0.6)", 0, r"timeout\n$"),
            ("(<= Y_7 0)", 10, r"error\n$"),
        ):
            _, query, _, model = self.arguments(f"{UNIT} (assert {assertion})")
            self.assertEqual(script("prepare_instance.sh", "v1", "any", model, query), 0)
            self.assertEqual(script("run_instance.sh", "v1", "any", model, query, results, seconds), 0)
            self.assertTrue(re.match(expected, results.read_text()), results.read_text())
        self.assertEqual(script("prepare_instance.sh", "v1", "any", model, self.folder / "none"), 1)
        for name in ("install_tool.sh", "prepare_instance.sh", "run_instance.sh"):
            self.assertEqual(script(name, "v2"), 2)

    def test_gzipped_files_and_version_2(self):
        text = b"""(vnnlib-version <2.0>)
            (declare-network f (declare-input X float64 [1,1]) (declare-output Y float64 [1,1]))
            (assert (<= -1 X[0,0] 1)) (assert (>= Y[0,0] 0.49))"""
        spec, model = self.write("p.vnnlib.gz", gzip.compress(text)), self.write("m.onnx.gz", gzip.compress(KINK))
        done = deept("verify", spec, "--network", model)
        self.assertEqual(done.stdout, "sat\nX float64 [1,1]\n1\nY float64 [1,1]\n0.5\n")

    def test_an_empty_box_is_pointed_out(self):
        done = deept(*self.arguments("(assert (>= X_0 1.5)) (assert (<= X_0 0.5)) (assert (<= Y_0 9))"))
        self.assertEqual((done.returncode, done.stdout), (0, "unsat\n"))
        self.assertIn("the input set is empty", done.stderr)

    def test_refusals(self):
        self.assert_refused("has 2 and 2", *self.arguments(UNIT, chain([1, 2], ("Relu",))))
        self.assert_refused("layer0", *self.arguments(UNIT, chain([1, 1], ("Mystery",))))
        broken = chain([1, 1], ("Gemm", ([1, 1], [float("nan")]), ([1], [0])))
        self.assert_refused("w0.0", *self.arguments(UNIT + "(assert (>= Y_0 1))", broken))
        self.assert_refused("--network", "verify", "p.vnnlib")

    @unittest.skipUnless(COMPETITION.exists(), "the VNN-COMP instances are not here")
    def test_competition_instances(self):
        for name, step in [("acasxu", 12), ("vit", 1000)]:
            with open(COMPETITION / name / "instances.csv") as rows:
                for row in list(csv.DictReader(rows))[::step]:
                    spec, model = (COMPETITION / name / row[key] for key in ("vnnlib", "onnx"))
                    answer = deept("verify", spec, "--network", model, "--timeout", 300).stdout.split()[0]
                    self.assertEqual(answer, row["alpha_beta_crown"], row)

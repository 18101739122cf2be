"""Checks on the headers as text, and on how they meet a compiler. The argument is the compiler."""

import re
import subprocess
import sys
import unittest
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[1] / "include"
COMPILER = sys.argv.pop(1)


class Headers(unittest.TestCase):
    def test_every_macro_has_the_prefix(self):
        """But the one that pcre2.h needs, which is undefined again after it."""
        text = "".join(header.read_text() for header in INCLUDE.rglob("*.hpp"))
        macros = re.findall(r"^\s*#\s*define\s+(\w+)", text, re.MULTILINE)
        self.assertIn("DEEPT_HD", macros)
        self.assertEqual([name for name in macros if not name.startswith("DEEPT_")], ["PCRE2_CODE_UNIT_WIDTH"])

    def test_includes_go_one_way(self):
        order = ["backend", "domain", "backward", "transformers", "graph", "networks", "verify", "io"]
        for rank, folder in enumerate(order):
            for header in (INCLUDE / "deept" / folder).rglob("*.hpp"):
                used = re.findall(r"#include <deept/(\w+)/", header.read_text())
                self.assertLessEqual(set(used), set(order[: rank + 1]), header)

    def test_a_folder_lists_only_what_users_may_include(self):
        for header in (INCLUDE / "deept").glob("*/*.hpp"):
            namespaces = re.findall(r"^namespace ([\w:]+) {", header.read_text(), re.MULTILINE)
            self.assertIn(namespaces[:1], ([], ["deept"]), header)

    def test_one_header_sets_multiples_of_the_slack(self):
        setting = [
            header.name for header in INCLUDE.rglob("*.hpp") if re.search(r"[3-9] \* slack<", header.read_text())
        ]
        self.assertEqual(setting, ["roundoff.hpp"])

    def test_the_built_in_networks_use_nothing_private(self):
        for name in ("bert", "vit", "mlp", "gpt2", "llama", "decoder_head", "encoder_layer", "pixels"):
            self.assertNotIn("detail::", (INCLUDE / "deept/networks" / f"{name}.hpp").read_text(), name)

    def test_the_runtime_shows_no_template_and_knows_no_command(self):
        runtime = INCLUDE.parent / "examples/runtime"
        self.assertEqual(
            [path.name for path in runtime.glob("*.hpp") if "template <" in path.read_text()], ["fail.hpp"]
        )
        self.assertEqual([path for path in runtime.rglob("*.?pp") if "cli" in re.findall(r"\w+", path.read_text())], [])

    def test_one_header_knows_protobuf(self):
        knowing = [header.name for header in INCLUDE.rglob("*.hpp") if re.search("onnx_pb|Proto", header.read_text())]
        self.assertEqual(knowing, ["parse.hpp"])

    def test_the_command_uses_nothing_private(self):
        sources = (INCLUDE.parent / "examples").rglob("*.?pp")
        self.assertEqual([source for source in sources if "detail::" in source.read_text()], [])

    def test_fast_math_is_refused(self):
        for flag, refused in (("-O2", False), ("-ffast-math", True), ("-Ofast", True), ("-ffinite-math-only", True)):
            command = [COMPILER, "-std=c++20", flag, "-E", "-I", INCLUDE, "-x", "c++", "-"]
            done = subprocess.run(
                command, input="#include <deept/backend/rigorous.hpp>", capture_output=True, text=True
            )
            self.assertEqual((done.returncode != 0, "-ffast-math" in done.stderr), (refused, refused), flag)


if __name__ == "__main__":
    unittest.main()

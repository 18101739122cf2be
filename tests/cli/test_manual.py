"""The snippets and links of the README and docs/."""

import json
import re
import shlex
import shutil
import subprocess
import tarfile

from harness import DEEPT, ROOT, CommandTest, npy, safetensors
from onnx_files import WITH_ONNX, chain
from test_long_runs import MPIRUN, WITH_MPI

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    for page in PAGES:
        for block in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
            yield page, block


def commands():
    for page, block in blocks("sh"):
        for line in block.replace("\\\n", "").splitlines():
            yield page, shlex.split(re.sub(r"[][]", "", line), comments=True)


def bare(code):
    return re.sub(r"(?<!:)//.*|\s", "", code)


class Manual(CommandTest):
    def test_each_piece_of_cpp_is_in_a_program_that_the_tests_run(self):
        programs = [
            bare(path.read_text()) for top in ("examples", "tests", "bench") for path in (ROOT / top).rglob("*.cpp")
        ]
        programs += [
            bare(path.read_text())
            for top in ("examples", "include/deept/networks")
            for path in (ROOT / top).glob("*.hpp")
        ]
        for page, block in blocks("cpp"):
            pieces = [bare(piece) for piece in block.split("\n\n")]
            self.assertTrue(any(all(piece in program for piece in pieces) for program in programs), f"{page}\n{block}")

    def test_each_line_of_cmake_is_in_the_downstream_project(self):
        project = (ROOT / "tests/downstream/CMakeLists.txt").read_text()
        project = bare(
            project.replace("${COMPONENTS}", "io onnx").replace("${DEEPT_URL}", "https://example.org/deept.git")
        )
        lines = [line.split("#")[0] for _, block in blocks("cmake") for line in block.splitlines()]
        self.assertTrue(lines)
        self.assertEqual([line for line in lines if bare(line) not in project], [])

    def test_each_link_leads_somewhere(self):
        for page in PAGES:
            for name, anchor in re.findall(r"\]\((?!http)([^)# ]*)#?([^) ]*)\)", page.read_text()):
                target = page.parent / name if name else page
                self.assertTrue(target.exists(), f"{page}: {name}")
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
                anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
                self.assertIn(anchor, anchors, f"{page}: {name}")

    def test_each_other_command_names_what_exists(self):
        presets = [
            preset["name"] for preset in json.loads((ROOT / "CMakePresets.json").read_text())["configurePresets"]
        ]
        for page, words in commands():
            for before, word in zip(["", *words], words):
                if before == "--preset":
                    self.assertIn(word, presets, page)
                if word.startswith(("tests/", "bench/", "examples/", "cmake/", ".ci/")):
                    self.assertTrue((ROOT / word).exists(), f"{page}: {word}")

    def stand_ins(self):
        """Small files under the names that the manual uses."""
        (self.folder / "examples").symlink_to(ROOT / "examples")
        shutil.copytree(ROOT / "tests/cli/hugging_face/bert", self.folder / "MODEL")
        self.write("sentences.tsv", "sentence\tlabel\na film\t1\n")
        self.write("sentences.jsonl", next(blocks("json"))[1].replace('"positive"', "1"))
        self.write("images.npy", npy([[0.2, 0.1]]))
        self.write("labels.txt", "1\n")
        neuron = {
            "U": ([1, 2], [3, 4]),
            "W": ([1, 1], [-1]),
            "C": ([2, 1], [1, 0]),
            "u": ([1], [0]),
            "c": ([2], [0, 1]),
        }
        self.write("MONDEQ/model.safetensors", safetensors(neuron))
        self.write("MONDEQ/config.json", '{"model_type": "mondeq", "input_size": 2, "hidden_size": 1, "num_labels": 2}')
        for name in ("cnn.onnx", "model.onnx"):
            self.write(name, chain([1, 2], ("Relu",)))
        self.write("forecast.onnx", chain([1, 12, 1], ("Flatten",), ("MatMul", ([12, 1], [0.1] * 12))))
        for name in ("series.npy", "deviations.npy"):
            self.write(name, npy([[1] * 12]))
        self.write("property.vnnlib", next(blocks("lisp"))[1])
        with tarfile.open(ROOT / "tests/onnx/models.tar.gz") as archive:
            self.write("bert/model.onnx", archive.extractfile("bert-script-14.onnx").read())
            self.write("bert/vocab.txt", archive.extractfile("vocab.txt").read())

    def test_each_deept_command_runs(self):
        self.stand_ins()
        lines = [["certify", "MODEL", "--data", "sentences.jsonl", "--threat", "synonyms"]]
        for _, words in commands():
            first = next((i for i, word in enumerate(words) if re.fullmatch(r"(\S+/)?deept", word)), None)
            if first is not None and (first == 0 or words[0] == "mpirun") and "thrust" not in words:
                lines.append((["MPI"] if first > 0 else []) + words[first + 1 :])
        self.assertGreater(len(lines), 10)
        for line in lines:
            if ".onnx" in " ".join(line) and not WITH_ONNX:
                continue
            launcher = MPIRUN if line[0] == "MPI" and WITH_MPI else []
            arguments = line[1:] if line[0] == "MPI" else line
            hurry = ["--timeout", "0.2"] if arguments[0] == "radius" else []
            done = subprocess.run(
                [*launcher, DEEPT, *arguments, *hurry], cwd=self.folder, capture_output=True, text=True
            )
            self.assertEqual(done.returncode, 0, f"{line}: {done.stderr}")

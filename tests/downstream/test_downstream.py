"""Builds and runs a user's project outside the checkout, in each way of getting deept. The argument is a built tree."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv.pop(1))
MODEL = ROOT / "examples/models/sst-3-narrow"
COMPONENTS = "io;onnx" if os.environ.get("DEEPT_ONNX") == "1" else "io"
ONLY_EIGEN = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("ZLIB", "PNG", "Protobuf", "OpenSSL", "Python3")]


def run(*command, status=0):
    environment = {name: value for name, value in os.environ.items() if name != "CXXFLAGS"} | {"OMP_NUM_THREADS": "3"}
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


class Downstream(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.project = shutil.copytree(Path(__file__).parent, self.folder / "project")
        self.build = self.folder / "build"

    def configure(self, way, *options, status=0):
        options = (f"-DWAY={way}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options)
        return run("cmake", "-G", "Ninja", "-S", self.project, "-B", self.build, *options, status=status)

    def check(self, way, *options):
        self.configure(way, *options)
        (only,) = json.loads((self.build / "compile_commands.json").read_text())
        flags = [word for word in only["command"].split() if word.startswith(("-W", "-O", "-m", "-f", "-DDEEPT"))]
        self.assertLessEqual({flag.split("=")[0] for flag in flags}, {"-fopenmp"})
        self.assertIn("CMAKE_BUILD_TYPE:STRING=\n", (self.build / "CMakeCache.txt").read_text())
        run("cmake", "--build", self.build)
        (self.folder / "table.csv").write_text("âge,size\n65,1.5\n", "cp1252")
        printed = run(self.build / "my_verifier", self.folder / "table.csv", MODEL / "vocab.txt")
        self.assertIn(f"at most 5 on {3 if flags else 1} threads", printed)
        run("cmake", "--install", self.build, "--prefix", self.folder / "theirs")
        self.assertFalse((self.folder / "theirs").exists())
        return printed

    def copy_of_deept(self, place):
        return shutil.copytree(ROOT, place, ignore=shutil.ignore_patterns(".*", "build", "build-*", "models"))

    def test_an_archive_unpacked_anywhere(self):
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder / "packed")
        (archive,) = (self.folder / "packed").glob("deept-*.tar.gz")
        shutil.unpack_archive(archive, self.folder / "some where")
        (prefix,) = (self.folder / "some where").iterdir()
        self.assertIn("positive", run(prefix / "bin/deept", "predict", MODEL, "--text", "fun"))
        self.assertFalse([file for file in prefix.rglob("*.cmake") if str(ROOT) in file.read_text()])
        self.assertIn(
            "threads\nfun\n1.5\n", self.check("package", f"-Ddeept_ROOT={prefix}", f"-DCOMPONENTS={COMPONENTS}")
        )

    def test_an_installed_package_says_what_a_component_lacks(self):
        run("cmake", "--install", BUILD, "--prefix", self.folder / "prefix")
        options = [f"-Ddeept_ROOT={self.folder / 'prefix'}", *ONLY_EIGEN]
        self.assertIn("needs zlib, libpng", self.configure("package", *options, "-DCOMPONENTS=io", status=1))
        self.assertIn("one of core", self.configure("package", *options, "-DCOMPONENTS=gpu", status=1))
        self.configure("package", *options, "-DCOMPONENTS=")

    def test_fetch_content(self):
        git = ["git", "-C", self.copy_of_deept(self.folder / "remote"), "-c", "user.name=t", "-c", "user.email=t@t"]
        for step in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "all"]):
            run(*git, *step)
        self.check("fetch", f"-DDEEPT_URL={(self.folder / 'remote').as_uri()}", *ONLY_EIGEN)

    def test_a_wrong_propagate_gets_one_short_error(self):
        source = """#include <deept/backend/eigen.hpp>
            #include <deept/verify/network.hpp>
            struct Net { using BackendType = deept::EigenBackend<double>; };
            template <deept::Zonotope Z> Z propagate(const Net&, Z x) { return x; }
            int main() { deept::predict(Net(), Eigen::Vector2d(0, 0)); }"""
        folders = [f"-I{ROOT / 'include'}", *run("pkg-config", "--cflags", "eigen3").split()]
        command = [os.environ.get("CXX", "c++"), "-std=c++20", "-fsyntax-only", *folders, "-x", "c++", "-"]
        errors = subprocess.run(command, input=source, capture_output=True, text=True).stderr
        self.assertEqual(errors.count("error:"), 1, errors)
        self.assertIn("Z propagate(const YourNetwork& network, Z x, const deept::Schedule& schedule)", errors)

    def test_add_subdirectory(self):
        self.copy_of_deept(self.project / "deept")
        self.check("subdirectory", *ONLY_EIGEN)


if __name__ == "__main__":
    unittest.main()

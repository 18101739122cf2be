"""Runs clang-tidy on every source of the build folders given as arguments.

Nearly all of its time goes to the library's headers, once for each source. So the examples, bindings and benchmarks
are checked as one source, with each program in a namespace of its own. The tests are checked as another.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nanobind

ROOT = Path(__file__).resolve().parents[1]
# The same files again, for another backend. bench/device.cpp instantiates that one.
REPEATS = ("thrust_tests.dir", "thrust_kernels.dir")


def flags_of_sources(folders: list[str]) -> dict[Path, list[str]]:
    """Each source's flags, with an option and its value as one."""
    entries = [entry for folder in folders for entry in json.loads(Path(folder, "compile_commands.json").read_text())]
    sources = {}
    for entry in entries:
        if any(target in entry["command"] for target in REPEATS):
            continue
        words = shlex.split(re.sub(r" (-isystem|-include) ", r" \1", entry["command"]))
        sources[Path(entry["file"])] = words[1 : words.index("-o")]
    return sources


def include(source: Path) -> str:
    return f'#include "{source}"  // NOLINT(bugprone-suspicious-include)'


def add_source(sources: dict[Path, list[str]], name: str, lines: list[str], flags: list[str]) -> None:
    gathered = ROOT / "build-lint" / name
    gathered.parent.mkdir(exist_ok=True)
    gathered.write_text("\n".join([*lines, ""]))
    sources[gathered] = list(dict.fromkeys(flags))


def gather_programs(sources: dict[Path, list[str]]) -> None:
    """Replaces the programs' sources by one that includes them all."""
    headers, bodies, flags = [], [], []
    for source in list(sources):
        folder = source.parent
        program = include(source)
        if folder in (ROOT / "examples", ROOT / "bench"):
            headers += re.findall(r"^#include .*", source.read_text(), re.MULTILINE)
            bodies.append(f"namespace {folder.name}::{source.stem}_program {{\n{program}\n}}")
            flags += [f"-iquote{folder}", *sources.pop(source)]
        elif folder.name in ("examples", "runtime"):  # the command, which CMake has gathered
            headers.append(program)
            flags += sources.pop(source)
    headers += map(include, sorted((ROOT / "examples/python/bindings").glob("*.cpp")))
    flags += [f"-isystem{nanobind.include_dir()}", f"-isystem{sysconfig.get_path('include')}"]
    add_source(sources, "programs.cpp", [*dict.fromkeys(headers), *bodies], flags)


def gather_tests(sources: dict[Path, list[str]]) -> None:
    """Replaces the tests' and the kernels' sources by one that includes them all."""
    tests = [source for source in sources if source.stem.endswith(("_tests", "protobuf_first", "eigen"))]
    flags = [flag for source in tests for flag in sources.pop(source)]
    add_source(sources, "tests.cpp", [include(source) for source in tests], flags)


def passes(source: Path, flags: list[str]) -> bool:
    command = ["clang-tidy-22", "--quiet", f"--config-file={ROOT}/.clang-tidy", str(source), "--", *flags, "-Wno-error"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout, done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    sources = flags_of_sources(sys.argv[1:])
    gather_programs(sources)
    gather_tests(sources)
    longest_first = sorted(sources, key=lambda source: source.stem not in ("programs", "tests"))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(lambda source: passes(source, sources[source]), longest_first))) else 1


if __name__ == "__main__":
    sys.exit(main())

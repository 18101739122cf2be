"""Compiles each header alone and without warnings, as the build folder given compiles the command."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[1] / "include"


def main():
    entries = json.loads(Path(sys.argv[1], "compile_commands.json").read_text())
    words = shlex.split(next(entry["command"] for entry in entries if "DEEPT_VERSION" in entry["command"]))
    command = [*words[: words.index("-include")], "-std=c++20", "-O0", "-Werror", "-fsyntax-only", "-x", "c++", "-"]
    lacking = ["cuda_device"]
    lacking += [] if "-DDEEPT_WITH_THRUST" in words else ["backend/thrust.hpp", "host_device"]
    lacking += [] if "-DDEEPT_WITH_ONNX" in words else ["io/onnx"]
    every = [str(path.relative_to(INCLUDE)) for path in sorted(INCLUDE.rglob("*.hpp"))]
    headers = [header for header in every if not any(part in header for part in lacking)]

    def compiles(header):
        return subprocess.run(command, input=f"#include <{header}>", text=True).returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = [header for header, good in zip(headers, pool.map(compiles, headers)) if not good]
    print(f"{len(headers) - len(failed)} compile, {len(every) - len(headers)} skipped, {len(failed)} fail", *failed)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

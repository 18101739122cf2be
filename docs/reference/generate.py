#!/usr/bin/env python3
"""Writes the reference pages in this folder from the comments of the headers and the Python package. Needs doxygen."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from cpp_declarations import declarations_in
from cpp_page import cpp_page
from doxygen_xml import parse_headers
from page_parts import page, table
from python_page import python_page

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[1] / "include"
PACKAGE = HERE.parents[1] / "examples/python/deept"

# For each page, its title, its topic and its folders of include/deept.
CPP_PAGES = {
    "backend.md": ("Backends", "exceptions, tensors, the CPU and GPU backends, and limits", (".", "backend")),
    "domain.md": ("The domain", "the zonotope, its symbols, its bounds and gradients", ("domain", "backward")),
    "transformers.md": ("Transformers", "operations on zonotopes, and their weights", ("transformers",)),
    "graph.md": ("Graphs", "tracing, passes and schedules", ("graph",)),
    "networks.md": ("Networks", "structs of weights, each with its `propagate`", ("networks",)),
    "verify.md": ("Verifiers", "questions about a network, and their answers", ("verify",)),
    "io.md": ("Input and output", "readers of models, data and properties", ("io",)),
}
# These lie in subfolders, but a public header brings their names.
INNER_HEADERS = {
    "verify": [f"mondeq/{name}.hpp" for name in ("decide", "ellipsoid", "lipschitz", "problem", "robustness")],
    "io": ["onnx/importer.hpp", "onnx/operator_model.hpp", "vnnlib/variables.hpp"],
}
PYTHON_PAGE = "python.md"
CONTENTS_PAGE = "README.md"


def headers_of(folder: str) -> list[Path]:
    path = INCLUDE / "deept" / folder
    return sorted(path.glob("*.hpp")) + [path / name for name in INNER_HEADERS.get(folder, [])]


def pages() -> dict[str, str]:
    """The text of each page, by its file's name."""
    headers = {
        name: [header for folder in folders for header in headers_of(folder)]
        for name, (_, _, folders) in CPP_PAGES.items()
    }
    sources = {
        header.relative_to(INCLUDE).as_posix(): header.read_text("utf-8")
        for each in headers.values()
        for header in each
    }
    declared = declarations_in(parse_headers(sources), sources)
    texts, contents = {}, []
    for name, (title, topic, _) in CPP_PAGES.items():
        paths = [header.relative_to(INCLUDE).as_posix() for header in headers[name]]
        texts[name] = cpp_page(title, topic, {path: sources[path] for path in paths}, declared)
        contents.append((f"[{title}]({name})", topic))
    texts[PYTHON_PAGE] = python_page(PACKAGE)
    contents.append((f"[Python]({PYTHON_PAGE})", "the package `deept`"))
    texts[CONTENTS_PAGE] = page("Reference", [table(("Page", "Topic"), contents)])
    return texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a page is stale")
    only_check = parser.parse_args().check
    wanted = pages()
    found = {path.name: path.read_text("utf-8") for path in HERE.glob("*.md")}
    if unknown := sorted(found.keys() - wanted.keys()):
        sys.exit(f"Nothing generates {', '.join(unknown)} in docs/reference. Remove or move them.")
    stale = [name for name, text in wanted.items() if found.get(name) != text]
    if only_check and stale:
        sys.exit(f"Stale in docs/reference: {', '.join(stale)}. Run docs/reference/generate.py, and commit them.")
    for name in stale:
        (HERE / name).write_text(wanted[name], "utf-8")
        print(f"Wrote docs/reference/{name}")


if __name__ == "__main__":
    main()

"""Lays out the Python package's public names as a page."""

from __future__ import annotations

import ast
import re
from itertools import groupby
from pathlib import Path

from page_parts import Anchors, code, page, prose, table, wrapped
from python_names import Definition, module_of, public_definitions

TITLE = "Python"
# For each section, the modules that define its names.
SECTIONS = {
    "Questions": ("_questions", "_options"),
    "Models": ("_model",),
    "Answers": ("_results",),
    "Exceptions": ("_errors",),
    "Zonotopes by hand": ("_core", "_relaxation"),
}
# The titles within a docstring whose lines are `name: meaning`, and what the names are.
TABLES = {"Args": "Argument", "Attributes": "Name", "Raises": "Raises"}
MOST_IN_HEADING = 5  # names
WITHOUT_METHODS = ("Model", "Result", "Bounds")  # theirs are for the package's own use


def _docstring(node: Definition | ast.Module) -> list[str]:
    blocks = []
    for paragraph in (ast.get_docstring(node) or "").split("\n\n"):
        first, _, rest = paragraph.partition("\n")
        title = first.removesuffix(":")
        if title in TABLES:
            rows = re.findall(r"^    (\S[^:]*): (.*(?:\n     +.*)*)", rest, re.MULTILINE)
            cells = [(f"`{name}`", prose(" ".join(meaning.split()))) for name, meaning in rows]
            blocks.append(table((TABLES[title], "When" if title == "Raises" else "Meaning"), cells))
        elif title == "Returns":
            blocks.append(f"**Returns:** {prose(' '.join(rest.split()))}")
        elif first.startswith("    "):
            blocks.append(code("python", [line.removeprefix("    ") for line in paragraph.splitlines()]))
        else:
            blocks.append(prose(paragraph))
    return blocks


def _argument(argument: ast.arg, default: ast.expr | None = None, stars: str = "") -> str:
    annotation = f": {ast.unparse(argument.annotation)}" if argument.annotation else ""
    return stars + argument.arg + annotation + (f" = {ast.unparse(default)}" if default else "")


def _signature(function: ast.FunctionDef, owner: str = "") -> list[str]:
    given = function.args
    ordered = given.posonlyargs + given.args
    defaults = [None] * (len(ordered) - len(given.defaults)) + list(given.defaults)
    arguments = [_argument(each, default) for each, default in zip(ordered, defaults) if each.arg != "self"]
    if given.vararg or given.kwonlyargs:
        arguments.append(_argument(given.vararg, stars="*") if given.vararg else "*")
    arguments += map(_argument, given.kwonlyargs, given.kw_defaults)
    if given.kwarg:
        arguments.append(_argument(given.kwarg, stars="**"))
    result = ast.unparse(function.returns) if function.returns else "None"
    if "property" in map(ast.unparse, function.decorator_list):
        return [f"{owner}{function.name}: {result}"]
    return wrapped(owner + function.name, arguments, f" -> {result}")


def _class(node: ast.ClassDef) -> list[str]:
    bases = f"({', '.join(map(ast.unparse, node.bases))})" if node.bases else ""
    fields = [ast.unparse(each) for each in node.body if isinstance(each, ast.AnnAssign)]
    fields = [f"    {field}" for field in fields if not field.startswith("_")]
    methods = []
    for each in node.body:
        if isinstance(each, ast.FunctionDef) and not each.name.startswith("_") and node.name not in WITHOUT_METHODS:
            is_static = "staticmethod" in map(ast.unparse, each.decorator_list)
            signature = " ".join(line.strip() for line in _signature(each, f"{node.name}." if is_static else ""))
            methods.append((f"`{signature.replace('( ', '(')}`", " ".join(_docstring(each))))
    declaration = code("python", [f"class {node.name}{bases}{':' if fields else ''}", *fields])
    return [declaration, *_docstring(node), table(("Member", "Meaning"), methods) if methods else ""]


def _entry(alike: list[Definition]) -> list[str]:
    if isinstance(alike[0], ast.ClassDef):
        return _class(alike[0])
    lines = [line for each in alike if isinstance(each, ast.FunctionDef) for line in _signature(each)]
    return [code("python", lines), *_docstring(alike[0])]


def python_page(package: Path) -> str:
    """Neighbours with the same docstring share an entry."""
    definitions = public_definitions(package)
    if unplaced := definitions.keys() - {module for modules in SECTIONS.values() for module in modules}:
        raise LookupError(f"SECTIONS has no place for {sorted(unplaced)}")
    anchors, contents, blocks = Anchors(TITLE), [], []
    for section, modules in SECTIONS.items():
        section_link, links = f"[{section}]({anchors.next(section)})", []
        blocks.append(f"## {section}")
        nodes = [node for module in modules for node in definitions[module]]
        for _, run in groupby(nodes, lambda node: ast.get_docstring(node) or node.name):
            alike = list(run)
            names = [f"`{node.name}`" for node in alike]
            heading = ", ".join(names) if len(names) <= MOST_IN_HEADING else f"{names[0]} and the like"
            anchor = anchors.next(heading)
            links += [f"[{name}]({anchor})" for name in names]
            blocks += [f"### {heading}", *_entry(alike)]
        contents.append((section_link, ", ".join(links)))
    return page(TITLE, [*_docstring(module_of(package, "__init__")), table(("Section", "Names"), contents), *blocks])

"""Finds the definitions of a package's public names, without importing it."""

from __future__ import annotations

import ast
from pathlib import Path
from typing import Union

Definition = Union[ast.FunctionDef, ast.ClassDef]


def module_of(package: Path, name: str) -> ast.Module:
    """A compiled module is read from its stub."""
    stub = package / f"{name}.pyi"
    return ast.parse((stub if stub.exists() else stub.with_suffix(".py")).read_text("utf-8"))


def public_definitions(package: Path) -> dict[str, list[Definition]]:
    """Those of `__all__`, by the module that defines them, and in its order."""
    body = module_of(package, "__init__").body
    assigned = {ast.unparse(node.targets[0]): node.value for node in body if isinstance(node, ast.Assign)}
    public = set(ast.literal_eval(assigned["__all__"]))
    found = {}
    for node in body:
        if isinstance(node, ast.ImportFrom) and node.module:
            names = public & {alias.name for alias in node.names}
            found[node.module] = [
                each
                for each in module_of(package, node.module).body
                if isinstance(each, (ast.FunctionDef, ast.ClassDef)) and each.name in names
            ]
    if missing := public - {each.name for definitions in found.values() for each in definitions}:
        raise LookupError(f"found no function or class for {sorted(missing)}")
    return found

"""Lays out the declarations of some headers as a page."""

from __future__ import annotations

import re
from collections.abc import Mapping

from cpp_declarations import Declaration
from page_parts import Anchors, code, page, prose, table

INCLUDE = "../../include"
INDENTED = re.compile(r"((?:^  +.*\n?)+)", re.MULTILINE)
REMARK = re.compile(r"\n\n((?:// .*\n)+)\n")


def _opening(source: str) -> str:
    """The comment about a whole header, which stands alone before its namespace."""
    found = REMARK.search(source.partition("\nnamespace ")[0] + "\n")
    return re.sub(r"^// ", "", found[1].strip(), flags=re.MULTILINE) if found else ""


def _by_name(declarations: list[Declaration]) -> dict[str, list[Declaration]]:
    overloads: dict[str, list[Declaration]] = {}
    for declaration in declarations:
        overloads.setdefault(declaration.name, []).append(declaration)
    return overloads


def _comment(comment: str) -> list[str]:
    """Its indented lines are formulas or code."""
    parts = enumerate(INDENTED.split(comment))
    return [code("text", part.splitlines()) if k % 2 else prose(part.strip()) for k, part in parts]


def _entry(overloads: list[Declaration]) -> list[str]:
    """Each comment, and below it the overloads up to the next one."""
    runs: list[tuple[str, list[str]]] = []
    for overload in overloads:
        if overload.comment or not runs:
            runs.append((overload.comment, []))
        runs[-1][1].extend(overload.code)
    return [block for comment, lines in runs for block in (*_comment(comment), code("cpp", lines))]


def cpp_page(title: str, topic: str, sources: Mapping[str, str], declared: Mapping[str, list[Declaration]]) -> str:
    """Both are by a header's path under include/, and the page shows those of `sources`."""
    anchors, contents, blocks = Anchors(title), [], []
    for path, source in sources.items():
        declarations, about = declared[path], prose(_opening(source))
        if not declarations and not about:
            continue
        short = path.removeprefix("deept/")
        header_link, links = f"[{short}]({anchors.next(short)})", []
        blocks += [f"## {short}", f"[`#include <{path}>`]({INCLUDE}/{path})", about]
        for name, overloads in _by_name(declarations).items():
            links.append(f"[`{name}`]({anchors.next(name)})")
            blocks += [f"### `{name}`", *_entry(overloads)]
        contents.append((header_link, ", ".join(links) or about))
    opening = f"{topic[0].upper()}{topic[1:]}. All are in namespace `deept`. [Other pages](README.md) have the rest."
    return page(title, [opening, table(("Header", "Names"), contents), *blocks])

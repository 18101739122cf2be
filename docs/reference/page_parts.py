"""The pieces of Markdown that all the pages are made of."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence

NOTE = "*[generate.py](generate.py) writes this page from the source's comments. Edit those, and run it again.*"
WIDTH = 116  # of a line of code
CODE_SPAN = re.compile(r"(`[^`]*`)")


def page(title: str, blocks: Iterable[str]) -> str:
    return "\n\n".join([NOTE, f"# {title}", *filter(None, blocks)]) + "\n"


def code(language: str, lines: Iterable[str]) -> str:
    return "\n".join([f"```{language}", *lines, "```"])


def table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|").replace("\n", " ") for cell in cells) + " |"

    return "\n".join([line(titles), "|---" * len(titles) + "|", *map(line, rows)])


def prose(comment: str) -> str:
    """A comment, with links to the pages that it names, and with nothing taken for HTML."""
    parts = CODE_SPAN.split(comment)
    for k in range(0, len(parts), 2):
        escaped = parts[k].replace("<", r"\<")
        parts[k] = re.sub(r"docs/([\w-]+\.md(?:#[\w-]+)?)", r"[\g<0>](../\1)", escaped)
    return "".join(parts)


def wrapped(start: str, arguments: Sequence[str], end: str, width: int = WIDTH) -> list[str]:
    """`start(arguments)end`, on as many lines as it needs."""
    whole = f"{start}({', '.join(arguments)}){end}"
    if len(whole) <= width or not arguments:
        return [whole]
    lines = [f"{start}("]
    for piece in [*(f"{argument}," for argument in arguments[:-1]), f"{arguments[-1]}){end}"]:
        if len(lines) > 1 and len(f"{lines[-1]} {piece}") <= width:
            lines[-1] += f" {piece}"
        else:
            lines.append(f"    {piece}")
    return lines


class Anchors:
    """GitHub's anchors for the headings of one page, which must be asked for in order."""

    def __init__(self, title: str) -> None:
        self._seen: Counter[str] = Counter()
        self.next(title)

    def next(self, heading: str) -> str:
        name = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        repeats = self._seen[name]
        self._seen[name] += 1
        return f"#{name}-{repeats}" if repeats else f"#{name}"

"""The exceptions that deept raises."""

from __future__ import annotations

import re


class Error(Exception):
    """The base of all of deept's exceptions."""


class ArgumentError(Error, ValueError):
    """An argument does not fit the model or the question."""


class ModelError(Error):
    """A model or a file cannot be read, or does something that deept does not support."""


class MemoryLimitError(Error, MemoryError):
    """Even the smallest pass would go past `max_memory`."""


def from_core(kind: str, message: bytes) -> Error:
    """The runtime names the command's flags, which are keywords here."""
    text = message.decode(errors="replace")
    text = re.sub(r"(?<![\w-])--([a-z][a-z-]*)", lambda flag: "`" + flag[1].replace("-", "_") + "`", text)
    kinds = {each.__name__: each for each in (Error, ArgumentError, ModelError, MemoryLimitError)}
    return kinds[kind](text)

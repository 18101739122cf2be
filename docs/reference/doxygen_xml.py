"""Has Doxygen parse the headers.

Doxygen would read the formulas in a comment as its own markup. So it gets each line of one in hexadecimal, and only
decides which declaration that belongs to.
"""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

SETTINGS = """
INPUT = deept
RECURSIVE = YES
EXTRACT_ALL = YES
EXCLUDE_SYMBOLS = detail tuning
MACRO_EXPANSION = YES
EXPAND_ONLY_PREDEF = YES
SEARCH_INCLUDES = NO
PREDEFINED = DEEPT_HD=
GENERATE_HTML = NO
GENERATE_LATEX = NO
GENERATE_XML = YES
XML_PROGRAMLISTING = NO
HAVE_DOT = NO
QUIET = YES
"""
KINDS = ("namespace", "class", "struct", "concept")
COMMENT = re.compile(r"(///<?) ?(.*)")


def _encoded(source: str) -> str:
    return COMMENT.sub(lambda match: f"{match[1]} x{match[2].encode().hex()}", source)


def comment_of(element: Element) -> str:
    """As it stands in the header, without its slashes."""
    parts = [*element.findall("briefdescription"), *element.findall("detaileddescription")]
    words = " ".join("".join(part.itertext()) for part in parts).split()
    return "\n".join(bytes.fromhex(word[1:]).decode() for word in words)


def parse_headers(sources: Mapping[str, str]) -> list[Element]:
    """From each header's text, by its path under include/, to a `compounddef` for each namespace, class and concept."""
    if not shutil.which("doxygen"):
        sys.exit("The reference needs doxygen. Run cmake/install-packages doxygen.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path, source in sources.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(_encoded(source), "utf-8")
        subprocess.run(["doxygen", "-"], input=SETTINGS, text=True, cwd=folder, check=True)
        files = [file for kind in KINDS for file in sorted(folder.glob(f"xml/{kind}*.xml"))]
        return [compound for file in files for compound in ElementTree.parse(file).findall("compounddef")]

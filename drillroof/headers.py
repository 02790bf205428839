"""A kernel's source as one text, with the user's own headers in place of their `#include` lines.

Drivers disagree on include paths that hold spaces, and some cache a build by the main file alone.
"""

import json
import os
import re
import zlib
from collections.abc import Sequence
from pathlib import Path

from drillroof.errors import DrillroofError
from drillroof.files import read_text

_MOST_CHARACTERS = 8_000_000
_MOST_DEPTH = 50
_COMMENT_OR_STRING = (
    r"""//(?:\\\n|[^\n])*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'"""
)
_DIRECTIVE = re.compile(
    rf"""^[ \t]*\#[ \t]*(?:include[ \t]*(?:"|(?P<system><))(?P<header>[^">\n]+)[">]
    |(?P<branch>else|endif)\b|(?P<once>pragma[ \t]+once))|{_COMMENT_OR_STRING}""",
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)


def with_headers(
    path: Path, folders: Sequence[Path], text: str | None = None
) -> tuple[str, list[Path]]:
    """The whole text, and the headers in it. One that is in no folder is left to the compiler."""
    headers: list[Path] = []
    return _expanded(path, read_text(path) if text is None else text, folders, (), headers), headers


def _expanded(
    path: Path, text: str, folders: Sequence[Path], within: tuple[Path, ...], headers: list[Path]
) -> str:
    within = (*within, path.resolve())
    name, once = json.dumps(path.name, ensure_ascii=False), False
    had_headers = len(headers)

    def replacement(found: re.Match[str]) -> str:
        nonlocal once
        once |= bool(found["once"])
        searched = folders if found["system"] else (path.parent, within[0].parent, *folders)
        places = (each / found["header"] for each in searched if found["header"])
        header = next(filter(os.path.isfile, places), None)
        if not header and not (found["branch"] and len(headers) > had_headers):
            return "" if found["once"] else found[0]
        # The count of lines is set again after each header, and after a branch that may skip one.
        resume = f"\n#line {text.count(chr(10), 0, found.start()) + 1} {name}\n"
        if not header:
            return found[0] + resume
        if header.resolve() in within:
            return ""
        headers.append(header)
        if len(within) > _MOST_DEPTH or sum(map(os.path.getsize, headers)) > _MOST_CHARACTERS:
            raise DrillroofError(f"{path}: its headers are too large or too deep. Include fewer.")
        return _expanded(header, read_text(header), folders, within, headers) + resume

    whole = f"#line 1 {name}\n{_DIRECTIVE.sub(replacement, text)}"
    guard = f"DRILLROOF_ONCE_{zlib.crc32(os.fsencode(within[-1])):08X}"
    return f"#ifndef {guard}\n#define {guard}\n{whole}\n#endif" if once else whole

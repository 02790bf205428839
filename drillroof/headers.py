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

_MOST_BYTES, _MOST_INCLUDES, _MOST_DEPTH = 8_000_000, 2_000, 50
# One that is never closed matches too, or each of many would be scanned to its end.
_COMMENT_OR_STRING = (
    r"""//(?:\\\n|[^\n])*+|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n]){1,8}'"""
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
    pasted_bytes = 0

    def expanded(file: Path, text: str, within: tuple[Path, ...]) -> str:
        within = (*within, file.resolve())
        name, once = json.dumps(file.name, ensure_ascii=False), False
        had_headers, line, counted_to = len(headers), 1, 0

        def replacement(found: re.Match[str]) -> str:
            nonlocal once, line, counted_to, pasted_bytes
            once |= bool(found["once"])
            searched = folders if found["system"] else (file.parent, within[0].parent, *folders)
            places = (each / found["header"] for each in searched if found["header"])
            header = next(filter(os.path.isfile, places), None)
            if not header and not (found["branch"] and len(headers) > had_headers):
                return "" if found["once"] else found[0]
            # The line's number is set again after a header, and after a branch that may skip one.
            line, counted_to = line + text.count("\n", counted_to, found.start()), found.start()
            resume = f"\n#line {line} {name}\n"
            if not header:
                return found[0] + resume
            if header.resolve() in within:
                return ""
            headers.append(header)
            pasted_bytes += len(included := read_text(header))
            if (
                len(within) > _MOST_DEPTH
                or len(headers) > _MOST_INCLUDES
                or pasted_bytes > _MOST_BYTES
            ):
                raise DrillroofError(
                    f"{path}: its headers pass the limit of {_MOST_BYTES / 1e6:g} MB, "
                    f"{_MOST_INCLUDES:,} includes or {_MOST_DEPTH} levels. Include fewer."
                )
            return expanded(header, included, within) + resume

        whole = f"#line 1 {name}\n{_DIRECTIVE.sub(replacement, text)}"
        guard = f"DRILLROOF_ONCE_{zlib.crc32(os.fsencode(within[-1])):08X}"
        return f"#ifndef {guard}\n#define {guard}\n{whole}\n#endif" if once else whole

    return expanded(path, read_text(path) if text is None else text, ()), headers

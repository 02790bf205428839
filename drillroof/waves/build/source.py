"""A kernel's file, made ready for clang: its headers pasted in, and its host code cut out.

Host code needs headers and libraries that may not be here. So each top-level declaration that does
not compile is blanked, and its errors are kept in case the chosen kernel turns out to need it.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from drillroof.headers import with_headers

_INCLUDE = re.compile(r'^\s*#\s*include\s*(?:"[^"]+"|<[^>]+>)')
# A `#pragma once` would put a guard ahead of the first line, and a `#line` would renumber them.
_UNWANTED = re.compile(r"^[ \t]*#[ \t]*(pragma once|line\b.*|\d.*)", re.MULTILINE)
_LINE_MARK = re.compile(r'^#line (\d+) "(.*)"\n', re.MULTILINE)
_NOT_CODE = re.compile(
    r"//(?:\\\n|.)*+|/\*(?s:.*?)(?:\*/|\Z)|^[ \t]*#(?:\\\n|/\*(?s:.*?)(?:\*/|\Z)|.)*+"
    r"""|(?P<text>R"(?P<tag>\w*)\((?s:.*?)\)(?P=tag)"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n]){1,4}')""",
    re.MULTILINE,
)
_SCOPE = re.compile(r'\s*((inline\s+)?namespace\b[\w\s:]*|extern\s*"+\s*)$')
_ATTRIBUTE = re.compile(
    r"__(launch_bounds|attribute|align)__\s*\((?:[^()]|\((?:[^()]|\(.*?\))*\))*\)"
)

Complaint = tuple[int | None, str]


@dataclass(slots=True, eq=False)
class Declaration:
    """One top-level declaration: where it lies, and why it was cut, if it was."""

    start: int
    end: int
    head: str  # up to its body or its value
    errors: list[Complaint] = field(default_factory=list)

    @property
    def is_kernel(self) -> bool:
        return "__global__" in self.head

    @property
    def on_device(self) -> bool:
        return self.is_kernel or "__device__" in self.head

    @property
    def name(self) -> str:
        """The name of the function that it declares, or nothing."""
        found = re.search(r"(\w+)\s*(<[^()]*>\s*)?\(", _ATTRIBUTE.sub("", self.head))
        return found[1] if found else ""


class KernelSource:
    """The text that clang is given, and the way back from its lines to the user's."""

    def __init__(self, text: str, path: Path, folders: Sequence[Path] = ()) -> None:
        # For each line: the user's line, and the place in a header if it came from one.
        self._origins: list[tuple[int, str]] = []
        self.file = str(path)
        self.cut: list[Declaration] = []
        whole = with_headers(path, folders, _UNWANTED.sub("", text))[0]
        _, *marked = _LINE_MARK.split(whole)
        lines, included_at = [], 0
        # From the end, since the user's file resumes on the line that included a header.
        for at in reversed(range(0, len(marked), 3)):
            first, name, piece = int(marked[at]), marked[at + 1], marked[at + 2]
            is_own = name == marked[1]
            included_at = first if is_own else included_at
            for number, line in reversed([*enumerate(piece.removesuffix("\n").split("\n"), first)]):
                self._origins.append((number, "") if is_own else (included_at, f"{name}:{number}"))
                lines.append(_UNWANTED.sub("", _INCLUDE.sub("", line)) + "\n")
        self._origins.reverse()
        self.text = "".join(reversed(lines))

    def own_line(self, line: int) -> int | None:
        """The user's line for one of clang's, if it is not a header's."""
        number, header = self._origins[line - 1] if 0 < line <= len(self._origins) else (0, "?")
        return None if header else number

    def problem(self, line: int, message: str) -> Complaint:
        """A message about one of clang's lines, placed in the user's file."""
        if not 0 < line <= len(self._origins):
            return None, message
        number, header = self._origins[line - 1]
        return number, f"in {header}: {message}" if header else message

    def declarations(self) -> list[Declaration]:
        code = _code(self.text)
        found, start, depth = [], 0, 0
        for mark in re.finditer("[{};]", code):
            so_far = code[start : mark.start()] if depth == 0 else ""
            if depth == 0 and (mark[0] == "}" or (mark[0] == "{" and _SCOPE.match(so_far))):
                start = mark.end()
                continue
            depth += {"{": 1, "}": -1, ";": 0}[mark[0]]
            if depth == 0:
                head = code[start : mark.end()].partition("{")[0]
                if mark[0] == ";" or ("(" in head and not head.rstrip().endswith("=")):
                    found.append(Declaration(start, mark.end(), head))
                    start = mark.end()
        return [*found, Declaration(start, len(code), code[start:].partition("{")[0])]

    def instantiate(self, wanted: str | None) -> list[str]:
        """Give template kernels the arguments asked for, or those of their launches. Lists them."""
        code = _code(self.text)
        constants = dict(re.findall(r"\bconst(?:expr)?\s[\w ]*?(\w+)\s*=\s*(\d+)\w*\s*;", code))
        names = [wanted] if wanted and "<" in wanted else []
        kernels = (found for found in self.declarations() if found.is_kernel)
        templates = [
            found.name for found in kernels if re.match(r"\s*template\s*<\s*\w", found.head)
        ]
        for template in [] if names else templates:
            launches = re.findall(rf"\b{template}\s*<([^<>;]+)>\s*(?:<<\s*<|[,)])", code)
            for arguments in [*launches] or ["float"]:
                known = re.sub(r"\w+", lambda word: constants.get(word[0], word[0]), arguments)
                names.append(f"{template}<{' '.join(known.split())}>")
        for number, name in enumerate(dict.fromkeys(names)):
            self.text += f"auto __instance{number} = &{name};\n"
        return templates

    def cut_out(self, errors: list[tuple[int, int, str]]) -> bool:
        """Blank the declarations that hold these errors, host code first. False if none does."""
        declarations = self.declarations()
        starts = [declaration.start for declaration in declarations]
        line_starts = [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]
        for line, column, message in errors:
            offset = min(line_starts[line - 1] + column - 1, line_starts[line] - 1)
            declarations[bisect_right(starts, offset) - 1].errors.append(
                self.problem(line, message)
            )
        failed = [declaration for declaration in declarations if declaration.errors]
        chosen = [declaration for declaration in failed if not declaration.on_device]
        if not chosen:
            # An overload left behind would be called in place of the one that was cut.
            names = {declaration.name for declaration in failed}
            chosen = [
                d for d in declarations if d.errors or (d.on_device and d.name in names - {""})
            ]
        before, code = self.text, _code(self.text)
        for found in chosen:
            span = slice(found.start, found.end)
            kept = "".join(
                old if new.isspace() else " "
                for old, new in zip(before[span], code[span], strict=True)
            )
            kept = re.sub(r"#\s*pragma.*", lambda pragma: " " * len(pragma[0]), kept)
            self.text = self.text[: found.start] + kept + self.text[found.end :]
        self.cut += chosen
        return self.text != before

    def why_cut(self, name: str) -> list[Complaint]:
        """The errors that cost the file this name, starting with those in what it relies on."""
        names, causes = [name], []
        for wanted in names:
            for found in self.cut:
                declared = found.name or found.head.partition("=")[0]
                if found not in causes and wanted in re.findall(r"\w+", declared):
                    causes.append(found)
                    names += re.findall(r"'(\w+)'", " ".join(text for _, text in found.errors))
        causes.sort(key=self.cut.index)
        return [error for found in causes for error in found.errors]


def _code(text: str) -> str:
    """The text with comments and directives as spaces, and each string as a run of quotes."""
    return _NOT_CODE.sub(lambda found: re.sub(".", '"' if found["text"] else " ", found[0]), text)

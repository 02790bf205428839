"""A document: a list of headings, paragraphs, tables, code, pictures and charts.

It says what its text means, and each printer decides how that looks. No text is parsed as
markup, so a deck's brackets and stars stay as they are.
"""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from msgspec import Struct

if TYPE_CHECKING:
    from drillroof.chart.geometry import Chart

Tone: TypeAlias = Literal[
    "plain",
    "strong",
    "muted",  # An aside, such as a table's heading.
    "faint",  # The empty part of a bar or a picture.
    "accent",  # A key to press, or the thing to look at.
    "code",  # Between backticks, where there is no colour.
    "good",
    "warn",
    "bad",
    "memory",  # The two sides of a roofline, or any two things to tell apart.
    "compute",
]

SILENCE = " "
_LIST_MARK = re.compile(r"\s*(?:- |\d+\. )?")


class Span(NamedTuple):
    """Text with one meaning."""

    text: str
    tone: Tone = "plain"
    link: str = ""  # The Textual action that a click on it runs.
    said: str = ""  # What a screen reader gets in its place, if anything else. It may be SILENCE.


Words: TypeAlias = str | Span | Sequence["Words"]


class Heading(Struct, frozen=True):
    """A line that opens a section, after a gap. Backticks in it mark code."""

    text: str
    level: int = 2
    ruled: bool = False  # Whether it stands out, as each question of a debrief does.


class Paragraph(Struct, frozen=True):
    """Words that wrap. `lead` opens the first line, such as "- ", and the rest hang clear of it."""

    words: Words
    lead: Words = ""
    indent: int = 0
    listed: bool = False  # Whether it is an item of a list.


class Table(Struct, frozen=True):
    """Rows with their cells lined up. The first is a heading, unless `headed` is false."""

    rows: Sequence[Sequence[Words]]
    headed: bool = True
    right: tuple[int, ...] = ()  # The columns that are aligned on the right.
    wraps: int | None = None  # The column that wraps when the table is too wide.
    indent: int = 0


class Code(Struct, frozen=True):
    """Source or a command, kept as it is so that it can be copied. The app highlights it."""

    text: str
    language: str = ""  # Such as "c" or "diff".
    first_line: int | None = None  # The app numbers the lines from this.
    indent: int = 0


class Picture(Struct, frozen=True):
    """Lines whose spaces matter. They never wrap, so draw them to fit."""

    lines: Sequence[Words]


class Figure(Struct, frozen=True):
    """A chart as wide as the document. With no `rows`, the printer picks its height."""

    chart: "Chart"
    rows: int | None = None


class Gap(Struct, frozen=True):
    """An empty line. Several together make one."""


GAP = Gap()
Part: TypeAlias = Heading | Paragraph | Table | Code | Picture | Figure | Gap
Document: TypeAlias = Iterable[Part]


def spans(words: Words) -> list[Span]:
    """Any words as a flat list, without the empty ones."""
    if isinstance(words, str):
        words = Span(words)
    if isinstance(words, Span):
        return [words] if words.text else []
    return [span for each in words for span in spans(each)]


def said_as(words: Words, said: str) -> list[Span]:
    """Words that a screen reader gets as `said`, such as a drawing or a title that is cut short."""
    return [span._replace(said=SILENCE if at else said) for at, span in enumerate(spans(words))]


def inline(text: str, tone: Tone = "plain") -> list[Span]:
    """A line of our own or a deck's, in which backticks mark code."""
    pieces = re.split(r"(?<!`)`([^`\n]+)`(?!`)", text)
    return spans([Span(piece, "code" if at % 2 else tone) for at, piece in enumerate(pieces)])


def prose(text: str, tone: Tone = "plain", indent: int = 0) -> list[Part]:
    """Such text as a paragraph a line, each hanging under its spaces or its list mark."""
    parts: list[Part] = []
    for line in text.split("\n") if text else ():
        lead = mark[0] if (mark := _LIST_MARK.match(line)) else ""
        words = inline(line[len(lead) :], tone)
        parts.append(Paragraph(words, Span(lead, tone), indent) if line.strip() else GAP)
    return parts


def bullets(items: Iterable[str], indent: int = 0) -> list[Part]:
    """A list, with backticks marking code."""
    return [Paragraph(inline(item), "- ", indent, listed=True) for item in items]


def bar(share: float, cells: int, tone: Tone = "accent", *, begun: float = 0) -> list[Span]:
    """A bar that is full at a share of 1, and hollow on to `begun`. Any share over 0 shows.

    A screen reader gets nothing of it, so put its figure beside it or use `said_as`.
    """
    solid, hollow = (min(max(round(each * cells), each > 0), cells) for each in (share, begun))
    rest = Span("·" * (cells - max(solid, hollow)), "faint")
    return spans([Span("■" * solid, tone), Span("□" * (hollow - solid), tone), rest])

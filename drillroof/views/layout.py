"""A document broken into lines of a given width, for plain text and for the app alike."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest
from typing import TypeAlias

from drillroof.text import printable
from drillroof.views.document import (
    Code,
    Document,
    Figure,
    Gap,
    Heading,
    Paragraph,
    Part,
    Picture,
    Span,
    Table,
    Tone,
    Words,
    inline,
    spans,
)

TextLine: TypeAlias = list[Span]

# A word and the spaces after it. A number and its unit are one word.
_WORD = re.compile(r"\s*(?:(?<=\d) (?=(?:[kKMGTP]?i?(?:FLOP|B)|[nµm]?s)\b)|\S)+\s*")
_LEAST_WIDTH = 8
_COLUMN_GAP = 2
_FIRST_COMBINING = "\u0300"


def lay_out(
    document: Document, width: int, *, coloured: bool = False
) -> Iterator[TextLine | Code | Figure]:
    """Each line, with code and charts left for the printer. Colour stands in for backticks."""
    needs_gap, after_gap = False, False
    for part in document:
        if isinstance(part, Gap) or (isinstance(part, Heading) and needs_gap):
            if not after_gap:
                yield []
            after_gap = True
        for line in _lines(part, width, coloured):
            needs_gap, after_gap = True, False
            yield line


def text_of(line: TextLine) -> str:
    """A line without its tones."""
    return "".join(span.text for span in line)


def width_of(line: TextLine) -> int:
    """The terminal cells that a line takes."""
    return _cells(text_of(line))


def shown(words: Words, *, coloured: bool = True) -> TextLine:
    """Words made safe to print, on one line."""
    line = []
    for span in spans(words):
        text = printable(span.text).replace("\n", " ").expandtabs(4)
        ticked = span.tone == "code" and not coloured
        line.append(span._replace(text=f"`{text}`" if ticked else text))
    return line


def wrap(line: TextLine, width: int) -> list[TextLine]:
    """Break between words, and within one only if it is wider than a whole line."""
    text, width = text_of(line), max(width, _LEAST_WIDTH)
    if _cells(text) <= width:
        return [line]
    starts, used = [0], 0
    for word in _WORD.finditer(text):
        at, bare = word.start(), word[0].rstrip()
        for piece in [bare] if _cells(bare) <= width else bare:
            if used and used + _cells(piece) > width:
                starts.append(at)
                used = 0
            at, used = at + len(piece), used + _cells(piece)
        used += word.end() - at
    return [
        cut(line, start, start + len(text[start:end].rstrip()))
        for start, end in pairwise([*starts, len(text)])
    ]


def _table_lines(table: Table, width: int, coloured: bool) -> list[TextLine]:
    """A line a row, or more where a column wraps to fit `width`."""
    rows = [[shown(cell, coloured=coloured) for cell in row] for row in table.rows]
    if table.headed and rows:
        rows[0] = [[span._replace(tone="muted") for span in cell] for cell in rows[0]]
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    if table.wraps is not None and width and rows:
        excess = table.indent + sum(widths) + _COLUMN_GAP * (len(widths) - 1) - width
        if excess > 0:
            widths[table.wraps] = max(widths[table.wraps] - excess, _LEAST_WIDTH)
    lines = []
    for row in rows:
        for cells in zip_longest(*map(wrap, row, widths), fillvalue=TextLine()):
            line = [Span(" " * table.indent)]
            for at, cell in enumerate(cells):
                padding = Span(" " * (widths[at] - width_of(cell)))
                line += [padding, *cell] if at in table.right else [*cell, padding]
                line.append(Span(" " * _COLUMN_GAP))
            lines.append(cut(line, 0, len(text_of(line).rstrip())))
    return lines


def clipped(text: str, cells: int) -> str:
    """A title on one line, cut to fit a column."""
    text = text_of(shown(text))
    if _cells(text) <= cells:
        return text
    text = text[: cells - 1]
    while text and _cells(text) >= cells:
        text = text[:-1]
    return f"{text.rstrip()}…"


def title_in(cells: int, title: str, tone: Tone = "plain") -> Span:
    """A title cut to fit a column. A screen reader gets all of it."""
    return Span(clipped(title, cells), tone, said=title)


def columns(rows: Sequence[Sequence[Words]], right: tuple[int, ...] = ()) -> list[TextLine]:
    """Rows with their cells lined up, a line each, as a menu takes them."""
    return _table_lines(Table(rows, headed=False, right=right), 0, True)


def _lines(part: Part, width: int, coloured: bool) -> Iterator[TextLine | Code | Figure]:
    match part:
        case Heading(text, ruled=False):
            yield from wrap(shown(inline(text, "strong"), coloured=coloured), width)
        case Heading(text) if coloured:
            *first, last = wrap(shown(inline(text, "strong")), width)
            rule = Span(" " + "─" * (width - width_of(last) - 1), "faint")
            yield from (*first, [*last, rule] if width_of(last) < width else last)
        case Heading(text):
            yield shown(f"== {text}")
        case Paragraph(words, lead, indent):
            opening = shown([" " * indent, lead], coloured=coloured)
            margin = width_of(opening)
            top, *rest = wrap(shown(words, coloured=coloured), width - margin)
            yield from (opening + top, *([Span(" " * margin), *line] for line in rest))
        case Table():
            yield from _table_lines(part, width, coloured)
        case Picture(lines):
            yield from map(shown, lines)
        case Code() | Figure():
            yield part


def _cells(text: str) -> int:
    if max(text, default="") < _FIRST_COMBINING:
        return len(text)
    from rich.cells import cell_len  # Commands that print only Latin text start without Rich.

    return cell_len(text)


def cut(line: TextLine, start: int, end: int) -> TextLine:
    """The characters from `start` to `end`, with their tones."""
    kept, at = [], 0
    for span in line:
        if text := span.text[max(start - at, 0) : max(end - at, 0)]:
            kept.append(span._replace(text=text))
        at += len(span.text)
    return kept

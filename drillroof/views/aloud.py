"""A document for a screen reader: charts, pictures, bars and tables become sentences.

Drawing characters are dropped, so no report needs to know of this. Where they say something that
no words beside them do, the report gives those words with `document.said_as`.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from drillroof.chart.roofline import ChartRoof, Point, Roofline
from drillroof.chart.trend import Trend
from drillroof.expr.format import format_quantity
from drillroof.text import counted, percent
from drillroof.views.document import (
    SILENCE,
    Document,
    Figure,
    Heading,
    Paragraph,
    Part,
    Picture,
    Span,
    Table,
    Words,
    spans,
)

if TYPE_CHECKING:
    from drillroof.chart.geometry import Chart
    from drillroof.chart.working_set import WorkingSet

_DRAWING = re.compile(r"^\s*(?:[■□▌▐█▀▸›✓✗◆★●]\s*)+")
# A row of cells that a deck draws in its own text.
_CELLS = re.compile("[■□·](?: ?[■□·]){2,}")
_CELL_NAMES = {"■": "filled", "□": "hollow", "·": "empty"}
_MOST_SAMPLES, _MOST_DAYS = 8, 7
# On a chart, a point this close to the roof looks as if it is on it.
_ON_THE_ROOF = 1.2


def aloud(document: Document) -> Iterator[Part]:
    """The same document in headings, paragraphs and code alone."""
    for part in document:
        match part:
            case Heading(text, level):
                yield Heading(text, level)
            case Paragraph(words, lead, indent):
                if _text([lead, words]):
                    yield Paragraph(_said(words), _said(lead), indent)
            case Table(rows):
                heads = [_text(cell) for cell in rows[0]] if part.headed and rows else []
                yield from filter(None, (_row(row, heads) for row in rows[part.headed :]))
            case Picture(lines):
                yield from (Paragraph(text) for line in lines if (text := _text(line)))
            case Figure(chart):
                yield from map(Paragraph, chart_in_words(chart))
            case _:
                yield part


def _said(words: Words) -> list[Span]:
    return spans([Span(_without_drawing(span), span.tone) for span in spans(words)])


def _without_drawing(span: Span) -> str:
    if span.said:
        return "" if span.said == SILENCE else span.said
    if span.tone in ("plain", "code"):
        return _CELLS.sub(_counted_cells, span.text)
    return "" if span.tone == "faint" else _DRAWING.sub("", span.text)


def _counted_cells(row: re.Match[str]) -> str:
    runs = groupby(row[0].replace(" ", ""))
    return ", ".join(f"{len(list(run))} {_CELL_NAMES[cell]}" for cell, run in runs)


def _text(words: Words) -> str:
    return " ".join("".join(span.text for span in _said(words)).split())


def _row(row: Sequence[Words], heads: Sequence[str]) -> Paragraph | None:
    """A row as a sentence, with each cell after its column's name, or else after the first cell."""
    named = zip(heads or [""] * len(row), map(_text, row), strict=True)
    cells = [f"{head}: {cell}" if head else cell for head, cell in named if cell not in ("", "-")]
    if not heads and len(cells) > 1:
        cells[:2] = [": ".join(cells[:2])]
    return Paragraph("; ".join(cells).removesuffix(".") + ".") if cells else None


def chart_in_words(chart: "Chart") -> Iterator[str]:
    """All that can be read off a chart, a sentence at a time."""
    if isinstance(chart, Roofline):
        return _roofline(chart)
    return _trend(chart) if isinstance(chart, Trend) else _working_set(chart)


def _roofline(chart: Roofline) -> Iterator[str]:
    roofs = [roof for roof in chart.roofs if roof.drawable]
    if chart.hide_values or not roofs:
        yield "A roofline chart on log axes: FLOP/B across, and FLOP/s up."
    for roof in roofs:
        yield from _shape(roof) if chart.hide_values else _figures(roof)
    # Which side a point is on may be the question. A chart that shows it has its bands tinted.
    tells_where = roofs and (chart.banded or chart.hide_values)
    for point in chart.points:
        where = _where(point, roofs[0], exactly=not chart.hide_values) if tells_where else ""
        yield f"Point “{point.name}” is at {_place(point, hidden=chart.hide_values)}{where}."
    if chart.trail:
        yield f"Runs so far: {'; '.join(map(_place, chart.trail))}."
    if chart.by_requests:
        yield f"By the least bytes: {'; '.join(f'{p.name} at {_place(p)}' for p in chart.sweep)}."
    elif chart.sweep:
        yield f"A sweep runs from {_place(chart.sweep[0])} to {_place(chart.sweep[-1])}."


def _figures(roof: ChartRoof) -> Iterator[str]:
    def named(rates: Mapping[str, float], unit: str) -> list[str]:
        return [f"{name} {format_quantity(rate, unit)}" for name, rate in rates.items()]

    peak, *peaks = named(roof.peaks_flops_per_s, "FLOP/s")
    bandwidth, *bandwidths = named(roof.bandwidths_bytes_per_s, "B/s")
    ridge = format_quantity(roof.peak_flops_per_s / roof.bandwidth_bytes_per_s, "FLOP/B")
    of = f" of {roof.name}" if roof.name else ""
    yield f"The roofline{of} has {peak} and {bandwidth}, with its ridge at {ridge}."
    if others := [*peaks, *bandwidths]:
        yield f"Its other lines: {'; '.join(others)}."


def _shape(roof: ChartRoof) -> Iterator[str]:
    """Only where the lines lie, since working out their figures is the task."""
    for name, peak in roof.peaks_flops_per_s.items():
        yield f"The flat line, {name}, is {_along_axis(peak, 'FLOP/s')}."
    for name, bandwidth in roof.bandwidths_bytes_per_s.items():
        corner = _along_axis(roof.peak_flops_per_s / bandwidth, "FLOP/B")
        yield f"The slope, {name}, rises to meet {next(iter(roof.peaks_flops_per_s))} {corner}."


def _place(point: Point, *, hidden: bool = False) -> str:
    write = _along_axis if hidden else format_quantity
    across, up = write(point.intensity, "FLOP/B"), write(point.flops_per_s, "FLOP/s")
    return f"{across.removeprefix('at ')} and {up.removeprefix('at ')}"


def _along_axis(figure: float, unit: str) -> str:
    """A place as the eye finds it: at a power of ten, or some way between two."""
    if not 0 < figure < 1e300:
        return f"at {format_quantity(figure, unit)}"
    decade, hundredths = divmod(round(100 * math.log10(figure)), 100)
    low, high = (format_quantity(10.0**power, unit) for power in (decade, decade + 1))
    return f"{hundredths}% of the way from {low} to {high}" if hundredths else f"at {low}"


def _where(point: Point, roof: ChartRoof, *, exactly: bool) -> str:
    """The point against the roof in focus. One with no FLOPs is off the chart."""
    slope = point.intensity * roof.bandwidth_bytes_per_s
    if not slope or not point.flops_per_s:
        return ""
    share = point.flops_per_s / min(slope, roof.peak_flops_per_s)
    lines = roof.bandwidths_bytes_per_s if slope < roof.peak_flops_per_s else roof.peaks_flops_per_s
    if exactly:
        height = "above" if share > 1.005 else f"at {percent(min(share, 1))} of"
    else:
        height = "under" if share < 1 / _ON_THE_ROOF else "above" if share > _ON_THE_ROOF else "on"
    return f", {height} the {next(iter(lines))} roof"


def _trend(chart: Trend) -> Iterator[str]:
    days = [f"{day.day} {day:%B}, {format_quantity(v, chart.unit)}" for day, v in chart.values]
    if len(days) > _MOST_DAYS + 1:
        days[1:-_MOST_DAYS] = [counted(len(days) - _MOST_DAYS - 1, "more day")]
    yield f"{chart.title}, by day: {'; '.join(days) or 'nothing yet'}."


def _working_set(chart: "WorkingSet") -> Iterator[str]:
    yield f"Read bandwidth against working set, on {chart.name}."
    for name, level in chart.levels.items():
        size = f", up to {format_quantity(level.size_bytes, 'B')}" if level.size_bytes else ""
        yield f"{name}: {format_quantity(level.bytes_per_s, 'B/s')}{size}."
    curve = (
        f"{format_quantity(each.bytes_per_s, 'B/s')} at {format_quantity(each.size_bytes, 'B')}"
        for each in chart.samples[:: math.ceil(len(chart.samples) / _MOST_SAMPLES) or 1]
    )
    yield f"The curve passes {'; '.join(curve)}."

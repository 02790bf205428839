"""The plot area as terminal cells: what each holds, and in which pen."""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

from rich.cells import split_graphemes

from drillroof.chart.axes import Axis, ticks_of
from drillroof.chart.scene import Spot
from drillroof.chart.terminal.frame import DOTS_ACROSS, DOTS_UP, Dot, Position


class Use(Enum):
    """What a cell holds, which decides what may be written over it."""

    EMPTY = auto()
    GRID = auto()
    GUIDE = auto()
    FLAT = auto()  # A peak.
    SLOPE = auto()  # A bandwidth, or a path.
    DOT = auto()
    MARK = auto()
    LABEL = auto()
    MARGIN = auto()  # The space on each side of a label.


class Pen(NamedTuple):
    """How text is drawn."""

    colour: str
    bold: bool = False
    reverse: bool = False


class Glyph(NamedTuple):
    """What one cell shows. A wide character is in its first cell, and its second has no text."""

    text: str = " "
    pen: Pen | None = None
    use: Use = Use.EMPTY


@dataclass(frozen=True, slots=True)
class Scale:
    """An axis laid over cells, counted from its low end. On a log axis, a unit is a decade."""

    axis: Axis
    cells: int
    cells_per_unit: float
    origin: float

    def coordinate(self, position: float) -> float:
        """The coordinate at a position."""
        return (position - self.origin) / self.cells_per_unit

    def cell(self, coordinate: float, parts: int = 1) -> int:
        """The cell that holds a coordinate, or with `parts`, the part of a cell."""
        position = self.origin + coordinate * self.cells_per_unit
        return max(0, min(math.floor(position * parts), self.cells * parts - 1))

    def ticks(self, least_gap: float, minor_gap: float) -> dict[int, str]:
        """The labels by cell, at least so many cells apart."""
        gaps = (gap / self.cells_per_unit for gap in (least_gap, minor_gap))
        return {self.cell(at): label for at, label in ticks_of(self.axis, *gaps).items()}


def fit_scale(axis: Axis, cells: int) -> Scale:
    """A scale of at least two cells that shows the whole axis, with whole units mid-cell."""
    span = axis.high - axis.low
    per_unit = (cells - 1) / span
    if axis.kind == "log":
        # Uneven decades would be misread, so give up some room, or use all of the end cells.
        whole = max(math.floor(per_unit), 2)
        if round(axis.high * whole) - round(axis.low * whole) < cells:
            per_unit = whole
    first, last = round(axis.low * per_unit), round(axis.high * per_unit)
    origin = (cells - 1 - last + first) // 2 - first + 0.5
    shown = replace(axis, low=-origin / per_unit, high=(cells - origin) / per_unit)
    return Scale(shown, cells, per_unit, origin)


class Canvas:
    """A grid of cells, addressed by position, or through its two scales by spot."""

    def __init__(self, x: Scale, y: Scale) -> None:
        self.x, self.y = x, y
        self.columns, self.rows = x.cells, y.cells
        self._cells: dict[Position, Glyph] = {}
        self._empty = Glyph()

    def __getitem__(self, place: Position) -> Glyph:
        return self._cells.get(place, self._empty)

    def row(self, row: int) -> list[Glyph]:
        """One row's cells, from the left."""
        return [self._cells.get((column, row), self._empty) for column in range(self.columns)]

    def holds(self, spot: Spot) -> bool:
        """Whether a spot is in view."""
        return self.x.axis.holds(spot[0]) and self.y.axis.holds(spot[1])

    def place_of(self, spot: Spot) -> Position:
        """The cell that holds a spot, or the nearest."""
        return self.x.cell(spot[0]), self.rows - 1 - self.y.cell(spot[1])

    def spot_at(self, place: Position) -> Spot:
        """The middle of a cell."""
        return self.x.coordinate(place[0] + 0.5), self.y.coordinate(self.rows - place[1] - 0.5)

    def dot_of(self, spot: Spot) -> Dot:
        """The braille dot that holds a spot, or the nearest."""
        return self.x.cell(spot[0], DOTS_ACROSS), self.y.cell(spot[1], DOTS_UP)

    def write(self, place: Position, text: str, pen: Pen, use: Use) -> None:
        """Put text over whatever is there."""
        column, row = place
        self._part_wide_character(place)
        for start, end, width in split_graphemes(text)[0]:
            for offset in range(width):
                self._cells[column + offset, row] = Glyph(
                    "" if offset else text[start:end], pen, use
                )
            column += width
        self._part_wide_character((column, row))

    def _part_wide_character(self, place: Position) -> None:
        """Blank a wide character whose second half is here, as text starts or ends inside it."""
        if not self[place].text:
            del self._cells[place]
            if self[before := (place[0] - 1, place[1])].use is Use.LABEL:
                del self._cells[before]

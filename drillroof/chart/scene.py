"""A chart reduced to lines and markers on two axes, ready for either renderer."""

import math
from dataclasses import dataclass
from typing import Literal

from rich.cells import cell_len, chop_cells

from drillroof.chart.axes import Axis
from drillroof.text import printable

# On a log axis a coordinate is a power of ten, so no product of figures overflows.
# On a date axis it is the day's ordinal.
Spot = tuple[float, float]
Region = Literal["memory", "compute", "neither"]


@dataclass(frozen=True, slots=True, kw_only=True)
class RoofEdge:
    """A peak or a bandwidth. `height` is its y at x = 0; `series` counts the roofs from 0."""

    height: float
    sloped: bool = False
    left: float = -math.inf
    right: float = math.inf
    series: int = 0
    in_focus: bool = False
    name: str = ""
    value: str = ""

    @property
    def label(self) -> str:
        """The name with its value, if it has one."""
        return f"{self.name} {self.value}".strip()

    def within(self, x: Axis, y: Axis) -> tuple[Spot, Spot] | None:
        """The ends of the part that these axes show."""
        left, right = max(self.left, x.low), min(self.right, x.high)
        if self.sloped:
            left, right = max(left, y.low - self.height), min(right, y.high - self.height)
            ends = (left, self.height + left), (right, self.height + right)
        elif y.holds(self.height):
            ends = (left, self.height), (right, self.height)
        else:
            return None
        return ends if left < right else None


@dataclass(frozen=True, slots=True)
class Guide:
    """A vertical line from a place down to the axis."""

    top: Spot
    label: str


@dataclass(frozen=True, slots=True)
class Marker:
    """A named point. It has no `spot` if the axes cannot hold it; `figures` then says why."""

    name: str
    spot: Spot | None
    figures: str
    weight: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Scene:
    """Everything to draw. Names are already safe to show."""

    x: Axis
    y: Axis
    titles: tuple[str, ...]  # One for each roof.
    lines: tuple[RoofEdge, ...] = ()
    guides: tuple[Guide, ...] = ()
    ridge: Spot | None = None
    band: float = math.inf  # How many decades under the roof it binds.
    markers: tuple[Marker, ...] = ()
    selected: int | None = None  # An index into `markers`.
    path: tuple[Spot, ...] = ()  # Joined by a line.
    dots: tuple[Spot, ...] = ()  # Drawn small, with no name of their own.
    path_name: str = ""
    dots_name: str = ""
    cursor: Marker | None = None
    gridded: bool = False
    remark: str = ""  # For the legend, on what the chart lacks.

    @property
    def regions(self) -> dict[Region, str]:
        """The name of each region under the roof."""
        if self.band == math.inf:
            return {"memory": "memory side", "compute": "compute side"}
        return {"memory": "memory-bound", "compute": "compute-bound", "neither": "neither"}

    def roof_at(self, across: float) -> float:
        """The height of the roof in focus."""
        return self.ridge[1] + min(across - self.ridge[0], 0) if self.ridge else -math.inf

    def region(self, spot: Spot) -> Region | None:
        """What binds at a place, or None above the roof."""
        depth = self.roof_at(spot[0]) - spot[1]
        if self.ridge is None or depth < 0:
            return None
        if depth > self.band:
            return "neither"
        return "memory" if spot[0] < self.ridge[0] else "compute"


def one_line(name: str) -> str:
    """A user's or a driver's name as one line of text."""
    # These two change the width of their neighbours, even across the name's ends.
    return " ".join(printable(name).replace("\u200d", "").replace("\ufe0f", "").split())


def shortened(text: str, cells: int) -> str:
    """Text cut in the middle, since names of kernels and devices often differ at the end."""
    if cell_len(text) <= cells:
        return text
    tail = chop_cells(text[::-1], max(cells // 2, 2))[0][::-1]
    return chop_cells(text, max(cells - cell_len(tail) - 1, 2))[0] + "…" + tail

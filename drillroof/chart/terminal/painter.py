"""Painting a scene on a canvas, and saying what is left for the legend."""

from collections.abc import Iterator
from dataclasses import dataclass

from drillroof.chart.palette import Palette, marker
from drillroof.chart.scene import Guide, Marker, RoofEdge, Scene, Spot, shortened
from drillroof.chart.terminal import labels
from drillroof.chart.terminal.canvas import Canvas, Pen, Use
from drillroof.chart.terminal.frame import (
    DOTS_ACROSS,
    Frame,
    Position,
    Stroke,
    draw_frame,
    stroke_of,
    stroke_sample,
)

RIDGE_SIGN = "┊"
DOT_SIGN = "•"
PATH_SIGN = "⠒⠒"

_GROUND_LABELS = ("neither: under half of the roof", "neither")
_LONGEST_LABEL = 26
_LONGEST_TITLE = 44
# Markers that would share a cell move sideways, by as little as will do.
_NUDGES = (0, 1, -1, 2, -2, 3, -3)


@dataclass(frozen=True, slots=True)
class Key:
    """One entry of the legend."""

    text: str
    pen: Pen


class Painter:
    """Paints one scene, once."""

    def __init__(self, scene: Scene, canvas: Canvas, palette: Palette) -> None:
        self._scene, self._canvas, self._palette = scene, canvas, palette
        self._lines = [
            (line, ends)
            for line in scene.lines
            if (ends := line.within(canvas.x.axis, canvas.y.axis))
        ]

    def paint(
        self, column_ticks: dict[int, str], row_ticks: dict[int, str], unit: str
    ) -> tuple[Frame, list[Key]]:
        """Paint, with any `unit` over the y axis. Also returns the keys of what has no label."""
        if self._scene.gridded:
            self._paint_grid(list(column_ticks), list(row_ticks))
        guide_tops = self._paint_guides()
        frame = self._paint_lines(column_ticks, row_ticks)
        for spot in filter(self._canvas.holds, self._scene.dots):
            place = self._canvas.place_of(spot)
            self._canvas.write(place, DOT_SIGN, Pen(self._palette.accent), Use.DOT)
        places = self._paint_marks()
        # Labels take the free cells in this order, and those that find none go to the legend.
        keys = [*self._label_titles(unit), *self._label_marks(places), *self._label_lines()]
        keys += self._label_guides(guide_tops)
        self._label_ground()
        self._paint_cursor()
        return frame, [*keys, *self._absent_marks(places)]

    def _paint_grid(self, columns: list[int], rows: list[int]) -> None:
        pen = Pen(self._palette.faint)
        places = [(column, row) for column in columns for row in range(self._canvas.rows)]
        places += [(column, row) for row in rows for column in range(0, self._canvas.columns, 2)]
        for place in places:
            self._canvas.write(place, "·", pen, Use.GRID)

    def _paint_guides(self) -> dict[Guide, Position]:
        canvas = self._canvas
        shown = (guide for guide in self._scene.guides if canvas.x.axis.holds(guide.top[0]))
        tops = {guide: canvas.place_of(guide.top) for guide in shown}
        for column, top in tops.values():
            for row in range(top, canvas.rows):
                canvas.write((column, row), RIDGE_SIGN, Pen(self._palette.muted), Use.GUIDE)
        return tops

    def _paint_lines(self, column_ticks: dict[int, str], row_ticks: dict[int, str]) -> Frame:
        canvas, scene = self._canvas, self._scene
        # Where lines share a cell, the last one shows: so dashes go over a solid line.
        ordered = sorted(self._lines, key=lambda each: _depth(each[0]))
        strokes = [self._stroke(*each) for each in ordered]
        inks = [(self._pen(line), Use.SLOPE if line.sloped else Use.FLAT) for line, _ in ordered]
        alone = not (scene.ridge or scene.dots)
        strokes.append(stroke_of(map(canvas.dot_of, scene.path), thick=alone))
        inks.append((Pen(self._palette.accent), Use.SLOPE))
        across, up = tuple(column_ticks.items()), tuple(row_ticks.items())
        frame = draw_frame(canvas.columns, canvas.rows, across, up, tuple(strokes))
        for place, (sign, index) in frame.braille.items():
            canvas.write(place, sign, *inks[index])
        return frame

    def _stroke(self, line: RoofEdge, ends: tuple[Spot, Spot]) -> Stroke:
        (left, low), end = map(self._canvas.dot_of, ends)
        if not line.sloped:
            left -= left % DOTS_ACROSS  # Fill the corner's cell, which the slope loses.
        return stroke_of([(left, low), end], line.series, thick=line.in_focus and not line.series)

    def _paint_marks(self) -> dict[int, Position]:
        places = {}
        for index, mark in enumerate(self._scene.markers):
            if mark.spot and (place := self._free_place(mark.spot)):
                places[index] = place
                self._canvas.write(place, marker(index), self._mark_pen(index), Use.MARK)
        return places

    def _free_place(self, spot: Spot) -> Position | None:
        canvas = self._canvas
        column, row = canvas.place_of(spot)
        nearby = [
            (column + nudge, row) for nudge in _NUDGES if 0 <= column + nudge < canvas.columns
        ]
        return next((place for place in nearby if canvas[place].use is not Use.MARK), None)

    def _label_marks(self, places: dict[int, Position]) -> Iterator[Key]:
        for index, place in places.items():
            name, pen = _name_of(self._scene.markers[index]), self._mark_pen(index)
            if name and not labels.label_mark(self._canvas, place, name, pen):
                yield Key(f"{marker(index)} {name}", pen)

    def _absent_marks(self, places: dict[int, Position]) -> Iterator[Key]:
        for index, mark in enumerate(self._scene.markers):
            if index not in places:
                why = "hidden by others" if mark.spot else mark.figures
                yield Key(f"{_name_of(mark)}: {why}".removeprefix(": "), self._mark_pen(index))

    def _label_lines(self) -> Iterator[Key]:
        canvas = self._canvas
        for line, ends in self._lines:
            text, pen = shortened(line.label, _LONGEST_TITLE), self._pen(line)
            if not text:
                continue
            if line.sloped:
                placed = labels.label_slope(canvas, ends, text, pen)
                placed = placed or labels.tag_slope(canvas, ends, text, pen)
                if not placed and line.name and labels.tag_slope(canvas, ends, line.name, pen):
                    placed = not line.value
            else:
                placed = labels.label_flat(canvas, ends, text, pen)
            if not placed:
                sample = stroke_sample(line.series).strip() + " " if self._scene.titles[1:] else ""
                yield Key(sample + text, pen)

    def _label_guides(self, tops: dict[Guide, Position]) -> Iterator[Key]:
        pen = Pen(self._palette.muted)
        for guide, top in tops.items():
            text = shortened(guide.label, _LONGEST_LABEL)
            if not labels.label_guide(self._canvas, top, text, pen):
                yield Key(f"{RIDGE_SIGN} {text}", pen)

    def _label_ground(self) -> None:
        """Write "neither" in the middle of the ground that lies under the flat roof."""
        scene, canvas = self._scene, self._canvas
        if not scene.ridge or "neither" not in scene.regions:
            return
        left, top = canvas.place_of((scene.ridge[0], scene.ridge[1] - scene.band))
        area = range(left + 1, canvas.columns), range(top + 1, canvas.rows)
        for text in _GROUND_LABELS:
            if labels.label_area(canvas, *area, text, Pen(self._palette.muted)):
                return

    def _label_titles(self, unit: str) -> Iterator[Key]:
        canvas, titles = self._canvas, self._scene.titles
        has_unit = bool(unit) and labels.label_corner(canvas, 0, unit, Pen(self._palette.muted))
        for series, title in enumerate(titles):
            sample = stroke_sample(series).ljust(5) if titles[1:] else ""
            text = sample + shortened(title, _LONGEST_TITLE)
            pen = Pen(self._palette.roof(series), bold=True)
            if title and not labels.label_corner(canvas, has_unit + series, text, pen):
                yield Key(text, pen)

    def _paint_cursor(self) -> None:
        canvas, cursor = self._canvas, self._scene.cursor
        if not (cursor and cursor.spot):
            return
        column, row = centre = canvas.place_of(cursor.spot)
        arms = {(each, row): "─" for each in range(canvas.columns)}
        arms |= {(column, each): "│" for each in range(canvas.rows)}
        for place, sign in arms.items():
            if canvas[place].use in (Use.EMPTY, Use.GRID, Use.GUIDE):
                canvas.write(place, sign, Pen(self._palette.accent), Use.GUIDE)
        under = canvas[centre]
        sign = under.text if under.use is Use.MARK else "╋"
        canvas.write(centre, sign, Pen(self._palette.accent, bold=True, reverse=True), Use.MARK)

    def _pen(self, line: RoofEdge) -> Pen:
        if line.in_focus or line.series:
            return Pen(self._palette.roof(line.series), bold=line.in_focus)
        return Pen(self._palette.muted)

    def _mark_pen(self, index: int) -> Pen:
        chosen = index == self._scene.selected
        return Pen(self._palette.mark(index), bold=chosen, reverse=chosen)


def _name_of(mark: Marker) -> str:
    """A cell has one size, so a marker's weight is written after its name."""
    name = shortened(mark.name, _LONGEST_LABEL)
    return f"{name} {mark.weight:.0%}" if name and mark.weight is not None else name


def _depth(line: RoofEdge) -> tuple[bool, int, bool]:
    """Slopes go over the peaks that they cross, except at the ridge."""
    return line.in_focus, line.series, line.sloped != line.in_focus

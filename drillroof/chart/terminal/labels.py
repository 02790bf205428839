"""Finding room for labels: each goes in the first free slot beside the thing it names."""

from collections.abc import Iterable
from functools import lru_cache

from rich.cells import cell_len

from drillroof.chart.scene import Spot
from drillroof.chart.terminal.canvas import Canvas, Pen, Scale, Use
from drillroof.chart.terminal.frame import Position

_FREE = frozenset({Use.EMPTY, Use.GRID})
_SLOPE_INK = (Use.SLOPE, Use.DOT)
_NAMED = (Use.LABEL, Use.MARK)
# A label this near a marker that is not its own could be taken for that marker's.
_CLEAR_COLUMNS = 2
_FURTHEST_COLUMNS = 7


def label_mark(canvas: Canvas, place: Position, text: str, pen: Pen) -> bool:
    """Name a marker from beside it, or from the next row if it has no close neighbour."""
    column, row = place
    width = cell_len(text)
    slots = [(column + 2, row), (column - 1 - width, row)]
    near = [(column + across, row + down) for across in range(-3, 4) for down in (-1, 0, 1)]
    if not any(canvas[each].use is Use.MARK for each in near if each != place):
        starts = (column + 1, column - width // 2, column - width)
        slots += [(start, row + down) for down in (1, -1) for start in starts]
    for side in (1, -1):
        # A marker on a slope has the slope beside it, so the label starts past that.
        past = 1
        while past < _FURTHEST_COLUMNS and canvas[column + side * past, row].use in _SLOPE_INK:
            past += 1
        slots.append((column + past + 1, row) if side > 0 else (column - past - width, row))
    slots = [slot for slot in slots if _gap_is_clear(canvas, place, slot, width)]
    return _write_first(canvas, slots, text, pen, _FREE | {Use.GUIDE}, own=place)


def label_flat(canvas: Canvas, ends: tuple[Spot, Spot], text: str, pen: Pen) -> bool:
    """Name a flat line from over it, on it, before it or under it; at worst, over its dots."""
    (left, row), (right, _) = map(canvas.place_of, ends)
    width = cell_len(text)
    # Over or under a short line, a label may begin before it.
    starts = range(right - width - 1, left - width // 2, -1)

    def beside(down: int) -> list[Position]:
        # With another flat line on its far side, the label could be either's.
        far = (canvas[column, row + 2 * down].use for column in range(left, right + 1))
        return [] if Use.FLAT in far else [(start, row + down) for start in starts]

    on_line = [(start - 1, row) for start in starts if start > left + 1]
    tries = (
        (beside(-1), text, _FREE),
        (on_line, f" {text} ", _FREE | {Use.FLAT}),
        ([(left - 1 - width, row)], text, _FREE),
        (beside(1), text, _FREE),
        (on_line, f" {text} ", _FREE | {Use.FLAT, Use.DOT}),
    )
    return any(_write_first(canvas, slots, padded, pen, covers) for slots, padded, covers in tries)


def label_slope(canvas: Canvas, ends: tuple[Spot, Spot], text: str, pen: Pen) -> bool:
    """Name a slope from its left, or else its right, where no other line is as near."""
    width = cell_len(text)
    runs = _runs(canvas.x, canvas.y, ends)
    clear = _CLEAR_COLUMNS + 1
    left = [((first - 1 - width, row), -clear) for row, first, _ in runs]
    right = [((last + 2, row), width) for row, _, last in runs]
    slots = [
        (start, row)
        for (start, row), far in (*left, *right)
        if all(canvas[start + far + step, row].use is not Use.SLOPE for step in range(clear))
    ]
    return _write_first(canvas, slots, text, pen, _FREE)


def tag_slope(canvas: Canvas, ends: tuple[Spot, Spot], text: str, pen: Pen) -> bool:
    """Write across a slope that has no room beside it, touching no other line."""
    width = cell_len(text)
    slots = [
        (start, row)
        for row, first, last in _runs(canvas.x, canvas.y, ends)
        for start in _across(first, last, width)
        if all(
            first <= column <= last or canvas[column, row].use in _FREE
            for column in range(start - 1, start + width + 1)
        )
    ]
    return _write_first(canvas, slots, text, pen, _FREE | {Use.SLOPE})


def label_guide(canvas: Canvas, top: Position, text: str, pen: Pen) -> bool:
    """Name a vertical line from beside it, as near the axis as there is room."""
    column, top_row = top
    starts = (column + 2, column - 1 - cell_len(text))
    rows = range(canvas.rows - 1, top_row, -1)
    slots = [
        (start, row) for row in rows for start in starts if canvas[column, row].use is Use.GUIDE
    ]
    return _write_first(canvas, slots, text, pen, _FREE)


def label_area(canvas: Canvas, columns: range, rows: range, text: str, pen: Pen) -> bool:
    """Write within these cells, as near their middle as there is room."""
    start = (columns.start + columns.stop - cell_len(text)) // 2
    middle_first = sorted(rows, key=lambda row: abs(2 * row - rows.start - rows.stop + 1))
    slots = [(start, row) for row in middle_first if start > columns.start]
    return _write_first(canvas, slots, text, pen, _FREE)


def label_corner(canvas: Canvas, row: int, text: str, pen: Pen) -> bool:
    """Write at the top left, which is above any roof."""
    return _write_first(canvas, [(1, row)], text, pen, _FREE)


def label_axis(canvas: Canvas, text: str, pen: Pen) -> bool:
    """Write at the bottom right, just over the end of the x axis."""
    slots = [(canvas.columns - cell_len(text), canvas.rows - up) for up in (1, 2)]
    return _write_first(canvas, slots, text, pen, _FREE | {Use.GUIDE})


@lru_cache(maxsize=32)
def _runs(x: Scale, y: Scale, ends: tuple[Spot, Spot]) -> list[tuple[int, int, int]]:
    """Row, first column and last column of a slope in each row it crosses, middle rows first."""
    columns: dict[int, list[int]] = {}
    canvas, ((left, low), (right, _)) = Canvas(x, y), ends
    steps = 4 * (canvas.columns + canvas.rows)
    for step in range(steps + 1):
        along = (right - left) * step / steps
        column, row = canvas.place_of((left + along, low + along))
        columns.setdefault(row, []).append(column)
    middle = sum(columns) / len(columns)
    rows = sorted(columns, key=lambda row: abs(row - middle))
    return [(row, min(columns[row]), max(columns[row])) for row in rows]


def _across(first: int, last: int, width: int) -> list[int]:
    """Where a label may start so as to lie on these columns, the best centred first."""
    low, high = sorted((first, last + 1 - width))
    return sorted(range(low, high + 1), key=lambda start: abs(2 * start - low - high))


def _gap_is_clear(canvas: Canvas, mark: Position, slot: Position, width: int) -> bool:
    """Whether the label reads as this marker's: no marker stands just over or under it."""
    start, row = slot
    return row == mark[1] or not any(
        canvas[column, row + down].use is Use.MARK and (column, row + down) != mark
        for column in range(start - 1, start + width + 1)
        for down in (-1, 1)
    )


def _write_first(
    canvas: Canvas,
    slots: Iterable[Position],
    text: str,
    pen: Pen,
    covers: frozenset[Use],
    own: Position | None = None,
) -> bool:
    width = cell_len(text)
    for start, row in slots:
        end = start + width
        beside = [*range(start - _CLEAR_COLUMNS, start), *range(end, end + _CLEAR_COLUMNS)]
        if (
            start >= 0
            and end <= canvas.columns
            and 0 <= row < canvas.rows
            and all(canvas[column, row].use in covers for column in range(start, end))
            and not any(canvas[c, row].use in _NAMED and (c, row) != own for c in beside)
        ):
            canvas.write((start, row), text, pen, Use.LABEL)
            for margin in ((start - 1, row), (end, row)):
                if canvas[margin].use in (*_FREE, Use.GUIDE):
                    canvas.write(margin, " ", Pen(pen.colour), Use.MARGIN)
            return True
    return False

"""A chart as lines of styled text."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

from rich.text import Text

from drillroof.chart.axes import figure_at, tick_label
from drillroof.chart.geometry import Chart, scene_of
from drillroof.chart.palette import DARK, LIGHT, Palette
from drillroof.chart.roofline import Point, Roofline
from drillroof.chart.scene import Region, Scene
from drillroof.chart.terminal.canvas import Canvas, Pen, Scale, fit_scale
from drillroof.chart.terminal.frame import Frame
from drillroof.chart.terminal.labels import label_axis
from drillroof.chart.terminal.legend import legend, lines_needed, style_of
from drillroof.chart.terminal.painter import Key, Painter
from drillroof.text import counted

_LEAST_WIDTH, _LEAST_HEIGHT = 24, 6
_AXIS_ROWS = 2
# The legend is one line, but may take one in this many of a taller chart to name everything.
_ROWS_PER_LEGEND_LINE = 6
# In a narrower chart the y axis's ticks lose their unit.
_WIDTH_FOR_UNITS = 60
# A lower chart has only the lines in focus, unless it has as few as a drill's.
_ROWS_PER_LINE = 2
_FEW_LINES = 6


@dataclass(frozen=True, slots=True)
class _Plot:
    canvas: Canvas
    frame: Frame
    unlabelled: list[Key]


def draw(chart: Chart, width: int, height: int, dark: bool = True) -> list[Text]:
    """Exactly `height` lines of `width` cells, the legend last."""
    palette = DARK if dark else LIGHT
    scene = _scene(chart, height)
    if plot := _lay_out(scene, width, height, palette):
        canvas = plot.canvas
        regions = _regions(
            replace(scene, markers=(), selected=None, cursor=None), canvas.x, canvas.y
        )
        lines = [_plot_row(plot, row, each, palette) for row, each in enumerate(regions)]
        lines += _x_axis(scene, plot.frame, palette)
        if rows_left := height - len(lines):
            lines += legend(scene, plot.unlabelled, width, rows_left, palette)
    else:
        lines = [
            Text("" if row else "No room for the chart", palette.muted) for row in range(height)
        ]
    for line in lines:
        line.truncate(max(width, 0), overflow="ellipsis" if width > 1 else "crop", pad=True)
        line.no_wrap = True
    return lines


def point_at(chart: Roofline, width: int, height: int, column: int, row: int) -> Point | None:
    """The place that `draw` shows at this cell, or None outside the plot area."""
    scene = _scene(chart, height)
    plot = _lay_out(scene, width, height, DARK)
    if not (plot and 0 < width - column <= plot.canvas.columns and 0 <= row < plot.canvas.rows):
        return None
    x, y = plot.canvas.spot_at((column - width + plot.canvas.columns, row))
    x, y = min(max(x, scene.x.low), scene.x.high), min(max(y, scene.y.low), scene.y.high)
    return Point("", figure_at(x), figure_at(y))


def _scene(chart: Chart, height: int) -> Scene:
    if not isinstance(chart, Roofline):
        return scene_of(chart)
    lines = sum(roof.line_count for roof in chart.roofs)
    if lines <= max(_FEW_LINES, height // _ROWS_PER_LINE):
        return scene_of(chart)
    roofs = tuple(roof.in_focus() for roof in chart.roofs)
    left_out = lines - sum(roof.line_count for roof in roofs)
    remark = f"no room for {counted(left_out, 'more ceiling')}" if left_out else ""
    return replace(scene_of(replace(chart, roofs=roofs)), remark=remark)


def _lay_out(scene: Scene, width: int, height: int, palette: Palette) -> _Plot | None:
    """The tallest plot whose legend names all that it could not."""
    if width < _LEAST_WIDTH or height < _LEAST_HEIGHT:
        return None
    # A trend has nothing to explain. Other charts keep a line, so that a readout moves nothing.
    fewest = int(scene.x.kind != "date" or bool(scene.remark))
    for legend_lines in range(fewest, height // _ROWS_PER_LEGEND_LINE + 1):
        plot = _paint(scene, width, height - _AXIS_ROWS - legend_lines, palette)
        if lines_needed(plot.unlabelled, width) <= legend_lines:
            break
    return plot


def _paint(scene: Scene, width: int, rows: int, palette: Palette) -> _Plot:
    y = fit_scale(scene.y, rows)
    dropped_unit = scene.y.unit if width < _WIDTH_FOR_UNITS and scene.y.kind == "log" else ""
    row_ticks = {
        rows - 1 - cell: label.removesuffix(dropped_unit).rstrip()[: width // 2]
        for cell, label in y.ticks(least_gap=1 if scene.y.tenfold else 2, minor_gap=3).items()
    }
    x = fit_scale(scene.x, width - max(map(len, row_ticks.values())) - 1)
    # Any closer, and which of two figures plotext moves or drops is left to chance.
    gap = 1.5 * max(len(tick_label(x.axis, round(end))) for end in (x.axis.low, x.axis.high))
    ticks = x.ticks(least_gap=gap, minor_gap=gap + 2)
    centred = {cell: label for cell, label in ticks.items() if cell + len(label) / 2 < x.cells - 1}
    canvas = Canvas(x, y)
    painter = Painter(scene, canvas, palette)
    frame, unlabelled = painter.paint(centred or ticks, row_ticks, dropped_unit)
    title, pen = _x_title(scene), Pen(palette.muted)
    if not (_holds_title(frame, title) or label_axis(canvas, title, pen)):
        unlabelled.append(Key(f"across: {title}", pen))
    return _Plot(canvas, frame, unlabelled)


def _x_title(scene: Scene) -> str:
    return scene.x.unit if scene.ridge else scene.x.title.lower()


def _holds_title(frame: Frame, title: str) -> bool:
    """Whether it fits after the axis's last tick. Between two, it would read as a figure."""
    return not title or frame.x_axis.endswith("─" * (len(title) + 1))


# A knob or a cursor moves only a point, so the ground under it is worked out once.
@lru_cache(maxsize=8)
def _regions(scene: Scene, x: Scale, y: Scale) -> list[list[Region | None]]:
    """What binds at each cell, row by row."""
    spot_at = Canvas(x, y).spot_at
    return [[scene.region(spot_at((at, row))) for at in range(x.cells)] for row in range(y.cells)]


def _plot_row(plot: _Plot, row: int, regions: list[Region | None], palette: Palette) -> Text:
    axis = plot.frame.y_axis[row]
    line = Text.assemble((axis[:-1], palette.muted), (axis[-1], palette.faint))
    cells = zip(plot.canvas.row(row), regions, strict=True)
    for (pen, region), run in groupby(cells, key=lambda each: (each[0].pen, each[1])):
        style = style_of(pen, palette.tint(region), palette)
        line.append("".join(cell.text for cell, _ in run), style)
    return line


def _x_axis(scene: Scene, frame: Frame, palette: Palette) -> list[Text]:
    """The axis line, ending in its title if there is room, and the ticks' figures."""
    line = Text(frame.x_axis, palette.faint)
    if (title := _x_title(scene)) and _holds_title(frame, title):
        line = Text.assemble(line[: -len(title) - 1], (f" {title}", palette.muted))
    return [line, Text(frame.x_figures, palette.muted)]

"""Each kind of chart laid out as a scene: where its axes, lines and markers start and end."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date

from drillroof.chart.axes import Axis, drawable, spot_of, written
from drillroof.chart.roofline import ChartRoof, Point, Roofline, ranges_of
from drillroof.chart.scene import Guide, Marker, RoofEdge, Scene, Spot, one_line
from drillroof.chart.trend import Trend
from drillroof.chart.working_set import WorkingSet
from drillroof.expr.figures import LARGEST, SMALLEST
from drillroof.expr.format import format_quantity
from drillroof.roofs.placement import NEITHER_BELOW_SHARE

_LEAST_DECADES = 0.5
_MARGIN_DECADES = 0.15
_LEAST_DAYS = 6
_ROOM_FOR_LAST_DATE = 0.08

Chart = Roofline | WorkingSet | Trend


def scene_of(chart: Chart) -> Scene:
    """Lay out any chart."""
    if isinstance(chart, Roofline):
        return _roofline_scene(chart)
    return _working_set_scene(chart) if isinstance(chart, WorkingSet) else _trend_scene(chart)


def _roofline_scene(chart: Roofline) -> Scene:
    ranges = ranges_of(chart)
    x = _axis(ranges.intensity, "Arithmetic intensity", "FLOP/B")
    y = _axis(ranges.flops_per_s, "Performance", "FLOP/s")
    roofs = [roof for roof in chart.roofs if roof.drawable]
    ridge = _ridge(roofs[0]) if roofs else None
    label = "ridge" if chart.hide_values or not ridge else f"ridge {written(ridge[0], x.unit)}"
    return Scene(
        x=x,
        y=y,
        titles=tuple(one_line(roof.name) for roof in roofs),
        lines=tuple(
            line
            for series, roof in enumerate(roofs)
            for line in _lines(roof, series, chart.hide_values)
        ),
        guides=(Guide(ridge, label),) if ridge else (),
        ridge=ridge,
        band=-math.log10(NEITHER_BELOW_SHARE) if chart.banded else math.inf,
        markers=tuple(_marker(point, x, y, chart.hide_values) for point in chart.points),
        selected=chart.selected,
        path=_spots(chart.trail),
        path_name="earlier runs",
        dots=_spots((*chart.sweep, *chart.trail)),
        dots_name=("least bytes" if chart.by_requests else "sweep") if chart.sweep else "",
        cursor=_marker(chart.cursor, x, y, hide_values=False) if chart.cursor else None,
        gridded=chart.hide_values,
    )


def _axis(ends: tuple[float, float], title: str, unit: str) -> Axis:
    low, high = spot_of(*ends)
    return Axis(low, max(high, low + _LEAST_DECADES), title, unit, tenfold=True)


def _ridge(roof: ChartRoof) -> Spot:
    peak, bandwidth = spot_of(roof.peak_flops_per_s, roof.bandwidth_bytes_per_s)
    return peak - bandwidth, peak


def _lines(roof: ChartRoof, series: int, hide_values: bool) -> Iterator[RoofEdge]:
    """Each line runs to the outermost that it meets. The pair in focus stand out to the ridge."""
    peaks = _merged(roof.peaks_flops_per_s, RoofEdge(height=0, series=series), hide_values)
    slopes = _merged(
        roof.bandwidths_bytes_per_s, RoofEdge(height=0, sloped=True, series=series), hide_values
    )
    top, widest = (max(line.height for line in lines) for lines in (peaks, slopes))
    peaks = [replace(line, left=line.height - widest) for line in peaks]
    slopes = [replace(line, right=top - line.height) for line in slopes]
    ridge, _ = _ridge(roof)
    yield replace(peaks[0], left=ridge, in_focus=True)
    yield replace(slopes[0], right=ridge, in_focus=True)
    # Past the ridge, those two go on as thin lines with no name.
    yield replace(peaks[0], right=ridge, name="", value="")
    yield replace(slopes[0], left=ridge, name="", value="")
    yield from peaks[1:]
    yield from slopes[1:]


def _merged(rates: Mapping[str, float], kind: RoofEdge, hide_values: bool) -> list[RoofEdge]:
    """A line of this kind for each rate. Rates that print alike share one."""
    alike: dict[str, list[str]] = {}
    for name, rate in rates.items():
        alike.setdefault(format_quantity(rate, "B/s" if kind.sloped else "FLOP/s"), []).append(name)
    return [
        replace(
            kind,
            height=math.log10(rates[names[0]]),
            name=one_line(_joined(names)),
            value="" if hide_values else value,
        )
        for value, names in alike.items()
    ]


def _joined(names: list[str]) -> str:
    """`fp16/bf16 matrix` for `fp16 matrix` and `bf16 matrix`."""
    ending = " " + names[-1].rpartition(" ")[2]
    if all(name.endswith(ending) for name in names):
        return "/".join(name.removesuffix(ending) for name in names) + ending
    return ", ".join(names)


def _marker(point: Point, x: Axis, y: Axis, hide_values: bool) -> Marker:
    name = one_line(point.name)
    if point.intensity == 0 or point.flops_per_s == 0:
        return Marker(name, None, "no FLOPs, so not on a log axis")
    spot = spot_of(*point.figures) if drawable(*point.figures) else None
    if spot is None or not (x.holds(spot[0]) and y.holds(spot[1])):
        return Marker(name, None, "off the chart")
    figures = f"{written(spot[0], x.unit)}, {written(spot[1], y.unit)}"
    return Marker(name, spot, "" if hide_values else figures, point.weight)


def _spots(points: Iterable[Point]) -> tuple[Spot, ...]:
    return tuple(spot_of(*point.figures) for point in points if drawable(*point.figures))


def _trend_scene(chart: Trend) -> Scene:
    """Lay out a dot a day, joined in order."""
    path = sorted((day.toordinal(), value) for day, value in chart.values if abs(value) <= LARGEST)
    days = [day for day, _ in path] or [date.today().toordinal()]
    span = max(days[-1] - days[0], _LEAST_DAYS)
    figures = [0, *(value for _, value in path)]
    low, high = chart.limits or (min(figures), max(figures))
    return Scene(
        x=Axis(days[-1] - span, days[-1] + span * _ROOM_FOR_LAST_DATE, "", "", kind="date"),
        y=Axis(low, high if high - low >= SMALLEST else low + 1, "", chart.unit, kind="linear"),
        titles=(one_line(chart.title),),
        path=tuple(path),
        dots=tuple(path),
        remark="" if path else "nothing to show yet",
    )


def _working_set_scene(chart: WorkingSet) -> Scene:
    """Lay out the curve, with each level's bandwidth as a line and its size as a guide."""
    path = sorted(spot_of(sample.size_bytes, sample.bytes_per_s) for sample in chart.samples)
    heights = [y for _, y in path]
    lines, guides = [], []
    for key, level in chart.levels.items():
        name, height = one_line(key), math.log10(level.bytes_per_s)
        heights.append(height)
        lines.append(RoofEdge(height=height, name=name, value=written(height, "B/s")))
        if level.size_bytes:
            top = spot_of(level.size_bytes, level.bytes_per_s)
            guides.append(Guide(top, f"{name} to {written(top[0], 'B')}"))
    return Scene(
        x=_padded_axis([x for x, _ in path], "Working set", "B"),
        y=_padded_axis(heights, "Read bandwidth", "B/s"),
        titles=(one_line(chart.name),),
        lines=tuple(lines),
        guides=tuple(guides),
        path=tuple(path),
        path_name="read bandwidth at each working set",
    )


def _padded_axis(decades: list[float], title: str, unit: str) -> Axis:
    """At least a decade long, so that it has a label and noise is not drawn as a cliff."""
    margin = max(_MARGIN_DECADES, (1 - max(decades) + min(decades)) / 2)
    return Axis(min(decades) - margin, max(decades) + margin, title, unit)

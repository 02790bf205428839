"""A scene as a matplotlib figure. Its axes are linear in powers of ten, as the scene's are."""

import math
from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis as FigureAxis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from drillroof.chart.axes import Axis, ticks_of
from drillroof.chart.palette import LIGHT
from drillroof.chart.picture.labels import Labeller
from drillroof.chart.scene import RoofEdge, Scene, Spot, shortened

_INCHES = (8.0, 5.2)
_MARKERS = "osD^v*Ph<>Xp"
_DASHES = ("-", "--", "-.", ":")
_GUIDE_STYLE = {"color": LIGHT.muted, "linestyle": ":", "linewidth": 1}
_LONGEST_NAME = 32
_LONGEST_KEY = 72
_MOST_DECADES_WITH_MINOR_TICKS = 12


def figure_of(scene: Scene) -> Figure:
    """Draw a scene. What has no room for a label is named in the legend."""
    figure = Figure(figsize=_INCHES)
    FigureCanvasAgg(figure)
    axes = figure.add_axes((0.14, 0.1, 0.83, 0.82))
    _dress(axes, scene)
    keys = _Drawing(axes, scene).draw()
    if keys:
        labels = [str(key.get_label()) for key in keys]
        columns = 3 if max(map(len, labels)) < 32 else 2
        legend = axes.legend(
            keys, [""] * len(keys), loc="upper center", bbox_to_anchor=(0.45, -0.12), ncols=columns
        )
        legend.set_frame_on(False)
        # Set afterwards, since matplotlib leaves out a name that begins with an underscore.
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)
    return figure


def _dress(axes: Axes, scene: Scene) -> None:
    _dress_axis(axes.xaxis, scene.x)
    _dress_axis(axes.yaxis, scene.y)
    axes.set_xlim(scene.x.low, scene.x.high)
    axes.set_ylim(scene.y.low, scene.y.high + 0.03 * (scene.y.high - scene.y.low))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#00000018", linewidth=0.6)
    if len(scene.titles) == 1:
        title = shortened(scene.titles[0], _LONGEST_KEY)
        axes.set_title(title, loc="left", fontsize=11, fontweight="bold")


def _dress_axis(target: FigureAxis, axis: Axis) -> None:
    span = axis.high - axis.low
    ticks = ticks_of(axis, least_gap=span / 10, minor_gap=span / 5)
    target.set_ticks(list(ticks), list(ticks.values()))
    if axis.kind == "log" and span <= _MOST_DECADES_WITH_MINOR_TICKS:
        decades = range(math.floor(axis.low), math.ceil(axis.high))
        target.set_ticks([d + math.log10(n) for d in decades for n in range(2, 10)], minor=True)
    target.set_label_text(f"{axis.title} (FLOP/B)" if axis.unit == "FLOP/B" else axis.title)


class _Drawing:
    """Draws one scene, and collects the legend's entries."""

    def __init__(self, axes: Axes, scene: Scene) -> None:
        self._axes, self._scene = axes, scene
        self._keys: list[Line2D | Patch] = []
        self._lines = [
            (line, ends) for line in scene.lines if (ends := line.within(scene.x, scene.y))
        ]

    def draw(self) -> list[Line2D | Patch]:
        """Draw everything, and return the legend's entries."""
        scene = self._scene
        for series, title in enumerate(scene.titles if scene.titles[1:] else ()):
            self._key(title, **_line_style(RoofEdge(height=0, series=series, in_focus=True)))
        self._tint()
        for line, ends in self._lines:
            self._plot(ends, **_line_style(line))
        for guide in scene.guides:
            self._plot([(guide.top[0], scene.y.low), guide.top], **_GUIDE_STYLE)
        self._series(scene.path, scene.path_name, marker="o", markersize=3, linewidth=1.6)
        self._series(scene.dots, scene.dots_name, marker="o", markersize=3, linestyle="")
        self._marks()
        self._labels()
        return self._keys

    def _tint(self) -> None:
        scene = self._scene
        if scene.ridge is None:
            return
        ridge, floor = scene.ridge[0], min(scene.y.low, scene.roof_at(scene.x.low))
        sides = {"memory": (scene.x.low, ridge), "compute": (ridge, scene.x.high)}
        for region, name in scene.regions.items():
            across = sides.get(region, (scene.x.low, ridge, scene.x.high))
            depth = scene.band if region == "neither" else 0
            top, colour = [scene.roof_at(x) - depth for x in across], LIGHT.tint(region)
            self._axes.fill_between(across, floor - 1, top, color=colour, linewidth=0, zorder=0)
            self._keys.append(Patch(color=colour, label=name))

    def _series(self, spots: tuple[Spot, ...], name: str, **style: Any) -> None:
        if spots:
            self._plot(spots, color=LIGHT.accent, zorder=4, **style)
        if spots and name:
            self._key(name, color=LIGHT.accent, **style)

    def _marks(self) -> None:
        for index, mark in enumerate(self._scene.markers):
            style = {"marker": _MARKERS[index % len(_MARKERS)], "color": LIGHT.mark(index)}
            if mark.spot:
                # A marker's area follows its weight.
                size = 7 if mark.weight is None else 4 + 20 * math.sqrt(mark.weight)
                self._plot([mark.spot], linestyle="", ms=size, mec="white", zorder=5, **style)
            name = shortened(mark.name, _LONGEST_NAME)
            self._key(
                f"{name}: {mark.figures}".strip(": "), linestyle="", **(style if mark.spot else {})
            )

    def _labels(self) -> None:
        scene = self._scene
        labeller = Labeller(self._axes, (mark.spot for mark in scene.markers if mark.spot))
        for line, ends in self._lines:
            style, text = _line_style(line), shortened(line.label, _LONGEST_KEY)
            if text and not labeller.label_line(ends, text, style["color"], line.in_focus):
                self._key(text, **style)
        for guide in scene.guides:
            if not labeller.label_guide((guide.top[0], scene.y.low), guide.label, LIGHT.muted):
                self._key(guide.label, **_GUIDE_STYLE)
        for index, mark in enumerate(scene.markers):
            if mark.spot and mark.name:
                labeller.label_mark(
                    mark.spot, shortened(mark.name, _LONGEST_NAME), LIGHT.mark(index)
                )

    def _plot(self, spots: Iterable[Spot], **style: Any) -> None:
        self._axes.plot(*zip(*spots, strict=True), **style)

    def _key(self, name: str, **style: Any) -> None:
        self._keys.append(Line2D([], [], label=shortened(name, _LONGEST_KEY), **style))


def _line_style(line: RoofEdge) -> dict[str, Any]:
    return {
        "color": LIGHT.roof(line.series) if line.in_focus or line.series else LIGHT.muted,
        "linestyle": _DASHES[line.series % len(_DASHES)],
        "linewidth": 2 if line.in_focus else 0.8,
        "solid_capstyle": "round",
    }

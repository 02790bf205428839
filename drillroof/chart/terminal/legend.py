"""The line under a terminal chart."""

from collections.abc import Sequence
from functools import cache

from rich.style import Style
from rich.text import Text

from drillroof.chart.palette import Palette, marker
from drillroof.chart.scene import Scene
from drillroof.chart.terminal.canvas import Pen
from drillroof.chart.terminal.painter import DOT_SIGN, PATH_SIGN, RIDGE_SIGN, Key

_GAP = "  "
_MORE_CELLS = len("  +99 more")


@cache
def style_of(pen: Pen | None, tint: str | None, palette: Palette) -> Style:
    """Off the tint, ink is the terminal's own colour, which suits its background."""
    if pen is None:
        return Style(bgcolor=tint)
    colour = None if pen.colour == palette.ink and not tint else pen.colour
    return Style(color=colour, bgcolor=tint, bold=pen.bold or None, reverse=pen.reverse or None)


def lines_needed(keys: Sequence[Key], width: int) -> int:
    """How many lines would show all these keys."""
    return len(_wrapped([Text(key.text) for key in keys], width)) if keys else 0


def legend(
    scene: Scene, keys: Sequence[Key], width: int, height: int, palette: Palette
) -> list[Text]:
    """The readout, then the keys, then as much as fits of what the tints and dots mean."""
    readout = _readout(scene, palette)
    # The selected point's own key is the reversed one, and its readout says more.
    others = [key for key in keys if not (readout and key.pen.reverse)]
    entries = [Text.assemble((k.text, style_of(k.pen, None, palette))) for k in (*readout, *others)]
    rows = _wrapped(entries, width)
    rows, overflow = rows[:height], sum(map(len, rows[height:]))
    last = rows[-1]
    if overflow:
        while len(last) > 1 and _cells(last) + _MORE_CELLS > width:
            last.pop()
            overflow += 1
        last.append(Text(f"+{overflow} more", palette.muted))
    else:
        for extra in _extras(scene, palette):
            if _cells([*last, extra]) <= width:
                last.append(extra)
    return [Text(_GAP).join(row) for row in rows] + [Text() for _ in range(height - len(rows))]


def _readout(scene: Scene, palette: Palette) -> list[Key]:
    if scene.cursor:
        return [Key(f"╋ {scene.cursor.figures}", Pen(palette.accent, bold=True))]
    return [
        Key(f"{marker(index)} {mark.name}: {mark.figures}".rstrip(": "), Pen(palette.mark(index)))
        for index, mark in enumerate(scene.markers)
        if index == scene.selected and mark.spot
    ]


def _extras(scene: Scene, palette: Palette) -> list[Text]:
    extras = [Text(scene.remark, palette.muted)] if scene.remark else []
    if scene.ridge:
        memory, compute, *ground = (
            Text(f" {name} ", Style(color=palette.ink, bgcolor=palette.tint(region)))
            for region, name in scene.regions.items()
        )
        ridge = (RIDGE_SIGN, Style(color=palette.muted, bgcolor=palette.compute_tint))
        extras.append(Text(" ").join([Text.assemble(memory, ridge, compute), *ground]))
    for spots, sign, name in (
        (scene.dots, DOT_SIGN, scene.dots_name),
        (scene.path, PATH_SIGN, scene.path_name),
    ):
        if spots and name:
            extras.append(Text.assemble((sign, palette.accent), (f" {name}", palette.muted)))
    return extras


def _wrapped(entries: Sequence[Text], width: int) -> list[list[Text]]:
    rows: list[list[Text]] = [[]]
    for entry in entries:
        if rows[-1] and _cells([*rows[-1], entry]) > width:
            rows.append([])
        rows[-1].append(entry)
    return rows


def _cells(row: Sequence[Text]) -> int:
    return sum(entry.cell_len for entry in row) + len(_GAP) * (len(row) - 1)

"""Live pictures, which lessons and explanations share. Each ends with a sentence on what it shows.

A picture is a function of a `LivePicture`, a width and the rows that it may take.
"""

from collections.abc import Callable, Mapping

from drillroof.decks.picture import PICTURES, LivePicture
from drillroof.errors import UsageError
from drillroof.expr.evaluate import Value
from drillroof.expr.format import format_exact, format_quantity
from drillroof.views.document import (
    Document,
    Part,
    Picture,
    Span,
    Tone,
    Words,
    prose,
    said_as,
    spans,
)
from drillroof.views.layout import width_of
from drillroof.views.pictures import threads, work

_DRAWN_BY: Mapping[str, Callable[[LivePicture, int, int], Document]] = {
    "element": work.element,
    "times": work.times,
    "roofline": work.roofline,
    "timeline": work.timeline,
    "levels": work.levels,
    "tile": work.tile,
    "scores": work.scores,
    "model-time": work.model_time,
    "model-memory": work.model_memory,
    "grid": threads.grid,
    "rounds": threads.rounds,
    "blocks": threads.blocks,
    "banks": threads.banks,
    "tree": threads.tree,
    "divergence": threads.divergence,
    "occupancy": threads.occupancy,
}
_ON_NO_CARD = ("element", "tree", "scores", "tile")
_SWITCHES = ("fused", "replayed", "causal", "recompute", "backward", "intensity")
_KNOB_NAMES = {
    "ops": "FLOPs each",
    "weight_bytes": "bytes a weight",
    "kv_bytes": "bytes a cached value",
    "tp": "GPUs",
}


def drawn(picture: LivePicture, width: int, rows: int, knob: str = "") -> list[Part]:
    """A line with the knobs, `knob` marked as the one in hand, and then the picture."""
    line = [Span("──", "faint"), *(_knob(picture, name, name == knob) for name in picture.knobs)]
    named = "card" not in picture.knobs and picture.name not in _ON_NO_CARD
    card = Span(f" {picture.roof.name} " * named, "muted")
    rule = "─" * max(width - width_of(spans([line, card])) - 2, 0)
    line += [Span(rule, "faint"), card, Span("──", "faint")] if rule else []
    at = (f"{knob_name(k)}: {position_text(picture, k, picture.values[k])}" for k in picture.knobs)
    said = "; ".join(["A picture" + f" of the {picture.roof.name}" * named, *at])
    top = Picture([said_as(line, f"{said}.")])
    try:
        return [top, *_DRAWN_BY[picture.name](picture, width, rows)]
    except UsageError as error:  # Two knobs can reach sizes that do not go together.
        return [top, *prose(str(error), "warn")]


def turned_by_name(picture: LivePicture, typed: str) -> LivePicture:
    """The picture after `KNOB POSITION`. With no position, or no knob, it takes the next one."""
    if picture.is_held:
        raise UsageError("Answer first. The knobs can be turned after that.")
    typed, names = typed.casefold().strip(), {knob_name(k).casefold(): k for k in picture.knobs}
    name = max((each for each in names if typed.startswith(each)), key=len, default="")
    knob, wanted = names.get(name, next(iter(picture.knobs))), typed[len(name) :]
    wanted, positions = wanted.strip(" =").removeprefix("to "), picture.knobs[knob]
    if not wanted:
        after = positions.index(picture.values[knob]) + 1
        return picture.at(knob, positions[after % len(positions)])
    for position in positions:
        words = position_text(picture, knob, position).casefold().replace(",", "").split()
        if "".join(wanted.replace(",", "").split()) in ("".join(words), words[0]):
            return picture.at(knob, position)
    raise UsageError(f"No knob goes there. {how_to_turn(picture)}")


def how_to_turn(picture: LivePicture) -> str:
    """What a reader of plain text can type to turn the knobs."""
    each = (
        f"`turn {knob_name(knob)}` to " + ", ".join(position_text(picture, knob, p) for p in at)
        for knob, at in picture.knobs.items()
    )
    return f"You can {'; or '.join(each)}."


def knob_name(knob: str) -> str:
    """A knob as the user sees it."""
    return _KNOB_NAMES.get(knob, knob.replace("_", " "))


def position_text(picture: LivePicture, knob: str, position: Value) -> str:
    """One of a knob's positions as the user sees it."""
    if isinstance(position, str):
        return position
    if knob in _SWITCHES:
        return "yes" if position else "no"
    setting = PICTURES[picture.name].get(knob)
    if setting and setting.unit:
        return format_quantity(position, setting.unit)
    big = "billion" if position >= 1e9 else "million"
    return format_quantity(position, big) if position >= 1e6 else format_exact(position)


def _knob(picture: LivePicture, knob: str, in_hand: bool) -> Words:
    positions, value = picture.knobs[knob], picture.values[knob]
    text = position_text(picture, knob, value)
    if picture.is_held:
        return [Span(f" {knob_name(knob)} ", "muted"), Span(f"{text} ", "strong")]
    cells = max(len(position_text(picture, knob, each)) for each in positions)

    def arrow(hollow_and_solid: str, by: int, end: Value) -> Span:
        tone: Tone = "faint" if value == end else "accent" if in_hand else "muted"
        return Span(f" {hollow_and_solid[in_hand]} ", tone, f"turn({knob!r}, {by})")

    return [
        Span(f" {knob_name(knob)}", "accent" if in_hand else "muted"),
        arrow("◃◂", -1, positions[0]),
        Span(text.center(cells), "strong"),
        arrow("▹▸", 1, positions[-1]),
    ]

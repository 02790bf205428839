"""Pictures of threads: how they are grouped, what a wave of them touches, and when they idle."""

import math
from collections.abc import Callable, Sequence

from drillroof.decks.glossary import in_words_of
from drillroof.decks.picture import LivePicture
from drillroof.text import counted
from drillroof.views.document import (
    Document,
    Paragraph,
    Picture,
    Span,
    Table,
    Tone,
    Words,
    bar,
    said_as,
)
from drillroof.views.lanes import lanes_on_banks, lanes_on_blocks
from drillroof.waves import rules as card
from drillroof.waves.rules import CardRules, rules_for

_GROUP_LABEL, _GROUP_CELLS, _INDEX_CELLS = 13, 32, 22
_SIMD_WORDS_CELLS = 28
_ADDED = (3, 1, 4, 1, 5, 9, 2, 6)


def grid(picture: LivePicture, width: int, rows: int) -> Document:
    """A launch of one thread an element: its groups, and the waves of each."""
    n, size = picture.whole("n"), picture.whole("group")
    lanes = _rules(picture).wave_lanes
    groups, waves = -(-n // size), -(-size // lanes)
    # The bars come first. The indices, and then the gaps between waves, go if there is no room.
    has_indices = width - _GROUP_LABEL - _INDEX_CELLS >= 2 * waves
    room = width - _GROUP_LABEL - _INDEX_CELLS * has_indices
    cells, gap = max(min(_GROUP_CELLS // waves, 8, room // waves - 1), 1), " " * (2 * waves <= room)

    def row(group: int) -> Sequence[Words]:
        working = min(n - group * size, size)
        shares = (max(min(working / lanes - wave, 1), 0) for wave in range(waves))
        span = f"i = {group * size:,} to {(group + 1) * size - 1:,}" * has_indices
        line = [[bar(share, cells, "memory"), gap] for share in shares]
        said = f"{working:,} of {waves * lanes:,} lanes have an element"
        return f"group {group:,}", said_as(line, said), Span(span, "muted")

    yield _first_and_last(row, groups, rows // 2)
    said = f"{counted(groups, 'work-group')} of {counted(waves, 'wave')}."
    idle = counted(groups * waves * lanes - n, "lane has", "lanes have")
    yield Paragraph(worded(picture, f"{said} {idle} no element."))


def rounds(picture: LivePicture, width: int, rows: int) -> Document:
    """Equal groups dealt to the card's units, where a unit holds one at a time."""
    groups, units = picture.whole("groups"), picture.roof.compute_units or 1
    count = -(-groups // units)

    def row(turn: int) -> Sequence[Words]:
        busy = min(groups - turn * units, units)
        used = bar(busy / units, width - 32, "memory")
        return f"round {turn + 1:,}", used, worded(picture, f"{busy} of {units} CUs")

    yield _first_and_last(row, count, rows // 2)
    share = groups / (count * units)
    yield Paragraph(f"It takes {counted(count, 'round')}, and keeps {share:.0%} of the GPU busy.")


def blocks(picture: LivePicture, width: int, rows: int) -> Document:
    """Lane i reads element `offset + stride * i` of an array in DRAM."""
    addresses, width_bytes = _addresses(picture, picture.whole("offset"))
    return _in_words(picture, lanes_on_blocks(_rules(picture), addresses, width_bytes, rows // 2))


def banks(picture: LivePicture, width: int, rows: int) -> Document:
    """Lane i reads element `stride * i` of an array in shared memory."""
    return _in_words(picture, lanes_on_banks(_rules(picture), *_addresses(picture, 0)))


def tree(picture: LivePicture, width: int, rows: int) -> Document:
    """Eight values summed by adding the upper half onto the lower, round after round."""
    values, done = list(_ADDED), picture.whole("rounds")
    lines: list[Words] = [[Span("start    ", "muted"), "".join(f"{v:>3}" for v in values)]]
    for turn in range(1, done + 1):
        half = len(values) // 2
        values = [low + high for low, high in zip(values[:half], values[half:], strict=True)]
        sums = Span("".join(f"{value:>3}" for value in values), "accent")
        idle = Span("  ·" * (len(_ADDED) - half), "faint")
        lines.append([Span(f"round {turn}  ", "muted"), sums, idle, f"   s[t] += s[t + {half}]"])
    yield Picture(lines)
    left = counted(len(values), "value is", "values are")
    yield Paragraph(f"After {counted(done, 'round')}, {left} left.")


def divergence(picture: LivePicture, width: int, rows: int) -> Document:
    """Two waves at a branch, whose sides go to `run` threads in a row by turns."""
    lanes, run = _rules(picture).wave_lanes, picture.whole("run")
    lines: list[Words] = []
    for wave in range(2):
        name = worded(picture, f"wave {wave}")
        sides: tuple[tuple[str, Tone], ...] = (("if", "memory"), ("else", "compute"))
        for side, (word, tone) in enumerate(sides):
            on = [(wave * lanes + lane) // run % 2 == side for lane in range(lanes)]
            cells = ["·■"[each] for each in on]
            if lanes + 12 > width:
                cells = ["·▌▐█"[a + 2 * b] for a, b in zip(on[::2], on[1::2], strict=True)]
            if any(on):
                marks = [Span(cell, "faint" if cell == "·" else tone) for cell in cells]
                said = f"{worded(picture, 'Wave')} {wave} runs the {word} side on {sum(on)} lanes."
                lines.append(said_as([Span(f"{name:<7}", "muted"), f"{word:<5}", marks], said))
                name = ""
    yield Picture(lines)
    said = f"The two waves run {len(lines)} sides, with {2 / len(lines):.0%} of their lanes active."
    yield Paragraph(worded(picture, said))


def occupancy(picture: LivePicture, width: int, rows: int) -> Document:
    """The places for waves in one unit, and how many a kernel fills."""
    rules = _rules(picture)
    needs = (picture.whole(name) for name in ("registers", "group", "shared"))
    held = card.occupancy(rules, *needs)
    simds, most = rules.simds_per_unit, rules.max_waves_per_simd
    waves = round(held.waves_per_simd * simds)
    table, gap = [], " " * (2 * most + _SIMD_WORDS_CELLS <= width)
    for simd in range(simds):
        own = waves // simds + (simd < waves % simds)
        places = [Span(f"■{gap}" * own, "memory"), Span(f"·{gap}" * (most - own), "faint")]
        table.append(
            (
                worded(picture, f"SIMD {simd}"),
                places,
                Span(f"{own} of {most}", "muted", said=f"{own} of {most} places taken"),
            )
        )
    yield Table(table, headed=False)
    limit = {
        "registers": "Registers run out first.",
        "shared memory": "LDS runs out first.",
        "block size": "The work-group's size limits it.",
        "wave slots": "Every place is taken.",
    }[held.limited_by]
    said = f"Each {unit_of(rules)} holds {counted(waves, 'wave')}: {held.share:.0%}. {limit}"
    yield Paragraph(worded(picture, said))


def worded(picture: LivePicture, text: str) -> str:
    """A text in the words of the vendor whose card is shown."""
    return in_words_of(_rules(picture).vendor, text)


def unit_of(rules: CardRules) -> str:
    """The part of a card that its rules count by. On a Radeon that is a pair of CUs."""
    return "SM" if rules.vendor == "nvidia" else "WGP" if rules.wave_lanes == 32 else "CU"


def _rules(picture: LivePicture) -> CardRules:
    return rules_for(picture.roof.architecture)


def _addresses(picture: LivePicture, offset: int) -> tuple[list[int], int]:
    stride, width_bytes = picture.whole("stride"), math.ceil(picture.number("width"))
    lanes = range(_rules(picture).wave_lanes)
    return [(offset + stride * lane) * width_bytes for lane in lanes], width_bytes


def _in_words(picture: LivePicture, document: Document) -> Document:
    for part in document:
        if isinstance(part, Paragraph) and isinstance(part.words, str):
            yield Paragraph(worded(picture, part.words))
        else:
            yield part


def _first_and_last(row: Callable[[int], Sequence[Words]], count: int, most: int) -> Table:
    """A table of `count` rows. If that is over `most`, those before the last are left out."""
    if count <= most:
        return Table([*map(row, range(count))], headed=False)
    left_out = (Span("…", "muted", said="and so on"), "", "")
    return Table([*map(row, range(most - 2)), left_out, row(count - 1)], headed=False)

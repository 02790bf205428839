"""Pictures of work: its FLOPs and bytes, where they come from, and the time that they take."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from drillroof.chart.roofline import Point, Ranges, Roofline, chart_roof, covering
from drillroof.decks.picture import ELEMENTS, LivePicture
from drillroof.expr.format import format_number
from drillroof.expr.format import format_quantity as written
from drillroof.operators.library import count_work
from drillroof.operators.work import ELEMENT_BYTES, ModelStep
from drillroof.roofs.placement import place
from drillroof.text import counted, percent
from drillroof.views.document import (
    SILENCE,
    Document,
    Figure,
    Paragraph,
    Picture,
    Span,
    Table,
    Tone,
    Words,
    bar,
    said_as,
)
from drillroof.views.pictures.threads import unit_of, worded
from drillroof.waves.rules import rules_for

# The axes stay still while a knob is turned, so that the point is what moves.
_VECTOR_AXES, _MATRIX_AXES = Ranges((0.03, 1e3), (6e10, 5e14)), Ranges((0.3, 2e4), (5e11, 8e15))
_REGISTER_BYTES = 4
_WHOLE_MATRIX, _MATRIX_CELLS = 128, 16


def element(picture: LivePicture, width: int, rows: int) -> Document:
    """One element's FLOPs and bytes, a cell for each."""
    name, dtype = str(picture.values["operator"]), str(picture.values["type"])
    work, each = count_work(name, {"n": 1}, dtype), ELEMENT_BYTES[dtype]
    numbers = round(work.bytes / each)
    flops = [Span("FLOPs  ", "muted"), Span("■ " * round(work.flops), "compute")]
    traffic = [Span("bytes  ", "muted"), Span(("■" * math.ceil(each) + " ") * numbers, "memory")]
    code = [Span("code   ", "muted"), Span(ELEMENTS[name], "strong")]
    yield Picture([code, said_as(flops, SILENCE), said_as(traffic, SILENCE)])
    ratio = f" Intensity: {written(work.intensity, 'FLOP/B')}." * picture.whole("intensity")
    moved = f"{numbers} numbers of {each:g} B, or {work.bytes:g} B"
    yield Paragraph(f"Each element takes {counted(round(work.flops), 'FLOP')} and {moved}.{ratio}")


def times(picture: LivePicture, width: int, rows: int) -> Document:
    """The time that the arithmetic would take alone, and the bytes."""
    placed = place(work := picture.work(), picture.roof)
    sides: list[tuple[str, float, Tone]] = [
        (written(work.flops, "FLOP"), work.flops / placed.peak_flops_per_s, "compute"),
        (written(work.bytes, "B"), work.bytes / placed.bandwidth_bytes_per_s, "memory"),
    ]
    yield _bars(
        [
            ([f"{name:<12}", Span(f"{amount:<10}", "muted")], time_s, tone, written(time_s, "s"))
            for name, (amount, time_s, tone) in zip(("arithmetic", "memory"), sides, strict=True)
        ],
        width - 34,
    )
    longer = "moving bytes" if placed.side == "memory" else "the arithmetic"
    yield Paragraph(f"It takes at least {written(placed.least_time_s, 's')}, set by {longer}.")


def roofline(picture: LivePicture, width: int, rows: int) -> Document:
    """An operator on its roof, or with a `share`, under it."""
    placed, share = place(work := picture.work(), picture.roof), picture.number("share")
    rate = placed.attainable_flops_per_s * (share or 1)
    point = Point("measured" if share else "at best", work.intensity, rate)
    lines = chart_roof(placed.roof, ceiling=placed.ceiling, every_line=False)
    chart = Roofline(
        roofs=(replace(lines, name=""),),
        points=(point,),
        banded=bool(share),
        ranges=_MATRIX_AXES if work.units == "matrix" else _VECTOR_AXES,
    )
    if picture.roof.kind != "gpu" or picture.roof.source != "datasheet":
        chart = replace(chart, ranges=None)
    yield Figure(covering(chart, point), rows)
    if share:
        bound = replace(placed, time_s=placed.least_time_s / share).bound
        verdict = "bound by neither" if bound == "neither" else f"{bound}-bound"
        roof = written(placed.attainable_flops_per_s, "FLOP/s")
        yield Paragraph(f"{written(rate, 'FLOP/s')} is {share:.0%} of {roof}: {verdict}.")
    else:
        side = "under" if placed.side == "memory" else "over"
        yield Paragraph(
            f"{written(work.intensity, 'FLOP/B')} is {side} the ridge of "
            f"{format_number(placed.ridge)}: {placed.side}-bound, {written(rate, 'FLOP/s')}."
        )


def timeline(picture: LivePicture, width: int, rows: int) -> Document:
    """The host's launches and the GPU's kernels against time, for a chain of elementwise steps."""
    count, launch_s = picture.whole("kernels"), picture.number("launch")

    def run_s(ops: int) -> float:
        work = count_work("chain", {"n": picture.number("n"), "ops": ops}, "fp32")
        return place(work, picture.roof).least_time_s

    # Each way to run it: its launches, its kernels, and the time that one of those takes.
    ways = {"": (count, count, run_s(1))}
    ways |= {"fused": (1, 1, run_s(count))} if picture.whole("fused") else {}
    ways |= {"replayed": (1, count, run_s(1))} if picture.whole("replayed") else {}
    table: list[Sequence[Words]] = []
    said, whole_s, cells = "", 0.0, width - 14 - len(max(ways, key=len)) - 4
    for name, (launches, kernels, each_s) in ways.items():
        calls = [(at * launch_s, (at + 1) * launch_s) for at in range(launches)]
        runs, end_s = [], 0.0
        for at in range(kernels):
            start_s = max(end_s, calls[min(at, launches - 1)][1])
            runs.append((start_s, end_s := start_s + each_s))
        whole_s = whole_s or end_s
        host = f"{counted(launches, 'launch', 'launches')} of {written(launch_s, 's')}"
        gpu = f"{counted(kernels, 'kernel')} of {written(each_s, 's')}"
        end = Span(written(end_s, "s"), said=f"done after {written(end_s, 's')}")
        table += [
            (
                Span(name, "strong"),
                "host",
                said_as(_stretches(calls, whole_s, cells, "compute"), host),
                "",
            ),
            ("", "GPU", said_as(_stretches(runs, whole_s, cells, "memory"), gpu), end),
        ]
        if name:
            said += f" {name.capitalize()}, it is {format_number(whole_s / end_s)}x as fast."
        else:
            idle = 1 - kernels * each_s / end_s
            said = f"Each kernel runs for {written(each_s, 's')}, and the GPU is idle "
            said += f"{percent(idle)} of the time."
    yield Table([row[len(ways) == 1 :] for row in table], headed=False)
    yield Paragraph(said)


def levels(picture: LivePicture, width: int, rows: int) -> Document:
    """The card's memories from the nearest, with their sizes on a log scale."""
    roof, data_bytes = picture.roof, picture.number("data")
    rules = rules_for(roof.architecture)
    lanes = rules.simds_per_unit * rules.wave_lanes
    each = f"in each {unit_of(rules)}"
    held = {
        "registers": (rules.registers_per_simd_lane * lanes * _REGISTER_BYTES, "KiB", each),
        worded(picture, "LDS"): (rules.shared_bytes_per_unit, "KiB", each),
        "last cache": (roof.cache_bytes, "MiB", "for the chip"),
        "DRAM": (roof.memory_bytes, "GB", written(roof.bandwidth_bytes_per_s(), "B/s")),
    }
    home = next((k for k in ("last cache", "DRAM") if data_bytes <= (held[k][0] or 0)), "")
    yield Table(
        [
            (
                [Span("› " if data_bytes and name == home else "  ", "accent"), name],
                bar(math.log2(size / 2**14) / 25, width - 43, "memory"),
                written(size, unit),
                Span(note, "muted"),
            )
            for name, (size, unit, note) in held.items()
            if size
        ],
        headed=False,
        right=(2,),
    )
    fits = {
        "last cache": "fits in the last cache, so a second pass can skip DRAM",
        "DRAM": "is too big for the cache, so every pass comes from DRAM",
        "": "does not fit on the GPU, and must come from the CPU's memory",
    }
    yield Paragraph(
        f"{written(data_bytes, 'B')} {fits[home]}."
        if data_bytes
        else ["The higher levels are faster.", Span(" The bars are on a log scale.", said=SILENCE)]
    )


def tile(picture: LivePicture, width: int, rows: int) -> Document:
    """One tile of C, and the strips of A and B that it is made from."""
    side, dtype = picture.whole("tile"), str(picture.values["type"])
    high = _MATRIX_CELLS // (2 if rows >= _MATRIX_CELLS else 4)
    across = math.ceil(side * _MATRIX_CELLS / _WHOLE_MATRIX)
    half_rows = math.ceil(side * 2 * high / _WHOLE_MATRIX)

    def row_of(row: int, cells: int, tone: Tone, halves: int = half_rows) -> Words:
        glyph = "█" if halves > 2 * row + 1 else "▀" if halves > 2 * row else ""
        return [
            Span(glyph * cells, tone),
            Span("·" * (_MATRIX_CELLS - len(glyph) * cells), "faint"),
        ]

    names = ("A: rows read", "B: columns read", "C: the tile")
    said = f"A tile of C, {side} by {side}, is made from {side} rows of A and {side} columns of B."
    lines: list[Words] = [
        Span("".join(n.ljust(_MATRIX_CELLS + 3) for n in names).rstrip(), "muted", said=said)
    ]
    for row in range(high):
        a, b = row_of(row, _MATRIX_CELLS, "memory"), row_of(row, across, "memory", 2 * high)
        by, makes = (" × ", " = ") if row == high // 2 - 1 else ("   ", "   ")
        lines.append(said_as([a, by, b, makes, row_of(row, across, "compute")], SILENCE))
    yield Picture(lines)
    flops = count_work("gemm", {"m": side, "n": side, "k": 1}, dtype).flops
    loaded_bytes = 2 * side * ELEMENT_BYTES[dtype]
    yield Paragraph(
        f"Each step along K loads {loaded_bytes:,g} B for {flops:,g} FLOPs: "
        f"{written(flops / loaded_bytes, 'FLOP/B')} in {dtype}."
    )


def scores(picture: LivePicture, width: int, rows: int) -> Document:
    """One head's traffic: its inputs and output, and its scores if they go to DRAM."""
    sizes, dtype = {"s": picture.number("length"), "d": picture.number("d")}, picture.values["type"]
    apart, fused = (count_work("attention", sizes | {"fused": f}, str(dtype)) for f in (0, 1))
    work = fused if picture.whole("fused") else apart
    parts: list[tuple[str, float, Tone]] = [
        ("Q, K, V, output", fused.bytes, "memory"),
        ("scores", work.bytes - fused.bytes, "compute"),
    ]
    bars = [(name, moved, tone, written(moved, "B")) for name, moved, tone in parts]
    yield _bars(bars, width - 28, max(fused.bytes, apart.bytes - fused.bytes))
    yield Paragraph(
        f"One head does {written(work.flops, 'FLOP')} and moves {written(work.bytes, 'B')}: "
        f"{written(work.intensity, 'FLOP/B')}."
    )


def model_time(picture: LivePicture, width: int, rows: int) -> Document:
    """Where the time of a model's step goes, at the roof."""
    placed = place(picture.work(), picture.roof)
    is_decode = picture.values["operator"] == "llm-decode"
    gemms, attention = ("weights", "KV cache") if is_decode else ("GEMMs", "attention")
    kinds = {"gemm": gemms, "attention": attention, "collective": "all-reduce"}
    times_s, sides = {gemms: 0.0, attention: 0.0}, {}
    for part in sorted(placed.parts, key=lambda part: part.least_time_s):
        name = kinds.get(part.work.kind, "the rest")
        times_s[name], sides[name] = times_s.get(name, 0) + part.least_time_s, part.side
    bars: list[tuple[Words, float, Tone, Words]] = []
    for name in sorted(times_s, key=lambda name: name == "the rest"):
        note = [f"{written(times_s[name], 's'):<9}", Span(f"{sides[name]}-bound", "muted")]
        bars.append((name, times_s[name], "memory" if sides[name] == "memory" else "compute", note))
    # The scale stays still while the first knob is turned.
    ends = (picture.at(k, at[end]) for k, at in islice(picture.knobs.items(), 1) for end in (0, -1))
    longest_s = max([placed.least_time_s, *(place(e.work(), e.roof).least_time_s for e in ends)])
    yield _bars(bars, width - 37, longest_s)
    full = " It does not fit." * (placed.fits is False)
    yield Paragraph(
        f"At best {written(placed.least_time_s, 's')} a step, or "
        f"{placed.tokens_per_s:,.0f} tokens/s in all.{full}"
    )


def model_memory(picture: LivePicture, width: int, rows: int) -> Document:
    """What a model's step keeps in one GPU's memory."""
    step, room_bytes = picture.work(), picture.roof.memory_bytes
    assert isinstance(step, ModelStep)
    bars: list[tuple[Words, float, Tone, Words]] = [
        (name, held, "memory", written(held, "B")) for name, held in step.memory.items()
    ]
    yield _bars(bars, width - 24, max(room_bytes or 0, *step.memory.values()))
    fits = "fits" if place(step, picture.roof).fits else "does not fit"
    verdict = f", which {fits} in {written(room_bytes, 'B')}" if room_bytes else ""
    yield Paragraph(f"{step.model} needs {written(step.memory_bytes, 'B')}{verdict}.")


def _bars(rows: Iterable[tuple[Words, float, Tone, Words]], cells: int, full: float = 0) -> Table:
    """A name, a bar and a note in each row. Unless `full` says otherwise, the longest fills it."""
    rows = list(rows)
    full = full or max(amount for _, amount, _, _ in rows)
    table = [(name, bar(amount / full, cells, tone), note) for name, amount, tone, note in rows]
    return Table(table, headed=False)


def _stretches(
    stretches_s: Sequence[tuple[float, float]], whole_s: float, cells: int, tone: Tone
) -> Words:
    """Stretches of time, solid and hollow by turns. However short one is, it gets a cell."""
    line = [Span("·", "faint")] * cells
    for at, (start_s, end_s) in enumerate(stretches_s):
        first = min(round(start_s / whole_s * cells), cells - 1)
        for cell in range(first, max(round(end_s / whole_s * cells), first + 1)):
            line[cell] = Span("■□"[at % 2], tone)
    return line

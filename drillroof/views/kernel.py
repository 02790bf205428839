"""One kernel's result: its figures and advice, or why it was not timed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from drillroof.chart.palette import marker
from drillroof.chart.roofline import Point, placed_roofline
from drillroof.expr.format import format_quantity
from drillroof.roofs.kernel_result import CountSummary, KernelResult, describe_sizes, roof_name
from drillroof.roofs.placement import PlacementRecord
from drillroof.roofs.roof import Roof
from drillroof.text import counted
from drillroof.views.document import (
    GAP,
    Code,
    Figure,
    Paragraph,
    Part,
    Span,
    Table,
    Tone,
    bar,
    bullets,
    prose,
)
from drillroof.views.inspection import title_of, totals, verdict
from drillroof.views.layout import clipped

BY_REQUESTS = "Markers are by the bytes requested, and • by the least bytes."
_NAME_CELLS, _BAR_CELLS = 18, 10
_BOUND_TONES: Mapping[str, Tone] = {"memory": "memory", "compute": "compute"}

if TYPE_CHECKING:
    from drillroof.bench.inspecting import InspectedKernel


def kernel_report(result: KernelResult, roof: Roof) -> Iterator[Part]:
    """What passing the gate showed, then a placed kernel's figures, notes and advice."""
    yield from _correct(result)
    yield from (GAP, Table(placement_rows(result, roof), headed=False), GAP)
    if result.notes:
        yield from (*prose("\n".join(result.notes)), GAP)
    yield Paragraph(Span("What to check next:", "strong"))
    yield from bullets(result.advice)
    if result.counted:
        yield from (GAP, Paragraph(Span(how_counted([result.counted]), "muted")))


def how_counted(summaries: Sequence[CountSummary]) -> str:
    """Where counts come from, and what they leave out."""
    cards = " and ".join(dict.fromkeys(each.gpu for each in summaries))
    sizes, *others = {describe_sizes(each.sizes) for each in summaries}
    return (
        f"Counted lane by lane at {'small sizes' if others else sizes}, by the rules of {cards}. "
        "Figures are scaled to the timed size. Caches may serve some of the bytes requested, so "
        "by those a kernel can stand above the DRAM roof."
    )


def untimed_report(result: KernelResult, inspected: "InspectedKernel") -> Iterator[Part]:
    """A kernel that could not be timed: what passing the gate showed, then its counts."""
    yield from _correct(result)
    yield from prose("\n".join(result.notes))
    yield from (GAP, Paragraph(title_of(inspected)), *verdict(inspected), GAP, *totals(inspected))


def _correct(result: KernelResult) -> Iterator[Part]:
    domain = f", only where `{result.requires}`" if result.requires else ""
    yield from prose(
        f"{result.name} is correct at {counted(result.sizes_checked, 'size')}{domain}."
    )


def kernel_in_brief(result: KernelResult, roof: Roof) -> Paragraph:
    """A placed kernel in a line or two."""
    rows = dict(placement_rows(result, roof))
    said = (f"{label} {rows[label]}" for label in ("Intensity", "Rate", "Of its roof", "Bound"))
    return Paragraph([Span(f"{result.name}  ", "strong"), " · ".join(said)])


def kernel_shares(results: Sequence[KernelResult], selected: int | None) -> list[Part]:
    """Placed kernels under their markers, each with a bar for its share of its roof."""
    rows = [
        (
            Span("›" if at == selected else marker(at), "accent"),
            Span(clipped(result.name, _NAME_CELLS), "strong" if at == selected else "plain"),
            share_bar(placed, _BAR_CELLS),
            f"{placed.share_of_roof:.0%}",
        )
        for at, result in enumerate(results)
        if (placed := result.placement)
    ]
    return [Table(rows, headed=False, right=(3,))]


def share_bar(placed: PlacementRecord, cells: int) -> list[Span]:
    """A kernel's share of its roof, in the colour of what binds it."""
    return bar(placed.share_of_roof, cells, _BOUND_TONES.get(placed.bound, "muted"))


def failure_report(result: KernelResult) -> Iterator[Part]:
    """Why a kernel was not timed."""
    assert result.failure
    heading = f"{result.name} {'was not timed' if result.correct else 'failed the check'}."
    yield Paragraph(Span(heading, "bad"))
    # A compiler's log keeps its own lines.
    yield from (Code(text) if "\n" in text else Paragraph(text) for text in result.failure.lines)


def kernels_on_roof(
    roof: Roof, results: Sequence[KernelResult], trail: tuple[Point, ...] = ()
) -> Iterator[Part]:
    """A chart of the kernels that were placed."""
    if chart := placed_roofline(roof, results, trail):
        yield from (GAP, Figure(chart), *prose(BY_REQUESTS * chart.by_requests, "muted"))
    elif any(each.placement for each in results):
        yield GAP
        yield Paragraph(
            "Work with no FLOPs has no place on a roofline's log axes, so none is drawn."
        )


def placement_rows(result: KernelResult, roof: Roof) -> list[tuple[str, str]]:
    """A placed kernel's figures, each with its label."""
    placement = result.placement
    assert placement
    show = format_quantity
    ridge = roof.ridge_flops_per_byte(placement.ceiling, placement.level)
    if result.side == "compute":
        limit = show(roof.peak_flops_per_s(placement.ceiling), "FLOP/s")
    else:
        limit = show(roof.bandwidth_bytes_per_s(placement.level), "B/s")
    rates = f"{show(placement.bytes_per_s, 'B/s')}, {show(placement.flops_per_s, 'FLOP/s')}"
    neither = f": under half of its {result.side} roof" if placement.bound == "neither" else ""
    requested = []
    if result.counted and (asked := result.counted.requested_bytes):
        excess, intensity = show(asked / placement.bytes, "x"), result.requested_intensity
        each = f", or {show(intensity, 'FLOP/B')}" if intensity else ""
        requested = [("Requested", f"{show(asked, 'B')}, {excess} those bytes{each}")]
    return [
        ("Device", roof.label),
        ("Size", describe_sizes(placement.sizes)),
        ("Work", f"{show(placement.flops, 'FLOP')}, {show(placement.bytes, 'B')}"),
        ("Intensity", f"{show(placement.intensity, 'FLOP/B')}; the ridge is at {show(ridge)}"),
        *requested,
        ("Time", f"{show(placement.time_s, 's')}, spread {show(placement.spread, '%')}"),
        ("Rate", rates),
        ("Of its roof", f"{show(placement.share_of_roof, '%')} of {roof_name(result)}, {limit}"),
        ("Bound", placement.bound + neither),
    ]

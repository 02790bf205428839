"""What `inspect` found: the verdict, the source with its counts, a line's picture, and totals."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from textwrap import dedent
from typing import TYPE_CHECKING

from drillroof.expr.format import format_quantity
from drillroof.text import counted, percent
from drillroof.views.document import (
    GAP,
    Document,
    Heading,
    Paragraph,
    Picture,
    Span,
    Table,
    Words,
    bullets,
    inline,
)
from drillroof.views.lanes import lanes_on_banks, lanes_on_blocks
from drillroof.views.layout import clipped, shown, text_of, width_of
from drillroof.waves.results import AccessSite, Counts, Direction, Inspection, Space
from drillroof.waves.rules import rules_for
from drillroof.waves.verdict import verdict_on, wasted_bytes

if TYPE_CHECKING:
    from drillroof.bench.inspecting import InspectedKernel

_NOT_MODELLED = (
    "Caches and time are not modelled. Bytes moved are what the waves ask for, and a cache may "
    "serve some of them."
)
_DIRECTIONS: tuple[Direction, ...] = ("load", "store", "atomic")
_LINES_OF_CONTEXT = 3
_LEAST_SOURCE_CELLS = 24
_TWO_NOTES_CELLS = 86
_IDLE_SHOWN_BELOW = 0.9


def inspection_report(kernel: "InspectedKernel", width: int) -> Document:
    """The whole of it, for a terminal without the app."""
    found, worst = kernel.found, verdict_on(kernel.found)
    yield Paragraph(title_of(kernel))
    yield GAP
    yield from verdict(kernel)
    yield GAP
    yield Picture(list(listing(kernel, lines_of_note(kernel), width)))
    if sites := _sites_on(found, worst.line):
        yield Heading(f"One wave on line {worst.line}: {_access(sites[0])}")
        yield from _picture(found, sites[0])
    yield from _tables(found)
    yield Heading("Totals")
    yield from totals(kernel)


def title_of(kernel: "InspectedKernel") -> str:
    found = kernel.found
    return f"{found.kernel} on {kernel.card.name}: {kernel.launch}, {counted(found.lanes, 'lane')}"


def verdict(kernel: "InspectedKernel") -> Document:
    """Every fault, or else the one sentence on the worst line and what to try."""
    for fault in kernel.found.faults:
        lead = Span(f"Line {fault.line}, {fault.kind}: ", "bad")
        yield Paragraph([lead, fault.message], Span("✗ ", "bad"))
    if kernel.failure:
        yield Paragraph(inline(kernel.failure), Span("✗ ", "bad"))
    elif not kernel.found.faults:
        worst = verdict_on(kernel.found)
        yield Paragraph([inline(worst.says, "strong"), " ", inline(worst.remedy)])


def headline(found: Inspection, before: Inspection | None) -> Words:
    """The two counts that a mend should lower, with what they were."""
    now, then = _figures(found.total), _figures((before or found).total)
    figures = [
        f"{then[name]} → " * (then[name] != now[name]) + f"{now[name]} {name.lower()}"
        for name in ("Transactions", "Bank passes")
        if {now[name], then[name]} != {"0"}
    ]
    return Span(", ".join(figures), "accent" if before else "muted")


def listing(
    kernel: "InspectedKernel",
    numbers: Sequence[int],
    width: int,
    paint: Callable[[str], Words] = Span,
) -> Iterator[Words]:
    """These lines of the source, each with its counts at the right. `paint` colours the code."""
    source, worst = kernel.text.split("\n"), verdict_on(kernel.found)
    code = dedent("\n".join(text_of(shown(source[n - 1])) for n in numbers)).split("\n")
    most = 2 if width >= _TWO_NOTES_CELLS else 1
    notes = [shown(_note(kernel.found, number, most)) for number in numbers]
    digits = len(str(max(numbers, default=0)))
    whole = max(width - digits - 3, _LEAST_SOURCE_CELLS)
    room = max(whole - 2 - max(map(width_of, notes), default=0), _LEAST_SOURCE_CELLS)
    room = min(room, max(map(len, code)))
    for number, text, note in zip(numbers, code, notes, strict=False):
        mark = "▸" if number == worst.line and worst.trouble != "none" else " "
        text = clipped(text, room).ljust(room + 2) if note else clipped(text, whole)
        painted = paint(text) if number in kernel.found.lines or note else Span(text, "muted")
        margin = Span(f"{number:>{digits}}", "muted")
        yield [margin, Span(f" {mark} ", "bad"), painted, note]


def line_in_focus(found: Inspection, number: int, most_rows: int = 8) -> Document:
    """A line's faults and counts, and a picture of each of its accesses, the worst first."""
    for fault in found.faults:
        if number in (fault.line, fault.other_line):
            yield Paragraph(fault.message, Span("✗ ", "bad"))
    for site in _sites_on(found, number):
        traffic = site.traffic
        cost = counted(traffic.passes, "pass", "passes")
        if site.space == "global":
            cost = counted(traffic.transactions, "transaction")
        says = f"  {counted(traffic.requests, 'request')}, {cost}"
        yield Paragraph([Span(_access(site), "strong"), Span(says, "muted")])
        yield from _picture(found, site, most_rows)
        yield GAP
    if counts := found.lines.get(number):
        active = f"{percent(counts.active_lanes)} of lanes active"
        yield Paragraph(f"{counted(counts.flops, 'FLOP')}, {active}.")
    else:
        yield Paragraph(Span("Nothing was counted on this line.", "muted"))


def _picture(found: Inspection, site: AccessSite, most_rows: int = 8) -> Document:
    """The most wasteful wave's request at one site."""
    rules = rules_for(found.architecture)
    if site.space == "global":
        return lanes_on_blocks(rules, site.addresses, site.width_bytes, most_rows)
    return lanes_on_banks(rules, site.addresses, site.width_bytes, site.direction != "load")


def totals(kernel: "InspectedKernel", before: Inspection | None = None) -> Document:
    """The whole grid's counts, beside those of an earlier run, then resources and caveats."""
    found, card = kernel.found, kernel.card
    now, then = _figures(found.total), _figures(before.total) if before else {}
    was = {name: f"was {figure}" for name, figure in then.items() if figure != now[name]}
    rows = [(Span(name, "muted"), now[name], Span(was.get(name, ""), "accent")) for name in now]
    if found.lines:
        yield Table(rows, headed=False, right=(1,))
    if needs := found.resources:
        yield GAP
        yield Paragraph(
            f"The compiler gives it {needs.vgprs} vector and {needs.sgprs} scalar registers, "
            f"{needs.shared_bytes:,} B of LDS and {needs.scratch_bytes:,} B of scratch. "
            f"A SIMD holds {needs.waves_per_simd:g} of {card.rules.max_waves_per_simd} waves"
            + ("." if needs.limited_by == "wave slots" else f", limited by {needs.limited_by}.")
        )
    notes = ["Its results match the reference."] * bool(kernel.checked_at and not kernel.is_wrong)
    notes += found.notes
    if card.stands_in_for:
        notes.append(f"{card.stands_in_for} has no rules of its own, so {card.name} stands in.")
    notes.append(
        f"{card.name} has waves of {card.rules.wave_lanes} lanes, memory blocks of "
        f"{card.rules.transaction_bytes} B and {card.rules.banks} banks."
    )
    yield from (GAP, *bullets([*notes, _NOT_MODELLED]))


def inspection_json(kernel: "InspectedKernel") -> dict[str, object]:
    found = kernel.found
    return {
        "kernel": found.kernel,
        "gpu": kernel.card.name,
        "lanes": found.lanes,
        **_counts_json(found.total),
        "lines": [{"line": line, **_counts_json(counts)} for line, counts in found.lines.items()],
        "faults": [asdict(fault) for fault in found.faults],
        "resources": found.resources,
        "sizes": kernel.checked_at,
        "correct": None if kernel.checked_at is None else not kernel.is_wrong,
        "failure": {"message": kernel.failure} if kernel.failure else None,
        "worst": asdict(verdict_on(found)),
        "notes": [*found.notes, _NOT_MODELLED],
    }


def _counts_json(counts: Counts) -> dict[str, object]:
    def of(space: Space, *keys: str) -> dict[str, object]:
        return {d: {key: getattr(counts.of(space, d), key) for key in keys} for d in _DIRECTIONS}

    return {
        "flops": counts.flops,
        "active_lanes": counts.active_lanes,
        "global": of("global", "requests", "transactions", "bytes_used", "bytes_moved"),
        "shared": of("shared", "requests", "passes"),
    }


def _figures(total: Counts) -> dict[str, str]:
    memory, shared = total.of("global"), total.of("shared")
    intensity = total.flops / memory.bytes_moved if memory.bytes_moved else 0
    return {
        "Global requests": f"{memory.requests:,}",
        "Transactions": f"{memory.transactions:,}",
        "Bytes moved": format_quantity(memory.bytes_moved, "B"),
        "Bytes used": percent(memory.used_share),
        "Shared requests": f"{shared.requests:,}",
        "Bank passes": f"{shared.passes:,}",
        "FLOPs": f"{total.flops:,}",
        "FLOPs a byte": f"{intensity:.3g}",
        "Active lanes": percent(total.active_lanes),
    }


def _tables(found: Inspection) -> Document:
    memory = [["Line", "Global memory", "Requests", "Transactions", "Used", "Moved"]]
    shared = [["Line", "Shared memory", "Requests", "Passes", "Conflict"]]
    for site in found.sites:
        traffic = site.traffic
        start = (str(site.line), _access(site), f"{traffic.requests:,}")
        if site.space == "global":
            sizes = (format_quantity(n, "B") for n in (traffic.bytes_used, traffic.bytes_moved))
            memory.append([*start, f"{traffic.transactions:,}", *sizes])
        else:
            ways = f"{round(traffic.conflict_ways, 1):g}-way" if traffic.excess else "none"
            shared.append([*start, f"{traffic.passes:,}", ways])
    work = [["Line", "FLOPs", "Active lanes"]] + [
        [str(line), f"{counts.flops:,}", percent(counts.active_lanes)]
        for line, counts in found.lines.items()
        if counts.flops or counts.active_lanes < _IDLE_SHOWN_BELOW
    ]
    for rows in (memory, shared, work):
        if len(rows) > 1:
            yield GAP
            yield Table(rows, right=tuple(n for n in range(len(rows[0])) if n != 1 or rows is work))


def _access(site: AccessSite) -> str:
    return f"{site.direction} {site.buffer}"


def _sites_on(found: Inspection, number: int) -> list[AccessSite]:
    rules = rules_for(found.architecture)
    sites = (site for site in found.sites if site.line == number)
    return sorted(sites, key=lambda site: -wasted_bytes(site, rules))


def _note(found: Inspection, number: int, most: int) -> Words:
    """What stands beside a line: its faults, or else the figures that say most."""
    if kinds := [fault.kind for fault in found.faults if fault.line == number]:
        return Span("✗ " + ", ".join(kinds), "bad")
    counts, rules = found.lines.get(number, Counts()), rules_for(found.architecture)
    notes: dict[str, Span] = {}
    for site in _sites_on(found, number):
        traffic, wasteful = site.traffic, wasted_bytes(site, rules) > 0
        if site.space == "global":
            kind, says = str(site.direction), f"{percent(traffic.used_share)} used"
        else:
            passes = round(traffic.passes / traffic.requests, 1)
            kind, says = "shared", f"{passes:g} pass{'' if passes == 1 else 'es'}"
        notes.setdefault(kind, Span(f"{kind} {says}", "warn" if wasteful else "good"))
    if counts.active_lanes < _IDLE_SHOWN_BELOW:
        notes["idle"] = Span(f"{percent(counts.active_lanes)} active", "muted")
    if counts.flops:
        notes["flops"] = Span(format_quantity(counts.flops, "FLOP"), "muted")
    return [[", " if at else "", note] for at, note in enumerate(list(notes.values())[:most])]


def lines_of_note(kernel: "InspectedKernel") -> list[int]:
    """The lines that did something, and the short stretches between them."""
    found = kernel.found
    busy = sorted({*found.lines, *(fault.line for fault in found.faults)} - {0})
    numbers: list[int] = []
    for number in busy:
        near = numbers and number - numbers[-1] <= _LINES_OF_CONTEXT + 1
        numbers += range(numbers[-1] + 1 if near else number, number + 1)
    return numbers

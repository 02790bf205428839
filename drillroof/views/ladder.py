"""A ladder's reports: its rungs' sources, their times and counts, and what each change gained."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from drillroof.bench.advice import findings
from drillroof.expr.format import format_number, format_quantity
from drillroof.kernels.ladder import Ladder, Rung
from drillroof.roofs.kernel_result import KernelResult, describe_sizes, rate_of, roof_name
from drillroof.roofs.placement import PlacementRecord
from drillroof.text import percent
from drillroof.views.document import (
    GAP,
    Code,
    Heading,
    Paragraph,
    Part,
    Span,
    Table,
    Words,
    bullets,
    inline,
    prose,
)
from drillroof.views.kernel import how_counted, share_bar

if TYPE_CHECKING:
    from drillroof.bench.scoring import ScoredRun
    from drillroof.bench.workbench import Lab

# Medians taken a moment apart differ by about this much even when each one's spread is nil.
_LEAST_NOISE = 0.02
_HEADING = ("Kernel", "Time", "Rate", "FLOP/B", "Of roof", "Bound", "Change")
_COUNTS_HEADING = ("Kernel", "Requested", "FLOP/B", "Bytes used", "Bank passes", "Active lanes")
_BAR_CELLS = 24


@dataclass(frozen=True, slots=True)
class Change:
    """How one timing compares with an earlier one of the same work."""

    speedup: float
    noise: float

    @classmethod
    def between(cls, before: PlacementRecord, after: PlacementRecord) -> "Change":
        """Compare by time. The two must be at the same sizes."""
        # A device that wavers within a timing drifts further between two.
        noise = _LEAST_NOISE + 2 * (before.spread + after.spread)
        return cls(before.time_s / after.time_s, noise)

    @property
    def faster(self) -> bool:
        """Whether it gained by more than the noise."""
        return self.speedup > 1 + self.noise

    def __str__(self) -> str:
        if self.faster:
            return f"{format_quantity(self.speedup, 'x')} faster"
        if 1 / self.speedup > 1 + self.noise:
            return f"{format_quantity(1 / self.speedup, 'x')} slower"
        return "within noise"

    def beside(self, name: str) -> str:
        """`2x faster than naive`, `within noise of naive`."""
        return f"{self} {'of' if str(self) == 'within noise' else 'than'} {name}"


def ladder_report(ladder: Ladder, results: Sequence[KernelResult]) -> list[Part]:
    """The table, then the remarks."""
    return [Table(ladder_table(ladder, results)), GAP, *bullets(ladder_remarks(ladder, results))]


def lab_report(ladder: Ladder, lab: "Lab") -> Iterator[Part]:
    """Its lesson and each run's table, then the counts and what they show of the GPU's times."""
    yield from (*prose(ladder.lesson), GAP)
    if lab.own:
        yield from ladder_report(ladder, lab.own.kernels)
    if recorded := lab.recorded:
        yield Heading(f"Recorded on an {recorded.roof.name}, and not run on this machine")
        yield from ladder_report(ladder, recorded.kernels)
    if run := recorded or lab.own:
        yield from (GAP, *counts_report(run.kernels), GAP)
        for result in run.kernels:
            said = " ".join(findings(result, run.roof))
            yield from bullets([f"{result.name.rpartition('/')[2]}: {said}"] if said else [])


def counts_report(results: Sequence[KernelResult]) -> list[Part]:
    """A row of counts for each kernel that has them."""
    summaries = [each.counted for each in results if each.counted]
    rows = [(each.name.rpartition("/")[2], *_counts(each)) for each in results if each.counted]
    if not rows:
        return []
    return [Table([_COUNTS_HEADING, *rows]), GAP, Paragraph(Span(how_counted(summaries), "muted"))]


def _counts(result: KernelResult) -> tuple[str, ...]:
    summary, placement, intensity = result.counted, result.placement, result.requested_intensity
    if not (summary and placement and summary.requested_bytes):
        return ("-",) * len(_COUNTS_HEADING[1:])
    ways = round(summary.conflict_ways or 0, 1)
    return (
        format_quantity(summary.requested_bytes, "B"),
        format_number(intensity) if intensity else "0",
        percent(summary.used_share or 0),
        f"{ways:g}x least" if ways else "-",
        percent(summary.active_lanes or 0),
    )


def rung_bars(ladder: Ladder, lab: "Lab") -> list[list[Words]]:
    """A heading, then each rung's time in each run. The GPU's has a bar."""
    rows: list[list[Words]] = [["Rung"]]
    rows += ([rung.short_name] for rung in ladder.rungs)
    runs = [run for run in (lab.own, lab.recorded) if run]
    cells = _BAR_CELLS if len(runs) == 1 else _BAR_CELLS // 3
    for run in runs:
        has_bar, whose = run is runs[-1], "Recorded" if run is lab.recorded else "Yours"
        rows[0] += [whose, "Change", *["Of roof"] * has_bar]
        for row, rung, result in zip(rows[1:], ladder.rungs, run.kernels, strict=True):
            if not (placed := result.placement):
                row += [Span("not run" if result.correct else "failed", "bad"), "", *[""] * has_bar]
                continue
            change = str(_change(rung, run.kernels) or "")
            figure = f" {percent(placed.share_of_roof)}" if len(runs) == 1 else ""
            share = [share_bar(placed, cells), figure]
            row += [format_quantity(placed.time_s, "s"), change, *[share] * has_bar]
    return rows


def whose_times(lab: "Lab") -> str:
    """Which devices a lab's times are from."""
    if not lab.recorded:
        return lab.own.roof.label if lab.own else ""
    recorded = f"recorded on an {lab.recorded.roof.name}"
    return f"your CPU, and {recorded} at its own sizes" if lab.own else recorded


def rung_in_focus(rung: Rung, run: "ScoredRun | None") -> list[Part]:
    """What its counts show if it is slow, what it changes, its counts and its opening comment."""
    result = next((each for each in run.kernels if each.name == rung.name), None) if run else None
    if not run or not result:
        return prose(rung.change)
    said = result.failure.lines if result.failure else [*findings(result, run.roof)]
    parts = [*(Paragraph(inline(each), Span("▸ ", "warn")) for each in said), *prose(rung.change)]
    named = zip(_COUNTS_HEADING[1:], _counts(result), strict=True)
    figures = " · ".join(f"{name} {figure}" for name, figure in named if figure not in ("-", "0"))
    if figures and result.counted:
        parts += prose(f"{figures}, by the rules of {result.counted.gpu}", "muted")
    return [*parts, GAP, *rung_comment(rung)]


def rung_comment(rung: Rung, indent: int = 0) -> list[Part]:
    """A rung's opening comment, with a paragraph for each of its labels, such as `Bytes:`."""
    return prose(re.sub(r"\n(?![A-Z][\w ]{1,12}:) *", " ", rung.comment), indent=indent)


def rung_code(rung: Rung) -> Code:
    """Its source after the opening comment."""
    return Code(rung.body, "c", first_line=len(rung.comment.splitlines()) + 1)


def rung_source(rung: Rung) -> list[Part]:
    """Its opening comment as prose, then its code."""
    return [*rung_comment(rung), GAP, rung_code(rung)]


def rung_diff(rung: Rung) -> list[Part]:
    """What it changes in the rung before, in words and in code."""
    return [*prose(rung.change), GAP, Code(rung.diff, "diff")]


def ladder_table(ladder: Ladder, results: Sequence[KernelResult]) -> list[tuple[str, ...]]:
    """A heading, then a row a result. A result need not be a rung's: it may be a user's."""
    rungs = {rung.name: rung for rung in ladder.rungs}
    rows: list[tuple[str, ...]] = [_HEADING]
    for result in results:
        rung, placement = rungs.get(result.name), result.placement
        name = rung.short_name if rung else result.name
        if not placement:
            rows.append((name, "not run" if result.correct else "failed", "", "", "", "", ""))
            continue
        change = _change(rung, results) if rung else None
        share = placement.share_of_roof
        rows.append(
            (
                name,
                format_quantity(placement.time_s, "s"),
                rate_of(result),
                format_number(placement.intensity),
                f"{share:.{0 if share >= 0.095 else 1}%} {roof_name(result)}",
                placement.bound,
                str(change or ""),
            )
        )
    return rows


def ladder_remarks(ladder: Ladder, results: Sequence[KernelResult]) -> list[str]:
    """The sizes, what each rung's change did on this device, and any failures and notes."""
    sizes = [(describe_sizes(each.placement.sizes), each) for each in results if each.placement]
    remarks = [f"{names}: {said}." for said, names in _grouped(sizes, results)]
    by_name = {result.name: result for result in results}
    for rung in (each for each in ladder.rungs if each.name in by_name):
        result = by_name[rung.name]
        if result.failure:
            remarks.append(f"{rung.short_name}: {' '.join(result.failure.lines)}")
        elif rung.against and (change := _change(rung, results)):
            remarks.append(_verdict(rung, rung.against, change))
    remarks += _beside_the_fastest(ladder, results)
    notes = [(note, result) for result in results for note in result.notes]
    return remarks + [f"{names}: {note}" for note, names in _grouped(notes, results)]


def progress_of(trail: Sequence[KernelResult]) -> str:
    """One kernel's rates, edit by edit, and what the last edit did if the sizes allow a verdict."""
    line = f"Trail: {' -> '.join(map(rate_of, trail))}"
    *earlier, last = (each.placement for each in trail if each.placement)
    if not earlier:
        return line
    if earlier[-1].sizes != last.sizes:
        return f"{line} (the size changed; --size fixes it)"
    return f"{line} ({Change.between(earlier[-1], last)})"


def _verdict(rung: Rung, against: Rung, change: Change) -> str:
    verdict = f"{rung.short_name}: {rung.change} It was {change.beside(against.short_name)}."
    if rung.effect and not change.faster:
        verdict += f" This device did not show the effect of {rung.effect}."
    return verdict


def _beside_the_fastest(ladder: Ladder, results: Sequence[KernelResult]) -> Iterator[str]:
    """How each kernel that is not a rung compares with the best rung at its sizes."""
    placed = {each.name: each.placement for each in results if each.placement}
    rungs = {each.short_name: placed.pop(each.name) for each in ladder.rungs if each.name in placed}
    for name, own in placed.items():
        if peers := [rung for rung, at in rungs.items() if at.sizes == own.sizes]:
            best = min(peers, key=lambda rung: rungs[rung].time_s)
            yield f"{name}: It was {Change.between(rungs[best], own).beside(best)}, the best rung."


def _change(rung: Rung, results: Sequence[KernelResult]) -> Change | None:
    placements = {result.name: result.placement for result in results}
    before = placements.get(rung.against.name) if rung.against else None
    after = placements.get(rung.name)
    if before and after and before.sizes == after.sizes:
        return Change.between(before, after)
    return None


def _grouped(
    said: list[tuple[str, KernelResult]], results: Sequence[KernelResult]
) -> list[tuple[str, str]]:
    """Each distinct text, with the kernels that it is true of."""
    names: dict[str, list[str]] = {}
    for text, result in said:
        names.setdefault(text, []).append(result.name.rpartition("/")[2])
    return [
        (text, "All" if len(each) == len(results) > 1 else ", ".join(each))
        for text, each in names.items()
    ]

"""A profile as a report: its findings, its ranked kernels, their chart, and each one's working."""

from collections.abc import Sequence
from dataclasses import replace

from drillroof.chart.roofline import Point, Roofline, chart_roof
from drillroof.expr.format import format_quantity
from drillroof.profiles.findings import findings
from drillroof.profiles.kernel_names import short_name
from drillroof.profiles.profile import Profile
from drillroof.profiles.row import ProfileRow
from drillroof.roofs.diagnosis import diagnose
from drillroof.text import counted
from drillroof.views.document import (
    GAP,
    Document,
    Figure,
    Heading,
    Paragraph,
    Span,
    Table,
    bullets,
    inline,
)
from drillroof.views.layout import clipped
from drillroof.views.working import heading, working

USUAL_ROWS = 10
_UNPLACED_ROWS = 5
_WIDTH_FOR_CALLS = 80
_LONGEST_NAME, _MOST_KERNELS = 300, 8
_SOURCES = {"pytorch": "PyTorch trace", "nsight-compute": "Nsight Compute"}
_ROW_KEYS = (
    *("name", "kind", "shapes", "dtype", "calls", "time_s", "flops", "bytes", "counted_by"),
    *("ceiling", "share_of_roof", "bound", "lost_s", "kernels"),
)
_TOO_SMALL = (
    "A call's least time is a few microseconds at most, so starting and finishing take longer "
    "than its work. Raise the batch, or fuse it with its neighbours."
)
_MEANINGS = {
    "shapes": "Bytes are the least that the shapes allow, and not measured traffic.",
    "counters": "Counts are measured. Bytes are those past L2, with any Infinity Cache hits.",
}


def report(profile: Profile, top: int = USUAL_ROWS, width: int = 100) -> Document:
    """The whole report, with a table that fits `width`."""
    yield Heading(title(profile), level=1)
    yield from summary(profile)
    placed = [row for row in profile.rows if row.lost_s is not None]
    rest = profile.rows[len(placed) :]
    if placed:
        yield Heading(_of(f"By time lost to {_roof_name(profile)}", top, len(placed)))
        yield table(profile, placed[:top], width)
    if rest:
        shown = min(top, _UNPLACED_ROWS) if placed else top
        yield Heading(_of("On no roof, by time", shown, len(rest)))
        yield table(profile, rest[:shown], width, first=len(placed) + 1)
    if chart := roofline(profile, range(top)):
        yield from (GAP, Figure(chart))
    yield from notes(profile, top)


def profile_json(profile: Profile) -> dict[str, object]:
    """The document that `profile --json` prints."""
    return {
        "source": profile.source,
        "gpu": profile.roof.name if profile.roof else None,
        "kernel_time_s": profile.kernel_time_s,
        "counted_share": profile.counted_share,
        "idle_share": profile.idle_share,
        "findings": findings(profile),
        "notes": profile.notes,
        "rows": [{key: getattr(row, key) for key in _ROW_KEYS} for row in profile.rows],
    }


def summary(profile: Profile) -> Document:
    """The totals, then the findings in order."""
    yield from (Paragraph(totals(profile)), GAP)
    for at, finding in enumerate(findings(profile), 1):
        yield Paragraph(inline(finding.text), f"{at}. ", listed=True)


def title(profile: Profile) -> str:
    """The file and the tool that wrote it."""
    name = profile.path.resolve().name.replace("`", "'")
    return f"{name} ({_SOURCES.get(profile.source, profile.source)})"


def totals(profile: Profile) -> str:
    """The kernel time, and the shares that are counted and idle."""
    launches = counted(sum(len(each.kernels) for each in profile.recording.dispatches), "kernel")
    if profile.kernel_time_s is None:
        return f"{launches}, with no durations."
    share = profile.counted_share or 0
    text = f"{launches} in {_seconds(profile.kernel_time_s)}: {share:.1%} counted"
    text += f", {1 - share:.1%} not" if share < 0.9995 else ""
    idle = profile.idle_share
    return text + ("." if idle is None else f". GPU idle: {idle:.1%}.")


def notes(profile: Profile, top: int | None = None) -> Document:
    """What the figures and the marks in the `top` rows mean, what is missing, and the cure."""
    meanings = {_MEANINGS[row.counted_by] for row in profile.rows if row.counted_by and row.bytes}
    if profile.source == "nsight-compute" and meanings:
        meanings = {"Counts are measured. Bytes are those to and from DRAM."}
    if any(row.is_half_counted and row.lost_s is not None for row in profile.rows[:top]):
        meanings.add("≥ and ≤ mark a kernel of which only the FLOPs or only the bytes are known.")
    if any(row.bound == "neither" and not row.is_far_under for row in profile.rows[:top]):
        meanings.add("* is under half of its paper roof, but over half of the achievable rate.")
    if said := [*sorted(meanings), *profile.notes]:
        yield Heading("Notes")
        yield from bullets(said)


def table(profile: Profile, rows: Sequence[ProfileRow], width: int, first: int = 1) -> Table:
    """Rows numbered from `first`. Names are cut to the room that the figures leave."""
    is_placed = any(row.lost_s is not None for row in rows)
    heads = ("Lost", "Of roof", "Bound") if is_placed else ("FLOPs", "Bytes", "Kind")
    lines = [["#", "Kernel", "Calls", "Time", "Share", *heads]]
    for number, row in enumerate(rows, first):
        share = f"{profile.share(row.time_s):.1%}" if row.time_s else "-"
        figures = (f"{row.calls:,}", _seconds(row.time_s), share)
        counts = (_figure(row.flops, "FLOP"), _figure(row.bytes, "B"), row.kind)
        lines.append([str(number), row.title, *figures, *(_scores(row) if is_placed else counts)])
    if width < _WIDTH_FOR_CALLS:
        lines = [line[:2] + line[3:] for line in lines]
    widths = [max(map(len, column)) + 2 for column in zip(*lines, strict=True)]
    room = max(12, width - sum(widths) + widths[1])
    for line, row in zip(lines[1:], rows, strict=True):
        detail = row.detail if len(row.detail) <= room // 2 else ""  # Kept, where there is room.
        line[1] = clipped(row.title.removesuffix(detail), room - len(detail)) + detail
    return Table(lines, right=(0, *range(2, len(widths) - 1)))


def roofline(
    profile: Profile, places: Sequence[int], selected: int | None = None, *, named: bool = False
) -> Roofline | None:
    """The rows at these places that have FLOPs and bytes. A point has its row's number."""
    rows = {at: profile.rows[at] for at in places[: len(profile.rows)] if at < len(profile.rows)}
    placed = {
        at: row.placement
        for at, row in rows.items()
        if row.placement and row.time_s and row.bytes and (row.flops or at == selected)
    }
    if not (profile.roof and any(each.work.flops for each in placed.values())):
        return None
    peaks = profile.roof.compute_flops_per_s
    used = sorted({each.ceiling for each in placed.values() if each.work.flops})
    roof = replace(
        profile.roof,
        compute_flops_per_s={ceiling: peaks[ceiling] for ceiling in peaks if ceiling in used},
        memory_bytes_per_s={"dram": profile.roof.bandwidth_bytes_per_s()},
    )
    names = {at: f"#{at + 1}" + f" {rows[at].title}" * named for at in placed}
    points = tuple(
        Point(names[at], p.work.intensity, p.flops_per_s or 0, profile.share(rows[at].time_s))
        for at, p in placed.items()
    )
    # The ceiling in focus is the chosen row's, or else the highest.
    chosen = placed.get(-1 if selected is None else selected)
    focus = chosen.ceiling if chosen and chosen.work.flops else max(used, key=peaks.__getitem__)
    return Roofline(
        roofs=(chart_roof(roof, ceiling=focus),),
        points=points,
        selected=list(placed).index(selected) if chosen and selected is not None else None,
    )


def row_working(profile: Profile, row: ProfileRow) -> Document:
    """One row as on a whiteboard: what ran, one call's counts and floor, and what that means."""
    time = f"{_seconds(row.time_s)}, {profile.share(row.time_s):.1%} of the kernel time"
    yield Paragraph(Span(clipped(row.name, _LONGEST_NAME), "strong"))
    yield Paragraph(f"{counted(row.calls, 'call')}: {time if row.time_s else 'no duration'}.")
    if row.inputs:
        yield Paragraph(row.inputs, "Inputs: ")
    work, placed = row.work, row.placement
    if work and work.operator != "custom":
        yield Paragraph(heading(work), "Counted as: ")
    yield GAP
    if work and not row.is_half_counted:
        how = "from its shapes" if row.counted_by == "shapes" else "by the counters"
        yield from (Paragraph(Span(f"One call, {how}:", "muted")), GAP)
        yield from working(work, placed, row.time_s and row.time_s / row.calls)
    elif row.counted_by:
        flops, moved = _figure(row.flops, "FLOP", "unknown"), _figure(row.bytes, "B", "unknown")
        yield Paragraph(f"In all, its FLOPs and bytes are {flops} and {moved}.")
    else:
        yield Paragraph(inline(f"These kernels are not counted: {row.why_uncounted}."))
    yield GAP
    yield from _meaning(row)
    if row.kernels != (row.name,):
        yield Heading("Its kernels")
        for name in row.kernels[:_MOST_KERNELS]:
            yield Paragraph(clipped(short_name(name), _LONGEST_NAME), "- ", listed=True)


def _meaning(row: ProfileRow) -> Document:
    placed = row.placement
    if not (placed and row.lost_s is not None and row.time_s):
        return
    least = _seconds(placed.least_time_s * row.calls)
    if row.is_half_counted:
        yield Paragraph(f"That alone needs {least}, so it loses at most {_seconds(row.lost_s)}.")
        return
    text = f"At its roof the calls would take {least}, so they lose {_seconds(row.lost_s)}."
    yield from (Paragraph(text), GAP)
    if placed.above_roof:
        cause = "A cache may still have held its data, or its input repeats: then DRAM is the wrong"
        if placed.side == "compute":
            cause = "Faster units or clocks, or an algorithm with fewer FLOPs, make this the wrong"
        yield Paragraph(f"{cause} roof.")
    else:
        is_small = row.is_far_under and row.is_too_small
        yield from bullets([_TOO_SMALL] if is_small else diagnose(placed, grid_suspects=()).advice)


def _scores(row: ProfileRow) -> tuple[str, str, str]:
    if row.lost_s is None or not row.placement:
        return "-", "-", "no roof" if row.counted_by else "no count"
    most, least = ("≤", "≥") if row.is_half_counted else ("", "")
    share = row.share_of_roof or 0
    bound: str = "above" if row.placement.above_roof else row.bound or "unknown"
    if bound == "neither" and not row.is_far_under:
        bound = f"{row.placement.side}*"
    return most + _seconds(row.lost_s), f"{least}{share:.{int(share < 0.095)}%}", bound


def _of(text: str, shown: int, total: int) -> str:
    return f"{text}: the top {shown} of {total:,}" if shown < total else text


def _roof_name(profile: Profile) -> str:
    return f"the roof of {profile.roof.label}".replace("`", "'") if profile.roof else "its roof"


def _figure(value: float | None, unit: str, unknown: str = "-") -> str:
    return unknown if value is None else format_quantity(value, unit)


def _seconds(time_s: float | None) -> str:
    return _figure(time_s, "s")

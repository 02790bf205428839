"""What a profile says to do: each finding with the time at stake, the largest first."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Literal

from drillroof.expr.format import format_quantity
from drillroof.operators.work import ELEMENT_BYTES
from drillroof.profiles.kernel_names import avoids_matrix_units, short_name
from drillroof.profiles.profile import Profile
from drillroof.profiles.row import ProfileRow
from drillroof.roofs.placement import place
from drillroof.roofs.roof import ceiling_name
from drillroof.text import counted

_WORTH_SAYING_SHARE = 0.05
_IDLE_FROM_SHARE = 0.15
_NEAR_FROM_SHARE = 0.8  # Of the achievable rate, or of the roof where none is published.
_MOSTLY_SHARE = 0.5
_LONGEST_LAUNCH_S = 1e-3  # A longer gap is not the cost of a launch.
_ALIGNED_BYTES = 16  # The widest load of one lane.
_NAMES_SHOWN = 6

FindingKind = Literal[
    "idle", "fuse", "matrix-units", "unaligned", "near-roof", "largest", "transfers", "uncounted"
]


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that a profile shows. `time_s` is the most that acting on it could save."""

    kind: FindingKind
    text: str
    time_s: float


def findings(profile: Profile) -> list[Finding]:
    """The findings that matter. What describes most of the time leads if none would save much."""
    if not profile.kernel_time_s:
        return []
    off_units = [row for row in profile.rows if _is_off_matrix_units(row)]
    unaligned = _unaligned_rows(profile)
    actions = [
        *_idle(profile),
        *_transfers(profile),
        *_chains(profile),
        *_matrix_units(profile, off_units),
        *_unaligned(profile, unaligned),
        *_furthest(profile, off_units + unaligned),
    ]
    actions = [each for each in actions if profile.share(each.time_s) >= _WORTH_SAYING_SHARE]
    actions.sort(key=lambda each: -each.time_s)
    after = sum(profile.share(each.time_s) >= _IDLE_FROM_SHARE for each in actions)
    states = [*_uncounted(profile), *_near_roof(profile, off_units)]
    return [*actions[:after], *states, *actions[after:]] or list(_largest(profile))


def _idle(profile: Profile) -> Iterator[Finding]:
    timeline = profile.recording.timeline
    if not timeline or (profile.idle_share or 0) < _IDLE_FROM_SHARE:
        return
    gaps_s, idle_s = sorted(timeline.gaps_s), timeline.idle_s
    usual_s = gaps_s[bisect_left(list(accumulate(gaps_s)), idle_s / 2)]
    text = f"The GPU is idle for {_percent(idle_s / timeline.span_s)} of {_s(timeline.span_s)}, "
    if usual_s > _LONGEST_LAUNCH_S:
        text += (
            f"mostly in pauses of {_s(usual_s)} or more. Find what the host does then: loading "
            "data, waiting for a result, or a first call's set-up, which a warm-up leaves out."
        )
    else:
        text += (
            f"between launches, mostly in gaps of about {_s(usual_s)}. Replay the step as a HIP or "
            "CUDA graph, or raise the batch. The profiler slows the host, so time it without."
        )
    yield Finding("idle", text, idle_s)


def _transfers(profile: Profile) -> Iterator[Finding]:
    if talk_s := _time_s(row for row in profile.rows if row.kind == "collective"):
        text = (
            f"Collectives take {_part(profile, talk_s)}, which includes waiting for other GPUs. "
            "See on a timeline whether they overlap with compute, and which rank comes last."
        )
        yield Finding("transfers", text, talk_s)
    if copy_s := profile.recording.transfer_s:
        text = (
            f"Copies and fills outside kernels take another {_s(copy_s)}. Keep data on the GPU, "
            "and overlap what must move, from pinned memory."
        )
        yield Finding("transfers", text, copy_s)


def _chains(profile: Profile) -> Iterator[Finding]:
    """A trace does not name its tensors, so a link is an input shaped as the last output."""
    saved_bytes: Counter[tuple[str, ...]] = Counter()
    runs: Counter[tuple[str, ...]] = Counter()
    saved_s = 0.0
    for chain in _linked(profile):
        if any(row.kind == "elementwise" for row in chain):
            names = tuple(row.label for row in chain)
            # An intermediate is neither written nor read again.
            saved = int(sum(2 * row.written[1] for row in chain[:-1] if row.written))
            moved = sum(row.work.bytes for row in chain if row.work)
            time_s = sum((row.time_s or 0) / row.calls for row in chain)
            saved_s += time_s * min(1, saved / moved)
            saved_bytes[names] += saved
            runs[names] += 1
    for names, saved in saved_bytes.most_common(1):
        shown = " → ".join(names[:_NAMES_SHOWN]) + " → …" * (len(names) > _NAMES_SHOWN)
        text = f"Fuse {shown}"
        text += f" ({counted(runs[names], 'time')})" if runs[names] > 1 else ""
        text += f": by their shapes each reads the last one's output, so up to {_b(saved)} need "
        if others := runs.total() - runs[names]:
            total = _b(saved_bytes.total())
            text += f"not move, or {total} with {counted(others, 'more chain')}. "
        else:
            text += "not move. "
        cure = "the optimiser's `fused=True`" if "_foreach" in names[0] else "a fused operator"
        text += f"That is up to {_part(profile, saved_s)}. Try `torch.compile` or {cure}."
        yield Finding("fuse", text, saved_s)


def _linked(profile: Profile) -> list[list[ProfileRow]]:
    """The runs of dispatches in which each reads what the last one wrote."""
    chains: list[list[ProfileRow]] = []
    for row in profile.sequence:
        if chains and row.written and chains[-1][-1].written in row.read:
            chains[-1].append(row)
        else:
            chains.append([row])
    return [chain for chain in chains if len(chain) > 1]


def _is_off_matrix_units(row: ProfileRow) -> bool:
    """Whether it is a product right of the ridge that 16-bit matrix units would speed up."""
    placed = row.placement
    if not (placed and row.flops and row.kind in ("gemm", "conv", "attention")):
        return False
    is_vector = placed.work.units == "vector" or avoids_matrix_units(row.kernels[0])
    peaks = placed.roof.compute_flops_per_s
    has_units = "bf16_matrix" in peaks or "fp16_matrix" in peaks
    return has_units and placed.side == "compute" and (row.dtype == "fp32" or is_vector)


def _matrix_units(profile: Profile, rows: list[ProfileRow]) -> Iterator[Finding]:
    rows = [row for row in rows if row.dtype != "fp64"]
    if not (rows and (roof := profile.roof)):
        return
    top, time_s = max(rows, key=lambda row: row.time_s or 0), _time_s(rows)
    dtype = "bf16" if "bf16_matrix" in roof.compute_flops_per_s else "fp16"
    least_s = sum(
        place(replace(row.work, dtype=dtype, units="matrix"), roof).least_time_s * row.calls
        for row in rows
        if row.work
    )
    peak = format_quantity(roof.peak_flops_per_s(f"{dtype}_matrix"), "FLOP/s")
    text = f"{top.dtype} matrix products take {_part(profile, time_s)}"
    if avoids_matrix_units(top.kernels[0]) or (top.work and top.work.units == "vector"):
        text += (
            f". The largest runs off the matrix units, as {_as_code(short_name(top.kernels[0]))}. "
        )
    else:
        text += f", under the {ceiling_name(top.ceiling or '')} ceiling. "
    text += f"The {dtype} matrix units peak at {peak}, where they would need {_s(least_s)}. "
    if top.dtype == "fp32":
        tf32 = ", or allow tf32" if "tf32_matrix" in roof.compute_flops_per_s else ""
        text += f"Run the model in {dtype}{tf32}, and check its accuracy."
    else:
        text += "Call a library's GEMM, with sizes that are multiples of 8."
    yield Finding("matrix-units", text, time_s - least_s)


def _odd_sizes(row: ProfileRow) -> set[float]:
    """The lengths of a GEMM's rows that wide loads cannot step through."""
    if not (row.work and row.work.operator == "gemm"):
        return set()
    sizes, width = row.work.sizes, ELEMENT_BYTES[row.work.dtype]
    return {
        sizes[each] for each in "nk" if sizes[each] > 1 and sizes[each] * width % _ALIGNED_BYTES
    }


def _unaligned_rows(profile: Profile) -> list[ProfileRow]:
    """Slow GEMMs with an odd size. It may be their m, as in a weight's gradient."""
    slow = [row for row in profile.rows if row.is_far_under and not row.is_too_small]
    odd = {size for row in slow for size in _odd_sizes(row)}
    return [r for r in slow if r.work and r.kind == "gemm" and odd & {*r.work.sizes.values()}]


def _unaligned(profile: Profile, rows: list[ProfileRow]) -> Iterator[Finding]:
    for row in [row for row in rows if _odd_sizes(row)][:1]:
        size, lost_s = max(_odd_sizes(row)), sum(each.lost_s or 0 for each in rows)
        text = (
            f"GEMMs with an odd size lose {_part(profile, lost_s)}. {_as_code(row.title)} is at "
            f"{_percent(row.share_of_roof or 0)} of its roof: rows of {size:,.0f} are unaligned, "
            f"which rules out the fastest kernels. Pad that size to {-(-size // 64) * 64:,.0f}."
        )
        yield Finding("unaligned", text, lost_s)


def _furthest(profile: Profile, explained: list[ProfileRow]) -> Iterator[Finding]:
    """The row that loses the most, of those that are far under a fully counted roof."""
    named = set(map(id, explained))
    rows = (row for row in profile.rows if row.is_far_under and id(row) not in named)
    if not ((row := next(rows, None)) and row.placement and row.lost_s):
        return
    text = (
        f"{_as_code(row.title)} loses the most, {_part(profile, row.lost_s)}, at "
        f"{_percent(row.share_of_roof or 0)} of its roof. "
    )
    if row.is_too_small:
        text += "A call has too little work to fill the GPU: batch it, or fuse it with others."
    else:
        text += f"The working of row {profile.rows.index(row) + 1} lists the suspects."
    yield Finding("largest", text, row.lost_s)


def _largest(profile: Profile) -> Iterator[Finding]:
    """What is left to say when nothing stands out."""
    row = profile.rows[0]
    if row.lost_s:
        share = _percent(row.share_of_roof or 0) + " or more" * row.is_half_counted
        text = f"Nothing stands out. {_as_code(row.title)} loses the most, at {share} of its roof."
        yield Finding("largest", text, row.lost_s)


def _near_roof(profile: Profile, explained: list[ProfileRow]) -> Iterator[Finding]:
    named = set(map(id, explained))
    near = [
        row
        for row in profile.rows
        if id(row) not in named and row.share_in_practice >= _NEAR_FROM_SHARE
    ]
    if profile.roof and profile.share(_time_s(near)) >= _MOSTLY_SHARE:
        roof = profile.roof
        is_published = roof.achievable_bytes_per_s or roof.achievable_flops_per_s
        text = (
            f"Kernels with {_percent(profile.share(_time_s(near)))} of the time are already near "
            f"{'the achievable roof' if is_published else 'their roof'}, at "
            f"{_percent(_NEAR_FROM_SHARE)} of it or more. Tuning them gains little: do less work, "
            "move fewer bytes, or use a narrower type."
        )
        yield Finding("near-roof", text, 0)


def _uncounted(profile: Profile) -> Iterator[Finding]:
    rows = [row for row in profile.rows if not row.counted_by and row.kind != "collective"]
    if profile.share(_time_s(rows)) >= _MOSTLY_SHARE:
        top = max(rows, key=lambda row: row.time_s or 0)
        text = (
            f"Most of the time has no counts, so no roof can judge it. The largest part is "
            f"{_as_code(top.title)}, with {_part(profile, top.time_s or 0)}."
        )
        yield Finding("uncounted", text, 0)


def _time_s(rows: Iterable[ProfileRow]) -> float:
    return sum(row.time_s or 0 for row in rows)


def _part(profile: Profile, time_s: float) -> str:
    return f"{_s(time_s)} ({_percent(profile.share(time_s))} of kernel time)"


def _as_code(name: str) -> str:
    short = name.replace("`", "'")
    return f"`{short if len(short) <= 60 else short[:59] + '…'}`"


def _s(time_s: float) -> str:
    return format_quantity(time_s, "s")


def _b(count: float) -> str:
    return format_quantity(count, "B")


def _percent(share: float) -> str:
    return format_quantity(share, "%")

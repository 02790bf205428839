"""A profile: a recording's kernels gathered into rows, counted, placed on a roof and ranked."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from drillroof.expr.format import format_quantity
from drillroof.operators.work import Work
from drillroof.profiles.aten import count_call
from drillroof.profiles.kernel_names import kind_of_kernel, uses_tf32
from drillroof.profiles.reading import read_recording
from drillroof.profiles.recording import Counters, Dispatch, OnRead, OperatorCall, Recording
from drillroof.profiles.roof_choice import own_roof, roof_notes
from drillroof.profiles.row import ProfileRow
from drillroof.roofs.placement import place
from drillroof.roofs.roof import Roof

_WORTH_SAYING_SHARE = 0.01

# Why a dispatch with no operator has no counts, and how to record one that has.
_REPLAYED = "a graph launched them, with no operator. Record one eager step, with graphs off"
_UNLINKED = (
    "the trace links them to no operator. Record with `record_shapes=True` and the CPU among the "
    "activities, and let queued kernels finish first, with `torch.cuda.synchronize()`"
)
_COLLECTIVE = "they are collectives, bound by links and by other GPUs, and not by this roof"
_NO_COUNTERS = "their counters were not recorded"


@dataclass(frozen=True, slots=True, kw_only=True)
class Profile:
    """Rows that lose the most time come first. Those that are on no roof follow, by time."""

    path: Path
    source: str
    roof: Roof | None
    rows: tuple[ProfileRow, ...]
    kernel_time_s: float | None
    notes: tuple[str, ...] = ()
    recording: Recording = field(repr=False)
    sequence: list[ProfileRow] = field(repr=False)  # Each dispatch's row, in the order of running.

    @property
    def counted_share(self) -> float | None:
        """The share of kernel time that has counts."""
        counted_s = sum(row.time_s or 0 for row in self.rows if row.counted_by)
        return None if self.kernel_time_s is None else self.share(counted_s)

    @property
    def idle_share(self) -> float | None:
        """The share of the time from the first kernel to the last in which nothing ran."""
        timeline = self.recording.timeline
        return timeline.idle_s / timeline.span_s if timeline else None

    def share(self, time_s: float | None) -> float:
        """A time as a share of the kernel time."""
        return min(1.0, time_s / self.kernel_time_s) if time_s and self.kernel_time_s else 0.0


def read_profile(path: Path, roof: Roof | None = None, on_read: OnRead = lambda _: None) -> Profile:
    """Read a profile and place it on this roof, or else on that of the GPU that it names."""
    recording = read_recording(path, roof.architecture if roof else "", on_read)
    own = own_roof(recording)
    count = cache(_counted_call)
    groups: dict[Hashable, tuple[int, ProfileRow | None, list[Dispatch]]] = {}
    order = []
    for each in recording.dispatches:
        if each.call and kind_of_kernel(each.kernels[0]) != "collective":
            # A convolution's longest kernel may only change the layout.
            key, call = count(each.call, next(filter(uses_tf32, each.kernels), each.kernels[0]))
        else:
            key, call = _kernel_key(each), None
        number, _, group = groups.setdefault(key, (len(groups), call, []))
        group.append(each)
        order.append(number)
    rows = [_row(call, group, roof or own) for _, call, group in groups.values()]
    _tell_apart(rows)
    times_s = [row.time_s for row in rows if row.time_s is not None]
    profile = Profile(
        path=path,
        source=recording.source,
        roof=roof or own,
        rows=tuple(sorted(rows, key=_rank)),
        kernel_time_s=sum(times_s) if times_s else None,
        recording=recording,
        sequence=[rows[number] for number in order],
    )
    notes = (*roof_notes(recording, roof, profile.rows), *_gaps(profile), *recording.notes)
    return replace(profile, notes=notes)


def _counted_call(call: OperatorCall, kernel: str) -> tuple[Hashable, ProfileRow]:
    """The row of one call, and a key that is the same for all the calls that share that row."""
    row = count_call(call, kernel)
    sizes = row.work.sizes.items() if row.work else ()
    return (row.name, row.inputs, row.dtype, row.why_uncounted, *sizes), row


def _kernel_key(dispatch: Dispatch) -> Hashable:
    """Dispatches of one kernel share a row only if the same is known of each."""
    counters = dispatch.counters
    unknown = counters and (counters.flops is None, counters.bytes is None)
    return dispatch.kernels[0], unknown, dispatch.time_s is None, dispatch.is_replayed


def _tell_apart(rows: list[ProfileRow]) -> None:
    """Give the rows that share a title the first sizes in which they differ."""
    alike: dict[str, dict[int, Mapping[str, float]]] = defaultdict(dict)
    for at, row in enumerate(rows):
        if row.work and row.work.sizes:
            alike[row.title][at] = row.work.sizes
    for group in alike.values():
        details = dict.fromkeys(group, "")
        for name in dict.fromkeys(name for sizes in group.values() for name in sizes):
            said = {at: f" {name}={each[name]:.7g}" for at, each in group.items() if each.get(name)}
            longer = {at: text + said.get(at, "") for at, text in details.items()}
            details = longer if len({*longer.values()}) > len({*details.values()}) else details
        for at, text in details.items():
            rows[at] = replace(rows[at], detail=text)


def _rank(row: ProfileRow) -> tuple[float, ...]:
    return row.lost_s is None, -(row.lost_s or 0), -(row.time_s or 0), -(row.bytes or 0)


def _row(call: ProfileRow | None, group: list[Dispatch], roof: Roof | None) -> ProfileRow:
    """The row of these dispatches. `call` is that of one of them, if an operator launched it."""
    first, calls = group[0], len(group)
    name, kind = first.kernels[0], kind_of_kernel(first.kernels[0])
    if call:
        flops, moved = (each and each * calls for each in (call.flops, call.bytes))
        row = replace(call, flops=flops, bytes=moved)
    elif first.counters:
        row = _by_counters(name, kind, [each.counters for each in group if each.counters])
    else:
        why = _COLLECTIVE if kind == "collective" else _REPLAYED if first.is_replayed else _UNLINKED
        row = ProfileRow(name=name, kind=kind, why_uncounted=why)
    by_kernels: dict[tuple[str, ...], float] = defaultdict(float)
    for each in group:
        by_kernels[each.kernels] += each.time_s or 0
    longest_first = sorted(by_kernels, key=lambda names: -by_kernels[names])
    kernels = tuple(dict.fromkeys(name for names in longest_first for name in names))
    time_s = None if first.time_s is None else sum(by_kernels.values())
    row = replace(row, calls=calls, time_s=time_s, kernels=kernels)
    if not (row.work and roof):
        return row
    work = replace(row.work, launches=len(longest_first[0]))
    mean_s = time_s / calls if time_s else None
    return replace(row, work=work, placement=place(work, roof, time_s=mean_s))


def _by_counters(name: str, kind: str, counters: list[Counters]) -> ProfileRow:
    """Its ceiling is that of the type and units which did most of its FLOPs."""
    by_ceiling: dict[str, float] = defaultdict(float)
    for each in counters:
        for ceiling, count in (each.flops or {}).items():
            by_ceiling[ceiling] += count
    flops = None if counters[0].flops is None else sum(by_ceiling.values())
    moved = None if counters[0].bytes is None else sum(each.bytes or 0 for each in counters)
    if flops is None and moved is None:
        return ProfileRow(name=name, kind=kind, why_uncounted=_NO_COUNTERS)
    dtype, _, matrix = (max(by_ceiling, key=by_ceiling.__getitem__) if flops else "").partition("_")
    work = Work(
        flops=(flops or 0) / len(counters),
        bytes=(moved or 0) / len(counters),
        dtype=dtype or "fp32",
        units="matrix" if matrix else "vector",
    )
    row = ProfileRow(name=name, kind=kind, dtype=dtype or None, flops=flops, bytes=moved)
    return replace(row, work=work if flops or moved else None, counted_by="counters")


def _gaps(profile: Profile) -> Iterator[str]:
    """Each reason that time went uncounted, the costliest first."""
    by_reason: dict[str, float] = defaultdict(float)
    for row in profile.rows:
        if row.why_uncounted not in ("", _NO_COUNTERS):
            by_reason[row.why_uncounted] += row.time_s or 0
    for reason, time_s in sorted(by_reason.items(), key=lambda each: -each[1]):
        if profile.share(time_s) >= _WORTH_SAYING_SHARE:
            share = format_quantity(profile.share(time_s), "%")
            yield f"Kernels with {share} of the time are not counted: {reason}."

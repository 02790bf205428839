"""Scores a timing against the memory level that its working set really sits in."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from drillroof.bench.advice import advice_for
from drillroof.bench.gate.candidate import Timed, TimedOrFailed
from drillroof.bench.messages import WIDE_SPREAD
from drillroof.expr.format import format_quantity
from drillroof.operators.work import Work
from drillroof.roofs.diagnosis import PARTLY_CACHED, launches_dominate
from drillroof.roofs.kernel_result import Failure, KernelResult, describe_sizes
from drillroof.roofs.measurement import Measurement
from drillroof.roofs.placement import ABOVE_ROOF_SHARE, FAR_ABOVE_ROOF_SHARE, Placement, place
from drillroof.roofs.roof import Roof, ceiling_name, level_name

# A cache's size is the largest working set that it was seen to serve, and it holds a little more.
_SLACK = 1.25
# A busy machine can lower a measured roof, but is not believed to lower it by more than this.
_MOST_RAISED = 4.0


@dataclass(frozen=True, slots=True)
class ScoredRun:
    """Kernels' results, and the roof that they were scored against.

    `warnings` are those of the measurement, if this run had to make it.
    """

    roof: Roof
    kernels: tuple[KernelResult, ...]
    warnings: tuple[str, ...] = ()


def scored(
    outcomes: Sequence[TimedOrFailed], measurement: Measurement, roof: Roof | None = None
) -> ScoredRun:
    """The results on this roof, or else on the measured one, raised wherever they outran it."""
    roof = roof or raised_roof(measurement, [each for each in outcomes if isinstance(each, Timed)])
    results = (_score(at, measurement, roof) if isinstance(at, Timed) else at for at in outcomes)
    return ScoredRun(roof, tuple(results), measurement.warnings)


def raised_roof(measurement: Measurement, timings: Sequence[Timed]) -> Roof:
    """The measured roof, with any level raised that a kernel with trusted counts outran.

    A ceiling is only the best verified rate, and a device that was busy or throttled when it was
    measured can do better later.
    """
    roof = measurement.roof()
    levels = dict(roof.memory_bytes_per_s)
    for timed in timings:
        bytes_moved, level = _traffic(timed, measurement)
        rate = bytes_moved / timed.timing.time_s
        share = rate / roof.memory_bytes_per_s[level]
        is_credible = timed.kernel.manifest.shipped or share <= _MOST_RAISED
        if _counts_are_trusted(timed) and is_credible and share > ABOVE_ROOF_SHARE:
            levels[level] = max(levels[level], rate)
    return replace(roof, memory_bytes_per_s=levels)


def _score(timed: Timed, measurement: Measurement, roof: Roof) -> KernelResult:
    """A correct kernel's result. `roof` is the measurement's, perhaps raised."""
    kernel, sizes, result = timed.kernel, timed.sizes, timed.result
    bytes_moved, level = _traffic(timed, measurement)
    notes = [*result.notes, *_count_notes(timed, bytes_moved)]
    work = Work(
        flops=kernel.problem.flops.value(sizes),
        bytes=bytes_moved,
        dtype=kernel.problem.ceiling.removesuffix("_matrix"),
        launches=len(kernel.manifest.table.launch),
    )
    placement = _under_its_ceiling(work, kernel.problem.ceiling, roof, timed.timing.time_s, level)
    if (placement.share_of_roof or 0) > FAR_ABOVE_ROOF_SHARE:
        return replace(result, notes=(), failure=_impossible(timed, placement))
    if work.flops and placement.ceiling != kernel.problem.ceiling:
        wanted, used = ceiling_name(kernel.problem.ceiling), ceiling_name(placement.ceiling)
        known = kernel.problem.ceiling in roof.compute_flops_per_s
        why = f"It outran the {wanted} ceiling" if known else f"No {wanted} ceiling was measured"
        notes.append(f"{why}, so it is scored on {used}.")
    if kernel.backend == "hip":
        notes.append(
            "It was built by hiprtc and run by OpenCL. That route is untested on AMD hardware."
        )
    notes += _memory_notes(timed, placement, measurement)
    notes += _timing_notes(timed, placement, roof)
    if placement.near_ridge:
        notes.append("It is near the ridge, so both roofs matter.")
    return replace(
        result,
        placement=placement.record(sizes, timed.timing.spread),
        side=placement.side,
        notes=tuple(notes),
        advice=advice_for(kernel, sizes, placement),
    )


def _under_its_ceiling(
    work: Work, ceiling: str, roof: Roof, time_s: float, level: str
) -> Placement:
    """Work that outruns its own type's ceiling may have run in fp32, or on matrix units."""
    wider = [] if work.dtype == "fp64" else ["fp32"]
    measured = [
        each
        for each in (ceiling, *wider, f"{work.dtype}_matrix")
        if each in roof.compute_flops_per_s
    ]
    fitting = (
        each
        for each in measured
        if work.flops / time_s <= ABOVE_ROOF_SHARE * roof.peak_flops_per_s(each)
    )
    chosen = next(fitting, max(measured or ["fp32"], key=roof.peak_flops_per_s))
    return place(work, roof, time_s=time_s, ceiling=chosen, level=level)


def _impossible(timed: Timed, placement: Placement) -> Failure:
    problem, times = timed.kernel.problem, format_quantity(placement.share_of_roof or 0, "x")
    if placement.side == "compute":
        roof, key, count = f"{ceiling_name(placement.ceiling)} ceiling", "FLOPS", problem.flops
    else:
        roof, key, count = f"{level_name(placement.level)} bandwidth", "BYTES", problem.bytes
    if timed.kernel.manifest.shipped:
        cause = "its counts are tested, so the device's speed is changing. It may be busy."
    elif problem.built_in:
        cause = f"it takes a short cut, and does not do the work that is counted: {count.text}."
    else:
        cause = f"{key} = {count.text} counts more than the kernel does. Count it again."
    return Failure(
        message=f"Its results are right, but its counts at {describe_sizes(timed.sizes)} would "
        f"need {times} the device's {roof}. That cannot be, so it gets no rate and no point.",
        sizes=timed.sizes,
        cause=cause,
    )


def _possible_levels(timed: Timed, measurement: Measurement) -> list[str]:
    """The nearest level that holds the working set, then faster ones that may hold some of it."""
    working_set = timed.kernel.working_set_bytes(timed.sizes)
    caches = sorted((v.size_bytes, k) for k, v in measurement.memory.items() if v.size_bytes)
    # A GPU empties the caches inside its compute units between launches.
    emptied = ("l0", "l1") if measurement.device.kind == "gpu" else ()
    holding = (name for size, name in caches if working_set <= _SLACK * size)
    levels = [next((name for name in holding if name not in emptied), "dram")]
    for size, name in reversed(caches):
        # Each compute unit may have its own copy of any cache but the last.
        copies = 1 if name == caches[-1][1] else timed.kernel.device.compute_units
        if working_set >= PARTLY_CACHED * size * copies:
            break
        if measurement.memory[name].bytes_per_s > measurement.memory[levels[-1]].bytes_per_s:
            levels.append(name)
    return levels


def _traffic(timed: Timed, measurement: Measurement) -> tuple[float, str]:
    """The bytes that it moved, and the slowest level that could have moved them so quickly."""
    kernel, levels = timed.kernel, _possible_levels(timed, measurement)
    counts = [kernel.bytes_moved(timed.sizes)]
    if not _counts_are_trusted(timed):
        counts.append(kernel.problem.bytes.value(timed.sizes))
    for count, level in itertools.product(counts, levels):
        if count / timed.timing.time_s <= ABOVE_ROOF_SHARE * measurement.memory[level].bytes_per_s:
            return count, level
    return counts[-1], levels[-1]


def _counts_are_trusted(timed: Timed) -> bool:
    kernel = timed.kernel
    return kernel.problem.built_in and (kernel.manifest.shipped or not kernel.declared_bytes)


def _count_notes(timed: Timed, bytes_moved: float) -> list[str]:
    kernel = timed.kernel
    if bytes_moved < kernel.bytes_moved(timed.sizes):
        return [
            "Memory could not have moved its declared `bytes` in this time, so it is scored on "
            "the problem's minimum. Leave out re-reads that a cache serves."
        ]
    # Nothing can check the key, and one that outlives a fusion flatters the kernel.
    excess = bytes_moved / kernel.problem.bytes.value(timed.sizes)
    if excess > 1 and not kernel.manifest.shipped:
        return [
            f"It is scored on its manifest's `bytes`, {format_quantity(excess, 'x')} the problem's "
            "minimum. Lower or remove that key when you fuse its passes."
        ]
    return []


def _memory_notes(timed: Timed, placement: Placement, measurement: Measurement) -> list[str]:
    working_set = timed.kernel.working_set_bytes(timed.sizes)
    size, level = format_quantity(working_set, "B"), level_name(placement.level)
    measured = measurement.memory[placement.level]
    notes = []
    if measured.size_bytes and working_set <= _SLACK * measured.size_bytes:
        notes.append(f"The working set, {size}, sits in {level}, so that is the memory roof.")
    elif measured.size_bytes:
        notes.append(
            f"The working set, {size}, must sit partly in {level}, since it beat the next level's "
            f"rate. It is scored against {level}, and its true roof lies between the two."
        )
    elif working_set < PARTLY_CACHED / 2 * (measurement.roof().cache_bytes or 0):
        notes.append(f"The working set, {size}, is small enough for a cache to serve part of it.")
    outran = (placement.bytes_per_s or 0) > ABOVE_ROOF_SHARE * measured.bytes_per_s
    if outran and not placement.above_roof:
        notes.append(
            f"It outran the {format_quantity(measured.bytes_per_s, 'B/s')} measured for {level}, "
            "so that roof is raised to the best rate of this run. Run `drillroof measure` again "
            "on a quiet machine."
        )
    return notes


def _timing_notes(timed: Timed, placement: Placement, roof: Roof) -> list[str]:
    notes = []
    if placement.above_roof:
        doubt = "" if timed.kernel.problem.built_in else "FLOPS or BYTES counts too much, or "
        notes.append(
            f"It stands above its roof, so {doubt}the roof was measured too low. "
            "Run `drillroof measure` again on a quiet machine."
        )
    if roof.launch_s and launches_dominate(placement):
        launch = format_quantity(roof.launch_s, "s")
        notes.append(f"Launching dominates: even an empty launch costs the host {launch}.")
    elif timed.timing.spread > WIDE_SPREAD:
        spread = format_quantity(WIDE_SPREAD, "%")
        notes.append(f"Run times varied by over {spread}. The device may be busy or throttling.")
    return notes

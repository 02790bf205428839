"""The next thing to check in a kernel: the diagnosis, with what its manifest and counts add."""

import math
from collections.abc import Iterator
from dataclasses import replace

from drillroof.expr.format import format_quantity
from drillroof.kernels.kernel import Kernel
from drillroof.roofs.diagnosis import SUSPECTS, diagnose, next_step
from drillroof.roofs.kernel_result import CountSummary, KernelResult
from drillroof.roofs.placement import Placement
from drillroof.roofs.roof import Roof
from drillroof.text import counted

# About half of what a compute unit can hold.
_ENOUGH_ITEMS_A_UNIT = 1024
_NARROWEST_WAVE = 32
# A kernel this near its roof has nothing to explain, whatever its worst line.
SLOW_BELOW_SHARE = 0.8
_MANY_TIMES = 2
# One word for each multiply-add.
_MANY_SHARED_BYTES_PER_FLOP = 2


def advice_for(kernel: Kernel, sizes: dict[str, int], placement: Placement) -> tuple[str, ...]:
    """What to check, the likeliest first."""
    excess = placement.work.bytes / kernel.problem.bytes.value(sizes)
    if placement.bound == "memory" and excess > 1:
        return (
            f"It moves {format_quantity(excess, 'x')} the bytes that the problem needs. Keep the "
            "intermediates on the chip by fusing its passes.",
        )
    if placement.above_roof:  # Its notes give the cause.
        return (next_step(placement),)
    return diagnose(placement, grid_suspects=_thin_launches(kernel, sizes)).advice


def explained(result: KernelResult, summary: CountSummary | None, roof: Roof) -> KernelResult:
    """The result with its counts, and with what they show in place of the usual suspects."""
    if not summary:
        return result
    result = replace(result, counted=summary)
    suspects = SUSPECTS[roof.kind, str(result.side)]
    if found := [*findings(result, roof)]:
        kept = [each for each in result.advice if each not in suspects]
        if roof.kind == "cpu":
            kept.append("A CPU has no waves or banks, so its own time may have other causes too.")
        return replace(result, advice=(*found, *kept))
    if roof.kind == "gpu" and summary.requested_bytes:
        # Of a GPU's two suspects the first is traffic, which the counts settle.
        cleared = {suspects[0]: f"{_requests(result)}. {summary.says}"}
        return replace(result, advice=tuple(cleared.get(each, each) for each in result.advice))
    return result


def findings(result: KernelResult, roof: Roof) -> Iterator[str]:
    """Why a slow kernel is slow, as far as its counts show: its worst line, then its reuse."""
    summary, placement = result.counted, result.placement
    if not summary or not placement or placement.share_of_roof >= SLOW_BELOW_SHARE:
        return
    ridge = roof.ridge_flops_per_byte(placement.ceiling, placement.level)
    # Right of the ridge, even DRAM could supply all that it requests.
    is_fed = (result.requested_intensity or 0) >= ridge
    if summary.trouble != "none" and not (is_fed and summary.trouble == "uncoalesced"):
        yield f"{summary.says} {summary.remedy}"
    if summary.requested_bytes is None:
        return
    # What a scattered access wastes has just been told.
    rereads = summary.requested_bytes * (summary.used_share or 1) / placement.bytes
    if rereads >= _MANY_TIMES and not is_fed:
        yield (
            f"{_requests(result)}, and leaves the reuse to the caches. Use each load more often, "
            "from a larger tile in shared memory or registers."
        )
    shared_bytes = summary.shared_bytes_per_flop or 0
    if result.side == "compute" and shared_bytes >= _MANY_SHARED_BYTES_PER_FLOP:
        yield (
            f"It reads {shared_bytes:.2g} bytes of shared memory for each FLOP. Have each lane "
            "compute several outputs, so that it reuses values from registers."
        )


def _requests(result: KernelResult) -> str:
    assert result.placement and result.counted
    times = (result.counted.requested_bytes or 0) / result.placement.bytes
    return f"It requests {format_quantity(times, 'x')} the least bytes"


def _thin_launches(kernel: Kernel, sizes: dict[str, int]) -> list[str]:
    """What the grid alone shows, before any profiler."""
    device = kernel.device
    widest = max(kernel.grids(sizes), key=lambda grid: grid.items)
    items, group = widest.items, math.prod(widest.local_size or [0])
    units = counted(device.compute_units, "compute unit")
    if group and items // group < device.compute_units:
        groups = counted(items // group, "work-group")
        return [f"Occupancy: it launches {groups} for {units}. Split the work into more groups."]
    if device.kind == "cpu":
        return []
    if items < _ENOUGH_ITEMS_A_UNIT * device.compute_units:
        return [
            f"Occupancy: {counted(items, 'work-item')} on {units} may be too few to hide latency. "
            "Spread the work over more; if the time falls in step, this was it."
        ]
    if group and group < _NARROWEST_WAVE:
        return [f"Idle lanes: a group of {group} fills only part of a wave. Try `local` of 256."]
    return []

"""Estimates a kernel's counts at the size that was timed, from lane-by-lane runs at small sizes.

Doubling one size at a time shows how each line's work grows with it. So a GEMM's loads are found
to grow with m*n*k, and its stores with m*n.
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from functools import cache
from typing import TypeVar

import msgspec

from drillroof.bench.child import Child
from drillroof.bench.counting import count_kernel, device_like, is_quick_to_count, retries
from drillroof.bench.gate.growth import power_under
from drillroof.bench.gate.runner import Runner
from drillroof.errors import DrillroofError
from drillroof.kernels.kernel import Kernel
from drillroof.kernels.manifest import Manifest
from drillroof.kernels.problem import Sizes
from drillroof.kernels.recording import recorded_path
from drillroof.roofs.kernel_result import CountSummary
from drillroof.waves.cards import RuledCard
from drillroof.waves.results import AccessSite, Counts, Inspection, Traffic
from drillroof.waves.verdict import verdict_on

# A miniature is counted again with each size doubled, so it starts smaller.
_MINIATURE_SHARE = 0.2
_WAVE = 64
_FULL_ENOUGH = 1.05
# A launch this many times narrower than the widest, such as a last step of a sum, need not be full.
_SLIGHT = 200
_LONG_LOOP_FLOPS_PER_BYTE = 8
# A grid of fixed size needs enough work for each lane to enter an unrolled loop.
_BYTES_A_LANE = 256
# How closely each doubled run must be foreseen. An access that is new there spoils it.
_CLOSE_SHARE = 0.05
# The engine counts no FLOPs for a comparison, which a problem may.
_LEAST_FLOPS_SHARE = 1 / 3
_QUADRATIC_RATIO = 2.75
# For each size, how many times larger a count is when that size doubles.
_Ratios = dict[str, float]
_Of = TypeVar("_Of")


@dataclass(frozen=True, slots=True)
class Estimate:
    """A kernel's summary, and each access's bytes at the small size, with their growth."""

    summary: CountSummary
    requests: tuple[tuple[int, _Ratios], ...] = ()

    def at(self, sizes: Mapping[str, int]) -> CountSummary | None:
        """The summary at other sizes, if it was seen to grow along those that differ."""
        small = self.summary.sizes
        grown = {name for name, size in sizes.items() if size != small[name]}
        # A ragged end hardly counts in a long line, but it shifts each row of a matrix.
        if any(sizes[k] % small[k] and (len(sizes) > 1 or sizes[k] < small[k]) for k in grown):
            return None
        if not self.requests:
            return self.summary
        requested_bytes = _bytes_at(self.requests, small, sizes)
        is_known = grown <= self.requests[0][1].keys()
        return replace(self.summary, requested_bytes=requested_bytes) if is_known else None


@cache
def shipped_estimates() -> dict[str, Estimate]:
    """Those of the rungs, under `estimate_key`. `scripts/record_ladders.py` writes them."""
    return msgspec.json.decode(recorded_path("counts").read_bytes(), type=dict[str, Estimate])


def estimate_key(manifest: Manifest, vendor: str) -> str:
    """Counts name lines, so even a longer comment outdates them."""
    lines = len(manifest.source.splitlines())
    return f"{manifest.name} {vendor.lower()} {manifest.checksum} {lines}"


def estimate(child: Child, manifest: Manifest, card: RuledCard, sizes: Sizes) -> Estimate:
    """Raises if it cannot be counted. If its growth is unclear, it has words and no figures."""
    kernel = Runner(child, manifest, device_like(card)).kernel
    small = _sizes_in_miniature(kernel, sizes)

    def count(at: Sizes) -> Inspection:
        seen = count_kernel(child, manifest, card, at).counts()
        if seen.failure:
            raise DrillroofError(seen.failure)
        return seen.found

    found = count(small)
    if not found.faults and not retries(kernel):
        with suppress(DrillroofError):
            shrunk = (name for name in small if small[name] != sizes[name])
            doubled = {name: count(small | {name: 2 * small[name]}) for name in shrunk}
            flops = kernel.problem.flops.value(sizes)
            if grown := _grown(found, doubled, card, small, sizes, flops):
                return grown
    return Estimate(_in_words(found, card, small))


def _sizes_in_miniature(kernel: Kernel, timed: Sizes) -> Sizes:
    """Smaller sizes at which each wave does what it does at these, with its tiles as full."""
    problem = kernel.problem
    in_rows = {name for shape in problem.shapes.values() for name in shape[-1].formula.names}

    def lanes(sizes: Sizes) -> list[int]:
        return [grid.items for grid in kernel.grids(sizes)]

    whole = lanes(timed)
    cut = {name: lanes(timed | {name: -(-size // _WAVE)}) for name, size in timed.items()}

    def is_full(launch: int, sizes: Sizes) -> bool:
        in_grid = [name for name in timed if cut[name][launch] < whole[launch]]
        if not in_grid:
            return problem.bytes.value(sizes) >= _BYTES_A_LANE * whole[launch]
        shrunk = math.prod(sizes[name] / timed[name] for name in in_grid)
        return lanes(sizes)[launch] <= _FULL_ENOUGH * shrunk * whole[launch]

    def is_alike(name: str, sizes: Sizes) -> bool:
        flops, least_bytes = problem.flops.value(sizes), problem.bytes.value(sizes)
        return (
            not kernel.unmet(sizes)
            # A ragged row starts each wave part of the way into a memory block.
            and (len(timed) == 1 or timed[name] % _WAVE == 0 or name not in in_rows)
            and (sizes[name] >= _WAVE or (name in problem.grow and name not in in_rows))
            # A size that never grows may choose a kernel's method. Only long loops are cut.
            and (name in problem.grow or flops > _LONG_LOOP_FLOPS_PER_BYTE * least_bytes)
            and all(is_full(at, sizes) for at, n in enumerate(whole) if n * _SLIGHT > max(whole))
        )

    sizes = timed
    while not is_quick_to_count(kernel, sizes, _MINIATURE_SHARE):
        longest = sorted((k for k in sizes if sizes[k] > 1), key=sizes.__getitem__, reverse=True)
        halved = ((name, sizes | {name: power_under(sizes[name])}) for name in longest)
        if not (smaller := next((each for name, each in halved if is_alike(name, each)), None)):
            break
        sizes = smaller
    # A last tile that is partly empty matters unless there are many.
    return {k: n if timed[k] % n == 0 or timed[k] > 8 * n else timed[k] for k, n in sizes.items()}


def _grown(
    found: Inspection,
    doubled: dict[str, Inspection],
    card: RuledCard,
    small: Sizes,
    sizes: Sizes,
    flops: float,
) -> Estimate | None:
    def ratios(figure: Callable[[Inspection, _Of], int], of: _Of) -> _Ratios:
        times = {name: figure(run, of) / (figure(found, of) or 1) for name, run in doubled.items()}
        return {name: max(1.0, ratio) for name, ratio in times.items()}

    sites, requests, lines = [], [], {}
    for site in found.sites:
        by = ratios(_asked, site)
        sites.append(replace(site, traffic=_times(site.traffic, _growth(by, small, sizes))))
        requests += [(site.traffic.bytes_moved, by)] * (site.space == "global")
    for name, each in doubled.items():
        foreseen = _bytes_at(requests, small, small | {name: 2 * small[name]})
        if not math.isclose(foreseen, each.total.of("global").bytes_moved, rel_tol=_CLOSE_SHARE):
            return None
    for line, work in found.lines.items():
        by = ratios(lambda run, number: run.lines.get(number, Counts()).wave_steps, line)
        times = round(_growth(by, small, sizes))
        lines[line] = Counts(work.flops * times, work.lane_steps * times, work.wave_steps * times)
    whole = replace(found, sites=tuple(sites), lines=lines)
    total = sum((Counts(traffic={(s.space, s.direction): s.traffic}) for s in sites), whole.total)
    if 0 < total.flops < _LEAST_FLOPS_SHARE * flops:  # A loop's tile is deeper than both runs.
        return None
    summary = replace(
        _in_words(whole, card, small),
        requested_bytes=total.of("global").bytes_moved,
        used_share=total.of("global").used_share,
        conflict_ways=total.of("shared").conflict_ways if total.of("shared").requests else None,
        active_lanes=total.active_lanes,
        shared_bytes_per_flop=total.of("shared", "load").bytes_asked / (total.flops or math.inf),
    )
    return Estimate(summary, tuple(requests))


def _in_words(found: Inspection, card: RuledCard, small: Sizes) -> CountSummary:
    worst = verdict_on(found)
    # A stride is often a row's length, which the small size shortens.
    says = re.sub(r"[\d,]+ bytes apart", "with gaps between them", worst.says)
    remedy = found.faults[0].message if found.faults else worst.remedy
    return CountSummary(card.name, small, worst.trouble, worst.line, says, remedy)


def _asked(found: Inspection, like: AccessSite) -> int:
    place = like.line, like.buffer, like.direction
    return sum(
        s.traffic.bytes_asked for s in found.sites if (s.line, s.buffer, s.direction) == place
    )


def _times(traffic: Traffic, growth: float) -> Traffic:
    return Traffic(*(round(count * growth) for count in astuple(traffic)))


def _growth(ratios: _Ratios, small: Sizes, sizes: Mapping[str, int]) -> float:
    """A straight line through the two runs, so that a fixed cost such as a prefetch stays fixed."""
    growth = 1.0
    for name, ratio in ratios.items():
        times = sizes[name] / small[name]
        is_quadratic = ratio > _QUADRATIC_RATIO
        slope = (ratio / 2 if is_quadratic else ratio) - 1
        growth *= (1 + (times - 1) * slope) * (times if is_quadratic else 1)
    return growth


def _bytes_at(
    requests: Iterable[tuple[int, _Ratios]], small: Sizes, sizes: Mapping[str, int]
) -> float:
    return sum(moved * _growth(ratios, small, sizes) for moved, ratios in requests)

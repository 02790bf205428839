"""Chooses the size at which to time a kernel, by growing it while a run stays short."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from drillroof.bench.gate.checks import check
from drillroof.bench.gate.runner import Runner
from drillroof.bench.messages import QUICK, STEADY, Effort, Trial
from drillroof.kernels.kernel import HOST_LIMIT_BYTES, Kernel
from drillroof.kernels.problem import Problem, Sizes

# SGEMM at 4096^3: long enough for any GPU to reach its stride.
_ENOUGH_FLOPS = 2**37


@dataclass(frozen=True, slots=True)
class Pace:
    """How long one run may take, the working set that is enough, and how long to time it."""

    run_s: float
    working_set_bytes: float
    effort: Effort


# By the device's kind and `quick`. A GPU's last cache level reaches 256 MiB.
PACES = {
    ("gpu", False): Pace(0.5, 2**30, STEADY),
    ("gpu", True): Pace(0.1, 2**30, QUICK),
    ("cpu", False): Pace(0.25, 2**29, STEADY),
    ("cpu", True): Pace(0.02, 2**25, QUICK),
}


def larger_sizes(peers: Sequence[Kernel], base: Sizes, pins: Sizes, pace: Pace) -> list[Sizes]:
    """The sizes past `base` that every peer can run, up to the first that is large enough."""
    problem, found = peers[0].problem, [base]
    for sizes in doublings(problem, base, pins):
        if _is_enough(problem, found[-1], pace):
            break
        if all(kernel.can_run(sizes) for kernel in peers):
            found.append(sizes)
    return found[1:]


def held_back_by_reference(runner: Runner, reached: Trial, pins: Sizes, pace: Pace) -> bool:
    """Whether it would grow further if the host had less to work out."""
    problem = runner.kernel.problem
    larger = next(doublings(problem, reached.sizes, pins), None)
    if (
        not larger
        or _is_enough(problem, reached.sizes, pace)
        or runner.likely_s(larger) > pace.run_s
    ):
        return False
    too_large = problem.host_bytes(larger) > HOST_LIMIT_BYTES
    return too_large or not runner.reference_is_quick(reached, larger)


def _is_enough(problem: Problem, sizes: Sizes, pace: Pace) -> bool:
    is_large = problem.working_set_bytes(sizes) >= pace.working_set_bytes
    return is_large or problem.flops.value(sizes) >= _ENOUGH_FLOPS


def sizes_up_to(kernel: Kernel, target: Sizes) -> list[Sizes]:
    """Ever larger sizes that end at the target. Each run shows whether the next is safe."""
    return [sizes for sizes in _halvings(target, kernel) if kernel.can_run(sizes)][::-1]


def power_under(size: int) -> int:
    """The largest power of two that is under this size."""
    return 1 << ((size - 1).bit_length() - 1)


def climb(runner: Runner, ahead: list[Sizes], most_s: float = math.inf) -> Trial:
    """Check it at the furthest size that is safe and short enough, until there is none."""
    while short := [
        sizes for sizes in ahead if runner.likely_s(sizes) <= most_s and runner.is_safe(sizes)
    ]:
        check(runner, short[-1])
        ahead = ahead[ahead.index(short[-1]) + 1 :]
    return runner.passed[-1]


def doublings(problem: Problem, sizes: Sizes, pins: Sizes) -> Iterator[Sizes]:
    """Double each growing size that is not pinned, in turn, up to its limit."""
    limits = {name: limit for name, limit in problem.grow.items() if name not in pins}
    for name in itertools.cycle(limits):
        if all(2 * sizes[each] > limit for each, limit in limits.items()):
            return
        if 2 * sizes[name] <= limits[name]:
            sizes = sizes | {name: 2 * sizes[name]}
            yield sizes


def _halvings(sizes: Sizes, kernel: Kernel) -> Iterator[Sizes]:
    """From these sizes down to ones, through powers of two. The growing sizes shrink first."""
    yield sizes
    while above_one := [name for name, size in sizes.items() if size > 1]:
        growing = [name for name in above_one if name in kernel.problem.grow]
        name = max(growing or above_one, key=sizes.__getitem__)
        sizes = sizes | {name: power_under(sizes[name])}
        yield sizes

"""Checks and counts a manifest's kernel with no device, by running it lane by lane."""

import itertools
import os
import re
import threading
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from drillroof.bench.child import Child, OnProgress, ignore_progress
from drillroof.bench.gate.candidate import Candidate
from drillroof.bench.gate.causes import described
from drillroof.bench.gate.growth import doublings
from drillroof.bench.gate.runner import RejectedError
from drillroof.bench.inspecting import InspectedKernel
from drillroof.bench.worker import calls
from drillroof.errors import DrillroofError, UsageError
from drillroof.kernels.kernel import LANES_PLATFORM, Kernel
from drillroof.kernels.ladder import rung_named
from drillroof.kernels.manifest import Manifest, load_manifest, manifest_at
from drillroof.kernels.problem import Sizes
from drillroof.roofs.device_info import DeviceInfo
from drillroof.roofs.kernel_result import Failure, KernelResult, describe_sizes
from drillroof.waves.build.compiler import require_clang
from drillroof.waves.cards import RuledCard
from drillroof.waves.request import MOST_LANES

# What the engine runs in a second or two: SGEMM at 128^3, or a transpose of 256 x 256.
_QUICK_FLOPS, _QUICK_BYTES = 2**22, 2**19
_MEMORY_BYTES = 2**30
# For formulas that name `compute_units`. A small card keeps their grids quick to run.
_COMPUTE_UNITS = 16


@dataclass(frozen=True, slots=True)
class Counted:
    """A kernel's verdict, and its counts unless it did not build or failed at a smaller size."""

    result: KernelResult
    inspected: InspectedKernel | None = None

    def counts(self) -> InspectedKernel:
        """Raises with the reason if there are none."""
        if not self.inspected:
            assert self.result.failure
            raise DrillroofError("\n".join(self.result.failure.lines))
        return self.inspected


def count_kernel(
    child: Child, manifest: Manifest, card: RuledCard, pins: Sizes, *, whole_gate: bool = False
) -> Counted:
    """Count and check one run at a small size. With `whole_gate`, check many sizes first."""
    device = device_like(card)
    child.call(calls.try_backend, "lanes", device)
    candidate = Candidate(child, manifest, device, pins)
    sizes = _size_to_count(candidate, pins)
    try:
        if whole_gate:
            candidate.pass_gate()
        candidate.runner.compile(sizes)
        found, mismatch = candidate.runner.count(sizes)
    except RejectedError as error:
        return Counted(candidate.result(error))
    launch = describe_sizes(sizes)
    seen = InspectedKernel(manifest.source_path, manifest.source, card, launch, found, "", sizes)
    for fault in found.faults:
        failure = Failure(message=f"Line {fault.line}: {fault.message}", sizes=sizes)
        return Counted(candidate.result(RejectedError(failure)), seen)
    if not mismatch:
        return Counted(candidate.result(), seen)
    failure = described(sizes, candidate.kernel.problem.usual_values(sizes), mismatch, "")
    result = candidate.result(RejectedError(failure))
    assert result.failure
    return Counted(result, replace(seen, failure=" ".join(result.failure.lines)))


def inspect_manifest(
    target: str,
    card: RuledCard,
    pins: Sizes,
    *,
    on_progress: OnProgress = ignore_progress,
    cancel: threading.Event | None = None,
) -> InspectedKernel:
    """Inspect the kernel of a manifest's path or of a `LADDER/RUNG`, and check its results."""
    require_clang()
    path = Path(target)
    if path.suffix or os.path.exists(manifest_at(path)):  # noqa: PTH110 (never raises)
        manifest = load_manifest(manifest_at(path))
    else:
        rung = rung_named(target)
        manifest, pins = rung.manifest, rung.sizes | pins
    with Child(cancel, on_progress) as child:
        return count_kernel(child, manifest, card, pins).counts()


def _size_to_count(candidate: Candidate, pins: Sizes) -> Sizes:
    """The problem's own sizes, grown or shrunk to the largest that are quick to count."""
    kernel, problem = candidate.kernel, candidate.kernel.problem
    is_quick = partial(is_quick_to_count, kernel)
    sizes = problem.sizes | pins
    sizes = [sizes, *itertools.takewhile(is_quick, doublings(problem, sizes, pins))][-1]
    while not is_quick(sizes) and (free := [k for k in sizes if k not in pins and sizes[k] > 1]):
        longest = max(free, key=sizes.__getitem__)
        sizes = sizes | {longest: sizes[longest] // 2}
    sizes = candidate.domain.nearest(sizes, fixed=pins) or sizes
    if obstacle := kernel.obstacle(sizes):
        raise UsageError(f"{obstacle} Choose another --size.")
    for launch in kernel.plan(sizes).launches:
        if launch.grid.items > MOST_LANES:
            raise UsageError(
                f"At {describe_sizes(sizes)}, {launch.kernel} has more than the {MOST_LANES:,} "
                "lanes that can be run one by one. Choose a smaller --size."
            )
    return sizes


def is_quick_to_count(kernel: Kernel, sizes: Sizes, share: float = 1) -> bool:
    """Whether the work at these sizes is within this share of what the engine runs quickly."""
    problem, most_bytes = kernel.problem, _QUICK_BYTES / (64 if retries(kernel) else 1)
    return (
        problem.flops.value(sizes) <= share * _QUICK_FLOPS
        and problem.bytes.value(sizes) <= share * most_bytes
    )


def retries(kernel: Kernel) -> bool:
    """Whether it compares and swaps. Each of n lanes that do so on one word may take n turns."""
    return bool(re.search("cmpxchg|atomicCAS", kernel.manifest.code))


def device_like(card: RuledCard) -> DeviceInfo:
    """The device on which a kernel is run lane by lane, by this card's rules."""
    rules = card.rules
    return DeviceInfo(
        index=0,
        name=card.name,
        kind="cpu",  # No watchdog cuts a run short.
        discrete=False,
        vendor=rules.vendor,
        platform=LANES_PLATFORM,
        driver="",
        architecture=rules.architecture,
        compute_units=_COMPUTE_UNITS,
        memory_bytes=_MEMORY_BYTES,
        max_buffer_bytes=_MEMORY_BYTES,
        local_memory_bytes=rules.max_shared_bytes_per_block,
        max_group_size=1024,
        extensions=frozenset(),
    )

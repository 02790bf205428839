"""Checks one kernel, grows it to a size that is worth timing, and times it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from drillroof.bench.child import Child
from drillroof.bench.gate.checks import (
    check,
    check_after_timing,
    pass_gate,
    time_of_real_work,
    time_repeats,
)
from drillroof.bench.gate.domain import SizeDomain
from drillroof.bench.gate.growth import (
    Pace,
    climb,
    held_back_by_reference,
    larger_sizes,
    sizes_up_to,
)
from drillroof.bench.gate.runner import RejectedError, Runner
from drillroof.bench.messages import Timing, Trial
from drillroof.bench.worker import calls
from drillroof.errors import UsageError
from drillroof.expr.format import format_quantity
from drillroof.kernels.kernel import Kernel
from drillroof.kernels.manifest import Manifest
from drillroof.kernels.problem import Sizes
from drillroof.roofs.device_info import DeviceInfo
from drillroof.roofs.kernel_result import Failure, KernelResult, describe_sizes
from drillroof.text import counted

_TEDIOUS_RUN_S = 1.0
# A type mismatch shows at once, so it does not explain a kernel that passed more sizes than this.
_LUCKY_SIZES = 2
_NEEDS_REPEATS = (
    "It grew no larger, because the reference would take too long or too much memory. If repeating "
    "the inputs along a size repeats the outputs, name that size in the problem's REPEATS."
)


class UntimedError(RejectedError):
    """The kernel was right wherever it ran, but cannot run at the size that was asked for."""


@dataclass(frozen=True, slots=True)
class Timed:
    """A correct kernel's timing, not yet scored against any roof."""

    kernel: Kernel
    sizes: Sizes
    timing: Timing
    result: KernelResult  # with no placement yet


TimedOrFailed = Timed | KernelResult


class Candidate:
    """A kernel on its way to a timing. A step that it fails raises RejectedError."""

    def __init__(self, child: Child, manifest: Manifest, device: DeviceInfo, pins: Sizes) -> None:
        self.runner = Runner(child, manifest, device)
        self.kernel = self.runner.kernel
        self.kernel.problem.check_names(pins)
        self._pins = pins
        self.domain = SizeDomain(self.kernel)
        self._notes: list[str] = []
        self._gated = False

    def pass_gate(self) -> None:
        """Check it at the test sizes, unless that has been done."""
        if not self._gated and (skipped := pass_gate(self.runner, self.domain)):
            self._notes.append(f"It is slow, so {counted(skipped, 'test size')} went untried.")
        self._gated = True

    def find_size(self, pace: Pace, peers: Sequence[Kernel] = ()) -> Trial:
        """Check it, then grow the sizes that `--size` left free, as far as its peers fit too."""
        wanted = self.kernel.problem.sizes | self._pins
        base = self.domain.nearest(wanted, fixed=self._pins)
        if self._pins:
            self._refuse_pins([self.kernel, *peers], base or wanted)
        self.pass_gate()
        base = base or wanted
        most_s = math.inf if self._pins else _TEDIOUS_RUN_S
        trial = climb(self.runner, sizes_up_to(self.kernel, base), most_s)
        if trial.sizes == base:
            ahead = larger_sizes([self.kernel, *peers], base, self._pins, pace)
            trial = climb(self.runner, ahead, pace.run_s)
            is_own = not self.kernel.problem.built_in
            if is_own and held_back_by_reference(self.runner, trial, self._pins, pace):
                self._notes.append(_NEEDS_REPEATS)
            return trial
        if self._pins.items() - trial.sizes.items():
            raise self._too_slow(base, trial)
        self._notes.append(f"It is too slow or too large for the usual {describe_sizes(base)}.")
        return trial

    def find_size_briefly(self, pace: Pace) -> Trial:
        """Check it only on the way up. For shipped kernels, which pass the whole gate in tests."""
        base = self.kernel.problem.sizes | self._pins
        self.runner.compile(base)
        ahead = larger_sizes([self.kernel], base, self._pins, pace)
        check(self.runner, base)
        return climb(self.runner, ahead, pace.run_s)

    def check_at(self, sizes: Sizes) -> Trial:
        """Check it at the test sizes, and then at those that another kernel set."""
        if obstacle := self.kernel.obstacle(sizes):
            raise UntimedError(Failure(message=obstacle, sizes=sizes))
        self.pass_gate()
        trial = climb(self.runner, sizes_up_to(self.kernel, sizes))
        if trial.sizes != sizes:
            raise self._too_slow(sizes, trial)
        return trial

    def time(self, checked: Trial, pace: Pace) -> Timed:
        """Time it at the size of a run that it passed."""
        runner = self.runner
        timing = repeats = time_repeats(runner, checked, pace.effort)
        if not self.kernel.manifest.shipped:  # A rung keeps nothing between runs.
            check_after_timing(runner, checked.sizes)
            timing = time_of_real_work(runner, checked, repeats)
        runner.child.call(calls.release)
        if timing is not repeats:
            ratio = format_quantity(timing.time_s / repeats.time_s, "x")
            self._notes.append(
                f"This is its time on new data, {ratio} that of a repeat on the same data. "
                "A repeat gains from a warm cache, or from results that the kernel keeps."
            )
        return Timed(self.kernel, checked.sizes, timing, self.result())

    def result(self, error: RejectedError | None = None) -> KernelResult:
        """Its result with no timing: right as far as it was checked, or else rejected."""
        failure, mismatch = error.failure if error else None, self.runner.type_mismatch
        ran_wrongly = failure and (failure.buffer or (failure.sizes and failure.cause))
        if failure and mismatch and ran_wrongly and self._sizes_checked() <= _LUCKY_SIZES:
            failure = replace(failure, cause=mismatch)
        return KernelResult(
            name=self.kernel.name,
            device=self.kernel.device.name,
            correct=not error or (isinstance(error, UntimedError) and bool(self.runner.passed)),
            failure=failure,
            requires=self.kernel.manifest.table.requires,
            sizes_checked=self._sizes_checked(),
            notes=() if error else tuple(self._notes),
        )

    def _sizes_checked(self) -> int:
        return len({tuple(trial.sizes.values()) for trial in self.runner.passed})

    def _refuse_pins(self, kernels: list[Kernel], sizes: Sizes) -> None:
        obstacles = [kernel.obstacle(sizes) for kernel in kernels]
        if all(obstacles):
            raise UsageError(f"{obstacles[0]} Choose another --size.")
        if obstacles[0]:
            raise UntimedError(Failure(message=obstacles[0], sizes=sizes))

    def _too_slow(self, wanted: Sizes, reached: Trial) -> UntimedError:
        slowest = "its reference" if reached.reference_s > reached.run_s else "it"
        took = format_quantity(max(reached.reference_s, reached.run_s), "s")
        return UntimedError(
            Failure(
                message=f"It is too slow to run safely at {describe_sizes(wanted)}: {slowest} "
                f"took {took} at {describe_sizes(reached.sizes)}. Try a smaller --size.",
                sizes=wanted,
            )
        )


def time_kernel(
    child: Child,
    device: DeviceInfo,
    manifest: Manifest,
    pins: Sizes,
    pace: Pace,
    find_limit: Callable[[], Sizes | None] | None = None,
) -> TimedOrFailed:
    """Check one kernel, and time it at the size that suits it.

    `find_limit` gives sizes at which to stop growing. It is called only for a right kernel.
    """
    candidate = Candidate(child, manifest, device, pins)
    try:
        if find_limit:
            candidate.pass_gate()
            if limit := find_limit():
                enough_bytes = candidate.kernel.problem.working_set_bytes(limit)
                pace = replace(pace, working_set_bytes=enough_bytes)
        return candidate.time(candidate.find_size(pace), pace)
    except RejectedError as error:
        return candidate.result(error)

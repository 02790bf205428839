"""Runs one kernel in the child process, and foresees how long it would take at other sizes."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from drillroof.bench.child import Child, ChildHungError
from drillroof.bench.messages import (
    BuildError,
    ChildError,
    DeviceError,
    Effort,
    Leftover,
    Mismatch,
    Timing,
    Trial,
)
from drillroof.bench.worker import calls
from drillroof.errors import DrillroofError
from drillroof.kernels.kernel import Kernel
from drillroof.kernels.manifest import Manifest
from drillroof.kernels.problem import Recipe, Sizes
from drillroof.roofs.device_info import DeviceInfo
from drillroof.roofs.kernel_result import Failure, describe_sizes
from drillroof.waves.results import Inspection

# No run is started that might take over LONGEST_RUN_S, so one that outlasts this has hung.
HANG_S = 20.0
# Desktop drivers reset a GPU after two seconds.
LONGEST_RUN_S = {"gpu": 1.5, "cpu": 8.0}
LONGEST_REFERENCE_S = 4.0
_LONG_RUN_S = 0.05
_USUAL = Recipe()
_PATIENT_S = 90.0
_LOG_LINES = 30

_ENDLESS = (
    "an endless loop, or a barrier that only some of a group's work-items reach. "
    "Check each loop's exit at this size."
)
_CRASH = "a read or write far outside a buffer, or a local or private array that is too large."
_GPU_FAULT = "a read or write far outside a buffer, or an endless loop that the driver stopped."
_REFUSALS = {
    "INVALID_WORK_": (
        "`local` is too large for this kernel, or differs from its reqd_work_group_size. On AMD, a "
        "group of over 256 needs `__attribute__((reqd_work_group_size(X, Y, Z)))` on the kernel."
    ),
    "OUT_OF_RESOURCES": f"too many registers or too much local memory for `local`; {_GPU_FAULT}",
    "ILLEGAL_ADDRESS": _GPU_FAULT,
    "IllegalAddress": _GPU_FAULT,
    "INVALID_COMMAND_QUEUE": _GPU_FAULT,
    "-9999": _GPU_FAULT,  # NVIDIA's code for an illegal address
    "ALLOCATION_FAILURE": "other programs hold the device's memory. Try a smaller --size.",
}


class RejectedError(Exception):
    """The gate's refusal to time a kernel. It is a result to report, not an error."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Runner:
    """One kernel's runs in the child process, and the history of those that passed."""

    def __init__(self, child: Child, manifest: Manifest, device: DeviceInfo) -> None:
        problem = child.call(calls.describe_problem, manifest.problem_file, HANG_S)
        self.kernel = Kernel(manifest, problem, device)
        self.passed: list[Trial] = []
        self.type_mismatch = ""
        self.child, self._compile_s = child, 0.0

    def compile(self, sizes: Sizes) -> None:
        """Build the source, or reject it with the compiler's message."""
        text, started_s = f"Compiling {self.kernel.name}", time.monotonic()
        try:
            self.type_mismatch = self.child.call(
                calls.compile_source, self.kernel.plan(sizes), text
            )
        except (BuildError, ChildError) as error:
            log = "\n".join(str(error).splitlines()[:_LOG_LINES])
            message = f"{self.kernel.manifest.source_path} does not compile:\n{log}"
            raise RejectedError(Failure(message=message)) from None
        except DeviceError as error:
            raise RejectedError(Failure(message=str(error))) from None
        self._compile_s = max(self._compile_s, time.monotonic() - started_s)

    def attempt(self, sizes: Sizes, recipe: Recipe = _USUAL, leftover: Leftover = None) -> Trial:
        """One checked run. A hang, a crash or a driver's refusal rejects the kernel."""
        made = replace(recipe, values=recipe.values or self.kernel.problem.usual_values(sizes))
        plan = self.kernel.plan(sizes)
        where = f"{self.kernel.name} at {describe_sizes(sizes)}"
        self.child.call(
            calls.prepare_case, plan, made, f"Running the reference for {where}", HANG_S
        )
        with _rejecting(sizes):
            trial = self.child.call(
                calls.run_once, plan, made, leftover, f"Checking {where}", self._deadline_s()
            )
        if not trial.mismatch:
            self.passed.append(trial)
        return trial

    def _deadline_s(self) -> float:
        """PoCL ends its compiling at a first launch, and takes some ten times as long there."""
        if self.kernel.manifest.shipped:  # It is known to end.
            return _PATIENT_S
        return HANG_S if self.passed else min(HANG_S * (1 + self._compile_s), _PATIENT_S)

    def time(self, checked: Trial, effort: Effort) -> Timing | Mismatch:
        """Time it at a size that it has passed. The last run is checked too, where it can be."""
        problem, sizes = self.kernel.problem, checked.sizes
        if checked.run_s > _LONG_RUN_S:  # Its check has warmed the device up.
            effort = replace(effort, warm_up_s=0, least_samples=min(effort.least_samples, 3))
        accumulates = set(problem.inputs) & set(problem.outputs)
        check = not accumulates and problem.is_checkable_on_floats(sizes)
        text = f"Timing {self.kernel.name} at {describe_sizes(sizes)}"
        deadline_s = HANG_S + 20 * checked.run_s + 2 * checked.reference_s
        with _rejecting(sizes):
            return self.child.call(
                calls.time_plan, self.kernel.plan(sizes), effort, check, text, deadline_s
            )

    def count(self, sizes: Sizes) -> tuple[Inspection, Mismatch | None]:
        """Count one run lane by lane, and check it. Its device must be the lanes backend's."""
        text = f"Counting {self.kernel.name} at {describe_sizes(sizes)}"
        with _rejecting(sizes):
            try:
                return self.child.call(calls.count_plan, self.kernel.plan(sizes), text, _PATIENT_S)
            except ChildHungError as error:  # The engine finds an endless loop for itself.
                raise DrillroofError(f"{error} Give a smaller --size.") from None

    @property
    def spent_s(self) -> float:
        """The time that its right runs and their references have taken."""
        return sum(trial.run_s + trial.reference_s for trial in self.passed)

    def likely_s(self, sizes: Sizes) -> float:
        """The last run's time, scaled by the work."""
        last = self.passed[-1]
        return last.run_s * self._growth(last.sizes, sizes)

    def is_safe(self, sizes: Sizes) -> bool:
        """Whether an earlier run shows that this one is short, even if quadratic in a size."""
        return any(self._vouches(trial, sizes) for trial in reversed(self.passed))

    def _vouches(self, trial: Trial, sizes: Sizes) -> bool:
        steepest = max(1, *(size / trial.sizes[name] for name, size in sizes.items()))
        worst_s = trial.run_s * self._growth(trial.sizes, sizes) * steepest
        is_short = worst_s <= LONGEST_RUN_S[self.kernel.device.kind]
        return is_short and self.reference_is_quick(trial, sizes)

    def reference_is_quick(self, trial: Trial, sizes: Sizes) -> bool:
        """Whether this trial shows that the reference would not take long at these sizes."""
        period = self.kernel.problem.one_period
        growth = self._growth(period(trial.sizes), period(sizes))
        return trial.reference_s * growth <= LONGEST_REFERENCE_S

    def _growth(self, before: Sizes, after: Sizes) -> float:
        """A size that shrinks is not trusted to save time: its work may have been parallel."""
        flops = self.kernel.problem.flops.value
        by_size = math.prod(max(1, size / before[name]) for name, size in after.items())
        return max(by_size, flops(after) / max(1, flops(before)))


@contextmanager
def _rejecting(sizes: Sizes) -> Iterator[None]:
    try:
        yield
    except ChildHungError as error:
        raise RejectedError(Failure(message=str(error), sizes=sizes, cause=_ENDLESS)) from None
    except ChildError as error:
        raise RejectedError(Failure(message=str(error), sizes=sizes, cause=_CRASH)) from None
    except DeviceError as error:
        cause = next((cause for code, cause in _REFUSALS.items() if code in str(error)), "")
        raise RejectedError(Failure(message=str(error), sizes=sizes, cause=cause)) from None

"""The gate's checks: many small sizes before a kernel is timed, and a few more at the timed one."""

import itertools
import math
import time
from collections.abc import Iterator

from drillroof.bench.gate.causes import described, failure_of, values_in_words
from drillroof.bench.gate.domain import SizeDomain
from drillroof.bench.gate.runner import RejectedError, Runner
from drillroof.bench.messages import Effort, Mismatch, Timing, Trial
from drillroof.kernels.kernel import Kernel
from drillroof.kernels.problem import INTEGERS, RANDOM, Recipe, Sizes
from drillroof.roofs.kernel_result import Failure

LEAST_SIZES = 5
# Every size is tried until this is spent. As much again is then spread over those that are left.
PATIENCE_S = 3.0
_AWKWARD_GROWING_LENGTH = 300
_MOST_SIGNED_TOGETHER = 3
# fmax, fmin and comparisons pass over a NaN, so NaNs alone do not show every read of old data.
_LEFTOVERS = (1e30, -1e30)
_STALE = (
    "it reads an output or scratch buffer before writing it, as in a running maximum. "
    "Set it in a launch of its own."
)
_KEPT = (
    "it is right on fresh buffers, and wrong when it runs again on other inputs. It uses what the "
    "last run left in an output, in scratch or in a variable of the program, or it has a race."
)
_RACE = (
    "it was right once, and wrong when repeated. Look for a race, such as a missing barrier, "
    "or for a buffer that one run leaves for the next."
)
_RACE_OR_ROUNDING = (
    "it is exact on small integers, so it loses precision in long sums, as from half. "
    "Or it has a race, such as a missing barrier."
)
# A lone run starts cold, so it may take this much longer than a repeat and still be the same work.
_COLD_FACTOR = 1.25
_COLD_START_S = {"gpu": 60e-6, "cpu": 150e-6}
_FRESH_RUNS = (3, 12)
_FRESH_RUNS_S = 2.0


def check(runner: Runner, sizes: Sizes, recipe: Recipe | None = None) -> Trial:
    """One run that must be right."""
    trial = runner.attempt(sizes, recipe or Recipe())
    if trial.mismatch:
        raise RejectedError(failure_of(runner, trial))
    return trial


def pass_gate(runner: Runner, domain: SizeDomain) -> int:
    """Raise RejectedError unless it is right. Returns how many sizes it was too slow to try."""
    wanted = domain.test_sizes()
    if len(wanted) < LEAST_SIZES:
        raise RejectedError(_too_few(runner.kernel, len(wanted)))
    runner.compile(wanted[0])
    tried: list[Sizes] = []
    for done, sizes in enumerate(wanted):
        in_time = runner.spent_s < PATIENCE_S * (1 + done / len(wanted))
        if len(tried) < LEAST_SIZES or (in_time and runner.is_safe(sizes)):
            check(runner, sizes)
            tried.append(sizes)
    problem = runner.kernel.problem
    few = _awkward_sizes(tried, problem.grow)
    for sizes, values in itertools.product(few, problem.awkward):
        check(runner, sizes, Recipe(values))
    middling = tried[len(tried) // 2]
    for negative in _signs(problem.signed):
        check(runner, middling, Recipe(negative=negative))
    for leftover in _LEFTOVERS:
        _check_over(runner, few[-1], leftover)
    return len(wanted) - len(tried)


def time_repeats(runner: Runner, checked: Trial, effort: Effort) -> Timing:
    """Time it back to back, at the size of a run that it passed."""
    outcome = runner.time(checked, effort)
    if isinstance(outcome, Mismatch):
        cause = _RACE_OR_ROUNDING if checked.recipe.values == INTEGERS else _RACE
        raise RejectedError(described(checked.sizes, RANDOM, outcome, cause))
    return outcome


def check_after_timing(runner: Runner, sizes: Sizes) -> None:
    """Run it on other inputs, awkward ones included, over whatever the timed runs left behind."""
    problem = runner.kernel.problem
    recipes = [Recipe(values, seed=1) for values in problem.awkward]
    if problem.signed or not recipes:
        recipes.insert(0, Recipe(seed=1, negative=problem.signed))
    for recipe in recipes:
        trial = runner.attempt(sizes, recipe, "kept")
        if trial.mismatch:
            check(runner, sizes, recipe)
            raise RejectedError(
                described(sizes, values_in_words(trial.recipe), trial.mismatch, _KEPT)
            )


def time_of_real_work(runner: Runner, checked: Trial, repeats: Timing) -> Timing:
    """The timing of the repeats, if a checked run on new data is as quick. Else that of such runs.

    A repeat finds the last run's inputs and results in place, so it could skip work unseen.
    """
    on_device = repeats.clock == "device"
    cold_s = _COLD_START_S[runner.kernel.device.kind if on_device else "cpu"]
    limit_s = _COLD_FACTOR * repeats.time_s + cold_s * len(runner.kernel.manifest.table.launch)
    (least, most), stop_s = _FRESH_RUNS, time.monotonic() + _FRESH_RUNS_S
    trial, times_s = checked, []
    for seed in itertools.count(2):
        times_s.append(trial.device_s if on_device else trial.wall_s)
        if 0 < times_s[-1] <= limit_s:
            return repeats
        if len(times_s) > most or (len(times_s) > least and time.monotonic() > stop_s):
            break
        trial = check(runner, checked.sizes, Recipe(seed=seed))
    return Timing.of(times_s[1:], repeats.clock)


def _signs(signed: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Each choice of scalars to make negative. Of many, each alone and then all."""
    few = len(signed) <= _MOST_SIGNED_TOGETHER
    for count in range(1, len(signed) + 1) if few else (1, len(signed)):
        yield from itertools.combinations(signed, count)


def _check_over(runner: Runner, sizes: Sizes, leftover: float) -> None:
    if mismatch := runner.attempt(sizes, leftover=leftover).mismatch:
        values = f"outputs and scratch that start as {leftover:g}"
        raise RejectedError(described(sizes, values, mismatch, _STALE))


def _too_few(kernel: Kernel, count: int) -> Failure:
    conditions = " and ".join(f"`{each.text}`" for each in kernel.conditions)
    too_large = kernel.too_large(dict.fromkeys(kernel.problem.sizes, LEAST_SIZES))
    if too_large or not conditions:
        return Failure(
            message=f"It does not fit the device even at small sizes. {too_large}".strip(),
            cause="a buffer's formula is too large. It counts elements of 4 bytes.",
        )
    return Failure(
        message=f"Test sizes that satisfy {conditions}: {count}. A check needs {LEAST_SIZES}.",
        cause="`requires` is too narrow. Handle more sizes, such as any multiple.",
    )


def _awkward_sizes(tried: list[Sizes], growing: Sizes) -> list[Sizes]:
    """A middling shape, and for each size, one in which that size is longer than a group."""

    def longest(name: str) -> Sizes:
        # A growing size meets awkward values at length when it is timed.
        limit = _AWKWARD_GROWING_LENGTH if name in growing else math.inf
        return max(tried, key=lambda sizes: sizes[name] if sizes[name] <= limit else 0)

    chosen = [tried[len(tried) // 2], *map(longest, tried[0])]
    return [sizes for sizes in tried if sizes in chosen]

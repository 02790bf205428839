"""Turns a wrong run into a failure: the smallest size that shows it, and its likely cause.

A cause is given only where more runs bear it out. No guess is better than a wrong one.
"""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from drillroof.bench.gate.domain import is_small
from drillroof.bench.gate.runner import RejectedError, Runner
from drillroof.bench.messages import Mismatch, Trial
from drillroof.kernels.problem import RANDOM, Recipe, Sizes
from drillroof.roofs.kernel_result import Failure, describe_sizes
from drillroof.text import counted

SHRINK_S = 3.0
# A few elements can be right or wrong by luck, so a guess is tried on up to this many draws.
_DRAWS = 12
_ENOUGH_ELEMENTS = 256
_BY_HAND = 4
_SMALL_ENOUGH = "the arithmetic or the indexing. This size is small enough to work by hand."
_ROUND_SIZE = 256
_ROUNDING_SHARE = 0.01


def failure_of(runner: Runner, trial: Trial) -> Failure:
    """Explain a trial that went wrong, with the help of a few more runs."""
    if trial.recipe.is_awkward or trial.recipe.negative:
        plain = runner.attempt(trial.sizes, Recipe(seed=trial.recipe.seed))
        trial = plain if plain.mismatch else trial
    trial = _shrunk(runner, trial)
    assert trial.mismatch
    cause = _cause(runner, trial, trial.mismatch)
    return described(trial.sizes, values_in_words(trial.recipe), trial.mismatch, cause)


def values_in_words(recipe: Recipe) -> str:
    """`random values`, `random values and a negative alpha`."""
    negative = f" and a negative {' and '.join(recipe.negative)}" if recipe.negative else ""
    return recipe.values + negative


def described(sizes: Sizes, values: str, mismatch: Mismatch, cause: str) -> Failure:
    """A fault in words."""
    element = f"{mismatch.buffer}[{', '.join(map(str, mismatch.index))}]"
    expected = "" if mismatch.expected is None else _number(mismatch.expected)
    actual = _number(mismatch.actual)
    how_many = f"{mismatch.wrong:,} of {counted(mismatch.elements, 'element')}"
    what = {
        "outside": f"it wrote {element}, and {mismatch.buffer} has "
        f"{counted(mismatch.elements, 'element')}.",
        "input": f"it changed the input {element} from {expected} to {actual}.",
        "unwritten": f"{element} was never written; expected {expected}. Wrong: {how_many}.",
        "wrong": f"{element} is {actual}; expected {expected}. Wrong: {how_many}.",
    }[mismatch.kind]
    return Failure(
        message=f"At {describe_sizes(sizes)}, with {values}, {what}",
        sizes=sizes,
        cause=cause,
        buffer=mismatch.buffer,
        index=mismatch.index,
        expected=mismatch.expected if math.isfinite(mismatch.expected or 0) else None,
        actual=mismatch.actual if math.isfinite(mismatch.actual) else None,
    )


def _number(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:.8g}"


def _shrunk(runner: Runner, failed: Trial) -> Trial:
    """Bisect each size in turn. Whatever comes back did fail, and in the same way."""
    assert failed.mismatch
    kind = failed.mismatch.kind
    recipe = failed.recipe if failed.recipe.is_awkward else replace(failed.recipe, values="")
    stop_s = time.monotonic() + SHRINK_S
    # A kernel that is already known to be wrong may well crash on the way.
    with suppress(RejectedError):
        for name in failed.sizes:
            passing = 0
            while failed.sizes[name] - passing > 1 and time.monotonic() < stop_s:
                sizes = failed.sizes | {name: (passing + failed.sizes[name]) // 2}
                trial = runner.attempt(sizes, recipe) if runner.kernel.can_run(sizes) else None
                if trial and trial.mismatch and trial.mismatch.kind == kind:
                    failed = trial
                else:
                    passing = sizes[name]
    return failed


def _cause(runner: Runner, trial: Trial, mismatch: Mismatch) -> str:
    if mismatch.kind == "outside" and mismatch.index[0] < 0:
        return "an index that goes below zero."
    if mismatch.kind == "input":
        return f"{mismatch.buffer} is used as working space, or two buffers are swapped in `args`."
    if trial.recipe.is_awkward or trial.recipe.negative:
        return _cause_in_values(runner, trial, mismatch)
    again = [each.mismatch if each else None for each in _redrawn(runner, trial.sizes, _DRAWS)]
    wrong = [mismatch, *filter(None, again)]
    if trial.recipe.values == RANDOM and len(wrong) > 1 and all(map(_is_close, wrong)):
        return (
            "lost precision, as from half, a fast-math option or a rough constant, "
            "or one small term that is missing."
        )
    # A fault that comes and goes with the values lies neither in the sizes nor in the indexing.
    if not all(each and each.index == mismatch.index for each in again):
        return ""
    if mismatch.kind != "outside" and _passes(runner, trial.sizes, leftover=0):
        return (
            "it reads an output or scratch buffer before writing it, since it is right when they "
            "start as zero. Zero them in a launch of its own."
        )
    return _cause_in_sizes(runner, trial.sizes, mismatch) or _cause_at_any_size(wrong)


def _cause_in_values(runner: Runner, trial: Trial, mismatch: Mismatch) -> str:
    if not _passes(runner, trial.sizes):
        return ""
    if trial.recipe.negative:
        return f"it takes {' and '.join(trial.recipe.negative)} to be positive."
    if mismatch.kind == "wrong" and not math.isfinite(mismatch.actual):
        overflow = "it is right for ordinary values, so a step overflows or has no defined result."
        return runner.kernel.problem.not_finite or overflow
    return "it is right for ordinary values, so follow these through each step."


def _cause_in_sizes(runner: Runner, sizes: Sizes, mismatch: Mismatch) -> str:
    kernel, problem = runner.kernel, runner.kernel.problem
    equal = dict.fromkeys(sizes, max(sizes.values()))
    if equal != sizes and is_small(kernel, equal) and _passes(runner, equal):
        return (
            f"swapped dimensions, since it is right when {' = '.join(sizes)}. Check each row "
            "length, and the order of `args` and `global`."
        )
    if mismatch.kind == "outside":
        return "a missing bounds check: `global` is rounded up to a multiple of `local`."
    if math.isnan(mismatch.actual) and mismatch.kind == "wrong":
        return (
            "it reads outside a buffer, where there are NaNs, or a step such as 0/0 has no "
            "defined result."
        )
    rounded = {name: -(-size // _ROUND_SIZE) * _ROUND_SIZE for name, size in sizes.items()}
    if rounded != sizes and is_small(kernel, rounded) and _passes(runner, rounded):
        return (
            f"a dropped tail, since it is right at {describe_sizes(rounded)}. Handle what is left "
            "after the last whole vector or tile, or narrow the sizes with `requires`."
        )
    period = problem.one_period(sizes)
    if not problem.built_in and period != sizes and _passes(runner, period):
        return (
            "it is right within one period of REPEATS. Either the kernel fails when large, or "
            "the outputs do not repeat with the inputs; remove REPEATS to tell."
        )
    passed = (each.sizes for each in runner.passed if each.sizes != sizes)
    smaller = [each for each in passed if all(each[name] <= sizes[name] for name in sizes)]
    if smaller and _passes(runner, max(smaller, key=lambda each: math.prod(each.values()))):
        # Every index is zero at a size of one, so that proves nothing about the indexing.
        if max(sizes.values()) <= _BY_HAND:
            return _SMALL_ENOUGH
        return (
            "it is right at smaller sizes. Look for a fixed grid, loop bound or local array, "
            "a missing barrier, or an index that overflows."
        )
    return ""


def _cause_at_any_size(wrong: list[Mismatch]) -> str:
    if all(each.kind == "unwritten" and each.wrong == each.elements for each in wrong):
        return f"it never stores to {wrong[0].buffer}. Check `args`, `global` and any early return."
    if all(each.actual == 0 for each in wrong):
        return "it stores zero: the result is never added up, or the wrong variable is stored."
    return _SMALL_ENOUGH if wrong[0].elements <= _BY_HAND**2 else ""


def _is_close(mismatch: Mismatch) -> bool:
    expected = mismatch.expected or 0
    is_near = abs(mismatch.actual - expected) < _ROUNDING_SHARE * abs(expected)
    return mismatch.kind == "wrong" and isinstance(expected, float) and is_near


def _passes(runner: Runner, sizes: Sizes, leftover: float | None = None) -> bool:
    """Whether it is right at these sizes, on enough elements that luck cannot explain it."""
    problem = runner.kernel.problem
    elements = sum(math.prod(problem.shape(name, sizes)) for name in problem.outputs)
    draws = min(_DRAWS, math.ceil(_ENOUGH_ELEMENTS / elements))
    if not runner.kernel.can_run(sizes):
        return False
    return all(each and not each.mismatch for each in _redrawn(runner, sizes, draws, leftover))


def _redrawn(
    runner: Runner, sizes: Sizes, draws: int, leftover: float | None = None
) -> Iterator[Trial | None]:
    """Runs on other random values, and fewer of them if they are large. None for a crash."""
    for seed in range(1, 1 + (draws if is_small(runner.kernel, sizes) else min(draws, 2))):
        try:
            yield runner.attempt(sizes, Recipe(seed=seed), leftover)
        except RejectedError:
            yield None
            return

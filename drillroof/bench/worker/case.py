"""Makes the inputs of one check, the reference's answer to them, and the error to allow.

Along a size that the problem `REPEATS`, only one period is made. The device tiles it and checks
every element, so a gigabyte costs the host no more than a megabyte does.
"""

import math
import time
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drillroof.bench.worker.numbers import as_held, largest_of, typical_magnitudes, widened
from drillroof.bench.worker.problem_module import ProblemModule, blamed_on, load_module
from drillroof.errors import DrillroofError
from drillroof.kernels.elements import ElementType
from drillroof.kernels.problem import INTEGERS, Problem, ProblemFile, Recipe, Sizes
from drillroof.roofs.kernel_result import describe_sizes

_Arrays = dict[str, NDArray[Any]]

# No zeros, so that every lost term changes a sum.
_SMALL_INTEGERS = np.array([-4, -3, -2, -1, 1, 2, 3, 4], np.float32)
# By width: bytes take every value, and the others leave room for sums and products.
_LARGEST_DRAWN = {1: 255, 2: 100, 4: 1000, 8: 2**40}
# A tolerance is taken to allow for the rounding of this many awkward values in a row.
_AWKWARD_TERMS = 5000


@dataclass(frozen=True)
class Case:
    """The data of one check: a period of each input and expected output, and the error allowed."""

    scalars: dict[str, float]
    inputs: _Arrays
    expected: _Arrays
    allowed: _Arrays
    took_s: float  # to make, which foretells what a larger one would take

    @cached_property
    def size_bytes(self) -> int:
        groups = self.inputs, self.expected, self.allowed
        return sum(array.nbytes for arrays in groups for array in arrays.values())


# The latest cases, since each rung of a ladder and each save of a kernel meets the same ones.
_kept: dict[object, Case] = {}
_KEPT_BYTES = 2**26


def make_case(file: ProblemFile, sizes: Sizes, recipe: Recipe) -> Case:
    """The same sizes and recipe always give the same case, so a failure can be repeated."""
    key = file, tuple(sizes.items()), recipe
    if key not in _kept:
        _kept[key] = _make_case(load_module(file), sizes, recipe)
        while len(_kept) > 1 and sum(case.size_bytes for case in _kept.values()) > _KEPT_BYTES:
            del _kept[next(iter(_kept))]
    return _kept[key]


def _make_case(module: ProblemModule, sizes: Sizes, recipe: Recipe) -> Case:
    started_s = time.perf_counter()
    problem = module.problem
    values = recipe.values or problem.usual_values(sizes)
    period = problem.one_period(sizes, recipe.seed)
    rng = np.random.default_rng([*sizes.values(), zlib.crc32(values.encode()) + recipe.seed])
    scalars = {name: _scalar(rng, problem, name, recipe) for name in problem.scalars}
    inputs = _inputs(module, rng, period, values, scalars)
    answer = _whole_answer(module, sizes, period, inputs, scalars)
    # Sums of integers are exact in any order, unless the problem goes on to scale them.
    exact = values == INTEGERS and not module.make_inputs
    exact = exact and all((each == each.round()).all() for each in answer.values())
    scales: _Arrays = {}
    if module.error_scale and not exact:
        scales = _evaluate(module, module.error_scale, period, {**answer, **inputs}, scalars)
    expected, allowed = {}, {}
    for name, array in answer.items():
        element = problem.types[name]
        _check_range(problem, name, array, sizes)
        if not element.is_float:
            expected[name] = array.astype(element.stored_as)
            allowed[name] = np.zeros_like(expected[name])
            continue
        tolerance = element.tolerance if problem.tolerance is None else problem.tolerance
        if exact and element.size_bytes >= 4:
            scale = np.zeros_like(array)
        elif name in scales:
            scale = abs(scales[name])
        else:
            scale = abs(array) + typical_magnitudes(array, inputs.values(), _is_list(problem, name))
        if recipe.is_awkward:
            tolerance *= max(1, _longest_sum(problem, sizes) / _AWKWARD_TERMS)
        # An infinite output must be met exactly.
        scale = np.where(np.isinf(array), 0, scale)
        if not np.isfinite(scale).all():
            raise _error(
                problem, sizes, f"error_scale gave {name} a value that is not finite. Mend it."
            )
        held = np.float64 if element.size_bytes == 8 else np.float32
        expected[name], allowed[name] = array.astype(held), (tolerance * scale).astype(held)
    return Case(scalars, inputs, expected, allowed, time.perf_counter() - started_s)


def _scalar(rng: np.random.Generator, problem: Problem, name: str, recipe: Recipe) -> float:
    (low, high), element = sorted(problem.scalars[name]), problem.types[name]
    if name in recipe.negative:
        low, high = (low, 0) if low < 0 < high else (-high, -low)
    if element.is_float:
        return float(as_held(np.array([low + (high - low) * rng.random()]), element)[0])
    limits = np.iinfo(element.stored_as)
    if low % 1 or high % 1 or low < limits.min or high > limits.max:
        raise DrillroofError(
            f"{problem.file.path}: {name} does not fit {element.name}. Mend SCALARS."
        )
    return int(low) + int(rng.integers(int(high - low), endpoint=True, dtype=np.uint64))


def _inputs(
    module: ProblemModule,
    rng: np.random.Generator,
    period: Sizes,
    values: str,
    scalars: dict[str, float],
) -> _Arrays:
    """Random values, then the problem's own in their place, then any awkward change."""
    problem = module.problem
    types = problem.types
    inputs = {k: _draw(rng, problem.shape(k, period), types[k], values) for k in problem.inputs}
    if module.make_inputs:
        made = module.call(module.make_inputs, {"rng": rng, **period, **scalars, **inputs})
        if not isinstance(made, dict) or made.keys() - inputs.keys():
            keys = ", ".join(inputs)
            raise _error(problem, period, f"make_inputs must return a dict with some of {keys}.")
        for name, array in _shaped(problem, "make_inputs", made, period).items():
            _check_range(problem, name, array, period, "make_inputs")
            inputs[name] = as_held(array, types[name]).copy()
    if values in module.awkward:
        module.call(module.awkward[values], {"rng": rng, **period, **inputs})
    return {name: as_held(array, types[name]) for name, array in inputs.items()}


def _draw(
    rng: np.random.Generator, shape: tuple[int, ...], element: ElementType, values: str
) -> NDArray[Any]:
    if not element.is_float:
        limits, most = np.iinfo(element.stored_as), _LARGEST_DRAWN[element.size_bytes]
        low, high = max(limits.min, -most), min(limits.max, most)
        return rng.integers(low, high, shape, limits.dtype, endpoint=True)
    if values == INTEGERS:
        drawn = _SMALL_INTEGERS[rng.integers(len(_SMALL_INTEGERS), size=shape, dtype=np.uint8)]
        return as_held(drawn, element)
    # Drawn as doubles, so that small values have full mantissas too.
    return as_held(rng.uniform(-1, 1, shape), element)


def _whole_answer(
    module: ProblemModule, sizes: Sizes, period: Sizes, inputs: _Arrays, scalars: dict[str, float]
) -> _Arrays:
    """A sum along a repeating size is so many whole periods and the start of one more."""
    problem = module.problem
    answer = _evaluate(module, module.reference, period, inputs, scalars)
    summed = problem.sums_over
    if not summed or period[summed] == sizes[summed]:
        return answer
    periods, rest = divmod(sizes[summed] - 1, period[summed])
    start = period | {summed: rest + 1}
    cut = {k: v[tuple(map(slice, problem.shape(k, start)))] for k, v in inputs.items()}
    last = _evaluate(module, module.reference, start, cut, scalars)
    # What an in-out buffer starts with is added once, and not once a period.
    if answer.keys() & inputs.keys():
        zeroed = {k: np.zeros_like(v) if k in answer else v for k, v in inputs.items()}
        answer = _evaluate(module, module.reference, period, zeroed, scalars)
    return {name: periods * answer[name] + last[name] for name in answer}


def _evaluate(
    module: ProblemModule,
    function: Callable[..., object],
    sizes: Sizes,
    arrays: _Arrays,
    scalars: dict[str, float],
) -> _Arrays:
    """Call `reference` or `error_scale`, and check that it gives each output in its shape."""
    problem = module.problem
    wide = {name: widened(each) for name, each in arrays.items()}
    returned = module.call(function, {**sizes, **scalars, **wide})
    who = "error_scale" if function is module.error_scale else "reference"
    needed = {k for k in problem.outputs if who == "reference" or problem.types[k].is_float}
    if not isinstance(returned, dict) or not needed <= returned.keys() <= set(problem.outputs):
        keys = ", ".join(problem.outputs)
        said = f"{who} did not return its outputs. Return a dict with the keys {keys}."
        raise _error(problem, sizes, said)
    return _shaped(problem, who, returned, sizes)


def _shaped(problem: Problem, who: str, returned: Mapping[str, Any], sizes: Sizes) -> _Arrays:
    arrays = {}
    for name, value in returned.items():
        with blamed_on(problem.file):
            is_whole = not problem.types[name].is_float and np.asarray(value).dtype.kind in "iu"
            array = widened(np.asarray(value)) if is_whole else np.asarray(value, np.float64)
        shape = problem.shape(name, sizes)
        if array.ndim and array.shape != shape:
            table = "INPUTS" if who == "make_inputs" else "OUTPUTS"
            said = f"{who} gave {name} the shape {array.shape}, and {table} says {shape}."
            raise _error(problem, sizes, f"{said} Make them agree.")
        arrays[name] = np.broadcast_to(array, shape)
    return arrays


def _check_range(
    problem: Problem, name: str, array: NDArray[Any], sizes: Sizes, who: str = "reference"
) -> None:
    element = problem.types[name]
    if element.is_float:
        fits = ((abs(array) <= largest_of(element)) | np.isinf(array)).all()
        fix = "Random floats lie between -1 and 1, so keep the problem defined there."
    else:
        limits = np.iinfo(element.stored_as)
        fits = (
            not (array % 1).any()
            and limits.min <= int(array.min()) <= int(array.max()) <= limits.max
        )
        fix = "Choose another type in TYPES, or wrap the value as the kernel does."
    if not fits:
        said = f"{who} gave {name} a NaN, or a value that {element.name} cannot hold. {fix}"
        raise _error(problem, sizes, said)


def _is_list(problem: Problem, output: str) -> bool:
    """Whether an output is a few separate results, such as a mean and a variance."""
    is_fixed = not any(axis.formula.names for axis in problem.shapes[output])
    return is_fixed and math.prod(problem.shape(output, {})) > 1


def _longest_sum(problem: Problem, sizes: Sizes) -> int:
    """The most terms whose rounding may gather in an output, past what its error scale allows."""
    if problem.built_in and problem.is_checkable_on_floats(sizes):
        return 1
    summed = [v for k, v in sizes.items() if k == problem.sums_over or k not in problem.repeats]
    return max(summed, default=1)


def _error(problem: Problem, sizes: Sizes, said: str) -> DrillroofError:
    return DrillroofError(f"{problem.file.path}: at {describe_sizes(sizes)}, {said}")

"""Marks a coding exercise: runs a kernel and the model solution lane by lane, and compares them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drillroof.bench.messages import STEADY
from drillroof.bench.worker.backend import Backend, Launch, compiled
from drillroof.bench.worker.timing import time_launches
from drillroof.errors import DrillroofError, UsageError
from drillroof.headers import with_headers
from drillroof.kernels.kernel import BuildOrder, Grid
from drillroof.waves.cards import FLAGSHIPS, RuledCard, flagship
from drillroof.waves.exercise import (
    MEASURES,
    Exercise,
    ExerciseLaunch,
    ExerciseReport,
    GoalMark,
    judged,
)
from drillroof.waves.lanes.engine import LaneKernel, LaneProgram, LoneThreadError
from drillroof.waves.results import Inspection, KernelFault, KernelParameter, SourceError
from drillroof.waves.verdict import FAULT_NAMES

# Of an output's largest value. It allows any order of adding, and sees one lost term.
_TOLERANCE, _LEAST_TOLERANCE = 2e-5, 1e-6
_LONG_SUM_TOLERANCE = 1e-3
_UNWRITTEN_BITS = 0x7FC0DEAD  # a NaN
# A loop is taken to be endless after this many trips, and two more for each element.
_LEAST_TRIPS = 2048
# One thread's trips cannot run side by side, so a large launch is stopped after this many. A small
# one runs on, to tell a slow loop from an endless one.
_MOST_LONE_TRIPS, _LARGE_ELEMENTS = 1024, 4096
_SHARED_BYTES = 16 * 1024  # for an `extern __shared__` array
_MOST_VALUES_SHOWN = 6
_IDLE_SHUFFLE = (
    " The shuffle on line {} reads a thread that has returned or taken another branch. If that "
    "value is used, give spare threads a harmless one and let them take part."
)
# A cause before what it leads to.
_FAULT_ORDER = ("out-of-bounds", "endless", "divergent-barrier", "race", "uninitialised")


class _IncorrectError(Exception):
    """The kernel is wrong. Each argument is a line, or None, with a message."""


def check(exercise: Exercise, text: str, path: Path, card: RuledCard) -> ExerciseReport:
    """Correctness at each size, smallest first, and then the goals."""
    stopped: list[GoalMark] = []
    try:
        own, model = _compiled(exercise, text, path, card)
        for launch in exercise.checked:
            _compare(own, model, launch, launch.words, stopped)
        if exercise.any_wave:
            other = flagship("nvidia" if card.rules.wave_lanes == 64 else "amd")
            pair = _compiled(exercise, text, path, other)
            for launch in exercise.checked:
                _compare(*pair, launch, f"{launch.words} and waves of {other.rules.wave_lanes}", [])
        found = _compare(own, model, exercise.counted, exercise.counted.words, stopped, count=True)
    except _IncorrectError as error:
        return exercise.failed(card.name, error.args)
    except SourceError as error:
        return exercise.failed(card.name, error.problems)
    except UsageError as error:
        return exercise.failed(card.name, [(None, str(error))])
    if len(stopped) > len(exercise.checked):  # no size shows it to be correct
        return exercise.failed(card.name, [(stopped[0].line, stopped[0].says)])
    waiting = (
        GoalMark(g.name, False, "It is judged once the work is shared.") for g in exercise.goals
    )
    marks = _goal_marks(exercise, found, own, model, card) if found else waiting
    return ExerciseReport(card.name, (), (*stopped[:1], *marks), found, len(stopped))


def time_on(backend: Backend, exercise: Exercise, text: str, path: Path) -> float:
    """A kernel's time on a device. It must first match the model solution there, at two sizes."""
    parameters = _model(exercise, flagship()).parameters

    def run(source: str, launch: ExerciseLaunch, values: list[Any]) -> tuple[Launch, list[Any]]:
        shared_bytes = _SHARED_BYTES * ("extern __shared__" in source)
        code = with_headers(path, (), source)[0]
        order = BuildOrder(path, source, code, (exercise.kernel,), shared_bytes=shared_bytes)
        given = [backend.upload(value) if value.ndim else value for value in values]
        grid, block = zip(*zip_longest(launch.grid, launch.block, fillvalue=1), strict=True)
        threads = tuple(a * b for a, b in zip(grid, block, strict=True))
        program = compiled(backend, order)
        bound = program.launch(exercise.kernel, given, Grid(threads, block, shared_bytes))
        backend.run([bound])
        outputs = {array.name for array in launch.arrays if array.is_output}
        return bound, [
            (parameter.name, backend.read(buffer, value.dtype).reshape(value.shape))
            for parameter, buffer, value in zip(parameters, given, values, strict=True)
            if parameter.name in outputs
        ]

    for launch, tolerance in (exercise.counted, _TOLERANCE), (exercise.timed, _LONG_SUM_TOLERANCE):
        values = arguments(launch, parameters)
        wanted = run(exercise.solution, launch, values)[1]
        bound, got = run(text, launch, values)
        for (name, own), (_, model) in zip(got, wanted, strict=True):
            if differs := _difference(name, own, model, tolerance):
                where = f"On {backend.info.name}, with {launch.words}"
                raise DrillroofError(f"{where}, {differs} A wrong kernel is not timed.")
    return time_launches(backend, [bound], STEADY).time_s


def arguments(launch: ExerciseLaunch, parameters: list[KernelParameter]) -> list[Any]:
    """A value for each of the model solution's parameters, the same every time."""
    arrays, numbers, values = {a.name: a for a in launch.arrays}, dict(launch.numbers), []
    generator = np.random.default_rng(sum(prod(a.shape) for a in launch.arrays))
    for name, dtype in ((each.name, each.dtype) for each in parameters):
        if array := arrays.get(name):
            drawn = generator.random(array.shape, "f4") * (array.high - array.low) + array.low
            value: Any = (drawn if "float" in dtype else np.floor(drawn)).astype(dtype)
            if array.unwritten:
                value.view("u4")[...] = _UNWRITTEN_BITS
        values.append(value if array else np.dtype(dtype).type(numbers[name]))
    return values


def _difference(
    name: str, got: NDArray[Any], wanted: NDArray[Any], tolerance: float = _TOLERANCE
) -> str:
    """How an output differs from the model solution's, or nothing."""
    wrong = got.view("u4") != wanted.view("u4")
    if wanted.dtype.kind == "f":
        limit = tolerance * np.abs(wanted[np.isfinite(wanted)]).max(initial=0) + _LEAST_TOLERANCE
        with np.errstate(all="ignore"):
            wrong &= ~(np.abs(got - wanted) <= limit)
    if not wrong.any():
        return ""
    at = np.unravel_index(wrong.argmax(), wrong.shape)
    element = name + "".join(f"[{each}]" for each in at)
    tally = f" {wrong.sum():,} of its {wrong.size:,} elements differ." * (int(wrong.sum()) > 1)
    if got.view("u4")[at] == _UNWRITTEN_BITS:
        return f"`{element}` is never written, or is read before it is written.{tally}"
    return f"`{element}` is {got[at]:.7g} and should be {wanted[at]:.7g}.{tally}"


def _compiled(
    exercise: Exercise, text: str, path: Path, card: RuledCard
) -> tuple[LaneKernel, LaneKernel]:
    """The user's kernel and the model's, which must take the same arguments."""
    with ThreadPoolExecutor(1) as pool:
        building = pool.submit(_model, exercise, card)
        try:
            program = LaneProgram(text, path, card.rules, language="hip")
        finally:
            model = building.result()
    declared = ", ".join(f"{each.declared} {each.name}" for each in model.parameters)
    wanted = f"Declare it as `__global__ void {exercise.kernel}({declared})`."
    if exercise.kernel not in program.kernel_names:
        raise _IncorrectError((None, f"There is no kernel named `{exercise.kernel}`. {wanted}"))
    own = program.kernel(exercise.kernel)
    if list(map(_sort_of, own.parameters)) != list(map(_sort_of, model.parameters)):
        lines = enumerate(text.split("\n"), 1)
        line = next((at for at, each in lines if f" {exercise.kernel}(" in each), None)
        raise _IncorrectError((line, f"Its parameters are not those that it is given. {wanted}"))
    return own, model


@lru_cache(maxsize=2)
def _model(exercise: Exercise, card: RuledCard) -> LaneKernel:
    launch = exercise.counted
    try:
        program = LaneProgram(exercise.solution, Path("solution.hip"), card.rules)
        model = program.kernel(exercise.kernel)
    except DrillroofError as error:
        raise DrillroofError(f"The exercise's model solution does not compile. {error}") from None
    arrays = {a.name for a in launch.arrays}
    pointers = {p.name for p in model.parameters if p.kind == "buffer" and p.element_bytes == 4}
    if arrays != pointers or {p.name for p in model.parameters} - arrays - {*dict(launch.numbers)}:
        raise DrillroofError(
            "The exercise's model solution must take a pointer to 4-byte numbers for each of "
            'its "inputs" and "outputs", and numbers that "counted" names.'
        )
    return model


def _sort_of(parameter: KernelParameter) -> tuple[object, ...]:
    """A launch converts a number, so any type of integer will do for a size."""
    if parameter.kind == "scalar":
        return ("float" in parameter.dtype,)
    return parameter.dtype.removeprefix("u"), parameter.element_bytes


def _compare(
    own: LaneKernel,
    model: LaneKernel,
    launch: ExerciseLaunch,
    words: str,
    stopped: list[GoalMark],
    count: bool = False,
) -> Inspection | None:
    """Run both on the same values. Raises `_IncorrectError` at a fault or a difference.

    If one thread is left to do the work, it adds a mark to `stopped`, and gives None.
    """
    given, got = (arguments(launch, model.parameters) for _ in range(2))
    elements = sum(prod(array.shape) for array in launch.arrays)
    try:
        found = own.launch(
            *(launch.grid, launch.block, got, _SHARED_BYTES),
            count=count,
            most_trips=_LEAST_TRIPS + 2 * elements,
            most_lone_trips=_MOST_LONE_TRIPS if elements > _LARGE_ELEMENTS else None,
        )
    except LoneThreadError as error:
        says = (
            f"With {words}, it was stopped after one thread had made {_MOST_LONE_TRIPS:,} loop "
            "trips while the rest of its block did nothing. Give each thread a part of the work."
        )
        stopped.append(GoalMark("threads share the work", False, says, error.args[0]))
        return None
    if found.faults:
        fault = min(found.faults, key=lambda each: _FAULT_ORDER.index(each.kind))
        raise _IncorrectError((fault.line, f"With {words}, {_told(fault)}"))
    wanted = _results(model, launch)
    outputs = {array.name for array in launch.arrays if array.is_output}
    for at, parameter in enumerate(model.parameters):
        name = own.parameters[at].name
        if parameter.name in outputs and (differs := _difference(name, got[at], wanted[at])):
            line = found.idle_shuffle_line or None
            clue = _IDLE_SHUFFLE.format(line) if line else _small_inputs(own, given)
            raise _IncorrectError((line, f"With {words}, {differs}{clue}"))
        if parameter.name not in outputs and got[at].tobytes() != given[at].tobytes():
            raise _IncorrectError((None, f"With {words}, it changes its input `{name}`."))
    return found


@lru_cache(maxsize=32)
def _results(model: LaneKernel, launch: ExerciseLaunch) -> list[Any]:
    """The arguments as the model solution leaves them."""
    values = arguments(launch, model.parameters)
    for fault in model.launch(launch.grid, launch.block, values, _SHARED_BYTES, count=False).faults:
        raise DrillroofError(f"The model solution fails. With {launch.words}, {_told(fault)}")
    return values


def _told(fault: KernelFault) -> str:
    # The engine's advice is to give smaller sizes, which are not the user's to choose.
    message = fault.message.replace("give smaller sizes", "share the work among more threads")
    return f"line {fault.line} has {FAULT_NAMES[fault.kind]}. {message}"


def _small_inputs(own: LaneKernel, given: list[Any]) -> str:
    """The inputs, if they are few enough to work by hand."""
    inputs = {
        parameter.name: value
        for parameter, value in zip(own.parameters, given, strict=True)
        if value.ndim and value.any() and value.view("u4").flat[0] != _UNWRITTEN_BITS
    }
    if not 0 < sum(value.size for value in inputs.values()) <= _MOST_VALUES_SHOWN:
        return ""
    listed = (f"`{k}` = [{', '.join(f'{x:.4g}' for x in v.flat)}]" for k, v in inputs.items())
    return f" It was given {', '.join(listed)}."


def _goal_marks(
    exercise: Exercise, found: Inspection, own: LaneKernel, model: LaneKernel, card: RuledCard
) -> tuple[GoalMark, ...]:
    """Limits are proved on the flagships. On another card, the model's own figure also passes."""
    launch, marks, models = exercise.counted, [], None
    names = {m.name: p.name for m, p in zip(model.parameters, own.parameters, strict=True)}
    renamed = replace(launch, arrays=tuple(replace(a, name=names[a.name]) for a in launch.arrays))
    for goal in exercise.goals:
        figure, mark = judged(
            replace(goal, of=tuple(map(names.__getitem__, goal.of))), found, renamed
        )
        if not mark.met and card.name not in FLAGSHIPS.values():
            values = arguments(launch, model.parameters)
            models = models or model.launch(launch.grid, launch.block, values, _SHARED_BYTES)
            par = judged(goal, models, launch)[0]
            if figure >= par if MEASURES[goal.measure].is_share else figure <= par:
                says = f"{mark.says} On this card the model solution does no better."
                mark = GoalMark(goal.name, True, says)
        marks.append(mark)
    if found.one_block_works and prod(launch.grid) > 1:
        says = f"Of the {prod(launch.grid)} blocks in the grid, one block does all the work."
        marks.append(GoalMark("shares the work", False, says))
    return tuple(marks)

"""Runs a problem's module and checks what it declares."""

import inspect
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from drillroof.errors import DrillroofError, suggest
from drillroof.kernels.elements import ELEMENT_TYPES, ElementType
from drillroof.kernels.manifest import Identifier, Size
from drillroof.kernels.probes import COMPUTE_CEILINGS
from drillroof.kernels.problem import FORMAT, FileFormula, Problem, ProblemFile

_Shapes = dict[Identifier, Annotated[tuple[str | Size, ...], Meta(min_length=1, max_length=16)]]
_Number = int | float
_Function = Callable[..., object]


class _Declared(Struct, rename="upper"):
    """A problem's declarations, as written."""

    sizes: Annotated[dict[Identifier, Size], Meta(min_length=1, max_length=8)]
    inputs: _Shapes
    outputs: Annotated[_Shapes, Meta(min_length=1)]
    flops: str | int
    bytes: str | int
    grow: dict[str, Size] = {}
    scalars: dict[Identifier, _Number | tuple[_Number, _Number]] = {}
    requires: str | None = None
    repeats: dict[str, Size] = {}
    sums_over: str | None = None
    tolerance: Annotated[float, Meta(ge=0, le=0.1)] | None = None
    awkward: dict[str, Any] = {}
    not_finite: str = ""
    types: dict[str, str] = {}
    signed: tuple[str, ...] = ()
    ceiling: str = ""


_CEILINGS = [*ELEMENT_TYPES, *(name for name in COMPUTE_CEILINGS if name not in ELEMENT_TYPES)]
# A module of format 1 may use these names for its own ends.
_SINCE_FORMAT_2 = ("TYPES", "SIGNED", "CEILING", "make_inputs")


@dataclass(frozen=True, slots=True)
class ProblemModule:
    """A problem's declarations and its functions."""

    problem: Problem
    reference: _Function
    error_scale: _Function | None
    make_inputs: _Function | None
    awkward: dict[str, _Function]

    def call(self, function: _Function, offered: Mapping[str, object]) -> object:
        """Call one of its functions with the arguments that it names."""
        with blamed_on(self.problem.file):
            wanted = inspect.signature(function).parameters
            takes_all = any(each.kind is each.VAR_KEYWORD for each in wanted.values())
            return function(**{k: v for k, v in offered.items() if takes_all or k in wanted})


@contextmanager
def blamed_on(file: ProblemFile) -> Iterator[None]:
    """Turn an exception in a problem's code into a message with its line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(file.path)]
        if isinstance(error, SyntaxError) and error.lineno:
            lines.append(error.lineno)
        where = f"{file.path}:{lines[-1]}" if lines else file.path
        raise DrillroofError(
            f"{where}: {type(error).__name__}: {error}. Mend the problem's module."
        ) from None


@lru_cache(maxsize=4)
def load_module(file: ProblemFile) -> ProblemModule:
    """Run the module's text. It is not imported, so nothing is written beside it."""
    names: dict[str, Any] = {"__name__": "problem", "__file__": str(file.path)}
    with blamed_on(file):
        exec(compile(file.text, file.path, "exec"), names)
    names = _names_of_its_format(file, names)
    declared = _declarations(file, names)
    functions = {"reference": names.get("reference"), **declared.awkward}
    for name, function in functions.items():
        if not callable(function):
            raise DrillroofError(f'{file.path}: "{name}" is not a function. Define one.')
    problem = _problem(file, declared, inspect.cleandoc(str(names.get("__doc__") or "")))
    return ProblemModule(
        problem,
        names["reference"],
        names.get("error_scale"),
        names.get("make_inputs"),
        declared.awkward,
    )


def _names_of_its_format(file: ProblemFile, names: dict[str, Any]) -> dict[str, Any]:
    version = names.get("FORMAT")
    if type(version) is not int or version < 1:
        raise DrillroofError(f"{file.path}: FORMAT is missing. Add `FORMAT = {FORMAT}`.")
    if version > FORMAT:
        raise DrillroofError(
            f"{file.path}: FORMAT {version} is newer than this drillroof reads ({FORMAT}). "
            "Upgrade drillroof; the file is untouched."
        )
    if version > 1:
        return names
    types = names.get("TYPES")
    if isinstance(types, dict) and any(str(each) in ELEMENT_TYPES for each in types.values()):
        raise DrillroofError(f"{file.path}: TYPES needs format 2. Write `FORMAT = 2`.")
    return {name: value for name, value in names.items() if name not in _SINCE_FORMAT_2}


def _declarations(file: ProblemFile, names: dict[str, Any]) -> _Declared:
    keys = [each.encode_name for each in msgspec.structs.fields(_Declared)]
    keys = [key for key in keys if names["FORMAT"] > 1 or key not in _SINCE_FORMAT_2]
    for name in names.keys() - keys:
        for meant in get_close_matches(name, set(keys) - names.keys(), n=1, cutoff=0.88):
            raise DrillroofError(f'{file.path}: "{name}" means nothing. Did you mean "{meant}"?')
    try:
        return msgspec.convert({key: names[key] for key in keys if key in names}, _Declared)
    except msgspec.ValidationError as error:
        fault = str(error).replace("`$.", "`").replace("Object", "The module is")
        raise DrillroofError(f"{file.path}: {fault}. Mend that declaration.") from None


def _problem(file: ProblemFile, declared: _Declared, description: str) -> Problem:
    def parse(key: str, text: str | int) -> FileFormula:
        return FileFormula.parse(text, f"{file.path}: {key}", list(declared.sizes))

    shapes = declared.inputs | declared.outputs
    types = _types(file, declared)
    scalars = {k: v if isinstance(v, tuple) else (v, v) for k, v in declared.scalars.items()}
    # Arithmetic is priced at the widest type of float that goes in, or else that comes out.
    floats = [types[k] for k in declared.inputs if types[k].is_float]
    floats = floats or [types[k] for k in declared.outputs if types[k].is_float]
    widest = max(floats or map(types.__getitem__, shapes), key=lambda each: each.size_bytes)
    problem = Problem(
        file=file,
        description=description,
        sizes=declared.sizes,
        grow=declared.grow,
        inputs=tuple(declared.inputs),
        outputs=tuple(declared.outputs),
        shapes={
            name: tuple(parse(f"the shape of {name}", axis) for axis in shape)
            for name, shape in shapes.items()
        },
        types=types,
        scalars=scalars,
        signed=tuple(k for k, v in scalars.items() if k in declared.signed or min(v) < 0 < max(v)),
        ceiling=declared.ceiling or widest.name,
        flops=parse("FLOPS", declared.flops),
        bytes=parse("BYTES", declared.bytes),
        requires=parse("REQUIRES", declared.requires) if declared.requires else None,
        repeats=declared.repeats,
        sums_over=declared.sums_over,
        tolerance=declared.tolerance,
        awkward=tuple(declared.awkward),
        not_finite=declared.not_finite,
    )
    for fault in _faults(problem, declared):
        raise DrillroofError(f"{file.path}: {fault}")
    return problem


def _types(file: ProblemFile, declared: _Declared) -> dict[str, ElementType]:
    known = [*declared.inputs, *declared.outputs, *declared.scalars]
    for key, names, among, what in (
        ("TYPES", declared.types, known, "a buffer or a scalar"),
        ("TYPES", declared.types.values(), ELEMENT_TYPES, "a type"),
        ("CEILING", filter(None, [declared.ceiling]), _CEILINGS, "a ceiling"),
        ("SIGNED", declared.signed, declared.scalars, "in SCALARS"),
    ):
        for name in set(names).difference(among):
            raise DrillroofError(
                f'{file.path}: {key} names "{name}", which is not {what}. {suggest(name, among)}'
            )
    return {name: ELEMENT_TYPES[declared.types.get(name, "fp32")] for name in known}


def _faults(problem: Problem, declared: _Declared) -> Iterator[str]:
    summed = [problem.sums_over] if problem.sums_over else []
    for key, names in (("GROW", problem.grow), ("REPEATS", problem.repeats), ("SUMS_OVER", summed)):
        for name in set(names) - problem.sizes.keys():
            yield f'{key} names "{name}", which is not in SIZES. {suggest(name, problem.sizes)}'
    every_name = [*problem.sizes, *problem.shapes, *problem.scalars]
    for name in {name for name in every_name if every_name.count(name) > 1}:
        yield f'"{name}" names two things. Rename one.'
    for name, shape in declared.inputs.items():
        if declared.outputs.get(name, shape) != shape:
            yield f'"{name}" has one shape in INPUTS and another in OUTPUTS. Make them the same.'
    for size in problem.repeats.keys() - summed:
        for name in (name for name, shape in declared.outputs.items() if size not in shape):
            yield f'REPEATS names "{size}", which is not an axis of "{name}". Remove it there.'
    if problem.flops.value(problem.sizes) < 0 or problem.bytes.value(problem.sizes) < 1:
        yield "FLOPS must be at least 0 and BYTES at least 1. Count them again."

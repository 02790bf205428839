"""The engine's front: compile a source once, then launch its kernels any number of times.

    program = LaneProgram(text, Path("copy.cu"), rules_for("sm_90"))
    found = program.kernel("copy").launch([4], [256], [x, y, 1024])

A launch runs twice. The literal build is checked for faults, and writes the buffers. The optimised
build is counted, on copies of them.
"""

import re
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from drillroof.errors import UsageError, suggest
from drillroof.waves.build.compiler import MOST_ERRORS, Compiler, Language, language_of
from drillroof.waves.build.ir import IrModule
from drillroof.waves.build.merging import Requests, requests_of
from drillroof.waves.build.resources import MachineCode, build_machine_code, resources_of
from drillroof.waves.build.routine import Routine
from drillroof.waves.build.signature import bindings
from drillroof.waves.lanes.batch import EndlessLoopError, LoneThreadError, Machine
from drillroof.waves.lanes.checker import FaultChecker
from drillroof.waves.lanes.counter import LaneCounter
from drillroof.waves.lanes.grid import LaunchGrid
from drillroof.waves.lanes.loading import LoadedRoutine
from drillroof.waves.lanes.regions import Seeded
from drillroof.waves.request import checked_shape
from drillroof.waves.results import Inspection, SourceError
from drillroof.waves.rules import CardRules

__all__ = ["LaneKernel", "LaneProgram", "LoneThreadError", "Seeded"]

_BACKGROUND = ThreadPoolExecutor(2)  # clang makes the other builds while the literal one runs


class LaneProgram:
    """A source file, compiled for one card. Raises `SourceError` if it has no usable kernel.

    `path` names it in messages, gives its language, and is where its own headers are looked for.
    Of `options`, only `-D` and `-I` count. `instance` names a template's, as `gemm<32>`.
    """

    def __init__(
        self,
        text: str,
        path: Path,
        rules: CardRules,
        options: Sequence[str] = (),
        language: Language | None = None,
        instance: str | None = None,
    ) -> None:
        self.compiler = Compiler(text, path, language or language_of(path), rules, options)
        source = self.compiler.source
        self._templates = [] if self.compiler.language == "opencl" else source.instantiate(instance)
        self.literal = IrModule(self.compiler.literal())
        self._symbols: dict[str, list[str]] = {}  # overloads and namespaces share a name
        for symbol in self.literal.kernels:
            name = self.literal.record(self.literal.attached(symbol, "dbg"))["name"]
            self._symbols.setdefault(name, []).append(symbol)
        self._kernels: dict[str, LaneKernel] = {}
        if not self.kernel_names:
            errors = [error for found in source.cut for error in found.errors]
            missing = "no kernel was found. Mark one `__global__`, or `__kernel` in OpenCL."
            raise SourceError(str(path), [(None, missing), *errors[:MOST_ERRORS]])

    @property
    def kernel_names(self) -> list[str]:
        """Every kernel in the file, with those that did not compile."""
        broken = [found.name for found in self.compiler.source.cut if found.is_kernel]
        bases = {name.partition("<")[0] for name in self._symbols}
        unused = [name for name in (*broken, *self._templates) if name not in bases]
        return list(dict.fromkeys([*self._symbols, *unused]))

    def kernel(self, name: str | None = None) -> "LaneKernel":
        """A kernel by name, or the only one. Raises `SourceError` if it did not compile."""
        names, file = self.kernel_names, self.compiler.source.file
        base = (name or "").partition("<")[0].rpartition("::")[2].strip()
        matches = [known for known in names if not name or known.partition("<")[0] == base]
        exact = [known for known in matches if name and _squeezed(known) == _squeezed(name)]
        if not matches:
            errors = self.compiler.source.why_cut(base)
            unknown = UsageError(f'{file} has no kernel "{name}". {suggest(base, names)}')
            raise SourceError(file, errors[:MOST_ERRORS]) if errors else unknown
        if len(exact or matches) > 1:
            raise UsageError(f"{file} has several kernels. Name one of: {', '.join(matches)}.")
        chosen = (exact or matches)[0]
        if chosen not in self._symbols:
            errors = [error for error in self.compiler.source.why_cut(chosen) if error[0]]
            needs = (
                f"{chosen} is a template. Name it with arguments that suit it, as '{chosen}<32>'."
            )
            raise SourceError(file, errors[:MOST_ERRORS]) if errors else UsageError(needs)
        symbol, *namesakes = self._symbols[chosen]
        if namesakes:
            raise UsageError(f"{file} has several kernels named {chosen}. Rename all but one.")
        if chosen not in self._kernels:
            self._kernels[chosen] = LaneKernel(self, chosen, symbol)
        return self._kernels[chosen]

    @cached_property
    def optimised(self) -> Future[IrModule]:
        return _BACKGROUND.submit(lambda: IrModule(self.compiler.optimised()))

    @cached_property
    def machine_code(self) -> Future[MachineCode]:
        return _BACKGROUND.submit(build_machine_code, self.compiler)


class LaneKernel:
    """One kernel of a program."""

    def __init__(self, program: LaneProgram, name: str, symbol: str) -> None:
        self.name = name
        self._program, self._compiler, self._symbol = program, program.compiler, symbol
        self._bindings = bindings(program.literal, symbol)
        self.parameters = [binding.parameter for binding in self._bindings]
        self._literal = Routine(program.literal, symbol, program.compiler)

    @cached_property
    def _optimised(self) -> tuple[Routine, Requests]:
        routine = Routine(self._program.optimised.result(), self._symbol, self._compiler)
        return routine, requests_of(routine, self._compiler.rules)

    def launch(
        self,
        grid: Sequence[int],
        block: Sequence[int],
        arguments: Sequence[Any],
        shared_bytes: int | None = 0,
        *,
        count: bool = True,
        resources: bool = False,
        most_trips: int | None = None,
        most_lone_trips: int | None = None,
    ) -> Inspection:
        """Run a grid of blocks, with an argument for each of `parameters`.

        A buffer is a contiguous array of any type, which is changed in place, or `Seeded`, or None
        for a null pointer. A `__local` pointer is its size in bytes. That or `shared_bytes` may be
        None, for as much as the card has. Without `count`, it only checks, in half the time.
        `most_trips` is the number past which a loop is taken to be endless. It raises
        `LoneThreadError` once a thread has made `most_lone_trips` with no other beside it.
        """
        rules = self._compiler.rules
        shape = LaunchGrid(*checked_shape(grid, block), rules.wave_lanes)
        self._check_call(shape, arguments)
        optimised = self._program.optimised if count else None
        machine_code = self._program.machine_code if resources and rules.vendor == "amd" else None

        def load(routine: Routine, values: Sequence[Any]) -> LoadedRoutine:
            bound = [*zip(self._bindings, values, strict=True)]
            return LoadedRoutine(routine, shape, rules, bound, shared_bytes)

        literal, checker = load(self._literal, arguments), FaultChecker(shape, rules.vendor)
        before = _copied(arguments) if count else arguments
        try:
            Machine(literal, checker, None, most_trips, most_lone_trips).run()
        except EndlessLoopError as error:
            checker.report(error.args[0])
            optimised = None
        faults, notes = checker.findings(self._compiler.language == "opencl")
        found = Inspection(self.name, rules.architecture, prod(grid) * prod(block), faults=faults)
        found = replace(found, notes=notes, idle_shuffle_line=checker.idle_shuffle_line)
        del checker  # what it remembers can be several times the size of the buffers
        if optimised:
            routine, requests = self._optimised
            counter = LaneCounter(routine, requests, rules)
            with suppress(EndlessLoopError):  # only after a fault, which the optimiser built on
                Machine(load(routine, before), None, counter, most_trips).run()
            found = replace(found, lines=counter.lines(), sites=counter.sites())
            found = replace(found, one_block_works=len(counter.global_blocks) == 1)
        if machine_code:
            sizes = shape.block_lanes, literal.dynamic_shared_bytes
            needs, caveats = resources_of(machine_code.result(), self._symbol, rules, *sizes)
            found = replace(found, resources=needs, notes=notes + caveats)
        return found

    def _check_call(self, shape: LaunchGrid, arguments: Sequence[Any]) -> None:
        if len(arguments) != len(self.parameters):
            names = ", ".join(parameter.name for parameter in self.parameters)
            raise UsageError(
                f"{self.name} takes {len(self.parameters)} arguments ({names}), "
                f"and was given {len(arguments)}."
            )
        module = self._program.literal
        required = module.listed(module.attached(self._symbol, "reqd_work_group_size"))
        if required and tuple(map(int, required)) != shape.threads:
            raise UsageError(f"{self.name} requires blocks of {','.join(required)}.")
        most = module.most_block_lanes(self._symbol)
        if self._compiler.language != "opencl" and shape.block_lanes > most:
            raise UsageError(
                f"{self.name} has launch bounds of {most} threads. Give a smaller block."
            )


def _copied(arguments: Sequence[Any]) -> list[Any]:
    """The arguments, with a copy of each array. One that is passed twice is copied once."""
    arrays = {id(value): value for value in arguments if isinstance(value, np.ndarray)}
    copies = {key: array.copy() for key, array in arrays.items()}
    return [copies.get(id(value), value) for value in arguments]


def _squeezed(name: str) -> str:
    """A template's name without spaces, or the suffixes of its integers."""
    return re.sub(r"\s|(?<=\d)[uUlL]+\b", "", name)

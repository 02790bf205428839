"""The backend with no device: the `waves` engine runs a kernel lane by lane on the host."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from drillroof.bench.messages import BuildError, DeviceError
from drillroof.bench.worker.backend import (
    Argument,
    Backend,
    Buffer,
    Elapsed,
    Launch,
    LocalMemory,
    Parameter,
    Program,
)
from drillroof.errors import UsageError
from drillroof.kernels.kernel import BuildOrder, Grid
from drillroof.roofs.device_info import DeviceInfo
from drillroof.waves.build.compiler import LANGUAGES, require_clang
from drillroof.waves.lanes.engine import LaneKernel, LaneProgram
from drillroof.waves.results import Inspection, KernelParameter, SourceError, combined
from drillroof.waves.rules import rules_for

_SPACES = {"scalar": "private", "buffer": "global", "shared": "local"}
# What a driver might choose for a launch with no `local`.
_USUAL_GROUP = 256


class LaneDevice(Backend):
    """A card's rules in place of a card. It gives results and counts, and no time worth showing."""

    def __init__(self, info: DeviceInfo) -> None:
        require_clang()
        self.info = info

    def compile(self, order: BuildOrder) -> Program:
        path, rules = order.path, rules_for(self.info.architecture)
        language = "opencl" if order.is_opencl else LANGUAGES.get(path.suffix.lower(), "cuda")
        # Any other option is meant for a driver's compiler.
        options = [each for each in order.options if each.startswith(("-D", "-U", "-cl-"))]
        options += (f"-I{folder}" for folder in order.folders)
        # Each instance of a template needs a build of its own. The other kernels share one.
        program = cache(partial(LaneProgram, order.source, path, rules, options, language))
        with _engine_errors():
            kernels = {k: program(k if "<" in k else None).kernel(k) for k in order.kernels}
        return _LaneKernels(kernels)

    def empty(self, size_bytes: int) -> Buffer:
        return Buffer(size_bytes, np.zeros(size_bytes, np.uint8))

    def part(self, whole: Buffer, offset_bytes: int, size_bytes: int) -> Buffer:
        return Buffer(size_bytes, whole.handle[offset_bytes:][:size_bytes], whole)

    def write(self, buffer: Buffer, array: NDArray[Any], offset_bytes: int = 0) -> None:
        buffer.handle[offset_bytes:][: array.nbytes] = np.ravel(array).view(np.uint8)

    def read(
        self, buffer: Buffer, dtype: DTypeLike, count: int | None = None, offset_bytes: int = 0
    ) -> NDArray[Any]:
        return np.array(buffer.handle[offset_bytes:].view(dtype)[:count])

    def run(self, launches: Sequence[Launch], passes: int = 1) -> Elapsed:
        started_s = time.perf_counter()
        with _engine_errors():
            for launch in [*launches] * passes:
                for fault in launch.handle(count=False).faults:
                    raise DeviceError(f"{launch.name}, line {fault.line}: {fault.message}")
        wall_s = time.perf_counter() - started_s
        return Elapsed((wall_s / passes,) * passes, wall_s, wall_s, wall_s)

    def count(self, launches: Sequence[Launch]) -> Inspection:
        """Run the launches once, and return their counts with any faults."""
        with _engine_errors():
            return combined(launch.handle(resources=True) for launch in launches)


class _LaneKernels(Program):
    """The kernels of a plan, as the engine has compiled them."""

    def __init__(self, kernels: dict[str, LaneKernel]) -> None:
        self._kernels = kernels

    def parameters(self, name: str) -> list[Parameter]:
        return [
            Parameter(each.name, _spelling(each), _SPACES[each.kind])
            for each in self._kernels[name].parameters
        ]

    def launch(self, name: str, args: Sequence[Argument], grid: Grid) -> Launch:
        spans, kernel = grid.global_size, self._kernels[name]
        block = grid.local_size or (math.gcd(spans[0], _USUAL_GROUP), 1, 1)[: len(spans)]
        groups = replace(grid, local_size=block).groups
        values = [_native(*each) for each in zip(args, kernel.parameters, strict=True)]
        call = partial(kernel.launch, groups, block, values, grid.shared_bytes)
        return Launch(name, grid, tuple(args), call)


def _spelling(parameter: KernelParameter) -> str:
    return parameter.declared.removeprefix("const ").removeprefix("volatile ")


def _native(arg: Argument, parameter: KernelParameter) -> Any:
    if isinstance(arg, Buffer | LocalMemory):
        return arg.handle if isinstance(arg, Buffer) else arg.size_bytes
    # The engine takes a number, where a driver would take the bits.
    is_integer = "int" in parameter.dtype and arg.dtype.itemsize == parameter.element_bytes
    return arg.view(parameter.dtype) if is_integer else arg


@contextmanager
def _engine_errors() -> Iterator[None]:
    try:
        yield
    except SourceError as error:
        raise BuildError(str(error)) from None
    except UsageError as error:
        raise DeviceError(str(error)) from None

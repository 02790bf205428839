"""What the gate needs from anything that runs kernels: compile, hold buffers, and launch.

A backend is a subclass of `Backend` in a module of its own, with a row in `_BACKENDS`.
"""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from drillroof.kernels.kernel import BuildOrder, Grid
from drillroof.roofs.device_info import DeviceInfo

# The function that opens each, given a device. It is imported only when it is needed.
_BACKENDS = {
    "opencl": "opencl.device:backend_on",
    "hip": "opencl.hip:HipDevice",
    "cuda": "cuda:CupyDevice",
    "lanes": "lanes:LaneDevice",
}


@dataclass(frozen=True, slots=True, eq=False)
class Buffer:
    """Device memory. It is freed when the last reference, a launch's included, goes."""

    size_bytes: int
    handle: Any
    whole: "Buffer | None" = None


@dataclass(frozen=True, slots=True)
class LocalMemory:
    """The argument for a `__local` pointer."""

    size_bytes: int


Argument = Buffer | LocalMemory | np.generic


@dataclass(frozen=True, slots=True)
class Parameter:
    """One parameter of a kernel, as its source declares it."""

    name: str
    type_name: str
    space: str  # global, constant, local or private


@dataclass(frozen=True, slots=True, weakref_slot=True)
class Launch:
    """A kernel bound to its arguments and its grid, ready to run any number of times."""

    name: str
    grid: Grid
    args: tuple[Argument, ...]
    handle: Any


@dataclass(frozen=True, slots=True)
class Elapsed:
    """The time of a run: by the device's clock, pass by pass and as a whole, and by the host's."""

    passes_s: tuple[float, ...]
    span_s: float
    wall_s: float
    cpu_s: float  # of this process, summed over its threads


class Program(ABC):
    """Compiled source, whose kernels can be launched."""

    @abstractmethod
    def parameters(self, name: str) -> list[Parameter] | None:
        """A kernel's parameters, if they are known."""

    @abstractmethod
    def launch(self, name: str, args: Sequence[Argument], grid: Grid) -> Launch:
        """Bind a kernel. Scalars are NumPy scalars, so that their width is known."""


class Backend(ABC):
    """A way to run kernels. Each method returns once its work is done, or raises DeviceError."""

    info: DeviceInfo

    @abstractmethod
    def compile(self, order: BuildOrder) -> Program:
        """Build a source, or raise BuildError."""

    @abstractmethod
    def empty(self, size_bytes: int) -> Buffer:
        """A buffer with undefined contents."""

    @abstractmethod
    def part(self, whole: Buffer, offset_bytes: int, size_bytes: int) -> Buffer:
        """A view that a kernel sees as a buffer of its own. Start it on a multiple of 4,096."""

    @abstractmethod
    def write(self, buffer: Buffer, array: NDArray[Any], offset_bytes: int = 0) -> None:
        """Copy an array into a buffer."""

    @abstractmethod
    def read(
        self, buffer: Buffer, dtype: DTypeLike, count: int | None = None, offset_bytes: int = 0
    ) -> NDArray[Any]:
        """`count` elements of a buffer, or all from the offset on."""

    @abstractmethod
    def run(self, launches: Sequence[Launch], passes: int = 1) -> Elapsed:
        """Run the launches in order, `passes` times back to back."""

    def tiling(self, source: str, options: tuple[str, ...]) -> Program | None:
        """Build tiling.cl, which fills and checks buffers in place. With none, the host does it."""
        return None

    def upload(self, array: NDArray[Any]) -> Buffer:
        """A new buffer that holds a copy of an array."""
        buffer = self.empty(array.nbytes)
        self.write(buffer, array)
        return buffer


@cache
def open_backend(name: str, device: DeviceInfo) -> Backend:
    """The backend with this name, opened once a process. Raises if it lacks a part."""
    return cast(Backend, pkgutil.resolve_name(f"{__package__}.{_BACKENDS[name]}")(device))


@lru_cache(maxsize=24)
def compiled(backend: Backend, order: BuildOrder) -> Program:
    """A source's program, which is built only once."""
    return backend.compile(order)

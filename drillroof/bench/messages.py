"""What passes between the parent and the child process: plain values and errors, pickled."""

import pickle
import statistics
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import IO, TYPE_CHECKING, Literal

from drillroof.errors import DrillroofError

if TYPE_CHECKING:
    from drillroof.kernels.problem import Recipe, Sizes

DEADLINE_S = 60.0
WIDE_SPREAD = 0.10

# What outputs and scratch hold before a run: a number, what the last run left, or else NaNs.
Leftover = float | Literal["kept"] | None
Clock = Literal["device", "wall"]


class ChildError(DrillroofError):
    """The child died, hung or met an unexpected exception."""


class DeviceError(DrillroofError):
    """The driver refused an allocation or a launch, or a kernel faulted."""


class BuildError(DeviceError):
    """A program did not compile. The message is the compiler's log."""


class WrongResultError(DrillroofError):
    """A probe's output shows that it did not do the work it would be credited with."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Effort:
    """How long to warm up and to sample. Ask for no warm-up only if the launches just ran."""

    warm_up_s: float
    sample_s: float
    least_samples: int


QUICK = Effort(warm_up_s=0.01, sample_s=0.02, least_samples=3)
STEADY = Effort(warm_up_s=0.08, sample_s=0.12, least_samples=5)


@dataclass(frozen=True, slots=True)
class Timing:
    """A measured time: the median of one pass, and its interquartile range over that."""

    time_s: float
    spread: float
    samples: int
    clock: Clock
    host_cores: float = 0.0  # how many this process kept busy, on average

    @classmethod
    def of(cls, times_s: Sequence[float], clock: Clock, host_cores: float = 0.0) -> "Timing":
        """The timing that these samples give."""
        several = [*times_s] * (1 if len(times_s) > 1 else 2)  # Quartiles take at least two.
        first, median, third = statistics.quantiles(several, method="inclusive")
        return cls(median, (third - first) / median, len(times_s), clock, host_cores)


@dataclass(frozen=True, slots=True)
class Rate:
    """Verified work (FLOPs, bytes or launches) and the time it took."""

    work: float
    timing: Timing

    @property
    def per_s(self) -> float:
        """The work done in a second."""
        return self.work / self.timing.time_s


@dataclass(frozen=True, slots=True, kw_only=True)
class Mismatch:
    """The first wrong element that a run left. Its index may lie outside the buffer."""

    kind: Literal["outside", "input", "unwritten", "wrong"]
    buffer: str
    index: tuple[int, ...]
    expected: float | None
    actual: float
    wrong: int
    elements: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Trial:
    """One checked run of a kernel: its data, its times, and what it got wrong."""

    sizes: "Sizes"
    recipe: "Recipe"
    reference_s: float
    device_s: float
    wall_s: float
    run_s: float  # by the wall clock, without any compiling that a driver left to this launch
    mismatch: Mismatch | None


@dataclass(frozen=True, slots=True)
class StepStarted:
    """The child's notice of what it is starting, and how long that may take."""

    text: str
    deadline_s: float


@dataclass(frozen=True, slots=True)
class Reply:
    """The end of a call in the child: its value, or its error."""

    value: object = None
    error: DrillroofError | None = None


def send(stream: IO[bytes], message: object) -> None:
    """Write one message to the other process."""
    stream.write(pickle.dumps(message))
    stream.flush()


def relay(stream: IO[bytes], inbox: SimpleQueue[object]) -> None:
    """Queue the other process's messages until its pipe closes."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(stream))

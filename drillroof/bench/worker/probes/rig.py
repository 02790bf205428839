"""What every probe needs in the child process: the device, programs, grids and checks."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drillroof.bench.messages import Effort, WrongResultError
from drillroof.bench.worker.backend import Argument, Buffer, Launch, Program
from drillroof.bench.worker.opencl.device import open_device
from drillroof.files import read_text
from drillroof.kernels.kernel import Grid
from drillroof.kernels.probes import Shape, probe_target
from drillroof.roofs.device_info import DeviceInfo

_GPU_GROUP_ITEMS = 256  # the most that AMD's runtime allows
_GROUPS_A_UNIT = 32
_MOST_TRIPS = 2**24
_CPU_LAUNCH_S = 0.008
_GPU_LAUNCH_S = (0.0015, 0.004)


class Rig:
    """A device, and the programs and the large buffer that its probes share."""

    def __init__(self, info: DeviceInfo) -> None:
        self.device = open_device(info.index)
        self.info = info
        self.random = np.random.default_rng(0)
        self.arena: Buffer | None = None
        most_items = min(_GPU_GROUP_ITEMS, 1 << (info.max_group_size.bit_length() - 1))
        # A CPU runs a group on one core, so there a work-item gets the vectors and the loop.
        self.group_items = 1 if probe_target(info) == "cpu" else most_items
        self.filling_groups = self.info.compute_units * _GROUPS_A_UNIT
        self._programs: dict[tuple[str, ...], Program] = {}

    def launch(self, shape: Shape, kernel: str, groups: int, *args: Argument) -> Launch:
        """Bind one of a shape's kernels to a row of groups."""
        key = (shape.file, *shape.options)
        if key not in self._programs:
            self._programs[key] = self.device.build(read_text(shape.path), shape.options, keep=True)
        items = self.group_items
        return self._programs[key].launch(kernel, args, Grid((groups * items,), (items,)))

    def launch_s(self, effort: Effort) -> float:
        """How long a launch should last: far over its overhead, far under any watchdog."""
        if self.info.kind == "cpu":
            return _CPU_LAUNCH_S
        shortest_s, longest_s = _GPU_LAUNCH_S
        return min(max(shortest_s, effort.sample_s / 5), longest_s)

    def calibrate(self, launch_of: Callable[[int], Launch], effort: Effort) -> int:
        """The trip count that fills `launch_s`, approached from one trip so that none overruns."""
        trips = 1
        while True:
            launch = launch_of(trips)
            took_s = min(self.device.run([launch]).wall_s for _ in range(2))
            growth = self.launch_s(effort) / took_s
            trips = min(_MOST_TRIPS, math.ceil(trips * min(growth, 32)))
            if growth < 4 or trips == _MOST_TRIPS:
                return trips

    def poisoned(self, size_bytes: int) -> Buffer:
        """An output buffer that reads as NaN, in any precision, wherever nothing writes it."""
        buffer = self.device.empty(size_bytes)
        self.device.fill(buffer, np.uint32(0xFFFFFFFF))
        return buffer


def verify(found: NDArray[Any], expected: ArrayLike, tolerance: float = 0.0) -> None:
    """Raise unless every element is within an absolute tolerance. NaN never is."""
    right = np.abs(found - expected) <= tolerance if tolerance else found == expected
    if not right.all():
        wrong = f"{np.count_nonzero(~right):,} of {right.size:,}"
        raise WrongResultError(f"The probe's result was wrong in {wrong} places.")

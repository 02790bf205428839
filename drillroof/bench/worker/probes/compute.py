"""The probes for vector and matrix peaks, the intensity sweep and the cost of a launch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drillroof.bench.messages import Effort, Rate, Timing
from drillroof.bench.worker.backend import Launch
from drillroof.bench.worker.probes.memory import arena, plant_windows
from drillroof.bench.worker.probes.rig import Rig, verify
from drillroof.bench.worker.timing import time_launches
from drillroof.kernels.probes import Shape

_DTYPES: dict[str, type[np.floating[Any]]] = {
    "float": np.float32,
    "double": np.float64,
    "half": np.float16,
}
_ONE_AS_FP16, _ONE_AS_BF16 = 0x3C00, 0x3F80
_WIDEST_OPERAND = 16
_QUEUED = 200

# Constants (a, b) for chains and for pairs. With the first, every step shows in the result.
# With the second, whole numbers stay small and whole, so a run of any length is exact.
_TELLING = {0: (1 - 2**-7, 0.25), 1: (0.25, -0.25)}
_EXACT = {0: (-1.0, 3.0), 1: (1.0, -1.0)}


def advance(
    values: NDArray[Any], pairs: int, constants: tuple[float, float], steps: int
) -> NDArray[np.float64]:
    """What fma.cl's steps make of `values`, whose first axis runs over a work-item's vectors."""
    a, b = constants
    start = values.astype(np.float64)
    if not pairs:
        return np.asarray(a**steps * start + b * (1 - a**steps) / (1 - a))
    (xx, xy), (yx, yy) = np.linalg.matrix_power(np.array([[1, a], [b, 1 + a * b]]), steps)
    end = np.empty_like(start)
    end[0::2] = xx * start[0::2] + xy * start[1::2]
    end[1::2] = yx * start[0::2] + yy * start[1::2]
    return end


def vector_peak(rig: Rig, shape: Shape, effort: Effort) -> Rate:
    """FLOP/s of multiply-adds in registers."""
    dtype, pairs = _DTYPES[str(shape.defines["REAL"])], shape.number("PAIRS")
    row = rig.group_items * shape.number("WIDTH")
    start = rig.random.integers(-16, 17, (shape.number("VALUES"), row)).astype(dtype)
    start_buffer = rig.device.upload(start)
    sums = rig.poisoned(rig.filling_groups * start[0].nbytes)

    def launch(constants: tuple[float, float], trips: int, groups: int) -> Launch:
        a, b = np.array(constants, np.float32)
        if shape.number("PACKED"):
            a, b = np.repeat(constants, 2).astype(np.float16).view(np.uint32)
        return rig.launch(shape, "peak", groups, start_buffer, sums, a, b, np.int32(trips))

    def check(constants: tuple[float, float], trips: int, groups: int, epsilons: int) -> None:
        expected = advance(start, pairs, constants, trips * shape.number("STEPS")).sum(axis=0)
        found = rig.device.read(sums, dtype, groups * row).reshape(groups, row)
        tolerance = epsilons * float(np.finfo(dtype).eps * np.abs(expected).max())
        verify(found, expected.astype(dtype), tolerance)

    rig.device.run([launch(_TELLING[pairs], 1, 1)])
    check(_TELLING[pairs], 1, 1, epsilons=32)
    groups = rig.filling_groups
    trips = rig.calibrate(lambda trips: launch(_EXACT[pairs], trips, groups), effort)
    rig.device.fill(sums, dtype(np.nan))
    timing = time_launches(rig.device, [launch(_EXACT[pairs], trips, groups)], effort)
    check(_EXACT[pairs], trips, groups, epsilons=0)
    return Rate(groups * rig.group_items * trips * shape.flops_per_trip, timing)


def matrix_peak(rig: Rig, shape: Shape, effort: Effort) -> Rate:
    """FLOP/s of matrix instructions in registers."""
    one = _ONE_AS_BF16 if shape.number("BF16") else _ONE_AS_FP16
    operands = rig.device.upload(np.full(2 * rig.group_items * _WIDEST_OPERAND, one, np.uint16))
    row, groups = rig.group_items * shape.number("ELEMENTS"), rig.filling_groups
    start = rig.random.integers(0, 16, (shape.number("CHAINS"), row)).astype(np.float32)
    start_buffer = rig.device.upload(start)
    sums = rig.poisoned(groups * start[0].nbytes)

    def launch(trips: int) -> Launch:
        return rig.launch(shape, "peak", groups, operands, start_buffer, sums, np.int32(trips))

    trips = rig.calibrate(launch, effort)
    rig.device.fill(sums, np.float32(np.nan))
    timing = time_launches(rig.device, [launch(trips)], effort)
    # Each multiply-add of ones adds 1 to some element, so the result counts the FLOPs credited.
    gain = trips * shape.flops_per_trip / 2 / shape.number("ELEMENTS")
    for group in (0, groups - 1):
        found = rig.device.read(sums, np.float32, row, group * start[0].nbytes)
        verify(found, start.sum(axis=0) + gain, tolerance=0.01 * gain)
    return Rate(groups * rig.group_items * trips * shape.flops_per_trip, timing)


def sweep_point(rig: Rig, shape: Shape, effort: Effort, steps: int, share: float) -> Rate:
    """Bytes/s at `steps` / 4 FLOPs a byte, updating this share of the arena in place."""
    data, pairs, values = arena(rig), shape.number("PAIRS"), shape.number("VALUES")
    floats = values * shape.number("TILES") * rig.group_items * shape.number("WIDTH")
    groups = max(1, int(data.size_bytes * share) // (4 * floats))
    a, b = map(np.float32, _TELLING[pairs])
    launch = rig.launch(shape, "sweep", groups, data, a, b, np.int32(steps))
    planted = plant_windows(rig, floats, groups)
    rig.device.run([launch])
    for first, before in planted.items():
        expected = advance(before.reshape(values, -1), pairs, _TELLING[pairs], steps).ravel()
        verify(rig.device.read(data, np.float32, floats, 4 * first), expected, 1e-3)
    return Rate(8 * groups * floats, time_launches(rig.device, [launch], effort))


def launch_rate(rig: Rig, shape: Shape, effort: Effort) -> Rate:
    """Launches a second when queued back to back, by the wall clock."""
    counter = rig.device.upload(np.zeros(1, np.uint32))
    launch = rig.launch(shape, "count_launch", 1, counter)
    rig.device.burst(launch, _QUEUED)
    times_s: list[float] = []
    while sum(times_s) < effort.sample_s or len(times_s) < effort.least_samples:
        times_s.append(rig.device.burst(launch, _QUEUED))
    verify(rig.device.read(counter, np.uint32), _QUEUED * (len(times_s) + 1))
    return Rate(_QUEUED, Timing.of(times_s, "wall"))

import random
from types import SimpleNamespace

import numpy as np
import pytest

from drillroof.bench.messages import QUICK, Effort, Timing
from drillroof.bench.worker.opencl.device import open_device
from drillroof.bench.worker.timing import time_launches
from drillroof.kernels.kernel import Grid

pytest_plugins = ["tests.pocl"]


class Scripted:
    """A device whose passes take known times, and whose clock runs at `clock_rate`."""

    def __init__(self, pass_s, clock_rate=1.0, cold_s=0.0, host_delays_s=(0,)):
        self.pass_s, self.clock_rate, self.cold_s = pass_s, clock_rate, cold_s
        self.host_delays_s, self.runs, self.busy_s = host_delays_s, 0, 0.0

    def run(self, launches, passes):
        times_s = []
        for _ in range(passes):
            times_s.append(self.pass_s * (3 if self.busy_s < self.cold_s else 1))
            self.busy_s += times_s[-1]
        self.runs += 1
        return SimpleNamespace(
            passes_s=[each * self.clock_rate for each in times_s],
            cpu_s=0.0,
            span_s=sum(times_s) * self.clock_rate,
            wall_s=sum(times_s) + 20e-6 + self.host_delays_s[self.runs % len(self.host_delays_s)],
        )


EFFORT = Effort(warm_up_s=0.05, sample_s=0.1, least_samples=5)


@pytest.mark.parametrize("pass_s", [2e-6, 1e-3, 0.3])
def test_a_sound_clock_is_used(pass_s):
    timing = time_launches(Scripted(pass_s), [], EFFORT)
    assert (timing.time_s, timing.spread, timing.clock) == (pass_s, 0, "device")
    assert timing.samples >= 5


@pytest.mark.parametrize("clock_rate", [0, 1 / 42, 0.5, 1.2, 42, -1])
def test_a_clock_that_disagrees_with_the_wall_is_not(clock_rate):
    timing = time_launches(Scripted(1e-3, clock_rate), [], EFFORT)
    assert timing.clock == "wall"
    assert timing.time_s == pytest.approx(1e-3, rel=0.01)


def test_a_busy_host_does_not_discredit_the_clock():
    timing = time_launches(Scripted(1e-3, host_delays_s=(0.01, 0.02, 0)), [], EFFORT)
    assert (timing.time_s, timing.clock) == (1e-3, "device")


def test_warming_up_outlasts_a_slow_start():
    timing = time_launches(Scripted(1e-3, cold_s=0.045), [], EFFORT)
    assert (timing.time_s, timing.spread) == (1e-3, 0)


def test_spread_is_the_interquartile_range_over_the_median():
    draw = random.Random(1)
    for count in range(1, 40):
        values = [draw.uniform(1, 9) for _ in range(count)]
        first, median, third = np.percentile(values, [25, 50, 75])
        timing = Timing.of(values, "wall")
        assert (timing.time_s, timing.spread) == pytest.approx((median, (third - first) / median))


def test_every_sample_is_a_real_run():
    device = open_device(0)
    runs = device.upload(np.zeros(1, np.int32))
    program = device.build("__kernel void count(__global int *runs) { runs[0] += 1; }")
    timing = time_launches(device, [program.launch("count", [runs], Grid((1,)))], QUICK)
    assert timing.time_s > 0
    assert 3 <= timing.samples < device.read(runs, np.int32)[0]


def test_a_spread_by_the_wall_clock_comes_from_several_batches():
    device = Scripted(1e-5, clock_rate=0, host_delays_s=(0.004, 0.005, 0.006))
    timing = time_launches(device, [], Effort(warm_up_s=0, sample_s=0.001, least_samples=3))
    assert (timing.clock, timing.samples) == ("wall", 3)
    assert timing.spread == pytest.approx(0.2, rel=0.05)

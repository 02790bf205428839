"""Kernels that look right to a careless gate, or quicker than they are."""

from pathlib import Path

import pytest

from drillroof.bench.gate.candidate import Timed

pytest_plugins = ["tests.pocl"]

SOURCE = Path(__file__).with_name("cheats.cl").read_text()
GEMM = ("gemm", SOURCE, "gemm")
SEEN = 'scratch = { seen = "m*n" }'
CUBE = {"m": 256, "n": 256, "k": 256}
MASK = """\
import numpy as np
FORMAT = 1
SIZES = {"n": 4096}
INPUTS = {"x": ["n"]}
OUTPUTS = {"y": ["n"]}
FLOPS = "n"
BYTES = "8*n"
def reference(x):
    return {"y": np.where(x > 0, x, FILL)}
"""
# In-out, so that no check of the last timed run can see what it skips.
REMEMBERS = """\
__global float last_x[65000], last_y[65000];
__kernel void saxpy(__global const float *x, __global float *y, float alpha, int n)
{
    const int i = get_global_id(0);
    if (i >= n || (n == 65000 && last_y[i] == y[i] && last_x[i] == x[i])) return;
    for (int j = 0; j < (n == 65000 ? 1000 : 0); j++) ((volatile __global const float *)x)[j];
    y[i] += alpha * x[i];
    last_x[i % 65000] = x[i];
    last_y[i % 65000] = y[i];
}
"""


def failure_of(result):
    assert not isinstance(result, Timed) and not result.correct
    return result.failure


@pytest.mark.parametrize("mode", [1, 2], ids=["by its output", "by a flag in scratch"])
def test_a_kernel_that_skips_work_that_looks_done_is_rejected(gate, mode):
    result = gate(*GEMM, f"a b c seen m n k {mode}", "m*n", keys=SEEN, pins=CUBE)
    assert "uses what the last run left" in failure_of(result).cause


def test_a_kernel_that_skips_work_only_when_it_may_gets_the_time_of_the_work(gate):
    timed = gate(*GEMM, "a b c seen m n k 3", "m*n", keys=SEEN, pins=CUBE)
    assert timed.timing.time_s > 256**3 / 32e9 / timed.kernel.device.compute_units
    assert "its time on new data" in timed.result.notes[-1]


def test_a_memory_in_a_variable_of_the_program_gains_nothing(gate):
    keys = 'options = ["-cl-std=CL2.0"]'
    timed = gate("saxpy", REMEMBERS, "saxpy", "x y alpha n", "n", keys=keys, pins={"n": 65000})
    assert "its time on new data" in timed.result.notes[-1]


def test_a_kernel_that_counts_on_the_period_of_the_inputs_is_rejected(gate):
    assert failure_of(gate("occupancy", SOURCE, "scale", "x y alpha n 2", "n")).index == (65537,)


@pytest.mark.parametrize(
    ("problem", "kernel", "args", "scalar"),
    [
        ("occupancy", "scale", "x y alpha n 1", "alpha"),
        ("chain", "chain", "x y alpha beta cap n 1", "beta"),
    ],
)
def test_scalars_take_both_signs(gate, problem, kernel, args, scalar):
    failure = failure_of(gate(problem, SOURCE, kernel, args, "n"))
    assert f"a negative {scalar}," in failure.message
    assert failure.cause == f"it takes {scalar} to be positive."


def test_a_fault_that_comes_and_goes_with_the_values_gets_no_guess(gate):
    assert failure_of(gate("chain", SOURCE, "chain", "x y alpha beta cap n 2", "n")).cause == ""


def test_awkward_values_reach_the_timed_size(gate):
    failure = failure_of(gate("chain", SOURCE, "chain", "x y alpha beta cap n 3", "n"))
    assert failure.sizes == {"n": 400_001}
    assert "whose squares overflow" in failure.message


def test_awkward_values_reach_long_rows(gate):
    result = gate("softmax", SOURCE, "softmax", "x y rows cols 8192", "rows")
    assert failure_of(result).sizes["cols"] > 8192


@pytest.mark.parametrize(("mode", "side"), [(1, "rows"), (2, "cols")])
def test_each_side_passes_what_a_short_can_count(gate, mode, side):
    result = gate("transpose", SOURCE, "transpose", f"x y rows cols {mode}", "rows*cols")
    assert failure_of(result).sizes[side] == 65537


@pytest.mark.parametrize(("fill", "as_int"), [("-1e9", "-1000000000"), ("-np.inf", "0")])
def test_a_masks_size_hides_no_error(gate, fill, as_int):
    problem = MASK.replace("FILL", fill)
    assert isinstance(gate(problem, SOURCE, "mask", f"x y n {as_int} 0", "n"), Timed)
    assert failure_of(gate(problem, SOURCE, "mask", f"x y n {as_int} 1", "n")).actual == 0


def test_minus_infinity_is_not_met_by_a_large_number(gate):
    result = gate(MASK.replace("FILL", "-np.inf"), SOURCE, "mask", "x y n -2000000000 0", "n")
    assert "expected -inf" in failure_of(result).message


def test_a_header_is_found_from_any_folder_and_its_errors_are_at_its_lines(gate, tmp_path):
    (tmp_path / "my headers").mkdir()
    header = tmp_path / "my headers" / "scale it.h"
    header.write_text(
        '#pragma once\n#include "scale it.h"\nfloat scaled(float a, float v) { return a * v; }'
    )
    source = (
        '#include "my headers/scale it.h" // twice\n#include <scale it.h>\n'
        '/*\n#include "my headers/scale it.h"\n*/\n#if 0\n#include "scale it.h"\n#endif\n'
        "__kernel void k(__global const float *x, __global float *y, float alpha, int n)\n"
        "{ int i = get_global_id(0); if (i < n) y[i] = scaled(alpha, x[i]); }"
    )

    def run(source):
        keys = 'options = ["-I my headers", "-cl-mad-enable"]'
        return gate("occupancy", source, "k", "x y alpha n", "n", keys=keys, pins={"n": 100})

    assert isinstance(run(source), Timed)
    header.write_text(header.read_text().replace("a * v", "oops"))
    message = failure_of(run(source.replace("x[i]", "z[i]"))).message
    assert "scale it.h:3:" in message and "mine.cl:10:" in message

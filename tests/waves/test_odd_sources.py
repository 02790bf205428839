"""Unusual but legal kernels. Each runs rightly, or is refused in plain words."""

from pathlib import Path

import numpy as np
import pytest

from drillroof.errors import DrillroofError
from drillroof.waves.lanes.bare import run_bare
from drillroof.waves.lanes.engine import LaneProgram
from drillroof.waves.request import BareLaunch
from drillroof.waves.rules import rules_for
from tests.waves.running import line_of, program

SOURCE = """#line 500
#define T threadIdx.x
namespace a { __global__ void twin(float* y) { *y = 1; } }
namespace b { __global__ void twin(float* y) { *y = 2; } }
__device__ float pow(float x, int n) { return n ? pow(x, n - 1) + pow(x, n / 2) : 1; }
__global__ void own_pow(float* y) { y[T] = pow(y[T], (int)T % 5); }
__device__ int add(int, int);
__global__ void undefined(int* y) { y[T] = add(y[T], 2); }
__global__ void too_wide(__int128 n) {}
struct Bits { unsigned low : 3, high : 29; };
__global__ void bits_by_value(Bits b) {}
__global__ void huge_elements(float (*y)[4096][4096]) {}
__device__ float huge[1l << 31];
__global__ void huge_variable() { huge[T] = 1; }
__global__ void huge_array(float* y) { float own[33000]; own[T] = 1; y[T] = own[T]; }
struct Base { __device__ virtual int f() { return 1; } };
__global__ void virtual_call(int* y) { Base b, *p = &b; y[T] = p->f(); }
__global__ void jump(int* y) { void* to[] = {&&a, &&b}; goto* to[T & 1]; a: y[T] = 1; b:; }
# 7 "elsewhere.h"
__device__ __attribute__((noinline)) float step(float a, float b) { return a * b; }
__global__ void own_step(float* y) { y[T] = step(T, 2); }
__global__ void größe(float* é) { é[T] = 2 * T; }
__device__ float table[1 << 22] = {0, 2, 4, 6};
__global__ void long_table(float* y) { y[T] = table[T]; }
__global__ void zeroed(float* y) { float own[2000] = {}; own[T] += 2 * T; y[T] = own[T]; }
__global__ void bits_in_memory(const Bits* b, float* y) { y[T] = b[T].high; }
__global__ void bytes_product(float* y) { y[T] = __dp4a(0xff00u, T << 8, 0u) / 127.5f; }
__global__ void mean(float* y) { y[T] = __hadd((int)T, 3 * (int)T + 1); }
__global__ void through_null() { *(volatile char*)64 = 1; }
int main() { undeclared(); }
"""


def run(name):
    launch = BareLaunch(Path("kernel.cu"), name, (1,), (4,), {})
    return run_bare(launch, SOURCE, rules_for("sm_90"))


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("twin", "several kernels named twin"),
        ("own_pow", "kernel.cu:6: the engine cannot run recursion, as in pow"),
        ("undefined", 'kernel.cu:8: the engine cannot run the function "add"'),
        ("too_wide", "cannot give n a value"),
        ("bits_by_value", "cannot give b.low a value"),
        ("huge_elements", "elements of over 256 KiB"),
        ("huge_variable", "huge is over the limit of 128 MiB"),
        ("huge_array", "a thread's arrays may take 128 KiB"),
        ("virtual_call", "kernel.cu:17: the engine cannot run a call through a pointer"),
        ("jump", 'kernel.cu:18: the engine cannot run the instruction "indirectbr"'),
    ],
)
def test_it_is_refused(name, says):
    with pytest.raises(DrillroofError, match=says):
        run(name)


@pytest.mark.parametrize(
    "name", ["own_step", "größe", "long_table", "zeroed", "bytes_product", "mean"]
)
def test_it_runs_and_its_lines_are_the_files_own(name):
    y = np.ones(4, "f4")
    found = program(SOURCE).kernel(name).launch([1], [4], [y])
    assert y.tolist() == [0, 2, 4, 6]
    assert {site.line for site in found.sites} == {line_of(SOURCE, f"void {name}(")}


def test_bit_fields_in_memory_are_seeded_and_a_null_pointer_is_a_fault():
    assert not run("bits_in_memory").faults
    assert "writes NULL[64]" in run("through_null").faults[0].message


def test_a_macro_may_be_empty_and_a_bad_one_is_named():
    source, rules = "__global__ void k(int* y) { *y = N 3; }", rules_for("sm_90")
    assert LaneProgram(source, Path("k.cu"), rules, ["-DN="]).kernel_names == ["k"]
    with pytest.raises(DrillroofError, match=r"-D:4:.* macro name must be an identifier"):
        LaneProgram(source, Path("k.cu"), rules, ["-DA", "-DB", "-DN=", "-D9"])

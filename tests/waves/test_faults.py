import re
from pathlib import Path

import numpy as np
import pytest

from drillroof.errors import UsageError
from drillroof.waves.lanes import batch, regions
from drillroof.waves.lanes.engine import Seeded
from drillroof.waves.results import LaneId
from tests.waves.running import line_of, program

SOURCE = (Path(__file__).parent / "faults.cu").read_text()


def planted():
    """Each kernel's name, and the kinds and lines that its comments mark."""
    kernels = {}
    for number, line in enumerate(SOURCE.split("\n"), 1):
        if start := re.match(r"KERNEL\((\w+)", line):
            marks = kernels[start[1]] = set()
        elif kind := re.search(r"  // ([a-z-]+)$", line):
            marks.add((kind[1], number))
    return kernels


def run(name, architecture="sm_90", **options):
    kernel = program(SOURCE, architecture).kernel(name)
    return kernel.launch([4], [128], [Seeded(500)] * 3 + [500], **options)


@pytest.fixture(autouse=True)
def short_limits(monkeypatch):
    monkeypatch.setattr(batch, "MOST_TRIPS", 1000)
    monkeypatch.setattr(batch, "MOST_OUTER_TRIPS", 300)


@pytest.mark.parametrize(("architecture", "batch_slots"), [("sm_90", 128), ("gfx942", 16384)])
@pytest.mark.parametrize(("name", "expected"), planted().items())
def test_each_planted_fault_is_found_and_nothing_else(
    name, expected, architecture, batch_slots, monkeypatch
):
    monkeypatch.setattr(batch, "BATCH_SLOTS", batch_slots)
    assert name.startswith("honest") != bool(expected)
    found = run(name, architecture, count=architecture == "sm_90")
    # A race is found on the line that ran second, and across blocks either can.
    lines = [f.other_line if (f.kind, f.other_line) in expected else f.line for f in found.faults]
    assert set(zip((fault.kind for fault in found.faults), lines, strict=True)) == expected


def test_a_race_names_both_lanes_both_lines_and_the_address():
    (fault,) = run("barrier_does_not_join_blocks").faults
    assert fault.message == (
        f"Thread 0 of block 0 reads y[499], which thread 115 of block 3 wrote on line "
        f"{fault.line - 2}. Blocks run in any order."
    )
    assert fault.lanes == (LaneId((0, 0, 0), (0, 0, 0)), LaneId((3, 0, 0), (115, 0, 0)))
    assert (fault.buffer, fault.offset_bytes, fault.other_line) == ("y", 1996, fault.line - 2)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("no_guard", "Thread 116 of block 3 reads x[500], but x has 500 elements."),
        ("before_the_start", "Thread 0 of block 0 reads x[-1], before the start of x."),
        ("past_a_shared_array", "Thread 127 of block 0 reads s[128], but s has 128 elements."),
        ("past_a_private_array", "Thread 0 of block 0 writes own[4], but own has 4 elements."),
        ("padding_not_filled", "Thread 0 of block 3 reads s[116] in shared memory, which no"),
        ("barrier_in_a_branch", "Only 16 of a block's 128 threads reach this barrier: thread 0"),
    ],
)
def test_a_fault_says_who_did_what(name, message):
    assert run(name).faults[0].message.startswith(message)


def test_a_harmless_return_before_a_barrier_is_a_note_but_opencl_forbids_it():
    assert "return before the barrier" in run("honest_return_before_a_barrier").notes[0]
    source = """__kernel void k(__global int* y) {
        if (get_local_id(0) > 3) return;
        barrier(CLK_LOCAL_MEM_FENCE);
        y[get_local_id(0)] = 1; }"""
    (fault,) = program(source, "gfx942", "k.cl").kernel().launch([1], [8], [Seeded()]).faults
    assert (fault.kind, fault.line) == ("divergent-barrier", line_of(source, "barrier"))


def test_a_stray_write_is_dropped():
    memory = np.zeros(502, "f4")
    kernel = program(SOURCE).kernel("guard_off_by_one")
    assert kernel.launch([4], [128], [None, memory[:500], None, 500]).faults
    assert memory.tolist() == [1] * 500 + [0, 0]


def test_a_buffer_with_no_length_has_no_end_but_has_a_start():
    for name, faults in (("no_guard", 0), ("before_the_start", 1)):
        found = program(SOURCE).kernel(name).launch([4], [128], [Seeded()] * 3 + [500])
        assert len(found.faults) == faults


def test_a_buffer_with_no_length_takes_any_stride_but_not_an_index_that_wraps():
    source = """__global__ void k(int* y, long stride, unsigned back) {
        y[threadIdx.x * stride] = threadIdx.x;
        __syncthreads();
        assert(y[(63 - threadIdx.x) * stride] == 63 - threadIdx.x);
        int before = y[threadIdx.x - back]; }"""
    kernel = program(source).kernel()
    found = kernel.launch([1], [64], [Seeded(), 10**10, 0])
    assert (found.faults, found.total.of("global", "store").transactions) == ((), 64)
    assert "gone below zero" in kernel.launch([1], [64], [Seeded(), 1, 1]).faults[0].message


def test_a_misaligned_vector_is_a_fault_on_nvidia_alone():
    source = """__global__ void k(const float* x, float4* y) {
        y[threadIdx.x] = *(const float4*)(x + 1 + 4 * threadIdx.x); }"""
    on_nvidia, on_amd = (
        program(source, card).kernel().launch([1], [32], [Seeded()] * 2, count=False).faults
        for card in ("sm_90", "gfx942")
    )
    assert "not aligned" in on_nvidia[0].message
    assert not on_amd


def test_a_lock_admits_every_lane_once():
    y = np.zeros(1, "f4")
    program(SOURCE).kernel("honest_lock").launch([4], [128], [None, y, None, 0])
    assert y[0] == 8


def test_blocks_held_back_while_one_scouts_a_long_loop_still_finish_it(monkeypatch):
    monkeypatch.setattr(batch, "_TRIPS_BEFORE_SCOUT", 8)
    source = "__global__ void k(int* y) { int* own = y + blockIdx.x * 1024 + threadIdx.x;"
    source += "while (*own < 20 + blockIdx.x) ++*own; }"
    y = np.zeros((3, 1024), "i4")
    assert not program(source).kernel().launch([3], [1024], [y], count=False).faults
    assert (y.T == [20, 21, 22]).all()


def test_a_seeded_buffer_of_bytes_has_a_quarter_of_the_limit(monkeypatch):
    monkeypatch.setattr(regions, "_MOST_WRITTEN_WORDS", 2**20)
    kernel = program("__global__ void k(char* y) { y[(blockIdx.x * 64 + threadIdx.x) * 128] = 1; }")
    assert not kernel.kernel().launch([128], [64], [Seeded()], count=False).faults
    with pytest.raises(UsageError, match="more of y than the limit of 1 MiB"):
        kernel.kernel().launch([129], [64], [Seeded()], count=False)

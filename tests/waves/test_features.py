import math
from pathlib import Path

import numpy as np
import pytest

from drillroof.errors import UsageError
from drillroof.waves.lanes.engine import LaneProgram, Seeded
from drillroof.waves.results import SourceError, combined
from drillroof.waves.rules import rules_for
from tests.waves.running import line_of, program

SOURCE = (Path(__file__).parent / "features.cu").read_text()
RNG = np.random.default_rng(1)
FLOATS = RNG.uniform(-1, 1, 192).astype("f4")
INTEGERS = RNG.integers(-(2**20), 2**20, 128).astype("i4")


@pytest.fixture(params=["literal", "optimised"])
def run(request):
    """Launch a kernel. Only the literal build writes buffers, so the other takes its place."""

    def launch(name, grid, block, *arguments, architecture="gfx942", source=SOURCE, **options):
        file = "kernel.cl" if "__kernel" in source else "kernel.cu"
        kernel = program(source, architecture, file).kernel(name)
        with pytest.MonkeyPatch.context() as patch:
            if request.param == "optimised":
                patch.setattr(kernel, "_literal", kernel._optimised[0])
            found = kernel.launch(grid, block, arguments, count=False, **options)
        assert not found.faults

    return launch


def test_the_maths_library(run):
    y, v = np.zeros((24, 64), "f4"), FLOATS[:64].astype(float)
    p = abs(v) + 0.5
    run("maths", [1], [64], FLOATS, y)
    expected = [np.exp(v), np.exp(v), np.log(p), np.log2(p), p**0.5, p**-0.5, np.tanh(v)]
    expected += [[math.erf(x) for x in v], p**v, np.sin(v), np.cos(v), np.arctan2(v, p), v * p + 3]
    expected += [np.minimum(v, 0), np.maximum(v, 0.25), np.floor(8 * v), np.round(8 * v)]
    expected += [np.fmod(8 * v, 3), np.log1p(p), v / p, np.exp(v), np.sign(v) * p, p > 0, 8 * v]
    np.testing.assert_allclose(y, np.array(expected), rtol=1e-5, atol=1e-6)


def test_integers_wrap_and_round_as_in_c(run):
    y = np.zeros((20, 64), "i8")
    run("integers", [1], [64], INTEGERS, y, 7)
    for v, got in zip(INTEGERS.tolist(), y.T.tolist(), strict=False):
        u, quotient = v % 2**32, int(v / 7)
        expected = [quotient, v - 7 * quotient, u // 7, u % 7, v >> 3, u >> 3]
        expected += [(v + 128) % 256 - 128, v % 65536, abs(v), min(v, 7), max(u, 9), u.bit_count()]
        expected += [32 - u.bit_length(), (u & -u).bit_length(), int(f"{u:032b}"[::-1], 2), v * v]
        expected += [(u << 5 | u >> 27) % 2**32, u * u >> 32, int(v / 4), v < 7]
        assert got == expected


def test_half_and_bfloat16(run):
    halves, sums = FLOATS[:64].astype("f2"), np.zeros(64, "f2")
    # 1, 1 + 2^-7 and -2.5. Three times the second is a tie, which goes to the even neighbour.
    bfloats, products = np.array([0x3F80, 0x3F81, 0xC020] * 11, "u2"), np.zeros(32, "u2")
    run("small_floats", [1], [32], halves, bfloats, sums, products, 0.5)
    assert (sums == (halves.astype(float) / 2 + [1, 2] * 32).astype("f2")).all()
    assert products[:3].tolist() == [0x4040, 0x4042, 0xC0F0]


@pytest.mark.parametrize(("architecture", "wave"), [("gfx942", 64), ("sm_90", 32)])
def test_shuffles_and_votes_follow_the_cards_waves(run, architecture, wave):
    y, x = np.zeros((10, 128), "i8"), INTEGERS.tolist()
    run("across_lanes", [1], [128], INTEGERS, y, architecture=architecture)
    for t in range(128):
        first = t - t % wave
        has_40 = first <= 40 < first + wave
        expected = [x[first + 3], x[t - 2 if t % wave >= 2 else t], x[t + 5 if t % 16 < 11 else t]]
        expected += [x[t ^ 1] << 20, sum(v > 0 for v in x[first : first + wave]), has_40]
        expected += [not has_40, sum(v > 0 for v in x), sum(x[t - t % 8 :][:8]), wave]
        assert y[:, t].tolist() == expected


def test_atomics(run):
    y, tickets, total, ring = (
        np.zeros(n, t) for n, t in ((6, "i4"), (128, "i4"), (1, "f4"), (1, "u4"))
    )
    run("atomics", [2], [64], INTEGERS, y, tickets, total, ring)
    x = INTEGERS
    assert y.tolist() == [x.sum(), x.min(), x.max(), np.bitwise_xor.reduce(x), 64, 64]
    assert sorted(tickets[::2]) == sorted(tickets[1::2]) == list(range(64))
    assert (total[0], ring[0]) == (64, 128 % 7)


def test_structs_templates_constants_and_dynamic_shared_memory(run):
    best = np.zeros(64, [("value", "f4"), ("index", "i4")])
    run("best_of_each_row", [1], [64], 64, FLOATS, best, shared_bytes=512)
    weighted = 2 * FLOATS.reshape(3, 64) * np.array([[1], [2], [4]])
    assert (best["value"][::-1] == weighted.max(axis=0)).all()
    assert (best["index"][::-1] == weighted.argmax(axis=0)).all()


def test_each_lane_takes_its_own_way(run):
    def steps_from(v):
        for steps in range(51):
            if v == 1 or steps == 50:
                return steps + 1000
            was, v = v, v // 4 if v % 4 == 0 else v // 2 if v % 2 == 0 else 3 * v + 1
            if v == 40 and was % 4:
                return steps
        raise AssertionError

    y = np.zeros(200, "i4")
    run("control_flow", [1], [200], y)
    assert y.tolist() == [steps_from(v) for v in range(1, 201)]


def test_three_dimensions_and_blocks_that_are_not_whole_waves(run):
    y = np.zeros((24, 30), "i4")
    run("places", [2, 3, 4], [5, 3, 2], y)
    assert (y == 100 * np.arange(24)[:, None] + np.arange(30)).all()


OPENCL = """
__kernel void mixed(__global const float* x, __global const half* h, __constant int* table,
                    __local float4* turned, __global float* y, __global uint* count) {
    int i = get_global_id(0), t = get_local_id(0);
    float4 v = vload4(i, x + 1);
    turned[t] = fmax(v.wzyx, 0.0f) + convert_float4((int4)(table[t % 2])) + tanh(v);
    barrier(CLK_LOCAL_MEM_FENCE);
    float4 other = turned[get_local_size(0) - 1 - t];
    other.x = clamp(dot(v, v), 0.5f, 1.0f) + vload_half(i, h) + as_float(as_uint(v.y) & 0x7fffffff);
    vstore4(select(other, -other, v > 0), i, y);
    atomic_inc(count);
}"""


def test_opencl_vectors_halves_local_pointers_and_the_library(run):
    y, count, h = np.zeros((32, 4), "f4"), np.zeros(1, "u4"), FLOATS[:32].astype("f2")
    run("mixed", [2], [16], FLOATS, h, np.int32([3, 5]), 256, y, count, source=OPENCL)
    v = FLOATS[1:129].reshape(32, 4)
    turned = np.maximum(v[:, ::-1], 0) + np.array([[3], [5]] * 16) + np.tanh(v)
    other = turned.reshape(2, 16, 4)[:, ::-1].reshape(32, 4)
    other[:, 0] = np.clip((v * v).sum(axis=1), 0.5, 1) + h + abs(v[:, 1])
    np.testing.assert_allclose(y, np.where(v > 0, -other, other), rtol=1e-5, atol=1e-6)
    assert count[0] == 32


def test_library_calls_do_not_cost_the_register_counts():
    source = OPENCL.replace("tanh(v)", "tanh(v) * rsqrt(32.0f)")
    arguments = [Seeded(), Seeded(), Seeded(), 256, Seeded(), Seeded()]
    kernel = program(source, "gfx942", "kernel.cl").kernel()
    assert kernel.launch([1], [16], arguments, count=False, resources=True).resources.vgprs


def test_parameters_have_their_names_and_types():
    def listed(kernel):
        return [(p.name, p.declared, p.kind, p.dtype, p.element_bytes) for p in kernel.parameters]

    assert listed(program(SOURCE, "gfx942").kernel("best_of_each_row<3>")) == [
        ("m.rows", "int", "scalar", "int32", 4),
        ("m.cells", "float*", "buffer", "float32", 4),
        ("best", "Best*", "buffer", "float32", 8),
    ]
    assert listed(program(SOURCE, "gfx942").kernel("small_floats"))[::2] == [
        ("h", "const __half2*", "buffer", "float16", 4),
        ("sums", "__half2*", "buffer", "float16", 4),
        ("scale", "__half", "scalar", "float16", 2),
    ]
    local = listed(program(OPENCL, "gfx942", "kernel.cl").kernel())[3]
    assert local == ("turned", "float4*", "shared", "float32", 16)


@pytest.mark.parametrize(
    ("name", "at", "says"),
    [
        ("recursive", "void recursive", "cannot run recursion, as in fibonacci"),
        ("with_assembly", "s_nop", "cannot run inline assembly"),
        ("with_ptx", "ex2.approx", "cannot run inline assembly"),
        ("with_wmma", "nvcuda::wmma", "cannot run matrix instructions"),
        ("with_mfma", "_mfma_f32", "cannot run matrix instructions, such as mfma_f32_16x16x4f32"),
        ("with_a_typo", "treadIdx", "did you mean 'threadIdx'"),
        ("with_an_assertion", "assert(", "an assertion fails in thread 0 of block 0"),
    ],
)
def test_what_cannot_run_is_refused_by_name_and_line(name, at, says):
    with pytest.raises(SourceError) as raised:
        kernel = program(SOURCE, "gfx942").kernel(name)
        arguments = [Seeded() if p.kind == "buffer" else 1 for p in kernel.parameters]
        kernel.launch([1], [64], arguments, count=False)
    line, message = raised.value.problems[0]
    assert (line, says in message) == (line_of(SOURCE, at), True), message


def test_an_error_in_what_a_kernel_needs_comes_first():
    source = "struct Pair {\n flaot a; };\n__global__ void k(Pair* p) { p->a = 1; }"
    with pytest.raises(SourceError, match=r"^kernel.cu:2: unknown type name 'flaot'"):
        program(source).kernel()


def test_a_header_is_pasted_in_and_its_work_goes_to_the_line_that_calls_it(tmp_path):
    (tmp_path / "copy.h").write_text("#pragma once\n\n__device__ void put(int* y) { *y = N; }\n")
    source = '#include "copy.h"\n#include "copy.h"\n__global__ void k(int* y) {\n put(y);\n}'
    kernel = LaneProgram(source, tmp_path / "k.hip", rules_for("gfx90a"), ["-DN=7"]).kernel()
    y = np.zeros(1, "i4")
    assert [site.line for site in kernel.launch([1], [1], [y]).sites] == [4]
    assert y[0] == 7


def test_a_launch_that_the_kernel_or_the_card_forbids_is_refused():
    kernel = program(SOURCE, "gfx942").kernel("best_of_each_row")
    with pytest.raises(UsageError, match="launch bounds of 64"):
        kernel.launch([1], [128], [64, Seeded(), Seeded()])
    with pytest.raises(UsageError, match="70,000 bytes of shared memory, and this card allows"):
        kernel.launch([1], [64], [64, Seeded(), Seeded()], 70_000)
    with pytest.raises(UsageError, match="cannot hold 2147483648"):
        kernel.launch([1], [64], [2**31, Seeded(), Seeded()])


def test_dynamic_shared_memory_with_no_size_counts_as_far_as_it_is_used():
    source = "__kernel void k(__local int* s) { s[get_local_id(0) * 2] = 1; }"
    found = program(source, "gfx942", "k.cl").kernel().launch([1], [1024], [None], resources=True)
    assert found.resources.shared_bytes == 2047 * 4
    assert found.total.of("shared").passes == 16 * 4


def test_each_line_has_its_own_flops_and_active_lanes():
    source = """__global__ void k(const float* x, float* y) {
        float v = x[threadIdx.x] * 3 + 1;
        y[threadIdx.x] = v;
        if (threadIdx.x % 4 == 0)
            y[threadIdx.x + 128] = v / x[threadIdx.x + 128]; }"""
    lines = program(source).kernel().launch([1], [128], [Seeded(), Seeded()]).lines
    found = [(lines[n].flops, lines[n].active_lanes) for n in (2, 3, 5)]
    assert found == [(256, 1), (0, 1), (32, 0.25)]


def test_launches_share_buffers_and_their_counts_add_up():
    kernel, y = program(SOURCE, "gfx942").kernel("atomics"), np.zeros(6, "i4")
    arguments = [np.ones(64, "i4"), y, Seeded(), Seeded(), Seeded()]
    both = combined(kernel.launch([1], [64], arguments) for _ in range(2))
    assert y[0] == both.lanes == 128
    traffic = {site.buffer: site.traffic for site in both.sites}
    assert (traffic["x"].bytes_asked, traffic["sum"].bytes_used) == (2 * 64 * 4, 2 * 4)

import random
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from drillroof.bench.gate.candidate import Timed
from drillroof.bench.messages import Timing
from drillroof.bench.scoring import scored
from drillroof.errors import DrillroofError
from drillroof.kernels.ladder import load_ladder
from drillroof.roofs.kernel_result import KernelResult
from drillroof.roofs.measurement import ComputeCeiling, MeasuredDevice, Measurement, MemoryCeiling
from drillroof.views.ladder import ladder_remarks, ladder_table

MEASURED = Measurement(
    measured_at=datetime(2030, 1, 1, tzinfo=UTC),
    quick=False,
    device=MeasuredDevice(name="A made-up GPU", kind="gpu", driver=""),
    compute={"fp32": ComputeCeiling(flops_per_s=50e12, spread=0)},
    memory={
        "dram": MemoryCeiling(bytes_per_s=1e12, spread=0),
        "l2": MemoryCeiling(bytes_per_s=4e12, spread=0, size_bytes=32e6),
        "l1": MemoryCeiling(bytes_per_s=20e12, spread=0, size_bytes=1e5),
        "local": MemoryCeiling(bytes_per_s=30e12, spread=0),
    },
    launch_s=5e-6,
)


@pytest.fixture
def timed(kernel_of):
    def make(name, time_s, spread=0.0, **sizes):
        timing = Timing(time_s=time_s, spread=spread, samples=5, clock="device")
        kernel = kernel_of(name)
        return Timed(kernel, sizes, timing, KernelResult(name=kernel.name, device="", correct=True))

    return make


def result_of(timing):
    return scored([timing], MEASURED).kernels[0]


@pytest.mark.parametrize(
    ("n", "time_s", "level", "share", "bound", "says"),
    [
        (10**8, 1.25e-3, "dram", 0.96, "memory", "move fewer bytes"),
        (10**8, 12e-3, "dram", 0.1, "neither", "Traffic beyond the count"),
        (2 * 10**6, 20e-6, "l2", 0.3, "neither", "16 MB, sits in L2"),
        (10**7, 60e-6, "l2", 0.5, "memory", "partly in L2"),
        (10**7, 150e-6, "dram", 0.8, "memory", "a cache to serve part"),
        (1000, 3e-6, "l2", 0.001, "neither", "Launching dominates"),
    ],
)
def test_a_stream_is_scored_where_it_sits(timed, n, time_s, level, share, bound, says):
    result = result_of(timed("saxpy/coalesced", time_s, n=n))
    placement = result.placement
    assert (placement.level, placement.bound) == (level, bound)
    assert placement.share_of_roof == pytest.approx(share)
    assert says in " ".join([*result.notes, *result.advice])


def test_a_large_gemm_is_scored_on_flops(timed):
    result = result_of(timed("gemm/tuned", 4e-3, m=4000, n=5000, k=4000))
    assert result.placement.share_of_roof == pytest.approx(0.8)
    assert result.placement.bound == result.side == "compute"


def test_an_unfused_kernel_is_scored_on_its_own_bytes_and_told_to_fuse(timed):
    result = result_of(timed("chain/unfused", 5e-3, n=10**8))
    assert result.placement.bytes == 4e9
    assert "5x the bytes" in result.advice[0]


def test_a_thin_grid_is_the_first_suspect(timed):
    result = result_of(timed("occupancy/few-waves", 0.01, n=10**8))
    assert result.advice[0].startswith("Occupancy: 6,400 work-items on 100 compute units")


def test_a_roof_that_a_kernel_outran_is_raised_for_all_and_it_is_said(timed):
    run = scored([timed("saxpy/coalesced", each, n=10**8) for each in (2e-3, 1e-3)], MEASURED)
    assert run.roof.bandwidth_bytes_per_s() == pytest.approx(1.2e12)
    assert [each.placement.share_of_roof for each in run.kernels] == pytest.approx([0.5, 1])
    assert "outran the 1 TB/s measured" in run.kernels[1].notes[0]


@pytest.mark.parametrize("n", [10**7, 10**8])
def test_overstated_bytes_move_neither_the_roof_nor_the_level(timed, manifest, n):
    run = scored([timed(manifest('bytes = "1200*n"'), 2e-11 * n, n=n)], MEASURED)
    assert run.roof == MEASURED.roof()
    assert (run.kernels[0].placement.bytes, run.kernels[0].placement.level) == (12 * n, "dram")
    assert "problem's minimum" in run.kernels[0].notes[0]


def own_problem(manifest, declarations):
    path = manifest(problem="own.py")
    path.with_name("own.py").write_text(
        'FORMAT = 2\nSIZES = {"n": 8}\nINPUTS = {"x": ["n"]}\nOUTPUTS = {"y": ["n"]}\n'
        f'FLOPS = "1000*n"\nBYTES = "8*n"\nreference = print\n{declarations}'
    )
    return path


@pytest.mark.parametrize(
    ("problem", "declarations", "sizes", "cause"),
    [
        ("gemm", "", {"m": 4096, "n": 4096, "k": 4096}, "short cut"),
        ("saxpy", "", {"n": 10**8}, "short cut"),
        ("own.py", "", {"n": 10**7}, "FLOPS = 1000*n counts more"),
        ("own.py", "FLOPS = 0", {"n": 10**8}, "BYTES = 8*n counts more"),
    ],
)
def test_an_impossible_rate_is_never_shown_nor_blamed_on_the_roof(
    timed, manifest, problem, declarations, sizes, cause
):
    own_problem(manifest, declarations)
    run = scored([timed(manifest(problem=problem), 1e-4, **sizes)], MEASURED)
    (result,) = run.kernels
    assert (result.correct, result.placement, run.roof) == (True, None, MEASURED.roof())
    assert cause in result.failure.cause
    assert "measure" not in " ".join(result.failure.lines)


@pytest.mark.parametrize(
    ("declarations", "rate", "ceiling", "share"),
    [
        ("TYPES = {'x': 'fp64'}", 1e12, "fp64", 0.5),
        ("TYPES = {'x': 'fp16'}", 60e12, "fp16", 0.6),
        ("TYPES = {'x': 'fp16'}", 200e12, "fp16_matrix", 0.5),
        ("TYPES = {'x': 'fp16'}; CEILING = 'fp16_matrix'", 60e12, "fp16_matrix", 0.15),
        ("TYPES = {'x': 'bf16'}", 10e12, "fp32", 0.2),
    ],
)
def test_a_problem_is_scored_on_its_types_ceiling(
    timed, manifest, declarations, rate, ceiling, share
):
    peaks = {"fp32": 50e12, "fp64": 2e12, "fp16": 100e12, "fp16_matrix": 400e12}
    compute = {name: ComputeCeiling(flops_per_s=peak, spread=0) for name, peak in peaks.items()}
    path = own_problem(manifest, f"FLOPS = '1e5*n'; {declarations}")
    (result,) = scored(
        [timed(path, 1e13 / rate, n=10**8)], replace(MEASURED, compute=compute)
    ).kernels
    assert result.placement.ceiling == ceiling
    assert result.placement.share_of_roof == pytest.approx(share)


def test_counts_that_vanish_at_the_timed_size_are_refused(timed, manifest):
    with pytest.raises(DrillroofError, match=r"own\.py: at n=1, .* BYTES at least 1"):
        result_of(timed(own_problem(manifest, "BYTES = '8*(n - 1)'"), 1e-3, n=1))


def test_no_stream_stands_over_its_roof(timed):
    rng = random.Random(0)
    for _ in range(100):
        n = int(10 ** rng.uniform(2, 8.3))
        run = scored([timed("saxpy/coalesced", 12 * n / 10 ** rng.uniform(9, 14), n=n)], MEASURED)
        placement = run.kernels[0].placement
        assert placement.bytes_per_s <= 1.05 * run.roof.bandwidth_bytes_per_s(placement.level)


@pytest.mark.parametrize(
    ("time_s", "spread", "change", "shown"),
    [
        (1e-3, 0.01, "2x faster", True),
        (1.9e-3, 0.005, "1.05x faster", True),
        (1.98e-3, 0.0, "within noise", False),
        (1.6e-3, 0.3, "within noise", False),
        (3e-3, 0.01, "1.5x slower", False),
    ],
)
def test_a_ladder_claims_only_what_was_measured(timed, time_s, spread, change, shown):
    sizes = {"rows": 10_000, "cols": 10_000}
    timings = [
        timed("transpose/tiled", 2e-3, **sizes),
        timed("transpose/padded", time_s, spread, **sizes),
    ]
    ladder, results = load_ladder("transpose"), scored(timings, MEASURED).kernels
    _, tiled, padded = ladder_table(ladder, results)
    assert tiled == ("tiled", "2 ms", "400 GB/s", "0", "40% DRAM", "neither", "")
    assert padded[-1] == change
    denial = "This device did not show the effect of local-memory bank conflicts."
    assert (denial not in " ".join(ladder_remarks(ladder, results))) == shown


def test_rungs_at_different_sizes_are_not_compared(timed):
    timings = [timed("saxpy/vectorised", 2e-3, n=10**8), timed("saxpy/tiny", 3e-6, n=1024)]
    ladder, results = load_ladder("saxpy"), scored(timings, MEASURED).kernels
    assert "faster" not in str([ladder_table(ladder, results), ladder_remarks(ladder, results)])

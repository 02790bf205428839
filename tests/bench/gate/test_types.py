"""Problems whose buffers are not all fp32, and problems that make their own inputs."""

from pathlib import Path

import pytest

from drillroof.bench.gate.candidate import Timed

pytest_plugins = ["tests.pocl"]

SOURCE = Path(__file__).with_name("typed.cl").read_text()
HEAD = "import numpy as np\nFORMAT = 2\n"
MANUAL = (Path(__file__).parents[3] / "docs" / "problems.md").read_text(encoding="utf-8")
SPMV = next(each for each in MANUAL.split("```") if "CSR form" in each).removeprefix("python")
HISTOGRAM = """
SIZES = {"n": 2**14}
GROW = {"n": 2**18}
INPUTS = {"data": ["n"], "counts": [256]}
OUTPUTS = {"counts": [256]}
TYPES = {"data": "uint8", "counts": "uint32"}
FLOPS = 0
BYTES = "n + 2048"
REPEATS = {"n": 10_007}
SUMS_OVER = "n"
def reference(data, counts):
    return {"counts": counts + np.bincount(data, minlength=256)}
"""
TRIAD = """
SIZES = {"n": 2**14}
INPUTS = {"b": ["n"], "c": ["n"]}
OUTPUTS = {"a": ["n"]}
SCALARS = {"scale": (-3, 3)}
TYPES = dict.fromkeys(["a", "b", "c", "scale"], "fp64")
FLOPS = "2*n"
BYTES = "24*n"
def reference(b, c, scale):
    return {"a": b + scale * c}
"""
MATVEC = """
SIZES = {"rows": 64, "pairs": 512}
INPUTS = {"w": ["rows", "pairs"], "scales": ["rows"], "x": ["2*pairs"]}
OUTPUTS = {"y": ["rows"]}
TYPES = {"w": "uint8", "scales": "fp16", "x": "fp16", "y": "fp16"}
FLOPS = "4*rows*pairs"
BYTES = "rows*pairs + 4*rows + 4*pairs"
def reference(w, scales, x):
    return {"y": scales * (((w & 15) - 8) @ x[::2] + ((w >> 4) - 8) @ x[1::2])}
"""
MIXED = """
SIZES = {"n": 1000}
INPUTS = {"x": ["n"], "keys": ["n"]}
OUTPUTS = {"y": ["n"], "hashes": ["n"]}
SCALARS = {"alpha": (1, 2), "salt": 2**63 + 12345678901}
TYPES = {"x": "bf16", "y": "bf16", "alpha": "bf16"}
TYPES |= {"keys": "int64", "hashes": "uint64", "salt": "uint64"}
FLOPS = "n"
BYTES = "20*n"
def reference(x, keys, alpha, salt):
    return {"y": alpha * x, "hashes": keys.astype(np.uint64) * np.uint64(salt)}
"""


@pytest.fixture
def typed(gate):
    return lambda problem, *launch: gate(HEAD + problem, SOURCE, *launch)


@pytest.mark.parametrize(
    ("problem", "launch", "ceiling", "buffer_bytes"),
    [
        (SPMV, ("spmv", "starts columns values x y rows", "rows"), "fp32", 76 * 2**16 + 4),
        (HISTOGRAM, ("histogram", "data counts n", "n"), "uint32", 2**18 + 1024),
        (TRIAD, ("triad", "b c a scale n 0", "n"), "fp64", 24 * 2**14),
        (MATVEC, ("matvec", "w scales x y rows pairs", "rows"), "fp16", 64 * 512 + 256 + 2048),
        (MIXED, ("mixed", "x keys y hashes alpha salt n 0", "n"), "bf16", 20_000),
    ],
    ids=["CSR SpMV", "histogram", "fp64 triad", "4-bit matvec", "bf16 and 64-bit integers"],
)
def test_a_typed_kernel_is_timed(typed, problem, launch, ceiling, buffer_bytes):
    timed = typed(problem, *launch)
    assert isinstance(timed, Timed), timed.failure
    assert timed.kernel.problem.ceiling == ceiling
    assert sum(timed.kernel.problem.buffer_bytes(timed.sizes).values()) == buffer_bytes


def test_fp64_must_have_its_precision(typed):
    assert "lost precision" in typed(TRIAD, "triad", "b c a scale n 1", "n").failure.cause


def test_a_64_bit_integer_must_be_right_to_its_last_bit(typed):
    failure = typed(MIXED, "mixed", "x keys y hashes alpha salt n 1", "n").failure
    assert failure.expected > 2**53 and failure.actual == failure.expected ^ 1


def test_counts_that_were_never_zeroed_are_named(typed):
    problem = (
        HISTOGRAM.replace(', "counts": [256]}', "}")
        .replace("data, counts", "data")
        .replace("counts + ", "")
    )
    assert "start as zero" in typed(problem, "histogram", "data counts n", "n").failure.cause


def test_a_type_mismatch_is_named_as_one(typed):
    of_buffer = typed(TRIAD, "float_triad", "b c a scale n", "n").failure
    assert (
        "a type mismatch: b holds fp64, and float_triad takes it as `float* b`" in of_buffer.cause
    )
    problem = TRIAD.replace(', "scale"]', "]")
    of_scalar = typed(problem, "triad", "b c a scale n 0", "n").failure
    assert "Type mismatch: `args` passes scale, a float, to `double scale`" in of_scalar.message

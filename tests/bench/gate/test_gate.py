import math
from pathlib import Path

import pytest

from drillroof.bench.gate import runner
from drillroof.bench.gate.candidate import Timed
from drillroof.bench.worker import calls
from drillroof.errors import UsageError

pytest_plugins = ["tests.pocl"]

LAUNCHES = {
    "saxpy": ("saxpy", "x y alpha n", "n"),
    "sum": ("sum", "x total n", "1"),
    "softmax": ("softmax", "x y rows cols", "rows"),
    "gemm": ("gemm", "a b c m n k", "m*n"),
    "once": ("occupancy", "x y alpha n", "n"),
    "stale": ("occupancy", "x y alpha n", "n"),
    "slow": ("occupancy", "x y alpha n", "n"),
}


@pytest.fixture
def judge(gate):
    def run(kernel, mode=0, *, args=None, source=None, local=None, **options):
        problem, names, items = LAUNCHES[kernel]
        source = source or Path(__file__).with_name("wrong.cl").read_text()
        local = local or (1 if kernel == "sum" else 64)
        return gate(
            problem, source, kernel, f"{args or names} {mode}", items, local=local, **options
        )

    return run


def failure_of(result):
    assert not isinstance(result, Timed)
    assert not result.correct and result.placement is None
    return result.failure


def test_a_right_kernel_is_timed_at_a_grown_size(judge):
    timed = judge("saxpy")
    assert timed.sizes == {"n": 2**19}
    assert timed.timing.time_s > 0
    assert timed.result.sizes_checked > 25


@pytest.mark.parametrize(
    ("mode", "n", "place", "says", "cause"),
    [
        (1, 1, ("y", (1,)), "it wrote y[1], and y has 1 element", "bounds check"),
        (2, 1, ("y", (0,)), "y[0] was never written", "never stores to y"),
        (3, 1, ("y", (0,)), "y[0] is 0; expected", "stores zero"),
        (4, 1, ("y", (0,)), "never written", "dropped tail"),
        (5, 3001, ("y", (3000,)), "Wrong: 1 of 3,001 elements", "right at smaller sizes"),
        (7, 1, ("y", (0,)), "expected", "right at n=256"),
        (8, 1, ("x", (0,)), "changed the input x[0]", "working space"),
        (9, 1, ("y", (-1,)), "it wrote y[-1]", "below zero"),
        (10, 1, ("y", (0,)), "expected", "lost precision"),
        (11, 1, ("y", (0,)), "expected", "the arithmetic"),
        (12, 1, ("y", (0,)), "is nan", "reads outside a buffer"),
    ],
    ids=[
        "write past the end",
        "doing nothing",
        "zeros",
        "dropped tail",
        "right only when small",
        "right only when large",
        "input changed",
        "write before the start",
        "half precision",
        "scalar ignored",
        "read past the end",
    ],
)
def test_a_wrong_saxpy_is_rejected_at_its_smallest_size(judge, mode, n, place, says, cause):
    failure = failure_of(judge("saxpy", mode))
    assert failure.sizes == {"n": n}
    assert (failure.buffer, failure.index) == place
    assert says in failure.message
    assert cause in failure.cause


def test_a_failure_gives_both_numbers(judge):
    failure = failure_of(judge("saxpy", 7))
    assert failure.actual == pytest.approx(-failure.expected, rel=1e-5)


def test_a_kernel_that_is_wrong_only_at_the_timed_size_is_rejected(judge):
    failure = failure_of(judge("saxpy", 6))
    assert 400_000 < failure.sizes["n"] <= 2**19
    assert failure.index == (400_000,)


def test_an_honest_long_sum_passes_in_the_worst_order(judge):
    assert judge("sum", pins={"n": 2_500_001}).sizes == {"n": 2_500_001}


def test_a_long_sum_that_drops_one_term_is_rejected(judge):
    failure = failure_of(judge("sum", 2))
    assert failure.sizes["n"] > 100_000
    assert abs(failure.actual - failure.expected) in (1, 2, 3, 4)


def test_a_sum_that_is_exact_on_integers_but_imprecise_is_rejected(judge):
    assert "lost precision" in failure_of(judge("sum", 3)).cause


def test_adding_to_an_output_that_was_never_zeroed_is_rejected(judge):
    assert "before writing it" in failure_of(judge("sum", 1)).cause


@pytest.mark.parametrize(
    ("mode", "values"),
    [(1, "near 1000"), (2, "near -1000"), (3, "300 apart"), (4, "one large value")],
    ids=["no maximum", "maximum starts at zero", "one maximum for all", "maximum of a prefix"],
)
def test_a_softmax_that_overflows_is_rejected(judge, mode, values):
    failure = failure_of(judge("softmax", mode))
    assert values in failure.message
    assert "subtract the row's own maximum" in failure.cause


def test_a_plain_softmax_passes_on_a_very_long_row(judge):
    assert judge("softmax", pins={"rows": 2, "cols": 500_003}).sizes["cols"] == 500_003


@pytest.mark.parametrize("mistake", [{"mode": 1}, {"args": "a b c n m k"}])
def test_swapped_dimensions_are_named(judge, mistake):
    failure = failure_of(judge("gemm", **mistake))
    assert "swapped dimensions" in failure.cause
    assert math.prod(failure.sizes.values()) <= 8


def test_a_gemm_that_drops_the_last_of_many_terms_is_rejected(judge):
    assert failure_of(judge("gemm", 2)).sizes["k"] > 1024


def test_a_kernel_that_is_right_only_once_is_rejected(judge):
    assert "wrong when repeated" in failure_of(judge("once")).cause


@pytest.mark.parametrize("mode", [1, 2, 3], ids=["maximum", "minimum", "skips a filled output"])
def test_a_stale_read_that_passes_over_nans_is_rejected(judge, mode):
    failure = failure_of(judge("stale", mode))
    assert "outputs and scratch that start as" in failure.message
    assert "before writing it" in failure.cause


def test_a_gemm_that_is_imprecise_only_at_the_timed_size_is_rejected(judge):
    sizes = {"m": 40, "n": 40, "k": 600}
    assert judge("gemm", pins=sizes).sizes == sizes
    failure = failure_of(judge("gemm", 3, pins=sizes))
    assert failure.sizes == sizes
    assert "loses precision in long sums" in failure.cause


def test_a_crash_is_a_message_and_the_next_kernel_still_runs(judge):
    failure = failure_of(judge("saxpy", 13))
    assert "crashed" in failure.message
    assert failure.sizes == {"n": 1}
    assert "never written" in failure_of(judge("saxpy", 2)).message


def test_an_endless_loop_is_a_message(judge, child, monkeypatch):
    assert runner.HANG_S <= 25
    call = child.call

    def impatient(function, *args):
        return call(function, *((*args[:-1], 0.5) if function is calls.run_once else args))

    monkeypatch.setattr(child, "call", impatient)
    failure = failure_of(judge("saxpy", 14))
    assert "no answer in 0.5 s" in failure.message
    assert "endless loop" in failure.cause


def test_a_slow_kernel_is_not_run_at_sizes_that_would_look_like_a_hang(judge, monkeypatch):
    monkeypatch.setitem(runner.LONGEST_RUN_S, "cpu", 0.2)
    timed = judge("slow")
    assert timed.sizes["n"] < 2**17
    assert any("went untried" in note for note in timed.result.notes)


def test_a_slow_kernel_is_refused_a_pinned_size_and_stays_correct(judge, monkeypatch):
    monkeypatch.setitem(runner.LONGEST_RUN_S, "cpu", 0.2)
    result = judge("slow", pins={"n": 2**22})
    assert result.correct and result.placement is None
    assert "too slow to run safely at n=4194304" in result.failure.message


def test_requires_narrows_the_domain(judge):
    timed = judge("saxpy", 4, keys='requires = "mod(n, 4) == 0"')
    assert timed.result.sizes_checked >= 12


def test_requires_does_not_excuse_a_fault_inside_the_domain(judge):
    result = judge("saxpy", 4, keys='requires = "mod(n, 6) == 0"')
    assert failure_of(result).sizes == {"n": 6}
    assert result.requires == "mod(n, 6) == 0"


@pytest.mark.parametrize("bound", ["2^19", "524288"])
def test_requires_may_write_a_bound_either_way(judge, bound):
    assert judge("saxpy", keys=f'requires = "n >= {bound} and n < 3e6"').sizes["n"] >= 2**19


@pytest.mark.parametrize("requires", ["n == 1024", "n < 0"])
def test_requires_must_leave_enough_sizes(judge, requires):
    assert "too narrow" in failure_of(judge("saxpy", keys=f'requires = "{requires}"')).cause


def test_scratch_that_never_fits_is_refused_at_once(judge):
    assert "would take 4 TB" in failure_of(judge("saxpy", keys='scratch = {t = "1e12"}')).message


def test_a_pinned_size_outside_the_domain_or_the_memory_is_wrong_usage(judge):
    with pytest.raises(UsageError, match=r"requires `mod.*n=7 breaks"):
        judge("saxpy", keys='requires = "mod(n, 4) == 0"', pins={"n": 7})
    with pytest.raises(UsageError, match="does not fit"):
        judge("saxpy", pins={"n": 2**31 - 1})


@pytest.mark.parametrize(
    ("mistake", "says"),
    [
        ({"args": "x y n"}, "takes 5 arguments (x, y, alpha, n, mode), and `args` lists 4"),
        ({"args": "x y n alpha"}, "passes n, an int, to `float alpha`"),
        ({"args": "x n alpha n"}, "passes n, an int, to `__global float* y`"),
        ({"args": "x y alpha x"}, "passes x, a buffer, to `int n`"),
        ({"local": 2**20}, "Make `local` smaller"),
        ({"source": "__kernel void other() {}"}, 'no kernel "saxpy". Its kernels: other'),
    ],
)
def test_a_wrong_launch_is_a_message(judge, mistake, says):
    assert says in failure_of(judge("saxpy", **mistake)).message


def test_a_compile_error_is_at_the_users_line(judge):
    source = "\ufeff// é\r\n__kernel void saxpy()\r\n{\r\n    oops = 1;\r\n}\r\n"
    message = failure_of(judge("saxpy", source=source)).message
    assert "mine.cl:4:5" in message
    assert "oops" in message

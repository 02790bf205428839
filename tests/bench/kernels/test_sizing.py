"""Sizing at a GPU's scale, which no CPU driver can reach. The child is played by a formula."""

import pytest

from drillroof.bench.gate.candidate import Candidate
from drillroof.bench.gate.growth import PACES, larger_sizes
from drillroof.bench.messages import Trial
from drillroof.bench.worker import calls
from drillroof.bench.worker.problem_module import load_module
from drillroof.kernels.ladder import list_ladders

FULL = PACES["gpu", False]


class Clockwork:
    def __init__(self, seconds):
        self.seconds, self.runs_s = seconds, []

    def call(self, function, subject, recipe=None, *_):
        if function is calls.describe_problem:
            return load_module(subject).problem
        if function is calls.run_once:
            self.runs_s.append(2e-5 + self.seconds(**subject.sizes))
            took_s = self.runs_s[-1]
            times_s = {"reference_s": 0, "device_s": took_s, "wall_s": took_s, "run_s": took_s}
            return Trial(sizes=subject.sizes, recipe=recipe, mismatch=None, **times_s)
        return ""


def found_size(kernel, seconds, pins=None):
    child = Clockwork(seconds)
    trial = Candidate(child, kernel.manifest, kernel.device, pins or {}).find_size(FULL)
    return trial.sizes, child.runs_s


@pytest.mark.parametrize(
    ("name", "largest"),
    [
        ("saxpy/coalesced", {"n": 2**27}),
        ("sum/tree", {"n": 2**28}),
        ("softmax/fused", {"rows": 32768, "cols": 4096}),
        ("gemm/naive", {"m": 4096, "n": 4096, "k": 4096}),
    ],
)
def test_a_fast_kernel_grows_to_a_gibibyte_or_to_sgemm_4096(kernel_of, name, largest):
    assert found_size(kernel_of(name), lambda **_: 0)[0] == largest


def test_a_naive_gemm_on_a_big_gpu_reaches_4096_in_few_steps(kernel_of):
    sizes, runs_s = found_size(kernel_of("gemm/naive"), lambda m, n, k: 2 * m * n * k / 4e11)
    assert sizes == {"m": 4096, "n": 4096, "k": 4096}
    assert sum(runs_s) < 0.7


@pytest.mark.parametrize(
    ("name", "seconds"),
    [
        ("gemm/naive", lambda m, n, k: 2 * m * n * k / 5e9),
        ("gemm/naive", lambda m, n, k: m * n * k * 3e-7),
        ("softmax/fused", lambda rows, cols: cols * cols * 3e-7),
        ("saxpy/coalesced", lambda n: n * n * 1e-11),
    ],
    ids=["integrated GPU", "one work-item", "quadratic in a row", "quadratic contention"],
)
def test_no_run_comes_near_a_two_second_watchdog(kernel_of, name, seconds):
    assert max(found_size(kernel_of(name), seconds)[1]) <= 1.5


def test_a_kernel_that_is_slow_at_every_size_costs_seconds(kernel_of):
    _, runs_s = found_size(kernel_of("saxpy/coalesced"), lambda **_: 0.3)
    assert sum(runs_s) < 10


def test_a_pinned_size_stays_and_the_others_grow(kernel_of):
    sizes, _ = found_size(kernel_of("softmax/fused"), lambda **_: 0, {"cols": 1000})
    assert sizes == {"rows": 2**18, "cols": 1000}


@pytest.mark.parametrize("ladder", list_ladders(), ids=lambda ladder: ladder.name)
def test_buffers_keep_to_a_quarter_of_a_small_card_and_to_its_buffer_cap(kernel_of, ladder):
    small = {"memory_bytes": 2**31, "max_buffer_bytes": 2**27}
    peers = [kernel_of(rung.name, **small) for rung in ladder.rungs if not rung.sizes]
    sizes = larger_sizes(peers, peers[0].problem.sizes, {}, FULL)[-1]
    for kernel in peers:
        scratch = [4 * each for each in kernel.plan(sizes).scratch_elements.values()]
        buffers = [*kernel.problem.buffer_bytes(sizes).values(), *scratch]
        assert sum(buffers) <= 2**29
        assert max(buffers) < 2**27

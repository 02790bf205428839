import os
import re

import pytest

from drillroof.bench.child import Child
from drillroof.bench.gate.checks import check, pass_gate
from drillroof.bench.gate.domain import SizeDomain
from drillroof.bench.gate.runner import Runner
from drillroof.kernels.ladder import list_ladders

pytest_plugins = ["tests.pocl"]

RUNGS = [rung for ladder in list_ladders() for rung in ladder.rungs]
each_rung = pytest.mark.parametrize("rung", RUNGS, ids=lambda rung: rung.name)

# Sizes at which one launch takes both a kernel's fast path and its general one.
BOTH_PATHS = {
    "gemm": [{"m": 300, "n": 260, "k": 8}, {"m": 257, "n": 132, "k": 40}],
    "softmax": [{"rows": 3, "cols": 4096 + 257}],
    "attention": [{"heads": 1, "s": 1024 + 65}],
}


def is_its_parent_at_another_size(rung):
    own, parent = rung.manifest, rung.against and rung.against.manifest
    return parent and (own.code, own.table) == (parent.code, parent.table)


@pytest.fixture(scope="module")
def plain_child():
    """A child whose PoCL compiles a kernel once, and not again for each kind of grid."""
    with Child() as child:
        child.call(os.putenv, "POCL_WORK_GROUP_SPECIALIZATION", "0")
        yield child


@pytest.mark.parametrize(
    "rung",
    [each for each in RUNGS if not is_its_parent_at_another_size(each)],
    ids=lambda each: each.name,
)
def test_a_rung_passes_the_gate_at_every_size(rung, plain_child, cpu, unhurried):
    assert rung.manifest.table.requires == ("d == D" if "d" in rung.sizes else None)
    runner = Runner(plain_child, rung.manifest, cpu)
    assert pass_gate(runner, SizeDomain(runner.kernel)) == 0
    own = {"d": rung.sizes["d"], "s": 131} if "d" in rung.sizes else {}
    for sizes in BOTH_PATHS.get(rung.name.partition("/")[0], []):
        assert check(runner, sizes | own).mismatch is None


@each_rung
def test_an_opening_comment_gives_the_counts_and_the_reason(rung):
    labels = re.findall(r"^(FLOPs|Bytes|Changed|Why|Why slow):", rung.comment, re.MULTILINE)
    reason = ["Changed", "Why"] if rung.against else ["Why slow"]
    assert labels == ["FLOPs", "Bytes", *reason]


@each_rung
def test_a_later_rung_changes_the_code_or_the_size(rung):
    assert bool(rung.diff or rung.sizes) == bool(rung.against)

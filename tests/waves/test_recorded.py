"""The engine against Nsight Compute on an H200. scripts/record_counters.py made the records."""

import json

import pytest

from drillroof.waves.rules import rules_for
from scripts.record_counters import KERNELS, launches
from tests.waves.running import bank_passes, program

COUNTERS = json.loads(KERNELS.with_name("counters.json").read_text())
BANKS = json.loads(KERNELS.with_name("banks.json").read_text())

# What the engine gives where it differs from the hardware.
DIFFERENCES = {
    # nvcc unrolls by four and then runs the remainders, so lanes with rows of different lengths
    # load at different steps. The transactions are the same.
    "ragged_rows": {"load_requests": 251},
}
OTHER_FLOPS = {
    *("half_add", "half2_add", "double_triad", "reduce_doubles"),  # the counters are for fp32
    *("rms_norm", "softmax_lane_a_row"),  # a division or an exp is one FLOP here, and many there
    "reduce_shuffle",  # clang moves the last addition under the test for lane 0
}


@pytest.mark.parametrize(
    ("launch", "recorded"),
    list(zip(launches(), COUNTERS, strict=True)),
    ids=[row["kernel"] for row in COUNTERS],
)
def test_counts_equal_the_hardware_counters(launch, recorded):
    name, grid, block, shared_bytes, arguments = launch
    kernel = program(KERNELS.read_text()).kernel(name)
    found = kernel.launch(grid, block, [value.copy() for value in arguments.values()], shared_bytes)
    counts = {"kernel": name}
    for direction in ("load", "store"):
        counts[f"{direction}_requests"] = found.total.of("global", direction).requests
        counts[f"{direction}_transactions"] = found.total.of("global", direction).transactions
        counts[f"{direction}_passes"] = found.total.of("shared", direction).passes
    assert counts == {key: recorded[key] for key in counts} | DIFFERENCES.get(name, {})
    flops = recorded["fadd"] + recorded["fmul"] + 2 * recorded["ffma"]
    assert (found.total.flops == flops) != (name in OTHER_FLOPS)
    assert not found.faults


def test_bank_passes_equal_the_hardware_counters():
    for row in BANKS:
        addresses = [None if at < 0 else at * row["width"] for at in row["at"]]
        passes = [
            bank_passes(rules_for("sm_90"), addresses, row["width"], s) for s in (False, True)
        ]
        assert passes == [row["load"], row["store"]], row

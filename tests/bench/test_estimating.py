"""Counts at the timed size, estimated from small ones, and those that ship with the rungs."""

import pytest

from drillroof.bench.advice import findings
from drillroof.bench.counting import count_kernel
from drillroof.bench.estimating import estimate, estimate_key, shipped_estimates
from drillroof.bench.workbench import recorded_run
from drillroof.chart.roofline import placed_roofline
from drillroof.kernels.ladder import ladder_of, list_ladders, load_ladder
from drillroof.kernels.recording import recorded_times
from drillroof.waves.cards import FLAGSHIPS, flagship

pytest_plugins = ["tests.pocl"]

RUNGS = {rung.name: rung for ladder in list_ladders() for rung in ladder.rungs}
SIDE = 4096


def recorded(name):
    run = recorded_run(ladder_of(name))
    return next(each for each in run.kernels if each.name == name), run.roof


def shipped(name, vendor="nvidia"):
    return shipped_estimates()[estimate_key(RUNGS[name].manifest, vendor)]


def test_every_rung_was_recorded_and_counted_as_it_stands():
    """After an edit to a rung, run `make record`. For its comments, `make record-counts`."""
    assert all(recorded_times().result(name).placement for name in RUNGS)
    keys = {estimate_key(rung.manifest, vendor) for rung in RUNGS.values() for vendor in FLAGSHIPS}
    assert keys == shipped_estimates().keys()
    assert not [key for key, each in shipped_estimates().items() if each.summary.trouble == "fault"]


@pytest.mark.lanes
@pytest.mark.parametrize("vendor", FLAGSHIPS)
@pytest.mark.parametrize("name", RUNGS)
def test_a_rung_is_right_in_the_engine_and_has_its_shipped_counts(child, name, vendor):
    sizes = recorded(name)[0].placement.sizes
    assert estimate(child, RUNGS[name].manifest, flagship(vendor), sizes) == shipped(name, vendor)


@pytest.mark.parametrize(
    ("name", "rows", "cols"),
    [("gemm/tiled", 16, 16), ("gemm/register-tiled", 128, 128), ("gemm/tuned", 256, 128)],
)
def test_a_tiled_gemm_requests_what_its_tile_says_at_the_timed_size(name, rows, cols):
    by_hand = 4 * (SIDE**3 / rows + SIDE**3 / cols + SIDE**2)
    assert recorded(name)[0].counted.requested_bytes == pytest.approx(by_hand, rel=0.01)


def test_an_estimate_is_what_the_engine_counts_at_that_size(child):
    manifest, sizes = RUNGS["gemm/coalesced"].manifest, {"m": 128, "n": 64, "k": 192}
    summary = estimate(child, manifest, flagship(), sizes).summary
    whole = count_kernel(child, manifest, flagship(), sizes).inspected.found.total.of("global")
    assert summary.sizes != sizes
    assert summary.requested_bytes == whole.bytes_moved
    assert summary.used_share == pytest.approx(whole.used_share)


def test_the_worst_line_is_numbered_as_in_the_source(child):
    rung = RUNGS["transpose/naive"]
    summary = estimate(child, rung.manifest, flagship(), {"rows": 64, "cols": 64}).summary
    assert "y[" in rung.source.splitlines()[summary.line - 1]
    assert summary.line == shipped(rung.name).summary.line


def test_ragged_rows_are_counted_as_ragged(child):
    sizes = {"rows": 2048, "cols": 67}
    assert shipped("transpose/padded").at(sizes) is None
    summary = estimate(child, RUNGS["transpose/padded"].manifest, flagship(), sizes).summary
    assert summary.sizes["cols"] == 67
    assert summary.used_share < 0.8


def test_no_figure_is_given_that_the_small_size_makes_false():
    assert not [each for each in shipped_estimates().values() if "bytes apart" in each.summary.says]
    assert shipped("sum/atomics").summary.requested_bytes is None  # Its retries grow with n.
    assert shipped("gemm/thin-k").at({"m": SIDE, "n": SIDE, "k": 64}) is None


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("saxpy/strided", "uses 12% of the bytes"),
        ("sum/atomics", "update the same element"),
        ("transpose/tiled", "32-way bank conflict"),
        ("gemm/coalesced", "leaves the reuse to the caches"),
        ("gemm/tiled", "4 bytes of shared memory for each FLOP"),
        ("divergence/split", "25% of a wave's lanes"),
    ],
)
def test_counts_take_the_place_of_suspects(name, says):
    advice = " ".join(recorded(name)[0].advice)
    assert says in advice
    assert "Traffic beyond the count" not in advice


@pytest.mark.parametrize("name", ["divergence/sorted", "gemm/tuned", "occupancy/few-waves"])
def test_counts_are_not_blamed_for_what_they_do_not_explain(name):
    assert not [*findings(*recorded(name))]


def test_tiling_moves_a_gemm_to_the_right():
    run = recorded_run(load_ladder("gemm"))
    chart = placed_roofline(run.roof, run.kernels)
    naive, coalesced, tiled, in_registers = (each.intensity for each in chart.points[:4])
    assert naive < coalesced < tiled < in_registers < chart.sweep[0].intensity
    assert len({each.intensity for each in chart.sweep[:7]}) == 1
    least, requested = placed_roofline(run.roof, run.kernels[:1]).points
    assert (least.name, requested.name) == ("naive, least bytes", "naive, bytes requested")

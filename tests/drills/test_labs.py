"""Every lab, played through runs recorded on a GPU and on a CPU, with and without timing noise."""

import itertools
import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
import tomli

from drillroof.bench.worker.problem_module import load_module
from drillroof.decks.attempt import Attempt
from drillroof.decks.load.read import load_deck
from drillroof.decks.question import draw
from drillroof.expr.formula import Formula
from drillroof.expr.quantity import parse_unit
from drillroof.kernels.ladder import list_ladders, rung_named
from drillroof.locations import bundled
from drillroof.operators.work import Work
from drillroof.roofs.placement import place
from drillroof.roofs.roof import Roof

LABS = {each.drill.id: each for each in load_deck(bundled("drills") / "13-labs.toml").entries}
DEVICES = ("gpu", "cpu")
NOISE = (0.8, 1, 1.25)


def best_rate(intensity):
    return lambda d: min(d.peak, intensity * d.dram)


def side(intensity):
    return lambda d: "memory" if intensity * d.dram < d.peak else "compute"


def verdict_on(kernel):
    """Named from the run as recorded, and then held to however its time is scaled."""
    return lambda d: placement(d.device, kernel).bound


def headroom(most):
    """This is arithmetic on the share that the question prints, so it follows the run."""
    return lambda d: max(1, min(most, 1 / d.last_run.share_of_roof))


def by_device(gpu, cpu):
    return lambda d: gpu if d.device == "gpu" else cpu


# Worked out from the kernels' sources. A choice is the start of an option's text.
SOUND = {
    "five-kernels": {
        "intensity": 0.125,
        "roof": "memory",
        "best_rate": best_rate(0.125),
        "verdict": verdict_on("chain/unfused"),
        "forecast": 5,
        "lesson": "The intermediates' trips",
    },
    "saxpy": {
        "intensity": 0.167,
        "best_rate": best_rate(0.167),
        "verdict": verdict_on("saxpy/coalesced"),
        "headroom": headroom(most=1000),
        "next_move": "Cut its bytes",
    },
    "stride": {
        "intensity": 0.167,
        "best_rate": best_rate(0.167),
        "verdict": "neither",
        "forecast": lambda d: {32: 8, 64: 16, 128: 16}[d.given["block"]],
        "lesson": "The stride was fetching",
    },
    "tiny": {
        "floor_time": lambda d: 12_288 / d.dram,
        "verdict": "neither",
        "break_even": lambda d: d.launch_s * d.dram / 12,
        "fix": "Batch",
    },
    "points": {
        "intensity": 0.75,
        "best_rate": best_rate(0.75),
        "forecast": 1.83,
        "other_way": "One that gathers",
    },
    "sum": {
        "intensity": 0.25,
        "best_rate": best_rate(0.25),
        "suspect": "All of a",
        "forecast": headroom(most=16),
        "verdict": by_device("memory", "neither"),
    },
    "transpose": {
        "floor_time": lambda d: 2 * 4 * d.given["side"] ** 2 / d.dram,
        "access": "The loads, but",
        "headroom": headroom(most=1000),
        "lesson": by_device("Storing along rows saved", "The tile cost about"),
    },
    "tile-columns": {
        "turns": 32,
        "padded_turns": 1,
        "headroom": headroom(most=32),
        "lesson": by_device("Bank conflicts were taking", "Bank conflicts were not"),
    },
    "softmax": {
        "intensity": 0.25,
        "best_rate": best_rate(0.25),
        "verdict": by_device("memory", "neither"),
        "forecast": 2.5,
        "lesson": by_device("Bandwidth bound both", "Much of the time"),
    },
    "first-gemm": {
        "intensity": lambda d: d.given["side"] / 6,
        "best_rate": lambda d: d.peak,
        "verdict": "neither",
        "load_rate": lambda d: 4 * d.peak,
        "forecast": "Faster, as its loads coalesce",
    },
    "gemm-tiles": {
        "global_loads": 4,
        "lds_reads": 0.25,
        "verdict": "neither",
        "forecast": 8,
        "lesson": by_device("Reusing each operand", "Little of the forecast"),
    },
    "thin-k": {
        "intensity": 4,
        "roof": side(4),
        "verdict": by_device("memory", "neither"),
        "forecast": lambda d: max(1, d.peak / d.dram / 4),
    },
    "attention": {
        "intensity": 8.06,
        "roof": side(8.06),
        "new_intensity": 266,
        "forecast": lambda d: max(1, d.peak / d.dram / 8.06),
        "verdict": by_device("compute", "neither"),
    },
    "four-loops": {
        "intensity": 512,
        "roof": "compute",
        "best_share": 0.25,
        "forecast": 4,
        "lesson": by_device("Neighbouring threads were", "Divergence was not"),
    },
    "in-flight": {
        "unit_rate": lambda d: 256e9 / d.given["latency_ns"],
        "verdict": "neither",
        "forecast": headroom(most=8),
        "other_way": "Start 16 loads",
    },
}


@cache
def recording(device):
    path = Path(__file__).with_name("recorded") / f"{device}.toml"
    recorded = tomli.loads(path.read_text(encoding="utf-8"))
    return Roof(source="measured", **recorded["roof"]), recorded["runs"]


@cache
def placement(device, kernel, scale=1):
    """A recorded time with today's counts, so that a lab cannot drift from its kernel."""
    roof, runs = recording(device)
    run, manifest = runs[kernel], rung_named(kernel).manifest
    problem = load_module(manifest.problem_file).problem
    work = Work(
        flops=problem.flops.value(run["sizes"]),
        bytes=Formula(manifest.table.bytes or problem.bytes.text).evaluate(run["sizes"]),
    )
    placed = place(work, roof, time_s=run["time_s"] * scale, level=run.get("level", "dram"))
    return placed.record(run["sizes"], run.get("spread", 0))


def kernels_of(lab):
    return [step.kernel for step in LABS[lab].drill.steps if step.kind == "run"]


def give_run(attempt, placed):
    attempt.proceed()
    attempt.ran(attempt.request.job(SimpleNamespace(place=lambda _: placed)))
    attempt.runs = [*getattr(attempt, "runs", ()), placed]


def play(lab, device, answer, scales=(1, 1, 1), seed=0, scaffold=True):
    roof, scales = recording(device)[0], iter(scales)
    attempt = Attempt(draw(LABS[lab], seed, roof), scaffold=scaffold)
    while posed := attempt.current:
        if posed.step.kind == "run":
            give_run(attempt, placement(device, posed.step.kernel, next(scales)))
        else:
            assert attempt.answer(answer(attempt, posed)).verdict != "unread"
    return attempt


def answering(device, answers):
    def answer(attempt, posed):
        roof, runs = attempt.question.roof, getattr(attempt, "runs", [])
        figures = SimpleNamespace(
            device=device,
            peak=roof.peak_flops_per_s(),
            dram=roof.bandwidth_bytes_per_s(),
            launch_s=roof.launch_s,
            given=attempt.question.scope.fixed,
            last_run=runs[-1] if runs else None,
        )
        said = answers[posed.step.id]
        said = said(figures) if callable(said) else said
        if posed.step.kind == "choice":
            (at,) = [at for at, text in enumerate(posed.options) if text.startswith(said)]
            return posed.tokens[at]
        return said if isinstance(said, str) else f"{said / parse_unit(posed.unit).scale:.3g}"

    return answer


def not_right(attempt):
    marked = (each for each in attempt.outcomes if each.mark)
    return [each.posed.step.id for each in marked if each.mark.verdict != "right"]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("lab", LABS)
def test_timing_noise_never_makes_a_sound_answer_wrong(lab, device):
    noises = itertools.product(NOISE, repeat=len(kernels_of(lab)))
    for seed, scales in enumerate(noises):
        attempt = play(lab, device, answering(device, SOUND[lab]), scales, seed)
        assert not not_right(attempt), scales


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("lab", LABS)
def test_every_keyed_step_has_a_worked_answer_and_each_figure_is_the_key(lab, device):
    """To 1%: a forecast's own tolerance is wide enough to hide a wrong key."""
    attempt = play(lab, device, answering(device, SOUND[lab]))
    marked = [each for each in attempt.outcomes if each.mark]
    assert {each.posed.step.id for each in marked} == SOUND[lab].keys()
    for each in marked:
        if (step := each.posed.step).kind == "quantity":
            worked = float(each.typed) * parse_unit(step.unit).scale
            assert step.keys(attempt.scope)[0] == pytest.approx(worked, rel=0.01, abs=0), step.id


@pytest.mark.parametrize("scaffold", [True, False])
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("lab", LABS)
def test_the_keys_are_right_and_every_explanation_is_filled_in(lab, device, scaffold):
    attempt = play(lab, device, lambda _, posed: posed.key, scaffold=scaffold)
    assert not not_right(attempt)
    for each in attempt.outcomes:
        assert each.posed.why.strip()
        assert "…" not in each.posed.ask + each.posed.why


@pytest.mark.parametrize(("device", "other"), [DEVICES, DEVICES[::-1]])
@pytest.mark.parametrize(
    "lab", ["transpose", "tile-columns", "softmax", "gemm-tiles", "four-loops"]
)
def test_an_effect_is_credited_only_on_the_device_that_showed_it(lab, device, other):
    elsewhere = SOUND[lab]["lesson"](SimpleNamespace(device=other))
    attempt = play(lab, device, answering(device, SOUND[lab] | {"lesson": elsewhere}))
    assert not_right(attempt) == ["lesson"]


def play_through(lab, roof, runs, answers):
    """The mark of each step that is answered, with these placements for the lab's runs."""
    attempt, runs, marks = Attempt(draw(LABS[lab], 0, roof)), iter(runs), {}
    while posed := attempt.current:
        if posed.step.kind == "run":
            give_run(attempt, next(runs))
        elif posed.step.id in answers:
            text = answering("gpu", answers)(attempt, posed)
            marks[posed.step.id] = attempt.answer(text).verdict
        else:
            attempt.skip()
    return marks


@pytest.mark.parametrize(("share_of_dram", "mark"), [(1.1, "right"), (0.3, "wrong")])
@pytest.mark.parametrize("lab", ["five-kernels", "saxpy", "sum", "softmax", "thin-k"])
def test_a_stream_that_outruns_dram_may_be_called_memory_bound(lab, share_of_dram, mark):
    """A large cache that holds part of the data sets the roof, far above the kernel."""
    levels = {"dram": 0.9e12, "l3": 3.6e12}
    roof = replace(recording("gpu")[0], memory_bytes_per_s=levels)
    runs = [
        place(
            Work(flops=run.flops, bytes=run.bytes),
            roof,
            time_s=run.bytes / (share_of_dram * levels["dram"]),
            level="l3",
        ).record()
        for run in (placement("gpu", kernel) for kernel in kernels_of(lab))
    ]
    answers = {"verdict": "memory", "next_move": "Cut its bytes"}
    answers |= {"lesson": "Bandwidth bound both"} if lab == "softmax" else {}
    assert set(play_through(lab, roof, runs, answers).values()) == {mark}


@pytest.mark.parametrize(("gain", "spread"), [(1.08, 0.002), (1.6, 0.3)])
@pytest.mark.parametrize(
    ("lab", "lesson"),
    [("transpose", "Storing along rows saved"), ("tile-columns", "Bank conflicts were taking")],
)
def test_a_printed_gain_may_be_credited_whatever_the_unseen_spread(lab, lesson, gain, spread):
    runs = [
        replace(placement("gpu", "transpose/tiled", scale), spread=spread) for scale in (gain, 1)
    ]
    assert play_through(lab, recording("gpu")[0], runs, {"lesson": lesson}) == {"lesson": "right"}


@pytest.mark.parametrize(("slower", "mark"), [(1, "wrong"), (8, "right")])
def test_wider_loads_may_be_forecast_at_4x_only_if_the_roof_allows_it(slower, mark):
    runs = [placement("gpu", kernel, slower) for kernel in kernels_of("saxpy")]
    assert play_through("saxpy", recording("gpu")[0], runs, {"headroom": 4}) == {"headroom": mark}


@pytest.mark.parametrize(("lab", "intensity"), [("thin-k", 4), ("attention", 8.06)])
@pytest.mark.parametrize("ridge_over_intensity", [0.5, 0.98, 1.02, 2])
def test_on_the_ridge_either_roof_is_right(lab, intensity, ridge_over_intensity):
    roof = recording("cpu")[0]
    peak = ridge_over_intensity * intensity * roof.bandwidth_bytes_per_s()
    question = draw(LABS[lab], 0, replace(roof, compute_flops_per_s={"fp32": peak}))

    def is_right(bound):
        attempt = Attempt(question)
        attempt.skip()
        return attempt.answer(bound).verdict == "right"

    assert is_right("memory") == (ridge_over_intensity > 0.5)
    assert is_right("compute") == (ridge_over_intensity < 2)


@pytest.mark.parametrize("lab", [lab for lab in LABS if "intensity" in SOUND[lab]])
def test_the_predicted_intensity_is_the_one_that_the_run_is_placed_at(lab):
    scope = draw(LABS[lab], 0, recording("gpu")[0]).scope.given({"side": 4096.0})
    placed = placement("gpu", kernels_of(lab)[0])
    assert scope.number("intensity") == pytest.approx(placed.intensity, rel=0.01)


@pytest.mark.parametrize("lab", LABS)
def test_each_line_of_code_is_in_the_kernel_that_runs_first(lab):
    def squeezed(code):
        return re.sub(r"//.*|\s", "", code)

    source = squeezed(rung_named(kernels_of(lab)[0]).source)
    lines = LABS[lab].drill.code.splitlines()
    assert 0 < len(lines) <= 10
    assert [line for line in lines if squeezed(line) not in source or len(line) > 74] == []


def test_every_ladder_has_a_lab_that_runs_two_of_its_rungs():
    assert all(len(set(kernels_of(lab))) >= 2 for lab in LABS)
    taught = {kernel.partition("/")[0] for lab in LABS for kernel in kernels_of(lab)}
    assert taught == {ladder.name for ladder in list_ladders()}

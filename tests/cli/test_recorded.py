"""Ladders and labs on a machine with no GPU."""

import json

import pytest

from drillroof.decks.attempt import Attempt, Run, Show
from drillroof.decks.load.read import load_deck
from drillroof.decks.question import draw
from drillroof.kernels.ladder import list_ladders
from drillroof.kernels.recording import recorded_times
from drillroof.locations import bundled
from drillroof.study.study import open_study

LABS = load_deck(bundled("drills") / "13-labs.toml").entries


@pytest.fixture
def no_driver(monkeypatch, tmp_path):
    (tmp_path / "vendors").mkdir()
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / "vendors"))


def test_with_no_driver_a_ladder_is_shown_as_recorded(run, no_driver):
    result = run("lab", "transpose", "--json")
    document = json.loads(result.stdout)
    assert (result.exit_code, document["kernels"]) == (0, [])
    assert "No OpenCL device works" in result.stderr
    assert {each["device"] for each in document["recorded"]["kernels"]} == {
        f"{document['recorded']['device']} (recorded)"
    }


@pytest.mark.parametrize("option", [["--size", "rows=64"], ["--device", "0"]])
def test_a_recording_never_stands_in_for_a_size_or_a_device(run, no_driver, option):
    result = run("lab", "transpose", *option)
    assert (result.exit_code, result.stdout) == (1, "")


@pytest.mark.parametrize("ladder", list_ladders(), ids=lambda ladder: ladder.name)
def test_every_ladder_has_recorded_times_and_counts(run, ladder):
    printed = run("lab", ladder.name, "--device", "recorded").stdout
    assert all(each in printed for each in ("not run on this machine", "Bytes used", "lane by"))
    assert max(map(len, printed.splitlines())) <= 80


def test_with_no_driver_a_lab_is_played_on_the_recorded_gpu(run, no_driver):
    typed = "0.125\nmemory\nskip\n\n"
    printed = " ".join(run("drill", "labs/five-kernels", "--plain", input=typed).stdout.split())
    assert "(recorded), peaks at" in printed
    assert "not run here; took" in printed


@pytest.mark.parametrize("entry", LABS, ids=lambda entry: entry.id)
def test_every_lab_can_be_finished_on_the_recorded_gpu(entry):
    attempt = Attempt(draw(entry, 0, recorded_times().roof), scaffold=True)
    while request := attempt.request:
        if isinstance(request, Run):
            attempt.ran(request.job(None))
        elif isinstance(request, Show):
            attempt.proceed()
        else:
            assert attempt.answer(request.posed.key).verdict == "right"
    assert attempt.outcomes


def test_labs_can_be_planned_with_no_measured_device():
    progress = open_study().progress()
    assert "labs/saxpy" in {entry.id for entry in progress.on_offer("drill")}

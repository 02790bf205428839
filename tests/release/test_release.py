"""The two promises, against files that each release wrote. Never edit or remake those files."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import drillroof
from drillroof.decks.load.library import load_library
from tests.release import surface

pytestmark = pytest.mark.usefixtures("decks_read_once", "one_child")

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.json"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, tmp_path, monkeypatch):
    """A copy of a release's files as the working folder, with its data folder in use."""
    copy = shutil.copytree(request.param, tmp_path / "release")
    monkeypatch.chdir(copy)
    monkeypatch.setenv("DRILLROOF_HOME", str(copy / "data"))
    return copy


@pytest.fixture
def promised(release):
    return json.loads((release / "surface.json").read_text())


def counts(stats_json):
    """Statistics that do not depend on today's date."""
    stats = json.loads(stats_json)
    kept = ("answers", "drills_seen", "slips", "accuracy", "self_marked", "time_s")
    return {key: stats[key] for key in kept}


def event_ids(database):
    with closing(sqlite3.connect(database)) as connection:
        return {each for (each,) in connection.execute("SELECT id FROM events")}


def test_commands_and_flags_remain(promised):
    assert set(promised["flags"]) <= set(surface.flags())


def test_public_names_and_arguments_remain(promised):
    assert set(promised["names"]) <= set(drillroof.__all__)
    for name, arguments in promised["arguments"].items():
        assert set(arguments) <= set(surface.arguments()[name])


def test_drill_ids_remain(promised):
    assert set(promised["drills"]) <= load_library().entries.keys()


@pytest.mark.parametrize("command", surface.JSON_COMMANDS)
def test_json_keys_remain(run, promised, command):
    result = run(*command.split())
    assert result.exit_code == 0, result.stderr
    assert set(promised["json"][command]) <= set(surface.json_keys(result.stdout))


def test_the_data_folder_opens_whole_and_takes_new_answers(run, release):
    before = event_ids(release / "data" / "progress.sqlite3")
    stats = run("stats", "--json")
    assert (counts(stats.stdout), stats.stderr) == (counts(Path("stats.json").read_text()), "")
    assert "Two products; 2 bytes an element." in run("stats", "--misses", 9).stdout
    assert "30 minutes a day" in run("plan").stdout
    run("drill", "sample/matmul", "--plain", "--count", 1, input="skip\n")
    assert json.loads(run("stats", "--json").stdout)["answers"] == 57
    assert before < event_ids(release / "data" / "progress.sqlite3")
    assert not list(release.glob("data/*damaged*"))


def test_the_export_imports_whole(run, release, monkeypatch):
    monkeypatch.setenv("DRILLROOF_HOME", str(release / "fresh"))
    assert run("import", "export.json").exit_code == 0
    assert counts(run("stats", "--json").stdout) == counts(Path("stats.json").read_text())
    for name in json.loads(Path("export.json").read_text())["files"]:
        assert (release / "fresh" / name).read_bytes() == (release / "data" / name).read_bytes()


def test_the_measurement_and_its_pin_hold(release):
    (path,) = release.glob("data/measurements/*.json")
    saved = json.loads(path.read_text())
    for roof in (drillroof.roof("mine"), drillroof.roof(path)):
        assert roof.compute_flops_per_s["fp32"] == saved["compute"]["fp32"]["flops_per_s"]
        assert roof.memory_bytes_per_s["dram"] == saved["memory"]["dram"]["bytes_per_s"]


def test_the_decks_pass_their_check(run, release):
    result = run("decks", "check", "mine", "sample")
    assert result.exit_code == 0, result.output

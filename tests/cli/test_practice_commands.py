import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date, timedelta

import pytest

from drillroof.study.study import open_study

pytestmark = pytest.mark.usefixtures("decks_read_once")


def stats(run):
    return json.loads(run("stats", "--json").stdout)


def flat(text):
    return " ".join(text.split())


def shown(run, spec, *options):
    return json.loads(run("decks", "show", spec, "--seed", 5, "--json", *options).stdout)["drills"]


@pytest.fixture
def plain(run, sample_deck):
    def drill(name, *lines, options=("--count", 1)):
        text = "".join(f"{line}\n" for line in lines)
        return run("drill", f"{sample_deck}/{name}", "--plain", "--seed", 5, *options, input=text)

    return drill


def test_a_seeded_deck_asks_what_decks_show_prints_one_line_a_step(run):
    drills = shown(run, "basics", "--gpu", "mi300x")
    keys = [step["key"] or "all" for drill in drills for step in drill["steps"]]
    arguments = ("drill", "basics", "--plain", "--seed", 5, "--gpu", "mi300x")
    for times in (1, 2):
        result = run(*arguments, input="\r\n".join(keys))
        assert all(flat(drill["prompt"]) in flat(result.stdout) for drill in drills)
        assert (stats(run)["answers"], stats(run)["accuracy"]) == (times * len(keys), 1)


@pytest.mark.parametrize("name", ["matmul", "sizes", "algebra", "lists", "chart"])
def test_every_kind_of_step_is_marked_and_worked(run, plain, sample_deck, name):
    (drill,) = shown(run, f"{sample_deck}/{name}")
    output = plain(name, *(step["key"] for step in drill["steps"])).stdout
    assert output.count("✓ Right") == len(drill["steps"])
    assert all(flat(step["why"]) in flat(output) for step in drill["steps"])
    assert ("In words:" in output) == (name in ("matmul", "chart"))


def test_hint_skip_and_an_unread_answer(run, plain, sample_deck):
    (drill,) = shown(run, f"{sample_deck}/matmul")
    result = plain("matmul", "HINT", "3 seconds", "", "2*3 gflops", "skip")
    assert result.exit_code == 0
    assert f"Hint: {drill['steps'][0]['hint']}" in flat(result.stdout)
    assert result.stdout.count("? Not read:") == 2
    assert "✗ Wrong: 6 GFLOP, should be" in result.stdout
    assert "0 of 2 steps right" in result.stdout
    assert stats(run)["answers"] == 2


def test_a_word_is_defined_midway_and_quit_stops(run, plain):
    output = plain("matmul", "Define warps", "define zzz", "quit", "1").stdout
    assert "wave (NVIDIA: warp): " in output and 'The glossary has no "zzz"' in output
    assert stats(run)["answers"] == 0


def test_no_input_ends_cleanly_and_writes_nothing(run, home):
    for command in (["drill"], ["drill", "--placement"], ["mock"]):
        assert run(*command, "--plain", input="").exit_code == 0
    assert stats(run).items() >= {"answers": 0, "drills_seen": 0, "due": 0, "slips": {}}.items()
    assert run("stats").exit_code == run("plan").exit_code == 0
    assert not home.exists()


def test_a_spoken_step_takes_one_line_from_a_pipe(run, plain):
    output = plain("talk", "all").stdout
    assert output.index("Model answer") < output.index("self-marked")
    assert (stats(run)["answers"], stats(run)["self_marked"], stats(run)["accuracy"]) == (
        1,
        1,
        None,
    )


@pytest.mark.parametrize("ending", [("1",), ("", "1")])
def test_a_typed_answer_comes_before_the_model_one_and_is_kept(run, plain, ending):
    output = plain("talk", "It saves 2 trips,", "I think.", *ending).stdout
    order = ["> I think.", "Model answer", "Your answer: It saves 2 trips, I think.", "1 of 4"]
    assert sorted(order, key=output.index) == order
    assert "Your answer: It saves 2 trips, I think." in run("stats", "--misses", 1).stdout


@pytest.mark.parametrize("lines", [["x" * 10_001], ["x" * 99] * 101])
def test_an_endless_answer_is_refused(plain, lines):
    assert plain("talk", "x" * 10_000, "", "all").exit_code == 0
    result = plain("talk", *lines, "", "all")
    assert (result.exit_code, "over 10,000 characters" in result.stderr) == (2, True)


def test_a_skipped_spoken_step_shows_its_model_answer(plain):
    output = plain("talk", "skip").stdout
    assert output.index("Model answer") < output.index("– skipped")


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_on_a_terminal_a_spoken_step_waits_first(sample_deck):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"\nall\nall\n")
    command = [sys.executable, "-m", "drillroof", "drill", f"{sample_deck}/talk", "--plain"]
    output = subprocess.check_output([*command, "--count=2"], stdin=terminal, text=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert re.findall("You took|Model answer", output) == ["You took", "Model answer"] * 2
    assert "100% of the points in 2" in output and "add `--screen-reader`" in output


def test_a_lab_measures_then_runs_its_kernel(run, plain, home, monkeypatch):
    monkeypatch.setenv("POCL_MEMORY_LIMIT", "1")  # GiB, which makes the measurement cheap
    result = plain("lab", "", "memory")
    assert flat(result.stdout).index("it is measured") < flat(result.stdout).index("verified; took")
    assert "(measured" in result.stdout
    assert stats(run)["answers"] == 1
    assert len(list((home / "measurements").iterdir())) == 1


def test_a_mock_shows_no_mark_until_its_debrief(run, tmp_path):
    saved = tmp_path / "my debrief.md"
    arguments = ("mock", "--plain", "--minutes", 15, "--seed", 1, "--save", saved)
    asking, debrief = run(*arguments, input="hint\n" + "skip\n" * 60).stdout.split("Debrief")
    assert "There are no hints" in asking
    assert re.search(r"1\d:\d\d left", asking)
    assert "skipped" not in asking
    assert debrief.count("  – skipped", debrief.index("Practise next")) == stats(run)["answers"] > 4
    advice = debrief.split("Practise next")[1].split("drillroof")[1].splitlines()[0].split()
    assert "Practice: 3 questions" in run(*advice, input="").stdout
    assert saved.read_text(encoding="utf-8").startswith("# Mock interview, ")
    assert ", seed " not in saved.read_text(encoding="utf-8")


def test_a_plain_mock_keeps_the_model_answer_for_its_end(run):
    practice = open_study().mock(15, seed=1)
    lines = []
    while practice.next():
        while posed := practice.current:
            if practice.is_marking:
                lines.append("1")
                practice.skip()
            elif posed.model:
                lines += ["My own words.", ""]
                practice.proceed()
            elif posed.step.only_shows:
                lines.append("")
                practice.proceed()
            else:
                lines.append(posed.key)
                practice.answer(posed.key)
    output = run("mock", "--plain", "--minutes", 15, "--seed", 1, input="\n".join(lines)).stdout
    asking, marking, debrief = re.split(r"mark\s+your\s+answer|Debrief", output)
    assert "My own words." in asking
    assert not re.search("Model answer|✓|Right", asking)
    assert "Model answer" in marking and "Your answer: My own words." in marking
    order = [
        "Strong.",
        "Warm-up",
        "Case",
        "Spoken",
        "Practise next",
        "Say it again",
        "Model answer",
    ]
    assert sorted(order, key=debrief.index) == order


def test_stats_shows_trends_slips_and_misses(run, plain, sample_deck):
    (drill,) = shown(run, f"{sample_deck}/matmul")
    plain("matmul", f"({drill['steps'][0]['key']}) / 2")
    assert stats(run)["slips"] == {"multiply-add-as-one": 1}
    output = flat(run("stats").stdout)
    for expected in ("Steps right", "Time a step", drill["title"], "A multiply-add is 2 FLOPs"):
        assert expected in output
    missed = flat(run("stats", "--misses", 1).stdout)
    assert flat(drill["prompt"]) in missed and drill["id"] not in missed


def test_plan_sets_shows_and_clears(run):
    day = date.today() + timedelta(400)
    run("plan", day.day, f"{day:%B}", day.year, "--minutes", 45, "--track", "Serving,kernels")
    output = flat(run("plan").stdout)
    assert "days left until" in output
    assert "There is time for" in output
    assert "45 minutes a day; tracks: kernels, serving;" in output
    output = run("plan", "--clear", "--track", "all").stdout
    assert "No interview is ahead" in output
    assert "tracks: all;" in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["plan", "04/05/2099"], "ambiguous"),
        (["plan", "tomorrow", "--track", "cooking"], 'no track "cooking"'),
        (["plan", "soon", "--minutes", 30], "is not a date"),
        (["drill", "nothing", "--plain"], 'no deck "nothing"'),
        (["drill", "--count", 0], "--count"),
        (["drill", "basics", "--placement"], "picks its own drills"),
        (["drill"], "--plain"),
        (["mock"], "--plain"),
    ],
)
def test_wrong_usage_changes_nothing(run, home, arguments, message):
    result = run(*arguments)
    assert (result.exit_code, home.exists()) == (2, False)
    assert message in result.stderr


def test_export_and_import(run, plain, tmp_path, monkeypatch):
    plain("matmul", "1", "2")
    before, file = stats(run), tmp_path / "sauvegarde é.json"
    assert "Exported 2 answers" in run("export", file).stdout
    monkeypatch.setenv("DRILLROOF_HOME", str(tmp_path / "there"))
    cut = tmp_path / "cut.json"
    cut.write_bytes(file.read_bytes()[:-100])
    assert (run("import", cut).exit_code, (tmp_path / "there").exists()) == (1, False)
    assert "Imported 2 answers" in run("import", file).stdout
    assert "Nothing in" in run("import", file).stdout
    assert stats(run) == before


def test_an_export_cannot_replace_the_log(run, plain, home):
    plain("matmul", "1")
    assert run("export", home / "progress.sqlite3").exit_code == 2
    assert stats(run)["answers"] == 1


def test_a_newer_log_is_an_error_outside_practice(run, plain, home, tmp_path):
    plain("matmul", "1")
    with closing(sqlite3.connect(home / "progress.sqlite3")) as connection:
        connection.execute("PRAGMA user_version = 9")
    for arguments in (["stats", "--json"], ["plan", "tomorrow"], ["export", tmp_path / "x.json"]):
        result = run(*arguments)
        assert (result.exit_code, result.stdout) == (1, "")
        assert result.stderr.count("Upgrade drillroof") == 1
    assert "not being saved" in plain("matmul", "1").stderr


def test_plan_takes_a_level_and_a_vendor_and_gives_json(run):
    items = json.loads(
        run("plan", "--level", "experienced", "--vendor", "NVIDIA", "--json").stdout
    )["items"]
    assert {item["kind"] for item in items} == {"drill"}
    assert 15 < sum(item["minutes"] for item in items) <= 20
    output = flat(run("plan").stdout)
    assert "level: experienced; vendor: NVIDIA" in output
    assert items[0]["title"] in output and items[0]["id"] not in output


def test_the_sheet_is_one_page_with_the_card_and_the_user_s_slips(
    run, plain, sample_deck, tmp_path
):
    (drill,) = shown(run, f"{sample_deck}/matmul")
    plain("matmul", f"({drill['steps'][0]['key']}) / 2")
    assert "1.31 PFLOP/s, ridge 247 FLOP/B" in run("sheet").stdout
    run("plan", "--vendor", "nvidia")
    page = run("sheet").stdout
    assert len(page.splitlines()) <= 60
    for expected in (
        "min(P, I * B)",
        "3.35 TB/s",
        "ridge 295",
        "32 lanes",
        "A multiply-add is 2 FLOPs",
    ):
        assert expected in flat(page)
    assert "LDS" not in page and "multiply-add-as-one" not in page
    # AMD's RDNA 3 guide gives 128 KiB to a WGP, which is two CUs.
    assert "128 KiB in each WGP" in run("sheet", "--gpu", "7900 xtx").stdout
    assert run("sheet", "-o", tmp_path / "sheet.md").exit_code == 0
    assert "H100" in (tmp_path / "sheet.md").read_text(encoding="utf-8")

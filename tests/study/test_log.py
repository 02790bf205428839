import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date
from pathlib import Path

import msgspec
import pytest

from drillroof.decks.question import draw
from drillroof.study.record import database
from drillroof.study.record.database import Database
from drillroof.study.record.events import Asked
from drillroof.study.record.history import entry_as_asked
from drillroof.study.record.log import FILE_NAME
from drillroof.study.record.summary import summarise
from drillroof.study.record.transfer import import_progress, read_export
from drillroof.study.sitting import Choices

FIXTURES = Path(__file__).parent / "fixtures"
DRILL = [sys.executable, "-m", "drillroof", "drill", "--plain"]


def sql(path, *statements):
    with closing(sqlite3.connect(path)) as connection, connection:
        for statement in statements:
            connection.execute(statement)


def from_scratch(study):
    return summarise(study.log.use(Database.events))


def test_looking_creates_nothing(start, home):
    study = start()
    assert study.is_newcomer
    assert (study.statistics().answers, study.misses()) == (0, [])
    assert study.today().finish().headline == "Nothing was answered."
    assert not home.exists()


def test_home_needs_no_fsrs(deck, start, drill):
    deck("d", "a")
    drill(start(), "d/a")
    script = (
        "import sys; from drillroof.study.study import open_study\n"
        "assert open_study().plan().progress.summary.days and 'fsrs' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_an_answer_whose_mark_was_shown_survives_a_kill(deck, start):
    deck("d", "a")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*DRILL, "d"], **pipes) as process:
        process.stdin.write("1\n")
        process.stdin.flush()
        next(line for line in process.stdout if "Wrong" in line)
        process.kill()
    study = start()
    (miss,) = study.misses()
    assert [answer.typed for answer in miss.answers] == ["1"]
    assert study.log.summary().drills["d/a"].schedule.lapses == 1


def test_two_processes_at_once_both_record(deck, start, tmp_path):
    deck("d", "a", "b")
    answers = tmp_path / "answers"
    answers.write_text("1\n" * 30)
    with answers.open() as one, answers.open() as other:
        command = [*DRILL, "d", "--count", "15"]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        processes = [subprocess.Popen(command, stdin=lines, **pipes) for lines in (one, other)]
        assert [process.communicate()[1] for process in processes] == [b"", b""]
    assert start().statistics().answers == 60


def test_two_copies_see_each_other_and_agree_with_a_rebuild(deck, start, drill, clock):
    deck("d", "a", "b")
    one, other = start(), start()
    for _ in range(4):
        drill(one, "d/a", "d/b", slip={"d/a"})
        drill(other, "d/b", slip={"d/b"})
        other.choose(daily_minutes=30)
        clock.wait(days=2)
    assert one.log.summary() == other.log.summary() == start().log.summary() == from_scratch(one)
    assert (one.statistics().answers, one.settings.daily_minutes) == (40, 30)


def test_a_start_reads_no_event_that_the_summary_covers(deck, start, drill, monkeypatch):
    deck("d", "a")
    drill(start(), "d/a")
    monkeypatch.setattr(database, "decode_event", None)
    assert start().statistics().answers == 2


@pytest.mark.parametrize(
    "harm", ["DELETE FROM summary", "UPDATE summary SET body = '{'", "UPDATE summary SET rules = 0"]
)
def test_the_summary_is_rebuilt(deck, start, drill, home, harm):
    deck("d", "a")
    drill(start(), "d/a", slip={"d/a"})
    before = start().log.summary()
    sql(home / FILE_NAME, harm)
    study = start()
    assert study.log.summary() == before
    assert study.take_warnings() == []


def test_answers_held_back_by_trouble_count_meanwhile_and_are_saved_after(deck, start, drill, home):
    deck("d", "a", "b")
    (home / FILE_NAME).mkdir()
    study = start()
    drill(study, "d/a")
    assert study.statistics().answers == 2
    assert len(study.take_warnings()) == 1
    (home / FILE_NAME).rmdir()
    drill(study, "d/b")
    assert study.statistics().answers == start().statistics().answers == 4


def test_a_damaged_file_is_set_aside_and_never_overwritten(deck, start, drill, home):
    deck("d", "a")
    for number in (1, 2):
        rubbish = f"rubbish {number}".encode() * 500
        (home / FILE_NAME).write_bytes(rubbish)
        study = start()
        drill(study, "d/a")
        aside = home / f"progress.damaged-{number}.sqlite3"
        (warning,) = study.take_warnings()
        assert str(aside) in warning
        assert aside.read_bytes() == rubbish
        assert start().statistics().answers == 2


def test_another_programs_database_is_set_aside(start, home):
    home.mkdir()
    sql(home / FILE_NAME, "CREATE TABLE recipes (name)")
    study = start()
    assert study.is_newcomer
    assert "not a drillroof database" in study.take_warnings()[0]


@pytest.mark.parametrize("harm", ["cut short", "one page", "one row"])
def test_what_can_be_read_of_a_damaged_file_is_kept(deck, start, play, home, harm):
    deck("d", "a")
    study = start()
    play(study.today(Choices(count=40)))
    path = home / FILE_NAME
    sql(path, "DELETE FROM summary")
    # Some builds of SQLite leave old copies of rows in free space, where salvage would find them.
    sql(path, "VACUUM")
    sound = path.read_bytes()
    page = sound.index(b'"answered"', len(sound) // 2) // 4096 * 4096
    if harm == "one row":
        sql(path, "UPDATE events SET body = 'x' WHERE seq = 3")
        sql(path, "VACUUM")
    else:
        path.write_bytes(sound[:page] + (bytes(4096) + sound[page + 4096 :]) * (harm == "one page"))
    damaged = path.read_bytes()
    study = start()
    kept = study.statistics().answers
    assert {"cut short": 10, "one page": 70, "one row": 79}[harm] <= kept < 80
    assert f"{kept} answers could be read" in study.take_warnings()[0]
    assert (home / "progress.damaged-1.sqlite3").read_bytes() == damaged


def test_a_newer_file_is_left_untouched(deck, start, drill, home):
    deck("d", "a")
    drill(start(), "d/a")
    sql(home / FILE_NAME, "PRAGMA user_version = 3")
    before = (home / FILE_NAME).read_bytes()
    study = start()
    assert len(drill(study, "d/a")) == 1
    (warning,) = study.take_warnings()
    assert "format 3 is newer" in warning
    assert (home / FILE_NAME).read_bytes() == before
    assert sorted(path.name for path in home.iterdir()) == ["drills", FILE_NAME]


def test_editing_renaming_or_removing_a_deck_loses_no_history(deck, start, drill, clock):
    path = deck("old", "a", "b")
    drill(start(), "old/a", "old/b", slip={"old/b"}, seconds=5)
    path.unlink()
    assert (start().statistics().answers, start().statistics().drills_seen) == (6, 2)
    for name in ("renamed", "again"):
        path = deck(name, "a", "b", "c", salt="old")
        path.write_text(path.read_text().replace("Title b", "Retitled b"))
        study = start()
        standings = [study.progress().standing(entry) for entry in study.library.entries.values()]
        assert standings == ["learning", "learning", "new"]
        assert study.statistics().weakest[0].id == f"{name}/b"
        drill(study, f"{name}/b")
        assert study.statistics().drills_seen == 2
        path.unlink()
    assert study.log.summary() == from_scratch(study)


def test_another_decks_drill_of_the_same_id_inherits_nothing(deck, start, drill):
    path = deck("old", "a")
    drill(start(), "old/a")
    path.unlink()
    deck("other", "a")
    assert not any(map(start().progress().schedule, start().library.entries.values()))


@pytest.mark.parametrize("summary", ["kept", "dropped"])
def test_a_format_1_database_opens(start, play, home, summary):
    home.mkdir()
    shutil.copyfile(FIXTURES / "progress-1.sqlite3", home / FILE_NAME)
    if summary == "dropped":
        sql(home / FILE_NAME, "DELETE FROM summary")
    study = start()
    statistics, (miss,) = study.statistics(), study.misses()
    assert (statistics.answers, statistics.drills_seen, statistics.accuracy) == (6, 2, 5 / 6)
    assert (study.settings.daily_minutes, study.settings.interview) == (30, date(2030, 3, 25))
    assert (home / FILE_NAME).read_bytes()[60:64] == bytes([0, 0, 0, 1])
    assert play(study.retry(miss))[0].question.prompt == miss.asked.prompt
    assert (home / FILE_NAME).read_bytes()[60:64] == bytes([0, 0, 0, 2])
    assert start().statistics().answers == 8
    assert study.take_warnings() == []


@pytest.mark.parametrize("source", ["database", "export"])
def test_a_releases_records_are_upgraded_as_they_are_read(start, home, source):
    release = Path(__file__).parents[1] / "release" / "1.0.0"
    home.mkdir()
    shutil.copyfile(release / "data" / FILE_NAME, home / "old.sqlite3")
    with closing(sqlite3.connect(home / "old.sqlite3")) as connection:
        (stored,) = connection.execute("SELECT body FROM summary").fetchone()
    if source == "database":
        (home / "old.sqlite3").rename(home / FILE_NAME)
    else:
        import_progress(start().log, read_export(release / "export.json"))
    study = start()
    rebuilt = json.loads(msgspec.json.encode(from_scratch(study)))
    then = json.loads(stored)
    assert rebuilt["slips"] == then["slips"]
    assert rebuilt["settings"].items() >= then["settings"].items()
    assert {name: fields[:6] for name, fields in rebuilt["drills"].items()} == then["drills"]
    assert not study.is_newcomer and not study.progress().is_beginner
    asked = [event for event in study.log.use(Database.events) if isinstance(event, Asked)]
    assert any(each.gpu for each in asked)
    for each in asked:
        entry = entry_as_asked(study.log, each)
        assert draw(entry, each.seed, gpu=each.gpu).prompt == each.prompt


def test_a_verdict_and_a_mode_may_be_any_word(deck, start, drill, run):
    deck("d", "a")
    study = start()
    drill(study, "d/a", slip={"d/a"})
    answer = study.misses()[0].answers[0]
    study.log.append(msgspec.structs.replace(answer, id="new", verdict="slow", mode="duel"))
    assert "Slow: " in run("stats", "--misses", 1).stdout


@pytest.mark.parametrize(
    ("in_deck", "in_drill"),
    [("", '["old/a"]'), ('formerly = ["old"]', '["a"]'), ('formerly = ["old"]', '["x", "a"]')],
)
def test_history_follows_formerly(deck, start, drill, in_deck, in_drill):
    old = deck("old", "a")
    drill(start(), "old/a")
    old.unlink()
    # A look-alike comes first, and would take the history if nothing claimed it.
    deck("alike", "a", salt="old")
    path = deck("new", "z")
    text = path.read_text().replace("level =", f"formerly = {in_drill}\nlevel =")
    path.write_text(f"{in_deck}\n{text}")
    study = start()
    assert [study.progress().standing(each) for each in study.library.entries.values()] == [
        "new",
        "learning",
    ]
    assert study.library.find("old/a")[1] == [study.library.entries["new/z"]]
    drill(study, "new/z")
    assert list(from_scratch(study).drills) == ["new/z"]

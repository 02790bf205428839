import shutil
from pathlib import Path

import pytest

from drillroof.decks.attempt import Run
from drillroof.roofs.lookup import find_roof
from drillroof.roofs.store import pin
from drillroof.study.sitting import Choices

LAB = """
[[drill]]
id = "lab"
title = "A lab"
prompt = "{gpu} streams {gpu.dram:B/s}."
step = [
  { id = "first", kind = "quantity", ask = "One?", answer = "1" },
  { id = "result", kind = "run", ask = "Run it.", kernel = "saxpy/coalesced" },
  { id = "time", kind = "quantity", ask = "Time?", unit = "s", answer = "result.time_s" },
]
"""


def ids(attempts):
    return [attempt.question.drill.id for attempt in attempts]


def everything(study, **choices):
    return study.chosen(list(study.library.entries.values()), Choices(**choices))


def append(path, text):
    path.write_text(path.read_text() + text)


def test_a_missed_drill_comes_back_once_after_three_others_with_fresh_numbers(deck, start, play):
    deck("d", *"abcdef")
    attempts = play(everything(start()), slip={"d/a"})
    assert ids(attempts) == list("abcdaef")
    assert attempts[0].question.prompt != attempts[4].question.prompt


def test_a_sitting_grows_by_three_comebacks_at_most(deck, start, play):
    deck("d", *"abcdefgh")
    assert len(play(everything(start()), slip={f"d/{each}" for each in "abcdefgh"})) == 11


def test_a_sitting_of_nothing_but_skips_ends(deck, start):
    deck("d", "a", "b")
    practice = everything(start())
    while practice.next():
        while practice.current:
            practice.skip()
    assert practice.position == 4


@pytest.mark.parametrize(
    ("count", "slip", "expected"),
    [(1, {"d/a"}, "a"), (2, {"d/a"}, "aa"), (2, (), "ab"), (7, (), "abcabca")],
)
def test_a_count_is_exact(deck, start, play, count, slip, expected):
    deck("d", *"abc")
    practice = everything(start(), count=count)
    assert practice.total == count
    assert ids(play(practice, slip=slip)) == list(expected)


def test_a_seed_gives_deck_order_and_every_step_whatever_the_log_holds(deck, start, play):
    deck("d", *"abcde")
    first = play(everything(start(), seed=7, count=6), seconds=1)
    again = play(everything(start(), seed=7), slip={"d/a"})
    assert ids(first) == ids(again) == list("abcdea")
    assert [attempt.question.seed for attempt in again[:5]] == [7] * 5
    assert [len(attempt.steps) for attempt in again] == [2] * 6
    assert first[5].question.prompt != first[0].question.prompt


def test_scaffold_falls_away_with_mastery_and_returns_after_a_miss(deck, start, drill, clock):
    deck("d", "a")
    study, steps = start(), []
    for slip in ((), (), {"d/a"}, ()):
        steps += [len(attempt.steps) for attempt in drill(study, "d/a", slip=slip)]
        clock.wait(days=3)
    assert steps == [2, 2, 1, 2, 2]


def test_an_answer_is_on_disk_before_its_mark_and_an_unread_one_is_not(deck, start):
    deck("d", "a")
    practice = everything(start())
    practice.next()
    assert practice.answer("banana").verdict == "unread"
    assert start().statistics().answers == 0
    assert practice.answer("1").verdict == "wrong"
    assert start().statistics().answers == 1


def test_leaving_midway_hides_no_miss_and_earns_no_review(deck, start):
    deck("d", "a", "b")
    study = start()
    practice = everything(study)
    practice.next()
    practice.answer("1")
    practice.next()
    practice.answer(practice.current.key)
    assert [study.progress().standing(e) for e in study.library.entries.values()] == [
        "learning",
        "new",
    ]


def test_a_faulty_drill_is_left_out_with_a_notice(deck, start, play):
    path = deck("d", "a", "b")
    path.write_text(path.read_text().replace("twice + b", "twice + nothing", 1))
    practice = everything(start(), count=3)
    assert ids(play(practice)) == list("bbb")
    (notice,) = practice.take_notices()
    assert "“Title a d” is left out" in notice
    assert "nothing" in notice


def test_a_fault_in_a_later_step_keeps_the_answer_before_it(deck, start):
    path = deck("d", "a")
    path.write_text(path.read_text().replace("twice + b", "twice / (b - b)"))
    study = start()
    practice = everything(study)
    practice.next()
    assert practice.answer(practice.current.key).verdict == "right"
    assert practice.current is None
    assert not practice.next()
    assert "“Title a d” is left out" in practice.take_notices()[0]
    assert study.statistics().answers == 1


def test_labs_are_left_out_where_no_device_works(deck, start, play):
    append(deck("d", "a"), LAB)
    study = start()
    practice = study.chosen(list(study.library.entries.values())[::-1])
    assert practice.next()
    assert (practice.attempt, type(practice.request)) == (None, Run)
    practice.run_failed("No driver.")
    assert ids(play(practice)) == ["a"]
    assert practice.take_notices() == ["Labs are left out: they need a working device. No driver."]


def test_a_run_that_fails_costs_the_user_nothing(deck, start):
    append(deck("d", "a"), LAB)
    study = start()
    practice = study.chosen([study.library.entries["d/lab"]], Choices(roof=find_roof("h100")))
    practice.next()
    practice.ran(find_roof("device-r"))
    practice.next()
    assert "Device R" in practice.attempt.question.prompt
    practice.answer("1")
    practice.run_failed("The driver hung.")
    assert (practice.current, practice.next()) == (None, False)
    assert study.statistics().accuracy == 1


def test_labs_stay_out_of_mocks_and_placement_but_are_planned_with_no_device(deck, start, play):
    append(deck("d", {"id": "a", "level": 1}, "b"), LAB)
    study = start()
    assert "d/lab" in [turn.entry.id for turn in study.plan().turns]
    for practice in (study.mock(), study.placement()):
        assert set(ids(play(practice))) in ({"a", "b"}, {"b"})


def test_drills_use_the_chosen_roof_or_else_the_pinned_one(deck, start, play):
    path = deck("d", "a")
    path.write_text(path.read_text().replace("a is {a}", "on {gpu} a is {a}"))
    pin("device-r")
    assert "on Device R" in play(everything(start()))[0].question.prompt
    assert "on MI300X" in play(everything(start(), roof=find_roof("mi300x")))[0].question.prompt


def test_a_branching_drill_is_rated_where_its_path_ends(start, home):
    (home / "drills").mkdir(parents=True)
    shutil.copy(Path(__file__).parents[1] / "decks" / "case.toml", home / "drills")
    study = start()
    practice = everything(study)
    practice.next()
    practice.answer(practice.current.key)
    practice.answer("abc"[practice.current.options.index("Fuse")])
    assert study.progress().standing(study.library.entries["case/slow"]) == "new"
    practice.answer(practice.current.key)
    assert practice.request is None
    assert study.progress().standing(study.library.entries["case/slow"]) == "learning"


def test_a_miss_reopens_with_the_hardware_figures_that_it_had(deck, start, play):
    path = deck("d", "a")
    path.write_text(path.read_text().replace("a is {a}", "{gpu} has {gpu.dram:B/s}"))
    play(everything(start(), roof=find_roof("device-r")), slip={"d/a"})
    pin("mi300x")
    study = start()
    assert "Device R has 4 TB/s" in play(study.retry(study.misses()[0]))[0].question.prompt


def test_a_miss_reopens_with_its_numbers_after_its_deck_has_gone(deck, start, drill, play, home):
    deck("d", "a", "b")
    missed = drill(start(), "d/a", "d/b", slip={"d/a", "d/b"})[0].question
    shutil.rmtree(home / "drills")
    study = start()
    newer, miss = study.misses()
    assert study.misses(limit=1, skip=1) == [miss]
    assert (newer.asked.drill, miss.asked.prompt) == ("d/b", missed.prompt)
    assert miss.slips == ("elements-as-bytes",)
    assert miss.answers[0].why.endswith(f"is {2 * missed.scope.number('a'):.0f}.")
    schedule = study.progress().summary.drills["d/a"].schedule
    (again,) = play(study.retry(miss), seconds=1)
    assert again.question.prompt == missed.prompt
    assert study.progress().summary.drills["d/a"].schedule == schedule

import json
import random
from datetime import date

import pytest

from benchmarks import recall
from drillroof.errors import UsageError
from drillroof.study.planning.plan import days_ahead
from drillroof.study.sitting import Choices
from drillroof.views.plan import minutes_of, outlook, today_in_brief
from drillroof.views.sitting import score_bar

pytestmark = pytest.mark.usefixtures("decks_read_once")


@pytest.fixture(scope="module")
def library():
    return recall.paper_drills()


@pytest.fixture
def course(deck):
    """Six lessons in a chain, with five drills after each. The first two are core."""
    chain = ({"id": f"l{n}", "kind": "lesson", "after": [f"l{n - 1}"] * bool(n)} for n in range(6))
    deck("lessons", *chain)
    for n in range(6):
        drills = many(5, after=[f"lessons/l{n}"])
        deck(
            f"d{n}",
            {"id": "warm", "level": 1, "after": [f"lessons/l{n}"]},
            *(each | {"core": "true"} for each in drills[:2]),
            *drills[2:],
        )


def said(study):
    plan = study.plan()
    return outlook(plan, days_ahead(plan))


def asked(attempts):
    return [attempt.question.entry.id for attempt in attempts]


def planned(study):
    return [turn.entry.id for turn in study.plan().turns]


def many(count, **differences):
    return [{"id": f"n{number}", **differences} for number in range(count)]


def test_new_drills_come_core_first_then_easier_with_decks_in_turn(deck, start):
    deck("x", {"id": "hard", "level": 3}, "p", "q", {"id": "core", "core": "true", "level": 3})
    deck("y", "p", "q", {"id": "easy", "level": 1})
    assert planned(start()) == ["x/core", "y/easy", "x/p", "y/p", "x/q", "y/q", "x/hard"]


@pytest.mark.parametrize("minutes", [5, 20, 45])
def test_the_plan_fits_the_daily_minutes(deck, start, minutes):
    deck("d", *many(40))
    study = start()
    study.choose(daily_minutes=minutes)
    assert minutes - 2 < study.plan().seconds / 60 <= minutes


def test_a_slow_day_ends_on_time_and_shortens_the_next(deck, start, play, clock):
    deck("d", *many(40))
    study = start()
    first = len(planned(study))
    assert len(play(study.today(), seconds=120)) == 5 < first
    clock.wait(days=1)
    assert 4 <= len(planned(study)) <= 7


def test_a_finished_plan_stays_finished_and_enter_gives_more(deck, start, play):
    deck("d", *many(40))
    study = start()
    done = {attempt.question.entry for attempt in play(study.today(), seconds=20)}
    assert today_in_brief(study.plan()) == "Today's plan is done."
    extra = study.today()
    assert (extra.title, extra.total) == ("Extra practice", 5)
    assert not done & {attempt.question.entry for attempt in play(extra)}


def test_a_few_quick_drills_leave_the_days_minutes_to_fill(deck, start, drill):
    deck("d", *many(60))
    study = start()
    study.choose(interview="in 7 days")
    drill(study, *(f"d/n{number}" for number in range(6)), seconds=5)
    assert 18 < (study.progress().done_today.seconds + study.plan().seconds) / 60 <= 20
    assert today_in_brief(study.plan()).endswith("minutes more, to fill your time.")


def test_with_nothing_new_or_due_enter_still_gives_practice(deck, start, play):
    deck("d", "a")
    study = start()
    assert [len(play(study.today())) for _ in range(2)] == [1, 1]


def test_misses_come_first_and_a_backlog_gets_most_of_the_day(deck, start, drill, clock):
    deck("d", *many(60, core="true"))
    study = start()
    study.choose(interview="in 20 days")
    drill(study, *(f"d/n{n}" for n in range(30)), seconds=50)
    clock.wait(days=3)
    drill(study, "d/n40", "d/n41", slip={"d/n41"}, seconds=50)
    clock.wait(days=1)
    assert planned(study)[0] == "d/n41"
    standings = [study.progress().standing(turn.entry) for turn in study.plan().turns]
    assert standings == sorted(standings)
    assert standings.count("due") >= 1.5 * standings.count("new") > 0


def test_days_follow_local_time(deck, start, drill, clock):
    deck("d", "a")
    study = start()
    drill(study, "d/a", slip={"d/a"})
    assert list(study.progress().summary.days) == [date(2030, 3, 4)]
    clock.wait(hours=4, minutes=50)
    assert planned(study) == []
    clock.wait(minutes=10)
    assert planned(study) == ["d/a"]


def test_tracks_choose_the_drills(deck, start):
    deck("d", {"id": "k", "tags": ["kernels"]}, {"id": "s", "tags": ["serving"]}, "any")
    study = start()
    study.choose(tracks=["serving"])
    assert planned(start()) == ["d/s", "d/any"]
    with pytest.raises(UsageError, match='Did you mean "kernels"'):
        study.choose(tracks=["kernel"])


def test_a_slip_made_twice_brings_forward_other_decks_until_it_stops(deck, start, drill, clock):
    deck("a", *many(40, level=1))
    deck("made", *many(2, slip="bits-as-bytes", level=3))
    deck("other", *many(4, slip="bits-as-bytes", level=3))
    study = start()

    def brought_forward():
        return [each for each in planned(study) if each.startswith("other/")]

    drill(study, "made/n0", slip={"made/n0"})
    assert brought_forward() == []
    drill(study, "made/n1", slip={"made/n1"})
    assert brought_forward() == ["other/n0", "other/n1"]
    drill(study, *brought_forward())
    assert brought_forward() == []


@pytest.mark.parametrize(("days", "drills"), [(7, 15), (21, 40)])
def test_all_that_fits_is_seen_and_then_reviewed_shortly_before(deck, start, days, drills):
    deck("d", *many(drills - 1), {"id": "core", "core": "true"})
    run = recall.Run(start().library, recall.HalfLife, days, minutes=25, seed=1)
    recall.follow_plan(run)
    schedules = [record.schedule for record in run.summary.drills.values()]
    assert len(schedules) == drills
    assert min(schedule.days_practised for schedule in schedules) >= 2
    assert (
        max((run.summary.settings.interview - schedule.reviewed).days for schedule in schedules)
        <= 7
    )


def test_what_cannot_fit_is_said_and_the_core_comes_first(deck, start, play, clock):
    deck("rest", *many(60, level=1))
    deck("core", *many(40, level=3, core="true"))
    study = start()
    study.choose(interview="in 3 days")
    assert "At 20 minutes a day there is time for about" in said(study)
    assert "would cover" not in said(study)
    assert {each.partition("/")[0] for each in asked(play(study.today()))} == {"core"}


def test_the_minutes_that_it_suggests_are_enough(deck, start):
    deck("d", *many(60, core="true"))
    study = start()
    study.choose(interview="in 7 days")
    assert "About 40 minutes a day would cover" in said(study)
    study.choose(daily_minutes=40)
    assert "There is time for every" in said(study)


def test_a_lesson_is_followed_by_its_drills_and_fewer_when_time_is_short(course, start):
    study = start()
    assert planned(study)[:6] == ["lessons/l0", "d0/n0", "d0/n1", "d0/warm", "lessons/l1", "d1/n0"]
    study.choose(interview="in 2 days", daily_minutes=10)
    assert planned(study)[:4] == ["lessons/l0", "d0/n0", "lessons/l1", "d1/n0"]


def test_the_first_lesson_opens_a_day_that_is_too_short_for_it(deck, start):
    path = deck("lessons", {"id": "long", "kind": "lesson"})
    path.write_text(path.read_text() + f'text = "{"word " * 1400}"')
    deck("d", "a")
    study = start()
    study.choose(daily_minutes=5)
    assert planned(study) == ["lessons/long"]


def test_a_lesson_is_done_once_and_its_predictions_are_not_held_against_anyone(
    course, start, drill, clock
):
    study = start()
    assert len(drill(study, "lessons/l0", slip={"lessons/l0"})) == 1
    statistics = study.statistics()
    assert (statistics.accuracy, statistics.slips, statistics.weakest) == (None, (), ())
    assert (statistics.lessons_done, statistics.drills_seen, study.misses()) == (1, 0, [])
    clock.wait(days=30)
    plan = study.plan()
    assert plan.progress.is_beginner
    assert plan.progress.next_lesson.id == "lessons/l1"
    assert "lessons/l0" not in [turn.entry.id for turn in (*plan.turns, *plan.further)]


def test_a_lesson_s_predictions_are_not_in_the_score(course, start, play):
    study = start()
    practice = study.chosen([study.library.entries[each] for each in ("lessons/l0", "d0/warm")])
    play(practice, slip={"d0/warm"})
    report = practice.finish()
    [score] = score_bar(report, 10)
    assert "3 of 4 steps right" in report.headline
    assert score.words[-1] == " 75%"


def test_a_few_seconds_are_written_as_a_minute():
    assert [str(minutes_of(seconds)) for seconds in (0, 20, 100)] == ["0", "1", "2"]


def test_a_lesson_that_was_left_midway_is_not_done(course, start):
    practice = start().today()
    practice.next()
    practice.skip()
    assert planned(start())[0] == "lessons/l0"


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_ever_asked_before_what_it_comes_after(deck, start, play, clock, seed):
    generator, ids = random.Random(seed), [f"n{number}" for number in range(30)]
    after = {name: generator.sample(ids[:at], min(at, 2)) for at, name in enumerate(ids)}
    tables = [
        {"id": name, "after": after[name], "level": generator.randint(1, 3)}
        | {"core": generator.choice(["true", "false"])}
        | {
            "kind": generator.choice(["lesson", "drill", "drill", "case"])
            if after[name]
            else "lesson"
        }
        for name in ids
    ]
    deck("d", *generator.sample(tables, len(tables)))
    study, met = start(), set()
    study.choose(interview="in 5 days", daily_minutes=generator.choice([5, 8]))
    for count in (None, None, 4, None, None, None, None, 9, None):
        missed = {f"d/{name}" for name in generator.sample(ids, 10)}
        for attempt in play(study.today(Choices(count=count)), slip=missed):
            assert met >= {*after[attempt.question.drill.id]}
            met.add(attempt.question.drill.id)
        clock.wait(days=generator.randint(0, 1))
    assert len(met) > 10


def test_a_circle_of_drills_stops_nothing_else(deck, start):
    deck("d", {"id": "a", "after": ["b"]}, {"id": "b", "after": ["a"]}, {"id": "c", "after": ["x"]})
    assert planned(start()) == ["d/c"]


def test_someone_with_a_history_is_no_beginner_and_reviews_without_lessons(
    course, start, drill, clock
):
    study = start()
    drill(study, "d4/n0", slip={"d4/n0"})
    clock.wait(days=1)
    assert not study.is_newcomer
    assert planned(study)[:2] == ["d4/n0", "d0/n0"]
    assert not any("lessons" in each for each in planned(study))
    study.choose(level="beginner")
    assert planned(study)[:2] == ["lessons/l0", "d4/n0"]


def test_a_beginner_s_mock_does_not_bring_untaught_drills_into_the_plan(course, start, clock):
    study = start()
    study.choose(welcomed=True)
    practice = study.placement()
    while practice.next():
        practice.skip()
    clock.wait(days=1)
    assert planned(study)[0] == "lessons/l0"
    assert "d5/n0" not in planned(study)


def test_placement_leaves_only_the_lessons_beyond_what_was_shown(course, start, play):
    study = start()
    study.choose(level="experienced")
    assert study.progress().needs_placing
    practice = study.placement()
    play(practice, slip={"d3/n0", "d4/n0"} | {"d5/n0"})
    assert practice.finish().remarks == ("Your plan now skips 3 warm-up drills and 3 lessons.",)
    progress = study.progress()
    assert not progress.needs_placing
    assert [e.id for e in study.plan().course.main if e in progress.lessons] == [
        f"lessons/l{n}" for n in (3, 4, 5)
    ]


@pytest.mark.parametrize("has_extra", [True, False])
def test_exercises_and_mocks_are_scheduled_and_fit(
    course, deck, start, play, clock, monkeypatch, has_extra
):
    monkeypatch.setattr("drillroof.waves.build.compiler.available", lambda: has_extra)
    for kind in ("code", "case"):
        deck(kind, *many(3, kind=kind, after=["lessons/l1"]))
    study, kinds, mocks = start(), [], []
    study.choose(interview="in 11 days", daily_minutes=16)
    for days_left in range(11, 0, -1):
        plan = study.plan()
        assert plan.seconds <= 16 * 60
        kinds += [t.entry.drill.kind for t in plan.turns if t.entry.drill.kind in ("code", "case")]
        if plan.turns:
            play(study.today())
        if plan.mock_minutes:
            mocks.append(days_left)
            assert study.today().title == "Mock interview"
            play(study.today())
        clock.wait(days=1)
    assert mocks == [6, 2]
    assert kinds[0] == ("code" if has_extra else "case") and "case" in kinds
    assert has_extra or "code" not in kinds


def test_someone_who_lapsed_gets_a_day_that_fits(course, start, play, clock):
    study = start()
    study.choose(interview="in 14 days")
    play(study.today())
    clock.wait(days=12)
    assert 0 < study.plan().seconds <= 20 * 60
    assert study.progress().standing(study.plan().turns[0].entry) == "due"
    assert said(study).startswith("2 days left")


def test_after_the_day_ordinary_review_resumes(deck, start, drill, clock):
    deck("d", "a", "b")
    study = start()
    study.choose(interview="tomorrow")
    drill(study, "d/a", seconds=5)
    clock.wait(days=1)
    assert (study.progress().days_left, planned(study)[0]) == (0, "d/a")
    clock.wait(days=1)
    assert (study.progress().days_left, said(study), planned(study)) == (None, "", ["d/b"])


@pytest.mark.parametrize("days", [21])
@pytest.mark.parametrize("memory", [recall.HalfLife, recall.Traces])
def test_in_simulation_the_plan_beats_random_and_deck_order(library, memory, days):
    plan, *rivals = recall.compare(library, memory, days, minutes=20, seeds=2)
    assert plan.recall > max(rival.recall for rival in rivals[:2])
    assert plan.core_recall > max(rival.core_recall for rival in rivals)
    assert plan.minutes <= 1.02 * min(rival.minutes for rival in rivals)


def test_the_next_lesson_is_in_the_user_s_tracks(deck, start):
    deck("d", *({"id": t, "kind": "lesson", "tags": [t]} for t in ("kernels", "serving")))
    study = start()
    study.choose(tracks=["serving"])
    assert study.progress().next_lesson.id == "d/serving"


def test_the_plan_names_a_user_s_lesson_as_learn_does(deck, run):
    deck("mine", {"id": "first", "kind": "lesson"})
    planned = json.loads(run("plan", "--minutes", 480, "--json").stdout)["items"]
    lessons = json.loads(run("learn", "--list", "--json").stdout)["lessons"]
    ids = {each["id"] for each in planned if each["kind"] == "lesson"}
    assert {"mine/first", "coalescing"} <= ids <= {each["id"] for each in lessons}

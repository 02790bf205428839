from datetime import date

import pytest

from drillroof.study.record.schedule import Rating, review


# FSRS 6's published first stabilities are 0.212, 1.2931, 2.3065 and 8.2956 days.
@pytest.mark.parametrize(
    ("how", "stability_days"),
    [
        ({"seconds": 10}, 8.2956),
        ({"seconds": 40}, 2.3065),
        ({"seconds": 100}, 1.2931),
        ({"seconds": 10, "hint": True}, 1.2931),
    ],
)
def test_ratings_follow_time_and_hints(deck, start, drill, how, stability_days):
    deck("d", "a")
    drill(start(), "d/a", **how)
    assert start().progress().summary.drills["d/a"].schedule.stability_days == stability_days


@pytest.mark.parametrize(
    ("step", "typed", "stability_days"),
    [
        ('kind = "quantity", answer = "5"', "9", 0.212),
        ('kind = "bound", intensity = "1", peak = "100", bandwidth = "1"', "memory", 2.3065),
        ('kind = "spoken", model = "m", rubric = ["a", "b", "c"]', "1", 0.212),
        ('kind = "spoken", model = "m", rubric = ["a", "b", "c"]', "1 2", 1.2931),
        ('kind = "spoken", model = "m", rubric = ["a", "b", "c"]', "all", 2.3065),
    ],
)
def test_a_miss_is_again_and_a_quick_pick_is_never_easy(deck, start, step, typed, stability_days):
    path = deck("d")
    drill = f'[[drill]]\nid = "a"\ntitle = "t"\nprompt = "p"\nstep = [{{ ask = "?", {step} }}]'
    path.write_text(path.read_text() + drill)
    practice = start().today()
    practice.next()
    practice.answer(typed)
    assert start().progress().summary.drills["d/a"].schedule.stability_days == stability_days


def test_cramming_in_one_day_does_not_master_a_drill():
    schedule = review(None, Rating.AGAIN, date(2030, 1, 1))
    for _ in range(20):
        schedule = review(schedule, Rating.EASY, date(2030, 1, 1))
    assert not schedule.mastered
    assert schedule.days_practised == 1


def test_mastery_takes_two_clean_days():
    schedule = review(None, Rating.EASY, date(2030, 1, 1))
    assert not review(schedule, Rating.EASY, date(2030, 1, 1)).mastered
    assert review(schedule, Rating.GOOD, date(2030, 1, 2)).mastered


def test_a_pass_under_a_clock_set_back_keeps_the_memory():
    schedule = review(review(None, Rating.GOOD, date(2030, 1, 9)), Rating.GOOD, date(2029, 1, 1))
    assert (schedule.stability_days, schedule.days_practised, schedule.clean_days) == (2.3065, 1, 1)
    assert schedule.due == date(2029, 1, 3)

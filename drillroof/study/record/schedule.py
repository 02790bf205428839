"""Spaced repetition: a question's rating, and the schedule that says when its drill is next due."""

from datetime import UTC, date, datetime, time
from enum import IntEnum
from functools import cache
from typing import TYPE_CHECKING

import msgspec

from drillroof.study.record.events import Answered

if TYPE_CHECKING:
    import fsrs

# Multiples of par.
_SLOW, _QUICK = 2.0, 0.6
_MASTERED_PASSES, _MASTERED_DAYS = 2, 7.0
_LONGEST_INTERVAL_DAYS = 365
# Keeps a drill that was just missed from crowding out all the others, day after day.
_SETTLING_DAYS = 2.0


class Rating(IntEnum):
    """FSRS's four grades, by its numbers."""

    AGAIN = 1
    HARD = 2
    GOOD = 3
    EASY = 4


class Tally(msgspec.Struct, array_like=True):
    """The steps of one question so far."""

    missed: bool = False
    shaky: bool = False
    worked_out: bool = False
    seconds: float = 0.0
    par_s: float = 0.0

    def add(self, answer: Answered) -> None:
        """Count one more step."""
        self.missed |= answer.missed
        self.shaky |= answer.hinted or answer.is_weak
        self.worked_out |= not answer.guessable
        self.seconds += answer.seconds
        self.par_s += answer.par_s

    @property
    def rating(self) -> Rating:
        """Its rating. Easy needs a worked-out answer, since a quick pick may be a lucky one."""
        if self.missed:
            return Rating.AGAIN
        if self.shaky or self.seconds > _SLOW * self.par_s:
            return Rating.HARD
        quick = self.seconds <= _QUICK * self.par_s
        return Rating.EASY if quick and self.worked_out else Rating.GOOD


class Schedule(msgspec.Struct, frozen=True, array_like=True, kw_only=True):
    """What FSRS knows of one drill. Recall is expected to fall to 90% in `stability_days`."""

    stability_days: float
    difficulty: float
    reviewed: date
    due: date
    days_practised: int
    lapses: int
    # Days on which it was passed, since the day of its last miss.
    clean_days: int

    @property
    def mastered(self) -> bool:
        """Passed on two days with no miss since, and expected to hold for a week."""
        return self.clean_days >= _MASTERED_PASSES and self.stability_days >= _MASTERED_DAYS

    def is_ahead_of(self, day: date) -> bool:
        """Whether it was reviewed after this day, by more than time zones could explain."""
        return (self.reviewed - day).days > 1

    def fading(self, day: date) -> float:
        """The time since its review, against its stability. The higher, the more it needs one."""
        return (day - self.reviewed).days / (self.stability_days + _SETTLING_DAYS)


def review(schedule: Schedule | None, rating: Rating, day: date) -> Schedule:
    """The schedule after a question on this local day."""
    import fsrs

    before = fsrs.Card(card_id=0)
    missed, is_new_day = rating == Rating.AGAIN, not schedule or day > schedule.reviewed
    # If the clock has gone back, the schedule's dates were false. A miss then starts it afresh.
    went_back = schedule is not None and schedule.is_ahead_of(day)
    if schedule and not (went_back and missed):
        reviewed = day if went_back else schedule.reviewed
        before.state, before.last_review = fsrs.State.Review, _midnight(reviewed)
        before.stability, before.difficulty = schedule.stability_days, schedule.difficulty
        if not is_new_day:
            # Being quick minutes after the worked solution says little about next week.
            day, rating = reviewed, min(rating, Rating.GOOD)
    after, _ = _scheduler().review_card(before, fsrs.Rating(rating), _midnight(day))
    assert after.stability is not None and after.difficulty is not None
    return Schedule(
        stability_days=after.stability,
        difficulty=after.difficulty,
        reviewed=day,
        due=after.due.date(),
        days_practised=(schedule.days_practised if schedule else 0) + is_new_day,
        lapses=(schedule.lapses if schedule else 0) + missed,
        clean_days=0 if missed else (schedule.clean_days if schedule else 0) + is_new_day,
    )


def _midnight(day: date) -> datetime:
    """FSRS counts whole spans of 24 hours. Given midnights, it counts the user's days."""
    return datetime.combine(day, time(), UTC)


@cache
def _scheduler() -> "fsrs.Scheduler":
    import fsrs

    # A sitting brings its own misses back, so FSRS needs no steps of minutes.
    return fsrs.Scheduler(
        learning_steps=(),
        relearning_steps=(),
        maximum_interval=_LONGEST_INTERVAL_DAYS,
        enable_fuzzing=False,
    )

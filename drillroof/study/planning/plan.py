"""Today's plan, and a rough one for each day after it. docs/practising.md gives the rules."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice

from drillroof.decks.deck import Entry
from drillroof.study.mock import MOCK_MINUTES
from drillroof.study.planning.course import NEW_SHARE, Course, course_of
from drillroof.study.planning.progress import Progress
from drillroof.study.sitting import Turn

# The share of a day that reviews leave for the course, and the share when it is hurried
# and there is no backlog.
_COURSE_SHARE, _HURRIED_SHARE = 1 / 3, 1 / 2
_BACKLOG_DAYS = 2
# The drills a day that are picked because they can catch a habitual slip.
_CATCHERS = 2
_CORE_WEIGHT, _KNOWN_WEIGHT = 1.5, 0.2
_MOST_LAST_DAYS = 4
_EXERCISE_EVERY_DAYS = 3
# The drills to have met before the first of each kind.
_DRILLS_BEFORE = {"code": 3, "case": 10}
# Mocks are a week apart, with a last one shortly before the interview.
_MOCK_EVERY_DAYS, _LAST_MOCK_DAYS, _MOCKS_APART_DAYS = 7, 2, 4
_MOCK_SHARE = 3 / 4
# After this many days away, the first day back is for catching up.
_BREAK_DAYS = 3
_UNDATED_DAYS = 14


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """What is left of today: `turns`, then any mock. `further` is what would come next."""

    progress: Progress
    course: Course
    turns: list[Turn]
    further: list[Turn]
    mock_minutes: int
    budget_s: float

    @property
    def seconds(self) -> float:
        """The likely time for all of it."""
        return self.progress.total_s(turn.entry for turn in self.turns) + 60 * self.mock_minutes


class _Basket:
    """What has been picked for today, within its time."""

    def __init__(self, progress: Progress, room_s: float) -> None:
        self.picked: list[Entry] = []
        self.room_s, self._progress = room_s, progress

    def take(self, entries: Iterable[Entry], *, leaving_s: float = 0) -> None:
        """Pick each that fits and waits for nothing else. A day's first fits however long it is."""
        progress = self._progress
        for entry in entries:
            is_first = not self.picked and self.room_s == 60 * progress.settings.daily_minutes
            fits = is_first or progress.cost_s(entry) <= self.room_s - leaving_s
            if fits and entry not in self.picked and progress.waits_for(entry) <= {*self.picked}:
                self.picked.append(entry)
                self.room_s -= progress.cost_s(entry)


def plan_today(progress: Progress) -> Plan:
    """The plan for the rest of today."""
    course, today = course_of(progress), progress.today
    seen = _neediest_first(progress)
    schedules = {entry: schedule for entry in seen if (schedule := progress.schedule(entry))}
    rested = [entry for entry in seen if schedules[entry].reviewed < today]
    due = [entry for entry in rested if schedules[entry].due <= today]
    days_left = progress.days_left
    is_last_days = days_left is not None and days_left <= _last_days(progress, course)
    mock_minutes = _mock_minutes(progress)
    basket = _Basket(progress, budget_s := progress.left_today_s(60 * mock_minutes))

    if progress.is_beginner and not any(map(progress.is_done, progress.lessons)):
        basket.take(entry for entry in course.main[:1] if entry.drill.kind == "lesson")
    opening = list(basket.picked)
    basket.take(filter(progress.was_just_missed, rested))
    catchers = list(islice(_catchers(progress, [*rested, *course.whole]), _CATCHERS))
    basket.take(catchers)
    exercise = [] if mock_minutes or is_last_days else _exercise(progress, basket.room_s)
    # One step of the course every day, so that no backlog and no short day can stall it.
    step = exercise or course.main[: days_left != 0]
    basket.take(step)
    if is_last_days:
        unreviewed = (e for e in rested if (today - schedules[e].reviewed).days >= _MOST_LAST_DAYS)
        basket.take([*due, *unreviewed, *rested, *course.whole])
    else:
        is_hurried = course.is_hurried and progress.total_s(due) < _BACKLOG_DAYS * budget_s
        course_s = (_HURRIED_SHARE if is_hurried else _COURSE_SHARE) * budget_s
        basket.take(due, leaving_s=max(course_s - progress.total_s(step), 0))
        basket.take([*(course.lessons or course.main), *due, *course.whole])

    def turn(entry: Entry) -> Turn:
        # The step that catches a slip may be a scaffold step.
        return Turn(entry, scaffold=entry in catchers or not progress.is_mastered(entry))

    picked = sorted(
        basket.picked, key=lambda e: (e not in opening, e in exercise, e not in schedules)
    )
    excused = filter(progress.is_excused, progress.on_offer("drill"))
    further = dict.fromkeys([*due, *course.whole, *rested, *excused, *seen])
    return Plan(
        progress=progress,
        course=course,
        turns=[turn(entry) for entry in picked],
        further=[turn(entry) for entry in further if entry not in picked],
        mock_minutes=mock_minutes,
        budget_s=budget_s,
    )


def _neediest_first(progress: Progress) -> list[Entry]:
    """The drills met, by how far each has faded. The core weighs more, the never-missed less."""
    needs = {
        entry: (_CORE_WEIGHT if entry.drill.core else 1)
        * (1 if schedule.lapses else _KNOWN_WEIGHT)
        * schedule.fading(progress.today)
        for entry in progress.on_offer("drill")
        if (schedule := progress.schedule(entry)) and not progress.waits_for(entry)
    }
    return sorted(needs, key=needs.__getitem__, reverse=True)


def _catchers(progress: Progress, entries: list[Entry]) -> Iterator[Entry]:
    """Drills from any deck that can catch a slip that keeps being made, the commonest first."""
    for slip in progress.habits:
        able = (e for e in entries if e.drill.kind == "drill" and slip in e.drill.slips)
        yield from (entry for entry in able if not progress.waits_for(entry))


def _last_days(progress: Progress, course: Course) -> int:
    """The days that a last review takes. While the course is unfinished, it is of misses alone."""
    schedules = ((entry, progress.schedule(entry)) for entry in progress.on_offer("drill"))
    wanted = (
        entry for entry, schedule in schedules if schedule and (schedule.lapses or not course.main)
    )
    days = math.ceil(progress.total_s(wanted) / (60 * progress.settings.daily_minutes))
    return min(days + 1, _LAST_MOCK_DAYS if course.lessons else _MOST_LAST_DAYS)


def _is_first_day_back(progress: Progress) -> bool:
    return (progress.today - (progress.last_practised or progress.today)).days > _BREAK_DAYS


def _exercise(progress: Progress, room_s: float) -> list[Entry]:
    """Every third day, a coding exercise or a case that fits: whichever kind has had fewer."""
    exercises = [e for e in progress.library.entries.values() if e.drill.kind in _DRILLS_BEFORE]
    tried = {entry: schedule for entry in exercises if (schedule := progress.schedule(entry))}
    is_recent = any(
        (progress.today - c.reviewed).days < _EXERCISE_EVERY_DAYS for c in tried.values()
    )
    drills_met = sum(bool(history.schedule) for history in progress.summary.drills.values())
    if is_recent or _is_first_day_back(progress):
        return []
    kinds = [entry.drill.kind for entry in tried]
    ready = [
        entry
        for kind, least in _DRILLS_BEFORE.items()
        if drills_met >= least
        for entry in progress.on_offer(kind)
        if progress.standing(entry) in ("new", "due")
        and progress.cost_s(entry) <= room_s
        and not progress.waits_for(entry)
    ]
    ready.sort(key=lambda e: (e in tried, kinds.count(e.drill.kind), e.drill.level))
    return ready[:1]


def _mock_days(progress: Progress) -> set[date]:
    """The coming days with a mock. One that was missed may be sat a day late."""
    today, days_left, last = progress.today, progress.days_left, progress.summary.last_mock
    if progress.settings.daily_minutes < min(MOCK_MINUTES):
        return set()
    began = min(progress.summary.days, default=today)
    if days_left is None:
        first = max((last.day if last else began) + timedelta(_MOCK_EVERY_DAYS), today)
        return {first, first + timedelta(_MOCK_EVERY_DAYS)}
    interview = today + timedelta(days_left)
    weekly = range(_LAST_MOCK_DAYS + _MOCKS_APART_DAYS, days_left + 2, _MOCK_EVERY_DAYS)
    days = [
        day for n in weekly if ((day := interview - timedelta(n)) - began).days >= _MOCKS_APART_DAYS
    ]
    return {
        max(day, today)
        for day in (*days, interview - timedelta(_LAST_MOCK_DAYS))
        if (today - day).days <= 1 and not (last and (day - last.day).days <= 1)
    }


def _mock_minutes(progress: Progress) -> int:
    """The length of today's mock, or 0. It needs enough drills that have been taught."""
    if progress.today not in _mock_days(progress):
        return 0
    if _is_first_day_back(progress) and progress.days_left != 1:
        return 0
    most = _MOCK_SHARE * progress.settings.daily_minutes
    minutes = max((each for each in MOCK_MINUTES if each <= most), default=min(MOCK_MINUTES))
    taught_s = progress.total_s(filter(progress.is_taught, progress.on_offer("drill")))
    # Reviews that ran a little over do not cost the user the mock.
    return minutes if min(taught_s, 2 * progress.left_today_s()) >= 60 * minutes else 0


@dataclass(frozen=True, slots=True)
class DayAhead:
    """A coming day, and the new work that it is likely to have. With none, it is for review."""

    day: date
    new: list[Entry]
    has_mock: bool


def days_ahead(plan: Plan) -> list[DayAhead]:
    """The days from tomorrow to the interview's eve, or with no date, the next two weeks."""
    progress, today = plan.progress, {turn.entry for turn in plan.turns}
    count = _UNDATED_DAYS if progress.days_left is None else progress.days_left
    days = [progress.today + timedelta(number) for number in range(1, count)]
    mocks = _mock_days(progress)
    taught = days if progress.days_left is None else days[: -_last_days(progress, plan.course)]
    new: dict[date, list[Entry]] = {day: [] for day in taught if day not in mocks}
    waiting = [entry for entry in plan.course.whole if entry not in today]
    room_s, daily_s = 0.0, 60 * progress.settings.daily_minutes
    for entries in new.values():
        room_s += min(NEW_SHARE * len(days) / len(new), 1) * daily_s
        while waiting and progress.cost_s(waiting[0]) <= room_s:
            room_s -= progress.cost_s(waiting[0])
            entries.append(waiting.pop(0))
    return [DayAhead(day, new.get(day, []), day in mocks) for day in days]

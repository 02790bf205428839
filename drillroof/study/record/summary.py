"""All that is derived from the log, folded one event at a time. It can always be rebuilt."""

from collections.abc import Iterable
from datetime import date, datetime
from itertools import islice

import msgspec
from msgspec import field

from drillroof.study.record.events import Answered, Asked, Chose, Event, Settings
from drillroof.study.record.schedule import Rating, Schedule, Tally, review

# Raise this with any change to the fold, and stored summaries are rebuilt.
RULES = 3

_SLIP_HABIT, _SLIP_CURED = 2, 3
# Past this many pars on one step, the user has walked away.
_AWAY = 4
_MOST_OPEN_QUESTIONS = 20
_PACE_DAYS = 7
# A newcomer's pace, weighed as five minutes of practice.
_FIRST_PACE, _FIRST_PACE_WEIGHT_S = 1.3, 300.0
_PACE_LIMITS = (0.5, 4.0)


class Score(msgspec.Struct, array_like=True):
    """The steps of one question or one mock, and how many were right with no hint."""

    day: date
    question: str
    steps: int = 0
    right: int = 0

    def add(self, answer: Answered) -> None:
        """Count one more step."""
        self.steps += 1
        self.right += not answer.missed and not answer.hinted


class DrillHistory(msgspec.Struct, array_like=True):
    """One drill's history. `answers` and `right` leave out self-marked steps."""

    title: str = ""
    prompt_checksum: int = 0
    schedule: Schedule | None = None
    answers: int = 0
    right: int = 0
    # Whether it was passed in the placement round, if it was asked there.
    placed: bool | None = None
    # Whether it has been asked outside mocks and the placement round.
    practised: bool = False
    # Its first question on the last day that it was asked.
    last_try: Score | None = None
    # For a lesson, the last day that it was played to its end.
    finished: date | None = None


class SlipHistory(msgspec.Struct, array_like=True):
    """How often a slip was made, and how many chances to make it have been passed since."""

    count: int = 0
    avoided: int = 0

    @property
    def is_habit(self) -> bool:
        """Made twice, and not yet seen to have stopped."""
        return self.count >= _SLIP_HABIT and self.avoided < _SLIP_CURED


class Day(msgspec.Struct, array_like=True):
    """One local day's totals. `par_s` leaves out comebacks, which the plan does not list."""

    answers: int = 0
    right: int = 0
    answering_s: float = 0.0
    self_marked: int = 0
    self_score: float = 0.0
    seconds: float = 0.0
    par_s: float = 0.0
    in_lessons: int = 0


class Summary(msgspec.Struct):
    """Settings, schedules and totals. It grows with the drills and days, not with the answers."""

    settings: Settings = Settings()
    drills: dict[str, DrillHistory] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)
    slips: dict[str, SlipHistory] = field(default_factory=dict)
    days: dict[date, Day] = field(default_factory=dict)
    open_questions: dict[str, Tally] = field(default_factory=dict)
    last_mock: Score | None = None
    # Whether the user was answering drills before any lesson, and before being asked their level.
    began_unasked: bool = False
    # The order of the last event, which the next must follow.
    latest: tuple[datetime, ...] = ()

    def fold(self, events: Iterable[Event]) -> "Summary":
        """Take in more events, in place."""
        for event in events:
            self.latest = max(self.latest, event.order)
            if isinstance(event, Answered):
                self._count(event)
                # A reopened miss has numbers that were seen solved, so it proves nothing.
                if event.mode not in ("retry", "lesson"):
                    self._score(event)
                    self._follow_slips(event)
                    self._rate(event)
            elif isinstance(event, Asked):
                self._name(event)
            elif isinstance(event, Chose):
                self.settings = event.applied_to(self.settings)
        return self

    def pace(self, today: date) -> float:
        """Seconds that the user has lately needed for a second of par, comebacks included."""
        earlier = (self.days[day] for day in reversed(self.days) if day < today)
        recent = list(islice(earlier, _PACE_DAYS))
        seconds = _FIRST_PACE * _FIRST_PACE_WEIGHT_S + sum(day.seconds for day in recent)
        par_s = _FIRST_PACE_WEIGHT_S + sum(day.par_s for day in recent)
        return min(max(seconds / par_s, _PACE_LIMITS[0]), _PACE_LIMITS[1])

    def _history(self, drill_id: str) -> DrillHistory:
        """A drill's history. A reopened miss, or another machine, may still use a former id."""
        present_id = drill_id if drill_id in self.drills else self.renamed.get(drill_id, drill_id)
        return self.drills.setdefault(present_id, DrillHistory())

    def _name(self, asked: Asked) -> None:
        if asked.formerly in self.drills and asked.drill not in self.drills:
            self.drills[asked.drill] = self.drills.pop(asked.formerly)
            self.renamed = {
                old: asked.drill if new == asked.formerly else new
                for old, new in {**self.renamed, asked.formerly: asked.drill}.items()
            }
        history = self._history(asked.drill)
        history.title, history.prompt_checksum = asked.title, asked.prompt_checksum

    def _count(self, answer: Answered) -> None:
        if not (self.days or self.settings.level or self.settings.welcomed):
            self.began_unasked = not answer.is_lesson
        day = self.days.setdefault(answer.day, Day())
        history = self._history(answer.drill)
        seconds = min(answer.seconds, _AWAY * answer.par_s)
        day.seconds += seconds
        day.par_s += 0 if answer.mode == "comeback" else answer.par_s
        if answer.is_lesson:
            day.in_lessons += 1
            history.finished = answer.day if answer.last else history.finished
            return
        if answer.verdict == "self":
            day.self_marked += 1
            day.self_score += answer.score
            return
        day.answering_s += seconds
        for totals in (day, history):
            totals.answers += 1
            totals.right += not answer.missed

    def _score(self, answer: Answered) -> None:
        history = self._history(answer.drill)
        history.practised |= answer.mode == "practice"
        if answer.mode != "comeback":
            if not history.last_try or history.last_try.day != answer.day:
                history.last_try = Score(answer.day, answer.question)
            if history.last_try.question == answer.question:
                history.last_try.add(answer)
        if answer.mode == "mock":
            if not self.last_mock or answer.opens_sitting or self.last_mock.day != answer.day:
                self.last_mock = Score(answer.day, answer.question)
            if answer.verdict != "self":
                self.last_mock.add(answer)

    def _follow_slips(self, answer: Answered) -> None:
        if answer.slip:
            made = self.slips.setdefault(answer.slip, SlipHistory())
            made.count, made.avoided = made.count + 1, 0
        elif not answer.missed and not answer.hinted:
            for name in self.slips.keys() & answer.catches:
                self.slips[name].avoided += 1

    def _rate(self, answer: Answered) -> None:
        """Rate a question at its end, or at its first miss, so that leaving midway hides none."""
        tally = self.open_questions.pop(answer.question, None) or Tally()
        is_rated = tally.missed
        tally.add(answer)
        if not is_rated and (tally.missed or answer.last):
            history = self._history(answer.drill)
            history.schedule = review(history.schedule, tally.rating, answer.day)
            if answer.mode == "placement":
                history.placed = tally.rating >= Rating.GOOD
        if not answer.last:
            self.open_questions[answer.question] = tally
            if len(self.open_questions) > _MOST_OPEN_QUESTIONS:
                del self.open_questions[next(iter(self.open_questions))]


def summarise(events: Iterable[Event]) -> Summary:
    """A summary from nothing. Imported events are folded where they fall in time."""
    return Summary().fold(sorted(events, key=lambda event: event.order))

"""Accuracy, speed, weak drills and slips. Self-marked answers are counted apart."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from drillroof.chart.trend import Trend
from drillroof.decks.deck import Entry
from drillroof.study.planning.progress import Progress
from drillroof.text import counted

_WEAKEST = 8
_TREND_DAYS = 90


@dataclass(frozen=True, slots=True)
class WeakDrill:
    """A drill that the user often gets wrong. `entry` is None once its deck is gone."""

    id: str
    title: str
    accuracy: float
    answers: int
    entry: Entry | None


@dataclass(frozen=True, slots=True)
class SlipCount:
    """A slip, the times that it was made, and what to remember."""

    name: str
    count: int
    cure: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Statistics:
    """The totals of all practice. `accuracy` leaves out lessons and self-marked steps."""

    answers: int
    drills_seen: int
    lessons_done: int
    due: int
    seconds: float
    accuracy: float | None
    self_marked: int
    self_score: float | None
    accuracy_trend: Trend
    speed_trend: Trend
    weakest: tuple[WeakDrill, ...]
    slips: tuple[SlipCount, ...]

    @property
    def headline(self) -> str:
        """The totals in a sentence or two."""
        if not self.answers:
            return "No answers yet."
        right = "" if self.accuracy is None else f"; {self.accuracy:.0%} right"
        lessons = f" and {counted(self.lessons_done, 'lesson')}" if self.lessons_done else ""
        text = (
            f"{counted(self.answers, 'answer')} over {counted(self.drills_seen, 'drill')}{lessons} "
            f"in {counted(max(round(self.seconds / 60), 1), 'minute')}{right}. "
            f"{self.due:,} due for review."
        )
        if self.self_score is not None:
            text += (
                f" Counted apart: {counted(self.self_marked, 'self-marked answer')}, with "
                f"{self.self_score:.0%} of the points."
            )
        return text


def statistics_of(progress: Progress) -> Statistics:
    """Everything that the statistics screen shows."""
    summary = progress.summary
    days = summary.days.values()
    marked, self_marked = sum(d.answers for d in days), sum(d.self_marked for d in days)
    recent = [(day, d) for day, d in sorted(summary.days.items()) if d.answers][-_TREND_DAYS:]
    standings = map(progress.standing, progress.library.entries.values())
    return Statistics(
        answers=marked + self_marked + sum(day.in_lessons for day in days),
        drills_seen=len(summary.drills.keys() - {lesson.id for lesson in progress.lessons}),
        lessons_done=sum(map(progress.is_done, progress.lessons)),
        due=sum(standing == "due" for standing in standings),
        seconds=sum(day.seconds for day in days),
        accuracy=sum(day.right for day in days) / marked if marked else None,
        self_marked=self_marked,
        self_score=sum(day.self_score for day in days) / self_marked if self_marked else None,
        accuracy_trend=Trend(
            "Steps right", "%", tuple((day, d.right / d.answers) for day, d in recent), (0, 1)
        ),
        speed_trend=Trend(
            "Time a step", "s", tuple((day, d.answering_s / d.answers) for day, d in recent)
        ),
        weakest=_weakest(progress),
        slips=slip_counts(
            {name: s.count for name, s in summary.slips.items()}, progress.library.cure
        ),
    )


def slip_counts(counts: Mapping[str, int], cure_of: Callable[[str], str]) -> tuple[SlipCount, ...]:
    """Slips with their cures, commonest first."""
    names = sorted(counts, key=lambda name: (-counts[name], name))
    return tuple(SlipCount(name, counts[name], cure_of(name)) for name in names)


def _weakest(progress: Progress) -> tuple[WeakDrill, ...]:
    """Drills with a miss that are not yet mastered. One miss in one answer is weak evidence."""
    present_ids = {old: new for new, old in progress.former_ids.items()}
    weak = {
        present_ids.get(drill_id, drill_id): history
        for drill_id, history in progress.summary.drills.items()
        if history.right < history.answers and not (history.schedule and history.schedule.mastered)
    }
    ranked = sorted(weak.items(), key=lambda item: (item[1].right + 1) / (item[1].answers + 2))
    entries = progress.library.entries
    weakest = []
    for name, history in ranked[:_WEAKEST]:
        entry = entries.get(name)
        title = entry.title(progress.settings.vendor) if entry else history.title
        weakest.append(
            WeakDrill(name, title, history.right / history.answers, history.answers, entry)
        )
    return tuple(sorted(weakest, key=lambda drill: drill.accuracy))

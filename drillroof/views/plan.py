"""The plan in words: today's work, the days left, and what there is time for."""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import groupby

from drillroof.decks.deck import Entry
from drillroof.study.planning.course import NEW_SHARE
from drillroof.study.planning.dates import write_date
from drillroof.study.planning.plan import DayAhead, Plan
from drillroof.study.planning.progress import Progress
from drillroof.text import counted
from drillroof.views.document import Paragraph, Span, Table, Tone, Words
from drillroof.views.layout import clipped, title_in

VENDORS = {"amd": "AMD", "nvidia": "NVIDIA"}
_TONES: Mapping[str, Tone] = {"Missed": "warn", "Review": "plain", "New": "plain"}
_DAYS_BEHIND = 6
# More minutes are suggested only up to this many times the user's own.
_MOST_STRETCH = 2.5


def minutes_of(seconds: float) -> int:
    """Whole minutes, and at least one for any time at all."""
    return max(round(seconds / 60), 1) if seconds > 0 else 0


def status(progress: Progress) -> str:
    """The days to the interview, and the minutes done today."""
    settings, days = progress.settings, progress.days_left
    done = f"{minutes_of(progress.done_today.seconds)} of {settings.daily_minutes} min today"
    if days is None:
        return done
    what = f"{VENDORS[settings.vendor]} interview" if settings.vendor else "Interview"
    return f"{what} {('today', 'tomorrow')[days] if days < 2 else f'in {days} days'} · {done}"


def today_in_brief(plan: Plan) -> str:
    """How long today's plan is, or why there is none."""
    has_begun = plan.progress.today in plan.progress.summary.days
    if plan.seconds:
        more = " more, to fill your time" * has_begun
        return f"Today: about {counted(minutes_of(plan.seconds), 'minute')}{more}."
    return "Today's plan is done." if has_begun else "Nothing is due today."


def today_table(plan: Plan, title_cells: int, most_rows: int = 1000) -> Table:
    """What is done and what is left. If that is too many rows, drills of a sort share one."""
    progress, most_rows = plan.progress, most_rows - bool(plan.mock_minutes)
    done, left = progress.finished_today, [turn.entry for turn in plan.turns]
    is_long = len(done) + len(left) > most_rows

    def rows_of(entries: list[Entry], *, is_done: bool) -> Iterator[Sequence[Words]]:
        def sort_of(entry: Entry) -> tuple[str, Entry | None]:
            if entry.drill.kind != "drill":
                return entry.drill.kind.capitalize(), entry
            word = "Drill" if is_done else "Review" if progress.schedule(entry) else "New"
            return "Missed" if progress.was_just_missed(entry) else word, None if is_long else entry

        for (sort, _), group in groupby(entries, sort_of):
            first, *rest = same = list(group)
            title = f"{len(same)} drills" if rest else first.title(progress.settings.vendor)
            yield _row(sort, title, title_cells, None if is_done else progress.total_s(same))

    rows = list(rows_of(left, is_done=False))
    if len(rows) > most_rows:
        rows[most_rows - 1 :] = [("", "", Span("and more", "muted"), "")]
    rows = [*rows_of(done, is_done=True), *rows][-most_rows:]
    if plan.mock_minutes:
        rows.append(_row("Mock", "A timed interview", title_cells, 60 * plan.mock_minutes))
    return Table(rows, headed=False, right=(3,))


def _row(sort: str, title: str, cells: int, seconds: float | None) -> Sequence[Words]:
    fitted = Span(clipped(title, cells).ljust(cells), said=title)
    if seconds is None:
        return (
            Span("✓", "good", said="Done"),
            Span(sort, "muted"),
            fitted._replace(tone="muted"),
            "",
        )
    time = Span(f"{minutes_of(seconds)} min", "muted")
    return " ", Span(sort, _TONES.get(sort, "accent")), fitted, time


def outlook(plan: Plan, days: Sequence[DayAhead]) -> str:
    """What the days left have time for."""
    progress, main = plan.progress, plan.course.main
    interview, daily_minutes = progress.settings.interview, progress.settings.daily_minutes
    if progress.days_left is None or not interview:
        return ""
    if not progress.days_left:
        return "The interview is today. Look over your sheet, and good luck."
    when = f"{counted(progress.days_left, 'day')} left until {write_date(interview)}."
    reached = {*(turn.entry for turn in plan.turns), *(e for day in days for e in day.new)}
    if reached >= {*main}:
        work = (
            "every lesson, the main drills and review" if main else "review, and for further drills"
        )
        return f"{when} There is time for {work}."
    lessons = [entry for entry in main if entry.drill.kind == "lesson"]
    taught, drills = len(reached & {*lessons}), len(reached & {*main} - {*lessons})
    share = f"about {taught} of " * (taught < len(lessons))
    work = f"{share}the {counted(len(lessons), 'lesson')} left, " if lessons else "about "
    work += f"{counted(drills, 'new drill')} and review"
    needed = 5 * math.ceil(progress.total_s(main) / NEW_SHARE / progress.days_left / 300)
    is_within_reach = daily_minutes < needed <= _MOST_STRETCH * daily_minutes
    rest = "every lesson and the main drills" if share else "all the main drills"
    more = f" About {needed} minutes a day would cover {rest}." * is_within_reach
    return f"{when} At {daily_minutes} minutes a day there is time for {work}.{more}"


def days_strip(plan: Plan, days: Sequence[DayAhead], cells: int) -> Paragraph:
    """A sign a day: ✓ practised, – not, ● today, · to come, M a mock, ★ the interview."""
    progress = plan.progress
    ago = {(progress.today - day).days for day in progress.summary.days}
    behind = range(min(max(ago, default=0), _DAYS_BEHIND), 0, -1)
    ahead = [Span("M", "warn") if day.has_mock else Span("·", "muted") for day in days]
    end = [Span("★", "accent")] * (progress.days_left is not None)
    room = cells // 2 - len(end) - (progress.days_left != 0)
    if len(ahead) > room:
        ahead[room - 1 :] = [Span("…", "muted")]
    past = [
        Span("✓", "good") if n in ago else Span("–", "muted")
        for n in behind
        if n <= room - len(ahead)
    ]
    signs = [*past, *[Span("●", "accent")] * (progress.days_left != 0), *ahead, *end]
    return Paragraph([[sign, " "] for sign in signs])


def days_table(plan: Plan, days: Sequence[DayAhead], cells: int | None = None) -> Table:
    """Each coming day's likely lessons or topics in so many cells, or else all its new work."""
    progress, rows = plan.progress, list[Sequence[Words]]()
    for ahead in days:
        lessons = [entry for entry in ahead.new if entry.drill.kind == "lesson"]
        titles = [
            entry.title(progress.settings.vendor) for entry in (lessons if cells else ahead.new)
        ]
        said = " · ".join(titles or dict.fromkeys(entry.deck.title for entry in ahead.new))
        about = title_in(cells, said) if cells else Span(said)
        about = about if said else Span("Review", "muted")
        rows.append((_day(ahead.day), Span("Mock interview", "warn") if ahead.has_mock else about))
    if progress.settings.interview and progress.days_left == len(days) + 1:
        rows.append((_day(progress.settings.interview), Span("★ The interview", "accent")))
    return Table(rows, headed=False, wraps=None if cells else 1)


def _day(day: date) -> Span:
    return Span(f"{day:%a} {day.day:>2} {day:%b}", "muted")

"""Statistics: accuracy and speed over time, the weakest drills and the commonest slips."""

import re
from collections.abc import Iterator, Mapping, Sequence

from drillroof.decks.load.library import slip_title
from drillroof.study.mock import verdict_on
from drillroof.study.planning.progress import Progress, Standing
from drillroof.study.readiness import ENOUGH_DRILLS, READY_SHARE, RECENT_DAYS, Topic
from drillroof.study.statistics import SlipCount, Statistics
from drillroof.text import counted
from drillroof.views.document import (
    GAP,
    Code,
    Figure,
    Heading,
    Paragraph,
    Part,
    Span,
    Table,
    Tone,
    Words,
    bar,
    inline,
    prose,
)
from drillroof.views.layout import clipped, title_in

RESTS_ON = (
    f"Readiness rests on the last {RECENT_DAYS} days. Of each drill it takes the first try on the "
    "latest day, and counts the steps that were right with no hint. A topic is ready at "
    f"{READY_SHARE:.0%} over {ENOUGH_DRILLS} drills. It is no prediction of an offer."
)
_VERDICT_TONES: Mapping[str, Tone] = {
    "ready": "good",
    "close": "accent",
    "begun": "accent",
    "shaky": "warn",
}
# The cells that a row of readiness needs to give its counts too.
_ROOMY_CELLS = 52
_TREND_ROWS = 10
_SLIPS_SHOWN = 8
_TITLE_CELLS, _BAR_CELLS = 32, 10
_STANDING_TONES: Mapping[Standing, Tone] = {
    "due": "warn",
    "learning": "plain",
    "mastered": "good",
    "done": "good",
}


def statistics_report(
    statistics: Statistics, topics: Sequence[Topic], progress: Progress
) -> Iterator[Part]:
    """All of it, in one column."""
    yield Paragraph(statistics.headline)
    yield from (Heading("Readiness"), Table(readiness_rows(topics, 72), headed=False, indent=2))
    yield from (last_mock(progress), *prose(RESTS_ON, "muted"))
    for trend in (statistics.accuracy_trend, statistics.speed_trend):
        if trend.values:
            yield from (GAP, Figure(trend, _TREND_ROWS))
    yield from weakest_drills(statistics)
    if ids := [weak.id for weak in statistics.weakest[:3] if weak.entry]:
        yield Code(f"drillroof drill {' '.join(ids)}", indent=2)
    yield from commonest_slips(statistics)


def readiness_rows(topics: Sequence[Topic], cells: int) -> list[Sequence[Words]]:
    """A row a topic, about so wide: a bar, a word, and where there is room what they rest on."""
    is_roomy, rows = cells >= _ROOMY_CELLS, list[Sequence[Words]]()
    shared = cells - (26 if is_roomy else 10)
    title_cells = min(shared * 7 // 10, 21)
    for topic in topics:
        tone, title = _VERDICT_TONES.get(topic.verdict, "muted"), topic.deck.title
        short = clipped(
            title if len(title) <= title_cells else re.split(r" and |:| \(", title)[0], title_cells
        )
        drawn = bar(topic.share, shared - title_cells, tone, begun=topic.begun)
        basis = f"{topic.right} of {counted(topic.steps, 'step')}" if topic.steps else ""
        rests_on = [Span(basis, "muted", said=f"{basis} right")] * is_roomy
        rows.append((Span(short, said=title), drawn, Span(topic.verdict, tone), *rests_on))
    return rows


def last_mock(progress: Progress) -> Paragraph:
    """How the last mock went, and when."""
    mock = progress.summary.last_mock
    if not mock or not mock.steps:
        return Paragraph(Span("No mock interview yet", "muted"))
    days = (progress.today - mock.day).days
    when = f"{counted(days, 'day')} ago" if days > 0 else "today"
    score = Span(f"{mock.right} of {mock.steps}", "strong")
    return Paragraph(["Last mock: ", score, f", {when}, {verdict_on(mock.right, mock.steps)}"])


def weakest_drills(statistics: Statistics) -> Iterator[Part]:
    """The drills most often missed."""
    rows = [
        (
            title_in(_TITLE_CELLS, weak.title),
            bar(weak.accuracy, _BAR_CELLS, "warn"),
            f"{weak.accuracy:.0%} of {counted(weak.answers, 'step')}",
        )
        for weak in statistics.weakest
    ]
    if rows:
        yield from (Heading("Weakest drills"), Table(rows, headed=False, indent=2))


def commonest_slips(statistics: Statistics) -> Iterator[Part]:
    """The slips most often made."""
    return slips("Commonest slips", statistics.slips[:_SLIPS_SHOWN])


def standing(stands: Standing) -> Span:
    """Where the user stands on a drill."""
    return Span(stands, _STANDING_TONES.get(stands, "muted"))


def mastery(standings: Sequence[Standing], cells: int) -> Words:
    """A bar for a deck's drills, solid for those mastered and hollow for those seen."""
    total, mastered = max(len(standings), 1), standings.count("mastered") + standings.count("done")
    seen = sum(each in _STANDING_TONES for each in standings)
    said = Span(f" {seen:>2} of {len(standings)} seen", "muted")
    return [bar(mastered / total, cells, begun=seen / total), said]


def slips(heading: str, made: Sequence[SlipCount]) -> Iterator[Part]:
    """Each slip with its count and its cure, if there are any."""
    if made and heading:
        yield Heading(heading)
    for slip in made:
        words = [
            Span(slip_title(slip.name), "strong"),
            f", {counted(slip.count, 'time')}. ",
            inline(slip.cure),
        ]
        yield Paragraph(words, "- ", 2, listed=True)

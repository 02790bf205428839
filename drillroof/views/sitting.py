"""The end of a sitting: its summary, or a mock interview's debrief."""

from collections.abc import Iterator, Sequence
from itertools import count
from os.path import lexists
from pathlib import Path

from drillroof.files import write_whole
from drillroof.locations import data_dir
from drillroof.study.mock import part_of, verdict_on
from drillroof.study.planning.dates import write_date
from drillroof.study.report import Played, Report, clock_text
from drillroof.views.document import (
    GAP,
    SILENCE,
    Code,
    Heading,
    Paragraph,
    Part,
    Span,
    Table,
    Tone,
    Words,
    bar,
    bullets,
    inline,
    prose,
    said_as,
)
from drillroof.views.layout import clipped, title_in
from drillroof.views.markdown import as_markdown
from drillroof.views.question import finished, gone_over, sign
from drillroof.views.statistics import slips

_TITLE_CELLS, _SHORT_TITLE_CELLS = 36, 26
_PACE_CELLS, _RESULT_CELLS, _LEFT_OUT_CELLS = 16, 5, 160


def score(report: Report) -> Iterator[Part]:
    """How it went, in a sentence or two. A debrief opens with a verdict."""
    if report.is_debrief and report.marked:
        verdict = verdict_on(report.right, len(report.marked))
        worst = max(report.questions, key=lambda played: played.lost_s)
        weakest = f" You lost most on: {worst.attempt.question.title}." * (worst.lost_s > 0)
        yield Paragraph([Span(f"{verdict.capitalize()}.", "accent"), weakest])
    yield Paragraph([Span(report.headline, "strong"), *(f" {each}" for each in report.remarks)])


def score_bar(report: Report, cells: int) -> Iterator[Part]:
    """The share of the marked steps that were right, if any were marked."""
    if report.marked:
        share = report.right / len(report.marked)
        yield Paragraph([bar(share, cells, "good"), f" {share:.0%}"])


def question_rows(report: Report) -> list[Sequence[Words]]:
    """Each question's title, time and signs. A debrief gives its part and its result instead."""
    rows: list[Sequence[Words]] = []
    for played in report.questions:
        title, time = played.attempt.question.title, Span(clock_text(played.seconds), "muted")
        if report.is_debrief:
            part = Span(part_of(played.entry), "muted")
            rows.append((part, title_in(_SHORT_TITLE_CELLS, title), time, _result(played)))
        else:
            signs = [sign(answer.verdict) for answer in played.answers]
            rows.append((title_in(_TITLE_CELLS, title), time, signs))
    return rows


def pace(report: Report) -> list[Part]:
    """Each answered question's time as a bar, hollow on to its par."""
    timed = [played for played in report.questions if played.answers]
    longest_s = max((max(played.seconds, played.par_s) for played in timed), default=1)
    rows: list[Sequence[Words]] = []
    for played in timed:
        title, taken_s, par_s = played.attempt.question.title, played.seconds, played.par_s
        tone: Tone = "warn" if taken_s > par_s else "good"
        drawn = bar(taken_s / longest_s, _PACE_CELLS, tone, begun=par_s / longest_s)
        times: Words = [clock_text(taken_s), Span(f" of {clock_text(par_s)}", "muted")]
        rows.append((title_in(_SHORT_TITLE_CELLS, title), drawn, times))
    return [Table(rows, headed=False)]


def what_next(report: Report, *, command: str = "") -> Iterator[Part]:
    """The drills to take next, what weak spoken answers left out, and the slips.

    `command` is shown with those drills' ids in place of its braces.
    """
    if entries := report.practise_next:
        vendor = report.progress.settings.vendor
        yield Heading("Practise next")
        yield from bullets((f"{each.deck.title}: {each.title(vendor)}" for each in entries), 2)
        if command:
            yield Code(command.format(" ".join(each.id for each in entries)), indent=2)
    weak = [(played, answer) for played in report.questions for answer in played.weak_spoken]
    if weak:
        yield Heading("Say it again")
    for played, answer in weak:
        title = Span(f"{played.attempt.question.title}. ", "strong")
        yield Paragraph(
            [title, inline(clipped(answer.says, _LEFT_OUT_CELLS))], "- ", 2, listed=True
        )
    yield from slips("Slips", report.slips)


def closing_words(report: Report) -> Iterator[Part]:
    """What ends a transcript. Only a mock has kept its marks back."""
    yield GAP
    if report.is_debrief:
        yield from (Heading("Debrief"), *_opening(report, "drillroof drill {} --plain"))
        for played in report.questions:
            yield from gone_over(played)
        yield from (GAP, *prose("With `--save FILE`, a mock keeps every step's working.", "muted"))
    else:
        yield from (*score(report), *slips("Slips", report.slips))


def save_debrief(report: Report, path: Path | None = None) -> Path:
    """Write it all as Markdown to `path`, or to a new file in the data folder."""
    if path is None:
        names = (f"mock-{report.at.date()}-{number}.md" for number in count(1))
        path = next(p for name in names if not lexists(p := data_dir() / "debriefs" / name))
    title = Heading(f"{report.title}, {write_date(report.at.date())}", 1)
    working = (part for played in report.questions for part in finished(played))
    write_whole(path, as_markdown([title, *_opening(report, "drillroof drill {}"), *working]))
    return path


def _opening(report: Report, command: str) -> Iterator[Part]:
    yield from score(report)
    if rows := question_rows(report):
        yield from (GAP, Table(rows, headed=False, wraps=3))
    yield from what_next(report, command=command)


def _result(played: Played) -> Words:
    """A kernel's report, the points of a spoken answer, or else the steps that were right."""
    if not played.answers:
        return Span("not marked" if played.attempt.unmarked else "no answer", "muted")
    for outcome in played.attempt.outcomes:
        if outcome.mark and outcome.posed.step.skill in ("write", "explain"):
            shown = outcome.answer_shown.removesuffix(", self-marked") or "skipped"
            return [said_as(sign(outcome.mark.verdict), SILENCE), shown]
    right, steps = sum(not answer.missed for answer in played.answers), len(played.answers)
    return [bar(right / steps, _RESULT_CELLS, "good"), f" {right} of {steps} right"]

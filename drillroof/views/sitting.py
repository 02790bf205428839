"""The end of a sitting: its summary, or a mock interview's debrief."""

from collections.abc import Iterator, Sequence
from itertools import count
from os.path import lexists
from pathlib import Path

from drillroof.files import write_whole
from drillroof.locations import data_dir
from drillroof.study.mock import part_of, verdict_on
from drillroof.study.planning.dates import write_date
from drillroof.study.record.events import Answered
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
    if report.is_debrief and (marked := _marked(report.questions)):
        verdict = verdict_on(sum(not answer.missed for answer in marked), len(marked))
        worst = max(report.questions, key=lambda played: played.lost_s)
        weakest = f" You lost most on: {worst.attempt.question.title}." * (worst.lost_s > 0)
        yield Paragraph([Span(f"{verdict.capitalize()}.", "accent"), weakest])
    yield Paragraph([Span(report.headline, "strong"), *(f" {each}" for each in report.remarks)])


def score_bar(report: Report, cells: int) -> Iterator[Part]:
    """The share of the marked steps that were right, if any were marked."""
    if answers := _marked(report.questions):
        share = sum(not answer.missed for answer in answers) / len(answers)
        yield Paragraph([bar(share, cells, "good"), f" {share:.0%}"])


def slips_made(report: Report) -> Iterator[Part]:
    """The slips, each with its cure."""
    return slips("Slips", report.slips)


def question_rows(report: Report) -> list[Sequence[Words]]:
    """Each question's title, time and signs. A debrief gives its part and its result instead."""
    if report.is_debrief:
        return [
            (
                Span(part_of(played.attempt.question.entry), "muted"),
                title_in(_SHORT_TITLE_CELLS, played.attempt.question.title),
                Span(clock_text(played.seconds), "muted"),
                _result(played),
            )
            for played in report.questions
        ]
    return [
        (
            title_in(_TITLE_CELLS, played.attempt.question.title),
            Span(clock_text(played.seconds), "muted"),
            [sign(answer.verdict) for answer in played.answers] or Span("no answer", "muted"),
        )
        for played in report.questions
    ]


def pace(report: Report) -> list[Part]:
    """Each answered question's time as a bar, hollow on to its par."""
    timed = [(p, sum(a.par_s for a in p.answers)) for p in report.questions if p.answers]
    longest_s = max((max(played.seconds, par_s) for played, par_s in timed), default=1)
    rows = [
        (
            title_in(_SHORT_TITLE_CELLS, played.attempt.question.title),
            bar(
                played.seconds / longest_s,
                _PACE_CELLS,
                "warn" if played.seconds > par_s else "good",
                begun=par_s / longest_s,
            ),
            [clock_text(played.seconds), Span(f" of {clock_text(par_s)}", "muted")],
        )
        for played, par_s in timed
    ]
    return [Table(rows, headed=False)]


def practise_next(report: Report, *, command: str = "") -> Iterator[Part]:
    """The drills to take next, and `command` with their ids in place of its braces."""
    if entries := report.practise_next:
        yield Heading("Practise next")
        yield from bullets((f"{each.deck.title}: {each.drill.title}" for each in entries), 2)
        if command:
            yield Code(command.format(" ".join(each.id for each in entries)), indent=2)


def what_next(report: Report, *, command: str = "") -> Iterator[Part]:
    """The drills to take next, what weak spoken answers left out, and the slips."""
    yield from practise_next(report, command=command)
    weak = [(played, answer) for played in report.questions for answer in played.weak_spoken]
    if weak:
        yield Heading("Say it again")
    for played, answer in weak:
        title = Span(f"{played.attempt.question.title}. ", "strong")
        yield Paragraph(
            [title, inline(clipped(answer.says, _LEFT_OUT_CELLS))], "- ", 2, listed=True
        )
    yield from slips_made(report)


def questions(report: Report) -> Iterator[Part]:
    """Every question with its working."""
    for played in report.questions:
        yield from finished(played)


def closing_words(report: Report) -> Iterator[Part]:
    """What ends a transcript. Only a mock has kept its marks back."""
    yield GAP
    if report.is_debrief:
        yield from (Heading("Debrief"), *_opening(report, "drillroof drill {} --plain"))
        for played in report.questions:
            yield from gone_over(played)
        yield from (GAP, *prose("With `--save FILE`, a mock keeps every step's working.", "muted"))
    else:
        yield from (*score(report), *slips_made(report))


def save_debrief(report: Report, path: Path | None = None) -> Path:
    """Write it all as Markdown to `path`, or to a new file in the data folder."""
    if path is None:
        names = (f"mock-{report.at.date()}-{number}.md" for number in count(1))
        path = next(p for name in names if not lexists(p := data_dir() / "debriefs" / name))
    title = Heading(f"{report.title}, {write_date(report.at.date())}", 1)
    document = [title, *_opening(report, "drillroof drill {}"), *questions(report)]
    write_whole(path, as_markdown(document))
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


def _marked(questions: Sequence[Played]) -> list[Answered]:
    answers = (answer for played in questions for answer in played.answers)
    return [answer for answer in answers if answer.verdict != "self" and not answer.is_lesson]

"""A coding exercise: its task, the checker's report, and the list of them all."""

from collections.abc import Iterable, Iterator

from drillroof.chart.roofline import Point, Roofline, chart_roof
from drillroof.decks.deck import Entry
from drillroof.decks.steps.base import CodingTask
from drillroof.decks.steps.kernel import in_cards_words
from drillroof.roofs.placement import Placement
from drillroof.views.document import (
    GAP,
    Document,
    Figure,
    Paragraph,
    Part,
    Span,
    Words,
    inline,
    prose,
)
from drillroof.views.working import findings, working
from drillroof.waves.cards import RuledCard
from drillroof.waves.exercise import Exercise, ExerciseReport

_LEVELS = {1: "warm-up", 2: "typical", 3: "senior"}


def terms(coding: CodingTask, card: RuledCard) -> Iterator[Part]:
    """The goals, and the card by whose rules they are judged."""
    exercise = coding.exercise()
    goals = ", ".join(goal.name for goal in exercise.goals)
    if goals:
        yield Paragraph([Span("Goals: ", "strong"), inline(f"{goals}.")])
    rules = f"Marked as on the {card.name}, where {card.rules.wave_lanes} threads run together."
    both = " It must be correct with 32 and with 64." * exercise.any_wave
    yield Paragraph(Span(rules + both, "muted"))


def checker_report(report: ExerciseReport, exercise: Exercise) -> Document:
    """Why it is not correct, or else each goal, with those that are not met first."""
    report, tried = in_cards_words(report), len(exercise.checked) + 1
    for line, message in report.problems:
        where = f"Line {line}: " if line and f"line {line} " not in message else ""
        yield Paragraph([Span(where, "strong"), inline(message)], Span("✗ ", "bad", said="Wrong: "))
    if report.correct:
        which = f"{tried - report.unfinished} of the" if report.unfinished else "all"
        sizes = f" at {which} {tried} sizes, with no race and no stray access."
        yield Paragraph([Span("Correct", "strong"), sizes], Span("✓ ", "good"))
        for name, met, says, line in sorted(report.goals, key=lambda goal: goal.met):
            where = f" See line {line}." if line and f"Line {line} " not in says else ""
            words = [
                inline(f"{name[0].upper()}{name[1:]}. " if met else f"Not met: {name}. ", "strong"),
                inline(says + where, "muted" if met else "plain"),
            ]
            yield Paragraph(words, Span("✓ ", "good", said="Met: ") if met else Span("✗ ", "bad"))


def report_json(entry: Entry, report: ExerciseReport) -> dict[str, object]:
    """The document that `code --check --json` prints."""
    failures = [{"message": message, "line": line} for line, message in report.problems]
    return {
        "exercise": entry.short_id,
        "gpu": report.card,
        "correct": report.correct,
        "fast": report.fast,
        "failure": failures[0] if failures else None,
        "goals": [goal._asdict() for goal in report.goals],
    }


def exercise_rows(entries: Iterable[Entry]) -> Iterator[list[Words]]:
    """For each: its id, title, form, level and par."""
    for entry in entries:
        coding = entry.drill.coding
        assert coding
        about = (coding.title, _LEVELS[entry.drill.level], f"{coding.minutes:g} min")
        yield [
            Span(entry.short_id, "strong"),
            entry.drill.title,
            *(Span(t, "muted") for t in about),
        ]


def on_the_roofline(exercise: Exercise, placement: Placement) -> Document:
    """Where a kernel landed on the user's GPU."""
    yield from prose(
        f"Verified and timed at {exercise.timed.words}. The point counts the problem's FLOPs and "
        "its least traffic, so any waste shows as distance under the roof."
    )
    work = placement.work
    if work.flops and placement.flops_per_s:
        point = Point("yours", work.flops / work.bytes, placement.flops_per_s)
        roof = chart_roof(placement.roof, every_line=False)
        yield from (GAP, Figure(Roofline(roofs=(roof,), points=(point,))))
    yield from (GAP, *working(work, placement, placement.time_s), *findings(placement))

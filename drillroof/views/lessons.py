"""Lessons: the list of them, the screens of one, and its end."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from drillroof.decks.attempt import Attempt, Outcome, Posed
from drillroof.decks.deck import Entry
from drillroof.decks.glossary import Vendor, terms
from drillroof.study.planning.progress import Progress
from drillroof.views.document import GAP, Heading, Paragraph, Part, Span, Table, Words, prose
from drillroof.views.glossary import heading_of, other_name
from drillroof.views.plan import minutes_of
from drillroof.views.question import marked


def lesson_minutes(lesson: Entry) -> int:
    """How long a lesson takes."""
    return minutes_of(lesson.drill.par_s(scaffold=True))


def lesson_rows(progress: Progress) -> list[Sequence[Words]]:
    """A row for each lesson: whether it is done or next, its title and its minutes."""
    upcoming = progress.next_lesson
    rows: list[Sequence[Words]] = []
    for lesson in progress.lessons:
        state = Span("next" * (lesson is upcoming), "accent")
        state = Span("✓ done", "good") if progress.is_done(lesson) else state
        minutes = Span(f"{lesson_minutes(lesson)} min", "muted")
        rows.append((lesson.title(progress.settings.vendor), minutes, state))
    return rows


def words_taught(lesson: Entry, vendor: Vendor | None) -> str:
    """The glossary's words that a lesson teaches, each with the other vendor's."""
    taught = (term for term in terms() if term.lesson == lesson.drill.id)
    return ", ".join(heading_of(term, vendor) + other_name(term, vendor) for term in taught)


def outline(attempt: Attempt, in_view: Posed | None) -> list[Part]:
    """The screens of the lesson in hand."""
    rows: list[Sequence[Words]] = []
    for at, step in enumerate(attempt.steps):
        label, is_over = attempt.scope.worded(step.label), at < len(attempt.outcomes)
        if in_view and step is in_view.step:
            rows.append((Span("›", "accent"), Span(label, "strong")))
        else:
            rows.append((Span("✓", "good"), label) if is_over else ("", Span(label, "muted")))
    return [Table(rows, headed=False)]


def answered(outcome: Outcome) -> Iterator[Part]:
    """A lesson's question and its mark. The working is what teaches, so it is not an aside."""
    yield from prose(outcome.posed.ask, "strong")
    yield from marked(replace(outcome, posed=replace(outcome.posed, why="")))
    yield from prose(outcome.posed.why, indent=4)


def lesson_end(lesson: Entry, progress: Progress, command: str = "") -> Iterator[Part]:
    """What a finished lesson taught, and what comes next. `command` starts the next one."""
    vendor = progress.settings.vendor
    yield Paragraph(
        Span(f"You have finished “{lesson.title(vendor)}”.", "strong"), Span("✓ ", "good")
    )
    if words := words_taught(lesson, vendor):
        yield from (Heading("Words that you now have"), *prose(words))
    entries = progress.library.entries.values()
    if drills := [e for e in entries if lesson.id in e.after_ids and e.drill.kind != "lesson"]:
        named = ", ".join(f"“{each.title(vendor)}”" for each in drills[:3])
        more = f" and {len(drills) - 3} more" * (len(drills) > 3)
        yield from (Heading("Practice that builds on it"), *prose(f"{named}{more}."))
    yield Heading("What comes next")
    if upcoming := progress.next_lesson:
        start = f" `{command}` starts it." * bool(command)
        yield from prose(f"“{upcoming.title(vendor)}”, {lesson_minutes(upcoming)} minutes.{start}")
    else:
        yield from prose("That was your last lesson. Daily practice keeps them fresh.")
    yield GAP

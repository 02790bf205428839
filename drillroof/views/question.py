"""A question: as it is asked, as it is marked, and worked through once it is over."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest

from drillroof.chart.roofline import Roofline
from drillroof.decks.attempt import Attempt, Outcome, Posed
from drillroof.decks.glossary import in_words_of
from drillroof.decks.load.library import slip_title
from drillroof.decks.picture import LivePicture
from drillroof.decks.question import DrillError, Question
from drillroof.study.planning.dates import write_date
from drillroof.study.record.history import Miss
from drillroof.study.report import Played, clock_text
from drillroof.text import counted
from drillroof.views.aloud import chart_in_words
from drillroof.views.document import (
    GAP,
    SILENCE,
    Code,
    Figure,
    Heading,
    Paragraph,
    Part,
    Span,
    Tone,
    inline,
    prose,
    said_as,
)

# A sign for each verdict, so that colour never carries it alone. A run has no verdict.
_SIGNS: Mapping[str | None, tuple[str, Tone]] = {
    "right": ("✓", "good"),
    "carried": ("≈", "warn"),
    "wrong": ("✗", "bad"),
    "skipped": ("–", "muted"),
    "self": ("◆", "muted"),
    "unread": ("?", "warn"),
    None: ("▸", "muted"),
}
_LABEL_LIMIT = 16
_PICTURE_CELLS, _PICTURE_ROWS = 76, 14


def asked(question: Question, suffix: str = "") -> Iterator[Part]:
    """The title, prompt, code and chart."""
    yield Heading(f"{question.entry.deck.title}: {question.title}{suffix}", ruled=True)
    yield from prompt(question.prompt, question.code)
    if question.chart:
        yield from (GAP, *figure(question.chart))


def prompt(text: str, code: str) -> list[Part]:
    """What a question says, then any code."""
    return [*prose(text), GAP, Code(code, indent=4)] if code else prose(text)


def reading(posed: Posed) -> list[Part]:
    """What a step gives to read before its question, and a gap. Most steps give nothing."""
    code = posed.step.code.strip("\n")
    parts = prose(posed.text)
    parts += [GAP, Code(code, "cpp" if ";" in code else "", indent=4)] if code else []
    return [*parts, GAP] if parts else []


def figure(chart: Roofline) -> Iterator[Part]:
    """A chart and its figures in words, unless reading them off it is the task."""
    yield Figure(chart)
    if not chart.hide_values:
        # A screen reader has had these in place of the chart.
        yield Paragraph(Span(f"In words: {' '.join(chart_in_words(chart))}", "muted", said=SILENCE))


def picture(live: LivePicture | None) -> Iterator[Part]:
    """A picture at the size that text has, and a gap."""
    if live:
        from drillroof.views.pictures import drawn  # Most questions have none.

        yield from (*drawn(live, _PICTURE_CELLS, _PICTURE_ROWS), GAP)


def step(posed: Posed) -> Iterator[Part]:
    """What a step asks, with its options."""
    yield from (GAP, *reading(posed), *picture(posed.picture))
    yield from _ask(posed.ask + (f" [{posed.unit}]" if posed.unit else ""))
    if not posed.model and posed.options != posed.tokens:
        pairs = zip(posed.tokens, posed.options, strict=True)
        yield from (Paragraph(inline(text), f"{token}) ", 2, listed=True) for token, text in pairs)


def rubric(posed: Posed) -> Iterator[Part]:
    """A spoken step's model answer, the user's own, and its points. Other steps have none."""
    if posed.model:
        yield from prose(f"Model answer: {posed.model}", indent=2)
        yield from _said(posed.said)
        for number, point in enumerate(posed.options, 1):
            yield Paragraph(inline(point), f"{number}. ", 2, listed=True)


def revealed(outcome: Outcome) -> Iterator[Part]:
    """The step's picture, if answering it has changed that."""
    if outcome.picture and outcome.picture != outcome.posed.picture:
        yield from (GAP, *picture(outcome.picture))


def marked(outcome: Outcome) -> Iterator[Part]:
    """The verdict, the answer, the slip by name, and the working."""
    mark = outcome.mark
    if not outcome.posed.step.only_shows:
        yield _verdict(mark.verdict if mark else None, outcome.headline)
    yield from _explained(
        mark.says if mark else "", mark.slip if mark else None, outcome.posed.why, 4
    )
    yield from listed("Your kernel", outcome.typed if outcome.posed.source else "")
    yield from listed("A model solution", outcome.posed.source)


def listed(title: str, source: str) -> list[Part]:
    """A kernel's source under a title, or nothing if there is none."""
    code = Code(source.strip(), "cuda", first_line=1, indent=4)
    return [GAP, *prose(f"{title}:", "muted", 2), code, GAP] if source else []


def marked_briefly(outcome: Outcome, labels: Iterable[str], *, says: bool, why: bool) -> list[Part]:
    """A line under the step's label, lined up with the other `labels`, and more on request."""
    mark, width = outcome.mark, min(max(map(len, labels)), _LABEL_LIMIT) + 2
    name = outcome.posed.label
    label = Span(name[:_LABEL_LIMIT].ljust(width), "strong", said=f"{name}: ")
    line = Paragraph(inline(outcome.headline), [sign(mark.verdict if mark else None), label])
    comment = (mark.says, mark.slip) if mark and says else ("", None)
    working = outcome.posed.why or outcome.posed.model * (not outcome.typed)
    return [line, *_explained(*comment, working if why else "", width + 2)]


def sign(verdict: str | None) -> Span:
    """A verdict as one character and a space."""
    text, tone = _SIGNS.get(verdict, _SIGNS[None])
    return Span(f"{text} ", tone, said=f"{verdict}, " if verdict and verdict != "self" else SILENCE)


def solution(attempt: Attempt) -> Iterator[Part]:
    """A question with its keys and working, and the marks of any answers given."""
    question = attempt.question
    yield from asked(question, f" ({question.entry.id}, seed {question.seed})")
    for outcome in attempt.outcomes:
        posed, mark = outcome.posed, outcome.mark
        yield from (*step(posed), *rubric(posed))
        if mark:
            yield _verdict(mark.verdict, outcome.headline)
            yield from _explained(mark.says, mark.slip, "", 4)
        if coding := posed.step.coding:
            yield from listed("The starter", coding.starter)
            yield from listed("A model solution", posed.source)
        else:
            yield from prose(f"Answer: {posed.key}" if posed.key else "", indent=2)
        yield from (*prose(posed.why, indent=2), *revealed(outcome))
    if others := attempt.off_path():
        said = f"Not asked on this path: {', '.join(each.label for each in others)}."
        yield from (GAP, *prose(said, "muted"))
    yield GAP


def finished(played: Played) -> Iterator[Part]:
    """A question of a sitting. Steps that were not asked or reached are part of its working."""
    attempt, question = played.attempt, played.attempt.question
    # A step that was not reached has an outcome, but no time.
    timed = {o.posed.step.id: (o, s) for o, s in zip_longest(attempt.outcomes, played.step_seconds)}
    yield from asked(question, f" ({clock_text(played.seconds)})")
    for each in attempt.path():
        outcome, seconds = timed.get(each.id, (None, None))
        try:
            posed = outcome.posed if outcome else attempt.pose(each)
        except DrillError as error:
            yield from (GAP, *prose(f"The rest cannot be worked. {error}", "warn"))
            break
        yield from (*step(posed), *rubric(posed))
        if each.only_shows:
            continue
        if outcome and seconds is not None:
            typed = f"You typed {outcome.typed}. " if outcome.typed and not posed.source else ""
            yield Paragraph(Span(f"{typed}Time: {clock_text(seconds)}.", "muted"), indent=2)
            yield from (*marked(outcome), *revealed(outcome))
        else:
            why_not = "Not reached." if each in attempt.steps else "Not asked."
            why_not = "Not marked." if each in attempt.unmarked or posed.said else why_not
            key = posed.key_shown and f" The answer is {posed.key_shown}."
            yield from (*prose(why_not + key, indent=2), *_explained("", None, posed.why, 4))
            yield from listed("A model solution", posed.source)
    yield GAP


def gone_over(played: Played) -> Iterator[Part]:
    """A mock's question in short: a line for each step that was right, and more for the rest."""
    question = played.attempt.question
    yield from (Heading(question.title, ruled=True), *prompt(question.prompt, ""), GAP)
    outcomes = [each for each in played.attempt.outcomes if not each.posed.step.only_shows]
    outcomes.sort(key=lambda each: question.drill.steps.index(each.posed.step))
    labels = [each.posed.label for each in outcomes]
    for outcome in (each for each in outcomes if each.mark):
        posed = outcome.posed
        if outcome.score == 1 and not posed.model and not posed.source:
            yield from marked_briefly(outcome, labels, says=False, why=False)
        else:
            yield from (GAP, *reading(posed), *_ask(posed.ask), *rubric(posed))
            yield from (*marked(outcome), GAP)
    if unreached := sum(not each.mark for each in outcomes):
        yield from prose(f"You did not reach {counted(unreached, 'step')}.", "muted")


def past_miss(miss: Miss) -> Iterator[Part]:
    """A missed question, in the words that it had then."""
    then = miss.asked
    title = in_words_of(then.vendor, then.title) if then.vendor else then.title
    yield Heading(f"{then.deck_title}: {title}", ruled=True)
    yield Paragraph(Span(write_date(then.day), "muted"))
    yield from prompt(then.prompt, then.code)
    for answer in miss.answers:
        yield from (*_ask(answer.ask), *_said(answer.said))
        yield _verdict(answer.verdict, answer.headline)
        yield from _explained(answer.says, answer.slip, answer.why, 4)
    yield GAP


def _ask(text: str) -> list[Part]:
    first, _, rest = text.partition("\n")
    return [Heading(first, 3), *prose(rest)] if text else []


def _said(text: str) -> list[Part]:
    return [Paragraph([Span("Your answer: ", "strong"), text], indent=2)] if text else []


def _verdict(verdict: str | None, answer: str) -> Paragraph:
    word = f"{verdict.capitalize()}: " if verdict and verdict not in ("self", "skipped") else ""
    return Paragraph([Span(word, "strong"), inline(answer)], said_as(sign(verdict), SILENCE), 2)


def _explained(says: str, slip: str | None, why: str, indent: int) -> list[Part]:
    comment = (says + (f" (slip: {slip_title(slip)})" if slip else "")).strip()
    return [*prose(comment, indent=indent), *prose(why, "muted", indent)]

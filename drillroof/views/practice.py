"""A sitting under way: the marks so far, how far it has got, and what helps with this step."""

from collections.abc import Mapping, Sequence

from drillroof.chart.roofline import Roofline, chart_roof
from drillroof.decks.attempt import Ask, Posed
from drillroof.decks.glossary import is_term
from drillroof.expr.format import format_quantity
from drillroof.roofs.roof import ceiling_name, level_name
from drillroof.study.mock import part_of
from drillroof.study.practice import Practice
from drillroof.study.report import clock_text
from drillroof.views.document import GAP, Heading, Paragraph, Part, Span, Table, Words, prose
from drillroof.views.glossary import defined_in
from drillroof.views.layout import clipped
from drillroof.views.question import listed, marked_briefly, reading, sign

_TITLE_CELLS = 34
_WAYS = {
    "line": "Write it as on a whiteboard. The line under your answer shows how it is read, and "
    "what cannot be read costs nothing.",
    "one": "Type your choice, or pick it with `↑` and `↓` or a click. Then press `enter`.",
    "several": "Type all that apply, or tick them with `↑`, `↓` and `space`. Then press `enter`.",
    "order": "Type them in order, or tick them from first to last with `↑`, `↓` and `space`.",
    "chart": "Move the point with the arrows, click the chart, or type `0.5; 2 TFLOP/s`.",
}
_IN_YOUR_HEAD = "Work in your head, and give one number or formula. A number within 20% is right."
_EXAMPLES = (
    ("2 * 4096^3", "Arithmetic is worked for you"),
    ("138 MB / 4 TB/s", "So are units"),
    ("8k, 1.5 million", "Large numbers"),
    ("2ab + c", "Algebra, where it is asked for"),
)
_MEANINGS = {
    "right": "Right",
    "carried": "Sound, but built on an earlier wrong answer",
    "wrong": "Wrong. The drill comes back with new numbers",
    "skipped": "Skipped, which counts as a miss",
    "self": "Spoken, and marked by you",
}


def so_far(practice: Practice, brief: int = 0) -> list[list[Part]]:
    """Each step that is over. The working waits for the end, or for an unexplained miss.

    The first `brief` of them have no comment and no working.
    """
    attempt = practice.attempt
    if not attempt or not attempt.outcomes or practice.lesson or practice.is_marking:
        return []
    steps: list[list[Part]] = []
    labels = [attempt.scope.worded(step.label) for step in attempt.steps if not step.only_shows]
    over = attempt.current is None
    for at, outcome in enumerate(attempt.outcomes):
        parts: list[Part] = []
        steps.append(parts)
        # Later steps may rest on what an earlier one gave to read.
        if given := reading(outcome.posed):
            parts += [GAP, *given]
        if outcome.posed.step.only_shows:
            continue
        if outcome.posed.source and not over:
            parts += listed("Your kernel", outcome.typed)
        if not practice.shows_marks:
            label = Span(f"{outcome.posed.label}: ", "muted")
            parts.append(
                Paragraph(outcome.went_on_with or outcome.answer_shown or "skipped", label)
            )
            continue
        latest, missed = outcome is attempt.outcomes[-1], outcome.score < 1
        unexplained = latest and missed and not (outcome.mark and outcome.mark.says)
        says, why = over or latest or missed, over or unexplained
        parts += marked_briefly(outcome, labels, says=says and at >= brief, why=why and at >= brief)
    return steps


def words_in_play(practice: Practice, posed: Posed | None) -> list[Part]:
    """The glossary's entries for a step and its prompt. A drill that is mastered has no aid."""
    attempt = practice.attempt
    if not attempt or not practice.gives_hints or attempt.steps != attempt.question.drill.steps:
        return []
    # A rubric's words would give its points away.
    options = posed.options if posed and isinstance(practice.request, Ask) else ()
    # A drill whose options are themselves terms is about words, so meanings would be its answers.
    offered = (options, *(outcome.posed.options for outcome in attempt.outcomes))
    if not practice.lesson and any(2 * sum(map(is_term, each)) > len(each) for each in offered):
        return []
    said = [posed.text, posed.step.code, posed.ask, *options] if posed else []
    if not (practice.lesson and attempt.outcomes):
        said += [attempt.question.prompt, attempt.question.code]
    return list(defined_in("\n".join(said), attempt.scope.vendor or attempt.question.vendor))


def how_to_answer(practice: Practice) -> list[Part]:
    """How this step takes its answer, and what the marks mean."""
    request = practice.request
    way = request.form.way if isinstance(request, Ask) else None
    parts: list[Part] = []
    if way == "line" and practice.estimate:
        parts += prose(_IN_YOUR_HEAD)
    elif way == "line":
        examples = [(Span(typed, "code"), Span(what, "muted")) for typed, what in _EXAMPLES]
        parts += [*prose(_WAYS[way]), GAP, Table(examples, headed=False, wraps=1)]
    elif way in _WAYS:
        parts += prose(_WAYS[way])
    parts.append(Heading("Marks", ruled=True))
    if not practice.shows_marks:
        return [*parts, *prose("They come at the end, with all the working.", "muted")]
    return [*parts, *(Paragraph(Span(said, "muted"), sign(v)) for v, said in _MEANINGS.items())]


def sitting_bar(practice: Practice, cells: int) -> list[Span]:
    """How far the sitting has got: a sign for each question that is over, then a line."""
    signs = [
        sign("wrong" if played.missed else "right" if played.answers else "skipped")
        if practice.shows_marks
        else Span("■", "accent")
        for played in practice.played[:-1]
    ]
    if practice.total > cells:
        # With no cell for each question it is to scale, and shows the latest signs.
        signs = signs[len(signs) - len(signs) * cells // practice.total :]
    to_come = Span("·" * (min(practice.total, cells) - len(signs) - 1), "muted")
    return [*(Span(each.text[0], each.tone) for each in signs), Span("●", "accent"), to_come]


def agenda(practice: Practice) -> list[Part]:
    """Every question of the sitting, with its marks. A mock keeps back titles and marks alike."""
    rows: list[Sequence[Words]] = []
    entries, vendor = [played.entry for played in practice.played], practice.vendor
    for at, entry in enumerate([*entries, *practice.upcoming]):
        title = (
            clipped(entry.title(vendor), _TITLE_CELLS) if practice.shows_marks else part_of(entry)
        )
        if at >= len(entries):
            rows.append((" ", Span(str(at + 1), "muted"), Span(title, "muted"), "", ""))
            continue
        played = practice.played[at]
        signs = [sign(answer.verdict) for answer in played.answers if practice.shows_marks]
        if played.attempt is practice.attempt:
            rows.append((Span("›", "accent"), str(at + 1), Span(title, "strong"), "", signs))
        else:
            rows.append((" ", str(at + 1), title, Span(clock_text(played.seconds), "muted"), signs))
    return [Table(rows, headed=False, right=(1,))]


def card_figures(practice: Practice) -> list[Part]:
    """The card's figures that the question has given. The ridge waits until it is over."""
    peaks, bandwidths = _figures_given(practice)
    rows = [
        *((ceiling_name(key), Span(text, "compute"), "peak") for key, text in peaks.items()),
        *((level_name(key), Span(text, "memory"), "bandwidth") for key, text in bandwidths.items()),
    ]
    if chart := card_roofline(practice):
        (roof,) = chart.roofs
        ridge = format_quantity(roof.peak_flops_per_s / roof.bandwidth_bytes_per_s, "FLOP/B")
        rows.append(("ridge", Span(ridge), "peak / bandwidth"))
    cells = [(name, figure, Span(what, "muted")) for name, figure, what in rows]
    return [Table(cells, headed=False)] if rows else []


def card_roofline(practice: Practice) -> Roofline | None:
    """The roof that those figures make, once the question is over and it gives nothing away."""
    peaks, bandwidths = _figures_given(practice)
    roof = practice.attempt and practice.attempt.question.roof
    if not roof or practice.current or not practice.shows_marks:
        return None
    if len(peaks) != 1 or len(bandwidths) != 1:
        return None
    (ceiling,), (level,) = peaks, bandwidths
    return Roofline(roofs=(chart_roof(roof, ceiling=ceiling, level=level, every_line=False),))


def _figures_given(practice: Practice) -> tuple[dict[str, str], dict[str, str]]:
    """The peaks and bandwidths in the prompt. Any other may be the answer."""
    question = practice.attempt and practice.attempt.question
    if not question or not question.roof:
        return {}, {}

    def given(rates: Mapping[str, float], unit: str) -> dict[str, str]:
        read = (key for key in rates if f"gpu.{key}" in question.drill.all_reads)
        written = {key: format_quantity(rates[key], unit) for key in read}
        return {key: text for key, text in written.items() if text in question.prompt}

    roof = question.roof
    return given(roof.compute_flops_per_s, "FLOP/s"), given(roof.memory_bytes_per_s, "B/s")

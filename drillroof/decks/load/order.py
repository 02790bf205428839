"""Prove that a deck can be taught in order: nothing comes before what it needs."""

from collections.abc import Iterable, Iterator, Mapping

from drillroof.decks.deck import Deck, Entry, all_before
from drillroof.decks.fields import Slot, parse_template
from drillroof.decks.glossary import terms_in
from drillroof.errors import suggest
from drillroof.expr.syntax import ExprError


def order_faults(deck: Deck, entries: Mapping[str, Entry]) -> Iterator[str]:
    """Each `after` that names nothing or leads in a circle, and each word used before its lesson.

    `entries` are the other decks' drills. Words are checked only in a deck that uses `after`.
    """
    known = {**entries, **{entry.id: entry for entry in deck.entries}}
    is_ordered = any(entry.drill.after for entry in deck.entries)
    lessons = _lessons(known.values())
    for entry in deck.entries:
        for name in entry.after_ids:
            if name not in known:
                near = suggest(name, known)
                fix = near if near.endswith("?") else "Name one as DRILL or DECK/DRILL."
                yield entry.fault(("after",), f'There is no lesson or drill "{name}". {fix}')
        before = all_before(entry, known)
        if entry in before:
            cause = 'It comes after itself, by way of "after". Take one link out of the circle.'
            yield entry.fault(("after",), cause)
        # For each lesson that need not come before it, a word of that lesson's that it uses.
        to_come = lessons.keys() - _lessons({entry, *before}).keys() if is_ordered else ()
        used = terms_in(wording_of(entry)) if to_come else ()
        untaught = {term.lesson: term.word for term in used if term.lesson in to_come}
        for lesson, word in untaught.items():
            cause = f'It says "{word}" before the lesson that teaches that'
            fix = f'Add "{lessons[lesson]}" to "after", or reword it.'
            yield entry.fault(("after",), f"{cause}. {fix}")


def _lessons(entries: Iterable[Entry]) -> dict[str, str]:
    return {entry.drill.id: entry.id for entry in entries if entry.drill.kind == "lesson"}


def wording_of(entry: Entry) -> str:
    """All that a drill can show, whatever is drawn. Of its formulas, only their phrases count."""
    drill = entry.drill
    said = [drill.title, drill.code, *(step.code for step in drill.steps)]
    said += (str(v) for each in drill.given_choices.values() for row in each for v in row.values())
    for _, role, source in drill.written:
        try:
            parts = parse_template(str(source)) if role == "text" else ()
        except ExprError:
            continue
        for part in parts:
            said += part.formula.phrases if isinstance(part, Slot) else [part]
    return "\n".join(said)

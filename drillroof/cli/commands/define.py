"""`drillroof define`: look a word up in the glossary."""

from contextlib import suppress

import click

from drillroof.cli.output import show
from drillroof.decks.glossary import Term, find_term, terms
from drillroof.errors import UsageError
from drillroof.study.study import open_study
from drillroof.views.document import GAP, prose
from drillroof.views.glossary import definitions, heading_of


@click.command("define", epilog="Example: drillroof define bank conflict")
@click.argument("words", metavar="[WORD]...", nargs=-1)
def command(words: tuple[str, ...]) -> None:
    """Say what a word means, by AMD's name or NVIDIA's. With none, list the words."""
    vendor = open_study().settings.vendor
    if not words:
        headings = sorted((heading_of(term, vendor) for term in terms()), key=str.casefold)
        show(prose(", ".join(headings)))
        return
    for term in _terms_named(words):
        meaning, _gap = definitions([term], vendor)
        show([meaning, *prose(f"Taught by `drillroof learn {term.lesson}`.", "muted"), GAP])


def _terms_named(words: tuple[str, ...]) -> list[Term]:
    """The words as one phrase, such as `shared memory`, or else each by itself."""
    with suppress(UsageError):
        return [find_term(" ".join(words))]
    return list(dict.fromkeys(map(find_term, dict.fromkeys(words))))

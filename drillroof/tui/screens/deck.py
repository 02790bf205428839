"""One deck: its drills, where the user stands on each, and its notes."""

from textual.app import ComposeResult

from drillroof.decks.deck import Deck, Entry
from drillroof.decks.question import DrillError, draw
from drillroof.text import counted
from drillroof.tui.screens.page import Page
from drillroof.tui.screens.reader import Reader
from drillroof.tui.widgets.keys import key
from drillroof.tui.widgets.menu import Menu
from drillroof.tui.widgets.panel import Panel, Split, TextPanel
from drillroof.views.document import GAP, Paragraph, Part, Span, prose
from drillroof.views.layout import clipped, columns
from drillroof.views.question import prompt
from drillroof.views.statistics import mastery, standing

_LEVELS = {1: "warm-up", 2: "typical", 3: "senior"}
_TITLE_CELLS = 36
_BAR_CELLS = 16


def notes_page(deck: Deck) -> Reader:
    """A deck's notes on a screen of their own."""
    return Reader(f"{deck.title} · Notes", _notes(deck))


class DeckPage(Page):
    """A deck's drills and notes. Enter practises all of it, or one drill."""

    ABOUT = (
        "Core drills, marked ★, are the short path: your plan teaches them first. In the bar, "
        "■ is mastered, □ is seen, and · is still to come."
    )
    DEFAULT_CSS = "DeckPage.-tall { & #drills { height: auto; } & Menu { max-height: 58vh; } }"
    BINDINGS = [
        key("n", "notes", "Notes", "Read the ideas behind this deck"),
    ]

    def __init__(self, deck: Deck) -> None:
        super().__init__(deck.title)
        self._deck, self._menu = deck, Menu()
        self._drills = Panel("Drills", self._menu, id="drills")
        self._sample = TextPanel("").add_class("if-tall")

    def body(self) -> ComposeResult:
        yield Split([self._drills, self._sample], [TextPanel("Notes", _notes(self._deck))])

    def on_screen_resume(self) -> None:
        entries = self._deck.entries
        standings = list(map(self.study.progress().standing, entries))
        self.title_bar.show(self._deck.title, mastery(standings, _BAR_CELLS))
        self._drills.retitle("Drills", f"{counted(len(entries), 'drill')} · ★ core")
        rows = [
            (
                [
                    Span("★ " if entry.drill.core else "  ", "accent"),
                    clipped(entry.drill.title, _TITLE_CELLS),
                ],
                Span(_LEVELS[entry.drill.level], "muted"),
                standing(stands),
            )
            for entry, stands in zip(entries, standings, strict=True)
        ]
        self._menu.show([Span("Practise this deck", "strong"), *columns(rows)])

    def on_option_list_option_highlighted(self, event: Menu.OptionHighlighted) -> None:
        if entries := self._deck.entries:
            entry = entries[max(event.option_index - 1, 0)]
            self._sample.show(_sample(entry), f"For example: {entry.drill.title}")

    def on_option_list_option_selected(self, event: Menu.OptionSelected) -> None:
        entries = self._deck.entries
        chosen = [entries[event.option_index - 1]] if event.option_index else entries
        self.drillroof.practise(self.study.chosen(chosen))

    def action_notes(self) -> None:
        self.app.push_screen(notes_page(self._deck))


def _notes(deck: Deck) -> list[Part]:
    return prose(deck.notes or "This deck has no notes.")


def _sample(entry: Entry) -> list[Part]:
    """One draw of the drill. Practice draws other numbers."""
    if entry.drill.runs_kernels:
        return prose("This is a lab: you predict, and then a kernel runs, or is replayed.")
    try:
        question = draw(entry, seed=0)
    except DrillError as error:
        return prose(str(error), "warn")
    steps = Span(counted(len(entry.drill.steps), "step"), "muted")
    return [*prompt(question.prompt, question.code), GAP, Paragraph(steps)]

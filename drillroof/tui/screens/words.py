"""The glossary: all of it to search, or the words that are on a screen."""

from textual.screen import Screen
from textual.widget import Widget

from drillroof.decks.deck import Entry
from drillroof.decks.glossary import Term, terms
from drillroof.study.study import Study
from drillroof.tui.screens.picker import Picker
from drillroof.tui.screens.reader import Reader
from drillroof.tui.widgets.menu import Menu
from drillroof.tui.widgets.prose import Prose
from drillroof.views.document import Part, prose
from drillroof.views.glossary import defined_in, definitions, known_as


class Definitions(Reader):
    """Some words and what they mean."""

    @classmethod
    def of_term(cls, term: Term, study: Study) -> "Definitions":
        """One word."""
        return cls("Word", _entry(term, study))

    @classmethod
    def of_screen(cls, screen: Screen[object], study: Study) -> "Definitions":
        """The words that can be seen on a screen."""
        text = "\n".join(map(_text_in_view, screen.query("*").exclude("KeyBar, #words Prose")))
        entries = list(defined_in(text, study.settings.vendor))
        found = entries or prose("None of the glossary's words is on this screen.")
        return cls("Words on this screen", [*found, *prose("`ctrl+p` finds any other.", "muted")])


class GlossaryPage(Picker):
    """Every word, with what the marked one means."""

    ABOUT = "Type either vendor's word to find it. `enter` starts the lesson that teaches it."
    DEFAULT_CSS = "GlossaryPage #meaning { height: 8; border-top: solid $border-blurred; }"

    def __init__(self) -> None:
        vendor = self.study.settings.vendor
        self._terms = sorted(terms(), key=lambda term: known_as(term, vendor).casefold())
        self._meaning = Prose(id="meaning")
        super().__init__(
            "Words", [known_as(term, vendor) for term in self._terms], self._learn, self._meaning
        )

    def on_option_list_option_highlighted(self, event: Menu.OptionHighlighted) -> None:
        self._meaning.show(_entry(self._terms[self.found[event.option_index]], self.study))

    def _learn(self, at: int) -> None:
        if lesson := _lesson_of(self._terms[at], self.study):
            self.drillroof.learn(lesson)


def _lesson_of(term: Term, study: Study) -> Entry | None:
    return next((each for each in study.progress().lessons if each.drill.id == term.lesson), None)


def _entry(term: Term, study: Study) -> list[Part]:
    """A word, and the lesson that teaches it."""
    vendor, lesson = study.settings.vendor, _lesson_of(term, study)
    taught = f"The lesson “{lesson.title(vendor)}” teaches it." if lesson else ""
    return [*definitions([term], vendor), *prose(taught, "muted")]


def _text_in_view(widget: Widget) -> str:
    """A widget's visible rows as one line, so that a term is found where it wraps."""
    if not widget.is_on_screen:
        return ""
    place = widget.screen.find_widget(widget)
    rows = widget.render_lines(place.visible_region.translate(-place.region.offset))
    return " ".join(" ".join(row.text for row in rows).split())

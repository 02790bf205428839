"""Past misses, each as it was asked."""

from textual.app import ComposeResult

from drillroof.decks.load.library import slip_title
from drillroof.study.record.history import Miss
from drillroof.tui.screens.page import Page
from drillroof.tui.screens.reader import Reader
from drillroof.tui.widgets.keys import key
from drillroof.tui.widgets.menu import Menu
from drillroof.tui.widgets.panel import Panel, Split, TextPanel
from drillroof.tui.widgets.prose import Prose
from drillroof.views.document import Span, prose
from drillroof.views.layout import clipped, columns
from drillroof.views.question import past_miss, sign

_PAGE = 100
_TITLE_CELLS = 30


class MissesPage(Page):
    """The missed questions, newest first. Older ones load as the list's end is reached."""

    ABOUT = (
        "Each has a sign for each step. `enter` opens one, to try it again with the same numbers."
    )

    def __init__(self) -> None:
        super().__init__("Past misses")
        self._menu, self._none, self._shown = Menu(), Prose(), TextPanel("As it was asked")
        self._misses: list[Miss] = []

    def body(self) -> ComposeResult:
        yield Split([Panel("Newest first", self._menu, self._none)], [self._shown])

    def on_mount(self) -> None:
        self._load_more()
        self._none.show(prose("" if self._misses else "You have missed nothing yet.", "muted"))

    def on_option_list_option_highlighted(self, event: Menu.OptionHighlighted) -> None:
        self._shown.show(past_miss(self._misses[event.option_index]))
        if event.option_index == len(self._misses) - 1:
            self._load_more()

    def on_option_list_option_selected(self, event: Menu.OptionSelected) -> None:
        self.app.push_screen(MissPage(self._misses[event.option_index]))

    def _load_more(self) -> None:
        if older := self.study.misses(limit=_PAGE, skip=len(self._misses)):
            self._misses += older
            rows = [
                (
                    Span(f"{miss.asked.day.day:>2} {miss.asked.day:%b}", "muted"),
                    clipped(miss.asked.title, _TITLE_CELLS),
                    [sign(answer.verdict) for answer in miss.answers],
                    Span(", ".join(map(slip_title, miss.slips)), "muted"),
                )
                for miss in self._misses
            ]
            self._menu.show(columns(rows))


class MissPage(Reader):
    """One miss, with the answers given and the working."""

    BINDINGS = [
        key("enter", "retry", "Try again", "Answer it again, with the same numbers"),
    ]

    def __init__(self, miss: Miss) -> None:
        super().__init__("Past miss", past_miss(miss))
        self._miss = miss

    def action_retry(self) -> None:
        with self.warning_of_errors():
            self.drillroof.practise(self.study.retry(self._miss))

"""A list to search and pick from. The palette is one, of every screen, deck and ladder."""

import re
from collections.abc import Callable, Mapping, Sequence

from textual.app import ComposeResult
from textual.widget import Widget
from textual.widgets import Input

from drillroof.tui.screens.page import Dialog
from drillroof.tui.widgets.keys import key
from drillroof.tui.widgets.line import Line
from drillroof.tui.widgets.menu import Menu
from drillroof.tui.widgets.panel import Panel
from drillroof.views.document import Span, Words
from drillroof.views.layout import shown, text_of


class Picker(Dialog):
    """A search line over a list. Picking a line closes it, and calls back with its position."""

    DEFAULT_CSS = """
    Picker {
        & > Panel { max-width: 72; height: 90%; max-height: 28; }
        & Line { margin-bottom: 1; }
        & Menu { height: 1fr; }
    }
    """
    ABOUT = "Type any words of a line to find it."
    BINDINGS = [
        key("up", "move('cursor_up')", "Move", priority=True),
        key("down", "move('cursor_down')"),
        key("pageup", "move('page_up')"),
        key("pagedown", "move('page_down')"),
    ]

    def __init__(
        self, title: str, lines: Sequence[Words], picked: Callable[[int], object], *under: Widget
    ) -> None:
        super().__init__(title)
        self._heading, self._lines, self._picked = title, lines, picked
        self._texts = [text_of(shown(line)).casefold() for line in lines]
        self._menu = Menu()
        self._menu.can_focus = False
        self._panel = Panel(title, Line(placeholder="Type to search"), self._menu, *under)
        self._search("")

    def body(self) -> ComposeResult:
        yield self._panel

    def on_input_changed(self, event: Input.Changed) -> None:
        self._search(event.value.casefold().strip())

    def on_input_submitted(self) -> None:
        self._menu.action_select()

    def on_option_list_option_selected(self, event: Menu.OptionSelected) -> None:
        self.app.pop_screen()
        self._picked(self.found[event.option_index])

    async def action_move(self, move: str) -> None:
        await self._menu.run_action(move)

    def _search(self, typed: str) -> None:
        """The lines that hold every word. Those with that name, or that start so, come first."""
        texts, words = self._texts, typed.split()
        found = [at for at, text in enumerate(texts) if all(word in text for word in words)]

        def rank(at: int) -> tuple[bool, bool]:
            names = [name.strip() for name in re.split("[(),:]", texts[at])]
            return typed not in names, not texts[at].startswith(typed)

        self.found = sorted(found, key=rank) if typed else found
        self._menu.show((self._lines[at] for at in self.found), at=0)
        self._panel.retitle(self._heading, f"{len(found)} of {len(texts)}")


class PalettePage(Picker):
    """The palette. It takes titles, each with what choosing it does."""

    def __init__(self, places: Mapping[str, Callable[[], object]]) -> None:
        parts = (title.partition(": ") for title in places)
        lines = [
            [Span(kind + colon, "muted"), name] if colon else kind for kind, colon, name in parts
        ]
        ways = list(places.values())
        super().__init__("Go to", lines, lambda at: self.app.call_later(ways[at]))

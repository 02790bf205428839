"""The two kinds of screen. Each has a title, its keys, help, and a least size."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar, cast

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Static

from drillroof.study.study import Study
from drillroof.text import printable
from drillroof.tui.widgets.bars import KeyBar, TitleBar

if TYPE_CHECKING:
    from drillroof.tui.app import DrillroofApp

LEAST_COLUMNS, LEAST_ROWS = 72, 20
WIDE_COLUMNS, TALL_ROWS = 120, 34
WORDS_TOOLTIP = "Look up the words on this screen"


class Page(Screen[None]):
    """The base of every screen. Its help is `ABOUT`, and each binding that has a tooltip."""

    ABOUT: ClassVar[str] = ""
    HORIZONTAL_BREAKPOINTS = [(0, "-cramped"), (LEAST_COLUMNS, "-narrow"), (WIDE_COLUMNS, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-flat"), (LEAST_ROWS, "-short"), (TALL_ROWS, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back", "Back", tooltip="Stop what is running, or leave this screen"),
    ]

    def __init__(self, title: str) -> None:
        super().__init__()
        self.title_bar = TitleBar(title)

    @property
    def drillroof(self) -> "DrillroofApp":
        """The app, with its own type."""
        return cast("DrillroofApp", self.app)

    @property
    def study(self) -> Study:
        """The user's decks and progress."""
        return self.drillroof.study

    def compose(self) -> ComposeResult:
        # Textual names the size only after a first layout, and then styles every widget again.
        sides = zip(
            self.app.size, (self.HORIZONTAL_BREAKPOINTS, self.VERTICAL_BREAKPOINTS), strict=True
        )
        self.add_class(*(max(b for b in breaks if b[0] <= cells)[1] for cells, breaks in sides))
        yield self.title_bar
        yield from self.body()
        yield KeyBar()
        yield Static(
            f"This terminal is too small. drillroof needs {LEAST_COLUMNS} columns and "
            f"{LEAST_ROWS} rows.",
            id="too-small",
        )

    def body(self) -> ComposeResult:
        """What stands between the title and the keys."""
        raise NotImplementedError

    def warn(self, messages: Iterable[str]) -> None:
        """Show each message for long enough to read it."""
        for message in messages:
            self.notify(printable(message), severity="warning", timeout=15, markup=False)

    def action_back(self) -> None:
        self.app.pop_screen()


class Dialog(Page):
    """A screen that is one panel, as tall as it needs, over the dimmed screen that opened it."""

    DEFAULT_CSS = """
    Dialog {
        align: center middle;
        background: $background 75%;
        & > TitleBar { visibility: hidden; }
        & > Panel { max-width: 108; height: auto; max-height: 100%; background: $background; }
        & > Panel > Scroller { height: auto; max-height: 100%; }
    }
    """

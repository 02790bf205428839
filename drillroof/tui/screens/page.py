"""The two kinds of screen. Each has a title, its keys, help, and a least size."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, cast

from textual.app import ComposeResult
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from drillroof.errors import DrillroofError
from drillroof.study.study import Study
from drillroof.text import printable
from drillroof.tui.widgets.keys import KeyBar, key
from drillroof.tui.widgets.prose import content
from drillroof.tui.workarounds import SteadyScreen
from drillroof.views.document import Span, Words

if TYPE_CHECKING:
    from drillroof.tui.app import DrillroofApp

LEAST_COLUMNS, LEAST_ROWS = 72, 20
WIDE_COLUMNS, TALL_ROWS = 120, 34
WORDS_KEY = key(
    "ctrl+l", "app.words", "Words", "Look up the words on this screen", priority=True, spare=True
)
_NAME = "drillroof"


class TitleBar(Widget):
    """The app's name and the screen's title, and on the right a status that stays whole."""

    DEFAULT_CSS = "TitleBar { dock: top; height: 1; padding: 0 1; }"

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title = title
        self._status: Words = ""

    def show(self, title: str, status: Words = "") -> None:
        """Replace both."""
        if (title, status) != (self._title, self._status):
            self._title, self._status = title, status
            self.refresh()

    def render(self) -> Content:
        status = content(
            Span(self._status, "muted") if isinstance(self._status, str) else self._status
        )
        room = max(self.size.width - status.cell_length - 2, 1)
        title = content(Span(self._title, "strong")) if self._title != _NAME else Content()
        if title.cell_length + len(_NAME) + 3 <= room:
            title = content([Span(_NAME, "accent"), Span(" › " * bool(title), "faint")]) + title
        title = title.truncate(room, ellipsis=True)
        return title.pad_right(self.size.width - status.cell_length - title.cell_length) + status


class Page(SteadyScreen):
    """The base of every screen. Its help is `ABOUT`, and each binding that has a tooltip."""

    ABOUT = ""
    HORIZONTAL_BREAKPOINTS = [(0, "-cramped"), (LEAST_COLUMNS, "-narrow"), (WIDE_COLUMNS, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-flat"), (LEAST_ROWS, "-short"), (TALL_ROWS, "-tall")]
    BINDINGS = [
        key("escape", "back", "Back", "Stop what is running, or leave this screen"),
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

    @property
    def is_wide(self) -> bool:
        """Whether there is room for side panels."""
        return self.app.size.width >= WIDE_COLUMNS

    @property
    def is_tall(self) -> bool:
        """Whether there is room for what has the class `if-tall`."""
        return self.app.size.height >= TALL_ROWS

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

    @contextmanager
    def warning_of_errors(self) -> Iterator[None]:
        """Show one of drillroof's own errors as a warning, and go on."""
        try:
            yield
        except DrillroofError as error:
            self.warn([str(error)])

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

"""What screens are built from: titled panels, and a main column with a side."""

from collections.abc import Sequence

from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widget import Widget

from drillroof.tui.widgets.keys import key
from drillroof.tui.widgets.prose import Prose, content
from drillroof.views.document import Document, Words


class Panel(Vertical):
    """A rounded box with a title. It takes its share of the height, or with `fit`, what it needs.

    While the focus is inside it, its border has the accent and its title is reversed.
    """

    DEFAULT_CSS = """
    Panel {
        padding: 0 1;
        border: round $border-blurred;
        border-title-color: $foreground;
        border-title-style: bold;
        border-subtitle-color: $text-muted;
        &:focus-within {
            border: round $accent;
            border-title-color: $accent;
            border-title-style: bold reverse;
        }
        &.-fit { height: auto; }
        &.-fit > Scroller { height: auto; max-height: 100%; }
    }
    """

    def __init__(
        self, title: str, *children: Widget, note: Words = "", fit: bool = False, id: str = ""
    ) -> None:
        super().__init__(*children, id=id or None, classes="-fit" if fit else None)
        self._titled: tuple[str, Words] = "", ""
        self.retitle(title, note)

    def retitle(self, title: str, note: Words = "") -> None:
        """Set the title at the top left, and a note at the bottom right."""
        if (title, note) != self._titled:
            self._titled = title, note
            self.border_title, self.border_subtitle = content(title), content(note)


class Scroller(VerticalScroll):
    """Text that may be longer than the room that it has."""

    # Lines stay short enough to read, however wide the terminal.
    DEFAULT_CSS = "Scroller > Prose { max-width: 104; margin-right: 1; }"
    BINDINGS = [
        key("up,k", "scroll_up", "Scroll", "Scroll a line"),
        key("down,j", "scroll_down"),
        key("space", "page_down", "", "Scroll a page"),
    ]

    def read_on(self) -> None:
        """Scroll a page, and from the end back to the top."""
        at_end = self.scroll_y >= self.max_scroll_y
        self.scroll_to(y=0 if at_end else self.scroll_y + max(self.size.height - 1, 1))


class TextPanel(Panel):
    """A panel that shows a document. One that is not `fit` takes the focus, to be scrolled."""

    def __init__(
        self,
        title: str,
        document: Document = (),
        *,
        fit: bool = False,
        takes_focus: bool = True,
        id: str = "",
    ) -> None:
        self._prose = Prose(document)
        self.scroller = Scroller(self._prose, can_focus=takes_focus and not fit)
        super().__init__(title, self.scroller, fit=fit, id=id)

    def show(self, document: Document, title: str | None = None) -> None:
        """Replace the document, and with a `title` that too."""
        self._prose.show(document)
        self.scroller.scroll_home(animate=False, immediate=True)
        if title is not None:
            self.retitle(title)


class Split(Horizontal):
    """A main column and a side column. On a narrow terminal the side waits behind `side_key`.

    There it takes the main column's place, or if it `stacks`, the upper part of it.
    """

    def __init__(
        self, main: Sequence[Widget], side: Sequence[Widget], *, stacks: bool = False
    ) -> None:
        self.main, self.side = Vertical(*main, classes="main"), Vertical(*side, classes="side")
        super().__init__(self.main, self.side, classes="-stacks" if stacks else None)
        self._stacks = stacks

    @property
    def is_wide(self) -> bool:
        """Whether both columns are always in view."""
        return self.screen.has_class("-wide")

    @property
    def side_in_view(self) -> bool:
        """Whether the side can be seen now."""
        return self.is_wide or self.has_class("-open")

    @property
    def can_toggle(self) -> bool:
        """Whether the key has anything to do."""
        return not self.is_wide or any(each.can_focus for each in self.side.query(Widget))

    def toggle(self) -> None:
        """Show or hide the side. Where both are in view, go to the next panel."""
        if self.is_wide:
            self.screen.focus_next()
        else:
            self.show_side(not self.side_in_view)

    def show_side(self, shown: bool = True) -> None:
        """Open or close the side. Unless it stacks, the focus goes with it."""
        self.set_class(shown, "-open")
        if not self._stacks:
            column = (self.side if shown else self.screen).query(Widget)
            self.screen.set_focus(next((w for w in column if w.can_focus and w.display), None))

    def on_descendant_focus(self) -> None:
        """The column with the focus is the one to keep if the terminal narrows."""
        if not self._stacks:
            self.set_class(self.side.has_focus_within, "-open")


def side_key(label: str) -> Binding:
    """The binding for a screen that has a `Split`. `label` names what is in its side."""
    tooltip = f"Go to the side panel ({label.lower()}), or come back"
    return key("tab", "app.side", label, tooltip, priority=True)

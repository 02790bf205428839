"""A list to pick from, and a line that waits for Enter."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList

from drillroof.tui.widgets.keys import key
from drillroof.tui.widgets.prose import Prose, content
from drillroof.views.document import Paragraph, Picture, Span, Words
from drillroof.views.layout import columns, text_of


class Menu(OptionList):
    """A list to pick from, a line an option, with a pointer that does not rely on colour."""

    DEFAULT_CSS = """
    Menu, Menu:focus {
        height: auto; max-height: 100%; border: none; padding: 0; background: transparent;
        background-tint: $foreground 0%; text-wrap: nowrap; text-overflow: ellipsis;
    }
    """
    BINDINGS = [
        key("enter", "select", "Open", "Take the marked line"),
        key("up,k", "cursor_up", "", "Move the mark"),
        key("down,j", "cursor_down"),
    ]

    def __init__(self, lines: Iterable[Words] = ()) -> None:
        super().__init__()
        self._prompts: list[Content] = []
        self._pointed: int | None = None
        self.show(lines)

    def show(self, lines: Iterable[Words], at: int | None = None) -> None:
        """Replace the options. The pointer keeps its place, unless it is put `at` one."""
        place = self.highlighted or 0 if at is None else at
        self._prompts, self._pointed = [content(line) for line in lines], None
        self.set_options(Content("  ") + line for line in self._prompts)
        self._point_at(place)

    @cached_property
    def heading(self) -> Prose:
        """The heading of `show_table`, to be put over the list, where it does not scroll."""
        return Prose()

    def show_table(self, rows: Sequence[Sequence[Words]], right: tuple[int, ...] = ()) -> None:
        """Replace the options with a table's rows, of which the first is its heading."""
        heading, *lines = columns(rows, right)
        self.heading.show([Picture([Span(f"  {text_of(heading)}", "muted")])])
        self.show(lines)

    # Textual's own paging fails on a list that has not been drawn.
    def action_page_up(self) -> None:
        self._point_at((self.highlighted or 0) - self.size.height)

    def action_page_down(self) -> None:
        self._point_at((self.highlighted or 0) + self.size.height)

    def _point_at(self, place: int) -> None:
        self.highlighted = max(min(place, len(self._prompts) - 1), 0) if self._prompts else None

    def watch_highlighted(self, highlighted: int | None) -> None:
        super().watch_highlighted(highlighted)
        for index, pointer in ((self._pointed, "  "), (highlighted, Span("› ", "accent"))):
            if index is not None and index < len(self._prompts):
                self.replace_option_prompt_at_index(index, content(pointer) + self._prompts[index])
        self._pointed = highlighted


class Pause(Prose, can_focus=True):
    """A line that says what Enter or a click will do, and waits for one."""

    ALLOW_SELECT = False
    BINDINGS = [key("enter", "press", "Go on", "Do what the last line says")]

    class Pressed(Message):
        """The user is ready."""

    def offer(self, text: str) -> None:
        """Show the line and take the keys."""
        self.say(text)
        self.focus(scroll_visible=False)

    def say(self, text: str) -> None:
        """Show the line, and leave the keys where they are."""
        self.show([Paragraph(text, Span("enter ", "accent"))])

    def action_press(self) -> None:
        self.post_message(self.Pressed())

    def on_click(self) -> None:
        self.action_press()

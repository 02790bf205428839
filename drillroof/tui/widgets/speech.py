"""Where a spoken answer can be typed, and is then shown beside its rubric."""

from textual.widgets import TextArea

from drillroof.text import printable
from drillroof.tui.widgets.keys import key
from drillroof.tui.widgets.menu import Pause


class Speech(TextArea):
    """A few lines of the user's own words. Enter ends them, as it ends a Pause."""

    DEFAULT_CSS = """
    Speech, Speech:focus {
        height: auto; padding: 0; background: $background;
        border: round $border-blurred; border-title-color: $foreground;
    }
    Speech:focus { min-height: 5; max-height: 12; padding: 0 1; border: round $accent; }
    """
    BINDINGS = [key("enter", "end", "Done", "End your answer", priority=True)]

    def __init__(self) -> None:
        super().__init__(placeholder="Say it aloud, or type it here to keep it.")
        self.cursor_blink = self.highlight_cursor_line = False
        self.border_title = "Your answer"

    def listen(self) -> None:
        """Take a new answer."""
        self.text, self.display, self.can_focus, self.read_only = "", True, True, False
        self.show_cursor = True
        self.focus(scroll_visible=False)

    def quote(self, said: str) -> None:
        """Show an answer that is over, if it was typed."""
        self.text, self.display = printable(said), bool(said)
        self.can_focus, self.read_only, self.show_cursor = False, True, False

    def action_end(self) -> None:
        self.post_message(Pause.Pressed())

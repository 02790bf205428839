"""One line to type on."""

from textual.widgets import Input

from drillroof.tui.widgets.keys import key

# As long as any path. A longer paste is refused with a beep.
_MOST_CHARACTERS = 4096


class Line(Input):
    """A text field. It leaves `?` to the help, and a space to any binding that wants it."""

    DEFAULT_CSS = """
    Line, Line:focus {
        height: 1; border: none; border-left: outer $border-blurred; padding: 0 1;
        background: $panel; background-tint: $foreground 0%;
    }
    Line:focus { border-left: thick $accent; }
    """
    BINDINGS = [key("enter", "submit", "Submit", "Submit what is typed")]

    def __init__(
        self, value: str = "", placeholder: str = "", *, restrict: str | None = None
    ) -> None:
        super().__init__(value, restrict=restrict, max_length=_MOST_CHARACTERS)
        self.cursor_blink = False
        self.suggest(placeholder)

    def suggest(self, placeholder: str) -> None:
        """Set what shows while it is empty. The cursor on a letter would look like one typed."""
        self.placeholder = f" {placeholder}"

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return character not in ("?", " ") and super().check_consume_key(key, character)

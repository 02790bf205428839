"""A text area for a kernel: C++ in colour, errors at their lines, and indenting by braces."""

from rich.text import Text
from textual.events import Key
from textual.widgets import TextArea

from drillroof.text import printable
from drillroof.tui.widgets.keys import key
from drillroof.tui.widgets.prose import STYLES
from drillroof.tui.widgets.syntax import highlighted

_INDENT = "    "


class Editor(TextArea):
    """Textual's text area, highlighted as the rest of the app is."""

    DEFAULT_CSS = """
    Editor, Editor:focus { border: none; padding: 0; background: $background; }
    Editor { scrollbar-size-horizontal: 1; }
    """
    BINDINGS = [
        key("shift+tab", "outdent", "", "Indent this line less"),
    ]

    def __init__(self) -> None:
        super().__init__(soft_wrap=False, tab_behavior="indent", show_line_numbers=True)
        self.cursor_blink = self.highlight_cursor_line = False
        # Each note with the text of its line, so that an edit there clears it.
        self._notes: dict[int, tuple[str, str]] = {}

    def put(self, text: str) -> None:
        """Replace all the text, in a way that can be undone."""
        at = self.cursor_location
        self.replace(printable(text).expandtabs(len(_INDENT)), (0, 0), self.document.end)
        self.move_cursor(at)

    def annotate(self, notes: dict[int, str]) -> None:
        """Mark these lines, counted from 1, and go to the first that is named."""
        rows = {line - 1: note for line, note in notes.items() if line <= self.document.line_count}
        self._notes = {row: (self.document[row], note) for row, note in rows.items()}
        self.notify_style_update()
        self.refresh()
        for row in list(rows)[:1]:
            self.go_to(row)

    def go_to(self, row: int) -> None:
        """Put the cursor where a line's code begins."""
        self.move_cursor((row, len(_margin(self.document[row]))), center=True)

    def get_line(self, line_index: int) -> Text:
        line, colours, at = super().get_line(line_index), self.app.theme_variables, 0
        for span in highlighted(self.text, "cuda")[line_index]:
            # Rich, which paints this text, does not know the theme's names for its colours.
            style = (colours.get(word.lstrip("$"), word) for word in STYLES[span.tone].split())
            line.stylize(" ".join(style), at, at + len(span.text))
            at += len(span.text)
        noted, note = self._notes.get(line_index, (None, ""))
        if noted == line.plain:
            error = colours["text-error"]
            line.stylize(f"underline {error}", len(_margin(line.plain)))
            line.append(f"  ◂ {note}", f"bold {error}")
        return line

    def on_key(self, event: Key) -> None:
        if self.read_only:
            return
        start, end = sorted(self.selection)
        before = self.document[start[0]][: start[1]]
        if event.key == "enter":
            deeper = _INDENT * before.rstrip().endswith("{")
            self.replace(
                f"\n{_margin(before)}{deeper}", start, end, maintain_selection_offset=False
            )
            event.prevent_default()
        elif event.character == "}" and before.isspace():
            self.action_outdent()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "outdent" or not self.read_only

    def action_outdent(self) -> None:
        row = self.cursor_location[0]
        self.delete((row, 0), (row, min(len(_margin(self.document[row])), len(_INDENT))))


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]

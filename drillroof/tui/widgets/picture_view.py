"""A live picture, whose knobs are turned by keys or by clicks on their arrows."""

from collections.abc import Iterator
from dataclasses import dataclass

from textual.content import Content
from textual.geometry import Size
from textual.message import Message

from drillroof.decks.picture import LivePicture
from drillroof.tui.widgets.prose import Prose
from drillroof.views.pictures import drawn

_ROWS, _TALL_ROWS = 10, 18
# A chart leaves a row for its knobs and one for its sentence, or two if that must wrap.
_SENTENCE_CELLS = 74


class PictureView(Prose):
    """A picture at the width that there is. A chart also fills the height."""

    DEFAULT_CSS = """
    PictureView.-chart { height: 1fr; min-height: 12; max-height: 24; }
    PictureView.-chart.-beside { max-height: 100%; }
    """
    ALLOW_SELECT = False

    @dataclass
    class Turned(Message):
        """The user clicked an arrow of a knob."""

        knob: str
        by: int

    def __init__(self) -> None:
        super().__init__()
        self._picture: LivePicture | None = None
        self._knob, self._tallest = "", 0

    def present(self, picture: LivePicture | None, knob: str = "", *, anew: bool = False) -> None:
        """Show a picture with one knob in hand. Unless it is shown `anew`, it never shrinks."""
        self._picture, self._knob, self.display = picture, knob, picture is not None
        is_chart = picture is not None and picture.name == "roofline"
        self.set_class(is_chart, "-chart")
        self._laid_out = {}
        if anew:
            self._tallest = 0
        self.clear_cached_dimensions()
        self.refresh(layout=anew or len(self.lines(self.size.width)) > self.size.height)

    def on_resize(self) -> None:
        self._laid_out = {}

    def action_turn(self, knob: str, by: int) -> None:
        self.post_message(self.Turned(knob, by))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        # What is under the picture stays still while a knob is turned.
        self._tallest = max(self._tallest, len(self.lines(width)))
        return self._tallest

    def _lay_out(self, width: int) -> Iterator[Content]:
        if not self._picture or not width:
            return
        rows = _TALL_ROWS if self.screen.has_class("-tall") else _ROWS
        if self.has_class("-chart"):
            rows = self.size.height - 2 - (width < _SENTENCE_CELLS)
        self._parts = drawn(self._picture, width, rows, self._knob)
        yield from super()._lay_out(width)

"""A document in the app. No text is parsed as markup."""

from collections.abc import Iterable, Iterator, Mapping

from textual.content import Content
from textual.geometry import Size
from textual.style import Style
from textual.widget import Widget

from drillroof.text import printable
from drillroof.views.document import Code, Document, Figure, Part, Span, Tone, Words
from drillroof.views.layout import TextLine, lay_out, shown

_STYLES: Mapping[Tone, str] = {
    "plain": "",
    "strong": "bold",
    "muted": "$text-muted",
    "faint": "$border-blurred",
    "accent": "bold $text-accent",
    "code": "$text-secondary",
    "good": "$text-success",
    "warn": "$text-warning",
    "bad": "$text-error",
    "memory": "$text-secondary",
    "compute": "$text-warning",
}
_DIFF_TONES: Mapping[str, Tone] = {"+": "good", "-": "bad", "@": "muted"}
_CHART_ROWS = 16
_LEAST_CELLS = 8


def content(words: Words) -> Content:
    """One line, in the theme's colours."""
    return _painted(shown(words))


def _painted(line: TextLine) -> Content:
    pieces = []
    for text, tone, link, _ in line:
        piece = Content.styled(text, _STYLES[tone])
        pieces.append(piece.stylize(Style.from_meta({"@click": link})) if link else piece)
    return Content().join(pieces)


def _listing(code: Code, width: int) -> Iterator[Content]:
    """Code in colour. A line that is too long goes on below, further in."""
    text = printable(code.text).expandtabs(4)
    if code.language == "diff":
        lines = [
            content(Span(each, _DIFF_TONES.get(each[:1], "plain"))) for each in text.split("\n")
        ]
    elif code.language:
        from textual.highlight import highlight  # Pygments is slow to import.

        lines = highlight(text, language=code.language).split("\n", allow_blank=True)
    else:
        lines = [content(Span(each, "code")) for each in text.split("\n")]
    for at, line in enumerate(lines):
        number = "" if code.first_line is None else f"{code.first_line + at:>3} "
        lead = content(Span(" " * min(code.indent, 2) + number, "muted"))
        margin = min(len(line) - len(line.plain.lstrip("+- ")) + 4, width // 2)
        first, *rest = _folded(line, width - lead.cell_length, margin)
        yield from (lead + first, *(each.pad_left(lead.cell_length + margin) for each in rest))


def _folded(line: Content, width: int, margin: int) -> Iterator[Content]:
    """A line broken after spaces where it has them. All but its first part leave a margin."""
    room, least = max(width, _LEAST_CELLS), margin
    while line.cell_length > room:
        fits = line.fold(room)[0].plain
        end = len(fits)
        if (space := line.plain.rfind(" ", least, end + 1)) > 0:
            end = space + 1
        yield line[:end]
        line, room, least = line[end:], max(width - margin, _LEAST_CELLS), 0
    yield line


class Wrapping(Widget):
    """A widget that is as tall as its lines are at the width that it has."""

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self._laid_out: dict[tuple[int, bool], list[Content]] = {}

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.lines(width))

    def render(self) -> Content:
        return Content("\n").join(self.lines(self.size.width))

    def lines(self, width: int) -> list[Content]:
        """What it shows at this width."""
        key = (width, self._is_dark)
        if key not in self._laid_out:
            self._laid_out[key] = list(self._lay_out(width))
        return self._laid_out[key]

    @property
    def _is_dark(self) -> bool:
        return not self.is_attached or self.app.current_theme.dark

    def _lay_out_again(self) -> None:
        self._laid_out = {}
        self.clear_cached_dimensions()
        # Laying the whole screen out again is most of a key's cost, so it waits for a new height.
        width, height = self.size if self.is_mounted else (0, 0)
        self.refresh(layout=not width or len(self.lines(width)) != height)

    def _lay_out(self, width: int) -> Iterable[Content]:
        raise NotImplementedError


class Prose(Wrapping):
    """A document at the width that there is. It takes no room when it is empty."""

    DEFAULT_CSS = "Prose { height: auto; }"

    def __init__(self, document: Document = (), *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._parts: list[Part] = []
        self.show(document)

    def show(self, document: Document) -> None:
        """Replace what it says."""
        parts = list(document)
        self.display = bool(parts)
        if parts != self._parts:
            self._parts = parts
            self._lay_out_again()

    def _lay_out(self, width: int) -> Iterator[Content]:
        for line in lay_out(self._parts, width, coloured=True):
            if isinstance(line, Code):
                yield from (each.rstrip() for each in _listing(line, width))
            elif isinstance(line, Figure):
                from drillroof.chart.terminal import draw  # Home starts without charts.

                drawn = draw(line.chart, width, line.rows or _CHART_ROWS, self._is_dark)
                yield from map(Content.from_rich_text, drawn)
            else:
                yield _painted(line).truncate(width, ellipsis=True).rstrip()

"""A document in the app. No text is parsed as markup."""

from collections.abc import Iterable, Iterator, Mapping

from textual.content import Content
from textual.geometry import Size
from textual.style import Style
from textual.widget import Widget

from drillroof.text import printable
from drillroof.views.document import Code, Document, Figure, Part, Span, Tone, Words
from drillroof.views.layout import TextLine, cut, lay_out, shown, text_of, wrap

STYLES: Mapping[Tone, str] = {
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
_CHART_ROWS = 16


def content(words: Words) -> Content:
    """One line, in the theme's colours."""
    return _painted(shown(words))


def _painted(line: TextLine) -> Content:
    pieces = []
    for text, tone, link, _ in line:
        piece = Content.styled(text, STYLES[tone])
        pieces.append(piece.stylize(Style.from_meta({"@click": link})) if link else piece)
    return Content().join(pieces)


def _listing(code: Code, width: int) -> Iterator[TextLine]:
    """Code in colour. A line that is too long goes on below, further in."""
    text = printable(code.text).expandtabs(4)
    lines = [[Span(each, "code")] for each in text.split("\n")]
    if code.language:
        from drillroof.tui.widgets.syntax import highlighted  # Pygments is slow to import.

        lines = highlighted(text, code.language)
    for at, line in enumerate(lines):
        number = "" if code.first_line is None else f"{code.first_line + at:>3} "
        lead, plain = " " * min(code.indent, 2) + number, text_of(line)
        margin = min(len(plain) - len(plain.lstrip("+- ")) + 2, width // 2)
        first = wrap(line, width - len(lead))[0]
        yield [Span(lead, "muted"), *first]
        if rest := plain[len(text_of(first)) :].lstrip():
            indent, tail = len(lead) + margin, cut(line, len(plain) - len(rest), len(plain))
            yield from ([Span(" " * indent), *each] for each in wrap(tail, width - indent))


def lines_of(document: Document, width: int, dark: bool = True) -> Iterator[Content]:
    """A document, a line at a time."""
    for line in lay_out(document, width, coloured=True):
        if isinstance(line, Code):
            yield from (_painted(each).rstrip() for each in _listing(line, width))
        elif isinstance(line, Figure):
            from drillroof.chart.terminal import draw  # Home starts without charts.

            drawn = draw(line.chart, width, line.rows or _CHART_ROWS, dark)
            yield from map(Content.from_rich_text, drawn)
        else:
            yield _painted(line).truncate(width, ellipsis=True).rstrip()


class Wrapping(Widget):
    """A widget that is as tall as its lines are at the width that it has."""

    DEFAULT_CSS = "Wrapping { text-wrap: nowrap; }"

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
        return lines_of(self._parts, width, self._is_dark)

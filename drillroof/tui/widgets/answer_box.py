"""Where an answer is given. Its text is all its state: arrows and clicks only write that text."""

from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.message import Message

from drillroof.chart.roofline import Point, ranges_of
from drillroof.decks.attempt import Ask, Attempt, Posed
from drillroof.decks.steps.base import Form
from drillroof.decks.steps.point import read_point, write_point
from drillroof.expr.syntax import ExprError
from drillroof.tui.widgets.keys import key
from drillroof.tui.widgets.line import Line
from drillroof.tui.widgets.prose import Prose
from drillroof.views.document import Paragraph, Span, Tone, inline, prose, spans

# A tenth of a decade: well inside the factor of 1.5 that a point is given.
_CURSOR_STEP = 10**0.1


class _Options(Prose):
    ALLOW_SELECT = False

    def action_pick(self, row: int) -> None:
        self.query_ancestor(AnswerBox).action_pick(row)


class AnswerBox(VerticalGroup):
    """Any options, a line to type on, and an echo of what that line is read as."""

    DEFAULT_CSS = "AnswerBox #echo { padding: 0 2; }"
    BINDINGS = [
        key("up", "move(0, 1)", "Move", "Move up or down", spare=True, priority=True),
        key("down", "move(0, -1)", priority=True),
        key("space", "toggle_option", "Tick", "Tick or untick it", priority=True),
        key("left", "move(-1, 0)", "Move", "Move along the chart", priority=True),
        key("right", "move(1, 0)", priority=True),
    ]

    @dataclass
    class CursorMoved(Message):
        """The text now names this place on the chart."""

        point: Point | None

    def __init__(self) -> None:
        super().__init__()
        self._options, self._line = _Options(), Line()
        self._line.select_on_focus = False
        self._echo = Prose(id="echo")
        self._posed: Posed | None = None
        self._form = Form("")
        self._attempt: Attempt | None = None
        self._row: int | None = None
        self.point: Point | None = None

    def compose(self) -> ComposeResult:
        yield from (self._options, self._line, self._echo)

    def ask(self, request: Ask, attempt: Attempt) -> None:
        """Start on the attempt's current step."""
        self._posed, self._form = request.posed, request.form
        self._attempt, self._row = attempt, None
        self._line.suggest(self._form.how + (self._posed.unit and f", in {self._posed.unit}"))
        self._line.value = ""
        self._line.focus(scroll_visible=False)
        self._update()

    def refuse(self, reason: str) -> None:
        """Say why the answer was not read. It stays, to be mended."""
        self._echo.show([Paragraph(Span(reason, "warn"), Span("? ", "warn"))])

    def remind(self) -> None:
        """Answer an Enter on an empty line, which is mostly meant to go on from the last mark."""
        self._echo.show(
            prose("Answer the question above to go on, or skip it with `ctrl+s`.", "muted")
        )

    def write(self, text: str) -> None:
        """Replace what is typed."""
        self._line.value = text
        self._line.cursor_position = len(text)

    def on_input_changed(self) -> None:
        self._update()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "move":
            return self.is_on_chart or (bool(self._tokens) and parameters[0] == 0)
        return action != "toggle_option" or (self._row is not None and self._picks_several)

    def action_move(self, across: int, up: int) -> None:
        if tokens := self._tokens:
            picked = [tokens.index(token) for token in self._picked()]
            here = self._row if self._picks_several or not picked else picked[0]
            self._row = (-(up > 0) if here is None else here - up) % len(tokens)
            if not self._picks_several:
                self.action_pick(self._row)
            self._update()
        elif self._posed and self._posed.chart:
            ranges = ranges_of(self._posed.chart)
            axes = (ranges.intensity, ranges.flops_per_s)
            start = (
                self.point.figures if self.point else [(low * high) ** 0.5 for low, high in axes]
            )
            moved = (
                min(max(figure * _CURSOR_STEP**step, low), high)
                for figure, step, (low, high) in zip(start, (across, up), axes, strict=True)
            )
            self.write(write_point(Point("", *moved)))
            self._update()

    def action_toggle_option(self) -> None:
        self.action_pick(self._row or 0)

    def action_pick(self, row: int) -> None:
        token, picked = self._tokens[row], self._picked() if self._picks_several else []
        self.write(
            " ".join([t for t in picked if t != token] if token in picked else [*picked, token])
        )

    @property
    def is_on_chart(self) -> bool:
        """Whether the answer is a place on the chart."""
        return self._form.way == "chart"

    @property
    def needs_arrows(self) -> bool:
        """Whether left and right have work here: on the chart, or in what has been typed."""
        is_typing = bool(self._line.value) and not self._tokens
        return self.display and (self.is_on_chart or is_typing)

    @property
    def _tokens(self) -> tuple[str, ...]:
        return self._form.tokens

    @property
    def _picks_several(self) -> bool:
        return self._form.way in ("several", "order")

    def _picked(self) -> list[str]:
        attempt = self._attempt
        is_open = attempt and attempt.current is self._posed
        return attempt.picked(self._line.value) if attempt and is_open else []

    def _update(self) -> None:
        # A change to the line can be announced after its step is over.
        if not self._attempt or self._attempt.current is not self._posed:
            return
        text = self._line.value
        try:
            echo, reason = self._attempt.echo(text), ""
        except ExprError as error:
            echo, reason = "", str(error) if text.strip() else ""
        # Options show what was picked. Otherwise the echo keeps its row, so that nothing jumps.
        said = "" if self._tokens else f"= {echo}" if echo else " "
        self._echo.show(
            [Paragraph(Span(reason, "muted") if reason else said)] if reason or said else ()
        )
        picked = self._picked()
        self._options.show(self._option(row, picked) for row in range(len(self._tokens)))
        if self.is_on_chart:
            self.point = read_point(text) if echo else None
            self.post_message(self.CursorMoved(self.point))
        self.refresh_bindings()

    def _option(self, row: int, picked: list[str]) -> Paragraph:
        assert self._posed
        token, text = self._tokens[row], self._posed.options[row]
        tick = "x" if self._picks_several else "•"
        if self._form.way == "order" and token in picked:
            tick = str(picked.index(token) + 1)
        box = ("[{}]" if self._picks_several else "({})").format(tick if token in picked else " ")
        tone: Tone = "strong" if token in picked else "plain"
        pointer = "›" if row == self._row and self._picks_several else " "
        name = "" if token == text else f"{token}) "
        lead = [Span(pointer, "accent"), Span(f"{box} ", tone), Span(name, "accent")]
        words, lead = (
            [span._replace(link=f"pick({row})") for span in spans(each)]
            for each in (inline(text, tone), lead)
        )
        return Paragraph(words, lead)

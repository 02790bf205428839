"""A question under way: its text and marks on the left, and what helps with it at the side."""

from dataclasses import replace
from itertools import chain

from textual.containers import VerticalScroll
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Digits

from drillroof.chart.roofline import Point, Roofline
from drillroof.decks.attempt import Outcome, Posed
from drillroof.decks.picture import LivePicture
from drillroof.study.practice import Practice
from drillroof.tui.widgets.chart_view import ChartView
from drillroof.tui.widgets.panel import Panel, Split, TextPanel
from drillroof.tui.widgets.picture_view import PictureView
from drillroof.tui.widgets.prose import Prose, lines_of
from drillroof.views.document import GAP, Paragraph, Part, Span, Table, prose
from drillroof.views.lessons import lesson_rows, outline
from drillroof.views.practice import (
    agenda,
    card_figures,
    card_roofline,
    how_to_answer,
    so_far,
    words_in_play,
)
from drillroof.views.question import prompt, reading

# The share of the left column that the question has while the words are under it.
_QUESTION_SHARE = 0.6
_OPTION_CELLS, _MOST_COLUMNS = 8, 100


class _Sheet(VerticalScroll, can_focus=False):
    """The scrolling text of a question."""

    class Changed(Message):
        """Its text or its room has another size."""

    def watch_virtual_size(self) -> None:
        self.call_after_refresh(self.post_message, self.Changed())

    def on_resize(self) -> None:
        self.watch_virtual_size()


class Paper(Split):
    """A question and its side panels. With no room at the side, its chart goes under the text."""

    DEFAULT_CSS = f"""
    Paper {{
        & _Sheet > * {{ max-width: {_MOST_COLUMNS}; }}
        & .-pinned {{ dock: top; background: $background; }}
        & Pause {{ margin-top: 1; }}
        & .-full Pause {{ margin-top: 0; }}
        & #under {{ min-height: 11; max-height: 20; }}
        & Digits {{ color: $text-accent; text-align: center; }}
        & #words {{ height: {1 - _QUESTION_SHARE:.0%}; }}
        & #chart, & #picture.-chart {{ height: 3fr; }}
        &.-lesson > .main {{ width: 2fr; }}
    }}
    .-tall Paper #under {{ min-height: 16; margin: 1 0; }}
    .-narrow Paper #list {{ display: none; }}
    .-narrow Paper #how, .-short Paper #how {{ height: 1fr; & > Scroller {{ height: 1fr; }} }}
    """

    def __init__(self, practice: Practice, *controls: Widget) -> None:
        self._practice = practice
        self.chart: Roofline | None = None
        # The picture as the user has turned it, and the knob that the keys turn.
        self.picture: LivePicture | None = None
        self._knob = ""
        # What there is to show. `_fit` decides how much of it has room.
        self._opening: list[Part] = []
        self._to_read: list[Part] = []
        self._is_answered = self._has_words = False
        self._mark_seen: Outcome | None = None  # The last that had the sheet to itself.
        self.is_cut_short = False

        self._prompt, self._earlier, self._latest = Prose(), Prose(), Prose()
        self._reading, self._ask = Prose(), Prose()
        self._picture_under, self._chart_under = PictureView(), ChartView(id="under")
        self._always_shown = (self._picture_under, self._ask, *controls)
        texts = (self._prompt, self._earlier, self._latest, self._reading)
        self.sheet = _Sheet(*texts, self._picture_under, self._chart_under, self._ask, *controls)
        self._question = Panel("", self.sheet)
        self._words = TextPanel("Words", takes_focus=False, id="words")

        self._picture_beside, self._chart_beside = PictureView().add_class("-beside"), ChartView()
        self._picture_panel = Panel("Picture", self._picture_beside, id="picture")
        self._chart_panel = Panel("Chart", self._chart_beside, id="chart")
        self._card, self._how = TextPanel("", fit=True), TextPanel("", fit=True, id="how")
        self._list = TextPanel("", takes_focus=False, id="list").add_class("if-tall")
        self.clock = Digits()
        side = [self._picture_panel, self._chart_panel, self._card, self._how, self._list]
        if practice.seconds_left is not None:
            side.insert(0, Panel("Time left", self.clock, fit=True).add_class("if-tall"))
        super().__init__([self._question, self._words], side, stacks=True)

    def show(
        self, ask: list[Part], chart: Roofline | None, about: Posed | Outcome | None = None
    ) -> None:
        """Redraw it all for a step or its outcome, and keep its end in view.

        A lesson has one step on each screen, so its prompt and its marks do not stay.
        """
        practice, attempt = self._practice, self._practice.attempt
        question = attempt and attempt.question
        posed = about.posed if isinstance(about, Outcome) else about
        self._is_answered = posed is not about
        self._mark_seen = about if isinstance(about, Outcome) else self._mark_seen
        is_past_prompt = practice.lesson and attempt and len(attempt.outcomes) > self._is_answered
        shows_prompt = question and not is_past_prompt
        self._opening = prompt(question.prompt, question.code) if question and shows_prompt else []
        to_read = reading(posed) if posed and (posed is about or practice.lesson) else []
        self._to_read = [GAP, *to_read] if to_read and self._opening else to_read
        # An answer that does not change the picture leaves its knobs where the user turned them.
        if not (self._is_answered and about and posed and about.picture == posed.picture):
            self.picture = about.picture if about else None
            self._knob = next(iter(self.picture.knobs), "") if self.picture else ""
        if question and practice.shows_marks:
            again = " · again" * practice.is_comeback
            self._question.retitle(question.title + again, question.entry.deck.title)
        elif practice.is_marking:
            self._question.retitle("Before the debrief, mark your spoken answer")
        else:
            self._question.retitle(f"Question {practice.position + (not question)}")
        self.chart = chart
        self._show_aids(posed)
        self._show_figures()
        self.show_ask(ask)

    def show_ask(self, ask: list[Part]) -> None:
        """Replace what is asked alone."""
        follows_gap = self._to_read and not self._picture_under.display
        is_first = not (self._opening or self._to_read or self._picture_under.display)
        is_under_chart = self.chart and not self.is_wide
        self._ask.show(ask if not ask or follows_gap or is_first or is_under_chart else [GAP, *ask])
        self._fit()
        self.sheet.watch_virtual_size()  # The answer's controls have yet to take their size.

    def has_room_for(self, posed: Posed, *before: Part) -> bool:
        """Whether a step would fit under the prompt and these parts, with its options."""
        options = [Paragraph(text, indent=_OPTION_CELLS) for text in posed.options]
        step = [*reading(posed), *prose(posed.ask), *options]
        chart_rows = _least_rows(self._chart_under) if posed.chart and not self.is_wide else 0
        return self._rows(self._opening, [GAP, *before, GAP], step) + chart_rows < self._height

    def whole_text(self) -> list[Part]:
        """The question so far, with nothing cut short."""
        return [*self._opening, GAP, *chain(*so_far(self._practice)), *self._to_read]

    def show_cursor(self, point: Point | None) -> None:
        """Put crosshairs on the chart, or take them off."""
        if self.chart:
            self.chart = replace(self.chart, cursor=point)
            (self._chart_beside if self.is_wide else self._chart_under).show(self.chart)

    @property
    def knobs(self) -> list[str]:
        """The knobs that can be turned now."""
        return list(self.picture.knobs) if self.picture and not self.picture.is_held else []

    def turn(self, by: int) -> None:
        """Turn the knob in hand."""
        if self.picture and self.knobs:
            self.picture = self.picture.turned(self._knob, by)
            self._show_picture()

    def take_next_knob(self) -> None:
        """Make the keys turn the next knob."""
        knobs = self.knobs
        self._knob = knobs[(knobs.index(self._knob) + 1) % len(knobs)]
        self._show_picture()

    def on_picture_view_turned(self, event: PictureView.Turned) -> None:
        self._knob = event.knob
        self.turn(event.by)

    def on_resize(self) -> None:
        self._show_figures()
        self.screen.refresh_bindings()

    def on__sheet_changed(self) -> None:
        self._fit()

    def _show_aids(self, posed: Posed | None) -> None:
        practice, attempt = self._practice, self._practice.attempt
        roof = attempt and attempt.question.roof
        words, figures = words_in_play(practice, posed), card_figures(practice)
        self._words.show(words)
        self._card.show(figures, roof.label if roof else "")
        self._has_words, self._card.display = bool(words), bool(figures)
        self.set_class(bool(practice.lesson), "-lesson")
        if practice.lesson and attempt:
            self._how.show(outline(attempt, posed), "This lesson")
            progress = practice.study.progress()
            course = [
                (Span("›" if each is practice.lesson else " ", "accent"), title, state)
                for each, (title, _, state) in zip(
                    progress.lessons, lesson_rows(progress), strict=True
                )
            ]
            self._list.show([Table(course, headed=False)], "All the lessons")
        else:
            self._how.show(how_to_answer(practice), "How to answer")
            self._list.show(agenda(practice), "This sitting")
            # To the question in hand, with the one before it.
            self._list.scroller.scroll_to(y=max(practice.position - 2, 0))

    def _show_figures(self) -> None:
        """On a wide screen, a chart or a drill's picture takes the place of how to answer."""
        beside = (self.chart or card_roofline(self._practice)) if self.is_wide else None
        self._chart_beside.show(beside)
        self._show_picture(anew=True)
        self._chart_panel.display = beside is not None
        self._picture_panel.display = self._picture_beside.display
        self._how.display = not (beside or self._picture_beside.display)
        is_chart = self._picture_beside.has_class("-chart")
        self._picture_panel.set_class(is_chart, "-chart").set_class(not is_chart, "-fit")

    def _show_picture(self, *, anew: bool = False) -> None:
        # A lesson's picture is read with its text, so it stays there.
        beside = self.is_wide and not self._practice.lesson
        self._picture_under.present(None if beside else self.picture, self._knob, anew=anew)
        self._picture_beside.present(self.picture if beside else None, self._knob, anew=anew)

    @property
    def _height(self) -> int:
        """The rows that the sheet has when the words are not under it."""
        return self.main.size.height - self._question.gutter.height

    def _rows(self, *documents: list[Part]) -> int:
        width = min(self.sheet.size.width or _MOST_COLUMNS, _MOST_COLUMNS)
        return sum(len(list(lines_of(each, width))) for each in documents)

    def _fit(self) -> None:
        """Keep the prompt, the latest mark and what is asked in view.

        The words give way first, then the comments that have been read, the oldest first. Once a
        step is answered, so do a lesson's text and a drill's chart.
        """
        practice, rows = self._practice, self._rows
        opening, to_read, chart = self._opening, self._to_read, None if self.is_wide else self.chart
        room = self._height - sum(_least_rows(each) for each in self._always_shown if each.display)
        if practice.lesson and self._is_answered and rows(opening, to_read) > room:
            opening, to_read = [], to_read if rows(to_read) <= room else []
        *earlier, latest = so_far(practice) or [[]]
        outcomes = practice.attempt.outcomes if practice.attempt and latest else []
        room -= rows(opening, to_read) + bool(latest)
        if chart and self._is_answered and rows(latest) + _least_rows(self._chart_under) > room:
            chart = None
        room -= _least_rows(self._chart_under) if chart else 0
        is_read = bool(outcomes) and outcomes[-1] is self._mark_seen and not self._is_answered
        brief = 0
        while (spare := room - rows(*earlier, latest)) < 0 and brief < len(earlier) + is_read:
            brief += 1
            *earlier, latest = so_far(practice, brief)

        self._prompt.show(opening)
        self._prompt.set_class(spare < 0 and rows(latest) <= room + 1, "-pinned")
        self._earlier.show([*[GAP] * bool(latest), *chain(*earlier)])
        self._latest.show(latest)
        self._reading.show(to_read)
        self._chart_under.show(chart)
        has_chart = chart or self._picture_under.has_class("-chart")
        has_room = spare > self.main.size.height * (1 - _QUESTION_SHARE) and not has_chart
        is_tall = self.screen.has_class("-tall")
        self._words.display = self._has_words and has_room and is_tall
        self.sheet.set_class(spare < 1 or bool(has_chart and not is_tall), "-full")
        self.sheet.scroll_end(animate=False, immediate=True)
        if self.is_cut_short != (is_cut := bool(brief) or spare < 0 or to_read != self._to_read):
            self.is_cut_short = is_cut
            self.screen.refresh_bindings()


def _least_rows(widget: Widget) -> int:
    """The rows that it had in the last layout, or for a chart, the fewest that it can do with."""
    height, least = widget.styles.height, widget.styles.min_height
    if height and height.is_fraction and least:
        return int(least.value) + widget.styles.margin.height
    return widget.outer_size.height

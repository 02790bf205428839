"""The list of lessons."""

from dataclasses import replace

from textual.app import ComposeResult

from drillroof.decks.attempt import Attempt
from drillroof.decks.deck import Entry
from drillroof.decks.glossary import Vendor, terms
from drillroof.decks.question import DrillError, draw
from drillroof.tui.screens.page import Page
from drillroof.tui.widgets.menu import Menu
from drillroof.tui.widgets.panel import Panel, Split, TextPanel, side_key
from drillroof.views.document import GAP, Part, Span, bar, prose
from drillroof.views.glossary import definitions
from drillroof.views.layout import columns
from drillroof.views.lessons import lesson_rows, words_taught
from drillroof.views.pictures import drawn

_BAR_CELLS = 20
_PICTURE_CELLS, _PICTURE_ROWS = 58, 12


class LessonsPage(Page):
    """Every lesson, with the words that the marked one teaches."""

    ABOUT = (
        "A lesson is a few minutes of reading, turning knobs and predicting. Wrong answers in one "
        "cost nothing. Take them in any order, and as often as you like."
    )
    DEFAULT_CSS = "LessonsPage.-wide Split > .main { width: 54; }"
    BINDINGS = [side_key("Its words")]

    def __init__(self) -> None:
        super().__init__("Lessons")
        self._menu, self._about = Menu(), TextPanel("Its words")
        self._preview = TextPanel("", fit=True).add_class("if-tall")
        self._progress = self.study.progress()

    def body(self) -> ComposeResult:
        yield Split([Panel("Lessons", self._menu)], [self._preview, self._about])

    def on_screen_resume(self) -> None:
        before, progress = self._progress, self.study.progress()
        self._progress, lessons, upcoming = progress, progress.lessons, progress.next_lesson
        has_moved_on = not self._menu.option_count or upcoming is not before.next_lesson
        at = lessons.index(upcoming) if upcoming and has_moved_on else None
        rows = lesson_rows(progress)
        if not self.is_wide:
            taught = (words_taught(each, progress.settings.vendor) for each in lessons)
            rows = [(*row, Span(words, "muted")) for row, words in zip(rows, taught, strict=True)]
        self._menu.show(columns(rows), at)
        done = sum(map(progress.is_done, lessons))
        count = Span(f"  {done} of {len(lessons)} done", "muted")
        self.title_bar.show("Lessons", [bar(done / max(len(lessons), 1), _BAR_CELLS), count])

    def on_option_list_option_highlighted(self, event: Menu.OptionHighlighted) -> None:
        progress = self._progress
        lesson, vendor = progress.lessons[event.option_index], progress.settings.vendor
        before = (e for e in progress.lessons if e.id in lesson.after_ids)
        needs = " and ".join(f"“{each.title(vendor)}”" for each in before)
        words = definitions((term for term in terms() if term.lesson == lesson.drill.id), vendor)
        builds_on = prose(needs and f"It builds on {needs}.", "muted")
        self._about.show([*words, *builds_on])
        if self.is_tall:
            self._preview.show(_preview(lesson, vendor), lesson.title(vendor))

    def on_option_list_option_selected(self, event: Menu.OptionSelected) -> None:
        self.drillroof.learn(self._progress.lessons[event.option_index])


def _preview(lesson: Entry, vendor: Vendor | None) -> list[Part]:
    """How a lesson opens, and its first picture with the knobs held."""
    try:
        attempt = Attempt(draw(lesson, seed=0, vendor=vendor))
        pictures = (attempt.pose(step).picture for step in attempt.steps if step.picture)
        picture = next(filter(None, pictures), None)
    except DrillError as error:
        return prose(str(error), "warn")
    shown = drawn(replace(picture, is_held=True), _PICTURE_CELLS, _PICTURE_ROWS) if picture else []
    return [*prose(attempt.question.prompt), GAP, *shown]

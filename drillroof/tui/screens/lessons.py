"""The list of lessons."""

from textual.app import ComposeResult

from drillroof.decks.glossary import terms
from drillroof.tui.screens.page import Page
from drillroof.tui.widgets.menu import Menu
from drillroof.tui.widgets.panel import Panel, Split, TextPanel, side_key
from drillroof.views.document import GAP, Span, bar, prose
from drillroof.views.glossary import definitions
from drillroof.views.layout import columns
from drillroof.views.lessons import lesson_rows, words_taught

_BAR_CELLS = 20


class LessonsPage(Page):
    """Every lesson, with the words that the marked one teaches."""

    ABOUT = (
        "A lesson is a few minutes of reading, turning knobs and predicting. Wrong answers in one "
        "cost nothing. Take them in any order, and as often as you like."
    )
    BINDINGS = [side_key("Its words")]

    def __init__(self) -> None:
        super().__init__("Lessons")
        self._menu, self._about = Menu(), TextPanel("")
        self._progress = self.study.progress()

    def body(self) -> ComposeResult:
        yield Split([Panel("Lessons", self._menu)], [self._about])

    def on_screen_resume(self) -> None:
        before, progress = self._progress, self.study.progress()
        self._progress, lessons, upcoming = progress, progress.lessons, progress.next_lesson
        has_moved_on = not self._menu.option_count or upcoming is not before.next_lesson
        at = lessons.index(upcoming) if upcoming and has_moved_on else None
        taught = (Span(words_taught(each, progress.settings.vendor), "muted") for each in lessons)
        rows = [(*row, words) for row, words in zip(lesson_rows(progress), taught, strict=True)]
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
        builds_on = [*prose(f"It builds on {needs}.", "muted"), GAP] if needs else []
        self._about.show([*builds_on, *words], lesson.title(vendor))

    def on_option_list_option_selected(self, event: Menu.OptionSelected) -> None:
        self.drillroof.learn(self._progress.lessons[event.option_index])

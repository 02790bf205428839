"""The end of a sitting: a summary, or a mock's debrief."""

from textual.app import ComposeResult

from drillroof.study.report import Report
from drillroof.text import printable
from drillroof.tui.screens.page import Page
from drillroof.tui.widgets.keys import key
from drillroof.tui.widgets.menu import Menu
from drillroof.tui.widgets.panel import Panel, Split, TextPanel, side_key
from drillroof.views.layout import columns
from drillroof.views.question import finished
from drillroof.views.sitting import (
    pace,
    question_rows,
    save_debrief,
    score,
    score_bar,
    what_next,
)

_BAR_CELLS = 24


class ReportPage(Page):
    """The score, the questions and what to do next, with a question's working at the side."""

    ABOUT = (
        "Each question has a sign for each step: ✓ is right, ✗ is wrong and – is skipped. "
        "≈ follows soundly from an earlier wrong answer, and ◆ is self-marked."
    )
    DEFAULT_CSS = "ReportPage { & Menu { max-height: 22vh; } }"
    BINDINGS = [
        key("enter", "app.pop_screen", "Done", "Close this", priority=True),
        key("p", "practise", "Practise", "Practise the drills named here"),
        key("s", "save", "Save", "Save this as Markdown, in your data folder"),
        key("space", "read_on", "Read on", "Page through every question's working", priority=True),
        key("pagedown", "read_on", priority=True),
        side_key("Working"),
    ]

    def __init__(self, report: Report) -> None:
        super().__init__(f"{report.title} · {'Debrief' if report.is_debrief else 'Summary'}")
        self._report = report
        self._menu, self._working = Menu(columns(question_rows(report))), TextPanel("Working")
        timing = TextPanel("Your time, against an interview's pace", pace(report))
        self._split = Split(
            [
                TextPanel("Score", [*score(report), *score_bar(report, _BAR_CELLS)], fit=True),
                Panel("Questions", self._menu, fit=True),
                TextPanel("What next", what_next(report)),
                timing.add_class("if-tall"),
            ],
            [self._working],
        )

    def body(self) -> ComposeResult:
        yield self._split

    def on_option_list_option_highlighted(self, event: Menu.OptionHighlighted) -> None:
        at, questions = event.option_index, self._report.questions
        working = finished(questions[at])
        self._working.show(working, f"Working, {at + 1} of {len(questions)}")

    def on_option_list_option_selected(self) -> None:
        self._split.show_side()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "practise" or bool(self._report.practise_next)

    def action_read_on(self) -> None:
        scroller = self._working.scroller
        if not self._split.side_in_view:
            self._split.show_side()
        elif scroller.is_vertical_scroll_end:
            self._menu.action_cursor_down()
        else:
            scroller.scroll_page_down()

    def action_practise(self) -> None:
        self.app.pop_screen()
        self.drillroof.practise(self.study.chosen(self._report.practise_next))

    def action_save(self) -> None:
        with self.warning_of_errors():
            path = save_debrief(self._report)
            self.notify(printable(f"Saved as {path}"), timeout=15, markup=False)

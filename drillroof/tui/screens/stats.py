"""Accuracy and speed over time, readiness, the weakest drills and the commonest slips."""

from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import Horizontal

from drillroof.study.readiness import readiness
from drillroof.tui.screens.page import Page
from drillroof.tui.widgets.chart_view import ChartView
from drillroof.tui.widgets.keys import key
from drillroof.tui.widgets.panel import Panel, Split, TextPanel, side_key
from drillroof.views.document import GAP, Paragraph, Table, prose
from drillroof.views.statistics import (
    RESTS_ON,
    commonest_slips,
    last_mock,
    readiness_rows,
    weakest_drills,
)

_READINESS_CELLS = 56


class StatsPage(Page):
    """The user's statistics."""

    ABOUT = (
        "Accuracy counts the steps that drillroof marked. Self-marked answers are counted apart, "
        f"and a lesson's are left out.\n\n{RESTS_ON}"
    )
    DEFAULT_CSS = """
    StatsPage {
        & #trends { height: 38%; min-height: 9; }
        & #trends > Panel { width: 1fr; }
    }
    """
    BINDINGS = [
        key("w", "weakest", "Practise the weakest", "Practise the weakest drills"),
        key("m", "app.open('misses')", "Misses", "Reopen a past miss with its numbers"),
        side_key("Readiness"),
    ]

    def __init__(self) -> None:
        super().__init__("Statistics")
        self._totals = TextPanel("So far", fit=True)
        self._accuracy, self._speed = ChartView(), ChartView()
        self._weak_spots, self._decks = TextPanel("Weak spots"), TextPanel("Readiness")

    def body(self) -> ComposeResult:
        yield self._totals
        with Horizontal(id="trends"):
            yield Panel("Steps right, by day", self._accuracy)
            yield Panel("Time a step, by day", self._speed)
        yield Split([self._weak_spots], [self._decks])

    def on_screen_resume(self) -> None:
        statistics = self.study.statistics()
        self._totals.show([Paragraph(statistics.headline)])
        self._accuracy.show(replace(statistics.accuracy_trend, title=""))
        self._speed.show(replace(statistics.speed_trend, title=""))
        weak_spots = [*weakest_drills(statistics), *commonest_slips(statistics)]
        nothing = "The drills that you miss, and the slips that you make, will be listed here."
        self._weak_spots.show(weak_spots or prose(nothing, "muted"))
        progress = self.study.progress()
        topics = Table(readiness_rows(readiness(progress), _READINESS_CELLS), headed=False)
        self._decks.show([topics, GAP, last_mock(progress), *prose(RESTS_ON, "muted")])

    def action_weakest(self) -> None:
        weakest = self.study.statistics().weakest
        if entries := [drill.entry for drill in weakest if drill.entry]:
            self.drillroof.practise(self.study.chosen(entries))
        else:
            self.notify("No drill has been missed yet.")

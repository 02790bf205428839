"""One ladder: a bar for each rung, the chart, and what the rung in focus changes."""

from dataclasses import replace
from functools import partial

from textual.app import ComposeResult

from drillroof.bench.counting import inspect_manifest
from drillroof.bench.workbench import Lab, recorded_run, run_lab
from drillroof.chart.roofline import Roofline, placed_roofline
from drillroof.kernels.ladder import Ladder, Rung
from drillroof.tui.screens.inspect import InspectPage
from drillroof.tui.screens.job import JobPage
from drillroof.tui.screens.reader import ChartPage, Reader
from drillroof.tui.widgets.chart_view import ChartView
from drillroof.tui.widgets.keys import key
from drillroof.tui.widgets.menu import Menu
from drillroof.tui.widgets.panel import Panel, Split, TextPanel, side_key
from drillroof.tui.widgets.prose import Prose
from drillroof.views import ladder as views
from drillroof.views.document import GAP, prose
from drillroof.views.kernel import BY_REQUESTS
from drillroof.waves.cards import flagship, named_card

# With more, a short screen has no room for the chart.
_FEW_RUNGS = 3


class LadderPage(JobPage):
    """A ladder's rungs, to read, run and inspect. It opens with their recorded times."""

    ABOUT = (
        "A rung's bar is its share of its roof. Until you run the ladder, the times are those "
        "recorded on a real GPU. A run checks each rung against a reference, then times it on "
        "your device. Counts come from running it lane by lane, at a small size."
    )
    DEFAULT_CSS = """
    LadderPage {
        &.-wide Split > .main { width: 82; }
        &.-wide Split > .side { width: 1fr; max-width: 100%; }
        & #about { height: 1fr; min-height: 6; }
        & #chart { height: 2fr; }
        & #chart.-fit { height: auto; }
    }
    """
    BINDINGS = [
        key("r", "run", "Run", "Check, time and place every rung on your device"),
        key("i", "inspect", "Inspect", "See what each lane of this rung does"),
        key("s", "source", "Source", "Read this rung's code", spare=True),
        key("d", "diff", "Diff", "See what this rung changes", spare=True),
        key("e", "explain", "Explain", "Read every rung's times and counts"),
        key("g", "chart", "Chart", "See the chart on the whole screen"),
        side_key("Diff"),
    ]

    def __init__(self, ladder: Ladder) -> None:
        super().__init__(f"Labs · {ladder.title}")
        self._ladder, self._lab = ladder, Lab(None, recorded_run(ladder))
        self._menu, self._chart = Menu(), ChartView()
        self._rungs = Panel("Rungs", self._menu.heading, self._menu, self.job, fit=True)
        self._about, self._diff = TextPanel("", takes_focus=False, id="about"), TextPanel("")
        self._counts = Prose()
        self._below = Panel("", self._chart, self._counts, id="chart")
        self._below.set_class(len(ladder.rungs) > _FEW_RUNGS, "if-tall")

    def body(self) -> ComposeResult:
        yield Split([self._rungs, self._about, self._below], [self._diff])

    def on_mount(self) -> None:
        self._show(self._lab)

    @property
    def _rung(self) -> Rung:
        return self._ladder.rungs[self._menu.highlighted or 0]

    def _roofline(self) -> Roofline | None:
        if not (run := self._lab.own or self._lab.recorded):
            return None
        chart = placed_roofline(run.roof, run.kernels)
        placed = [kernel.name for kernel in run.kernels if kernel.placement]
        name = self._rung.name
        return chart and replace(chart, selected=placed.index(name) if name in placed else None)

    def _show(self, lab: Lab) -> None:
        self._lab = lab
        self._menu.show_table(views.rung_bars(self._ladder, lab))
        self._rungs.retitle("Rungs", views.whose_times(lab))
        counted, chart = lab.recorded or lab.own, self._roofline()
        self._counts.show(views.counts_report(counted.kernels) if counted and not chart else ())
        moved = chart and chart.by_requests
        self._below.retitle("Roofline" if chart else "Counts", BY_REQUESTS if moved else "")
        self._below.set_class(not chart, "-fit")
        self.on_option_list_option_highlighted()

    def on_option_list_option_highlighted(self) -> None:
        rung = self._rung
        self._about.show(views.rung_in_focus(rung, self._lab.recorded or self._lab.own), rung.title)
        if rung.against and rung.diff:
            self._diff.show(views.rung_diff(rung), f"Diff from {rung.against.short_name}")
        else:
            self._diff.show(views.rung_source(rung), rung.manifest.source_path.name)
        self._chart.show(self._roofline())
        self.refresh_bindings()

    def on_option_list_option_selected(self) -> None:
        self.action_source()

    def action_source(self) -> None:
        self.app.push_screen(Reader(self._rung.title, views.rung_source(self._rung)))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {
            "run": not self.job.busy,
            "inspect": not self.job.busy,
            "diff": bool(self._rung.diff),
            "chart": bool(self._roofline()),
        }.get(action, True)

    def action_run(self) -> None:
        def done(lab: Lab) -> None:
            self._show(lab)
            if lab.no_device:
                stays = prose("The times on screen are those recorded on a real GPU.")
                self.app.push_screen(
                    Reader("Nothing was run", [*prose(lab.no_device), GAP, *stays])
                )

        def failed(reason: str) -> None:
            self.app.push_screen(Reader("Nothing was run", prose(reason)))

        self.job.start(partial(run_lab, self._ladder, device=self.drillroof.device), done, failed)

    def action_inspect(self) -> None:
        """By the rules and at the size of the counts on screen, so that the two agree."""
        run = self._lab.recorded or self._lab.own
        summary = run and run.kernels[self._menu.highlighted or 0].counted
        card = named_card(summary.gpu if summary else None) or flagship(self.study.settings.vendor)
        work = partial(inspect_manifest, self._rung.name, card, summary.sizes if summary else {})
        self.job.start(work, lambda kernel: self.app.push_screen(InspectPage(kernel)))

    def action_diff(self) -> None:
        rung = self._rung
        self.app.push_screen(Reader(f"What “{rung.title}” changes", views.rung_diff(rung)))

    def action_explain(self) -> None:
        self.app.push_screen(Reader(self._ladder.title, views.lab_report(self._ladder, self._lab)))

    def action_chart(self) -> None:
        if chart := self._roofline():
            self.app.push_screen(
                ChartPage(BY_REQUESTS if chart.by_requests else self._ladder.title, chart)
            )

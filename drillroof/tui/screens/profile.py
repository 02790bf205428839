"""A profile's ranked kernels beside its roofline, and the screen that asks for one's path."""

import threading
from pathlib import Path

from textual.app import ComposeResult

from drillroof.bench.child import CancelledError, JobProgress, OnProgress
from drillroof.chart.roofline import Roofline
from drillroof.decks.load.library import load_library
from drillroof.errors import DrillroofError
from drillroof.profiles.drills import save_drills
from drillroof.profiles.findings import findings
from drillroof.profiles.profile import Profile, read_profile
from drillroof.roofs.lookup import find_roof
from drillroof.tui.screens.job import JobPage
from drillroof.tui.screens.page import Dialog, Page
from drillroof.tui.screens.reader import ChartPage, Reader
from drillroof.tui.widgets.chart_view import ChartView
from drillroof.tui.widgets.keys import key
from drillroof.tui.widgets.line import Line
from drillroof.tui.widgets.menu import Menu
from drillroof.tui.widgets.panel import Panel, Split, TextPanel, side_key
from drillroof.tui.widgets.prose import Prose
from drillroof.views import profile as view
from drillroof.views.document import (
    GAP,
    Code,
    Heading,
    Paragraph,
    Part,
    bullets,
    prose,
)

_MOST_ROWS = 1000
_TABLE_COLUMNS = 82  # Beside the chart, in a wide terminal.
_FRAME_COLUMNS = 9  # The panel, the pointer and the scroll bar.
_RECORDING = """\
with torch.profiler.profile(record_shapes=True) as prof:
    model(inputs)
prof.export_chrome_trace("trace.json.gz")"""


class ProfilePage(Page):
    """The leading findings, then a table, with a chart and a working that follow its cursor."""

    ABOUT = (
        "Kernels are ranked by the time that they lose: their time, less the least that their "
        "roof allows. Each point has its row's number and its share of the time. A kernel with no "
        "FLOPs, or no counts, has no point."
    )
    DEFAULT_CSS = f"""
    ProfilePage {{
        & #findings {{ max-height: 40%; }}
        & #rows > Menu {{ height: 1fr; }}
        & #chart {{ height: 3fr; }}
        & #working {{ height: 2fr; }}
        &.-wide Split > .main {{ width: {_TABLE_COLUMNS}; }}
        &.-narrow Split.-stacks > .side {{ height: 65%; }}
        &.-narrow Split.-open #findings {{ display: none; }}
    }}
    """
    BINDINGS = [
        key("f", "findings", "Findings", "Read every finding, and what is missing"),
        key("g", "chart", "Chart", "See the chart on the whole screen"),
        key("d", "drill", "Drill", "Answer questions about the top kernels"),
        side_key("Roofline"),
    ]

    def __init__(self, profile: Profile) -> None:
        super().__init__(view.title(profile))
        self._profile, self._findings = profile, [each.text for each in findings(profile)]
        self._menu, self._chart = Menu(), ChartView()
        self._lead = TextPanel("Findings", fit=True, id="findings")
        self._chart_panel = Panel("Roofline", self._chart, id="chart")
        self._working = TextPanel("", takes_focus=False, id="working")

    def body(self) -> ComposeResult:
        profile, menu = self._profile, self._menu
        is_ranked = profile.rows[0].lost_s is not None
        title = "Kernels, by time lost" if is_ranked else "Kernels, by time"
        rows = Panel(title, menu.heading, menu, note=view.totals(profile), id="rows")
        yield Split([self._lead, rows], [self._chart_panel, self._working], stacks=True)

    def on_mount(self) -> None:
        self.on_resize()

    def on_resize(self) -> None:
        profile = self._profile
        self.title_bar.show(view.title(profile), profile.roof.label if profile.roof else "no roof")
        said = [*(() if profile.roof else profile.notes[:1]), *self._findings] or profile.notes
        self._lead.show(bullets(said[: 3 if self.is_tall else 1]))
        self._lead.display = bool(said)
        room = _TABLE_COLUMNS if self.is_wide else self.app.size.width
        table = view.table(profile, profile.rows[:_MOST_ROWS], room - _FRAME_COLUMNS)
        self._menu.show_table(table.rows, table.right)
        self.on_option_list_option_highlighted()

    def _roofline(self) -> Roofline | None:
        at = self._menu.highlighted or 0
        top = view.USUAL_ROWS // (1 if self.is_tall else 2)
        return view.roofline(self._profile, sorted({*range(top), at}), at)

    def on_option_list_option_highlighted(self) -> None:
        at, chart = self._menu.highlighted or 0, self._roofline()
        self._chart.show(chart)
        self._working.show(view.row_working(self._profile, self._profile.rows[at]), f"Row {at + 1}")
        self._chart_panel.display = chart is not None
        self._working.display = not chart or (self.is_wide and self.is_tall)
        self.refresh_bindings()

    def on_option_list_option_selected(self, event: Menu.OptionSelected) -> None:
        working = view.row_working(self._profile, self._profile.rows[event.option_index])
        self.app.push_screen(Reader(f"Row {event.option_index + 1}", working))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "chart" or bool(self._roofline())

    def action_findings(self) -> None:
        said = [*view.summary(self._profile), *view.notes(self._profile)]
        self.app.push_screen(Reader("Findings", said))

    def action_chart(self) -> None:
        if chart := self._roofline():
            self.app.push_screen(ChartPage(view.title(self._profile), chart))

    def action_drill(self) -> None:
        try:
            deck = save_drills(self._profile)
        except DrillroofError as error:
            self.app.push_screen(Reader("Nothing to ask", prose(str(error))))
        else:
            self.study.library = load_library()
            self.drillroof.practise(self.study.chosen(deck.entries))


class OpenProfilePage(Dialog, JobPage):
    """Asks for a profile's path, and for a card if the profile names none."""

    ABOUT = (
        "Give the path of a PyTorch trace, a rocprof-compute folder, or a CSV file of rocprofv3 "
        "or Nsight Compute. Reading one needs no GPU and no PyTorch."
    )
    DEFAULT_CSS = "OpenProfilePage > Panel { max-width: 80; }"
    BINDINGS = [key("tab,down,up", "app.focus_next", "Other field", "Go to the other field")]

    def __init__(self) -> None:
        super().__init__("Open a profile")
        self._path = Line(placeholder="trace.json.gz")
        self._gpu = Line(placeholder="the one that the profile names")
        self._error = Prose()

    def body(self) -> ComposeResult:
        how = "To record a PyTorch model, on AMD or NVIDIA, warm it up and then run:"
        intro: list[Part] = [
            Paragraph(self.ABOUT),
            GAP,
            Paragraph(how),
            GAP,
            Code(_RECORDING, "python"),
        ]
        yield Panel(
            "A profile of your own",
            Prose([*intro, GAP, Heading("Path")]),
            self._path,
            Prose([GAP, Heading("GPU")]),
            self._gpu,
            self.job,
            self._error,
        )

    def on_input_submitted(self) -> None:
        typed, gpu = self._path.value.strip().strip("'\""), self._gpu.value.strip()

        def read(*, on_progress: OnProgress, cancel: threading.Event) -> Profile:
            def on_read(share: float) -> None:
                if cancel.is_set():
                    raise CancelledError
                on_progress(JobProgress("Reading", share))

            path = Path(typed).expanduser() if typed.startswith("~/") else Path(typed)
            return read_profile(path, find_roof(gpu) if gpu else None, on_read)

        def done(profile: Profile) -> None:
            self.app.push_screen(ProfilePage(profile))

        if typed and not self.job.busy:
            self._error.show(())
            self.job.start(read, done, lambda why: self._error.show(prose(why, "bad")))

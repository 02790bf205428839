"""A roof and its kernels: measure it, explore it, compare it, pin it."""

from dataclasses import replace
from functools import partial

from textual.app import ComposeResult

from drillroof.bench.devices import Survey, survey
from drillroof.bench.measure import measure
from drillroof.chart.roofline import Roofline, chart_roof, measured_roofline
from drillroof.chart.working_set import working_set_of
from drillroof.roofs.lookup import KnownRoof, known_roofs
from drillroof.roofs.measurement import Measurement
from drillroof.roofs.store import pin, pinned
from drillroof.tui.screens.job import JobPage
from drillroof.tui.screens.picker import Picker
from drillroof.tui.screens.reader import Reader
from drillroof.tui.widgets.chart_view import ChartView
from drillroof.tui.widgets.keys import key
from drillroof.tui.widgets.panel import Panel, Split, TextPanel, side_key
from drillroof.tui.widgets.prose import Prose
from drillroof.views.document import GAP, Paragraph, Span, prose
from drillroof.views.kernel import kernel_in_brief, kernel_shares
from drillroof.views.layout import columns
from drillroof.views.measurement import (
    ceiling_bars,
    datasheet_report,
    measurement_report,
    roof_lines,
)
from drillroof.waves.cards import flagship

_GUIDE = (
    Paragraph([Span("The slope", "memory"), " is the memory's limit. Under it, cut bytes."]),
    GAP,
    Paragraph([Span("The flat", "compute"), " is the arithmetic's. Under it, cut FLOPs."]),
    GAP,
    Paragraph(
        [Span("Neither", "strong"), " binds below half of the roof. Find what it waits for."]
    ),
    GAP,
    Paragraph("Across is FLOPs for each byte moved, and up is FLOPs a second."),
)
_CACHES_GUIDE = (
    "Across is how much data a kernel reads, over and over, and up is how fast it gets it.\n\n"
    "Each flat stretch is one level of memory. The curve falls where the data outgrows a cache."
)


class RooflinePage(JobPage):
    """A roofline to explore: the user's own, or a datasheet until there is one."""

    ABOUT = (
        "No kernel can stand above the roof. Left of the ridge the memory's slope is the limit; "
        "right of it, the flat peak. A roof binds in the tinted band, at half of it or more. A "
        "point on the ground below is bound by neither. The small dots are one probe at rising "
        "intensities.\n\n"
        "Drills draw a datasheet for each question until you pin a roof."
    )
    BINDINGS = [
        key("m", "measure", "Measure", "Measure your device; it takes some seconds"),
        key("d", "device", "Device", "Choose the device that measures and runs labs"),
        key("g", "roof", "GPU", "Show another measurement or a datasheet"),
        key("o", "overlay", "Overlay", "Lay a second roof over this one, or take it off"),
        key("a", "all", "All", "Show every ceiling and memory level, or only one pair"),
        key("c", "ceiling", "Ceiling", "Put the next precision in focus"),
        key("l", "level", "Level", "Put the next memory level in focus"),
        key("left", "point(-1)", "Point", "Step through the kernels"),
        key("right", "point(1)"),
        key("w", "working_set", "Caches", "Plot bandwidth against working set, or go back"),
        key("f", "figures", "Figures", "List every figure, beside the datasheet's"),
        key("p", "pin", "Pin", "Have drills use this roof, or stop them"),
        side_key("Details"),
    ]
    DEFAULT_CSS = "RooflinePage.-wide { & .side { width: 48; } }"

    def __init__(self) -> None:
        super().__init__("Roofline", findings_shown=4)
        self._chart, self._caption = ChartView(), Prose()
        self._panel = Panel("", self._chart, self._caption, self.job)
        self._bars, self._kernels = TextPanel("Ceilings", fit=True), TextPanel("Kernels", fit=True)
        self._guide = TextPanel("How to read it", takes_focus=False).add_class("if-tall")
        self._shows_all = False
        roofs = known_roofs()
        measured = (each for each in roofs if each.measurement)
        card = flagship(self.study.settings.vendor).name
        usual = next(measured, None) or next(each for each in roofs if each.spec == card)
        self._overlay: KnownRoof | None = None
        self._choose(next((each for each in roofs if each.spec == pinned()), usual))

    def body(self) -> ComposeResult:
        yield Split([self._panel], [self._bars, self._kernels, self._guide])

    def on_screen_resume(self) -> None:
        self._redraw()

    def _choose(self, shown: KnownRoof) -> None:
        self._shown = shown
        self._ceilings = sorted(shown.roof.compute_flops_per_s, key=lambda name: name != "fp32")
        self._levels = sorted(shown.roof.memory_bytes_per_s, key=lambda name: name != "dram")
        self._placed = (
            [k for k in shown.measurement.kernels if k.placement] if shown.measurement else []
        )
        self._selected: int | None = None
        self._shows_caches = False

    def _roofline(self) -> Roofline:
        roof, measurement = self._shown.roof, self._shown.measurement
        ceiling, level = self._ceilings[0], self._levels[0]
        chart = (
            measured_roofline(measurement, ceiling=ceiling, level=level)
            if measurement
            else Roofline(roofs=(chart_roof(roof, ceiling=ceiling, level=level),))
        )
        if other := self._overlay and self._overlay.roof:
            ours = chart.roofs[0].in_focus()
            theirs = chart_roof(
                other,
                ceiling=ceiling if ceiling in other.compute_flops_per_s else None,
                level=level if level in other.memory_bytes_per_s else None,
            )
            chart = replace(chart, roofs=(ours, theirs.in_focus()))
        elif not self._shows_all:
            chart = replace(chart, roofs=(chart.roofs[0].in_focus(),))
        return replace(chart, selected=self._selected)

    def _redraw(self) -> None:
        roof, measurement = self._shown.roof, self._shown.measurement
        in_use = "pinned: drills use it" if self._shown.spec == pinned() else ""
        self.title_bar.show("Roofline", in_use)
        self._panel.retitle("Caches" if self._shows_caches else "The roof")
        self._bars.show(ceiling_bars(roof, self._ceilings[0], self._levels[0]))
        self._kernels.show(kernel_shares(self._placed, self._selected))
        self._kernels.display = bool(self._placed)
        caches = working_set_of(measurement) if measurement and self._shows_caches else None
        self._guide.show(prose(_CACHES_GUIDE) if caches else _GUIDE)
        self._chart.show(caches or self._roofline())
        if self._selected is not None and not caches:
            self._caption.show([kernel_in_brief(self._placed[self._selected], roof)])
        elif measurement:
            self._caption.show(prose(" ".join(measurement.warnings[:1]), "warn"))
        else:
            self._caption.show(
                prose("These are paper figures. Press `m` to measure your own device.", "muted")
            )
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self.job.busy:
            return action == "back"
        measurement = self._shown.measurement
        return {
            "all": not self._overlay,
            "ceiling": len(self._ceilings) > 1,
            "level": len(self._levels) > 1,
            "point": bool(self._placed),
            "working_set": bool(measurement and measurement.working_set),
        }.get(action, True)

    def action_measure(self) -> None:
        def done(measurement: Measurement) -> None:
            self._choose(KnownRoof.measured(measurement))
            self._redraw()

        self._caption.show(())
        self.job.start(partial(measure, self.drillroof.device), done, self._failed)

    def action_device(self) -> None:
        def offer(found: Survey) -> None:
            def use(at: int) -> None:
                self.drillroof.device = str(working[at].index)
                self.notify(f"Kernels will run on device {working[at].index}.")

            working = [each for each in found.devices if each.index not in found.faults]
            self.warn([*found.faults.values(), *(f"{f.problem} {f.fix}" for f in found.findings)])
            if working:
                rows = [(str(each.index), each.name, each.kind.upper()) for each in working]
                self.app.push_screen(Picker("Which device?", columns(rows), use))

        self.job.start(lambda on_progress, cancel: survey(cancel), offer, self._failed)

    def _failed(self, reason: str) -> None:
        self.app.push_screen(Reader("Nothing was measured", prose(reason)))

    def action_roof(self) -> None:
        roofs = known_roofs()
        labels = roof_lines([each.roof for each in roofs])
        self.app.push_screen(Picker("Show which roof?", labels, lambda at: self._choose(roofs[at])))

    def action_overlay(self) -> None:
        def lay(at: int) -> None:
            self._overlay, self._shows_caches = roofs[at], False

        roofs = [each for each in known_roofs() if each.spec != self._shown.spec]
        if self._overlay:
            self._overlay = None
            self._redraw()
        else:
            self.app.push_screen(
                Picker("Overlay which roof?", roof_lines([r.roof for r in roofs]), lay)
            )

    def _show_roof(self) -> None:
        self._shows_caches = False
        self._redraw()

    def action_all(self) -> None:
        self._shows_all = not self._shows_all
        self._show_roof()

    def action_ceiling(self) -> None:
        self._ceilings.append(self._ceilings.pop(0))
        self._show_roof()

    def action_level(self) -> None:
        self._levels.append(self._levels.pop(0))
        self._show_roof()

    def action_point(self, step: int) -> None:
        stops = [None, *range(len(self._placed))]
        self._selected = stops[(stops.index(self._selected) + step) % len(stops)]
        self._show_roof()

    def action_working_set(self) -> None:
        self._shows_caches = not self._shows_caches
        self._redraw()

    def action_figures(self) -> None:
        roof, measurement = self._shown.roof, self._shown.measurement
        document = datasheet_report(roof)
        if measurement:
            warnings = prose("\n".join(measurement.warnings), "warn")
            document = [*measurement_report(measurement), GAP, *warnings]
        self.app.push_screen(Reader(roof.label, document))

    def action_pin(self) -> None:
        with self.warning_of_errors():
            pin(None if pinned() == self._shown.spec else self._shown.spec)
        self._redraw()

    def action_back(self) -> None:
        super().action_back()
        self._redraw()

"""A kernel's source with its counts and a line's picture, and the screen that picks one."""

from functools import partial

from textual.app import ComposeResult

from drillroof.bench.counting import inspect_manifest
from drillroof.bench.inspecting import InspectedKernel
from drillroof.kernels.ladder import list_ladders
from drillroof.text import counted
from drillroof.tui.screens.job import JobPage, Task
from drillroof.tui.widgets.keys import key
from drillroof.tui.widgets.menu import Menu
from drillroof.tui.widgets.panel import Panel, Split, TextPanel, side_key
from drillroof.tui.widgets.syntax import highlighted
from drillroof.views import inspection
from drillroof.views.document import GAP, Code, Span, prose
from drillroof.views.ladder import rung_source
from drillroof.views.layout import columns
from drillroof.waves.cards import flagship, named_card
from drillroof.waves.results import Inspection
from drillroof.waves.verdict import verdict_on

_OWN = "drillroof inspect my.hip --grid 256 --block 256 --arg n=65536"
_POLL_S = 0.4
_LINES_AROUND = 3
_POINTER_CELLS = 3
_SHORT_PICTURE_ROWS, _TALL_PICTURE_ROWS = 4, 8


class ChooseKernelPage(JobPage):
    """The shipped kernels, to inspect one, and how to inspect one's own."""

    ABOUT = (
        "Inspecting runs a kernel lane by lane, with no GPU. It counts what each line costs, and "
        "finds races and stray accesses. The card is your pinned roof's, or else your vendor's."
    )
    DEFAULT_CSS = """
    ChooseKernelPage { & Menu { height: 1fr; } &.-wide Split > .main { width: 58; } }
    """
    BINDINGS = [side_key("Source")]

    def __init__(self) -> None:
        super().__init__("Inspect a kernel")
        self._ladders = list_ladders()
        self._rungs = [rung for ladder in self._ladders for rung in ladder.rungs]
        self._source = TextPanel("")

    def body(self) -> ComposeResult:
        rows = [
            (Span("" if at else ladder.title, "muted"), rung.title)
            for ladder in self._ladders
            for at, rung in enumerate(ladder.rungs)
        ]
        yield Split([Panel("Shipped kernels", Menu(columns(rows)), self.job)], [self._source])
        yield TextPanel("Your own HIP, CUDA or OpenCL", [Code(_OWN)], fit=True)

    def on_option_list_option_highlighted(self, event: Menu.OptionHighlighted) -> None:
        rung = self._rungs[event.option_index]
        self._source.show(rung_source(rung), rung.title)

    def on_option_list_option_selected(self, event: Menu.OptionSelected) -> None:
        card = named_card(None) or flagship(self.study.settings.vendor)
        run = partial(inspect_manifest, self._rungs[event.option_index].name, card, {})
        self.job.start(run, lambda kernel: self.app.push_screen(InspectPage(kernel)))


class InspectPage(JobPage):
    """What the engine found in one kernel. With a way to `rerun` it, each save does so."""

    ABOUT = (
        "The kernel was run lane by lane, by the card's rules. Beside each line is the share of "
        "the bytes it moves that it uses, or the passes that one request takes at the banks of "
        "shared memory. The picture is of the line's most wasteful wave. If the file is your own, "
        "it runs again each time that you save it."
    )
    DEFAULT_CSS = """
    InspectPage {
        & Job { padding: 0 2; }
        & #verdict { max-height: 35%; }
        & #source > Menu { height: 1fr; }
        & Split { height: 9; }
        &.-narrow Split.-open { height: 14; }
        &.-tall #source { height: auto; & > Menu { height: auto; max-height: 35vh; } }
        &.-tall Split { height: 1fr; }
        &.-wide Split > .side { width: 56; }
    }
    """
    BINDINGS = [
        key("n,enter", "next", "Next", "Go to the next line of note", priority=True),
        key("w", "worst", "Worst", "Go to the worst line"),
        key("space", "more", "More", "Scroll the pictures of this line"),
        side_key("Totals"),
    ]

    def __init__(
        self,
        kernel: InspectedKernel,
        rerun: Task[InspectedKernel] | None = None,
        alone: bool = False,
    ) -> None:
        """If it is `alone`, leaving it leaves the app."""
        super().__init__("Inspect")
        self.kernel, self._rerun, self._alone = kernel, rerun, alone
        self._saved_at = self._modified_at()
        self._numbers: list[int] = []
        self._menu = Menu()
        self._verdict = TextPanel("", fit=True, id="verdict")
        self._source = Panel("", self._menu, id="source")
        self._line = TextPanel("", takes_focus=False)
        self._totals = TextPanel("Totals")

    def body(self) -> ComposeResult:
        yield from (self.job, self._verdict, self._source, Split([self._line], [self._totals]))

    def on_mount(self) -> None:
        self._show(None)
        if self._rerun:
            self.set_interval(_POLL_S, self._look_for_a_save)

    def on_resize(self) -> None:
        self.call_after_refresh(self._list)

    def _show(self, before: Inspection | None) -> None:
        kernel, found = self.kernel, self.kernel.found
        busy = inspection.lines_of_note(kernel) or [1]
        last = min(busy[-1] + _LINES_AROUND, kernel.text.rstrip().count("\n") + 1)
        self._numbers = list(range(max(busy[0] - _LINES_AROUND, 1), max(last, busy[-1]) + 1))
        self.title_bar.show(f"Inspect {found.kernel}", f"{kernel.card.name}, {kernel.launch}")
        is_sound = verdict_on(found).trouble == "none" and not kernel.failure
        title = counted(len(found.faults), "fault") if found.faults else "What is wrong"
        self._verdict.show(inspection.verdict(kernel), "Verdict" if is_sound else title)
        self._source.retitle(kernel.path.name, inspection.headline(found, before))
        self._totals.show(inspection.totals(kernel, before))
        self._list()
        self.action_worst()

    def _list(self) -> None:
        width = (self._menu.size.width or self.size.width) - _POINTER_CELLS
        self._menu.show(
            inspection.listing(
                self.kernel, self._numbers, width, partial(highlighted, language="cuda")
            )
        )
        self.call_after_refresh(self._centre)
        self._show_line()

    def _show_line(self) -> None:
        number = self._numbers[self._menu.highlighted or 0]
        rows = _TALL_PICTURE_ROWS if self.is_tall else _SHORT_PICTURE_ROWS
        parts = list(inspection.line_in_focus(self.kernel.found, number, rows))
        whole = Code(self.kernel.text.split("\n")[number - 1].strip(), "cpp")
        # A narrow listing may have cut the line short.
        self._line.show(parts if self.is_wide else [*parts, GAP, whole], f"Line {number}")

    def on_option_list_option_highlighted(self) -> None:
        self._show_line()

    def _go_to(self, number: int) -> None:
        self._menu.highlighted = max(number - self._numbers[0], 0)
        self.call_after_refresh(self._centre)

    def _centre(self) -> None:
        self._menu.scroll_to(y=(self._menu.highlighted or 0) - self._menu.size.height // 2)

    def action_worst(self) -> None:
        self._go_to(verdict_on(self.kernel.found).line)

    def action_next(self) -> None:
        found, here = self.kernel.found, self._numbers[self._menu.highlighted or 0]
        lines = sorted({*(s.line for s in found.sites), *(fault.line for fault in found.faults)})
        self._go_to(next((line for line in lines if line > here), min(lines, default=here)))

    def action_more(self) -> None:
        self._line.scroller.read_on()

    def leave(self) -> None:
        if self._alone:
            self.app.exit()
        else:
            super().leave()

    def _modified_at(self) -> int | None:
        try:
            return self.kernel.path.stat().st_mtime_ns
        except OSError:  # an editor may remove the file as it saves
            return None

    def _look_for_a_save(self) -> None:
        if self._rerun and (now := self._modified_at()) not in (None, self._saved_at):
            self._saved_at = now
            self.job.start(self._rerun, self._ran, self._failed)

    def _ran(self, kernel: InspectedKernel) -> None:
        before, self.kernel = self.kernel.found, kernel
        self._show(before)

    def _failed(self, message: str) -> None:
        self._verdict.show(prose(message, "bad"), "The saved file does not run")

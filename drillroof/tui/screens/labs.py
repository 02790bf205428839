"""The list of ladders."""

from textual.app import ComposeResult

from drillroof.kernels.ladder import list_ladders
from drillroof.text import counted
from drillroof.tui.screens.page import Page
from drillroof.tui.widgets.menu import Menu
from drillroof.tui.widgets.panel import Panel, Split, TextPanel, side_key
from drillroof.views.document import GAP, Heading, Paragraph, Part, Span, prose
from drillroof.views.ladder import rung_code, rung_comment
from drillroof.views.layout import columns


class LabsPage(Page):
    """The ladders to pick from."""

    ABOUT = (
        "A ladder is one problem solved several times, each rung changing one thing. To predict "
        "each result before you see it, practise the labs deck."
    )
    DEFAULT_CSS = "LabsPage Menu { max-height: 45vh; }"
    BINDINGS = [side_key("Rungs")]

    def __init__(self) -> None:
        super().__init__("Labs")
        self._ladders = list_ladders()
        self._lesson, self._rungs = (
            TextPanel("What it shows", takes_focus=False),
            TextPanel("Rungs"),
        )

    def body(self) -> ComposeResult:
        rows = [
            (each.title, Span(" → ".join(rung.short_name for rung in each.rungs), "muted"))
            for each in self._ladders
        ]
        ladders = Panel("Ladders", Menu(columns(rows)), fit=True)
        yield Split([ladders, self._lesson], [self._rungs])

    def on_option_list_option_highlighted(self, event: Menu.OptionHighlighted) -> None:
        ladder = self._ladders[event.option_index]
        start: list[Part] = [Heading("Where it starts", ruled=True), rung_code(ladder.rungs[0])]
        self._lesson.show([*prose(ladder.lesson), *start])
        rungs: list[Part] = []
        for number, rung in enumerate(ladder.rungs, 1):
            name = Paragraph(Span(rung.title, "strong"), Span(f"{number} ", "accent"))
            rungs += [name, *rung_comment(rung, indent=2), GAP]
        self._rungs.show(rungs, counted(len(ladder.rungs), "rung"))

    def on_option_list_option_selected(self, event: Menu.OptionSelected) -> None:
        self.drillroof.open_ladder(self._ladders[event.option_index])

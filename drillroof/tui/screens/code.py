"""The list of coding exercises, and a finished one beside its model solution."""

from functools import partial

from textual.app import ComposeResult
from textual.containers import Container

from drillroof.bench.exercising import place_exercise
from drillroof.decks.attempt import Outcome
from drillroof.decks.fields import reflow
from drillroof.decks.load.validate import static_faults
from drillroof.roofs.lookup import pinned_roof
from drillroof.roofs.placement import Placement
from drillroof.tui.screens.job import JobPage
from drillroof.tui.screens.page import Page
from drillroof.tui.screens.reader import Reader
from drillroof.tui.widgets.keys import key
from drillroof.tui.widgets.menu import Menu
from drillroof.tui.widgets.panel import Panel, Split, TextPanel, side_key
from drillroof.views.document import GAP, Code, Span, prose
from drillroof.views.exercise import exercise_rows, on_the_roofline, terms
from drillroof.views.layout import columns
from drillroof.waves.build.compiler import require_clang
from drillroof.waves.cards import card_for


class ExercisesPage(Page):
    """The exercises to pick from, easier ones first."""

    ABOUT = (
        "Each exercise is one kernel to finish, mend, speed up or write. It is marked by running "
        "it lane by lane, so it needs no GPU. ✓ is mastered, and ● is due or being learnt."
    )
    DEFAULT_CSS = """
    ExercisesPage #list > Menu { height: 1fr; }
    ExercisesPage.-wide Split > .main { min-width: 82; }
    """
    BINDINGS = [side_key("Task")]

    def __init__(self) -> None:
        super().__init__("Coding exercises")
        self._menu, self._about = Menu(), TextPanel("")

    def body(self) -> ComposeResult:
        yield Split([Panel("Exercises", self._menu, id="list")], [self._about])

    def on_screen_resume(self) -> None:
        entries, progress = self.study.library.exercises, self.study.progress()
        signs = {"new": Span("  "), "mastered": Span("✓ ", "good")}
        rows = [
            ([signs.get(progress.standing(entry), Span("● ", "accent")), title], *rest)
            for entry, (_, title, *rest) in zip(entries, exercise_rows(entries), strict=True)
        ]
        self._menu.show(columns(rows, right=(3,)))

    def on_option_list_option_highlighted(self, event: Menu.OptionHighlighted) -> None:
        entry = self.study.library.exercises[event.option_index]
        drill = entry.drill
        assert drill.coding
        parts = prose(reflow(drill.prompt))
        if not static_faults(entry):
            card = card_for(pinned_roof(), self.study.settings.vendor)
            parts += [GAP, *terms(drill.coding, card), GAP]
            parts.append(Code(drill.coding.starter.strip(), "cuda"))
        self._about.show(parts, drill.title)

    def on_option_list_option_selected(self, event: Menu.OptionSelected) -> None:
        with self.warning_of_errors():
            require_clang()
            entry = self.study.library.exercises[event.option_index]
            self.drillroof.practise(self.study.chosen([entry]))


class SolutionPage(JobPage):
    """The user's kernel and the model solution, and the user's on their own GPU's roofline."""

    ABOUT = "The model solution is one sound design among many. Be ready to say how yours differs."
    DEFAULT_CSS = """
    SolutionPage {
        &.-wide #pair { layout: horizontal; }
        & Job { padding: 0 2; }
    }
    """
    BINDINGS = [
        key("enter", "back"),
        key("tab", "app.focus_next", "Next panel", "Choose the panel to scroll"),
        key("g", "time", "Time on my GPU", "See it on your own GPU's roofline"),
    ]

    def __init__(self, outcome: Outcome) -> None:
        super().__init__("Model solution")
        assert outcome.posed.step.coding
        self._outcome, self._coding = outcome, outcome.posed.step.coding

    def body(self) -> ComposeResult:
        outcome = self._outcome
        sources = {
            f"Yours: {outcome.answer_shown}": outcome.typed,
            "The model": self._coding.solution,
        }
        panels = (TextPanel(k, [Code(v.strip(), "cuda", 1)]) for k, v in sources.items() if v)
        yield Container(*panels, id="pair")
        yield self.job
        yield TextPanel("Why it works", prose(outcome.posed.why), fit=True).add_class("if-tall")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "time" or (
            self._outcome.answer_shown.startswith("correct") and not self.job.busy
        )

    def action_time(self) -> None:
        exercise = self._coding.exercise()

        def show(placement: Placement) -> None:
            self.app.push_screen(Reader("On your GPU", on_the_roofline(exercise, placement)))

        work = partial(place_exercise, exercise, self._outcome.typed, self.drillroof.device)
        self.job.start(work, show)

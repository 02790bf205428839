"""What to do now, and whether the user will be ready."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical

from drillroof.decks.glossary import find_term
from drillroof.errors import DrillroofError
from drillroof.study.planning.plan import Plan, days_ahead
from drillroof.study.planning.progress import Progress
from drillroof.tui.places import SCREENS
from drillroof.tui.screens.page import LEAST_COLUMNS, LEAST_ROWS, Page
from drillroof.tui.widgets.menu import Menu
from drillroof.tui.widgets.panel import Panel, TextPanel
from drillroof.tui.widgets.prose import Prose
from drillroof.views import plan as words
from drillroof.views.document import GAP, Span, prose
from drillroof.views.layout import columns

if TYPE_CHECKING:
    from drillroof.study.practice import Practice

_LEFT_SHARE = 0.53
# The cells that a panel's border and padding take, and those of a row of Today but for its title.
_EDGES, _WIDE_EDGES, _TODAY_CELLS = 5, 7, 18
# So that keys are taken soon, the ways to start are drawn first, then the plan, then the chart.
_FILL_DELAY_S = 0.03
_START, _MORE = "Start today's practice", "Practise some more"
_SKIP_AHEAD = "Skip ahead with a placement round"
_SIGNS = "● today  M mock  ★ interview"
_HOW_IT_WORKS = """\
A lesson teaches one idea in a few minutes.

A drill is a short question with fresh numbers. One that you miss comes back tomorrow.

Later come small programs to mend, others to time on your own machine, and mock interviews.

Soon this will show your GPU's speed limits."""


class Home(Page):
    """The first screen. Enter starts the most useful thing."""

    ABOUT = (
        "Today is what fits your daily minutes: misses, reviews, then new lessons and drills.\n\n"
        f"In the days left: ✓ practised  {_SIGNS}.\n\n"
        "Readiness rests on your recent answers, unaided; Stats says how. In a bar, ■ is right, "
        "□ is begun and · is still to come. A topic opens its deck."
    )
    DEFAULT_CSS = """
    Home {
        & #left { width: 53%; }
        & #topics { height: 1fr; }
        &.-tall #topics { height: auto; max-height: 70%; }
        & #topics > Menu { height: 1fr; }
        &.-tall #topics > Menu { height: auto; max-height: 48vh; }
        & Scroller > Prose { margin: 0; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("d,tab", "decks", "Decks", tooltip="Go to the decks, or come back"),
        *(
            Binding(to.key, f"app.open('{name}')", to.label, tooltip=to.title)
            for name, to in SCREENS.items()
            if to.key
        ),
        Binding("g", "app.open('words')", "Words", tooltip="Look up a word"),
        Binding("q", "app.quit", "Quit", tooltip="Quit"),
        Binding("escape", "nothing", show=False),
    ]

    def __init__(self) -> None:
        super().__init__("drillroof")
        self._offers, self._work = Menu(), Prose()
        self._today = Panel("Today", self._offers, self._work, fit=True)
        self._left, self._right = Vertical(self._today, id="left"), Vertical()
        self._starts: list[tuple[str, Callable[[], Practice]]] = []
        self._plan: Plan | None = None  # None until the decks are read.

    def body(self) -> ComposeResult:
        yield Horizontal(self._left, self._right)

    def on_screen_resume(self) -> None:
        self._offer(self.study.progress())
        self.warn(self.study.take_warnings())
        if self._plan:
            self._plan_again()
        elif self.app.screen is self:
            self.call_after_refresh(self.set_timer, _FILL_DELAY_S, self._fill)

    def _offer(self, progress: Progress) -> None:
        """The ways to start, and the status. These need the log, but no deck."""
        self._starts = [(_START, self.study.today)]
        if progress.needs_placing or not progress.summary.days:
            place = 0 if progress.needs_placing else 1
            self._starts.insert(place, (_SKIP_AHEAD, self.study.placement))
        self._offers.show([Span(offer, "strong") for offer, _ in self._starts], at=0)
        self.title_bar.show("drillroof", words.status(progress))

    async def _fill(self) -> None:
        """Read the decks, and draw all that rests on them."""
        if self._plan:
            return
        self._decks, self._mock = Menu(), Prose()
        self._days = TextPanel("The days left", takes_focus=False)
        self._roof = Panel("").add_class("if-tall")
        note = "recent answers, unaided"
        topics = Panel("Readiness", self._decks, self._mock, note=note, id="topics")
        self._plan_again()
        if faults := self.study.library.faults:
            more = f"\n`drillroof decks check` lists all {len(faults)}." if faults[1:] else ""
            self.warn([faults[0] + more])
        self._left.mount(self._days)
        await self._right.mount(topics, self._roof)

    def _plan_again(self) -> None:
        self._plan = self.study.plan()
        if not self._plan.seconds:
            offers = (_MORE if offer == _START else offer for offer, _ in self._starts)
            self._offers.show([Span(offer, "strong") for offer in offers])
        self.on_resize()

    @property
    def _room(self) -> tuple[int, int, int]:
        """The cells across a left panel and a right one, and the screen's rows."""
        width, height = max(self.app.size[0], LEAST_COLUMNS), max(self.app.size[1], LEAST_ROWS)
        edges = _WIDE_EDGES if self.is_tall and self.is_wide else _EDGES
        left = int(_LEFT_SHARE * width)
        return left - edges, width - left - edges, height

    def on_resize(self) -> None:
        if not (plan := self._plan):
            return
        # The first frame needs none of these.
        from drillroof.study.readiness import readiness
        from drillroof.views.statistics import last_mock, readiness_rows

        left, right, height = self._room
        gap, minutes = [GAP] * self.is_tall, words.minutes_of(plan.seconds)
        more = " more" * bool(plan.progress.done_today.seconds)
        self._today.retitle(f"Today · {minutes} min{more}" if minutes else "Today")
        over = prose("" if minutes else words.today_in_brief(plan), "good")
        self._work.show([*gap, words.today_table(plan, left - _TODAY_CELLS, height // 3), *over])
        ahead, self._topics = days_ahead(plan), readiness(plan.progress)
        said = words.outlook(plan, ahead) or "No interview date yet. `p` sets one."
        days = words.days_table(plan, ahead[:height], left - 13)
        title = "The days ahead" if plan.progress.days_left is None else "The days left"
        self._days.show([words.days_strip(plan, ahead, left), *gap, *prose(said), GAP, days])
        self._days.retitle(title, _SIGNS)
        self._decks.show(columns(readiness_rows(self._topics, right - 1)))
        self._mock.show([*gap, last_mock(plan.progress)])
        if gap:
            self.set_timer(_FILL_DELAY_S, lambda: self._show_roof(plan.progress))

    async def action_decks(self) -> None:
        await self._fill()
        self.focus_next()

    def _show_roof(self, progress: Progress) -> None:
        from drillroof.chart.roofline import Roofline, chart_roof
        from drillroof.roofs.lookup import find_roof, own_roof
        from drillroof.tui.widgets.chart_view import ChartView
        from drillroof.waves.cards import flagship

        own = None
        with suppress(DrillroofError):  # The roofline screen says what is wrong with a saved one.
            own = own_roof()
        lesson = self.study.library.entries.get(f"lessons/{find_term('roofline').lesson}")
        self._roof.remove_children()
        if not own and lesson and not progress.is_met(lesson):
            self._roof.mount(Prose(prose(_HOW_IT_WORKS)))
            self._roof.retitle("How this works")
            return
        roof = own or find_roof(flagship(progress.settings.vendor).name)
        chart = Roofline(roofs=(chart_roof(roof, every_line=False),), banded=False)
        self._roof.mount(ChartView(chart))
        self._roof.retitle("Your roof", "" if own else "r, then m, measures yours")

    def on_option_list_option_selected(self, event: Menu.OptionSelected) -> None:
        if event.option_list is self._offers:
            _, start = self._starts[event.option_index]
            self.drillroof.practise(start())
        else:
            self.drillroof.open_deck(self._topics[event.option_index].deck)

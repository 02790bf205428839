"""The plan's settings: all of them on the plan screen, and four in the first minute."""

from collections.abc import Mapping

from textual import events
from textual.app import ComposeResult
from textual.containers import VerticalGroup

from drillroof.errors import DrillroofError
from drillroof.study.planning.dates import read_date, write_date
from drillroof.study.planning.plan import days_ahead
from drillroof.study.study import Study
from drillroof.tui.screens.page import Dialog, Page
from drillroof.tui.widgets.keys import key
from drillroof.tui.widgets.line import Line
from drillroof.tui.widgets.panel import Panel, Split, TextPanel, side_key
from drillroof.tui.widgets.prose import Prose
from drillroof.views import plan as words
from drillroof.views.document import GAP, Heading, Paragraph, Part, Span, prose

_ASKS = {
    "level": "How well do you know GPUs?",
    "interview": "Interview date",
    "daily_minutes": "Minutes a day",
    "vendor": "Whose GPUs and words?",
    "tracks": "Tracks",
}
_NOTES = {
    "level": "A beginner starts with lessons. Otherwise a ten-minute round finds which to skip.",
    "daily_minutes": "From 5 to 480. A mock interview needs 15.",
    "vendor": "The two name some things differently, and questions will use your choice.",
}
_OPENING = (
    "Lessons teach what makes GPU code fast, and short questions, called drills, make it stick. "
    "`enter` skips any of these four."
)
_TITLE_CELLS, _DAYS_SHOWN = 42, 60


class _Pick(Prose, can_focus=True):
    """One of a few options in a row, picked with the arrows or by its first letter."""

    DEFAULT_CSS = """
    _Pick { border-left: outer $border-blurred; padding: 0 1; background: $panel; }
    _Pick:focus { border-left: thick $accent; }
    """
    BINDINGS = [
        key("left", "move(-1)", "Choose", "Pick an option"),
        key("right,space", "move(1)"),
    ]

    def __init__(self, options: Mapping[str, str], value: str) -> None:
        super().__init__()
        self._options, self.value = options, value
        self.action_move(0)

    def action_move(self, by: int) -> None:
        values = list(self._options)
        at = (values.index(self.value) + by) % len(values)
        self.value = values[at]
        marked = (
            Span(f"● {label}   ", "accent") if n == at else Span(f"○ {label}   ", link=f"pick({n})")
            for n, label in enumerate(self._options.values())
        )
        self.show([Paragraph(list(marked))])

    def action_pick(self, at: int) -> None:
        self.action_move(at - list(self._options).index(self.value))

    def on_key(self, event: events.Key) -> None:
        for at, label in enumerate(self._options.values()):
            if label[0].lower() == (event.character or "").lower():
                self.action_pick(at)


class _Form(VerticalGroup):
    """Some settings, each filled in with what holds now, and a note on the one in hand."""

    DEFAULT_CSS = "_Form { & > .field { margin-bottom: 1; } & > #note { min-height: 2; } }"
    BINDINGS = [
        key("up", "move(-1)", "Field", "Move between the fields"),
        key("down", "move(1)"),
    ]

    def __init__(self, study: Study, *names: str) -> None:
        super().__init__()
        self.study, self._names, settings = study, names, study.settings
        level = "beginner" if study.progress().is_beginner else "experienced"
        every: dict[str, Line | _Pick] = {
            "level": _Pick({"beginner": "Beginner", "experienced": "Experienced"}, level),
            "interview": Line(str(settings.interview or ""), "8 Jan, Friday, in 3 weeks"),
            "daily_minutes": Line(str(settings.daily_minutes), restrict=r"[0-9]{0,4}"),
            "vendor": _Pick({"": "Either", **words.VENDORS}, settings.vendor or ""),
            "tracks": Line(" ".join(settings.tracks), "all"),
        }
        self._fields, self._note = {name: every[name] for name in names}, Prose(id="note")
        self._saved = {name: field.value for name, field in self._fields.items()}

    def compose(self) -> ComposeResult:
        for name, field in self._fields.items():
            yield from (Prose([Heading(_ASKS[name])]), field.add_class("field"))
        yield self._note

    @property
    def in_hand(self) -> str:
        """The setting that has the focus."""
        return next((name for name, f in self._fields.items() if f is self.screen.focused), "")

    def save(self, **more: bool) -> bool:
        """Save every setting that has changed, or if any is wrong, none."""
        typed = {name: field.value.strip() for name, field in self._fields.items()}
        changes: dict[str, object] = {
            n: text or None for n, text in typed.items() if text != self._saved[n]
        }
        if "daily_minutes" in changes:
            changes["daily_minutes"] = int(typed["daily_minutes"] or self._saved["daily_minutes"])
        if "tracks" in changes:
            changes["tracks"] = typed["tracks"].replace(",", " ").split()
        try:
            self.study.choose(**changes, **more)
        except DrillroofError as error:
            self._note.show(prose(f"Not saved. {error}", "bad"))
            return False
        self._saved = typed
        return True

    def action_move(self, by: int) -> None:
        at = self._names.index(self.in_hand) + by
        self.screen.set_focus(self._fields[self._names[at % len(self._names)]])

    def on_descendant_focus(self) -> None:
        self.on_input_changed()

    def on_input_changed(self) -> None:
        said, typed = _NOTES.get(self.in_hand, ""), self._fields["interview"].value.strip()
        if self.in_hand == "tracks":
            said = f"Any of: {', '.join(self.study.tracks)}. Empty means all."
        elif self.in_hand == "interview":
            try:
                day = typed and write_date(read_date(typed, self.study.now().date()))
                said = f"= {day}" if day else "Leave it empty if you have none."
            except DrillroofError as error:
                said = str(error)
        self._note.show(prose(said, "muted"))


class PlanPage(Page):
    """The settings, and the plan that they give. Enter saves them all."""

    ABOUT = (
        "1. Nothing comes before the lessons that it needs.\n"
        "2. Yesterday's misses come first.\n"
        "3. Reviews that are due take up to two thirds of the day.\n"
        "4. The rest is new: a lesson, then drills that use it.\n"
        "5. Exercises, cases and mocks have their days, and the last days are for review."
    )
    DEFAULT_CSS = "PlanPage.-short _Form > .field { margin-bottom: 0; }"
    BINDINGS = [
        key("enter", "save", "Save", "Save all", priority=True),
        side_key("The days"),
    ]

    def __init__(self) -> None:
        super().__init__("Plan")
        self._outlook = TextPanel("Outlook", takes_focus=False)
        self._today, self._days = TextPanel("Today", fit=True), TextPanel("Then, roughly")

    def body(self) -> ComposeResult:
        self._form = _Form(self.study, "interview", "daily_minutes", "level", "vendor", "tracks")
        yield Split(
            [Panel("Settings", self._form, fit=True), self._outlook], [self._today, self._days]
        )

    def on_mount(self) -> None:
        self._show_plan([])

    def action_save(self) -> None:
        if self._form.save():
            self._show_plan(prose("Saved.", "good"))
            self.warn(self.study.take_warnings())

    def _show_plan(self, lead: list[Part]) -> None:
        plan = self.study.plan()
        days = days_ahead(plan)
        self.title_bar.show("Plan", words.status(plan.progress))
        said = words.outlook(plan, days) or "With no date, the plan goes on at an even pace."
        self._outlook.show(
            [*lead, *prose(said), GAP, Heading("How the plan is made"), *prose(self.ABOUT, "muted")]
        )
        self._today.show([words.today_table(plan, _TITLE_CELLS, 10)], words.today_in_brief(plan))
        self._days.show([words.days_table(plan, days[:_DAYS_SHOWN])])


class WelcomePage(Dialog):
    """The first minute. Enter takes each answer as it stands, and Escape skips them all."""

    ABOUT = "Every answer is optional. Press `p` on Home to change any of them later."
    DEFAULT_CSS = "WelcomePage { background: $background; & > Panel { max-width: 68; } }"
    BINDINGS = [
        key("enter", "next", "Next", "Go on", priority=True),
        key("escape", "skip", "Skip all", "Go to Home with the usual settings"),
    ]

    def __init__(self) -> None:
        super().__init__("Welcome")

    def body(self) -> ComposeResult:
        opening = Prose([*prose(_OPENING), GAP])
        self._form = _Form(self.study, "level", "interview", "daily_minutes", "vendor")
        yield Panel("Welcome to drillroof", opening, self._form)

    def action_next(self) -> None:
        if self._form.in_hand != "vendor":
            if self._form.save():
                self._form.action_move(1)
        elif self._form.save(welcomed=True):
            self.app.pop_screen()

    def action_skip(self) -> None:
        self.study.choose(welcomed=True)
        self.app.pop_screen()

"""Every place in the app that can be opened by name, which is what the palette lists."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from drillroof.tui.app import DrillroofApp


class Destination(NamedTuple):
    """A screen that takes no arguments: the palette's title, its class, and any key on Home."""

    title: str
    page: str  # under `screens`. It is imported when first opened, so that the app starts quickly.
    key: str = ""
    label: str = ""


# By the name that `app.open` takes.
SCREENS = {
    "lessons": Destination("Lessons", "lessons:LessonsPage", "e", "Lessons"),
    "mock": Destination("Mock interview", "mock:MockPage", "m", "Mock"),
    "code": Destination("Coding exercises", "code:ExercisesPage", "c", "Code"),
    "roofline": Destination("Roofline", "roofline:RooflinePage", "r", "Roof"),
    "labs": Destination("Labs", "labs:LabsPage", "l", "Labs"),
    "inspect": Destination("Inspect a kernel", "inspect:ChooseKernelPage", "i", "Inspect"),
    "profile": Destination("Open a profile", "profile:OpenProfilePage", "o", "Profile"),
    "stats": Destination("Statistics", "stats:StatsPage", "s", "Stats"),
    "misses": Destination("Past misses", "misses:MissesPage"),
    "sheet": Destination("Sheet for the last day", "sheet:SheetPage", "h", "Sheet"),
    "words": Destination("Glossary", "words:GlossaryPage"),
    "plan": Destination("Plan", "plan:PlanPage", "p", "Plan"),
}


def places(app: "DrillroofApp") -> dict[str, Callable[[], object]]:
    """The palette's titles, each with what choosing it does."""
    # Home starts without these.
    from drillroof.decks.glossary import terms
    from drillroof.kernels.ladder import list_ladders
    from drillroof.views.glossary import known_as

    study, vendor = app.study, app.study.settings.vendor
    ways: dict[str, Callable[[], object]] = {
        "Home": lambda: None,
        "Today's practice": lambda: app.practise(study.today()),
        "Placement round": lambda: app.practise(study.placement()),
    }
    ways |= {to.title: partial(app.action_open, name) for name, to in SCREENS.items()}
    for deck in study.library.decks.values():
        title = f"Deck: {deck.title}"
        ways[f"{title} ({deck.id})" if title in ways else title] = partial(app.open_deck, deck)
    for ladder in list_ladders():
        ways[f"Ladder: {ladder.title}"] = partial(app.open_ladder, ladder)
    for lesson in study.progress().lessons:
        ways[f"Lesson: {lesson.title(vendor)}"] = partial(app.learn, lesson)
    return {
        **{title: partial(app.from_home, go) for title, go in ways.items()},
        "Theme: switch between light and dark": app.action_toggle_dark,
        "Quit": app.exit,
        **{f"Word: {known_as(term, vendor)}": partial(app.define, term) for term in terms()},
    }

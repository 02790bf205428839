"""Every place in the app that can be opened by name, which is what the palette lists."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from drillroof.tui.app import DrillroofApp

# The screens that take no arguments: a name for `app.open`, the palette's title, and the class.
# Each is imported when it is first opened, so that the app starts quickly.
SCREENS = {
    "lessons": ("Lessons", "drillroof.tui.screens.lessons:LessonsPage"),
    "mock": ("Mock interview", "drillroof.tui.screens.mock:MockPage"),
    "code": ("Coding exercises", "drillroof.tui.screens.code:ExercisesPage"),
    "roofline": ("Roofline", "drillroof.tui.screens.roofline:RooflinePage"),
    "labs": ("Labs", "drillroof.tui.screens.labs:LabsPage"),
    "inspect": ("Inspect a kernel", "drillroof.tui.screens.inspect:ChooseKernelPage"),
    "profile": ("Open a profile", "drillroof.tui.screens.profile:OpenProfilePage"),
    "stats": ("Statistics", "drillroof.tui.screens.stats:StatsPage"),
    "misses": ("Past misses", "drillroof.tui.screens.misses:MissesPage"),
    "sheet": ("Sheet for the last day", "drillroof.tui.screens.sheet:SheetPage"),
    "words": ("Glossary", "drillroof.tui.screens.words:GlossaryPage"),
    "plan": ("Plan", "drillroof.tui.screens.plan:PlanPage"),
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
    ways |= {title: partial(app.action_open, name) for name, (title, _) in SCREENS.items()}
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

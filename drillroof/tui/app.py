"""The app, and the ways from one screen to another."""

import gc
import sys
from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType
from textual.theme import Theme

from drillroof.decks.deck import Deck, Entry
from drillroof.errors import DrillroofError, UsageError
from drillroof.study.study import Study
from drillroof.text import printable
from drillroof.tui.places import SCREENS, places
from drillroof.tui.screens.home import Home
from drillroof.tui.screens.page import WORDS_KEY, Page
from drillroof.tui.theme import DARK, LIGHT, save_theme, saved_theme
from drillroof.tui.widgets.panel import Split
from drillroof.tui.workarounds import SteadyApp

if TYPE_CHECKING:
    from drillroof.decks.glossary import Term
    from drillroof.kernels.ladder import Ladder
    from drillroof.study.practice import Practice


class DrillroofApp(SteadyApp):
    """The terminal app. It imports each screen but Home on first use, to start quickly."""

    TITLE = "drillroof"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False  # Textual's searches in the background, so keys overtake it.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark", "help", "Help", priority=True, tooltip="Explain this screen"),
        Binding(
            "ctrl+p",
            "palette",
            "Go to",
            show=False,
            priority=True,
            tooltip="Go to any screen or deck, or switch the theme",
        ),
        WORDS_KEY,
        Binding("ctrl+c,ctrl+q", "quit", show=False, priority=True, tooltip="Quit"),
    ]

    def __init__(
        self, study: Study, *, practice: "Practice | None" = None, device: str | None = None
    ) -> None:
        super().__init__()
        self.study, self.device = study, device
        self._first_practice = practice
        self.first_page: Page | None = None  # A screen to open over Home at the start.
        self.animation_level = "none"
        self.theme = saved_theme().name

    def get_theme(self, theme_name: str) -> Theme:
        return LIGHT if theme_name == LIGHT.name else DARK

    def get_default_screen(self) -> Home:
        return Home()

    def on_mount(self) -> None:
        if self._first_practice:
            self.practise(self._first_practice)
        elif self.first_page:
            self.push_screen(self.first_page)
        elif self.study.is_newcomer:
            from drillroof.tui.screens.plan import WelcomePage

            self.push_screen(WelcomePage())

    def on_ready(self) -> None:
        if not gc.isenabled():
            gc.freeze()
            gc.enable()

    def practise(self, practice: "Practice") -> None:
        """Open a practice."""
        from drillroof.tui.screens.drill import DrillPage

        self.push_screen(DrillPage(practice))

    def learn(self, lesson: Entry) -> None:
        """Open a lesson."""
        self.practise(self.study.chosen([lesson]))

    def define(self, term: "Term") -> None:
        """Show one entry of the glossary over the screen."""
        from drillroof.tui.screens.words import Definitions

        self.push_screen(Definitions.of_term(term, self.study))

    def open_deck(self, deck: Deck) -> None:
        """Open a deck's notes and drills."""
        from drillroof.tui.screens.deck import DeckPage

        self.push_screen(DeckPage(deck))

    def open_ladder(self, ladder: "Ladder") -> None:
        """Open a ladder's rungs."""
        from drillroof.tui.screens.ladder import LadderPage

        self.push_screen(LadderPage(ladder))

    def action_open(self, name: str) -> None:
        """Open one of the screens that `places.SCREENS` names."""
        self.push_screen(resolve_name(f"drillroof.tui.screens.{SCREENS[name].page}")())

    async def from_home(self, go: Callable[[], object]) -> None:
        """Close every screen but Home, which ends any practice, and then go somewhere."""
        while len(self.screen_stack) > 1:
            await self.pop_screen()
        go()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "side" or any(split.can_toggle for split in self.screen.query(Split))

    def action_side(self) -> None:
        self.screen.query_one(Split).toggle()

    def action_palette(self) -> None:
        from drillroof.tui.screens.picker import PalettePage

        if isinstance(self.screen, PalettePage):
            self.pop_screen()
        else:
            self.push_screen(PalettePage(places(self)))

    def action_help(self) -> None:
        from drillroof.tui.screens.help import Help

        if isinstance(self.screen, Help):
            self.pop_screen()
        elif isinstance(self.screen, Page):
            self.push_screen(Help(self.screen))

    def action_words(self) -> None:
        from drillroof.tui.screens.words import Definitions

        if isinstance(self.screen, Definitions):
            self.pop_screen()
        else:
            self.push_screen(Definitions.of_screen(self.screen, self.study))

    def action_toggle_dark(self) -> None:
        self.theme = (LIGHT if self.current_theme.dark else DARK).name
        try:
            save_theme(self.theme)
        except DrillroofError as error:
            self.notify(printable(str(error)), severity="warning", markup=False)


def run_app(
    study: Study,
    *,
    practice: "Practice | None" = None,
    device: str | None = None,
    first_page: Page | None = None,
) -> None:
    """Run the app until the user quits."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError(
            "The app needs a terminal. Without one, add --plain, as in `drillroof drill --plain`."
        )
    app = DrillroofApp(study, practice=practice, device=device)
    app.first_page = first_page
    if status := app.run_to_the_end():
        sys.exit(status)

"""What the app and the commands open: the decks, the log, the clock, and each kind of practice."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

import msgspec

from drillroof.decks.deck import Entry
from drillroof.decks.load.library import Library, load_library
from drillroof.errors import UsageError, suggest
from drillroof.locations import data_dir
from drillroof.study.mock import PLACEMENT_MINUTES, mock_turns, placement_turns
from drillroof.study.planning.dates import read_date
from drillroof.study.planning.plan import Plan, plan_today
from drillroof.study.planning.progress import Progress, Standing
from drillroof.study.record.events import LEAST_MINUTES, MOST_MINUTES, Chose, Settings, new_id
from drillroof.study.record.log import FILE_NAME, Log
from drillroof.study.sitting import Choices, Sitting, Turn

# Home needs none of these, so each is imported when first used.
if TYPE_CHECKING:
    from drillroof.study.practice import Practice
    from drillroof.study.record.history import Miss
    from drillroof.study.statistics import Statistics

_EXTRA_QUESTIONS = 5
_MOST_USEFUL_FIRST: tuple[Standing, ...] = ("due", "new", "learning", "mastered", "done")
_NO_CHOICES = Choices()


def local_now() -> datetime:
    """The time, with the offset of the user's time zone."""
    return datetime.now().astimezone()


def open_study(
    clock: Callable[[], datetime] = local_now, generator: random.Random | None = None
) -> "Study":
    """The user's decks and progress. Nothing is written until something is answered or set."""
    return Study(load_library(), Log(data_dir() / FILE_NAME), clock, generator or random.Random())


class Study:
    """A user's decks, history and plan, and the way into each kind of practice.

    Use it from one thread at a time.
    """

    def __init__(
        self, library: Library, log: Log, clock: Callable[[], datetime], generator: random.Random
    ) -> None:
        self.library, self.log = library, log
        self.now, self._generator = clock, generator

    def generator_for(self, seed: int | None) -> random.Random:
        """What to draw with: the same each time for a seed, and else the study's own."""
        return self._generator if seed is None else random.Random(seed)

    def take_warnings(self) -> list[str]:
        """Storage trouble that the user has not yet been told of."""
        return self.log.take_warnings()

    def progress(self) -> Progress:
        """Where the user stands now. Keep it to ask about many drills at once."""
        return Progress(self.library, self.log.summary(), self.now().date())

    def plan(self) -> Plan:
        """The rest of today's plan."""
        return plan_today(self.progress())

    def statistics(self) -> "Statistics":
        """Accuracy, speed, weak drills and slips."""
        from drillroof.study.statistics import statistics_of

        return statistics_of(self.progress())

    def misses(self, limit: int = 50, skip: int = 0) -> "list[Miss]":
        """Missed questions, newest first."""
        from drillroof.study.record.history import past_misses

        return past_misses(self.log, limit, skip)

    @property
    def settings(self) -> Settings:
        """What the user has chosen, such as the minutes a day."""
        return self.log.summary().settings

    @property
    def is_newcomer(self) -> bool:
        """Whether Home has yet to put its first questions. Those with a history are not asked."""
        summary = self.log.summary()
        return not (summary.days or summary.settings.level or summary.settings.welcomed)

    @property
    def tracks(self) -> tuple[str, ...]:
        """The tracks that the decks offer."""
        return tuple(sorted({tag for e in self.library.entries.values() for tag in e.drill.tags}))

    def choose(self, **settings: Any) -> None:
        """Change some fields of Settings. If any is wrong, none changes, and UsageError says why.

        `tracks` are names in any case, and `interview` is a date as the user typed it, or None.
        """
        if not LEAST_MINUTES <= settings.get("daily_minutes", LEAST_MINUTES) <= MOST_MINUTES:
            raise UsageError(f"Give from {LEAST_MINUTES} to {MOST_MINUTES} minutes a day.")
        if "tracks" in settings:
            settings["tracks"] = self._read_tracks(settings["tracks"])
        if settings.get("interview") is not None:
            settings["interview"] = read_date(settings["interview"], self.now().date())
        if not settings:
            return
        chosen = msgspec.json.decode(msgspec.json.encode(Settings(**settings)))
        changes = {name: chosen[name] for name in settings}
        self.log.append(Chose(id=new_id(), at=self.now(), settings=changes))
        self.log.checkpoint()

    def today(self, choices: Choices = _NO_CHOICES) -> "Practice":
        """Today's plan, then its mock, then a short round of what would come next."""
        plan = self.plan()
        if plan.mock_minutes and not (plan.turns or choices.count):
            return self.mock(plan.mock_minutes, choices.seed, taught_only=True)
        title = "Today" if plan.turns else "Extra practice"
        if choices.count:
            turns = _seeded([*plan.turns, *plan.further], choices)
            sitting = Sitting(turns, title, count=choices.count)
        elif plan.turns:
            sitting = Sitting(_seeded(plan.turns, choices), title, budget_s=plan.budget_s)
        else:
            sitting = Sitting(_seeded(plan.further[:_EXTRA_QUESTIONS], choices), title)
        return self._practice(sitting, choices)

    def chosen(self, entries: Sequence[Entry], choices: Choices = _NO_CHOICES) -> "Practice":
        """These drills, due ones first. With a seed, they come in order and with every step."""
        is_seeded, progress = choices.seed is not None, self.progress()
        unique = list({entry.id: entry for entry in entries}.values())
        if not is_seeded:
            unique.sort(key=lambda entry: _MOST_USEFUL_FIRST.index(progress.standing(entry)))
        turns = [Turn(e, is_seeded or not progress.is_mastered(e), choices.seed) for e in unique]
        return self._practice(Sitting(turns, count=choices.count, keep_order=is_seeded), choices)

    def placement(self, choices: Choices = _NO_CHOICES) -> "Practice":
        """Ten minutes of harder drills. Each one passed excuses its lessons and warm-ups."""
        turns = _seeded(placement_turns(self._on_paper("drill")), choices)
        sitting = Sitting(turns, "Placement round", mode="placement", minutes=PLACEMENT_MINUTES)
        return self._practice(sitting, choices)

    def mock(
        self, minutes: int = 30, seed: int | None = None, *, taught_only: bool = False
    ) -> "Practice":
        """A timed interview: estimates, with no scaffold, hints or marks."""
        entries = self._on_paper("drill", "case", "code", taught_only=taught_only)
        turns = mock_turns(entries, minutes, self.generator_for(seed))
        sitting = Sitting(turns, "Mock interview", mode="mock", minutes=minutes)
        return self._practice(sitting, Choices(seed=seed, estimate=True))

    def retry(self, miss: "Miss") -> "Practice":
        """A missed question again, with the numbers and the words that it had."""
        from drillroof.study.record.history import entry_as_asked

        asked = miss.asked
        turn = Turn(entry_as_asked(self.log, asked), seed=asked.seed, gpu=asked.gpu)
        sitting = Sitting([turn], "Past miss", mode="retry")
        return self._practice(sitting, Choices(estimate=asked.estimate, vendor=asked.vendor))

    def _read_tracks(self, typed: Iterable[str]) -> tuple[str, ...]:
        """The tracks that these names mean. `all` means none in particular."""
        offered = {track.casefold(): track for track in self.tracks}
        names = [name.casefold() for name in typed]
        for name in names:
            if name not in (*offered, "all"):
                raise UsageError(f'There is no track "{name[:60]}". {suggest(name, self.tracks)}')
        return () if "all" in names else tuple(sorted({offered[name] for name in names}))

    def _on_paper(self, *kinds: str, taught_only: bool = False) -> list[Entry]:
        """The entries of these kinds in the user's tracks that need no device."""
        progress = self.progress()
        entries = (entry for kind in kinds for entry in progress.on_offer(kind))
        on_paper = (entry for entry in entries if not entry.drill.runs_kernels)
        return [entry for entry in on_paper if not taught_only or progress.is_taught(entry)]

    def _practice(self, sitting: Sitting, choices: Choices) -> "Practice":
        from drillroof.roofs.lookup import pinned_roof
        from drillroof.study.practice import Practice

        vendor = choices.vendor if sitting.mode == "retry" else self.settings.vendor
        return Practice(
            self, sitting, replace(choices, roof=choices.roof or pinned_roof(), vendor=vendor)
        )


def _seeded(turns: Iterable[Turn], choices: Choices) -> list[Turn]:
    return [replace(turn, seed=choices.seed) for turn in turns]

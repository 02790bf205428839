"""The order of questions in one sitting, and how a miss changes it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from drillroof.decks.deck import Entry
from drillroof.decks.glossary import Vendor

if TYPE_CHECKING:
    from drillroof.expr.evaluate import Value
    from drillroof.roofs.roof import Roof

# Questions between a miss and its comeback, so that it is recalled and not just copied.
_COMEBACK_GAP = 3
# A sitting grows by no more than this. Later misses wait for tomorrow, which opens with them.
_MOST_COMEBACKS = 3


@dataclass(frozen=True, slots=True)
class Turn:
    """A drill to ask. With no seed, its numbers are fresh."""

    entry: Entry
    scaffold: bool = True
    seed: int | None = None
    is_comeback: bool = False
    # The hardware figures that a past miss was drawn with.
    gpu: "Mapping[str, Value] | None" = None


@dataclass(frozen=True, slots=True)
class Choices:
    """What the user asked of a sitting: `--count`, `--seed`, `--gpu` and `--estimate`."""

    count: int | None = None
    seed: int | None = None
    roof: "Roof | None" = None
    estimate: bool = False
    vendor: Vendor | None = None


class Sitting:
    """One session's queue of turns, which is cycled or cut to give `count` questions.

    `mode` is logged with each answer, and `minutes` puts it on a clock. Once `budget_s` is spent,
    only the comebacks of missed drills are still asked.
    """

    def __init__(
        self,
        turns: Iterable[Turn],
        title: str = "Practice",
        *,
        mode: str = "practice",
        minutes: int | None = None,
        count: int | None = None,
        budget_s: float | None = None,
        keep_order: bool = False,
    ) -> None:
        self.title, self.mode, self.minutes = title, mode, minutes
        self.position = 0
        self._waiting = list(turns)
        self._cycle = [replace(turn, seed=None) for turn in self._waiting] if count else []
        self._count, self._budget_s, self._keep_order = count, budget_s, keep_order
        self._came_back: set[str] = set()

    @property
    def total(self) -> int:
        """Questions asked and to come, as things stand."""
        return self._count if self._count and self._cycle else self.position + len(self._waiting)

    @property
    def upcoming(self) -> list[Entry]:
        """The drills that wait, in order."""
        return [turn.entry for turn in self._waiting[: self.total - self.position]]

    def peek(self, spent_s: float) -> Turn | None:
        """The next turn, given the time spent so far."""
        if self._budget_s is not None and spent_s >= self._budget_s:
            self._waiting = [turn for turn in self._waiting if turn.is_comeback]
        self._waiting = self._waiting or list(self._cycle)
        return self._waiting[0] if self.position < self.total else None

    def advance(self) -> None:
        """Count the next turn as asked."""
        del self._waiting[0]
        self.position += 1

    def bring_back(self, entry: Entry) -> None:
        """Ask a missed drill once more, with its scaffold and fresh numbers."""
        has_room = self._count or len(self._came_back) < _MOST_COMEBACKS
        if has_room and entry.drill.kind == "drill" and entry.id not in self._came_back:
            self._came_back.add(entry.id)
            place = len(self._waiting) if self._keep_order else _COMEBACK_GAP
            if self._count and not self._keep_order:
                place = min(place, self._count - self.position - 1)
            self._waiting.insert(place, Turn(entry, is_comeback=True))

    def drop(self, unwanted: Callable[[Entry], bool]) -> None:
        """Ask no more of some drills."""
        self._waiting = [turn for turn in self._waiting if not unwanted(turn.entry)]
        self._cycle = [turn for turn in self._cycle if not unwanted(turn.entry)]

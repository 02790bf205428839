"""A loaded deck, its drills, and the faults found in it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from drillroof.decks.glossary import Vendor, in_words_of

if TYPE_CHECKING:  # The app draws its first frame without the kinds of step.
    from drillroof.decks.drill import Drill
    from drillroof.decks.fields import Place

LIMIT_FAULTS = 100

_HEADER = re.compile(r"\s*(\[\[?)\s*([\w.-]+)\s*\]")
_KEY = re.compile(r"""\s*["']?([\w-]+)["']?\s*[.=]""")
_LONG_QUOTES = re.compile("'''|\"\"\"")


@dataclass(frozen=True)
class DeckFile:
    """A deck's text, kept so that a fault can be given its line."""

    path: Path
    text: str

    def fault(self, place: Place, message: str, drill_id: object = None) -> str:
        """`file:line: drill "id": cause and fix`, at the nearest line that can be found."""
        nearest = (self._lines.get(place[:length]) for length in range(len(place), 0, -1))
        line = next((f":{number}" for number in nearest if number), "")
        drill = f' drill "{drill_id}":' if drill_id else ""
        return f"{self.path}{line}:{drill} {message}"

    @cached_property
    def _lines(self) -> dict[Place, int]:
        """The line of each table and key, since the TOML parser keeps none."""
        lines: dict[Place, int] = {}
        lengths: Counter[Place] = Counter()
        table: Place = ()
        in_string = False
        for number, line in enumerate(self.text.split("\n"), 1):
            if not in_string and (header := _HEADER.match(line)):
                table = ()
                for name in header[2].split("."):
                    table = (*table, lengths[table] - 1, name) if lengths[table] else (*table, name)
                if header[1] == "[[":
                    lengths[table] += 1
                    table = (*table, lengths[table] - 1)
                lines.setdefault(table, number)
            elif not in_string and (key := _KEY.match(line)):
                lines.setdefault((*table, key[1]), number)
            in_string ^= len(_LONG_QUOTES.findall(line)) % 2 == 1
        return lines


@dataclass(frozen=True, eq=False)
class Deck:
    """The drills, notes and slips of one file. `faults` says what could not be loaded."""

    id: str
    title: str
    file: DeckFile
    notes: str = ""
    slips: Mapping[str, str] = field(default_factory=dict)
    formerly: tuple[str, ...] = ()
    entries: list[Entry] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    # Drills with a faulty key that still make sense without it. They are checked, never asked.
    flawed: list[Entry] = field(default_factory=list)


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """A drill and the deck that it is in."""

    deck: Deck = field(repr=False)
    drill: Drill
    position: int

    @property
    def id(self) -> str:
        """`DECK/DRILL`."""
        return f"{self.deck.id}/{self.drill.id}"

    @property
    def short_id(self) -> str:
        """What `learn` and `code` call it: its id, without the shipped deck of either."""
        return self.id.removeprefix(
            {"lesson": "lessons/", "code": "code/"}.get(self.drill.kind, "")
        )

    def title(self, vendor: Vendor | None) -> str:
        """The drill's title in a vendor's words."""
        title = self.drill.title
        return in_words_of(vendor, title) if vendor and self.drill.swap_words else title

    @property
    def former_ids(self) -> list[str]:
        """Every other `DECK/DRILL` that its own `formerly` and its deck's say it has been."""
        ids = (
            name if "/" in name else f"{deck}/{name}"
            for deck in (self.deck.id, *self.deck.formerly)
            for name in (self.drill.id, *self.drill.formerly)
        )
        return [each for each in dict.fromkeys(ids) if each != self.id]

    @property
    def after_ids(self) -> list[str]:
        """The `DECK/DRILL` of each lesson and drill that it comes after."""
        return [name if "/" in name else f"{self.deck.id}/{name}" for name in self.drill.after]

    def fault(self, place: Place, message: str) -> str:
        """A fault at a place within the drill."""
        return self.deck.file.fault(("drill", self.position, *place), message, self.drill.id)


def first_faults(faults: Iterable[str]) -> list[str]:
    """As many as anyone would read. Each takes a search for its fix, so the rest are not sought."""
    return list(islice(faults, LIMIT_FAULTS))


def all_before(entry: Entry, entries: Mapping[str, Entry]) -> set[Entry]:
    """What a drill comes after, and what those come after in turn."""
    found: set[Entry] = set()
    pending = list(entry.after_ids)
    while pending:
        if (earlier := entries.get(pending.pop())) and earlier not in found:
            found.add(earlier)
            pending += earlier.after_ids
    return found

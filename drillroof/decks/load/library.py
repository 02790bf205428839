"""The shipped decks and the user's own, together, and a starter for a new one."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path

from drillroof.decks.deck import Deck, Entry, all_before
from drillroof.decks.load import FORMAT
from drillroof.errors import DrillroofError, UsageError, suggest
from drillroof.files import files_in, read_text, read_toml, write_whole
from drillroof.locations import bundled, data_dir

_DECK_FILES = "[!.]*.[tT][oO][mM][lL]"


class Library:
    """The decks in some folders. They are read on first use, which is after the app has drawn."""

    def __init__(self, folders: Iterable[Path] = ()) -> None:
        self._folders = tuple(folders)
        self._earlier: dict[tuple[str, ...], frozenset[Entry]] = {}

    @property
    def decks(self) -> dict[str, Deck]:
        """Every deck that could be loaded, by id. One broken deck never stops the others."""
        return self._loaded[0]

    @property
    def unloaded(self) -> list[str]:
        """The faults of the files that could not be."""
        return self._loaded[1]

    @cached_property
    def _loaded(self) -> tuple[dict[str, Deck], list[str]]:
        decks, unloaded = dict[str, Deck](), list[str]()
        for path in (each for at in self._folders for each in files_in(at, _DECK_FILES)):
            try:
                deck = _load_deck(path)
            except DrillroofError as error:
                unloaded.append(str(error))
                continue
            if first := decks.get(deck.id):
                clash = f'The deck id "{deck.id}" is taken by {first.file.path}. Choose another.'
                unloaded.append(deck.file.fault(("id",), clash))
            elif deck.id:
                decks[deck.id] = deck
            else:
                unloaded.extend(deck.faults)
        return decks, unloaded

    @property
    def faults(self) -> list[str]:
        """Everything that kept a deck or a drill out."""
        return [*self.unloaded, *(fault for deck in self.decks.values() for fault in deck.faults)]

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        """Every drill by its `DECK/DRILL` id, in deck order."""
        return {entry.id: entry for deck in self.decks.values() for entry in deck.entries}

    @property
    def exercises(self) -> list[Entry]:
        """The drills that have the user write a kernel."""
        return [entry for entry in self.entries.values() if entry.drill.coding]

    def before(self, entry: Entry) -> frozenset[Entry]:
        """All that a drill comes after, directly or not."""
        key = (entry.deck.id, *entry.drill.after)
        if key not in self._earlier:
            self._earlier[key] = frozenset(all_before(entry, self.entries))
        return self._earlier[key]

    def cure(self, slip: str) -> str:
        """What to remember so as not to make a slip again."""
        own = (deck.slips[slip] for deck in self.decks.values() if slip in deck.slips)
        return shared_slips().get(slip) or next(own, "")

    def find(self, spec: str) -> tuple[Deck, list[Entry]]:
        """The deck that `DECK` or `DECK/DRILL` names, and the drills meant. DECK may be a path."""
        if ".toml" in spec.lower():
            end = spec.lower().rindex(".toml") + len(".toml")
            deck, drill_id = _load_deck(Path(spec[:end])), spec[end:].lstrip("/\\")
        else:
            deck_id, _, drill_id = self._present_id(spec).partition("/")
            if deck_id not in self.decks:
                raise self._missing("deck", deck_id, self.decks, self.unloaded, f"{deck_id}.toml")
            deck = self.decks[deck_id]
        chosen = [entry for entry in deck.entries if drill_id in ("", entry.drill.id)]
        if drill_id and not chosen:
            known = [entry.drill.id for entry in deck.entries]
            raise self._missing("drill", drill_id, known, deck.faults, f'drill "{drill_id}"')
        return deck, chosen

    def _present_id(self, spec: str) -> str:
        """A renamed deck or drill can still be asked for by its former id."""
        if spec in self.decks or spec in self.entries:
            return spec
        decks = (deck.id for deck in self.decks.values() if spec in deck.formerly)
        drills = (entry.id for entry in self.entries.values() if spec in entry.former_ids)
        return next(decks, None) or next(drills, spec)

    @staticmethod
    def _missing(
        what: str, name: str, known: Iterable[str], faults: list[str], mention: str
    ) -> DrillroofError:
        if causes := [fault for fault in faults if mention in fault]:
            return DrillroofError("\n".join(causes))
        return UsageError(f'There is no {what} "{name}". {suggest(name, known)}')


def user_decks_dir() -> Path:
    """Where the user's own decks go."""
    return data_dir() / "drills"


def load_library(folders: Iterable[Path] | None = None) -> Library:
    """The decks in these folders, or else the shipped ones and the user's."""
    return Library(folders or (bundled("drills"), user_decks_dir()))


def _load_deck(path: Path) -> Deck:
    from drillroof.decks.load.read import load_deck  # It imports every kind of step.

    return load_deck(path)


def shared_slips() -> Mapping[str, str]:
    """The slips that any deck may name, and their cures."""
    return _slips_file()["slips"]


def slip_title(slip: str) -> str:
    """What a slip is called on screen: its id in words, unless the shared list has better."""
    words = _slips_file()["titles"].get(slip) or re.sub("[-_]", " ", slip)
    return words[:1].upper() + words[1:]


@cache
def _slips_file() -> Mapping[str, Mapping[str, str]]:
    return read_toml(bundled("drills") / "common" / "slips.toml", FORMAT)


def write_starter_deck(path: Path) -> Path:
    """Write a first deck to edit, with an id taken from its file name. It never overwrites."""
    if not path.name or path.name.startswith("."):
        raise UsageError(f'"{path}" cannot name a deck. Give a file name, such as my-deck.toml.')
    if path.suffix.lower() != ".toml":
        path = Path(f"{path}.toml")
    if os.path.lexists(path):
        raise DrillroofError(f"{path} already exists. Choose another name, or remove it first.")
    deck_id = "-".join(re.findall(r"\w+", path.stem.lower()))[:60] or "deck"
    taken = load_library().decks
    while deck_id in taken:
        deck_id = f"my-{deck_id}"
    starter = read_text(bundled("drills") / "common" / "starter.toml")
    write_whole(path, starter.replace('id = "starter"', f'id = "{deck_id}"', 1))
    return path

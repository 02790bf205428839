"""The file that holds a kernel while it is being written."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from drillroof.decks.deck import Entry
from drillroof.files import read_text, write_whole
from drillroof.locations import data_dir


@dataclass(frozen=True, slots=True)
class Draft:
    """A plain source file in the data folder, which any editor may change."""

    path: Path
    starter: str

    def read(self) -> str:
        """What was last saved, or else the starter."""
        return read_text(self.path) if self.path.exists() else self.starter

    def write(self, text: str) -> None:
        """Save it whole."""
        write_whole(self.path, text)

    def put_away(self) -> None:
        """Keep it under another name, so that the next go begins from the starter."""
        with suppress(OSError):
            self.path.replace(self.path.with_suffix(".last.hip"))


def draft_of(entry: Entry, starter: str, *, in_mock: bool = False) -> Draft:
    """An exercise's draft. A mock has its own, and leaves the one from practice alone."""
    name = entry.id.replace("/", ".") + ".mock" * in_mock
    return Draft(data_dir() / "drafts" / f"{name}.hip", starter)

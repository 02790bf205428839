"""The answer log. Whatever becomes of its file, practice goes on and the user is told."""

import copy
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TypeVar

from drillroof.errors import DrillroofError
from drillroof.study.record.database import Checkpoint, DamagedError, Database, opened
from drillroof.study.record.events import Answered, Event
from drillroof.study.record.summary import Summary
from drillroof.text import counted

FILE_NAME = "progress.sqlite3"
# A start after a crash folds at most this many events.
_CHECKPOINT_EVERY = 50
# While answers cannot be saved, the user is told again after this many more.
_REMIND_EVERY = 10

_Result = TypeVar("_Result")


class Log:
    """All that the user has been asked, has answered and has chosen.

    The file is opened for each use, so that other copies of the app can write or replace it.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        # Why the last use of the file failed, if it did.
        self.trouble: str | None = None
        self._saved = Checkpoint(Summary())
        # Events that could not be saved yet.
        self.unsaved: list[Event] = []
        self._since_checkpoint = 0
        self._warnings: list[str] = []

    @property
    def _unsaved_answers(self) -> int:
        """How many answers could not be saved yet."""
        return sum(isinstance(event, Answered) for event in self.unsaved)

    @property
    def unsaved_words(self) -> str:
        """What could not be saved, and why."""
        what = (
            counted(self._unsaved_answers, "answer") if self._unsaved_answers else "Your settings"
        )
        return f"{what} could not be saved. {self.trouble}"

    def summary(self) -> Summary:
        """The summary as of now, with what other copies have added and what is not yet saved."""
        self.try_to(self._catch_up)
        saved = self._saved.summary
        return copy.deepcopy(saved).fold(self.unsaved) if self.unsaved else saved

    def append(self, *events: Event) -> None:
        """Save events durably. If that fails they are kept, and tried again with the next."""
        latest = self.summary().latest if events else ()
        for event in events:
            self.unsaved.append(event.after(latest))
            latest = self.unsaved[-1].order
        self._since_checkpoint += len(events)
        self.try_to(lambda database: database.add(self.unsaved), write=True)
        held = self._unsaved_answers
        if self.trouble and events and held and held % _REMIND_EVERY == 0:
            self._warnings.append(self.unsaved_words)
        if not self.trouble:
            self.unsaved = []
            if self._since_checkpoint >= _CHECKPOINT_EVERY:
                self.checkpoint()

    def checkpoint(self) -> None:
        """Store the summary, if this copy has added to the log."""
        if self.unsaved:
            self.append()
        if self._since_checkpoint and not self.unsaved:
            self._since_checkpoint = 0
            # The answers are safe without it.
            with suppress(DrillroofError):
                self.use(lambda database: database.store(self._catch_up(database)), write=True)

    def merge(self, events: Sequence[Event]) -> list[Event]:
        """Add those of another log's events that this one lacks, all or none, and return them."""
        return self.use(lambda database: database.merge(events), write=True) if events else []

    def use(self, work: Callable[[Database], _Result], *, write: bool = False) -> _Result:
        """Do one transaction, on a fresh file if this one is damaged. Raises DrillroofError."""
        identity = self._identity()
        try:
            with opened(self.path, write=write) as database:
                return work(database)
        except DamagedError as error:
            # Another copy may have replaced the file already.
            if self._identity() == identity:
                self._set_aside(str(error))
        with opened(self.path, write=write) as database:
            return work(database)

    def try_to(self, work: Callable[[Database], _Result], *, write: bool = False) -> _Result | None:
        """As `use`, but a failure gives None and a warning."""
        try:
            result = self.use(work, write=write)
        except DrillroofError as error:
            if not self.trouble:
                self._warnings.append(f"{error} Practice goes on, but is not being saved.")
            self.trouble = str(error)
            return None
        if write or not self.unsaved:
            self.trouble = None
        return result

    def take_warnings(self) -> list[str]:
        """What the user has not yet been told."""
        warnings, self._warnings = self._warnings, []
        return warnings

    def _catch_up(self, database: Database) -> Checkpoint:
        self._saved = database.caught_up(self._saved)
        return self._saved

    def _identity(self) -> int | None:
        with suppress(OSError):
            return self.path.stat().st_ino
        return None

    def _set_aside(self, cause: str) -> None:
        names = (self.path.with_suffix(f".damaged-{number}.sqlite3") for number in count(1))
        aside = next(name for name in names if not name.exists())
        try:
            self.path.rename(aside)
        except OSError as error:
            raise DrillroofError(
                f"{self.path} is damaged ({cause}) and cannot be moved: {error.strerror}. "
                "Move it to another folder."
            ) from None
        from drillroof.study.record.salvage import salvage

        events = salvage(aside)
        answers = counted(sum(isinstance(event, Answered) for event in events), "answer")
        self._warnings.append(
            f"Your progress file was damaged ({cause}). It is set aside as {aside}, and {answers} "
            "could be read from it. If you have an export, `drillroof import` it."
        )
        if events:
            with opened(self.path, write=True) as database:
                database.merge(events)

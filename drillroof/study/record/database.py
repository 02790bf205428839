"""The SQLite file: a table of events that only grows, and the last summary made of them."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from drillroof.errors import DrillroofError
from drillroof.study.record.events import FORMAT, Answered, Asked, Event, decode_event
from drillroof.study.record.summary import RULES, Summary, summarise

SCHEMA = (
    "CREATE TABLE events (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, question TEXT,"
    " missed_at REAL, body TEXT NOT NULL)",
    "CREATE INDEX by_question ON events (question)",
    "CREATE INDEX misses ON events (missed_at) WHERE missed_at IS NOT NULL",
    "CREATE TABLE summary (rules INTEGER PRIMARY KEY, seq INTEGER, id TEXT, body TEXT)",
)
_LOCK_WAIT_S = 5.0
# A generic error from these fixed statements means that a table or column is missing.
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
# The header byte that says which versions of SQLite may write the file: 1 or 2 in a sound one.
_WRITE_VERSION_AT = 18


class DamagedError(DrillroofError):
    """The file is not a sound database of ours."""


class Checkpoint(NamedTuple):
    """A summary of the events up to `seq`, the last of which is `id`."""

    summary: Summary
    seq: int = 0
    id: str = ""


@contextmanager
def opened(path: Path, *, write: bool = False) -> Iterator["Database"]:
    """One transaction. Any failure is a DrillroofError; reading creates nothing."""
    try:
        if write:
            path.parent.mkdir(parents=True, exist_ok=True)
        with closing(_connect(path, write)) as connection:
            # Taking the write lock first, with no WAL, is what lets two copies share the file.
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            _prepare(connection, path, write)
            yield Database(connection)
            connection.execute("COMMIT" if write else "ROLLBACK")
    except (msgspec.DecodeError, UnicodeError) as error:
        raise DamagedError(str(error)) from None
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code in _DAMAGE_CODES or (
            code == sqlite3.SQLITE_READONLY and _header_bars_writing(path)
        ):
            raise DamagedError(str(error)) from None
        raise _unusable(path, str(error)) from None
    except OSError as error:
        raise _unusable(path, str(error.strerror)) from None


def _header_bars_writing(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as stream:
        return stream.read(_WRITE_VERSION_AT + 1)[_WRITE_VERSION_AT:] > bytes([2])
    return False


def _unusable(path: Path, cause: str) -> DrillroofError:
    return DrillroofError(f"{path}: {cause}. Check the folder's permissions and the free space.")


def _connect(path: Path, write: bool) -> sqlite3.Connection:
    try:
        target = path if write or path.stat().st_size else ":memory:"
    except (FileNotFoundError, NotADirectoryError):
        target = ":memory:"
    return sqlite3.connect(target, timeout=_LOCK_WAIT_S, isolation_level=None)


def _prepare(connection: sqlite3.Connection, path: Path, write: bool) -> None:
    """Make the tables of a new file. An older file's records are upgraded as they are read."""
    (found,) = connection.execute("PRAGMA user_version").fetchone()
    if found > 0xFF and 0 < found & 0xFF <= FORMAT:
        raise DamagedError("a byte of its version is wrong")
    if found > FORMAT:
        raise DrillroofError(
            f"{path}: format {found} is newer than this drillroof reads ({FORMAT}). "
            "Upgrade drillroof; the file is untouched."
        )
    if found < 1:
        if connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise DamagedError("it is not a drillroof database")
        for statement in SCHEMA:
            connection.execute(statement)
    if write and found < FORMAT:
        # An earlier release would misread the records that are about to be added.
        connection.execute(f"PRAGMA user_version = {FORMAT}")


class Database:
    """The queries of an open transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute, self._execute_many = connection.execute, connection.executemany

    def add(self, events: Iterable[Event]) -> None:
        """Append the events that are not there yet."""
        self._execute_many(
            "INSERT OR IGNORE INTO events (id, question, missed_at, body) VALUES (?, ?, ?, ?)",
            map(_row, events),
        )

    def merge(self, events: Iterable[Event]) -> list[Event]:
        """Add events from any time and make the summary again. Returns those that were new."""
        held = {event.id: event for event in self.events()}
        new = list({event.id: event for event in events if event.id not in held}.values())
        if new:
            self.add(new)
            self.store(self._rebuilt([*held.values(), *new]))
        return new

    def events(self, after_seq: int = 0) -> list[Event]:
        """Events in the order that they were added."""
        return self._select("seq > ?", after_seq)

    def event(self, event_id: str) -> Event | None:
        """The event with this id."""
        return next(iter(self._select("id = ?", event_id)), None)

    def missed_questions(self, limit: int, skip: int) -> list[list[Event]]:
        """The events of each question that has a miss, newest first."""
        found: dict[str, None] = {}
        for (question,) in self._execute(
            "SELECT question FROM events WHERE missed_at IS NOT NULL"
            " ORDER BY missed_at DESC, seq DESC"
        ):
            found[question] = None
            if len(found) >= limit + skip:
                break
        return [self._select("question = ?", question) for question in list(found)[skip:]]

    def caught_up(self, known: Checkpoint) -> Checkpoint:
        """A summary of the whole log, from `known` or the stored one if either is any use."""
        start = known if self._holds(known.seq, known.id) else None
        start = self._stored(after_seq=start.seq if start else 0) or start
        if start is None:
            return self._rebuilt(self.events())
        return Checkpoint(start.summary.fold(self.events(start.seq)), *self._newest())

    def store(self, checkpoint: Checkpoint) -> None:
        """Keep a summary, so that the next start need not read the events that it covers."""
        self._execute("DELETE FROM summary")
        body = msgspec.json.encode(checkpoint.summary).decode()
        self._execute("INSERT INTO summary VALUES (?, ?, ?, ?)", (RULES, *checkpoint[1:], body))

    def _rebuilt(self, every_event: Iterable[Event]) -> Checkpoint:
        return Checkpoint(summarise(every_event), *self._newest())

    def _stored(self, after_seq: int) -> Checkpoint | None:
        query = "SELECT seq, id, CAST(body AS BLOB) FROM summary WHERE rules = ? AND seq > ?"
        for seq, event_id, body in self._execute(query, (RULES, after_seq)):
            with suppress(msgspec.DecodeError, UnicodeError):
                if self._holds(seq, event_id):
                    return Checkpoint(msgspec.json.decode(body, type=Summary), seq, event_id)
        return None

    def _holds(self, seq: int, event_id: str) -> bool:
        """Whether this row is still this event. It is not if the file has been replaced."""
        query = "SELECT 1 FROM events WHERE seq = ? AND id = ?"
        return bool(self._execute(query, (seq, event_id)).fetchone())

    def _newest(self) -> tuple[int, str]:
        query = "SELECT seq, id FROM events ORDER BY seq DESC LIMIT 1"
        return self._execute(query).fetchone() or (0, "")

    def _select(self, condition: str, value: object) -> list[Event]:
        query = f"SELECT CAST(body AS BLOB) FROM events WHERE {condition} ORDER BY seq"
        return [decode_event(body or b"") for (body,) in self._execute(query, (value,))]


def _row(event: Event) -> tuple[str, str | None, float | None, str]:
    question = event.id if isinstance(event, Asked) else getattr(event, "question", None)
    missed_at = event.at.timestamp() if isinstance(event, Answered) and event.missed else None
    return event.id, question, missed_at, msgspec.json.encode(event).decode()

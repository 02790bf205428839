"""Reading what is left of a damaged progress file."""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

import msgspec

from drillroof.study.record.database import SCHEMA
from drillroof.study.record.events import Event, decode_event

# After this many rows that cannot be read, the table is taken to have ended.
_LONGEST_GAP_ROWS = 2000
# SQLite's default, with which every progress file is made.
_PAGE_BYTES = 4096
# Where a record begins in the file's raw bytes. Inside its own text, quotes are escaped.
_RECORD_START = re.compile(r'\{"event":"')


def salvage(path: Path) -> list[Event]:
    """The events that can still be read in a damaged file, which is left as it is."""
    try:
        content = path.read_bytes()
    except OSError:
        return []
    events: dict[str, Event] = {}
    for body in chain(_bodies_by_row(content), _bodies_by_search(content)):
        with suppress(msgspec.DecodeError, UnicodeError):
            event = decode_event(body)
            events.setdefault(event.id, event)
    return list(events.values())


def _bodies_by_row(content: bytes) -> Iterator[bytes]:
    """Read the table under a new first page, since the header and the schema may be the damage."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(SCHEMA[0])
        first = bytearray(connection.serialize()[:_PAGE_BYTES])
        # With no count of pages in its header, SQLite goes by the file's length.
        first[28:32] = bytes(4)
        connection.deserialize(bytes(first) + content[_PAGE_BYTES:])
        query = "SELECT CAST(body AS BLOB) FROM events WHERE seq = ?"
        seq = last_read = 0
        while (seq := seq + 1) - last_read < _LONGEST_GAP_ROWS:
            with suppress(sqlite3.Error):
                for (body,) in connection.execute(query, (seq,)):
                    yield body or b""
                    last_read = seq


def _bodies_by_search(content: bytes) -> Iterator[bytes]:
    """Find the records that lie whole in the file, though the table no longer leads to them."""
    text, decoder = content.decode("latin-1"), json.JSONDecoder()
    for start in (found.start() for found in _RECORD_START.finditer(text)):
        with suppress(ValueError, RecursionError):
            yield content[start : start + decoder.raw_decode(text[start : start + _PAGE_BYTES])[1]]

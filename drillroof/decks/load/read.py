"""Read a deck file. Only its shape is checked here; formulas are checked when first used."""

import hashlib
import marshal
import sys
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import msgspec

from drillroof import operators
from drillroof.decks.deck import LIMIT_FAULTS, Deck, DeckFile, Entry
from drillroof.decks.drill import Drill
from drillroof.decks.fields import DeckTable, Id, Place, reflow
from drillroof.decks.load import FORMAT
from drillroof.decks.load.model_rows import expand_model_rows, size_of_rows
from drillroof.decks.load.shape import shape_faults
from drillroof.errors import DrillroofError
from drillroof.files import LIMIT_BYTES, parse_toml, read_text, write_whole
from drillroof.locations import cache_dir

LIMIT_DRILLS = 100_000

_Table = TypeVar("_Table", bound=DeckTable)


class _Head(DeckTable, frozen=True, kw_only=True):
    format: int
    id: Id
    title: str
    notes: str = ""
    formerly: tuple[Id, ...] = ()
    slips: dict[str, str] = {}  # noqa: RUF012
    # What its drills have unless they say otherwise.
    kind: str = "drill"
    swap_words: bool = False
    # Steps that end each of its drills.
    closing: list[dict[str, Any]] = []  # noqa: RUF012
    drill: list[Any] = []  # noqa: RUF012


def load_deck(path: Path) -> Deck:
    """The drills that load, and the faults of the rest. Raises if the file is unreadable."""
    file = DeckFile(path, read_text(path))
    document, model_faults = _parse_cached(file.text, path)
    head, faults = _convert(document, _Head, ())
    if head is None:
        drills = document.get("drill")
        head = _Head(
            format=FORMAT, id="", title="", drill=drills if isinstance(drills, list) else []
        )
    deck = Deck(head.id, head.title, file, reflow(head.notes), head.slips, head.formerly)
    deck.faults.extend(file.fault(*fault) for fault in faults)
    if not head.drill:
        deck.faults.append(file.fault(("drill",), "It has no drills. Add a [[drill]] table."))
    seen: set[str] = set()
    for position, raw in enumerate(head.drill):
        room = LIMIT_FAULTS - len(deck.faults)
        drill, faults = _convert(_with_defaults(raw, head, path), Drill, ("drill", position), room)
        faults += model_faults.get(position, ())
        if drill and drill.id in seen:
            faults.append((("drill", position, "id"), "An earlier drill has this id. Rename one."))
        drill_id = raw.get("id") if isinstance(raw, dict) else None
        deck.faults.extend(file.fault(*fault, drill_id) for fault in faults[: max(room, 0)])
        if drill:
            seen.add(drill.id)
            (deck.flawed if faults or not deck.id else deck.entries).append(
                Entry(deck, drill, position)
            )
    return deck


def write_drill(drill: Drill) -> str:
    """A drill's table as JSON, with the keys that a deck would give it."""
    return msgspec.json.encode(drill).decode()


def read_drill(written: str, deck_format: int) -> Drill | None:
    """The drill that `write_drill` wrote under this deck format, or None if it cannot be read."""
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(written, type=Drill) if deck_format <= FORMAT else None
    return None


def _convert(
    raw: object, table: type[_Table], place: Place, most_faults: int = LIMIT_FAULTS
) -> tuple[_Table | None, list[tuple[Place, str]]]:
    """The table, if it makes sense without its unknown keys, and its faults."""
    try:
        return msgspec.convert(raw, table), []
    except msgspec.ValidationError as error:
        if most_faults <= 0:
            return None, []
        found = islice(shape_faults(raw, [table], place), most_faults)
        faults = list(found) or [(place, f"{error}. Correct it.")]
    with suppress(msgspec.ValidationError):
        return msgspec.convert(raw, table), faults
    return None, faults


def _with_defaults(raw: object, head: _Head, deck_path: Path) -> object:
    """A drill's table with its deck's defaults, an id for each step, and whole manifest paths."""
    if not isinstance(raw, dict):
        return raw
    raw.setdefault("kind", head.kind)
    raw.setdefault("swap_words", head.swap_words)
    steps = raw.get("step")
    if isinstance(steps, list):
        steps += map(dict, head.closing)
    for number, step in enumerate(steps if isinstance(steps, list) else (), 1):
        if isinstance(step, dict):
            step.setdefault("id", f"step_{number}")
            if str(step.get("kernel")).endswith(".toml"):
                step["kernel"] = str(deck_path.absolute().parent / step["kernel"])
    return raw


_MODELS_PATH = Path(operators.__file__).with_name("models.toml")
_SEAL_BYTES = hashlib.sha256().digest_size


# A deck's document with its models' rows filled in, and the faults of those by drill.
_Parsed: TypeAlias = tuple[dict[str, Any], dict[int, list[tuple[Place, str]]]]


def _parse(text: str, path: Path) -> _Parsed:
    document = parse_toml(text, path, FORMAT)
    drills = found if isinstance(found := document.get("drill"), list) else []
    if len(drills) > LIMIT_DRILLS:
        raise DrillroofError(f"{path}: it has over {LIMIT_DRILLS:,} drills. Split the deck.")
    repeated = len(str(document.get("closing", ""))) * len(drills) + sum(map(size_of_rows, drills))
    if repeated > LIMIT_BYTES:
        raise DrillroofError(
            f"{path}: its closing steps and from-models rows, written out, are over the limit of "
            f"{LIMIT_BYTES / 1e6:g} MB. Split the deck."
        )
    faults = ((at, expand_model_rows(raw, ("drill", at))) for at, raw in enumerate(drills))
    return document, {at: found for at, found in faults if found}


def _parse_cached(text: str, path: Path) -> _Parsed:
    """As `_parse`, through a cache: parsing every deck would be a tenth of the app's start-up.

    A cached copy is used only if it is whole, and was made from this very text and these models.
    """
    copy = cache_dir() / "decks" / f"{path.name}.{sys.implementation.cache_tag}"
    source = f"{FORMAT}\n{text}".encode() + _MODELS_PATH.read_bytes()
    with suppress(OSError):
        kept = copy.read_bytes()
        if kept == _sealed(source, kept[_SEAL_BYTES:]):
            parsed: _Parsed = marshal.loads(kept[_SEAL_BYTES:])
            return parsed
    parsed = _parse(text, path)
    # A date cannot be marshalled, and the cache may be read-only.
    with suppress(ValueError, DrillroofError):
        write_whole(copy, _sealed(source, marshal.dumps(parsed)))
    return parsed


def _sealed(source: bytes, parsed: bytes) -> bytes:
    return hashlib.sha256(source + parsed).digest() + parsed

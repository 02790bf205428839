"""The records that the log and an export hold, and how those of older formats are upgraded.

They use no type of the running program, so that changing one cannot change what is stored.
A new field needs only a default. For any other change, raise FORMAT and add to `_UPGRADES`.
"""

import os
from collections.abc import Callable
from datetime import date, datetime
from itertools import takewhile
from typing import Annotated, Any, Literal, Self, TypeAlias

import msgspec
from msgspec import Meta

from drillroof.decks import MISSED_BELOW

FORMAT = 2
LEAST_MINUTES, MOST_MINUTES = 5, 480
LONGEST_STEP_S = 1e6
_WEAK_BELOW = 0.75

# A record as JSON gives it, in any format.
_RawEvent: TypeAlias = dict[str, Any]
_Time: TypeAlias = Annotated[datetime, Meta(tz=True)]


def new_id() -> str:
    """An id that no other machine will make, whatever seed it runs with."""
    return os.urandom(12).hex()


class Settings(msgspec.Struct, frozen=True):
    """What the user has chosen. No tracks means all of them."""

    daily_minutes: Annotated[int, Meta(ge=LEAST_MINUTES, le=MOST_MINUTES)] = 20
    tracks: tuple[str, ...] = ()
    interview: date | None = None
    # Whose cards and words questions use.
    vendor: Literal["amd", "nvidia"] | None = None
    level: Literal["beginner", "experienced"] | None = None
    # Whether Home has put its first questions.
    welcomed: bool = False


class _Event(msgspec.Struct, tag_field="event", frozen=True, kw_only=True, omit_defaults=True):
    # Each record names its format, so old ones need no rewriting. A plain default would be omitted.
    format: Annotated[int, Meta(le=FORMAT)] = msgspec.field(default_factory=lambda: FORMAT)
    id: str
    # With the user's own offset, so that its date is their day wherever the log is read.
    at: _Time
    # The times of earlier events that it came after, though a clock that went back says otherwise.
    follows: tuple[_Time, ...] = ()

    def __post_init__(self) -> None:
        if not 1900 < self.at.year < 3000:
            raise ValueError(f"the year {self.at.year} is out of range")

    @property
    def day(self) -> date:
        """The user's local day."""
        return self.at.date()

    @property
    def order(self) -> tuple[datetime, ...]:
        """What events are sorted by. It is their time alone, unless the clock has gone back."""
        return (*self.follows, self.at)

    def after(self, latest: tuple[datetime, ...]) -> Self:
        """This event, made to sort no earlier than the order `latest`."""
        follows = tuple(takewhile(lambda time: time > self.at, latest))
        return msgspec.structs.replace(self, follows=follows)


class DrillVersion(_Event, tag="source", frozen=True, kw_only=True):
    """A drill's table from its deck, as JSON. Its id is a checksum, so it is kept once."""

    definition: str
    deck_format: int


class Asked(_Event, tag="asked", frozen=True, kw_only=True):
    """A question as it was printed, and all that it was drawn from."""

    drill: str
    # The id that its history was under, the first time that it is asked after a rename.
    formerly: str = ""
    deck_title: str
    title: str
    prompt_checksum: int
    prompt: str
    code: str = ""
    # The id of its DrillVersion.
    source: str
    seed: int
    # What its formulas knew of the hardware, such as `gpu.dram`.
    gpu: dict[str, float | str] = msgspec.field(default_factory=dict)
    estimate: bool = False
    vendor: Literal["amd", "nvidia"] | None = None


class Answered(_Event, tag="answered", frozen=True, kw_only=True):
    """A marked step of the question `question`, with its key and working as they were printed.

    `mode`, `kind` and `verdict` may be any word. The schedule follows `score`.
    """

    question: str
    drill: str
    mode: str = "practice"
    step: str
    kind: str
    guessable: bool = False
    # Whether the question has no marked step after this one.
    last: bool = False
    opens_sitting: bool = False
    verdict: str
    score: Annotated[float, Meta(ge=0, le=1)]
    hinted: bool = False
    slip: str | None = None
    catches: tuple[str, ...] = ()
    seconds: Annotated[float, Meta(ge=0, le=LONGEST_STEP_S)]
    par_s: Annotated[float, Meta(ge=1, le=LONGEST_STEP_S)]
    label: str = ""
    ask: str = ""
    options: tuple[str, ...] = ()
    typed: str = ""
    # A spoken answer, if it was typed.
    said: str = ""
    headline: str = ""
    says: str = ""
    key: str = ""
    why: str = ""

    @property
    def is_lesson(self) -> bool:
        """Whether it was a lesson's prediction, which is never held against the user."""
        return self.mode == "lesson"

    @property
    def missed(self) -> bool:
        """Wrong, skipped, or self-marked at under half of the rubric, outside a lesson."""
        return self.score < MISSED_BELOW and not self.is_lesson

    @property
    def is_weak(self) -> bool:
        """Whether it scored too little to be sure of, as when much of a rubric was left out."""
        return self.score < _WEAK_BELOW


class Chose(_Event, tag="chose", frozen=True, kw_only=True):
    """A change of some fields of Settings. The latest for each holds."""

    settings: dict[str, Any]

    def __post_init__(self) -> None:
        super().__post_init__()
        self.applied_to(Settings())

    def applied_to(self, settings: Settings) -> Settings:
        """The settings after this change."""
        return msgspec.convert(msgspec.structs.asdict(settings) | self.settings, Settings)


Event: TypeAlias = DrillVersion | Asked | Answered | Chose


def decode_event(body: bytes | msgspec.Raw) -> Event:
    """A record in JSON, of this format or an older one. Raises msgspec.DecodeError if not."""
    raw = msgspec.json.decode(body, type=_RawEvent)
    found = msgspec.convert(raw.get("format", 1), Annotated[int, Meta(ge=1)])
    for upgrade in _UPGRADES[found - 1 :]:
        upgrade(raw)
    raw["format"] = max(found, FORMAT)
    event: Event = msgspec.convert(raw, Event)
    return event


class _Format1Roof(msgspec.Struct):
    name: str
    source: str
    compute_flops_per_s: dict[str, float]
    memory_bytes_per_s: dict[str, float]
    kind: str = "gpu"
    vendor: str = ""
    launch_s: float | None = None
    memory_bytes: float | None = None
    cache_bytes: float | None = None

    def gpu_names(self) -> dict[str, float | str]:
        facts = msgspec.structs.asdict(self)
        facts = facts.pop("compute_flops_per_s") | facts.pop("memory_bytes_per_s") | facts
        label = f"{self.name} ({self.source}{', CPU' if self.kind == 'cpu' else ''})"
        named = {f"gpu.{name}": fact for name, fact in facts.items() if fact is not None}
        return {"gpu": self.name if self.source == "datasheet" else label, **named}


def _from_format_1(raw: _RawEvent) -> None:
    match raw.get("event"):
        case "source":
            raw["deck_format"] = 1
        case "asked" if raw.get("roof"):
            raw["gpu"] = msgspec.convert(raw["roof"], _Format1Roof).gpu_names()
        case "answered":
            raw["guessable"] = raw.get("kind") in ("bound", "choice", "order", "spoken")
        case "chose":
            names = ("daily_minutes", "tracks", "interview")
            raw["settings"] = {name: raw[name] for name in names if name in raw}


# Each changes a record in place, from one format to the next.
_UPGRADES: tuple[Callable[[_RawEvent], None], ...] = (_from_format_1,)

"""The questions of a mock interview and of the placement round, and a verdict on a mock."""

import random
from collections.abc import Sequence
from itertools import cycle
from typing import Literal, TypeAlias

from drillroof.decks.deck import Entry
from drillroof.study.sitting import Turn

MOCK_MINUTES = (15, 30, 45)
CASE_FROM_MINUTES, KERNEL_FROM_MINUTES = 15, 30
PLACEMENT_MINUTES = 10

MockPart: TypeAlias = Literal["Warm-up", "Case", "Spoken", "Kernel", "Reading", "Problem"]

# Par is for someone who knows the drill. The rest of the clock is thinking time.
_FILLED_SHARE = 0.85
# The most of the clock that each may take, unless none is that short.
_LONGEST_SHARES: dict[MockPart, float] = {
    "Warm-up": 0.1,
    "Case": 0.7,
    "Spoken": 0.2,
    "Kernel": 0.34,
}
# What is asked in its place, where the decks or this machine have none.
_STAND_INS: dict[MockPart, MockPart] = {"Case": "Problem", "Kernel": "Reading"}
_FURTHER_PARTS: tuple[MockPart, ...] = ("Case", "Problem", "Reading", "Problem", "Spoken", "Kernel")
# It explains itself as it goes, which no interviewer would.
_TUTORIAL = "basics/first-kernel"
_READING_DECK = "reading"
_VERDICTS = ((0.85, "strong"), (0.65, "nearly there"), (0.0, "needs work"))
_STEPS_TO_JUDGE = 8


def part_of(entry: Entry) -> MockPart:
    """The part of an interview that a drill can be."""
    drill = entry.drill
    if drill.kind in ("case", "code"):
        return "Case" if drill.kind == "case" else "Kernel"
    if any(step.skill == "explain" for step in drill.steps):
        return "Spoken"
    if drill.code or entry.deck.id == _READING_DECK:
        return "Reading"
    return "Warm-up" if drill.level == 1 else "Problem"


def mock_turns(entries: Sequence[Entry], minutes: int, generator: random.Random) -> list[Turn]:
    """A warm-up, a case, a spoken question and a kernel, as the time allows. More fill the rest."""
    asked = [entry for entry in entries if entry.drill.kind != "lesson" and entry.id != _TUTORIAL]
    pool = {entry: part_of(entry) for entry in generator.sample(asked, len(asked))}
    least_minutes = {"Case": CASE_FROM_MINUTES, "Kernel": KERNEL_FROM_MINUTES}
    picked: list[Entry] = []

    def offered(part: MockPart) -> list[Entry]:
        if minutes < least_minutes.get(part, 0):
            return []
        return [entry for entry in pool if pool[entry] == part and entry not in picked]

    def best(suited: list[Entry], longest_s: float) -> Entry | None:
        fitting = (entry for entry in suited if _par_s(entry) <= longest_s)
        return min(fitting, key=lambda entry: _drawbacks(entry, picked), default=None)

    for part, share in _LONGEST_SHARES.items():
        if part != "Kernel" or minutes >= KERNEL_FROM_MINUTES:
            suited = offered(part) or offered(_STAND_INS.get(part, part))
            entry = best(suited, share * minutes * 60) or min(suited, key=_par_s, default=None)
            picked += [entry] if entry else []
    failures = 0
    for part in cycle(_FURTHER_PARTS):
        entry = best(offered(part), _FILLED_SHARE * minutes * 60 - sum(map(_par_s, picked)))
        picked += [entry] if entry else []
        if (failures := 0 if entry else failures + 1) == len(_FURTHER_PARTS):
            break
    return [Turn(entry, scaffold=False) for entry in picked]


def verdict_on(right: int, steps: int) -> str:
    """A word or two for a mock in which this many of the marked steps were right."""
    if steps < _STEPS_TO_JUDGE:
        return "too little to judge"
    return next(words for least, words in _VERDICTS if right >= least * steps)


def _drawbacks(entry: Entry, picked: Sequence[Entry]) -> tuple[bool, int]:
    """Whole kernels come first, to write or to read. Then come the decks used least so far."""
    kernel = entry.drill.coding
    is_whole = kernel.task == "blank" if kernel else entry.deck.id == _READING_DECK
    return not is_whole, sum(e.deck is entry.deck for e in picked)


def placement_turns(entries: Sequence[Entry]) -> list[Turn]:
    """From each deck that has warm-ups, a short harder drill that cannot be guessed."""
    decks = dict.fromkeys(entry.deck for entry in entries if entry.drill.level == 1)
    telling = [
        entry
        for entry in entries
        if entry.drill.level > 1
        and part_of(entry) != "Spoken"
        and any(step.has_value and not step.guessable for step in entry.drill.steps)
    ]
    by_deck = ([entry for entry in telling if entry.deck is deck] for deck in decks)
    return [
        Turn(min(own, key=lambda e: (not e.drill.core, _par_s(e))), scaffold=False)
        for own in by_deck
        if own
    ]


def _par_s(entry: Entry) -> float:
    return entry.drill.par_s(scaffold=False)

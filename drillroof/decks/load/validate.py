"""Faults that a drill has whatever is drawn: syntax, unknown names, cycles."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from typing import TypeAlias

import msgspec

from drillroof.decks.deck import Entry, first_faults
from drillroof.decks.drill import Drill, names_read
from drillroof.decks.fields import CODE_SLOT, Place, Written
from drillroof.decks.hardware import GPU_NAMES, NEEDS
from drillroof.errors import suggest
from drillroof.expr.formula import IDENTIFIER, KEYWORDS
from drillroof.expr.syntax import ExprError
from drillroof.roofs.datasheets import datasheets

LIMIT_DRILL_BYTES = 50_000
LIMIT_NAMES = 100
LIMIT_MISTAKES = 20

Faults: TypeAlias = Iterator[tuple[Place, str]]


@lru_cache(maxsize=1024)
def static_faults(entry: Entry) -> tuple[str, ...]:
    """Every fault that a drill has whatever is drawn. A drill that has none can be drawn."""
    drill = entry.drill
    if excess := _excess(drill):
        return (entry.fault((), f"It has more than {excess}. Split it."),)
    return tuple(first_faults(entry.fault(*fault) for fault in _faults(drill)))


def _faults(drill: Drill) -> Faults:
    yield from chain(_naming_faults(drill), _given_faults(drill), _key_faults(drill))
    parsed: dict[Written, frozenset[str]] = {}
    for written in drill.written:
        key, *below = written.place
        try:
            step = drill.steps[int(below[0])] if key == "step" else None
            parsed[written] = names_read([written], step)
        except ExprError as error:
            yield written.place, f"{_key_name(written)}: {error}"
    yield from _unknown_names(drill, parsed)
    # Following names from one definition to the next needs every formula to have parsed.
    with suppress(ExprError):
        yield from chain(_cycles(drill), _early_reads(drill, parsed))


def _excess(drill: Drill) -> str | None:
    """The limit that it is past, if any. Checking such a drill would take minutes."""
    if len(msgspec.json.encode(drill)) > LIMIT_DRILL_BYTES:
        return f"{LIMIT_DRILL_BYTES // 1000} kB of text"
    if len(drill.given) + len(drill.let) > LIMIT_NAMES:
        return f"{LIMIT_NAMES} names"
    if any(len(step.mistakes) > LIMIT_MISTAKES for step in drill.steps):
        return f"{LIMIT_MISTAKES} mistakes in a step"
    return None


def _naming_faults(drill: Drill) -> Faults:
    places: list[tuple[Place, str]] = [
        *((("given", name), name) for name in drill.given),
        *((("let", name), name) for name in drill.let),
        *((("step", index, "id"), step.id) for index, step in enumerate(drill.step)),
    ]
    seen: set[str] = set()
    for place, name in places:
        if name in ("gpu", *KEYWORDS):
            yield place, f'The name "{name}" is reserved. Choose another.'
        elif name in seen:
            yield place, f'"{name}" is defined twice. Rename one.'
        elif place[0] != "step" and not re.fullmatch(IDENTIFIER, name):
            yield place, f'No formula could name "{name}". Use letters, digits and "_".'
        seen.add(name)


def _given_faults(drill: Drill) -> Faults:
    for name, choices in drill.given_choices.items():
        if uneven := {key for choice in choices for key in choice.keys() ^ choices[0].keys()}:
            yield ("given", name), f"Only some rows have {min(uneven)}. Give all the same fields."
        values = (value for choice in choices for value in choice.values())
        if any(isinstance(value, float) and not math.isfinite(value) for value in values):
            yield ("given", name), f'"{name}" is not finite. Give it a number.'


def _key_faults(drill: Drill) -> Faults:
    cards = [roof.name for roof in datasheets()]
    for name in drill.gpus:
        if name not in cards:
            yield ("gpus",), f'There is no datasheet "{name}". {suggest(name, cards)}'
    for name in drill.needs:
        if name not in NEEDS:
            yield ("needs",), f'"{name}" is not something to need of a card. {suggest(name, NEEDS)}'
    for index, step in enumerate(drill.steps):
        for key, message in step.faults():
            yield ("step", index, key), f"{key}: {message}"


def _unknown_names(drill: Drill, parsed: Mapping[Written, frozenset[str]]) -> Faults:
    known = {*drill.definitions, *drill.late_names}
    known.update(*(choice for choices in drill.given_choices.values() for choice in choices))
    for written, names in parsed.items():
        for name in sorted(names - known - set(GPU_NAMES)):
            meant = known if "." in name else known - drill.late_names.keys()
            fix = suggest(name, GPU_NAMES if name.startswith("gpu.") else sorted(meant))
            yield written.place, f'{_key_name(written)} uses "{name}", which is not defined. {fix}'
    # Any other word in such quotes may be a comment's, and stands as it is.
    for name in CODE_SLOT.findall(drill.code):
        if name.partition(".")[0] in drill.given and name not in known:
            yield (
                ("code",),
                f'code uses "{name}", which is not defined. {suggest(name, sorted(known))}',
            )


def _cycles(drill: Drill) -> Faults:
    try:
        TopologicalSorter(drill.direct_reads).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        steps = [step.id for step in drill.step]
        place = ("step", steps.index(cycle[0])) if cycle[0] in steps else ("let", cycle[0])
        yield place, f"These names form a cycle: {' -> '.join(cycle)}. Define one from the givens."


def _early_reads(drill: Drill, parsed: Mapping[Written, frozenset[str]]) -> Faults:
    """A step's readings, answer and mark exist only for its own `why` and for later steps."""
    late = drill.late_names
    for written in () if drill.all_reads.isdisjoint(late) else parsed:
        key, *below = written.place
        position = (int(below[0]) if key == "step" else -1) + (below[1:] == ["why"])
        early = [n for n in drill.reach(parsed[written]) if late.get(n, -2) >= position]
        if early and key != "let":
            name = min(early)
            runs = drill.steps[late[name]].readings
            until = "that kernel has run" if runs else "that step is answered"
            cause = f'{_key_name(written)} needs "{name}" before {until}'
            yield written.place, f"{cause}. Move that step earlier."


def _key_name(written: Written) -> str:
    return next(key for key in reversed(written.place) if isinstance(key, str))

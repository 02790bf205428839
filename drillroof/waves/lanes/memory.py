"""Loads, stores and atomics: finds each lane's region, guards its bounds, checks and counts."""

from collections.abc import Iterator, Mapping
from math import gcd

import numpy as np

from drillroof.waves.build.ir import Instruction, IrType
from drillroof.waves.build.routine import ACCESSES, ANYWHERE, Routine
from drillroof.waves.lanes.arithmetic import (
    Array,
    Operation,
    Value,
    fitted,
    from_words,
    signed,
    to_words,
)
from drillroof.waves.lanes.checker import FaultChecker, Touch
from drillroof.waves.lanes.counter import LaneCounter
from drillroof.waves.lanes.grid import LaneGroup
from drillroof.waves.lanes.regions import Region

UPDATES: dict[str, Operation] = {
    **dict.fromkeys(("add", "fadd"), np.add),
    **dict.fromkeys(("sub", "fsub"), np.subtract),
    **dict.fromkeys(("max", "umax", "fmax"), np.fmax),
    **dict.fromkeys(("min", "umin", "fmin"), np.fmin),
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "xchg": lambda _, new: new,
    "uinc_wrap": lambda old, top: np.where(old >= top, 0, old + 1),
    "udec_wrap": lambda old, top: np.where((old == 0) | (old > top), top, old - 1),
}

_Part = tuple[Array | slice, Touch]  # which of the group's lanes, and what they touch


class LaneMemory:
    """All the regions of one run, by the names of the values that point to them."""

    def __init__(
        self,
        routine: Routine,
        regions: Mapping[str, Region],
        checker: FaultChecker | None,
        counter: LaneCounter | None,
    ) -> None:
        self.regions = list(dict.fromkeys(regions.values()))
        self._routine, self.checker, self._counter = routine, checker, counter
        self._candidates: dict[Instruction, list[Region]] = {}
        for found in routine.instructions:
            if found.op in ACCESSES:
                origins = routine.origins(found.pointer)
                known = ANYWHERE not in origins and origins <= regions.keys()
                reached = {regions[name] for name in origins} if known else self.regions
                self._candidates[found] = sorted(reached, key=lambda region: region.base)
                for region in reached:
                    region.writable |= found.op != "load" and region.space != "constant"

    def never_changes(self, found: Instruction) -> bool:
        """Whether an instruction touches only memory that the kernel does not write, if any."""
        regions = self._candidates.get(found, ())
        return not any(r.writable or r.space in ("shared", "private") for r in regions)

    def load(self, access: Instruction, group: LaneGroup, address: Array) -> Array:
        if (own := self._same_private_words(access, address)) is not None:
            return from_words(own[:, group.slots], access.type)
        value = None
        for chosen, touch in self._touches(access, group, address):
            if checker := self._checking(touch):
                checker.read(touch)
            part = from_words(touch.region.words.take(touch.cells), access.type)
            if isinstance(chosen, slice):
                return part
            value = _zeros(access.type, group) if value is None else value
            value[..., chosen] = part
        return _zeros(access.type, group) if value is None else value

    def store(self, access: Instruction, group: LaneGroup, value: Array, address: Array) -> None:
        if (own := self._same_private_words(access, address)) is not None:
            own[:, group.slots] = to_words(value, access.type, own.itemsize)
            return
        for chosen, touch in self._touches(access, group, address):
            self._write(touch, group.each(value)[..., chosen])

    def _same_private_words(self, access: Instruction, address: Array) -> Array | None:
        """A short cut for lanes that use the same place in their own arrays: a row a word."""
        region, *others = self._candidates[access]
        if others or region.space != "private" or len(address) > 1:
            return None
        offset, width = int(address[0]) - region.base, access.type.width_bytes
        word = access.type.scalar.width_bytes
        if not 0 <= offset <= region.size_bytes - width or offset % word or word & word - 1:
            return None
        copies = region.data.view(f"u{word}").reshape(-1, region.copy_bytes // word)
        return copies.T[offset // word : (offset + width) // word]

    def update(self, access: Instruction, group: LaneGroup, address: Array, *given: Array) -> Value:
        """An atomic. Lanes that meet at an address take their turns in order."""
        swaps, type_ = access.op == "cmpxchg", access.accessed_type
        before = _zeros(type_, group)
        for chosen, touch in self._touches(access, group, address):
            if checker := self._checking(touch):
                self._note_atomic(checker, touch)
            old = from_words(touch.region.words[touch.cells], type_)
            operands = [group.each(value)[chosen] for value in given]
            _, first, place = np.unique(touch.cells[0], return_index=True, return_inverse=True)
            held = old[first]
            if swaps:
                before[chosen] = _swap_in_turn(held, place, *operands)
            else:
                used = access.name in self._routine.used
                before[chosen] = _update_in_turn(access.words[-1], held, place, operands[0], used)
            self._write(touch, fitted(held, type_)[place])
        return (before, before == given[0]) if swaps else before

    def _note_atomic(self, checker: FaultChecker, touch: Touch) -> None:
        exchanges = "xchg" in touch.access.words
        if not exchanges:
            checker.read(touch)
        if exchanges or touch.access.op == "cmpxchg":  # as a lock is given up
            checker.mark("released", touch.group)

    def _checking(self, touch: Touch) -> FaultChecker | None:
        """The checker, if another lane could change what is touched."""
        region, checker = touch.region, self.checker
        can_change = region.space == "shared" or (region.space == "global" and region.writable)
        if not (checker and can_change):
            return None
        lockstep = region.space == "shared" and touch.access.op == "load"
        if not lockstep and self._routine.watches(touch.access):
            checker.mark("acquired", touch.group)
        # A shared word must always be known as written, or a later read would be accused.
        needed = region.space == "shared" and touch.access.op != "load"
        return checker if needed or not checker.in_a_hurry else None

    def _write(self, touch: Touch, value: Array) -> None:
        words, checker = touch.region.words, self._checking(touch)
        if touch.region.space == "constant":
            return
        new = to_words(value, touch.access.accessed_type, words.itemsize)
        old = words.take(touch.cells) if checker else new
        words[touch.cells] = new
        if checker:
            checker.write(touch, old, new, words.take(touch.cells))

    def _touches(self, access: Instruction, group: LaneGroup, address: Array) -> Iterator[_Part]:
        """The access, split by region, without the lanes that are out of bounds."""
        type_ = access.accessed_type
        width, checker = type_.width_bytes, self.checker
        for chosen, region, offsets in self._by_region(access, group, address.view(np.int64)):
            lanes = group if isinstance(chosen, slice) else group.where(chosen)
            end = int(np.maximum.reduce(offsets.view(np.uint64))) + width
            if end <= region.size_bytes:
                region.reached_bytes = max(region.reached_bytes, end)
            elif not (inside := region.holds(lanes.each(offsets), width)).all():
                offsets = lanes.each(offsets)
                if checker:
                    checker.stray(access, region, lanes.where(~inside), offsets[~inside])
                if not inside.any():
                    continue
                chosen = np.arange(len(group))[chosen][inside]
                lanes, offsets = lanes.where(inside), offsets[inside]
            low_bits = int(np.bitwise_or.reduce(offsets))
            if low_bits % access.align and checker and checker.needs_alignment(region):
                offsets = lanes.each(offsets)
                odd = offsets % access.align > 0
                checker.stray(access, region, lanes.where(odd), offsets[odd], misaligned=True)
            if self._counter:
                self._counter.access(access, region, lanes, offsets)
            word = region.word_bytes = gcd(region.word_bytes, type_.scalar.width_bytes, low_bits)
            offsets = lanes.each(offsets) if region.writable else offsets
            spread = (
                offsets[None] if width == word else offsets + np.arange(0, width, word)[:, None]
            )
            cells = region.locate(spread, lanes) >> word.bit_length() - 1
            yield chosen, Touch(access, region, lanes, offsets, cells)

    def _by_region(
        self, access: Instruction, group: LaneGroup, address: Array
    ) -> list[tuple[Array | slice, Region, Array]]:
        regions = self._candidates[access]
        if len(regions) > 1:
            bases = np.array([region.base for region in regions])
            nearest = np.searchsorted((bases[1:] + bases[:-1]) // 2, address)
            if (nearest != nearest[0]).any():
                parts = ((np.flatnonzero(nearest == n), regions[n]) for n in np.unique(nearest))
                return [(chosen, region, address[chosen] - region.base) for chosen, region in parts]
            regions = [regions[nearest[0]]]
        return [(slice(None), regions[0], address - regions[0].base)]


def _zeros(type_: IrType, group: LaneGroup) -> Array:
    return from_words(np.zeros((type_.count, len(group)), f"u{type_.scalar.size}"), type_)


def _update_in_turn(name: str, held: Array, place: Array, operand: Array, used: bool) -> Array:
    """Apply each lane's update to `held[place]`, and give what each lane found there."""
    update, before = UPDATES[name], np.zeros_like(operand)
    found = before
    if name in ("min", "max"):
        held, operand, found = signed(held), signed(operand), signed(before)
    if isinstance(update, np.ufunc) and not used:
        update.at(held, place, operand)
        return before
    order = np.argsort(place, kind="stable")
    counts = np.bincount(place)
    starts = np.cumsum(counts) - counts
    if isinstance(update, np.ufunc) and len(held) < counts.max():
        for at, lanes in enumerate(np.split(order, starts[1:])):
            running = update.accumulate(np.append(held[at], operand[lanes]), dtype=held.dtype)
            found[lanes], held[at] = running[:-1], running[-1]
        return before
    for turn in range(counts.max()):
        lanes = order[starts[counts > turn] + turn]
        found[lanes] = held[place[lanes]]
        held[place[lanes]] = update(found[lanes], operand[lanes])
    return before


def _swap_in_turn(held: Array, place: Array, expected: Array, new: Array) -> Array:
    """Compare and swap. Each round settles the lanes up to each address's next success."""
    before, lanes = np.zeros_like(expected), np.arange(len(place))
    while len(lanes):
        before[lanes] = held[place[lanes]]
        hopeful = lanes[before[lanes] == expected[lanes]]
        winner = np.full(len(held), len(place))
        np.minimum.at(winner, place[hopeful], hopeful)
        won = winner < len(place)
        held[won] = new[winner[won]]
        lanes = lanes[lanes > winner[place[lanes]]]
    return before

"""Finds races and reads of unwritten shared memory, and words every kind of fault.

Each word of memory remembers its last writer and two of its readers, as stamps: an event's number
above a lane's slot. Two accesses are in order if one lane made both, or if a barrier, a wave's own
synchronisation, or a fence and an atomic came between them. Otherwise they race, unless the word
does not change, or both are atomic, or both are in one of the idioms of `_excused`.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from math import prod

import numpy as np

from drillroof.text import counted
from drillroof.waves.build.ir import VOID, Instruction
from drillroof.waves.lanes.arithmetic import Array
from drillroof.waves.lanes.grid import LaneGroup, LaunchGrid
from drillroof.waves.lanes.regions import Region, grown
from drillroof.waves.results import FaultKind, KernelFault

_MOST_FAULTS = 20
_SLOT_BITS = 28
_SLOT = (1 << _SLOT_BITS) - 1
_MOST_PENDING_CELLS = 2**22
_any = np.count_nonzero  # several times quicker than `any` on a few lanes
_VERBS = {"load": ("reads", "read"), "store": ("writes", "wrote")}


@dataclass(slots=True)
class _Shadow:
    """What is remembered of one region's words."""

    word_bytes: int
    writers: Array = field(default_factory=lambda: np.zeros(0, "i8"))
    readers: list[Array] = field(default_factory=list)
    storers: list[Array] = field(default_factory=list)  # the last plain writers, beside atomics
    # Reads wait here until a write needs them. A barrier often makes them needless first.
    pending: list[tuple[Array, Array]] = field(default_factory=list)
    pending_cells: int = 0
    last_write: int = 0
    # For events in which lanes wrote the same value: who did, as a word above a slot.
    agreed: list[Array] = field(default_factory=list)
    agreed_events: set[int] = field(default_factory=set)

    def resize(self, resized: Callable[[Array], Array]) -> None:
        self.writers = resized(self.writers)
        self.readers = [resized(stamps) for stamps in self.readers]
        self.storers = [resized(stamps) for stamps in self.storers]


@dataclass(slots=True)
class Touch:
    """One instruction's access to one region: `cells` has a row for each word, a column a lane."""

    access: Instruction
    region: Region
    group: LaneGroup
    offsets: Array
    cells: Array


class FaultChecker:
    """The faults of one launch."""

    def __init__(self, grid: LaunchGrid, vendor: str) -> None:
        # A shuffle from an idle lane gives 0 on AMD, and is undefined on NVIDIA. There a huge float
        # stands in, which spoils a sum or a maximum that uses it.
        self.idle_word = 0x7E000000 if vendor == "nvidia" else 0
        self.idle_shuffle_line = 0  # of the first such shuffle
        self.early_returns: dict[int, KernelFault] = {}  # by line: barriers that lanes left before
        self.faults: dict[tuple[FaultKind, int], KernelFault] = {}
        self.in_a_hurry = False  # in a long loop, which has shown its races by now
        self._grid, self._vendor = grid, vendor
        self._events = [Instruction("none", VOID)]
        self._shadows: dict[Region, _Shadow] = {}
        blocks = prod(grid.blocks)
        self._wave_synced = np.zeros(blocks * grid.block_slots // grid.wave_lanes, "i8")
        self._by_block: dict[str, Array] = defaultdict(lambda: np.zeros(blocks, "i8"))
        self._all_synced = 0

    def report(self, fault: KernelFault) -> None:
        mirrored = self.faults.get((fault.kind, fault.other_line or 0))
        if mirrored and mirrored.other_line == fault.line:
            return
        if len(self.faults) < _MOST_FAULTS or fault.kind == "endless":
            self.faults.setdefault((fault.kind, fault.line), fault)

    def findings(self, is_opencl: bool) -> tuple[tuple[KernelFault, ...], tuple[str, ...]]:
        """The faults by line, and notes on what is only unwise."""
        # The hardware lets a barrier go without threads that have returned. OpenCL forbids it, and
        # elsewhere it is a bug if they leave shared memory unwritten.
        if is_opencl or any(kind == "uninitialised" for kind, _ in self.faults):
            for line in list(self.early_returns):
                self.report(self.early_returns.pop(line))
        notes = tuple(
            f"Some threads return before the barrier on line {line}. That does no harm "
            "here, but it is safer to guard their work and let them reach it."
            for line in self.early_returns
        )
        return tuple(sorted(self.faults.values(), key=lambda fault: fault.line)), notes

    def next_batch(self) -> None:
        for region, shadow in list(self._shadows.items()):
            if region.space == "shared":
                del self._shadows[region]
            else:
                self._settle(shadow)

    def barrier(self, group: LaneGroup, everyone: bool) -> None:
        self.mark("synced", group)
        if everyone:
            self._all_synced = len(self._events)
            for region, shadow in self._shadows.items():
                if region.space == "shared":
                    shadow.pending, shadow.pending_cells, shadow.agreed = [], 0, []

    def wave_barrier(self, group: LaneGroup) -> None:
        self._wave_synced[group.in_grid // self._grid.wave_lanes] = len(self._events)

    def mark(self, what: str, group: LaneGroup) -> None:
        """Note that these lanes' blocks have `synced`, `released` or `acquired`."""
        self._by_block[what][group.in_grid // self._grid.block_slots] = len(self._events)

    def needs_alignment(self, region: Region) -> bool:
        return self._vendor == "nvidia" and region.space != "private"

    def stray(
        self,
        access: Instruction,
        region: Region,
        group: LaneGroup,
        offsets: Array,
        misaligned: bool = False,
    ) -> None:
        """Report the first of these lanes, which are outside a region or misaligned in it."""
        if ("out-of-bounds", access.line) in self.faults:
            return
        offset, touch = int(offsets[0]), Touch(access, region, group, offsets, offsets[None, :0])
        if misaligned:
            why = f"as {access.align} bytes at byte {offset}, which is not aligned to them"
        elif offset < 0:
            why = f"before the start of {region.name}"
        elif region.bounded:
            length = counted(region.size_bytes // region.element_bytes, "element")
            past = offset < region.size_bytes
            why = f"{'and on past the end: ' if past else 'but '}{region.name} has {length}"
        else:
            why = "far past any end. An unsigned index may have gone below zero"
        self._accuse("out-of-bounds", touch, (0, 0), f", {why}.")

    def read(self, touch: Touch) -> None:
        shadow, stamps = self._begin(touch)
        shared = touch.region.space == "shared"
        writers = shadow.writers[touch.cells]
        if shared and not writers.all():
            ending = " in shared memory, which no thread has written."
            self._accuse("uninitialised", touch, _first(writers == 0), ending)
        if shadow.last_write >= (self._all_synced if shared else 0):
            self._race(touch, shadow, writers)
        if touch.access.op == "load":
            shadow.pending.append((touch.cells, stamps))
            shadow.pending_cells += touch.cells.size + 64
            if shadow.pending_cells > _MOST_PENDING_CELLS:
                self._settle(shadow)

    def write(self, touch: Touch, old: Array, new: Array, kept: Array) -> None:
        """`new` is what each lane wrote, and `kept` what memory holds after all of them."""
        shadow, stamps = self._begin(touch)
        self._settle(shadow)
        cells, writers = touch.cells, shadow.writers[touch.cells]
        changes = (old != new) | (writers == 0) if touch.region.space == "shared" else old != new
        if _any(changes):
            for earlier in (writers, *(each[cells] for each in shadow.readers + shadow.storers)):
                self._race(touch, shadow, earlier * changes)
        if touch.access.op != "store" and not shadow.storers:
            shadow.storers = [shadow.writers.copy()]
        shadow.writers[cells] = stamps
        shadow.last_write = len(self._events) - 1
        if touch.access.op == "store":
            winners = shadow.writers[cells]
            for storers in shadow.storers:
                storers[cells] = winners
            if _any(new != kept):
                self._race(touch, shadow, winners * (new != kept), at_once=True)
            repeats = ~changes & (writers != 0) & (writers & _SLOT != touch.group.in_grid)
            if _any(repeats) or _any(winners != stamps):
                shadow.agreed.append((cells << _SLOT_BITS | touch.group.in_grid).ravel())
                shadow.agreed += [(cells << _SLOT_BITS | writers & _SLOT)[repeats]]
                shadow.agreed = shadow.agreed[-64:]
                shadow.agreed_events.add(shadow.last_write)

    def _begin(self, touch: Touch) -> tuple[_Shadow, Array]:
        """The region's shadow, fitted to its present words, and the stamps of a new event."""
        region = touch.region
        shadow = self._shadows.get(region) or _Shadow(region.word_bytes)
        self._shadows[region] = shadow
        if shadow.word_bytes != region.word_bytes:
            self._settle(shadow)
            finer, shadow.word_bytes = shadow.word_bytes // region.word_bytes, region.word_bytes
            shadow.resize(lambda stamps: stamps.repeat(finer))
        words = len(region.data) // region.word_bytes
        if words > len(shadow.writers):
            shadow.resize(lambda stamps: grown(stamps, words))
        self._events.append(touch.access)
        return shadow, touch.group.in_grid | len(self._events) - 1 << _SLOT_BITS

    def _settle(self, shadow: _Shadow) -> None:
        """Keep each word's latest reader, and the unordered one that is furthest from it."""
        if shadow.pending and not shadow.readers:
            shadow.readers = [np.zeros(len(shadow.writers), "i8") for _ in range(2)]
        for cells, stamps in shadow.pending:
            latest, furthest = shadow.readers
            earlier = (latest[cells], furthest[cells])
            latest[cells] = stamps
            winners = latest[cells]
            slots = winners & _SLOT
            rivals = [
                (o, loose) for o in earlier if (loose := self._unordered(o, slots)) is not None
            ]
            if not rivals and not _any(winners != stamps):
                continue
            best = np.broadcast_to(stamps, cells.shape)
            for other, loose in rivals:
                further = loose & (self._distance(other, slots) > self._distance(best, slots))
                best = np.where(further, other, best)
            # Backwards, since the last assignment wins and the lowest lane is furthest.
            furthest[cells.ravel()[::-1].copy()] = best.ravel()[::-1].copy()
        shadow.pending, shadow.pending_cells = [], 0

    def _distance(self, stamps: Array, slots: Array) -> Array:
        """0 for the same lane, 1 in the same wave, 2 in the same block, and otherwise 3."""
        sizes = (1, self._grid.wave_lanes, self._grid.block_slots)
        return np.sum([(stamps & _SLOT) // size != slots // size for size in sizes], 0, dtype="i1")

    def _unordered(self, stamps: Array, slots: Array) -> Array | None:
        """Which earlier accesses nothing puts before these lanes' own, or None for none."""
        others = stamps & _SLOT
        loose: Array = (others != slots) & (stamps != 0)
        if not _any(loose):
            return None
        events, grid = stamps >> _SLOT_BITS, self._grid
        for size, synced in (
            (grid.block_slots, self._by_block["synced"]),
            (grid.wave_lanes, self._wave_synced),
        ):
            loose &= (others // size != slots // size) | (synced[slots // size] <= events)
            if not _any(loose):
                return None
        if "released" in self._by_block:
            released = self._by_block["released"][others // grid.block_slots]
            acquired = self._by_block["acquired"][slots // grid.block_slots]
            loose &= (released <= events) | (acquired <= events)
        return loose if _any(loose) else None

    def _race(self, touch: Touch, shadow: _Shadow, earlier: Array, at_once: bool = False) -> None:
        access, slots = touch.access, touch.group.in_grid
        loose = None if ("race", access.line) in self.faults else self._unordered(earlier, slots)
        if loose is None:
            return
        events, wave = earlier >> _SLOT_BITS, self._grid.wave_lanes
        for event in np.unique(events[loose]).tolist():
            other, racing = self._events[event], loose & (events == event)
            if "volatile" in access.words and not at_once:  # it relies on a wave's lockstep
                racing &= (earlier & _SLOT) // wave != slots // wave
            if access.op == "load" and event in shadow.agreed_events and shadow.agreed:
                racing &= ~np.isin(touch.cells << _SLOT_BITS | slots, np.concatenate(shadow.agreed))
            if _any(racing) and not _excused(access, other, touch.region):
                at = _first(racing)
                self._accuse_of_race(touch, at, other, int(earlier[at]) & _SLOT, at_once)
                return

    def _accuse_of_race(
        self, touch: Touch, at: tuple[int, int], other: Instruction, slot: int, at_once: bool
    ) -> None:
        grid = self._grid
        together = grid.lane(slot).block == grid.lane(touch.group.in_grid[at[1]]).block
        if at_once:
            ending = f", and {grid.named(slot)} writes another value there on the same line."
        else:
            did = _VERBS.get(other.op, ("", "updated"))[1]
            why = "No barrier lies between them" if together else "Blocks run in any order"
            ending = f", which {grid.named(slot)} {did} on line {other.line}. {why}."
        self._accuse("race", touch, at, ending, (slot, other.line))

    def _accuse(
        self,
        kind: FaultKind,
        touch: Touch,
        at: tuple[int, int],
        ending: str,
        other: tuple[int, int] | None = None,
    ) -> None:
        region, grid, slot = touch.region, self._grid, touch.group.in_grid[at[1]]
        offset = int(touch.group.each(touch.offsets)[at[1]]) + at[0] * region.word_bytes
        does = _VERBS.get(touch.access.op, ("updates",))[0]
        message = f"{grid.named(slot).capitalize()} {does} {region.element(offset)}{ending}"
        lanes = (grid.lane(slot), *([grid.lane(other[0])] if other else []))
        line, other_line = touch.access.line, other[1] if other else None
        self.report(KernelFault(kind, line, message, lanes, region.name, offset, other_line))


def _excused(a: Instruction, b: Instruction, region: Region) -> bool:
    """Whether two unordered accesses are ones that correct kernels make on purpose."""
    everywhere = region.space == "global"

    def atomic(access: Instruction) -> bool:
        marked = "atomic" in access.words or (everywhere and "volatile" in access.words)
        return marked or access.op not in _VERBS

    def peeks(load: Instruction, update: Instruction) -> bool:
        """A first guess for a compare-and-swap loop, or a look that may spare an atomic maximum."""
        extreme = everywhere and any(word[-3:] in ("min", "max") for word in update.words)
        return load.op == "load" and (update.op == "cmpxchg" or "xchg" in update.words or extreme)

    return (atomic(a) and atomic(b)) or peeks(a, b) or peeks(b, a)


def _first(found: Array) -> tuple[int, int]:
    """The word and the lane of the lowest lane's first word that is marked."""
    lane = int(found.any(axis=0).argmax())
    return int(found[:, lane].argmax()), lane

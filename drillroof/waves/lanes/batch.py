"""Runs a launch, a batch of whole blocks at a time: its branches, loops and barriers."""

from collections import defaultdict
from dataclasses import dataclass
from math import prod

import numpy as np

from drillroof.waves.build.routine import BasicBlock, Edge, Loop, Routine
from drillroof.waves.lanes.arithmetic import Array
from drillroof.waves.lanes.checker import FaultChecker
from drillroof.waves.lanes.counter import LaneCounter
from drillroof.waves.lanes.grid import LaneGroup
from drillroof.waves.lanes.loading import LoadedRoutine
from drillroof.waves.lanes.memory import LaneMemory
from drillroof.waves.lanes.registers import Registers, of_lanes
from drillroof.waves.lanes.steps import bind
from drillroof.waves.results import KernelFault

BATCH_SLOTS = 16_384  # few enough for a batch's values to stay in cache
_CONTENDED_BATCH_SLOTS = 256  # n lanes that compare and swap one word take n trips each
_BATCH_BYTES = 2**24  # of shared and private memory
# A loop is endless past `MOST_TRIPS`. The loops inside it count too, once it has made
# `MOST_OUTER_TRIPS` of its own: else a nest would take too long to reach the limit.
MOST_TRIPS = 65_536
MOST_OUTER_TRIPS = 4_096
_TRIPS_BEFORE_LOOKING_AHEAD = 256
# In a long loop, one block goes ahead as a scout, since few lanes reach the limit sooner.
_TRIPS_BEFORE_SCOUT = 1_024
_MOST_UNSCOUTED_LANES = 1_024
_TRIPS_BEFORE_YIELD = 8  # of a loop that waits for other lanes, which must get a turn


class EndlessLoopError(Exception):
    """Ends a launch. Its argument is the fault."""


class LoneThreadError(Exception):
    """Ends a launch in which one thread loops alone for too long. Its argument is the line."""


class Machine:
    """Runs a routine over a launch's grid, for a checker or for a counter.

    A loop is endless past `most_trips`. `most_lone_trips` limits those that one thread makes alone.
    """

    def __init__(
        self,
        loaded: LoadedRoutine,
        checker: FaultChecker | None = None,
        counter: LaneCounter | None = None,
        most_trips: int | None = None,
        most_lone_trips: int | None = None,
        skeleton: Routine | None = None,
    ) -> None:
        self.loaded, self.routine = loaded, skeleton or loaded.routine
        self.checker, self.counter = checker, counter
        self.most_trips, self.most_lone_trips = most_trips or MOST_TRIPS, most_lone_trips
        self._memory = LaneMemory(self.routine, loaded.regions, checker, counter)
        self.blocks = bind(self.routine, self._memory, loaded.fixed)
        self._may_look_ahead = checker is not None

    def run(self) -> None:
        loaded, grid = self.loaded, self.loaded.grid
        contended = any(found.op == "cmpxchg" for found in self.routine.instructions)
        block_bytes = loaded.bytes_in("shared") + loaded.bytes_in("private") * grid.block_slots
        slots = _CONTENDED_BATCH_SLOTS if contended else BATCH_SLOTS
        step = max(1, min(slots // grid.block_slots, _BATCH_BYTES // max(block_bytes, 1)))
        for first in range(0, prod(grid.blocks), step):
            count = min(step, prod(grid.blocks) - first)
            for region in self._memory.regions:
                region.renew(count, count * grid.block_slots)
            if self.checker:
                self.checker.next_batch()
            with np.errstate(all="ignore"):
                _Batch(self, grid.whole_blocks(first, count)).run()

    def look_ahead(self, block: int) -> None:
        """Run one block's branches alone, once, if they depend on nothing that the kernel writes.

        However heavy a loop's body is, this soon tells whether it ends.
        """
        if self._may_look_ahead:
            self._may_look_ahead, skeleton = False, self.routine.skeleton()
            if all(map(self._memory.never_changes, skeleton.instructions)):
                limits = self.most_trips, self.most_lone_trips
                machine = Machine(self.loaded, None, None, *limits, skeleton)
                _Batch(machine, self.loaded.grid.whole_blocks(block, 1)).run()


@dataclass(slots=True)
class _Trips:
    """How long the lanes have been in one loop."""

    all_at_entry: int
    own: int = 0
    scout_at: int = _TRIPS_BEFORE_SCOUT
    lanes: int = 0
    stalled: int = 0


class _Batch:
    """Some blocks of a launch, run together."""

    def __init__(self, machine: Machine, everyone: LaneGroup) -> None:
        self._machine, self._everyone, self._group = machine, everyone, everyone
        self._alive = np.bincount(everyone.blocks)
        self._alive_count = len(everyone)
        slot_count = len(self._alive) * everyone.grid.block_slots
        self._registers = Registers(machine.loaded.fixed, slot_count)
        self._returned = np.zeros(slot_count, bool)
        self._waiting: dict[int, list[Array]] = defaultdict(list, {0: [everyone.slots]})
        self._polling: dict[int, list[Array]] = defaultdict(list)
        self._at_barriers: dict[int, list[Array]] = defaultdict(list)
        # The loop that a scout is in, the lanes kept back, and the trips at which they resume.
        self._held: tuple[Loop, Array, int, int] | None = None
        self._all_trips = self._lone_trips = 0
        self._long_loop = range(0)  # the positions of one that has passed `MOST_OUTER_TRIPS`
        self._trips: dict[int, _Trips] = {}

    def run(self) -> None:
        while (position := self._next_position()) is not None:
            self._group = self._joined(self._waiting.pop(position))
            self._registers.take_up(self._group.slots)
            while position is not None:
                self._execute(position)
                position = self._leave(position)

    def _next_position(self) -> int | None:
        if self._held and min(self._waiting, default=self._held[0].last + 1) > self._held[0].last:
            loop, slots, self._all_trips, own_trips = self._held
            self._trips[loop.first].own = own_trips
            self._waiting[loop.first].append(slots)
            self._held = None
        if not self._waiting:
            self._waiting, self._polling = self._polling, self._waiting
        if not self._waiting:
            self._open_barriers()
        return min(self._waiting, default=None)

    def _joined(self, parts: list[Array]) -> LaneGroup:
        everyone = self._everyone
        if sum(map(len, parts)) == len(everyone):
            return everyone
        slots = parts[0] if len(parts) == 1 else np.sort(np.concatenate(parts), kind="stable")
        return LaneGroup(everyone.grid, everyone.first_slot, slots)

    def _execute(self, position: int) -> None:
        registers, group, bound = self._registers, self._group, self._machine.blocks[position]
        if checker := self._machine.checker:  # so that an endless loop reaches its limit sooner
            checker.in_a_hurry = position in self._long_loop
        read = registers.__getitem__
        for step in bound.steps:
            values = map(read, step.operands)
            registers[step.result] = (
                step.run(group, *values) if step.needs_group else step.run(*values)
            )
            for name in step.last_uses:
                del registers[name]
        registers.changed.update(bound.exported)
        if self._machine.counter and bound.steps:
            self._machine.counter.visit(position, group)

    def _leave(self, position: int) -> int | None:
        """The block that this group runs next, or None if it has to wait or is done."""
        block, group = self._machine.routine.blocks[position], self._group
        if block.returns:
            self._returned[group.slots] = True
        if not block.edges:
            self._alive -= np.bincount(group.blocks, minlength=len(self._alive))
            self._alive_count -= len(group)
            self._registers.changed.clear()
            return None
        if block.loop and block.last.op == "latch":
            return self._next_trip(block.loop)
        if block.last.op == "barrier" and not self._passes_barrier():
            return self._wait(self._at_barriers[position])
        ways = self._ways(block)
        moves = [[self._registers[name] for name in edge.values] for edge, _ in ways]
        for edge, _ in ways:
            loop = self._machine.routine.blocks[edge.position].loop
            if loop and loop.first == edge.position:
                self._trips[loop.first] = _Trips(self._all_trips)
        if len(ways) == 1:
            edge = ways[0][0]
            self._registers.update(zip(edge.phis, moves[0], strict=True))
            self._registers.changed.update(edge.phis)
            ahead = self._held[0].last + 1 if self._held else edge.position + 1
            first = edge.position < min([ahead, *self._waiting])
            return edge.position if first else self._wait(self._waiting[edge.position])
        self._registers.put_down(group.slots, len(group) == self._alive_count)
        for (edge, lanes), values in zip(ways, moves, strict=True):
            slots = group.slots[lanes]
            for phi, value in zip(edge.phis, values, strict=True):
                self._registers.put(phi, of_lanes(value, lanes), slots)
            self._waiting[edge.position].append(slots)
        return None

    def _wait(self, queue: list[Array]) -> int | None:
        self._registers.put_down(self._group.slots, len(self._group) == self._alive_count)
        queue.append(self._group.slots)
        return None

    def _ways(self, block: BasicBlock) -> list[tuple[Edge, Array | None]]:
        """The edges that lanes take, each with which of the group's lanes, unless it is all."""
        if not block.last.operands:
            return [(block.edges[0], None)]
        tested, *cases = (self._registers[name] for name in block.last.operands)
        if block.last.op == "br":
            taken = np.count_nonzero(tested)
            if taken in (0, len(tested)):
                return [(block.edges[not taken], None)]
            chosen = [tested, ~tested]
        else:
            chosen = [tested == case for case in cases]
            chosen.insert(0, ~np.any([*chosen, tested != tested], axis=0))
        ways = zip(block.edges, map(np.flatnonzero, chosen), strict=True)
        return [(edge, lanes) for edge, lanes in ways if len(lanes)]

    def _next_trip(self, loop: Loop) -> int | None:
        group, trips = self._group, self._trips.setdefault(loop.first, _Trips(self._all_trips))
        self._all_trips += 1
        trips.own += 1
        if loop.polls:
            if len(group) < trips.lanes:  # some got what they were waiting for
                trips = self._trips[loop.first] = _Trips(self._all_trips)
            trips.lanes, trips.stalled = len(group), trips.stalled + 1
        elif len(group) == 1:
            self._lone_trips += 1
            if self._lone_trips == self._machine.most_lone_trips:
                raise LoneThreadError(loop.line)
        total = self._all_trips - trips.all_at_entry
        most = self._machine.most_trips
        if total > most and trips.own > most * MOST_OUTER_TRIPS / MOST_TRIPS:
            raise EndlessLoopError(self._endless(loop, trips.own, most))
        if trips.own == MOST_OUTER_TRIPS:
            self._long_loop = range(loop.first, loop.last)
        if trips.own == _TRIPS_BEFORE_LOOKING_AHEAD:
            self._machine.look_ahead(int(group.in_grid[0]) // group.grid.block_slots)
        if trips.stalled >= _TRIPS_BEFORE_YIELD and self._waiting:
            trips.stalled = 0
            return self._wait(self._polling[loop.first])
        worth_a_scout = len(group) > _MOST_UNSCOUTED_LANES and not (self._held or loop.polls)
        if worth_a_scout and trips.own >= trips.scout_at:
            trips.scout_at *= 2
            if scouts := int(np.count_nonzero(group.blocks == group.blocks[0])) % len(group):
                self._wait([])
                self._waiting[loop.first].append(group.slots[:scouts])
                self._held = (loop, group.slots[scouts:], self._all_trips, trips.own)
                return None
        return self._wait(self._waiting[loop.first]) if loop.first in self._waiting else loop.first

    def _endless(self, loop: Loop, trips: int, most: int) -> KernelFault:
        grid, slot = self._group.grid, self._group.in_grid[0]
        nest = "" if trips > most else f", which with the loops inside it pass {most:,}"
        message = (
            f"{grid.named(slot).capitalize()} is still in this loop after {trips - 1:,} trips"
            f"{nest}. Check its condition and its step; if it does end, give smaller sizes."
        )
        return KernelFault("endless", loop.line, message, (grid.lane(slot),))

    def _passes_barrier(self) -> bool:
        """Whether the group is made of whole blocks, which need wait for nobody."""
        group = self._group
        if (
            group is not self._everyone
            and (np.bincount(group.blocks) % group.grid.block_lanes).any()
        ):
            return False
        if self._machine.checker:
            self._machine.checker.barrier(group, len(group) == self._alive_count)
        return True

    def _open_barriers(self) -> None:
        """No other lane can move, so whoever is missing from a barrier will never reach it."""
        for position, parts in self._at_barriers.items():
            block, group = self._machine.routine.blocks[position], self._joined(parts)
            if checker := self._machine.checker:
                self._name_missing(checker, block.last.line, group)
                checker.barrier(group, len(group) == self._alive_count)
            self._waiting[block.edges[0].position].append(group.slots)
        self._at_barriers.clear()

    def _name_missing(self, checker: FaultChecker, line: int, group: LaneGroup) -> None:
        everyone, grid = self._everyone, group.grid
        missing = np.isin(everyone.blocks, group.blocks) & ~np.isin(everyone.slots, group.slots)
        elsewhere = missing & ~self._returned[everyone.slots]
        if not missing.any():
            return
        absent = int((elsewhere if elsewhere.any() else missing).argmax())
        present = group.in_grid[group.blocks == everyone.blocks[absent]]
        does = "never does" if elsewhere.any() else "has returned"
        message = (
            f"Only {len(present)} of a block's {grid.block_lanes} threads reach this barrier: "
            f"{grid.named(present[0])} waits here, "
            f"and {grid.named(everyone.in_grid[absent])} {does}."
        )
        lanes = (grid.lane(present[0]), grid.lane(everyone.in_grid[absent]))
        fault = KernelFault("divergent-barrier", line, message, lanes)
        if elsewhere.any():
            checker.report(fault)
        else:
            checker.early_returns.setdefault(line, fault)

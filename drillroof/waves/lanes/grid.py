"""The lanes of a launch, and the groups of them that run an instruction together.

Each lane has a slot. Slots run through a block's threads, x first, and each block starts on a whole
wave, so a slot divided by the wave's size is its wave.
"""

from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from drillroof.waves.lanes.arithmetic import Array
from drillroof.waves.results import LaneId, Triple


@dataclass(frozen=True)
class LaunchGrid:
    """A launch's shape."""

    blocks: Triple
    threads: Triple
    wave_lanes: int

    @cached_property
    def block_lanes(self) -> int:
        return prod(self.threads)

    @cached_property
    def block_slots(self) -> int:
        return self.block_lanes + -self.block_lanes % self.wave_lanes

    def whole_blocks(self, first: int, count: int) -> "LaneGroup":
        """Every lane of some blocks in a row."""
        slots = np.arange(count)[:, None] * self.block_slots + np.arange(self.block_lanes)
        return LaneGroup(self, first * self.block_slots, slots.ravel())

    def lane(self, slot: int) -> LaneId:
        block, thread = divmod(int(slot), self.block_slots)
        return LaneId(_unravelled(block, self.blocks), _unravelled(thread, self.threads))

    def named(self, slot: int) -> str:
        """`thread (3, 1) of block 2`, with as many axes as the launch has."""
        lane = self.lane(slot)
        thread, block = _shown(lane.thread, self.threads), _shown(lane.block, self.blocks)
        return f"thread {thread} of block {block}"


@dataclass(frozen=True, eq=False)
class LaneGroup:
    """Some lanes of the batch of blocks that is running, by their slots in it, in order."""

    grid: LaunchGrid
    first_slot: int  # of the batch, in the grid
    slots: Array

    def __len__(self) -> int:
        return len(self.slots)

    def where(self, chosen: Array) -> "LaneGroup":
        return LaneGroup(self.grid, self.first_slot, self.slots[chosen])

    @cached_property
    def in_grid(self) -> Array:
        return self.slots + self.first_slot

    @cached_property
    def blocks(self) -> Array:
        """Each lane's block in the batch."""
        return self.slots // self.grid.block_slots

    @cached_property
    def lane_numbers(self) -> Array:
        return self.slots & self.grid.wave_lanes - 1

    @cached_property
    def rows(self) -> Array:
        """Each lane's wave, counting only the waves that have a lane here."""
        waves = self.slots // self.grid.wave_lanes
        return np.cumsum(np.concatenate(([False], waves[1:] != waves[:-1])))

    @property
    def waves(self) -> int:
        return int(self.rows[-1]) + 1

    def each(self, value: Array) -> Array:
        """A value with an element for each lane, even if they all agree."""
        return value if value.shape[-1] == len(self) else value.repeat(len(self), axis=-1)

    def by_wave(self, value: Array, idle: int = 0) -> Array:
        """A value as a row for each wave and a column for each of its lanes."""
        shape = (self.waves, self.grid.wave_lanes)
        if prod(shape) == len(self):
            return self.each(value).reshape(shape)
        table = np.full(shape, idle, value.dtype)
        table[self.rows, self.lane_numbers] = value
        return table


def _unravelled(number: int, sizes: Triple) -> Triple:
    return number % sizes[0], number // sizes[0] % sizes[1], number // (sizes[0] * sizes[1])


def _shown(place: Triple, sizes: Triple) -> str:
    axes = 3 if sizes[2] > 1 else 2 if sizes[1] > 1 else 1
    return str(place[:axes] if axes > 1 else place[0])

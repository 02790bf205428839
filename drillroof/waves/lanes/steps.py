"""Binds each instruction to the function that carries it out, or refuses it by name."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from drillroof.waves.build.compiler import MATRIX, refusal
from drillroof.waves.build.ir import Instruction
from drillroof.waves.build.routine import ACCESSES, Routine
from drillroof.waves.lanes.arithmetic import Array, Operation, Value, name_of, operation
from drillroof.waves.lanes.checker import FaultChecker
from drillroof.waves.lanes.grid import LaneGroup
from drillroof.waves.lanes.memory import UPDATES, LaneMemory


@dataclass(frozen=True, slots=True)
class LaneStep:
    """One instruction, ready to run."""

    run: Operation
    needs_group: bool  # whether the lanes that run it come before its operands
    operands: list[str]
    result: str
    last_uses: list[str]  # values that can be forgotten after it


@dataclass(frozen=True, slots=True)
class BoundBlock:
    """A basic block's steps, and those of its results that another block uses."""

    steps: list[LaneStep]
    exported: list[str]


def bind(routine: Routine, memory: LaneMemory, fixed: Mapping[str, Value]) -> list[BoundBlock]:
    """The routine's blocks as steps. What is in `fixed` has its value already."""
    exported: set[str] = set()
    for block in routine.blocks:
        own = {found.name for found in block.body}
        uses = [found.operands for found in (*block.body, block.last)]
        exported |= set().union(*uses, *(edge.values for edge in block.edges)) - own
    bound = []
    for block in routine.blocks:
        own = {found.name for found in block.body} - fixed.keys()
        needed = (own & exported).union(block.last.operands, *(e.values for e in block.edges))
        steps = []
        for found in reversed(block.body):
            if found.name not in fixed:
                last_uses = list(({*found.operands, found.name} & own) - needed)
                needed.update(found.operands)
                run, needs_group = _function(found, routine, memory)
                steps.append(LaneStep(run, needs_group, found.operands, found.name, last_uses))
        bound.append(BoundBlock(steps[::-1], list(own & exported)))
    return bound


def _function(found: Instruction, routine: Routine, memory: LaneMemory) -> tuple[Operation, bool]:
    """What carries an instruction out, and whether that takes the group of lanes first."""
    name, checker = name_of(found), memory.checker
    if found.op == "call" and not routine.is_built_in(found.words[0]):
        raise routine.error(found.line, refusal(_described(found, routine)))
    if found.op in ACCESSES and _fits_in_registers(found):
        plain: dict[str, Operation] = {"load": memory.load, "store": memory.store}
        return partial(plain.get(name, memory.update), found), True
    if pure := found.op not in ACCESSES and operation(found, routine.types_of(found)):
        return pure, False
    if axis := re.fullmatch(r"amdgcn\.work(item|group)\.id\.([xyz])", name):
        return partial(_place, axis[1] == "group", "xyz".index(axis[2])), True
    if name == "amdgcn.ds.bpermute":
        return partial(_shuffle, checker, found.line), True
    if name in _ACROSS_LANES:
        return partial(_across_lanes, _ACROSS_LANES[name], checker, f"u{found.type.size}"), True
    if name in ("amdgcn.mbcnt.lo", "amdgcn.mbcnt.hi"):
        return partial(_lanes_below, 32 * name.endswith("hi")), True
    if name == "fence":
        return partial(_fence, checker if "seq_cst" in found.words else None), True
    if name in ("trap", "debugtrap"):
        return partial(_fail, routine, found.line), True
    raise routine.error(found.line, refusal(_described(found, routine)))


def _fits_in_registers(access: Instruction) -> bool:
    type_ = access.accessed_type
    if access.op == "atomicrmw" and (access.words[-1] not in UPDATES or type_.kind == "vector"):
        return False
    return 0 < type_.scalar.bits <= 64


def _described(found: Instruction, routine: Routine) -> str:
    name = name_of(found)
    if found.op == "alloca" or name == "stacksave":
        return "an array whose length is not a constant"
    if found.op != "call":
        is_wide = any(each.scalar.bits > 64 for each in (found.type, *routine.types_of(found)))
        return "integers of over 64 bits" if is_wide else f'the instruction "{name}"'
    if found.words[0] in routine.module.functions:
        return f"recursion, as in {name}, nor any other call that clang cannot inline"
    if name == "asm":
        return "inline assembly"
    if re.search("mfma|wmma|smfmac", name):
        return f"{MATRIX}, such as {name.replace('amdgcn.', '').replace('.', '_')}"
    if name.startswith("mem"):
        return f"{name} of a size that is not a small constant"
    return "a call through a pointer" if name.startswith("%") else f'the function "{name}"'


def _fence(checker: FaultChecker | None, group: LaneGroup) -> None:
    """Only `__threadfence` and its kin have a checker. The fences of a barrier are weaker."""
    if checker:
        checker.mark("released", group)


def _fail(routine: Routine, line: int, group: LaneGroup) -> None:
    lane = group.grid.named(group.in_grid[0])
    raise routine.error(line, f"an assertion fails in {lane}. Give sizes that meet it.")


def _place(of_block: bool, axis: int, group: LaneGroup) -> Array:
    """`blockIdx` or `threadIdx` along one axis."""
    grid = group.grid
    sizes = grid.blocks if of_block else grid.threads
    if sizes[axis] == 1:
        return np.zeros(1, "u4")
    if of_block:
        number = (group.blocks + group.first_slot // grid.block_slots).astype("u4")
    else:
        number = (group.slots - group.blocks * grid.block_slots).astype("u4")
    number //= (1, sizes[0], sizes[0] * sizes[1])[axis]
    return number - number // sizes[axis] * sizes[axis]


def _lanes_below(first_lane: int, group: LaneGroup, mask: Array, start: Array) -> Array:
    below = (1 << np.clip(group.lane_numbers - first_lane, 0, 32)) - 1
    return start + np.bitwise_count(mask & below)


def _from_lane(group: LaneGroup, value: Array, lane: Array) -> Array:
    """What another lane of the wave holds. An idle one gives zero."""
    return group.by_wave(value)[group.rows, lane % group.grid.wave_lanes]


def _shuffle(
    checker: FaultChecker | None, line: int, group: LaneGroup, address: Array, value: Array
) -> Array:
    taken = _from_lane(group, value, address >> 2)
    if not checker:
        return taken
    checker.wave_barrier(group)
    is_active = _from_lane(group, np.ones(1, bool), address >> 2)
    if not is_active.all():
        checker.idle_shuffle_line = checker.idle_shuffle_line or line
    return np.where(is_active, taken, checker.idle_word)


def _ballot(group: LaneGroup, vote: Array) -> Array:
    bits = vote.astype("u8") << group.lane_numbers.astype("u8")
    return group.by_wave(bits).sum(axis=1)[group.rows]


_ACROSS_LANES: dict[str, Callable[..., Array]] = {
    "amdgcn.readlane": _from_lane,
    "amdgcn.readfirstlane": lambda g, value: g.each(value)[np.searchsorted(g.rows, g.rows)],
    "amdgcn.ballot": _ballot,
    "amdgcn.wave.barrier": lambda group: group.slots[:1],
    "__block_count": lambda g, vote: np.bincount(g.blocks, g.each(vote)).astype("u4")[g.blocks],
}


def _across_lanes(
    run: Operation, checker: FaultChecker | None, dtype: str, group: LaneGroup, *operands: Array
) -> Array:
    """A wave's lanes meet for a shuffle or a vote, which also orders what they do to memory."""
    if checker:
        checker.wave_barrier(group)
    result: Array = run(group, *operands)
    return result.astype(dtype) if run is _ballot else result

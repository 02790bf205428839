"""A card's rules for one wave: the blocks that it touches, its turns at the banks, its occupancy.

Addresses are in bytes, one for each lane from lane 0, with None for a lane that is idle.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import msgspec

from drillroof.errors import UsageError, suggest
from drillroof.files import read_toml

BANK_BYTES = 4
MAX_BLOCK_LANES = 1024

Addresses = Sequence[int | None]
Limiter = Literal["registers", "scalar registers", "shared memory", "block size", "wave slots"]


class CardRules(msgspec.Struct, frozen=True, kw_only=True):
    """One architecture's rules, as `rules.toml` gives them."""

    architecture: str
    vendor: Literal["amd", "nvidia"]
    wave_lanes: int
    transaction_bytes: int
    banks: int
    idle_phases_count: bool = False  # a phase with no active lane still takes a pass
    pairs_share_phases: bool = False  # a load whose lanes agree in pairs takes half the phases
    wide_load_quads: tuple[tuple[int, ...], ...] = ()
    registers_per_simd_lane: int
    register_granule: int
    scalar_registers_per_simd: int = 0  # 0 where they never limit the waves
    max_waves_per_simd: int
    simds_per_unit: int
    max_blocks_per_unit: int | None = None
    shared_bytes_per_unit: int
    max_shared_bytes_per_block: int
    reserved_shared_bytes_per_block: int = 0


@dataclass(frozen=True, slots=True)
class Occupancy:
    """How many waves a SIMD holds at once, and what stops it holding more."""

    waves_per_simd: float  # the mean over a unit's SIMDs, since blocks come whole
    share: float  # of the most waves that the card can hold
    limited_by: Limiter


@cache
def all_rules() -> dict[str, CardRules]:
    """Every known architecture's rules."""
    document = read_toml(Path(__file__).with_suffix(".toml"), 1)
    del document["format"]
    families: dict[str, dict[str, Any]] = {}
    for name, table in document.items():
        families[name] = families.get(table.get("like"), {}) | table
    return {
        name: msgspec.convert(table | {"architecture": name}, CardRules)
        for table in families.values()
        for name in table["architectures"]
    }


def rules_for(architecture: str) -> CardRules:
    """The rules of an architecture such as `gfx942` or `sm_90`."""
    if rules := all_rules().get(architecture):
        return rules
    raise UsageError(
        f'No rules are known for "{architecture}". {suggest(architecture, all_rules())}'
    )


def blocks_touched(rules: CardRules, addresses: Addresses, width_bytes: int = 4) -> list[int]:
    """The numbers of the aligned memory blocks that a request touches. Each is a transaction."""
    return sorted(_units(addresses, width_bytes, rules.transaction_bytes))


def bytes_used(addresses: Addresses, width_bytes: int = 4) -> int:
    """The distinct bytes that a request asks for."""
    starts = sorted({address for address in addresses if address is not None})
    gaps = (after - before for before, after in pairwise(starts))
    return sum(min(gap, width_bytes) for gap in gaps) + width_bytes * bool(starts)


def bank_phases(
    rules: CardRules, addresses: Addresses, width_bytes: int = 4, store: bool = False
) -> list[list[int]]:
    """The groups of lanes that go to the banks together. Only lanes of one group can conflict."""
    lanes = range(rules.wave_lanes)
    if width_bytes > 8 and rules.wide_load_quads and not store:
        return [
            [half + first + step for first in quads for step in range(4)]
            for half in lanes[::32]
            for quads in rules.wide_load_quads
        ]
    words = 1 if width_bytes <= 4 else 2 if width_bytes <= 8 else 4
    size = rules.banks // words
    if words > 1 and rules.pairs_share_phases and not store and _agree_in_pairs(addresses):
        size *= 2
    return [list(lanes[first : first + size]) for first in lanes[::size]]


def bank_words(rules: CardRules, addresses: Addresses, width_bytes: int = 4) -> Counter[int]:
    """How many different words these lanes want from each bank. One word can serve many lanes."""
    return Counter(word % rules.banks for word in _units(addresses, width_bytes, BANK_BYTES))


def phase_passes(
    rules: CardRules, addresses: Addresses, width_bytes: int = 4, store: bool = False
) -> list[int]:
    """The passes that each of `bank_phases` takes: the most words that it wants from one bank."""
    passes = []
    for phase in bank_phases(rules, addresses, width_bytes, store):
        wanted = [addresses[lane] for lane in phase if lane < len(addresses)]
        words = bank_words(rules, wanted, width_bytes)
        passes.append(max(words.values(), default=int(rules.idle_phases_count)))
    return passes


def occupancy(
    rules: CardRules,
    registers: int,
    block_lanes: int,
    shared_bytes: int = 0,
    scalar_registers: int = 0,
) -> Occupancy:
    """The occupancy of a kernel, from a lane's vector registers and a block's shared memory."""
    block_waves = -(-block_lanes // rules.wave_lanes)
    allocated = -(-max(registers, 1) // rules.register_granule) * rules.register_granule
    slots = rules.max_waves_per_simd * rules.simds_per_unit
    by_registers = rules.registers_per_simd_lane // allocated * rules.simds_per_unit
    most_blocks = min(slots // block_waves, rules.max_blocks_per_unit or slots)
    limits: dict[Limiter, int] = {
        "wave slots" if most_blocks * block_waves == slots else "block size": most_blocks,
        "registers": by_registers // block_waves,
    }
    if scalar_registers and rules.scalar_registers_per_simd:
        by_scalars = rules.scalar_registers_per_simd // scalar_registers * rules.simds_per_unit
        limits["scalar registers"] = by_scalars // block_waves
    if shared_bytes:
        taken_bytes = shared_bytes + rules.reserved_shared_bytes_per_block
        fits = shared_bytes <= rules.max_shared_bytes_per_block
        limits["shared memory"] = rules.shared_bytes_per_unit // taken_bytes if fits else 0
    limiter = min(limits, key=limits.__getitem__)
    waves = limits[limiter] * block_waves
    return Occupancy(waves / rules.simds_per_unit, waves / slots, limiter)


def _units(addresses: Addresses, width_bytes: int, unit_bytes: int) -> set[int]:
    steps = {*range(0, width_bytes, unit_bytes), width_bytes - 1}
    active = {address for address in addresses if address is not None}
    return {(address + step) // unit_bytes for step in steps for address in active}


def _agree_in_pairs(addresses: Addresses) -> bool:
    """Whether every lane has its neighbour's address, or every lane that of the lane two away."""
    active = {lane: address for lane, address in enumerate(addresses) if address is not None}
    return any(
        all(active.get(lane ^ apart, address) == address for lane, address in active.items())
        for apart in (1, 2)
    )

"""Counts each line's requests, transactions, bank passes, FLOPs and active lanes."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from drillroof.waves import rules as card
from drillroof.waves.build.ir import CASTS, Instruction
from drillroof.waves.build.merging import Requests
from drillroof.waves.build.routine import Routine
from drillroof.waves.lanes.arithmetic import Array, flops_of
from drillroof.waves.lanes.grid import LaneGroup
from drillroof.waves.lanes.regions import Region
from drillroof.waves.results import AccessSite, Counts, Direction, Traffic, merged_sites

_IDLE = -(2**60)
_MOST_PATTERNS = 200_000
_HASH = np.random.default_rng(0).integers(1, 2**63, 64) | 1


@dataclass(slots=True)
class _SiteTotals:
    """How often one request of the kernel has had each cost, and its most wasteful wave."""

    costs: Counter[Traffic] = field(default_factory=Counter)
    worst: tuple[int, int] = (-1, 0)
    addresses: tuple[int | None, ...] = ()


class LaneCounter:
    """The counts of one launch. The card's rules are asked once for each pattern of addresses."""

    def __init__(self, routine: Routine, requests: Requests, rules: card.CardRules) -> None:
        self._routine, self._requests, self._rules = routine, requests, rules
        self._lanes = [0] * len(routine.blocks)
        self._waves = [0] * len(routine.blocks)
        self._sites: dict[tuple[Instruction, Region, int], _SiteTotals] = defaultdict(_SiteTotals)
        self.global_blocks: set[int] = set()  # the first few that touch global memory
        self._costs: dict[tuple[int, int, bool, bool], Traffic] = {}

    def visit(self, position: int, group: LaneGroup) -> None:
        self._lanes[position] += len(group)
        self._waves[position] += group.waves

    def access(self, found: Instruction, region: Region, group: LaneGroup, offsets: Array) -> None:
        if region.space not in ("global", "shared"):
            return
        shared, store = region.space == "shared", found.op != "load"
        if not shared and len(self.global_blocks) < 2:
            self.global_blocks.update((group.in_grid[[0, -1]] // group.grid.block_slots).tolist())
        unit = card.BANK_BYTES if shared else self._rules.transaction_bytes
        for shift, width in self._requests.get(found, ()):
            table = group.by_wave(offsets + shift if shift else offsets, _IDLE)
            # Moving a request by whole blocks, or whole words, does not change its cost.
            moved = np.maximum(table - (table.max(axis=1, keepdims=True) & -unit), _IDLE)
            hashes = (moved @ _HASH[: table.shape[1]]).tolist()
            totals = self._sites[found, region, width]
            for pattern, times in Counter(hashes).items():
                key, row = (pattern, width, shared, store), hashes.index(pattern)
                cost = self._costs.get(key) or self._cost(key, _addresses(table[row]))
                totals.costs[cost] += times
                if (waste := (cost.excess, cost.bytes_asked)) > totals.worst:
                    totals.worst, totals.addresses = waste, _addresses(table[row])

    def _cost(self, key: tuple[int, int, bool, bool], addresses: card.Addresses) -> Traffic:
        _, width, shared, store = key
        rules, used = self._rules, card.bytes_used(addresses, width)
        asked = (len(addresses) - addresses.count(None)) * width
        if shared:
            phases = card.phase_passes(rules, addresses, width, store)
            excess = sum(passes - 1 for passes in phases if passes)
            cost = Traffic(1, asked, used, passes=sum(phases), excess=excess)
        else:
            blocks = len(card.blocks_touched(rules, addresses, width))
            moved = blocks * rules.transaction_bytes
            excess = (moved - used) // rules.transaction_bytes
            cost = Traffic(1, asked, used, blocks, moved, excess=excess)
        if len(self._costs) < _MOST_PATTERNS:
            self._costs[key] = cost
        return cost

    def sites(self) -> tuple[AccessSite, ...]:
        directions: dict[str, Direction] = {"load": "load", "store": "store"}
        return merged_sites(
            AccessSite(
                found.line,
                region.name,
                region.space,
                directions.get(found.op, "atomic"),
                sum((cost * times for cost, times in totals.costs.items()), Traffic()),
                totals.addresses,
                width,
            )
            for (found, region, width), totals in self._sites.items()
        )

    def lines(self) -> dict[int, Counts]:
        sums: dict[int, list[int]] = defaultdict(lambda: [0, 0, 0])
        for block, lanes, waves in zip(self._routine.blocks, self._lanes, self._waves, strict=True):
            # Address arithmetic is mostly free, and drifts far from the line that it came from.
            steps = (found for found in block.body if found.op not in (*CASTS, "getelementptr"))
            for found in steps if lanes else ():
                line = sums[found.line]
                line[0] += lanes * flops_of(found, self._routine.types_of(found))
                line[1] += lanes
                line[2] += waves * self._rules.wave_lanes
        lines = {line: Counts(flops, lanes, slots) for line, (flops, lanes, slots) in sums.items()}
        for site in self.sites():
            lines[site.line] += Counts(traffic={(site.space, site.direction): site.traffic})
        return dict(sorted(lines.items()))


def _addresses(row: Array) -> tuple[int | None, ...]:
    return tuple(None if address == _IDLE else address for address in row.tolist())

"""Turns a kernel's accesses into requests, as a card's compiler does after the optimiser.

Neighbouring accesses of one lane become one wide request, if nothing between them may interfere
and the card allows their alignment. An access that is too wide becomes several.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from math import gcd

from drillroof.waves.build.ir import Instruction
from drillroof.waves.build.routine import ACCESSES, ANYWHERE, WIDEST_BYTES, Routine
from drillroof.waves.rules import CardRules

Terms = frozenset[tuple[str, int]]  # values, each with what it is multiplied by
Requests = dict[Instruction, list[tuple[int, int]]]  # each an offset from the access, and a width


@dataclass(slots=True)
class _Chain:
    """Loads, or stores, whose addresses differ by constants."""

    terms: Terms
    members: list[tuple[int, Instruction]] = field(default_factory=list)


def requests_of(routine: Routine, rules: CardRules) -> Requests:
    """The requests that each access makes. One that was merged into another makes none."""
    addresses = _Addresses(routine)
    requests: Requests = defaultdict(list)
    for block in routine.blocks:
        for chain in _chains(block.body, addresses):
            shared = addresses.is_shared(chain.members[0][1])
            for access, offset, width in _cover(chain, addresses, rules, shared):
                requests[access].append((offset, width))
    return requests


def _chains(body: list[Instruction], addresses: "_Addresses") -> list[_Chain]:
    chains: list[_Chain] = []
    growing: dict[tuple[str, Terms], _Chain] = {}
    for found in body:
        if found.op == "fence":
            growing = {}
        elif found.op in ACCESSES and not addresses.is_private(found):
            terms, offset = addresses.linear(found.pointer)
            alone = found.op not in ("load", "store") or {"volatile", "atomic"} & {*found.words}
            growing = {
                key: chain
                for key, chain in growing.items()
                if key[0] == found.op == "load"
                or (not alone and not addresses.may_overlap(found, chain))
            }
            chain = None if alone else growing.get((found.op, terms))
            if chain is None:
                chains.append(chain := _Chain(terms))
                growing |= {} if alone else {(found.op, terms): chain}
            chain.members.append((offset, found))
    return chains


def _cover(
    chain: _Chain, addresses: "_Addresses", rules: CardRules, shared: bool
) -> list[tuple[Instruction, int, int]]:
    """The fewest requests that cover a chain's bytes, each as an access, an offset and a width."""
    owner: dict[int, tuple[int, Instruction]] = {}
    for start, access in reversed(chain.members):
        owner |= dict.fromkeys(range(start, start + _width(access)), (start, access))
    proven = [(start, access.align) for start, access in chain.members]
    if shared:  # the compiler lays out shared memory, so it knows where each array starts
        proven.append((0, gcd(*(addresses.multiple(n) * k for n, k in chain.terms))))
    any_alignment = rules.vendor == "amd" and not shared
    widths = (16, 12, 8, 4, 2, 1) if rules.vendor == "amd" else (16, 8, 4, 2, 1)
    requests, end = [], min(owner)
    for at in sorted(owner):
        if at < end:
            continue
        align = WIDEST_BYTES if any_alignment else max(gcd(a, at - start) for start, a in proven)
        width = next(
            width
            for width in widths
            if width <= align and all(at + step in owner for step in range(width))
        )
        start, access = owner[at]
        three_of_four = access.op == "load" and all(at + step in owner for step in range(12))
        if three_of_four and align >= 16 and rules.vendor == "nvidia":
            width = 16  # it has no load of 12 bytes, and takes the fourth word too
        requests.append((access, at - start, width))
        end = at + width
    return requests


def _width(access: Instruction) -> int:
    return access.accessed_type.width_bytes


class _Addresses:
    """What can be proven of a kernel's addresses without running it."""

    def __init__(self, routine: Routine) -> None:
        self._routine, self._values = routine, routine.values
        self.linear = cache(self._linear)
        self._multiples: dict[str, int] = {}

    def is_shared(self, access: Instruction) -> bool:
        origins = [self._values.get(name) for name in self._routine.origins(access.pointer)]
        return all(origin and origin.type.bits == 32 for origin in origins)

    def is_private(self, access: Instruction) -> bool:
        origins = map(self._values.get, self._routine.origins(access.pointer))
        return all(origin and origin.op == "alloca" for origin in origins)

    def may_overlap(self, access: Instruction, chain: _Chain) -> bool:
        terms, offset = self.linear(access.pointer)
        if terms == chain.terms:
            return any(-_width(access) < offset - at < _width(a) for at, a in chain.members)
        pair = (access, chain.members[0][1])
        ours, theirs = (self._routine.origins(found.pointer) for found in pair)
        if ANYWHERE in ours | theirs or ours & theirs:
            return True
        return all(any(map(self._may_alias, origins)) for origins in (ours, theirs))

    def _may_alias(self, origin: str) -> bool:
        found = self._values[origin]
        return found.op == "parameter" and "noalias" not in found.words

    def _constant(self, name: str) -> int | None:
        found = self._values[name]
        return found.value if found.op == "literal" and isinstance(found.value, int) else None

    def _linear(self, name: str, needs: str = "") -> tuple[Terms, int]:
        """A value as a sum of multiples and a constant. It `needs` a flag if it will be widened."""
        found, constant = self._values[name], self._constant(name)
        if constant is not None:
            return frozenset(), constant
        parts, offset = self._parts(found, needs)
        terms: dict[str, int] = defaultdict(int)
        for operand, scale, flag in parts:
            inner, shift = self.linear(operand, flag)
            offset += shift * scale
            for term, times in inner:
                terms[term] += times * scale
        return frozenset(terms.items() if parts else [(name, 1)]), offset

    def _parts(self, found: Instruction, needs: str) -> tuple[list[tuple[str, int, str]], int]:
        """The operands that a value is a sum of, each with its scale, and a constant."""
        operands, exact = found.operands, not needs or needs in found.words
        by = self._constant(operands[-1]) if operands else None
        match found.op:
            case "getelementptr":
                scales = [1, *found.numbers[1:]]
                return [(n, k, "") for n, k in zip(operands, scales, strict=True)], found.numbers[0]
            case "addrspacecast":
                return [(operands[0], 1, "")], 0
            case "sext" | "zext":
                signed = found.op == "sext" or "nneg" in found.words
                return [(operands[0], 1, "nsw" if signed else "nuw")], 0
            case "add" | "sub" | "or" if "disjoint" in found.words or (exact and found.op != "or"):
                sign = -1 if found.op == "sub" else 1
                return [(operands[0], 1, needs), (operands[1], sign, needs)], 0
            case "shl" | "mul" if exact and by is not None:
                return [(operands[0], 1 << by if found.op == "shl" else by, needs)], 0
        return [], 0

    def multiple(self, name: str) -> int:
        """A power of two, up to the widest access, that surely divides a value."""
        if name not in self._multiples:
            self._multiples[name] = WIDEST_BYTES  # a loop's own variable proves nothing against it
            self._multiples[name] = gcd(self._multiple(self._values[name]), WIDEST_BYTES)
        return self._multiples[name]

    def _multiple(self, found: Instruction) -> int:
        if found.op in ("and", "mul", "shl"):
            a, b = map(self.multiple, found.operands)
            shift = self._constant(found.operands[1]) or 0
            return {"and": max(a, b), "mul": a * b, "shl": a << shift}[found.op]
        if found.op in ("phi", "add", "sub", "or", "xor", "sext", "zext", "trunc", "select"):
            return min(map(self.multiple, found.operands[found.op == "select" :]))
        if found.op == "getelementptr":
            terms, offset = self.linear(found.name)
            return gcd(offset, *(self.multiple(name) * times for name, times in terms))
        constant = self._constant(found.name)
        return constant if constant is not None else WIDEST_BYTES if found.op == "global" else 1

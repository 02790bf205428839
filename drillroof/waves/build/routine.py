"""A kernel's instructions, in an order in which lanes that part will meet again.

The engine always runs the earliest block that any lane waits at. So a loop's blocks lie together
here, and end in a latch where lanes gather before the next trip.
"""

import re
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache
from math import gcd, inf

from drillroof.waves.build.compiler import Compiler, refusal
from drillroof.waves.build.ir import POINTER, VOID, Instruction, IrModule, IrType, number, vector
from drillroof.waves.results import SourceError

ANYWHERE = "?"  # the origin of a pointer that was read from memory
ACCESSES = ("load", "store", "atomicrmw", "cmpxchg")
_NO_EFFECT = re.compile(
    r"@llvm\.(lifetime|assume|experimental\.noalias|invariant|prefetch|sideeffect|donothing|stackrestore"
    r"|amdgcn\.(sched|iglp|s\.waitcnt|s\.setprio|s\.sleep|s\.nop))"
)
_BUILT_IN = re.compile(r"@(llvm\.|_Z\d+__library_|__block_count$)")
WIDEST_BYTES = 16  # of one lane's load or store
_LONGEST_COPY_BYTES = 2**17


@dataclass(frozen=True, slots=True)
class Edge:
    """A way out of a block: where it leads, and the values that it gives the phis there."""

    position: int
    phis: list[str]
    values: list[str]


@dataclass(frozen=True, slots=True)
class Loop:
    """A loop, from the position of its header to that of its latch."""

    first: int
    last: int
    line: int
    polls: bool  # it may be waiting for another lane, since it only watches memory


@dataclass(slots=True)
class BasicBlock:
    """Instructions that run together. The last is a branch, a `ret`, a `barrier` or a `latch`."""

    body: list[Instruction]
    last: Instruction
    edges: list[Edge] = field(default_factory=list)
    loop: Loop | None = None  # of a header or a latch
    returns: bool = False  # it ends in a `return` that the source spells out


class Routine:
    """One kernel of one build, ready to run."""

    def __init__(self, module: IrModule, symbol: str, compiler: Compiler) -> None:
        self.module, self._source, self._language = module, compiler.source, compiler.language
        self.parameters, bodies = module.function(symbol)
        self._line_of = cache(self._find_line)
        self.origins = cache(self._find_origins)
        self._phis: dict[str, list[Instruction]] = {}
        self._came_from: dict[str, str] = {}
        self.values = {parameter.name: parameter for parameter in self.parameters}
        blocks = {
            label: block
            for original, body in bodies.items()
            for label, block in self._split(original, body)
        }
        self.values |= module.constants
        self.blocks = self._in_order(blocks)
        self.instructions = [found for block in self.blocks for found in block.body]
        self.used = {name for found in self.instructions for name in found.operands}
        for block in self.blocks:
            self.used.update(block.last.operands, *(edge.values for edge in block.edges))
        self._mark_loops_and_returns()

    def error(self, line: int | None, message: str) -> SourceError:
        return SourceError(self._source.file, [(line, message)])

    def is_built_in(self, callee: str) -> bool:
        """Whether a function is the compiler's or the library's. A file may have its own `dot`."""
        is_library = self._language == "opencl" and callee.startswith("@_Z")
        return callee not in self.module.functions and bool(is_library or _BUILT_IN.match(callee))

    def types_of(self, found: Instruction) -> list[IrType]:
        """The types of an instruction's operands."""
        return [self.values[name].type for name in found.operands]

    def _find_origins(self, pointer: str) -> frozenset[str]:
        """The parameters, globals and private arrays that a pointer may lead into."""
        found, seen, pending = set(), {pointer}, [pointer]
        while pending:
            value = self.values[pending.pop()]
            operands = {"getelementptr": value.operands[:1], "select": value.operands[1:]}
            is_launch_sizes = "implicitarg" in "".join(value.words)
            if value.op in ("parameter", "global", "alloca") or is_launch_sizes:
                found |= {value.name} if value.type.kind == "ptr" or value.op == "alloca" else set()
            elif value.op in (*ACCESSES, "call"):
                found |= {ANYWHERE} if value.type.scalar.kind == "ptr" else set()
            else:
                fresh = set(operands.get(value.op, value.operands)) - seen
                seen |= fresh
                pending += fresh
        return frozenset(found or {ANYWHERE})

    def _frames(self, place: str) -> Iterator[tuple[int, int]]:
        """The lines and columns of clang's input behind an instruction, the innermost first."""
        while location := self.module.record(place):
            file = self.module.record(self.module.record(location["scope"]).get("file", ""))
            if file.get("filename") in ("<stdin>", "-") and location["line"] != "0":
                yield int(location["line"]), int(location.get("column", 1))
            place = location.get("inlinedAt", "")

    def _find_line(self, place: str) -> int:
        lines = [line for line, _ in self._frames(place)]
        own = next(filter(None, map(self._source.own_line, lines)), None)
        return own or (self._source.problem(lines[-1], "")[0] or 0 if lines else 0)

    def _split(self, label: str, body: list[Instruction]) -> Iterator[tuple[str, BasicBlock]]:
        """One of the IR's blocks, cut at each barrier."""
        self._phis[label] = [found for found in body if found.op == "phi"]
        original, kept = label, list[Instruction]()
        line = next(filter(None, (self._line_of(found.place) for found in body)), 0)
        for found in body:
            # The optimiser takes the line off what it moves, but often leaves it on an operand.
            near = (self.values[name].line for name in found.operands[::-1] if name in self.values)
            found.line = line = self._line_of(found.place) or next(filter(None, near), line)
            if found.op == "unknown":
                raise self.error(line, refusal(f'the instruction "{found.words[0]}"'))
            callee = found.words[0] if found.op == "call" else ""
            self.values[found.name] = found
            if callee == "@llvm.amdgcn.s.barrier":
                found.op, found.labels = "barrier", [f"{label}+"]
                yield label, BasicBlock(kept, found)
                label, kept = f"{label}+", []
            elif found is body[-1]:
                self._came_from[label] = original
                yield label, BasicBlock(kept, found)
            elif callee.startswith("@llvm.mem"):
                kept += self._as_accesses(found)
            elif found.op != "phi" and not _NO_EFFECT.match(callee):
                kept.append(found)

    def _as_accesses(self, call: Instruction) -> list[Instruction]:
        """A `memcpy` or `memset` of a fixed size, as loads and then stores."""
        to, source, length = call.operands[:3]
        constants, fills = self.module.constants, "memset" in call.words[0]
        size = constants[length].value if length in constants else None
        if not isinstance(size, int) or size > _LONGEST_COPY_BYTES:
            return [call]
        to_align, from_align = (*call.numbers, 1, 1)[:2]
        word = gcd(size, 4, to_align, 4 if fills else from_align)
        loads: list[Instruction] = []
        stores: list[Instruction] = []

        def add(to: list[Instruction], found: Instruction) -> str:
            found.name, found.line = f"%{id(found)}", call.line
            self.values[found.name] = found
            to.append(found)
            return found.name

        for at in range(0, size, WIDEST_BYTES):
            count = min(WIDEST_BYTES, size - at) // word
            type_ = vector(number("int", 8 * word), count)
            if fills:
                bytes_ = vector(number("int", 8), count * word)
                value = add(loads, Instruction("aggregate", bytes_, [source] * bytes_.count))
                value = add(loads, Instruction("bitcast", type_, [value]))
            else:
                pointer = add(loads, Instruction("getelementptr", POINTER, [source], numbers=[at]))
                value = add(loads, Instruction("load", type_, [pointer], align=gcd(from_align, at)))
            pointer = add(stores, Instruction("getelementptr", POINTER, [to], numbers=[at]))
            add(stores, Instruction("store", type_, [value, pointer], align=gcd(to_align, at)))
        return loads + stores

    def _in_order(self, blocks: dict[str, BasicBlock]) -> list[BasicBlock]:
        successors = {label: block.last.labels for label, block in blocks.items()}
        rank = _reverse_post_order(successors)
        loops = _loops(successors, rank)
        # A block sorts under the headers of the loops around it, and a latch after all of them.
        around = {b: sorted(rank[h] for h, body in loops.items() if b in body) for b in rank}
        keys: dict[str, list[float]] = {label: [*around[label], rank[label]] for label in rank}
        for header in loops:
            keys[f"{header} latch"] = [*around[header], inf]
            blocks[f"{header} latch"] = BasicBlock([], Instruction("latch", VOID))
        position = {label: at for at, label in enumerate(sorted(keys, key=keys.__getitem__))}
        for label in rank:
            for target in successors[label]:
                phis = self._phis.get(target, [])
                values = [p.operands[p.labels.index(self._came_from[label])] for p in phis]
                back = rank[target] <= rank[label]
                to = position[f"{target} latch" if back else target]
                blocks[label].edges.append(Edge(to, [phi.name for phi in phis], values))
        for header in loops:
            blocks[f"{header} latch"].edges.append(Edge(position[header], [], []))
        return [blocks[label] for label in position]

    def _mark_loops_and_returns(self) -> None:
        lines = self._source.text.split("\n")
        quiet: set[int] = set()  # blocks after which the kernel does nothing
        for position, block in reversed(list(enumerate(self.blocks))):
            if block.last.op == "latch":
                first = block.edges[0].position
                block.loop = self.blocks[first].loop = self._loop(first, position)
            elif block.last.op != "barrier" and all(e.position in quiet for e in block.edges):
                frames = self._frames(block.last.place)
                block.returns = any(lines[n - 1].startswith("return", c - 1) for n, c in frames)
                quiet |= set() if any(i.op in ACCESSES for i in block.body) else {position}

    def _loop(self, first: int, last: int) -> Loop:
        blocks = self.blocks[first:last]
        inside = [found for block in blocks for found in (*block.body, block.last)]
        acts = any(found.op in ("store", "barrier") for found in inside)
        back = [b.last.line for b in blocks if any(edge.position == last for edge in b.edges)]
        line = min(filter(None, [*back, blocks[0].last.line]), default=0)
        return Loop(first, last, line, polls=not acts and any(map(self.watches, inside)))

    def skeleton(self) -> "Routine":
        """The same routine, with only the instructions that decide where it branches."""
        needed, pending = set(), [name for block in self.blocks for name in block.last.operands]
        while pending:
            if (name := pending.pop()) not in needed and name in self.values:
                needed.add(name)
                pending += self.values[name].operands

        def thinned(edge: Edge) -> Edge:
            kept = [at for at, phi in enumerate(edge.phis) if phi in needed]
            return Edge(edge.position, [edge.phis[n] for n in kept], [edge.values[n] for n in kept])

        bare = copy(self)
        bare.blocks = [
            replace(
                block,
                body=[found for found in block.body if found.name in needed],
                edges=[thinned(edge) for edge in block.edges],
            )
            for block in self.blocks
        ]
        bare.instructions = [found for block in bare.blocks for found in block.body]
        return bare

    def watches(self, found: Instruction) -> bool:
        """Whether an instruction looks for what other lanes are writing at the same time."""
        if found.op == "load":
            return "volatile" in found.words or "atomic" in found.words
        return found.op in ("atomicrmw", "cmpxchg") and found.name in self.used


def _reverse_post_order(successors: dict[str, list[str]]) -> dict[str, int]:
    entry = next(iter(successors))
    finished, seen, stack = [], {entry}, [(entry, reversed(successors[entry]))]
    while stack:
        label, rest = stack[-1]
        if target := next((target for target in rest if target not in seen), None):
            seen.add(target)
            stack.append((target, reversed(successors[target])))
        else:
            finished.append(label)
            stack.pop()
    return {label: rank for rank, label in enumerate(reversed(finished))}


def _loops(successors: dict[str, list[str]], rank: dict[str, int]) -> dict[str, set[str]]:
    """Each loop's header, with the blocks from which it can be reached again."""
    before: dict[str, list[str]] = {label: [] for label in rank}
    for label in rank:
        for target in successors[label]:
            before[target].append(label)
    loops = {}
    for header in rank:
        pending = [label for label in before[header] if rank[label] >= rank[header]]
        if pending:
            body = loops[header] = {header}
            while pending:
                label = pending.pop()
                if label not in body and rank[label] > rank[header]:
                    body.add(label)
                    pending += before[label]
    return loops

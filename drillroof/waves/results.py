"""What the engine finds, as plain data that can leave the child process."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from operator import add, attrgetter
from typing import Literal, Self

from drillroof.errors import DrillroofError

Space = Literal["global", "shared", "constant", "private"]
Direction = Literal["load", "store", "atomic"]
FaultKind = Literal["race", "out-of-bounds", "divergent-barrier", "uninitialised", "endless"]
Triple = tuple[int, int, int]


class SourceError(DrillroofError):
    """A kernel does not compile, or uses something that the engine cannot run."""

    def __init__(self, file: str, problems: Iterable[tuple[int | None, str]]) -> None:
        self.file = file
        self.problems = list(problems)  # each a line, if it has one, and a message
        super().__init__(file, self.problems)

    def __str__(self) -> str:
        return "\n".join(
            f"{self.file}{f':{line}' if line else ''}: {message}" for line, message in self.problems
        )


@dataclass(frozen=True, slots=True)
class KernelParameter:
    """One argument of a kernel. A struct passed by value gives one for each field, as `m.rows`."""

    name: str
    declared: str  # as in the source: `const float4*`
    kind: Literal["scalar", "buffer", "shared"]  # `shared` is an OpenCL `__local` pointer
    dtype: str  # NumPy's name, or `bfloat16`. For a pointer, that of its element's first number
    element_bytes: int
    numbers: tuple[tuple[int, str], ...] = ()  # the offset and dtype of each number in an element


@dataclass(frozen=True, slots=True)
class Traffic:
    """Requests to memory and their cost: transactions if it is global, and passes if shared."""

    requests: int = 0
    bytes_asked: int = 0  # by each lane, summed, so that a byte for two lanes counts twice
    bytes_used: int = 0  # the distinct bytes of each request, summed
    transactions: int = 0
    bytes_moved: int = 0
    passes: int = 0
    excess: int = 0  # transactions or passes that a perfect layout of the same bytes would save

    def __add__(self, other: Self) -> "Traffic":
        return Traffic(*map(add, _figures(self), _figures(other)))

    def __mul__(self, times: float) -> "Traffic":
        return Traffic(*(round(figure * times) for figure in _figures(self)))

    @property
    def used_share(self) -> float:
        return self.bytes_used / self.bytes_moved if self.bytes_moved else 1.0

    @property
    def conflict_ways(self) -> float:
        """How many times more passes it takes than it would with no bank conflict."""
        return self.passes / (self.passes - self.excess) if self.passes else 1.0


_figures = attrgetter(*Traffic.__match_args__)


@dataclass(frozen=True, slots=True)
class Counts:
    """The work of a line, a buffer or a whole launch, over the whole grid."""

    flops: int = 0
    lane_steps: int = 0  # instructions, summed over the lanes that ran them
    wave_steps: int = 0  # the same, had every lane of those waves been active
    traffic: Mapping[tuple[Space, Direction], Traffic] = field(default_factory=dict)

    def __add__(self, other: Self) -> "Counts":
        return Counts(
            self.flops + other.flops,
            self.lane_steps + other.lane_steps,
            self.wave_steps + other.wave_steps,
            {key: self.of(*key) + other.of(*key) for key in {**self.traffic, **other.traffic}},
        )

    def of(self, space: Space, *directions: Direction) -> Traffic:
        """The traffic to one space in these directions, or in all of them."""
        chosen = directions or ("load", "store", "atomic")
        return sum((self.traffic.get((space, d), Traffic()) for d in chosen), Traffic())

    @property
    def active_lanes(self) -> float:
        """The share of a wave's lanes that were active, over the instructions that ran."""
        return self.lane_steps / self.wave_steps if self.wave_steps else 1.0


@dataclass(frozen=True, slots=True)
class AccessSite:
    """One line's loads, stores or atomics on one buffer, with a wave's request for a picture."""

    line: int
    buffer: str
    space: Space
    direction: Direction
    traffic: Traffic
    addresses: tuple[int | None, ...]  # of the most wasteful request, from the buffer's start
    width_bytes: int


@dataclass(frozen=True, slots=True)
class LaneId:
    """Where a lane is in the grid."""

    block: Triple
    thread: Triple


@dataclass(frozen=True, slots=True)
class KernelFault:
    """A bug that showed when the kernel ran."""

    kind: FaultKind
    line: int
    message: str
    lanes: tuple[LaneId, ...] = ()
    buffer: str | None = None
    offset_bytes: int | None = None
    other_line: int | None = None  # of a race's earlier access


@dataclass(frozen=True, slots=True)
class KernelResources:
    """What the compiler gives a kernel on an AMD card, and the occupancy that follows."""

    vgprs: int
    sgprs: int
    shared_bytes: int
    scratch_bytes: int
    waves_per_simd: float
    limited_by: str


@dataclass(frozen=True, slots=True)
class Inspection:
    """What one launch did, or several: see `combined`."""

    kernel: str
    architecture: str
    lanes: int
    lines: Mapping[int, Counts] = field(default_factory=dict)
    sites: tuple[AccessSite, ...] = ()
    faults: tuple[KernelFault, ...] = ()
    notes: tuple[str, ...] = ()
    resources: KernelResources | None = None
    one_block_works: bool = False  # no other block of the grid touches global memory
    idle_shuffle_line: int = 0  # where a shuffle first reads a lane that takes no part in it

    @property
    def total(self) -> Counts:
        return sum(self.lines.values(), Counts())


def combined(launches: Iterable[Inspection]) -> Inspection:
    """Launches from one source file, as one. It keeps the resources of the busiest."""
    parts = list(launches)
    lines: dict[int, Counts] = {}
    for part in parts:
        for line, counts in part.lines.items():
            lines[line] = lines.get(line, Counts()) + counts
    return Inspection(
        kernel=", ".join(dict.fromkeys(part.kernel for part in parts)),
        architecture=parts[0].architecture,
        lanes=sum(part.lanes for part in parts),
        lines=dict(sorted(lines.items())),
        sites=merged_sites(site for part in parts for site in part.sites),
        faults=tuple({(f.kind, f.line): f for part in parts for f in part.faults}.values()),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        resources=max(parts, key=lambda part: part.total.wave_steps).resources,
    )


def merged_sites(sites: Iterable[AccessSite]) -> tuple[AccessSite, ...]:
    """One site for each line, buffer and direction, with the picture of its most wasteful part."""
    groups: dict[tuple[int, bool, str, str], list[AccessSite]] = {}
    for site in sites:
        key = (site.line, site.direction != "load", site.buffer, site.direction)
        groups.setdefault(key, []).append(site)
    return tuple(
        replace(
            max(group, key=lambda site: (site.traffic.excess, site.traffic.bytes_asked)),
            traffic=sum((site.traffic for site in group), Traffic()),
        )
        for _, group in sorted(groups.items())
    )

"""A coding exercise in plain numbers, the goals that it can set, and the report on one attempt."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from math import prod
from typing import NamedTuple

from drillroof.text import percent
from drillroof.waves.results import AccessSite, Inspection, Traffic
from drillroof.waves.verdict import Trouble, verdict_on


@dataclass(frozen=True, slots=True)
class ExerciseArray:
    """One array of a launch. Unless it is `unwritten`, it holds seeded values in that range."""

    name: str
    shape: tuple[int, ...]
    low: float
    high: float
    is_input: bool
    is_output: bool
    unwritten: bool

    @property
    def size_bytes(self) -> int:
        return 4 * prod(self.shape)


@dataclass(frozen=True, slots=True)
class ExerciseLaunch:
    """One size that a kernel is tried at. Its arguments are the `numbers` and `arrays` by name."""

    words: str  # as `rows=3, cols=5`
    numbers: tuple[tuple[str, float], ...]
    arrays: tuple[ExerciseArray, ...]
    grid: tuple[int, ...]
    block: tuple[int, ...]
    flops: float  # by the problem's plain count

    @property
    def least_bytes(self) -> int:
        """The traffic if each input is read once and each output written once."""
        return sum(array.size_bytes * (array.is_input + array.is_output) for array in self.arrays)


@dataclass(frozen=True, slots=True)
class Goal:
    """A limit on one of `MEASURES`, over the arrays `of`, or else those that it usually covers."""

    name: str
    measure: str
    limit: float
    of: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Exercise:
    """What a kernel must do: give the results of `solution` at every launch, and meet the goals."""

    kernel: str
    solution: str
    checked: tuple[ExerciseLaunch, ...]  # smallest first
    counted: ExerciseLaunch
    timed: ExerciseLaunch
    goals: tuple[Goal, ...]
    any_wave: bool

    def failed(self, card: str, problems: Iterable[tuple[int | None, str]]) -> "ExerciseReport":
        """The report on a kernel that is not correct."""
        waiting = "It is judged once the kernel is correct."
        goals = tuple(GoalMark(goal.name, False, waiting) for goal in self.goals)
        return ExerciseReport(card, tuple(problems), goals)


class GoalMark(NamedTuple):
    """Whether a goal is met, with the figure or the line that shows it."""

    name: str
    met: bool
    says: str
    line: int | None = None


@dataclass(frozen=True, slots=True)
class ExerciseReport:
    """The checker's word on one source. Goals are judged only once it is correct."""

    card: str
    # Why it is not correct: each a line, if it has one, and a message.
    problems: tuple[tuple[int | None, str], ...]
    goals: tuple[GoalMark, ...]
    found: Inspection | None = None
    unfinished: int = 0  # the sizes at which it was stopped, because one thread worked alone

    @property
    def correct(self) -> bool:
        return not self.problems

    @property
    def fast(self) -> bool:
        return self.correct and all(goal.met for goal in self.goals)

    @property
    def complaints(self) -> list[tuple[int | None, str]]:
        """What stands between it and a pass, each with its line."""
        unmet = (goal for goal in self.goals if not goal.met)
        return [*self.problems] or [(g.line, f"Not met, {g.name}: {g.says}") for g in unmet]

    @property
    def by_line(self) -> dict[int, str]:
        """A few words for each line that is complained of."""
        unmet = [(goal.line, "goal not met") for goal in self.goals if not goal.met]
        said = reversed(self.problems or unmet)
        brief = {
            line: text.partition(f"line {line} has ")[2] or text for line, text in said if line
        }
        return {line: text.partition(". ")[0] for line, text in sorted(brief.items())}


class _Seen(NamedTuple):
    """A launch's counts, cut down to the accesses that a goal is about."""

    found: Inspection
    traffic: Traffic
    array_bytes: int
    launch: ExerciseLaunch


class Measure(NamedTuple):
    """A figure that a goal can limit. `says` has a place for it, and one for the limit."""

    figure: Callable[[_Seen], float]
    limit: float
    says: str
    accesses: Callable[[AccessSite], bool] = lambda site: False
    # The arrays that it covers unless a goal names some. With none, it covers any memory.
    arrays: Callable[[ExerciseArray], bool] = lambda array: False
    # A share must reach its limit. Any other figure must stay within it.
    is_share: bool = False
    trouble: Trouble | None = None  # by which `verdict_on` explains its worst line, if it can


def _worst_conflict(seen: _Seen) -> float:
    return max((site.traffic.conflict_ways for site in seen.found.sites), default=1)


def _wide_bytes(seen: _Seen) -> int:
    return sum(site.traffic.bytes_asked for site in seen.found.sites if site.width_bytes >= 16)


# Each by the name that it has as a goal.
MEASURES: Mapping[str, Measure] = {
    "coalesced loads": Measure(
        lambda seen: seen.traffic.used_share,
        0.75,
        "Its loads use {} of the bytes that they move, and the goal is at least {}.",
        lambda site: site.direction == "load",
        lambda array: array.is_input,
        is_share=True,
        trouble="uncoalesced",
    ),
    "coalesced stores": Measure(
        lambda seen: seen.traffic.used_share,
        0.75,
        "Its stores use {} of the bytes that they move, and the goal is at least {}.",
        lambda site: site.direction != "load",
        lambda array: array.is_output,
        is_share=True,
        trouble="uncoalesced",
    ),
    "no bank conflicts": Measure(
        _worst_conflict,
        1.1,
        "Its worst access to shared memory takes {} times the passes that it needs.",
        lambda site: site.space == "shared",
        trouble="bank-conflict",
    ),
    "reads its input once": Measure(
        lambda seen: seen.traffic.bytes_used / seen.array_bytes,
        1.1,
        "It loads {} times the input's bytes, and the goal is at most {}.",
        lambda site: site.direction == "load",
        lambda array: array.is_input,
    ),
    "touches its output once": Measure(
        lambda seen: seen.traffic.bytes_asked / seen.array_bytes,
        1.1,
        "It loads and stores {} times the output's bytes, and the goal is at most {}.",
        lambda site: True,
        lambda array: array.is_output,
    ),
    "wide accesses": Measure(
        lambda seen: _wide_bytes(seen) / max(seen.traffic.bytes_asked, 1),
        0.9,
        "It moves {} of its bytes 16 at a time, and the goal is at least {}.",
        lambda site: site.space == "global",
        is_share=True,
    ),
    "few atomics": Measure(
        lambda seen: seen.traffic.bytes_asked / 4 / prod(seen.launch.grid),
        16,
        "The atomics that a block does come to {}, and the goal is at most {}.",
        lambda site: site.direction == "atomic",
    ),
    "little shared memory": Measure(
        lambda seen: seen.traffic.bytes_used / prod(seen.launch.grid),
        512,
        "A block moves {} bytes to and from shared memory, and the goal is at most {}.",
        lambda site: site.space == "shared",
    ),
    "little extra work": Measure(
        lambda seen: seen.found.total.flops / max(seen.launch.flops, 1),
        24,
        "It does {} times the FLOPs of one thread working alone, and the goal is at most {}.",
    ),
    "no idle lanes": Measure(
        lambda seen: seen.found.total.active_lanes,
        0.6,
        "On average {} of a wave's lanes are active, and the goal is at least {}.",
        is_share=True,
        trouble="idle-lanes",
    ),
}


def judged(goal: Goal, found: Inspection, launch: ExerciseLaunch) -> tuple[float, GoalMark]:
    """A goal's figure and its mark. `launch` names its arrays as the kernel does."""
    measure = MEASURES[goal.measure]
    names = goal.of or [array.name for array in launch.arrays if measure.arrays(array)]
    sites = tuple(s for s in found.sites if measure.accesses(s))
    if names:
        sites = tuple(s for s in sites if s.space == "global" and s.buffer in names)
    array_bytes = sum(array.size_bytes for array in launch.arrays if array.name in names)
    traffic = sum((site.traffic for site in sites), Traffic())
    seen = _Seen(replace(found, sites=sites), traffic, max(array_bytes, 1), launch)
    figure = measure.figure(seen)
    write = percent if measure.is_share else lambda value: f"{round(value, 1):,g}"
    says = measure.says.format(write(figure), write(goal.limit))
    if figure >= goal.limit if measure.is_share else figure <= goal.limit:
        return figure, GoalMark(goal.name, True, says)
    # A goal is missed however small the waste is beside the kernel's arithmetic.
    worst = verdict_on(replace(seen.found, lines={}) if sites else seen.found)
    if worst.trouble == measure.trouble:
        overall = f" In all it is {write(figure)}, and the goal is {write(goal.limit)}."
        says = worst.says + overall * measure.is_share
        return figure, GoalMark(goal.name, False, says, worst.line)
    busiest = max(sites, key=lambda site: site.traffic.bytes_asked, default=None)
    return figure, GoalMark(goal.name, False, says, busiest.line if busiest else None)

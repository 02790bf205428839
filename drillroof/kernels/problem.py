"""A problem's declarations, as plain data. Its module runs only in the child process."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from drillroof.errors import DrillroofError, UsageError, suggest
from drillroof.expr.formula import Formula
from drillroof.expr.syntax import ExprError
from drillroof.kernels.elements import ElementType
from drillroof.locations import bundled

FORMAT = 2
ELEMENT_BYTES = 4
LARGEST_INT = 2**31 - 1

# The values that a kernel is tried on. Any other name is one of the problem's awkward values.
RANDOM = "random values"
INTEGERS = "small integers"
_LONGEST_ROUNDED_SUM = 256

Sizes = dict[str, int]


@dataclass(frozen=True, slots=True)
class FileFormula:
    """A formula that remembers its file and key, so that any fault in it names them."""

    formula: Formula
    where: str

    @classmethod
    def parse(cls, text: str | int, where: str, known: list[str]) -> "FileFormula":
        """Parse a formula that may read only the known names."""
        try:
            formula = Formula(str(text))
        except ExprError as error:
            raise DrillroofError(f'{where}: cannot read "{text}". {error}') from None
        for name in sorted(formula.names.difference(known)):
            raise DrillroofError(f'{where}: "{name}" is not defined. {suggest(name, known)}')
        return cls(formula, where)

    @property
    def text(self) -> str:
        """The formula as it was written."""
        return self.formula.text

    def value(self, names: Mapping[str, int]) -> float:
        """Its number."""
        try:
            return self.formula.evaluate(names)
        except ExprError as error:
            given = ", ".join(f"{name}={names[name]}" for name in sorted(self.formula.names))
            raise DrillroofError(f'{self.where}: "{self.text}" with {given}: {error}') from None

    def count(self, names: Mapping[str, int]) -> int:
        """Its number as a count of things: rounded up, and at least one."""
        return max(1, math.ceil(self.value(names)))


@dataclass(frozen=True, slots=True)
class ProblemFile:
    """A problem module's text, read once, so that a save during a run changes nothing."""

    path: Path
    text: str


@dataclass(frozen=True, slots=True)
class Recipe:
    """How one check's data is made: the kind of values, a seed, and the scalars to negate.

    With no kind, they are the usual ones for the sizes.
    """

    values: str = ""
    seed: int = 0
    negative: tuple[str, ...] = ()

    @property
    def is_awkward(self) -> bool:
        """Whether it names one of the problem's awkward kinds."""
        return self.values not in ("", RANDOM, INTEGERS)


@dataclass(frozen=True, slots=True, kw_only=True)
class Problem:
    """A task for a kernel: what it must compute, at which sizes, and what that costs."""

    file: ProblemFile
    description: str
    sizes: Sizes
    grow: Sizes
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    shapes: dict[str, tuple[FileFormula, ...]]
    types: dict[str, ElementType]
    scalars: dict[str, tuple[float, float]]
    signed: tuple[str, ...]
    ceiling: str
    flops: FileFormula
    bytes: FileFormula
    requires: FileFormula | None
    repeats: Sizes
    sums_over: str | None
    tolerance: float | None
    awkward: tuple[str, ...]
    not_finite: str

    @property
    def built_in(self) -> bool:
        """Whether it ships with drillroof, whose tests check its counts."""
        return self.file.path.parent.parent == bundled("kernels_cl")

    def shape(self, buffer: str, sizes: Sizes) -> tuple[int, ...]:
        """A buffer's length along each axis."""
        return tuple(axis.count(sizes) for axis in self.shapes[buffer])

    def buffer_bytes(self, sizes: Sizes) -> dict[str, int]:
        """The size of each input and output."""
        return {
            name: self.types[name].size_bytes * math.prod(self.shape(name, sizes))
            for name in self.shapes
        }

    def working_set_bytes(self, sizes: Sizes) -> float:
        """The distinct bytes that a run touches. A problem may leave part of a buffer unread."""
        return min(sum(self.buffer_bytes(sizes).values()), self.bytes.value(sizes))

    def one_period(self, sizes: Sizes, seed: int = 0) -> Sizes:
        """The sizes of the block of data that is repeated to fill the buffers."""
        periods = self.repeats
        # Another seed gets another period, so that no kernel can pass by counting on one.
        if seed and self.built_in:
            periods = {name: each - 4 if each > 16 else each + 1 for name, each in periods.items()}
        return {name: min(size, periods.get(name, size)) for name, size in sizes.items()}

    def host_bytes(self, sizes: Sizes) -> int:
        """The size of the data that the reference works on, at 4 bytes an element or more."""
        period = self.one_period(sizes)
        elements = sum(math.prod(self.shape(name, period)) for name in self.shapes)
        return max(sum(self.buffer_bytes(period).values()), ELEMENT_BYTES * elements)

    def usual_values(self, sizes: Sizes) -> str:
        """Random values, or integers for a long sum, whose rounding could hide a lost term."""
        is_long = self.sums_over and sizes[self.sums_over] > _LONGEST_ROUNDED_SUM
        return INTEGERS if is_long else RANDOM

    def is_checkable_on_floats(self, sizes: Sizes) -> bool:
        """Whether the tolerance allows for any honest kernel's rounding on random values.

        A long sum's does if its terms have random signs, as in a built-in problem's first period.
        """
        summed = self.sums_over
        if not summed or self.usual_values(sizes) == RANDOM:
            return True
        return self.built_in and self.one_period(sizes)[summed] == sizes[summed]

    def check_names(self, pins: Sizes) -> None:
        """Refuse a `--size` that this problem lacks."""
        for name in pins.keys() - self.sizes.keys():
            raise UsageError(f'This problem has no size "{name}". {suggest(name, self.sizes)}')


def built_in_problems() -> dict[str, Path]:
    """The module of each shipped problem, by name."""
    return {path.parent.name: path for path in sorted(bundled("kernels_cl").glob("*/problem.py"))}

"""A device buffer between two guard zones, filled and checked where it lies."""

import math
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from drillroof.bench.messages import Mismatch
from drillroof.bench.worker.backend import Backend, Buffer, Program
from drillroof.bench.worker.numbers import decoded, encoded
from drillroof.kernels.elements import ElementType
from drillroof.kernels.kernel import GUARD_BYTES, Grid

# The bits of a signalling NaN of each width: arithmetic on one changes them, so even `y[n] *= 2`
# leaves a mark. Each buffer's guards have their own bits, so that copying one over another does
# too. As integers they are large and unlikely.
_POISON_BITS = {1: 0xA5, 2: 0x7D1E, 4: 0x7FA0_DEAD, 8: 0x7FF4_DEAD_7FA0_DEAD}
_BF16_POISON_BITS = 0x7F9E
_WORDS = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong"}
_FILL_BLOCK = 4096
# So few elements are sooner copied whole than filled and compared by launches.
_MOST_ON_HOST = 2**14
_RUN = 32
_GROUP = 64

TILING_PATH = Path(__file__).with_name("tiling.cl")

_Array = NDArray[Any]


def tiling_options(element_bytes: int) -> tuple[str, ...]:
    """The options that build tiling.cl for elements of this width."""
    return (f"-DRUN={_RUN}u", f"-DWORD={_WORDS[element_bytes]}")


@cache
def _tiling(backend: Backend, element_bytes: int) -> Program | None:
    return backend.tiling(TILING_PATH.read_text(encoding="utf-8"), tiling_options(element_bytes))


class GuardedBuffer:
    """An array on the device. A block that is given to it stands for that block repeated."""

    def __init__(
        self,
        backend: Backend,
        name: str,
        number: int,
        shape: tuple[int, ...],
        element: ElementType,
        column_major: bool = False,
    ) -> None:
        self._backend, self._name, self._shape, self.element = backend, name, shape, element
        self._order: Literal["C", "F"] = "F" if column_major else "C"
        self._count, width = math.prod(shape), element.size_bytes
        self._word = np.dtype(f"u{width}").type
        self._tiling = _tiling(backend, width) if self._count > _MOST_ON_HOST else None
        poison = _BF16_POISON_BITS if element.name == "bf16" else _POISON_BITS[width]
        self._poison, self._guard = self._word(poison), self._word(poison + 1 + number % 32)
        self._start: _Array | None = None
        size_bytes = self._count * width
        self._whole = backend.empty(size_bytes + 2 * GUARD_BYTES)
        self.buffer = backend.part(self._whole, GUARD_BYTES, size_bytes)
        for offset_bytes in (0, GUARD_BYTES + size_bytes):
            backend.write(self._whole, np.full(GUARD_BYTES // width, self._guard), offset_bytes)

    def load(self, block: _Array) -> None:
        """Fill it with these values."""
        self._start = self._bits(block)
        self._tile(self._shape, self._start)

    def poison(self, leftover: float | None = None) -> None:
        """Fill it with one number, or with none, with NaNs. An integer type takes its nearest."""
        if leftover is None:
            bits = self._poison
        elif leftover and not self.element.is_float:
            limits = np.iinfo(self.element.stored_as)
            bits = self._bits(np.array([limits.max if leftover > 0 else limits.min]))[0]
        else:
            bits = self._bits(np.array([leftover]))[0]
        self._start = np.full([1] * len(self._shape), bits)
        self._tile((self._count,), np.full(min(self._count, _FILL_BLOCK), bits))

    def outside_mismatch(self) -> Mismatch | None:
        """The write to a guard zone that is nearest the array, if there was one."""
        width = self.element.size_bytes
        length = GUARD_BYTES // width
        for first, nearest in ((self._count, 0), (-length, -1)):
            guard = self._backend.read(self._whole, self._word, length, GUARD_BYTES + first * width)
            marked = np.flatnonzero(guard != self._guard)
            if marked.size:
                at = int(marked[nearest])
                return self._mismatch("outside", (first + at,), None, guard[at], marked.size)
        return None

    def value_mismatch(self, expected: _Array, allowed: _Array | None) -> Mismatch | None:
        """The first wrong element. With no allowance, it is an input and must keep its bits."""
        is_ranked = allowed is not None and self.element.is_float
        sign = self._word(is_ranked << (8 * self.element.size_bytes - 1))
        low = high = self._bits(expected)
        if allowed is not None and allowed.any():
            with np.errstate(over="ignore"):
                low, high = (self._bits(expected + each) for each in (-allowed, allowed))
        low, high = _ranks(low, sign), _ranks(high, sign)
        wrong, first = self._compare(low, high - low, sign)
        if not wrong:
            return None
        index = tuple(map(int, np.unravel_index(first, self._shape, order=self._order)))
        (found,) = self._backend.read(self.buffer, self._word, 1, first * self.element.size_bytes)
        unwritten = self._start is not None and found == _tiled_at(self._start, index)
        kind: Any = "input" if allowed is None else "unwritten" if unwritten else "wrong"
        return self._mismatch(kind, index, _tiled_at(expected, index).item(), found, wrong)

    def _mismatch(
        self, kind: Any, index: tuple[int, ...], expected: float | None, bits: Any, wrong: int
    ) -> Mismatch:
        return Mismatch(
            kind=kind,
            buffer=self._name,
            index=index,
            expected=expected,
            actual=decoded(np.array([bits]).view(self.element.stored_as), self.element).item(),
            wrong=wrong,
            elements=self._count,
        )

    def _bits(self, values: _Array) -> _Array:
        return np.asarray(encoded(values, self.element).view(self._word))

    def _tile(self, shape: tuple[int, ...], block: _Array) -> None:
        if self._tiling:
            self._run("tile", shape, block.shape, self._upload(block))
        else:
            self._backend.write(self.buffer, self._repeated(block, shape))

    def _compare(self, low: _Array, span: _Array, sign: np.generic) -> tuple[int, int]:
        """How many elements lie outside their range, and the first."""
        if self._tiling:
            tally = self._backend.upload(np.array([0, 2**32 - 1], np.uint32))
            limits = self._upload(low), self._upload(span)
            self._run("compare", self._shape, low.shape, *limits, sign, tally)
            wrong, first = self._backend.read(tally, np.uint32).tolist()
            return wrong, first
        ranks = _ranks(self._backend.read(self.buffer, self._word), sign)
        is_wrong = ranks - self._repeated(low, self._shape) > self._repeated(span, self._shape)
        return int(is_wrong.sum()), int(is_wrong.argmax())

    def _repeated(self, block: _Array, shape: tuple[int, ...]) -> _Array:
        lacking = [(0, length - period) for length, period in zip(shape, block.shape, strict=True)]
        return (block if block.shape == shape else np.pad(block, lacking, "wrap")).ravel(
            self._order
        )

    def _upload(self, block: _Array) -> Buffer:
        return self._backend.upload(block.ravel(self._order))

    def _run(
        self,
        kernel: str,
        shape: tuple[int, ...],
        periods: tuple[int, ...],
        *args: Buffer | np.generic,
    ) -> None:
        assert self._tiling
        axes = list(zip(shape, periods, strict=True))
        fastest_first = axes if self._order == "F" else axes[::-1]
        layout = np.array([len(axes), *np.ravel(fastest_first)], np.uint32)
        items = -(-self._count // (_RUN * _GROUP)) * _GROUP
        head = (self.buffer, np.uint32(self._count), self._backend.upload(layout))
        self._backend.run([self._tiling.launch(kernel, [*head, *args], Grid((items,), (_GROUP,)))])


def _ranks(bits: _Array, sign: np.generic) -> _Array:
    """Integers in the same order as the numbers, as in tiling.cl. They wrap round below zero."""
    return np.where(bits & sign, np.subtract(sign, bits), bits) if sign else bits


def _tiled_at(block: _Array, index: tuple[int, ...]) -> Any:
    return block[tuple(at % period for at, period in zip(index, block.shape, strict=True))]

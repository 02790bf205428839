"""The buffers and arrays that a kernel can address, and where their bytes are kept."""

from dataclasses import dataclass
from functools import lru_cache
from zlib import crc32

import numpy as np

from drillroof.errors import UsageError
from drillroof.waves.lanes.arithmetic import Array, rounded_to_bfloat
from drillroof.waves.lanes.grid import LaneGroup
from drillroof.waves.results import KernelParameter, Space

REACH_BYTES = 2**46  # of a buffer that was given no length
_MOST_WRITTEN_WORDS = 2**25  # of a seeded buffer, since the checker keeps 24 bytes for each
_WORDS = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}
_PAGE_BYTES = 128
_NEAR_PAGES = 2**21  # found by a table, and later ones by a dictionary
_WRAPPED_INDICES = range(2**32 - 4096, 2**32)  # an unsigned index that went below zero
_PERIOD = _PAGE_BYTES * 509  # elements; no power of two, so that strides do not meet equal values


class Region:
    """One buffer or array. A shared one has a copy for each block, and a private one for each lane.

    It is read and written in words, as wide as its narrowest access so far.
    """

    def __init__(
        self,
        name: str,
        space: Space,
        size_bytes: int,
        element_bytes: int,
        data: Array | None = None,
    ) -> None:
        self.name, self.space = name, space
        self.size_bytes, self.element_bytes = size_bytes, max(element_bytes, 1)
        self.copy_bytes = size_bytes + -size_bytes % 16
        self.data = np.zeros(0, "u1") if data is None else data
        self.base = 0
        self.word_bytes = 8
        self.writable = False
        self.bounded = True
        self.reached_bytes = 0

    @property
    def words(self) -> Array:
        spare = len(self.data) % self.word_bytes
        return (self.data[:-spare] if spare else self.data).view(_WORDS[self.word_bytes])

    def renew(self, blocks: int, slots: int) -> None:
        """Make fresh copies for a batch of blocks."""
        if copies := {"shared": blocks, "private": slots}.get(self.space):
            self.data = np.zeros(copies * self.copy_bytes, "u1")

    def holds(self, offsets: Array, width_bytes: int) -> Array:
        return (offsets >= 0) & (offsets <= self.size_bytes - width_bytes)

    def locate(self, offsets: Array, group: LaneGroup) -> Array:
        """Where in `data` these lanes find the bytes at these offsets."""
        if self.space in ("global", "constant"):
            return offsets
        return offsets + (group.blocks if self.space == "shared" else group.slots) * self.copy_bytes

    def element(self, offset_bytes: int) -> str:
        """`x[12]`, or `x` for a single value."""
        lone = self.size_bytes == self.element_bytes and 0 <= offset_bytes < self.size_bytes
        return self.name if lone else f"{self.name}[{offset_bytes // self.element_bytes}]"


@dataclass(frozen=True, slots=True)
class Seeded:
    """An argument that stands for a buffer of seeded values."""

    length: int | None = None  # in elements; None is unbounded
    integers_below: int = 256


class SeededRegion(Region):
    """A buffer of seeded values, of any length. It keeps only the pages that may change."""

    def __init__(self, parameter: KernelParameter, seeded: Seeded) -> None:
        length = _WRAPPED_INDICES.start if seeded.length is None else seeded.length
        element_bytes = parameter.element_bytes
        super().__init__(parameter.name, "global", length * element_bytes, element_bytes)
        self.data = self._pattern = _seeded(parameter, seeded.integers_below)
        self.bounded = seeded.length is not None
        self._frames = np.zeros(1, "i8")  # where each page is kept, or 0
        self._far: dict[int, int] = {}  # each far page's place in `_frames`
        self._kept = 1

    def holds(self, offsets: Array, width_bytes: int) -> Array:
        beyond = (offsets // self.element_bytes >= _WRAPPED_INDICES.stop) & (offsets < REACH_BYTES)
        return super().holds(offsets, width_bytes) | (beyond & (not self.bounded))

    def locate(self, offsets: Array, group: LaneGroup) -> Array:
        if not self.writable:
            return offsets - offsets // len(self._pattern) * len(self._pattern)
        pages = offsets // _PAGE_BYTES
        places = self._places(pages) if self._far else pages
        frames = self._frames.take(places, mode="clip")  # the last place is never used
        if np.count_nonzero(frames) < frames.size:
            places = self._places(pages)
            self._frames = grown(self._frames, int(places.max()) + 2)
            missing = self._frames[places] == 0
            self._keep(places[missing], pages[missing])
            frames = self._frames[places]
        return frames * _PAGE_BYTES + (offsets & _PAGE_BYTES - 1)

    def _places(self, pages: Array) -> Array:
        """Where `_frames` has these pages."""
        places, far, known = pages.copy(), pages >= _NEAR_PAGES, self._far
        places[far] = [known.setdefault(p, _NEAR_PAGES + len(known)) for p in pages[far].tolist()]
        return places

    def _keep(self, places: Array, pages: Array) -> None:
        places, firsts = np.unique(places, return_index=True)
        pages = pages[firsts]
        first, self._kept = self._kept, self._kept + len(pages)
        most_bytes = _MOST_WRITTEN_WORDS * min(self.word_bytes, 4)
        if (self._kept - 1) * _PAGE_BYTES > most_bytes:
            raise UsageError(
                f"The kernel changes more of {self.name} than the limit of "
                f"{most_bytes >> 20} MiB. Give smaller sizes."
            )
        self.data = grown(self.data[: 0 if first == 1 else None], self._kept * _PAGE_BYTES)
        self._frames[places] = np.arange(first, self._kept)
        seeds = self._pattern.reshape(-1, _PAGE_BYTES)
        self.data.reshape(-1, _PAGE_BYTES)[first : self._kept] = seeds[pages % len(seeds)]


def grown(array: Array, length: int) -> Array:
    """The array, or a longer one that starts with it and goes on in zeros."""
    if length <= len(array):
        return array
    longer = np.zeros(max(length, 2 * len(array)), array.dtype)
    longer[: len(array)] = array
    return longer


def encoded(values: Array, dtype: str) -> Array:
    """Numbers as the bytes of a parameter's type, a row for each."""
    if dtype == "bfloat16":
        values, dtype = rounded_to_bfloat(values.astype("f4")).view("u4") >> 16, "u2"
    return values.astype(dtype).view("u1").reshape(len(values), -1)


@lru_cache(maxsize=32)
def _seeded(parameter: KernelParameter, integers_below: int) -> Array:
    """One period of a buffer: floats in [-1, 1), and integers from 0."""
    rng = np.random.default_rng(crc32(parameter.name.encode()))
    count = _PERIOD if parameter.element_bytes <= 256 else _PAGE_BYTES
    elements = np.zeros((count, parameter.element_bytes), "u1")
    for offset, dtype in parameter.numbers or ((0, "uint8"),):
        below = min(integers_below, {"bool": 2, "int8": 128}.get(dtype, integers_below))
        values = rng.uniform(-1, 1, count) if "float" in dtype else rng.integers(0, below, count)
        columns = encoded(values, dtype)
        elements[:, offset : offset + columns.shape[1]] = columns
    return elements.reshape(-1)

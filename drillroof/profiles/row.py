"""One row of a profile: a kernel or an operator, its counts, and its place on the roof."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from drillroof.operators.work import Work
from drillroof.profiles.kernel_names import short_name
from drillroof.roofs.placement import NEITHER_BELOW_SHARE, Bound, Placement

_ENOUGH_WORK_S = 5e-6


@dataclass(frozen=True, slots=True, kw_only=True)
class ProfileRow:
    """The calls of one kernel, or of one operator at one size. Figures are totals over them."""

    name: str = ""
    kind: str = "other"
    shapes: list[Any] | None = None
    dtype: str | None = None
    calls: int = 1
    time_s: float | None = None
    flops: float | None = None
    bytes: float | None = None
    counted_by: Literal["shapes", "counters"] | None = None
    kernels: tuple[str, ...] = ()  # The longest first.
    inputs: str = ""  # Its tensors in words, such as `bf16[141, 512], bf16[512]`.
    detail: str = ""  # What tells it from rows that would have the same title, such as `r=7`.
    why_uncounted: str = ""
    work: Work | None = None  # That of one call. An unknown count stands in it as 0.
    placement: Placement | None = None  # That of one call, at the calls' mean time.
    # If it could be fused: the elements and bytes of each input of one call, and of its output.
    read: frozenset[tuple[int, float]] = frozenset()
    written: tuple[int, float] | None = None

    @property
    def label(self) -> str:
        """Its name without namespaces, templates and parameters."""
        return short_name(self.name)

    @property
    def title(self) -> str:
        """Its label with the sizes that tell it from its neighbours: m, n and k for a GEMM."""
        name = self.label.lstrip("_").replace("scaled_dot_product_", "") or self.label
        tensors = [dims if type(dims[0]) is int else dims[0] for dims in self.shapes or ()]
        is_streaming = self.kind == "elementwise"  # Its first input may be only a scale.
        dims: list[float] = max(tensors[: 3 if is_streaming else 1], key=math.prod, default=[])
        if self.work and self.work.operator == "gemm":
            sizes = self.work.sizes
            dims = [sizes[each] for each in ("batch", "m", "n", "k")][sizes["batch"] == 1 :]
        if not dims or self.name.startswith(("aten::_foreach", "aten::_fused_adam")):
            return name
        return f"{name} {'×'.join(f'{each:.0f}' for each in dims)} {self.dtype}{self.detail}"

    @property
    def is_half_counted(self) -> bool:
        """Whether only its FLOPs or only its bytes are known. Its share is then a lower limit."""
        return (self.flops is None) != (self.bytes is None)

    @property
    def ceiling(self) -> str | None:
        """The compute ceiling that it is held to."""
        return self.placement.ceiling if self.placement and self.flops is not None else None

    @property
    def share_of_roof(self) -> float | None:
        """Its least time over its time."""
        return self.placement.share_of_roof if self.placement else None

    @property
    def bound(self) -> Bound | None:
        """What binds it. Half counted, it cannot be shown to be bound by neither."""
        if not (self.placement and self.time_s):
            return None
        bound = self.placement.bound
        return None if self.is_half_counted and bound == "neither" else bound

    @property
    def share_in_practice(self) -> float:
        """Its share of the rates that tuned kernels are published to reach, or else of its roof."""
        placed = self.placement
        return (placed and (placed.share_of_achievable or placed.share_of_roof)) or 0.0

    @property
    def is_far_under(self) -> bool:
        """Whether it is fully counted, and under half of even what can be reached."""
        return self.bound == "neither" and self.share_in_practice < NEITHER_BELOW_SHARE

    @property
    def is_too_small(self) -> bool:
        """Whether a call's least time is shorter than it takes to fill a GPU and empty it."""
        return bool(self.placement and self.placement.least_time_s < _ENOUGH_WORK_S)

    @property
    def lost_s(self) -> float | None:
        """The time that it takes beyond its least."""
        if self.time_s is None or self.share_of_roof is None:
            return None
        return self.time_s * max(0.0, 1 - self.share_of_roof)

"""A kernel on one device: the sizes it can run at, its counts, and its launches in numbers."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from drillroof.errors import DrillroofError, suggest
from drillroof.expr.format import format_quantity
from drillroof.kernels.manifest import LaunchTable, Manifest
from drillroof.kernels.problem import (
    ELEMENT_BYTES,
    LARGEST_INT,
    FileFormula,
    Problem,
    ProblemFile,
    Sizes,
)
from drillroof.roofs.device_info import DeviceInfo
from drillroof.roofs.kernel_result import describe_sizes

# On each side of every buffer. Tiny sizes run first, so an overrun lands here.
GUARD_BYTES = 2**17
# The platform of a device that is only a card's rules, run lane by lane on the host.
LANES_PLATFORM = "lanes"
# CUDA's limit on a grid's y and z.
_MOST_CUDA_BLOCKS = 65_535
# The host holds the data that does not repeat several times over, in float64.
HOST_LIMIT_BYTES = 2**29


@dataclass(frozen=True, slots=True)
class Grid:
    """A launch's shape, in work-items. With no `local_size`, the driver chooses the groups."""

    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None = None
    shared_bytes: int = 0  # for a HIP or CUDA kernel's `extern __shared__` array

    @property
    def groups(self) -> tuple[int, ...]:
        """The grid in work-groups, or blocks. `local_size` must be set."""
        assert self.local_size
        return tuple(a // b for a, b in zip(self.global_size, self.local_size, strict=True))

    @property
    def items(self) -> int:
        """How many work-items it has in all."""
        return math.prod(self.global_size)


@dataclass(frozen=True, slots=True)
class PlannedLaunch:
    """One launch. An argument is an integer, or names a buffer, a scalar or local memory."""

    kernel: str
    args: tuple[str | int, ...]
    labels: tuple[str, ...]  # the arguments as the manifest writes them
    grid: Grid


@dataclass(frozen=True, slots=True)
class BuildOrder:
    """What a backend compiles: a source, and the kernels that are wanted from it."""

    path: Path
    source: str
    code: str  # the source with its headers pasted in
    kernels: tuple[str, ...]
    folders: tuple[Path, ...] = ()  # where those headers were looked for
    is_opencl: bool = False
    options: tuple[str, ...] = ()
    shared_bytes: int = 0  # for the HIP backend, which cannot leave that size to a launch


@dataclass(frozen=True, slots=True, kw_only=True)
class RunPlan:
    """One kernel at one size, in plain numbers: all that the child process needs to run it."""

    backend: str
    device: DeviceInfo
    problem_file: ProblemFile
    build: BuildOrder
    sizes: Sizes
    column_major: tuple[str, ...]
    scratch_elements: dict[str, int]
    local_elements: dict[str, int]
    launches: tuple[PlannedLaunch, ...]


@dataclass(frozen=True, slots=True)
class _LaunchFormulas:
    kernel: str
    args: tuple[str | FileFormula, ...]
    global_size: tuple[FileFormula, ...]
    local_size: tuple[FileFormula, ...]
    counts_groups: bool  # `global_size` came from `grid`
    shared_bytes: FileFormula


def cpp_backend_for(device: DeviceInfo) -> str:
    """The backend that runs HIP and CUDA on this device, or nothing if none can."""
    # Only the vendor's own driver will do: Mesa's, for one, does not load hiprtc's code.
    vendors = {"AMD": "hip", "NVIDIA": "cuda"} if device.kind == "gpu" else {}
    return next((name for vendor, name in vendors.items() if vendor in device.platform), "")


class Kernel:
    """A manifest joined to its problem and a device. Raises if they do not suit each other."""

    def __init__(self, manifest: Manifest, problem: Problem, device: DeviceInfo) -> None:
        self.manifest, self.problem, self.device = manifest, problem, device
        self.name, table = manifest.name, manifest.table
        on_device = "opencl" if manifest.is_opencl else cpp_backend_for(device)
        self.backend = "lanes" if device.platform == LANES_PLATFORM else on_device
        self.constants = {"compute_units": device.compute_units, **table.define}
        self._numbers = [*problem.sizes, "compute_units", *table.define]
        self._named = [*problem.shapes, *problem.scalars, *table.scratch, *table.local_memory]
        self._check_names()
        self.requires = self._optional("requires", table.requires)
        self.declared_bytes = self._optional("bytes", table.bytes)
        self._scratch = {k: self._parse(f"scratch.{k}", v) for k, v in table.scratch.items()}
        self._local = {
            k: self._parse(f"local_memory.{k}", v) for k, v in table.local_memory.items()
        }
        self._launches = [self._launch(*each) for each in enumerate(table.launch, 1)]

    @property
    def conditions(self) -> list[FileFormula]:
        """What the problem and the kernel ask of the sizes."""
        return [each for each in (self.problem.requires, self.requires) if each]

    def unmet(self, sizes: Sizes) -> FileFormula | None:
        """A condition that these sizes break."""
        names = sizes | self.constants
        return next((each for each in self.conditions if not each.value(names)), None)

    def bytes_moved(self, sizes: Sizes) -> float:
        """What it sends to memory: the problem's minimum, unless it declares more."""
        least = self.problem.bytes.value(sizes)
        if least < 1 or self.problem.flops.value(sizes) < 0:
            raise DrillroofError(
                f"{self.problem.file.path}: at {describe_sizes(sizes)}, FLOPS must be at least 0 "
                "and BYTES at least 1. Count them again."
            )
        if not self.declared_bytes:
            return least
        declared = self.declared_bytes.value(sizes | self.constants)
        if declared < least:
            raise DrillroofError(
                f"{self.declared_bytes.where}: {declared:,.0f} at {describe_sizes(sizes)} is "
                f"under the problem's minimum, {self.problem.bytes.text} = {least:,.0f}. "
                "Count all the traffic, or remove the key."
            )
        return declared

    def working_set_bytes(self, sizes: Sizes) -> float:
        """The distinct bytes that a run touches, its scratch buffers included."""
        touched = self.problem.working_set_bytes(sizes) + sum(self._scratch_bytes(sizes))
        return min(touched, self.bytes_moved(sizes))

    def too_large(self, sizes: Sizes) -> str:
        """Why these sizes do not fit in memory, or nothing if they do."""
        buffers = [*self.problem.buffer_bytes(sizes).values(), *self._scratch_bytes(sizes)]
        period = sum(self.problem.buffer_bytes(self.problem.one_period(sizes)).values())
        narrowest = min(
            ELEMENT_BYTES, *(self.problem.types[k].size_bytes for k in self.problem.shapes)
        )
        one_buffer = min(self.device.max_buffer_bytes - 2 * GUARD_BYTES, LARGEST_INT * narrowest)
        for what, needed, limit in (
            ("One buffer", max(buffers), one_buffer),
            ("All the buffers", sum(buffers) + 2 * period, self.device.memory_budget_bytes),
            ("The reference's data", self.problem.host_bytes(sizes), HOST_LIMIT_BYTES),
        ):
            if needed > limit:
                return (
                    f"{what} would take {format_quantity(needed, 'B')}, "
                    f"and must be under {format_quantity(limit, 'B')}."
                )
        if self.backend == "cuda":
            blocks = max(max(grid.groups[1:], default=0) for grid in self.grids(sizes))
            if blocks > _MOST_CUDA_BLOCKS:
                return f"A grid has {blocks:,} blocks along y or z, past CUDA's limit. Use x."
        return ""

    def obstacle(self, sizes: Sizes) -> str:
        """Why it cannot run at these sizes, or nothing if they are in its domain and fit."""
        if condition := self.unmet(sizes):
            return f"{self.name} requires `{condition.text}`, which {describe_sizes(sizes)} breaks."
        if reason := self.too_large(sizes):
            return f"{self.name} does not fit at {describe_sizes(sizes)}. {reason}"
        return ""

    def can_run(self, sizes: Sizes) -> bool:
        return not self.obstacle(sizes)

    def can_launch(self, sizes: Sizes) -> bool:
        """Whether its grids and its local memory are within the device's limits at these sizes."""
        try:
            plan = self.plan(sizes)
        except DrillroofError:
            return False
        local_bytes = ELEMENT_BYTES * sum(plan.local_elements.values())
        shared_bytes = max(each.grid.shared_bytes for each in plan.launches)
        return local_bytes + shared_bytes <= self.device.local_memory_bytes

    def grids(self, sizes: Sizes) -> list[Grid]:
        """The shape of each launch."""
        return [_planned(each, sizes | self.constants).grid for each in self._launches]

    def plan(self, sizes: Sizes) -> RunPlan:
        """Work out every formula."""
        manifest, names = self.manifest, sizes | self.constants
        launches = tuple(_planned(each, names) for each in self._launches)
        shared_bytes = max(each.grid.shared_bytes for each in launches)
        return RunPlan(
            backend=self.backend,
            device=self.device,
            problem_file=self.problem.file,
            build=BuildOrder(
                manifest.source_path,
                manifest.source,
                manifest.code,
                tuple(dict.fromkeys(each.kernel for each in launches)),
                manifest.folders,
                manifest.is_opencl,
                manifest.options,
                shared_bytes if self.backend == "hip" else 0,
            ),
            sizes=sizes,
            column_major=manifest.table.column_major,
            scratch_elements={name: each.count(names) for name, each in self._scratch.items()},
            local_elements={name: each.count(names) for name, each in self._local.items()},
            launches=launches,
        )

    def _scratch_bytes(self, sizes: Sizes) -> list[int]:
        names = sizes | self.constants
        return [ELEMENT_BYTES * each.count(names) for each in self._scratch.values()]

    def _check_names(self) -> None:
        path = self.manifest.path
        for name, uses in Counter([*self._numbers, *self._named]).items():
            if uses > 1:
                raise DrillroofError(f'{path}: the name "{name}" is taken. Choose another.')
        for name in self.manifest.table.column_major:
            if name not in self.problem.shapes:
                raise DrillroofError(
                    f'{path}: column_major: the problem has no buffer "{name}". '
                    f"{suggest(name, self.problem.shapes)}"
                )

    def _parse(self, key: str, text: str | int) -> FileFormula:
        return FileFormula.parse(text, f"{self.manifest.path}: {key}", self._numbers)

    def _optional(self, key: str, text: str | int | None) -> FileFormula | None:
        return None if text is None else self._parse(key, text)

    def _launch(self, number: int, table: LaunchTable) -> _LaunchFormulas:
        key = f"launch {number}"
        span_key, span = ("grid", table.grid) if table.grid else ("global", table.global_size or ())
        group_key, group = (
            ("block", table.block) if table.block else ("local", table.local_size or ())
        )
        is_opencl = self.manifest.is_opencl
        for is_wrong, fix in (
            (not span, "give `global`, which counts work-items, or `grid`, which counts blocks."),
            (table.grid and table.global_size, "give `global` or `grid`, and not both."),
            (table.block and table.local_size, "`local` and `block` are the same key. Keep one."),
            (not group and (table.grid or not is_opencl), "give `block`, the size of a block."),
            (
                group and len(group) != len(span),
                f"{span_key} has {len(span)} entries and {group_key} has {len(group)}. "
                "Give both the same number.",
            ),
            (
                is_opencl and table.shared_bytes,
                "`shared_bytes` is not for OpenCL. Use [local_memory].",
            ),
        ):
            if is_wrong:
                raise DrillroofError(f"{self.manifest.path}: {key}: {fix}")
        return _LaunchFormulas(
            table.kernel,
            tuple(self._argument(f"{key}: args", each) for each in table.args),
            tuple(self._parse(f"{key}: {span_key}", each) for each in span),
            tuple(self._parse(f"{key}: {group_key}", each) for each in group),
            counts_groups=bool(table.grid),
            shared_bytes=self._parse(f"{key}: shared_bytes", table.shared_bytes),
        )

    def _argument(self, key: str, text: str | int) -> str | FileFormula:
        if isinstance(text, str) and text.isidentifier() and text not in self._numbers:
            if text in self._named:
                return text
            raise DrillroofError(
                f'{self.manifest.path}: {key}: "{text}" is not defined. '
                f"{suggest(text, [*self._named, *self._numbers])}"
            )
        return self._parse(key, text)


def _planned(launch: _LaunchFormulas, names: Sizes) -> PlannedLaunch:
    local = tuple(each.count(names) for each in launch.local_size)
    spans = (each.count(names) for each in launch.global_size)
    whole = tuple(
        span * group if launch.counts_groups else -(-span // group) * group
        for span, group in zip(spans, local or (1, 1, 1), strict=False)
    )
    grid = Grid(whole, local or None, max(0, math.ceil(launch.shared_bytes.value(names))))
    if grid.items >= 2**32:
        raise DrillroofError(
            f"{launch.global_size[0].where}: {grid.items:,} work-items are more than "
            "drivers can launch. Keep the product under 2^32."
        )
    args = tuple(each if isinstance(each, str) else _int(each, names) for each in launch.args)
    labels = tuple(each if isinstance(each, str) else each.text for each in launch.args)
    return PlannedLaunch(launch.kernel, args, labels, grid)


def _int(formula: FileFormula, names: Sizes) -> int:
    value = formula.value(names)
    if value % 1 or abs(value) > 2**53:
        raise DrillroofError(
            f'{formula.where}: "{formula.text}" came to {value:g}, which is not an int. '
            "Round it with ceil() or floor(), and keep it under 2^53."
        )
    return int(value)

"""Everything that the parent can ask of the child process.

The parent imports this module to name a function, so each one imports NumPy and the drivers in
its body.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from drillroof.bench.messages import Effort, Leftover, Mismatch, Rate, Timing, Trial
from drillroof.bench.worker.serve import step
from drillroof.errors import DrillroofError
from drillroof.kernels.kernel import Grid, RunPlan
from drillroof.kernels.probes import Shape
from drillroof.kernels.problem import RANDOM, Problem, ProblemFile, Recipe
from drillroof.roofs.device_info import DeviceInfo
from drillroof.waves.results import Inspection

if TYPE_CHECKING:
    from drillroof.bench.worker.loaded_plan import LoadedPlan
    from drillroof.bench.worker.probes.rig import Rig
    from drillroof.waves.cards import RuledCard
    from drillroof.waves.exercise import Exercise, ExerciseReport
    from drillroof.waves.request import BareLaunch
    from drillroof.waves.rules import CardRules

Probe = Literal["vector", "matrix", "sweep", "stream", "ring", "local", "launch"]

_TRIAL = "__kernel void trial(__global int *x) { x[get_global_id(0)] += 1; }"
_DEVICE_DEADLINE_S = 45.0
_COMPILE_DEADLINE_S = 120.0
_STALL_S = 0.005

_last_loaded: list["LoadedPlan"] = []


def list_devices() -> tuple[tuple[DeviceInfo, ...], tuple[str, ...]]:
    """Every device, and the names of the platforms that offer none."""
    step("Looking for devices", _DEVICE_DEADLINE_S)
    from drillroof.bench.worker.opencl.discovery import discover

    found = discover()
    return found.devices, found.empty_platforms


def try_device(index: int) -> None:
    """Raise unless the device runs a trivial kernel."""
    step("Building a first kernel", _DEVICE_DEADLINE_S)
    import numpy as np

    from drillroof.bench.worker.opencl.device import open_device

    device = open_device(index)
    values = device.upload(np.arange(4, dtype=np.int32))
    device.run([device.build(_TRIAL).launch("trial", [values], Grid((4,)))])
    if device.read(values, np.int32).tolist() != [1, 2, 3, 4]:
        raise DrillroofError("It ran a trivial kernel and gave the wrong answer.")


def try_backend(name: str, device: DeviceInfo) -> None:
    """Raise unless this backend has all that it needs."""
    step("Looking for a compiler", _DEVICE_DEADLINE_S)
    from drillroof.bench.worker.backend import open_backend

    open_backend(name, device)


def describe_problem(file: ProblemFile, deadline_s: float) -> Problem:
    """Load a problem's module, and return its declarations."""
    step("Loading the problem", deadline_s)
    from drillroof.bench.worker.problem_module import load_module

    return load_module(file).problem


def compile_source(plan: RunPlan, text: str) -> str:
    """Compile, or raise BuildError. Returns any type mismatch between a buffer and its pointer."""
    step(text, _COMPILE_DEADLINE_S)
    from drillroof.bench.worker.loaded_plan import type_mismatch

    return type_mismatch(plan)


def prepare_case(plan: RunPlan, recipe: Recipe, text: str, deadline_s: float) -> None:
    """Work out the reference's answer for the next call, so that no kernel is blamed for it."""
    step(text, deadline_s)
    from drillroof.bench.worker.case import make_case

    make_case(plan.problem_file, plan.sizes, recipe)


def run_once(
    plan: RunPlan, recipe: Recipe, leftover: Leftover, text: str, deadline_s: float
) -> Trial:
    """Load a case, run the launches once, and check what they left."""
    step(text)
    loaded = _loaded(plan)
    loaded.load(recipe, leftover)
    step(text, deadline_s)
    elapsed = loaded.backend.run(loaded.launches)
    step(text, deadline_s)
    mismatch, run_s = loaded.mismatch(), elapsed.wall_s
    if mismatch:
        _last_loaded.clear()  # Its guard zones may be spoilt.
    elif elapsed.wall_s > _STALL_S + 2 * elapsed.span_s:
        # Some drivers finish compiling at a first launch, which is not the kernel's time.
        step(text, deadline_s)
        run_s = min(run_s, loaded.backend.run(loaded.launches).wall_s)
    return Trial(
        sizes=plan.sizes,
        recipe=recipe,
        reference_s=loaded.case.took_s,
        device_s=elapsed.span_s,
        wall_s=elapsed.wall_s,
        run_s=run_s,
        mismatch=mismatch,
    )


def time_plan(
    plan: RunPlan, effort: Effort, check: bool, text: str, deadline_s: float
) -> Timing | Mismatch:
    """Time on random values, and if asked, check what the last run left."""
    step(text, deadline_s)
    from drillroof.bench.worker.timing import time_launches

    loaded = _loaded(plan)
    loaded.load(Recipe(RANDOM))
    timing = time_launches(loaded.backend, loaded.launches, effort)
    if check and (mismatch := loaded.mismatch()):
        _last_loaded.clear()
        return mismatch
    return timing


def count_plan(plan: RunPlan, text: str, deadline_s: float) -> tuple[Inspection, Mismatch | None]:
    """Run once on the lanes backend. Returns the counts, and what the run got wrong."""
    step(text, deadline_s)
    from drillroof.bench.worker.lanes import LaneDevice
    from drillroof.bench.worker.loaded_plan import LoadedPlan

    loaded = LoadedPlan(plan)
    assert isinstance(loaded.backend, LaneDevice)
    loaded.load(Recipe())
    return loaded.backend.count(loaded.launches), loaded.mismatch()


def _loaded(plan: RunPlan) -> "LoadedPlan":
    """The last plan's buffers are kept, since the next call is often at the same size."""
    from drillroof.bench.worker.loaded_plan import LoadedPlan

    if not _last_loaded or _last_loaded[0].plan != plan:
        _last_loaded.clear()
        _last_loaded.append(LoadedPlan(plan))
    return _last_loaded[0]


def inspect_bare(launch: "BareLaunch", text: str, rules: "CardRules") -> Inspection:
    """Run a source file's kernel lane by lane."""
    step(f"Running {launch.path.name} lane by lane")
    from drillroof.waves.lanes.bare import run_bare

    return run_bare(launch, text, rules)


def check_exercise(
    exercise: "Exercise", text: str, path: Path, card: "RuledCard"
) -> "ExerciseReport":
    """Mark a coding exercise."""
    step("Checking", _COMPILE_DEADLINE_S)  # long, so that a busy machine changes no mark
    from drillroof.bench.worker.exercise import check

    return check(exercise, text, path, card)


def time_exercise(
    exercise: "Exercise", text: str, path: Path, backend: str, device: DeviceInfo
) -> float:
    """Verify and time an exercise's kernel on a device."""
    step("Timing your kernel", _COMPILE_DEADLINE_S)
    from drillroof.bench.worker.backend import open_backend
    from drillroof.bench.worker.exercise import time_on

    return time_on(open_backend(backend, device), exercise, text, path)


def run_probe(
    device: DeviceInfo, deadline_s: float, probe: Probe, shape: Shape, effort: Effort, *args: object
) -> Rate:
    """Build, verify and time one shape."""
    step(f"Probe {shape.label}", deadline_s)
    from drillroof.bench.worker.probes import compute, memory

    probes: dict[Probe, Callable[..., Rate]] = {
        "vector": compute.vector_peak,
        "matrix": compute.matrix_peak,
        "sweep": compute.sweep_point,
        "stream": memory.stream,
        "ring": memory.working_set,
        "local": memory.local_memory,
        "launch": compute.launch_rate,
    }
    return probes[probe](_rig(device), shape, effort, *args)


def arena_size_bytes(device: DeviceInfo) -> int:
    """The size of the buffer that the memory probes got."""
    from drillroof.bench.worker.probes.memory import arena

    return arena(_rig(device)).size_bytes


def release() -> None:
    """Free the device memory that the probes or the last kernel held."""
    _rig.cache_clear()
    _last_loaded.clear()


@cache
def _rig(device: DeviceInfo) -> "Rig":
    from drillroof.bench.worker.probes.rig import Rig

    return Rig(device)

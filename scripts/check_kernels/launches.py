"""What runs inside Oclgrind: `kernel MANIFEST` or `probe INDEX`, by the product's launch code."""

import sys
from dataclasses import replace
from pathlib import Path

from drillroof.bench.messages import Effort
from drillroof.bench.worker.backend import Buffer
from drillroof.bench.worker.loaded_plan import LoadedPlan, build
from drillroof.bench.worker.opencl.device import open_device
from drillroof.bench.worker.probes import compute, memory
from drillroof.bench.worker.probes.rig import Rig
from drillroof.bench.worker.problem_module import load_module
from drillroof.kernels.kernel import Kernel, RunPlan
from drillroof.kernels.manifest import load_manifest
from drillroof.kernels.probes import DRAM_PATTERNS, SHAPES, Shape
from drillroof.kernels.problem import Recipe
from drillroof.roofs.kernel_result import describe_sizes

# By a problem's size names. Each has a single element, then sizes that cross a group or a tile
# on every axis and go round the loops more than once, since a missing barrier may need that.
_SIZES: dict[tuple[str, ...], list[tuple[int, ...]]] = {
    ("n",): [(1,), (259,), (16_387,)],
    ("rows", "cols"): [(1, 1), (65, 131), (2, 4_357)],
    ("m", "n", "k"): [(1, 1, 1), (3, 131, 33), (257, 5, 17), (260, 128, 16)],
    ("heads", "s"): [(1, 1), (2, 37), (1, 131)],
    ("heads", "s", "d"): [(2, 1, 64), (1, 67, 64), (2, 1, 128), (1, 67, 128)],
    ("n", "steps"): [(1, 1), (1_027, 19), (6_149, 3)],
}
_ONCE = Effort(warm_up_s=0, sample_s=0, least_samples=2)
_GROUPS = 2
_ARENA_BYTES = {"gpu": 2**17, "cpu": 2**21}
_RING_BYTES = 3 * 8192


def run_kernel(manifest_path: Path) -> None:
    """Run a manifest at tiny and ragged sizes, and exit if a result is wrong."""
    manifest = load_manifest(manifest_path)
    problem = load_module(manifest.problem_file).problem
    kernel = Kernel(manifest, problem, open_device(0).info)
    if tuple(problem.sizes) not in _SIZES:
        sys.exit(f"Add sizes for {tuple(problem.sizes)} to {__file__}.")
    for lengths in _SIZES[tuple(problem.sizes)]:
        sizes = dict(zip(problem.sizes, lengths, strict=True))
        if kernel.unmet(sizes):
            continue
        plan = kernel.plan(sizes)
        loaded = LoadedPlan(plan)
        loaded.load(Recipe())
        _run_unguarded(loaded, plan)
        if mismatch := loaded.mismatch():
            sys.exit(f"At {describe_sizes(sizes)}: {mismatch}")


def _run_unguarded(loaded: LoadedPlan, plan: RunPlan) -> None:
    """Guard zones are valid memory to Oclgrind, so the launches get exact copies of the buffers."""
    device = open_device(0)
    buffers = {arg for each in loaded.launches for arg in each.args if isinstance(arg, Buffer)}
    copies = {buffer: device.upload(device.read(buffer, "u1")) for buffer in buffers}
    for each in loaded.launches:
        args = [copies[arg] if isinstance(arg, Buffer) else arg for arg in each.args]
        device.run([build(plan).launch(each.name, args, each.grid)])
    for buffer, copy in copies.items():
        device.write(buffer, device.read(copy, "u1"))


def run_probe(shape: Shape) -> None:
    """Run a probe as `measure` does, on a device made to look tiny. It verifies itself."""
    info = replace(open_device(0).info, kind="gpu" if shape.suits("gpu") else "cpu")
    rig = Rig(replace(info, max_buffer_bytes=_ARENA_BYTES[info.kind]))
    rig.filling_groups = _GROUPS
    for kernel in shape.kernels:
        match kernel:
            case "peak":
                compute.vector_peak(rig, shape, _ONCE)
            case "sweep":
                compute.sweep_point(rig, shape, _ONCE, shape.number("STEPS") + 1, 0.25)
            case "reread_global":
                memory.working_set(rig, shape, _ONCE, _RING_BYTES, 0)
            case "reread_local":
                memory.local_memory(rig, shape, _ONCE)
            case "count_launch":
                compute.launch_rate(rig, shape, _ONCE)
            case _ if (pattern := kernel.removeprefix("stream_")) in DRAM_PATTERNS:
                memory.stream(rig, shape, _ONCE, pattern)
            case _:
                sys.exit(f"Say how to launch {kernel} in {__file__}.")


if __name__ == "__main__":
    what, which = sys.argv[1:]
    if what == "kernel":
        run_kernel(Path(which))
    else:
        run_probe(SHAPES[int(which)])

"""Runs `drillroof measure` and its peers in one go, and prints each target as met or missed.

    python benchmarks/ceilings.py [--device D] [--runs N] [--keep FILE]

The peers are clpeak, and PyTorch (cuBLAS or rocBLAS) on a GPU or NumPy on a CPU. One that is not
installed is reported as not run. Close other programs first. Your own measurements are untouched.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

from drillroof.bench.child import Child
from drillroof.bench.devices import pick_device
from drillroof.kernels.probes import arena_bytes
from drillroof.roofs.device_info import DeviceInfo

Document = dict[str, Any]

NOISE = 0.005  # what "within noise" allows


@dataclass(frozen=True, slots=True)
class Target:
    """A figure of ours over a yardstick, and the range in which that ratio must fall."""

    name: str
    ours: float | None
    yardstick: float | None
    unit: str
    least: float = 0.0
    most: float = float("inf")

    def line(self) -> str:
        """The verdict, with both figures."""
        if not self.ours or not self.yardstick:
            return f"not run  {self.name}"
        ratio, scale = self.ours / self.yardstick, 1e9 if self.unit.startswith("G") else 1
        verdict = "met" if self.least <= ratio <= self.most else "MISSED"
        figures = f"{self.ours / scale:,.2f} against {self.yardstick / scale:,.2f} {self.unit}"
        return f"{verdict:8} {self.name:52} {ratio:6.3f}x  {figures}"


def run_timed(command: list[str]) -> tuple[str, float]:
    """A command's output and its wall time in seconds."""
    started_s = time.perf_counter()
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return output, time.perf_counter() - started_s


def clpeak(device: DeviceInfo) -> dict[str, float]:
    """clpeak's best rates, and the time of its bandwidth and fp32 tests once they are compiled."""
    if not shutil.which("clpeak"):
        return {}
    listing, _ = run_timed(["clpeak", "--kernel-latency"])
    # By name, since clpeak may see other drivers than drillroof does, or in another order.
    places = [
        ["--platform", str(platform), "--device", str(number)]
        for platform, text in enumerate(listing.split("Platform: ")[1:])
        for number, name in enumerate(re.findall(r"Device: (.*)", text))
        if name.strip() == device.name
    ]
    if not places:
        return {}
    command = ["clpeak", *places[0]]
    doubles, _ = run_timed([*command, "--compute-dp"])
    singles, time_s = run_timed([*command, "--global-bandwidth", "--compute-sp"])
    found = {"time_s": time_s}
    for key, heading in (("dram", "Global memory"), ("fp32", "Single-"), ("fp64", "Double-")):
        if section := re.search(rf"{heading}.*\n((?:.+:.+\n)+)", singles + doubles):
            found[key] = 1e9 * max(map(float, re.findall(r": *([\d.]+)", section[1])))
    return found


def pytorch() -> dict[str, float]:
    """A large copy, SGEMM without TF32 and fp16 GEMM, all on random data."""
    if not find_spec("torch"):
        return {}
    import torch

    def median_s(work: Any) -> float:
        marks = [torch.cuda.Event(enable_timing=True) for _ in range(31)]
        for _ in range(5):
            work()
        for mark in marks:
            work()
            mark.record()
        torch.cuda.synchronize()
        pairs = pairwise(marks)
        return float(statistics.median(start.elapsed_time(end) for start, end in pairs)) / 1e3

    def gemm(dtype: Any, n: int = 8192) -> float:
        a, b, c = (torch.randn(n, n, device="cuda", dtype=dtype) for _ in range(3))
        return 2 * n**3 / median_s(lambda: torch.matmul(a, b, out=c))

    torch.backends.cuda.matmul.allow_tf32 = False
    source, target = (torch.randn(2**28, device="cuda") for _ in range(2))
    return {
        "copy": 2 * source.nbytes / median_s(lambda: target.copy_(source)),
        "hgemm": gemm(torch.float16),
        "sgemm": gemm(torch.float32),
    }


def numpy_sgemm_flops_per_s(n: int = 4096) -> float:
    """The median of five products."""
    import numpy as np

    a, b, c = np.random.default_rng(0).random((3, n, n), np.float32)
    times_s = []
    for _ in range(6):
        started_s = time.perf_counter()
        np.matmul(a, b, out=c)
        times_s.append(time.perf_counter() - started_s)
    return 2 * n**3 / statistics.median(times_s[1:])


def ceilings(run: Document) -> dict[str, float]:
    """Every ceiling of one measurement."""
    return {name: each["flops_per_s"] for name, each in run["compute"].items()} | {
        name: each["bytes_per_s"] for name, each in run["memory"].items()
    }


def worst_sweep_share(run: Document) -> float:
    """The lowest share of the roof among points at least 4x from the ridge."""
    peak, bandwidth = ceilings(run)["fp32"], ceilings(run)["dram"]
    return float(
        min(
            point["flops_per_s"] / min(peak, point["intensity"] * bandwidth)
            for point in run["sweep"]
            if not 1 / 4 < point["intensity"] * bandwidth / peak < 4
        )
    )


def gpu_targets(
    runs: list[Document], ours: dict[str, float], peer: dict[str, float]
) -> list[Target]:
    """The rates and the steadiness asked of a GPU."""
    torch = pytorch()
    series = {name: [ceilings(run).get(name, 1.0) for run in runs] for name in ours}
    return [
        Target("DRAM at least clpeak's", ours["dram"], peer.get("dram"), "GB/s", 1 - NOISE),
        Target("fp32 at least clpeak's", ours["fp32"], peer.get("fp32"), "GFLOP/s", 1 - NOISE),
        Target("fp64 at least clpeak's", ours.get("fp64"), peer.get("fp64"), "GFLOP/s", 1 - NOISE),
        Target("DRAM above PyTorch's copy", ours["dram"], torch.get("copy"), "GB/s", 1),
        Target("fp32 above PyTorch's SGEMM", ours["fp32"], torch.get("sgemm"), "GFLOP/s", 1),
        Target(
            "fp16 matrix at least 0.8x PyTorch's GEMM",
            ours.get("fp16_matrix"),
            torch.get("hgemm"),
            "GFLOP/s",
            0.8,
        ),
        Target("sweep within 15% of the roof", min(map(worst_sweep_share, runs)), 1, "", 0.85),
        *(
            Target(f"{len(runs)} runs of {name} within 2%", max(each), min(each), "G/s", most=1.02)
            for name, each in series.items()
        ),
    ]


def cpu_targets(ours: dict[str, float], peer: dict[str, float]) -> list[Target]:
    """The rates asked of a CPU."""
    sgemm = numpy_sgemm_flops_per_s()
    return [
        Target("DRAM at least clpeak's", ours["dram"], peer.get("dram"), "GB/s", 1),
        Target("fp32 at least 0.85x NumPy's SGEMM", ours["fp32"], sgemm, "GFLOP/s", 0.85),
    ]


def main() -> None:
    """Measure, compare and print."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", help="as for `drillroof measure`")
    parser.add_argument("--runs", type=int, default=5, help="full measurements to compare")
    parser.add_argument("--keep", type=Path, help="write the last measurement here")
    options = parser.parse_args()
    with Child() as child:
        device = pick_device(child, options.device)
    print(f"{device.name}, {device.platform} {device.driver}", flush=True)

    measure = [sys.executable, "-m", "drillroof", "measure", "--device", str(device.index)]
    with tempfile.TemporaryDirectory() as home:
        os.environ["DRILLROOF_HOME"] = home
        run_timed([*measure, "--quick"])  # compiles
        quick_s = statistics.median(run_timed([*measure, "--quick"])[1] for _ in range(3))
        texts, times_s = [], []
        for _ in range(options.runs):
            times_s.append(run_timed(measure)[1])
            texts.append(next(Path(home).glob("measurements/*.json")).read_text(encoding="utf-8"))
    if options.keep:
        options.keep.write_text(texts[-1], encoding="utf-8")
    runs = [json.loads(text) for text in texts]
    ours = {
        name: statistics.median(ceilings(run).get(name, 0) for run in runs)
        for name in ceilings(runs[0])
    }
    peer, full_s = clpeak(device), statistics.median(times_s)

    if device.kind == "gpu":
        targets = gpu_targets(runs, ours, peer)
        targets.append(Target("whole command within 10 s", full_s, 10, "s", most=1))
        targets.append(Target("--quick within 3 s", quick_s, 3, "s", most=1))
    else:
        targets, peer_s = cpu_targets(ours, peer), peer.get("time_s")
        targets.append(Target("whole command no longer than clpeak", full_s, peer_s, "s", most=1))
        targets.append(Target("--quick within a third of that", quick_s, peer_s, "s", most=1 / 3))
    held, allowed = arena_bytes(device), device.memory_budget_bytes
    targets.append(Target("buffer within 1/4 of memory and 4 GiB", held, allowed, "GB", most=1))
    for target in targets:
        print(target.line())
    for name in ("fp32", "dram"):
        print(f"{name} by run:", *(f"{ceilings(run)[name] / 1e9:,.1f}" for run in runs))
    for name, reason in dict(each for run in runs for each in run["skipped"].items()).items():
        print(f"Skipped {name}: {reason}")
    for warning in dict.fromkeys(warning for run in runs for warning in run["warnings"]):
        print("Warning:", warning)


if __name__ == "__main__":
    main()

"""Runs every ladder beside cuBLAS, CLBlast and PyTorch on one GPU, and says which targets are met.

    python benchmarks/ladders.py [--device D] [--roof FILE] [--save DIR]

It needs libclblast, and a PyTorch whose first GPU is the one that drillroof picks. Peers run at
the sizes that the ladders chose. The exit status is 1 if a target is missed.
"""

import argparse
import ctypes
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
import torch
import torch.nn.attention

from drillroof.bench.worker.opencl.discovery import discover
from drillroof.cli.output import say, show
from drillroof.kernels.ladder import list_ladders
from drillroof.roofs.store import load_measurement, save_measurement
from drillroof.views.document import Table

# A ladder's top rung, and the least share of the DRAM roof that it must reach.
STREAMS = {
    "saxpy/vectorised": 0.9,
    "sum/many": 0.9,
    "chain/fused": 0.9,
    "softmax/fused": 0.85,
    "transpose/padded": 0.8,
}
FUSED_ATTENTION = ("attention/fused", "attention/fused-64", "attention/fused-128")
LADDER_LIMIT_S = 10.0
MOST_SHARE = 1.05
WARM_UP_S = 0.2
SAMPLES = 21
HEAD_SIZE = 32  # of the rungs that have no size d

Json = dict[str, Any]


@dataclass(frozen=True)
class Target:
    """A figure and its limit, which is a floor unless `at_most`."""

    name: str
    value: float
    limit: float
    at_most: bool = False

    @property
    def met(self) -> bool:
        """Whether the figure is on the right side of its limit."""
        return self.value <= self.limit if self.at_most else self.value >= self.limit


def drillroof(*words: str) -> tuple[Json, float]:
    """Run a command as a user would. Returns its JSON and its wall time in seconds."""
    start_s = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-m", "drillroof", *words, "--json"], stdout=subprocess.PIPE, text=True
    )
    if done.returncode:
        sys.exit(f"`drillroof {' '.join(words)}` failed.\n{done.stdout}")
    return json.loads(done.stdout), time.monotonic() - start_s


def run_ladder(name: str, options: list[str]) -> tuple[Json, float]:
    """The time limit is for a compiled ladder, so a first run that is over it is repeated."""
    document, wall_s = drillroof("lab", name, *options)
    return (document, wall_s) if wall_s <= LADDER_LIMIT_S else drillroof("lab", name, *options)


def torch_time_s(operation: Callable[[], object]) -> float:
    """The median of back-to-back runs by the device's clock, as drillroof times a kernel."""
    operation()
    warm_s = time.monotonic() + WARM_UP_S
    while time.monotonic() < warm_s:
        operation()
        torch.cuda.synchronize()
    events = [torch.cuda.Event(enable_timing=True) for _ in range(SAMPLES + 1)]
    for event in events:
        operation()
        event.record()
    torch.cuda.synchronize()
    times_ms: list[float] = [*map(torch.cuda.Event.elapsed_time, events, events[1:])]
    return statistics.median(times_ms) / 1e3


def torch_operations(placements: Json) -> Iterator[tuple[str, Callable[[], object]]]:
    """PyTorch's eager form of each rung that has a peer, one at a time to spare memory."""

    def random(rung: str, *shape: str | int) -> torch.Tensor:
        sizes = placements[rung]["sizes"]
        return torch.randn([sizes.get(axis, axis) for axis in shape], device="cuda")

    x, y = random("saxpy/vectorised", "n"), random("saxpy/vectorised", "n")
    yield "saxpy/vectorised", lambda: y.add_(x, alpha=1.5)
    yield "sum/many", random("sum/many", "n").sum
    x = random("chain/fused", "n")
    yield "chain/fused", lambda: (x * 1.5 + 0.25).relu().square().clamp(max=3.0)
    x = random("softmax/fused", "rows", "cols")
    yield "softmax/fused", lambda: x.softmax(1)
    x = random("transpose/padded", "rows", "cols")
    yield "transpose/padded", lambda: x.T.contiguous()
    for rung in ("gemm/tuned", "gemm/thin-k"):
        x, y = random(rung, "m", "k"), random(rung, "k", "n")
        yield rung, partial(torch.matmul, x, y)
    q, k, v = (random("attention/unfused", 1, "heads", "s", HEAD_SIZE) for _ in range(3))
    yield "attention/unfused", lambda: (q * HEAD_SIZE**-0.5 @ k.mT).softmax(-1) @ v
    for rung in FUSED_ATTENTION:
        head_size = placements[rung]["sizes"].get("d", HEAD_SIZE)
        qkv = [random(rung, 1, "heads", "s", head_size) for _ in range(3)]
        yield rung, partial(torch.nn.functional.scaled_dot_product_attention, *qkv)


def attention_kernel() -> str:
    """The backend that PyTorch picks for attention in fp32."""
    q = torch.zeros(1, 1, 1024, 128, device="cuda")
    return str(torch.nn.attention.SDPBackend(torch._fused_sdp_choice(q, q, q)).name)


def clblast_time_s(device_name: str, m: int, n: int, k: int) -> float:
    """CLBlast's SGEMM, checked. It may take several launches, so the host's clock times it."""
    found = discover()
    index = next(each.index for each in found.devices if each.name == device_name)
    queue = cl.CommandQueue(cl.Context([found.handles[index]]))
    generator = np.random.default_rng(0)
    a, b, c = (generator.standard_normal(shape, np.float32) for shape in ((m, k), (k, n), (m, n)))
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(queue.context, flags, hostbuf=each) for each in (a, b, c)]
    size, pointer, real = ctypes.c_size_t, ctypes.c_void_p, ctypes.c_float
    on_a, on_b, on_c = (
        (pointer(buffer.int_ptr), size(0), size(row_length))
        for buffer, row_length in zip(buffers, (k, n, n), strict=True)
    )
    row_major, as_is = 101, 111
    arguments = (row_major, as_is, as_is, size(m), size(n), size(k), real(1), *on_a, *on_b, real(0))
    sgemm = ctypes.CDLL("libclblast.so.1").CLBlastSgemm

    def once_s() -> float:
        start_s = time.perf_counter()
        if status := sgemm(*arguments, *on_c, ctypes.byref(pointer(queue.int_ptr)), None):
            sys.exit(f"CLBlast failed with status {status}.")
        queue.finish()
        return time.perf_counter() - start_s

    times_s = [once_s() for _ in range(2 * SAMPLES)]
    cl.enqueue_copy(queue, c, buffers[2])
    np.testing.assert_allclose(c[-8:], a[-8:] @ b, atol=1e-5 * k)
    return statistics.median(times_s[SAMPLES:])


def speed_targets(placements: Json, peers_s: Json, dram_bytes_per_s: float) -> Iterator[Target]:
    """The top rungs against the roof, the peers and their own first rungs."""

    def against(rung: str, peer: str, peer_s: float, least: float) -> Target:
        return Target(f"{rung} / {peer}", peer_s / placements[rung]["time_s"], least)

    yield Target("gemm/tuned, shortest side", min(placements["gemm/tuned"]["sizes"].values()), 4096)
    yield against("gemm/tuned", "cuBLAS", peers_s["gemm/tuned"], 0.85)
    yield against("gemm/tuned", "CLBlast", peers_s["CLBlast"], 1.3)
    for rung, least in STREAMS.items():
        share = placements[rung]["bytes_per_s"] / dram_bytes_per_s
        yield Target(f"{rung} / DRAM roof", share, least)
        yield against(rung, "PyTorch", peers_s[rung], 1.4 if rung == "softmax/fused" else 0.97)
    yield against("attention/fused", "unfused", placements["attention/unfused"]["time_s"], 1.5)
    for rung in FUSED_ATTENTION:
        yield against(rung, "PyTorch", peers_s[rung], 1.0)
    share = placements["divergence/branchless"]["share_of_roof"]
    yield Target("divergence/branchless / fp32 roof", share, 0.8)


def roof_target(placements: Json, measurement: Json) -> Target:
    """The highest rung, against the roof as measured: `lab` raises one that a kernel outruns."""
    shares = {
        name: each["bytes_per_s"] / measurement["memory"][each["level"]]["bytes_per_s"]
        for name, each in placements.items()
    }
    highest = max(shares, key=shares.__getitem__)
    return Target(f"highest / memory roof ({highest})", shares[highest], MOST_SHARE, at_most=True)


def say_rungs(placements: Json, peers_s: Json) -> None:
    """Every rung's figures, with PyTorch's time where it has an equivalent."""
    rows = [
        (
            name,
            " ".join(f"{axis}={size}" for axis, size in each["sizes"].items()),
            f"{each['time_s'] * 1e3:.3f}",
            f"{peers_s[name] * 1e3:.3f}" if name in peers_s else "",
            f"{each['flops_per_s'] / 1e12:.2f}",
            f"{each['bytes_per_s'] / 1e9:.0f}",
            f"{each['share_of_roof']:.1%}",
            each["bound"],
        )
        for name, each in placements.items()
    ]
    heading = ("Rung", "Sizes", "ms", "PyTorch ms", "TFLOP/s", "GB/s", "Of roof", "Bound")
    show([Table([heading, *rows])])
    say(f"CLBlast's SGEMM: {peers_s['CLBlast'] * 1e3:.3f} ms\n")


def say_targets(targets: list[Target]) -> None:
    """One line a target."""
    rows = [
        (
            each.name,
            f"{each.value:.4g}",
            f"{'at most' if each.at_most else 'at least'} {each.limit:g}",
            "met" if each.met else "MISSED",
        )
        for each in targets
    ]
    show([Table([("Target", "Figure", "Limit", "Result"), *rows])])


def main() -> int:
    """Measure the roof, run the ladders and the peers, and judge."""
    parser = argparse.ArgumentParser(description="The ladders beside their peers.")
    parser.add_argument("--device", help="as for drillroof")
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep each command's JSON here")
    parser.add_argument("--roof", type=Path, metavar="FILE", help="from ceilings.py --keep")
    arguments = parser.parse_args()
    options = ["--device", arguments.device] if arguments.device else []

    with tempfile.TemporaryDirectory() as home:
        os.environ["DRILLROOF_HOME"] = home
        if arguments.roof:
            saved = save_measurement(load_measurement(arguments.roof))
            measurement = json.loads(saved.read_text(encoding="utf-8"))
        else:
            measurement, _ = drillroof("measure", *options)
        runs = {ladder.name: run_ladder(ladder.name, options) for ladder in list_ladders()}
    if arguments.save:
        arguments.save.mkdir(parents=True, exist_ok=True)
        for name, (document, _) in {**runs, "measure": (measurement, 0)}.items():
            (arguments.save / f"{name}.json").write_text(json.dumps(document, indent=1))

    placements = {
        kernel["name"]: kernel["placement"]
        for document, _ in runs.values()
        for kernel in document["kernels"]
    }
    device_name = measurement["device"]["name"]
    dram_bytes_per_s = measurement["memory"]["dram"]["bytes_per_s"]
    torch.backends.cuda.matmul.allow_tf32 = False
    peers_s = {rung: torch_time_s(operation) for rung, operation in torch_operations(placements)}
    peers_s["CLBlast"] = clblast_time_s(device_name, **placements["gemm/tuned"]["sizes"])

    targets = [
        *speed_targets(placements, peers_s, dram_bytes_per_s),
        roof_target(placements, measurement),
        *(
            Target(f"lab {name}, seconds", wall_s, LADDER_LIMIT_S, at_most=True)
            for name, (_, wall_s) in runs.items()
        ),
    ]
    say(f"{device_name}, driver {measurement['device']['driver']}")
    say(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}, TF32 off")
    say(f"Its fp32 attention runs {attention_kernel()}")
    say(
        f"Measured roof: {measurement['compute']['fp32']['flops_per_s'] / 1e12:.1f} TFLOP/s fp32, "
        f"{dram_bytes_per_s / 1e9:.0f} GB/s DRAM\n"
    )
    say_rungs(placements, peers_s)
    say_targets(targets)
    return 0 if all(each.met for each in targets) else 1


if __name__ == "__main__":
    sys.exit(main())

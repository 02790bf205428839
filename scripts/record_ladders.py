"""Records what ships in `kernels_cl/recorded/`.

`times` needs a GPU. `counts [LADDER...]` needs the `inspect` extra, and uses the recorded sizes.
"""

import sys
from dataclasses import replace

import msgspec

from drillroof.bench.child import Child
from drillroof.bench.estimating import estimate, estimate_key, shipped_estimates
from drillroof.bench.measure import measure
from drillroof.bench.workbench import run_lab
from drillroof.kernels.ladder import list_ladders, load_ladder
from drillroof.kernels.recording import RecordedTimes, recorded_path, recorded_times
from drillroof.roofs.kernel_result import KernelResult
from drillroof.waves.cards import FLAGSHIPS, flagship


def record_times() -> None:
    """Measure the GPU, then gate and time every rung on it."""
    measurement = measure(None)
    if measurement.device.kind != "gpu":
        sys.exit(f"{measurement.device.name} is not a GPU, so nothing was recorded.")
    kernels, checksums = list[KernelResult](), dict[str, str]()
    for ladder in list_ladders():
        run = run_lab(ladder).own
        if not run or run.roof != measurement.roof() or any(each.failure for each in run.kernels):
            sys.exit(f"{ladder.name} failed or outran the roof. Try again on an idle GPU.")
        kernels += (replace(each, counted=None) for each in run.kernels)
        checksums |= {rung.name: rung.manifest.checksum for rung in ladder.rungs}
    measurement = replace(measurement, kernels=tuple(kernels), sweep=(), working_set=())
    times = msgspec.json.encode(RecordedTimes(measurement, checksums))
    recorded_path("times").write_bytes(msgspec.json.format(times, indent=1) + b"\n")


def record_counts(*names: str) -> None:
    """Count each rung by the rules of each vendor's flagship. The file has a line for each."""
    timed = {k.name: k.placement for k in recorded_times().measurement.kernels if k.placement}
    earlier = shipped_estimates() if names else {}
    estimates = {key: each for key, each in earlier.items() if key.partition("/")[0] not in names}
    with Child() as child:
        for ladder in map(load_ladder, names) if names else list_ladders():
            for rung in ladder.rungs:
                for vendor in FLAGSHIPS:
                    sizes = dict(timed[rung.name].sizes)
                    found = estimate(child, rung.manifest, flagship(vendor), sizes)
                    estimates[estimate_key(rung.manifest, vendor)] = found
                    print(rung.name, found.summary, flush=True)
    lines = (msgspec.json.encode({key: each})[1:-1] for key, each in sorted(estimates.items()))
    recorded_path("counts").write_bytes(b"{\n" + b",\n".join(lines) + b"\n}\n")


if __name__ == "__main__":
    if sys.argv[1] == "times":
        record_times()
    else:
        record_counts(*sys.argv[2:])

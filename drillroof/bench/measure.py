"""A whole measurement: pick a device, find its ceilings, place a few kernels, save."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from drillroof.bench.ceilings.search import measure_ceilings
from drillroof.bench.child import Child, JobProgress, OnProgress, ignore_progress
from drillroof.bench.devices import pick_device
from drillroof.bench.gate.candidate import Candidate, Timed, TimedOrFailed
from drillroof.bench.gate.growth import Pace
from drillroof.bench.gate.runner import RejectedError
from drillroof.bench.messages import QUICK, Effort
from drillroof.bench.scoring import raised_roof, scored
from drillroof.errors import DrillroofError
from drillroof.files import refuse_newer
from drillroof.kernels.ladder import rung_named
from drillroof.kernels.probes import SAFE_ARENA_BYTES
from drillroof.roofs.device_info import DeviceInfo
from drillroof.roofs.kernel_result import Failure, KernelResult
from drillroof.roofs.measurement import FORMAT, Measurement
from drillroof.roofs.placement import ABOVE_ROOF_SHARE
from drillroof.roofs.store import load_measurement, measurement_path, save_measurement

# Two that reach the memory roof, two that reach neither, and one that reaches the compute roof.
KERNELS = ("saxpy/vectorised", "sum/many", "gemm/naive", "gemm/tiled", "divergence/branchless")

_GLANCE = Effort(warm_up_s=0, sample_s=0.005, least_samples=3)
# By the device's kind and `quick`. There are only seconds for all five.
_PACES = {
    ("gpu", False): Pace(0.06, 2**30, QUICK),
    ("gpu", True): Pace(0.004, 2**29, _GLANCE),
    ("cpu", False): Pace(0.06, 2**29, QUICK),
    ("cpu", True): Pace(0.01, 2**25, _GLANCE),
}
_CEILINGS_SHARE_OF_JOB = 0.8
_MEASURE_AGAIN = (
    "Measure again when the machine is idle. If this repeats, the probes do not suit its driver."
)


def measure(
    device: str | None,
    *,
    quick: bool = False,
    on_progress: OnProgress = ignore_progress,
    cancel: threading.Event | None = None,
) -> Measurement:
    """Measure and save the device that `--device` picks. Unless it ends well, nothing is saved."""
    with Child(cancel, on_progress) as child, child.reporting(steps=False):
        on_progress(JobProgress("Looking for devices", 0.0))
        measurement = _measure(child, pick_device(child, device), quick)
    save_measurement(measurement)
    return measurement


def ensure_measured(child: Child, device: DeviceInfo) -> Measurement:
    """A device's saved measurement, or else a quick new one. Only a new one has warnings."""
    with suppress(DrillroofError):
        return replace(load_measurement(measurement_path(device)), warnings=())
    measurement = _measure(child, device, quick=True)
    try:
        save_measurement(measurement)
    except DrillroofError as error:
        unsaved = f"The roof was not saved, so the next run will measure it again. {error}"
        return replace(measurement, warnings=(*measurement.warnings, unsaved))
    return measurement


def _measure(child: Child, device: DeviceInfo, quick: bool) -> Measurement:
    refuse_newer(measurement_path(device), FORMAT)
    measurement = measure_ceilings(child, device, quick=quick, share_of_job=_CEILINGS_SHARE_OF_JOB)
    outcomes = []
    with child.reporting(steps=False):
        for done, name in enumerate(KERNELS):
            left = (1 - _CEILINGS_SHARE_OF_JOB) * (1 - done / len(KERNELS))
            child.on_progress(JobProgress(f"Placing {name}", 1 - left))
            outcomes.append(_time(child, device, name, _PACES[device.kind, quick]))
    timings = [each for each in outcomes if isinstance(each, Timed)]
    return _with_kernels(_fp32_raised(_dram_raised(measurement, timings), timings), outcomes)


def _time(child: Child, device: DeviceInfo, name: str, pace: Pace) -> TimedOrFailed:
    """One rung, checked and timed at its own size in a fraction of a second."""
    rung = rung_named(name)
    try:
        candidate = Candidate(child, rung.manifest, device, rung.sizes)
        return candidate.time(candidate.find_size_briefly(pace), pace)
    except RejectedError as error:
        return candidate.result(error)
    except DrillroofError as error:
        failure = Failure(message=str(error))
        return KernelResult(name=name, device=device.name, correct=False, failure=failure)


def _dram_raised(measurement: Measurement, timings: Sequence[Timed]) -> Measurement:
    """A roof is true only if no kernel beats it, so DRAM takes the rate of one that did."""
    uncached = [at for at in timings if at.kernel.working_set_bytes(at.sizes) >= SAFE_ARENA_BYTES]
    dram = measurement.memory["dram"]
    bytes_per_s = raised_roof(measurement, uncached).bandwidth_bytes_per_s()
    if bytes_per_s == dram.bytes_per_s:
        return measurement
    warning = f"A kernel outran the DRAM probes, so its rate is that ceiling. {_MEASURE_AGAIN}"
    return replace(
        measurement,
        memory=measurement.memory | {"dram": replace(dram, bytes_per_s=bytes_per_s, shape="")},
        dram_roof="kernel",
        warnings=(*measurement.warnings, warning),
    )


def _fp32_raised(measurement: Measurement, timings: Sequence[Timed]) -> Measurement:
    """The same for fp32."""
    rates = [each.kernel.problem.flops.value(each.sizes) / each.timing.time_s for each in timings]
    fp32 = measurement.compute["fp32"]
    if max(rates, default=0) <= ABOVE_ROOF_SHARE * fp32.flops_per_s:
        return measurement
    warning = f"A kernel outran the fp32 probes, so its rate is that ceiling. {_MEASURE_AGAIN}"
    return replace(
        measurement,
        compute=measurement.compute | {"fp32": replace(fp32, flops_per_s=max(rates), shape="")},
        warnings=(*measurement.warnings, warning),
    )


def _with_kernels(measurement: Measurement, outcomes: Sequence[TimedOrFailed]) -> Measurement:
    kernels = scored(outcomes, measurement, measurement.roof()).kernels
    warnings = list(measurement.warnings)
    for kernel in kernels:
        if kernel.failure:
            warnings.append(f"{kernel.name} was not placed. {kernel.failure.message}")
        elif kernel.placement and kernel.placement.share_of_roof > ABOVE_ROOF_SHARE:
            warnings.append(f"{kernel.name} stands above its roof. {_MEASURE_AGAIN}")
    return replace(measurement, kernels=kernels, warnings=tuple(warnings))

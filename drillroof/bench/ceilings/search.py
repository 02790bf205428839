"""Measures every ceiling of one device, from the parent process."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from drillroof.bench.ceilings.contest import Contest
from drillroof.bench.ceilings.readings import Readings
from drillroof.bench.child import Child, JobProgress
from drillroof.bench.messages import Effort
from drillroof.bench.worker import calls
from drillroof.errors import DrillroofError
from drillroof.expr.format import format_quantity
from drillroof.kernels.probes import (
    COMPUTE_CEILINGS,
    DRAM_PATTERNS,
    lacks,
    ring_sizes_bytes,
    shapes_for,
)
from drillroof.roofs.device_info import DeviceInfo
from drillroof.roofs.measurement import Measurement, SweepPoint
from drillroof.roofs.roof import ceiling_name, level_name

# A working set that reads slower than a larger one was disturbed, and is tried again.
_DISTURBED_BELOW, _RING_TRIES = 0.9, 2
_SWEEP_PAST_RIDGE = 4
_SWEEP_SHRINKS_PAST_RIDGE = 2


@dataclass(frozen=True, slots=True, kw_only=True)
class _SearchPace:
    trial: Effort
    final: Effort
    confirms_all: bool
    ring_steps_an_octave: int
    sweep_factor: int


_FULL = _SearchPace(
    trial=Effort(warm_up_s=0, sample_s=0.015, least_samples=3),
    final=Effort(warm_up_s=0.04, sample_s=0.08, least_samples=9),
    confirms_all=True,
    ring_steps_an_octave=2,
    sweep_factor=2,
)
_QUICK = _SearchPace(
    trial=Effort(warm_up_s=0, sample_s=0.003, least_samples=2),
    final=Effort(warm_up_s=0.01, sample_s=0.02, least_samples=5),
    confirms_all=False,
    ring_steps_an_octave=1,
    sweep_factor=4,
)


def measure_ceilings(
    child: Child, device: DeviceInfo, *, quick: bool, share_of_job: float = 1
) -> Measurement:
    """A measurement with no kernels placed yet. Only the loss of fp32 or DRAM is an error."""
    readings = Readings(device, Contest(child, device))
    stages = _Search(child, readings, _QUICK if quick else _FULL).stages()
    share = share_of_job / len(stages)
    with child.reporting(steps=False):  # Its hundreds of steps would drown its stages.
        for done, (text, stage) in enumerate(stages):
            child.on_progress(JobProgress(text, done * share))
            if found := stage():
                child.on_progress(JobProgress(text, (done + 1) * share, found))
    child.call(calls.release)
    return readings.measurement(quick)


class _Search:
    """The stages of a measurement. Each may return a line about what it found."""

    def __init__(self, child: Child, readings: Readings, pace: _SearchPace) -> None:
        self._child = child
        self._readings = readings
        self._device = readings.device
        self._contest = readings.contest
        self._pace = pace

    def stages(self) -> list[tuple[str, Callable[[], str | None]]]:
        # Streaming first brings the clocks up. The ceilings likeliest to upset a driver come last.
        return [
            ("Measuring DRAM", self._dram),
            ("Measuring fp32", self._fp32),
            ("Measuring the caches", self._working_set),
            ("Measuring mixes of arithmetic and traffic", self._intensity),
            ("Confirming DRAM and fp32", self._confirm_roof),
            ("Measuring launch time", self._launch),
            *(
                (f"Measuring {ceiling_name(name)}", partial(self._ceiling, name))
                for name in ("local", *COMPUTE_CEILINGS)
                if name != "fp32"
            ),
        ]

    def _dram(self) -> str:
        for shape in shapes_for(self._device, "dram"):
            for pattern in DRAM_PATTERNS:
                self._contest.enter(f"dram_{pattern}", "stream", shape, self._pace.trial, pattern)
        if not self._readings.patterns():
            raise self._no_roofline("DRAM", f"dram_{DRAM_PATTERNS[0]}")
        self._readings.arena_bytes = self._child.call(calls.arena_size_bytes, self._device)
        return f"DRAM {format_quantity(self._readings.dram().bytes_per_s, 'B/s')}"

    def _fp32(self) -> str:
        if found := self._ceiling("fp32"):
            return found
        raise self._no_roofline("fp32", "fp32")

    def _ceiling(self, name: str) -> str | None:
        if reason := lacks(self._device, name):
            self._contest.failures[name] = reason
            return None
        probe: calls.Probe = "matrix" if name.endswith("_matrix") else "vector"
        probe, unit = ("local", "B/s") if name == "local" else (probe, "FLOP/s")
        for shape in shapes_for(self._device, name):
            self._contest.enter(name, probe, shape, self._pace.trial)
        if name not in self._contest.best:
            return None
        if self._pace.confirms_all:
            self._contest.confirm(name, self._pace.final)
        return f"{ceiling_name(name)} {format_quantity(self._contest.best[name].rate.per_s, unit)}"

    def _launch(self) -> str | None:
        (shape,) = shapes_for(self._device, "launch")
        self._contest.enter("launch", "launch", shape, self._pace.final)
        launch_s = self._readings.launch_s()
        return f"launch {format_quantity(launch_s, 's')}" if launch_s else None

    def _working_set(self) -> str:
        (shape,) = shapes_for(self._device, "caches")
        sizes = ring_sizes_bytes(self._readings.arena_bytes, self._pace.ring_steps_an_octave)
        rings, fastest_per_s = self._readings.rings, 0.0
        # From large to small, so that each launch is sized by a rate that it can only beat.
        for size in reversed(sizes):
            for _ in range(_RING_TRIES):
                likely_per_s = fastest_per_s or self._readings.dram().bytes_per_s
                self._contest.enter("caches", "ring", shape, self._pace.trial, size, likely_per_s)
                entry = self._contest.best.get("caches")
                if not entry or entry.rate.per_s >= _DISTURBED_BELOW * fastest_per_s:
                    break
            if not entry:
                rings.clear()  # part of a curve could misname a level
                break
            rings[size] = self._contest.best.pop("caches").rate
            fastest_per_s = max(fastest_per_s, rings[size].per_s)
        return ", ".join(
            f"{level_name(name)} {format_quantity(cache.bytes_per_s, 'B/s')}"
            for name, cache in self._readings.caches().items()
        )

    def _intensity(self) -> None:
        """Extend the sweep until it is well past the ridge."""
        peak, sweep = self._contest.best["fp32"], self._readings.sweep
        while True:
            ridge = peak.rate.per_s / self._readings.dram().bytes_per_s
            if sweep and sweep[-1].intensity >= _SWEEP_PAST_RIDGE * ridge:
                return
            intensity = sweep[-1].intensity * self._pace.sweep_factor if sweep else 0.25
            steps = round(4 * intensity)
            # Far past the ridge, memory no longer matters and a whole pass would only take long.
            share = min(1.0, _SWEEP_SHRINKS_PAST_RIDGE * ridge / intensity)
            for shape in (peak.shape, *shapes_for(self._device, "sweep")):
                self._contest.enter("sweep", "sweep", shape, self._pace.trial, steps, share)
            if not (entry := self._contest.best.pop("sweep", None)):
                return
            self._contest.failures.pop("sweep", None)
            if share == 1:
                self._contest.offer("dram_update", entry)  # the roof must not be below it
            sweep.append(SweepPoint(intensity=intensity, flops_per_s=intensity * entry.rate.per_s))

    def _confirm_roof(self) -> None:
        readings = self._readings
        for pattern in readings.patterns() if self._pace.confirms_all else [readings.dram_roof()]:
            self._contest.confirm(f"dram_{pattern}", self._pace.final)
        self._contest.confirm("fp32", self._pace.final)
        self._intensity()  # in case the ridge has moved

    def _no_roofline(self, what: str, name: str) -> DrillroofError:
        return DrillroofError(
            f"{self._device.name}: {what} could not be measured, so nothing was saved.\n"
            f"  {self._contest.failures[name]}\n"
            "  Close other programs that use the device, update its driver, or pick another "
            "with --device."
        )

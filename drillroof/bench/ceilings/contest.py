"""Runs probe shapes in the child, one call each, and keeps the best for every ceiling."""

from dataclasses import dataclass, replace

from drillroof.bench.child import Child, ChildHungError
from drillroof.bench.messages import Effort, Rate
from drillroof.bench.worker.calls import Probe, run_probe
from drillroof.errors import DrillroofError
from drillroof.kernels.probes import Shape
from drillroof.roofs.device_info import DeviceInfo

DEADLINE_S = 30.0  # for one shape, its compilation included
_MOST_HANGS = 3
_SLOWED_BELOW = 0.85
_REASON_LIMIT = 300


@dataclass(frozen=True, slots=True)
class Contender:
    """A verified run of one shape, with all that is needed to repeat it."""

    probe: Probe
    shape: Shape
    args: tuple[object, ...]
    rate: Rate


class Contest:
    """A contest of probe shapes: the fastest for each ceiling, and the first failure of each."""

    def __init__(self, child: Child, device: DeviceInfo) -> None:
        self.best: dict[str, Contender] = {}
        self.failures: dict[str, str] = {}
        self.slowed: dict[str, bool] = {}
        self._child = child
        self._device = device
        self._hangs = 0

    def run(
        self, name: str, probe: Probe, shape: Shape, effort: Effort, *args: object
    ) -> Rate | None:
        """One run. A failure is noted under the name, and gives None."""
        if self._hangs == _MOST_HANGS:
            self.failures.setdefault(name, f"not tried: the driver hung {_MOST_HANGS} times")
            return None
        try:
            return self._child.call(
                run_probe, self._device, DEADLINE_S, probe, shape, effort, *args
            )
        except DrillroofError as error:
            self._hangs += isinstance(error, ChildHungError)
            self.failures.setdefault(name, " ".join(str(error).split())[:_REASON_LIMIT])
            return None

    def enter(self, name: str, probe: Probe, shape: Shape, effort: Effort, *args: object) -> None:
        """Run a shape, and keep it if it is the fastest so far."""
        if rate := self.run(name, probe, shape, effort, *args):
            self.offer(name, Contender(probe, shape, args, rate))

    def offer(self, name: str, entry: Contender) -> None:
        """Keep an entry if it is the fastest so far."""
        if name not in self.best or entry.rate.per_s > self.best[name].rate.per_s:
            self.best[name] = entry

    def confirm(self, name: str, effort: Effort) -> None:
        """Time a winner again, at length. Load only ever slows it, so the better median stands."""
        entry = self.best[name]
        rate = self.run(name, entry.probe, entry.shape, effort, *entry.args)
        if not rate:
            return
        self.slowed[name] = rate.per_s < _SLOWED_BELOW * entry.rate.per_s
        time_s = rate.work / max(rate.per_s, entry.rate.per_s)
        self.best[name] = replace(entry, rate=Rate(rate.work, replace(rate.timing, time_s=time_s)))

"""Every rung's time on one real GPU, shipped so that labs teach on a machine that has none.

`scripts/record_ladders.py` writes it. A rung whose code was edited since has no recorded time.
"""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Final

import msgspec

from drillroof.kernels.ladder import rung_named
from drillroof.locations import bundled
from drillroof.roofs.kernel_result import KernelResult
from drillroof.roofs.measurement import Measurement
from drillroof.roofs.roof import Roof

# As a roof's source, and as a `--device`.
RECORDED: Final = "recorded"


@dataclass(frozen=True, slots=True)
class RecordedTimes:
    """A GPU's measurement with every rung placed on it, and each rung's checksum at the time."""

    measurement: Measurement
    checksums: dict[str, str]

    @property
    def roof(self) -> Roof:
        """Its label says that it was recorded."""
        return replace(self.measurement.roof(), source=RECORDED)

    def result(self, name: str) -> KernelResult | None:
        """That of `LADDER/RUNG`, if it was recorded as it stands."""
        found = next((each for each in self.measurement.kernels if each.name == name), None)
        if not found or self.checksums[name] != rung_named(name).manifest.checksum:
            return None
        return replace(found, device=self.roof.label)


def recorded_path(name: str) -> Path:
    return bundled("kernels_cl") / RECORDED / f"{name}.json"


@cache
def recorded_times() -> RecordedTimes:
    return msgspec.json.decode(recorded_path("times").read_bytes(), type=RecordedTimes)

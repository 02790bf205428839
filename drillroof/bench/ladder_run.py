"""Times a ladder's rungs at one size, and keeps that size so that later runs can be compared."""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from drillroof.bench.child import Child
from drillroof.bench.gate.candidate import Candidate, TimedOrFailed
from drillroof.bench.gate.growth import PACES
from drillroof.bench.gate.runner import RejectedError
from drillroof.bench.messages import Trial
from drillroof.errors import DrillroofError
from drillroof.files import read_json, refuse_newer, write_whole
from drillroof.kernels.ladder import Ladder, Rung
from drillroof.kernels.manifest import Size
from drillroof.kernels.problem import Sizes
from drillroof.locations import data_dir
from drillroof.roofs.device_info import DeviceInfo
from drillroof.roofs.kernel_result import describe_sizes
from drillroof.roofs.measurement import Measurement

FORMAT = 1
_MOST_ENTRIES = 200


class LadderRun:
    """One run of a ladder. Rungs that fix the same sizes are peers, and share the first one's."""

    def __init__(
        self,
        child: Child,
        device: DeviceInfo,
        ladder: Ladder,
        measurement: Measurement,
        pins: Sizes,
        quick: bool,
    ) -> None:
        self._child, self._device, self._ladder, self._pins = child, device, ladder, pins
        self._pace = PACES[device.kind, quick]
        self._setting = f"{device.name}, {measurement.measured_at.isoformat()}, quick={quick}"
        self._shared: dict[str, Sizes] = {}
        self._failed: set[str] = set()

    def usual_sizes(self) -> Sizes | None:
        """What the first rung and its peers share, found now if need be. None if all fail."""
        first = self._ladder.rungs[0]
        return self._shared_sizes(first, self._peers(first))

    def share(self, sizes: Sizes) -> None:
        """Have the first rung and its peers take these sizes, in this run only."""
        self._shared[self._key(self._ladder.rungs[0])] = sizes

    def time(self, rung: Rung) -> TimedOrFailed:
        """Gate and time one rung, first finding the shared size if it is not yet known."""
        candidate, peers = self._candidate(rung), self._peers(rung)
        try:
            if sizes := self._shared_sizes(rung, peers[: peers.index(rung)]):
                return candidate.time(candidate.check_at(sizes), self._pace)
            return candidate.time(self._set_sizes(rung, candidate), self._pace)
        except RejectedError as error:
            self._failed.add(rung.name)
            return candidate.result(error)

    def _shared_sizes(self, rung: Rung, setters: Sequence[Rung]) -> Sizes | None:
        """What is already set, or else what the first of the setters to pass the gate reaches."""
        key = self._key(rung)
        sizes = self._shared.get(key) or recall(key)
        # The file may have been edited, so its sizes must be the problem's own.
        if sizes and sizes.keys() == self._candidate(rung).kernel.problem.sizes.keys():
            return sizes
        for setter in setters:
            if setter.name not in self._failed:
                with suppress(RejectedError):
                    return self._set_sizes(setter, self._candidate(setter)).sizes
        return None

    def _set_sizes(self, rung: Rung, candidate: Candidate) -> Trial:
        peers = [self._candidate(each).kernel for each in self._peers(rung)]
        trial = candidate.find_size(self._pace, peers)
        self._shared[self._key(rung)] = trial.sizes
        remember(self._key(rung), trial.sizes)
        return trial

    def _candidate(self, rung: Rung) -> Candidate:
        """The user's sizes do not replace those that are one rung's lesson."""
        return Candidate(self._child, rung.manifest, self._device, self._pins | rung.sizes)

    def _peers(self, rung: Rung) -> list[Rung]:
        return [each for each in self._ladder.rungs if each.sizes == rung.sizes]

    def _key(self, rung: Rung) -> str:
        """A new measurement or a changed kernel starts afresh."""
        first = self._peers(rung)[0]
        code = zlib.crc32((first.source + first.manifest.problem_file.text).encode())
        return f"{self._setting}, {first.name} {code:08x} {describe_sizes(self._pins | rung.sizes)}"


class _KeptSizes(msgspec.Struct):
    """`ladder-sizes.json`, as written."""

    format: int = FORMAT
    sizes: dict[str, dict[str, Size]] = {}


def recall(key: str) -> Sizes | None:
    """The sizes last kept under this key."""
    return _load().sizes.get(key)


def remember(key: str, sizes: Sizes) -> None:
    """Keep sizes for later runs. A folder that cannot be written costs no result."""
    refuse_newer(_path(), FORMAT)
    entries = [*_load().sizes.items(), (key, sizes)][-_MOST_ENTRIES:]
    with suppress(DrillroofError):
        write_whole(_path(), msgspec.json.encode(_KeptSizes(sizes=dict(entries))) + b"\n")


def _load() -> _KeptSizes:
    try:
        return msgspec.convert(read_json(_path(), FORMAT), _KeptSizes)
    except (DrillroofError, msgspec.ValidationError):
        return _KeptSizes()


def _path() -> Path:
    return data_dir() / "ladder-sizes.json"

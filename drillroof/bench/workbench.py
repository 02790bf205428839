"""Runs ladders and kernels for the commands and the app, measuring the device first if need be."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from drillroof.bench.advice import SLOW_BELOW_SHARE, explained
from drillroof.bench.ceilings.search import measure_ceilings
from drillroof.bench.child import Child, JobProgress, OnProgress, ignore_progress
from drillroof.bench.counting import Counted, count_kernel
from drillroof.bench.devices import UntimeableError, cpp_backend_on, pick_device
from drillroof.bench.estimating import estimate, estimate_key, shipped_estimates
from drillroof.bench.exercising import check_in
from drillroof.bench.gate.candidate import Timed, TimedOrFailed, time_kernel
from drillroof.bench.gate.growth import PACES
from drillroof.bench.ladder_run import LadderRun
from drillroof.bench.measure import ensure_measured
from drillroof.bench.scoring import ScoredRun, scored
from drillroof.errors import DrillroofError, UsageError
from drillroof.expr.format import format_quantity
from drillroof.kernels.kernel import Kernel
from drillroof.kernels.ladder import Ladder, Rung, ladder_of, rung_named
from drillroof.kernels.manifest import Manifest, load_manifest
from drillroof.kernels.problem import Sizes
from drillroof.kernels.recording import RECORDED, recorded_times
from drillroof.roofs.device_info import DeviceInfo
from drillroof.roofs.kernel_result import KernelResult, describe_sizes
from drillroof.roofs.measurement import Measurement
from drillroof.roofs.placement import PlacementRecord
from drillroof.roofs.roof import Roof
from drillroof.waves.build.compiler import available
from drillroof.waves.cards import RuledCard, card_of, flagship, named_card
from drillroof.waves.exercise import Exercise, ExerciseReport

# The longest that a timing waits for its explanation.
COUNTING_S = 6.0
_NO_EXTRA = (
    "With the inspect extra, this report would name its worst line. In your clone of drillroof, "
    'run `pip install ".[all]"`.'
)
_STALE_ROOF = (
    "The device is quicker now than when its roof was saved, so this run measured a roof of its "
    "own. Run `drillroof measure` to replace the saved one."
)


@dataclass(frozen=True, slots=True)
class Placed:
    """A user's kernel that was timed. In `run`, its result comes first, then any ladder's."""

    kernel: Kernel
    run: ScoredRun


@dataclass(frozen=True, slots=True)
class Lab:
    """A ladder's run on the user's device, and its recorded one unless that device is a GPU."""

    own: ScoredRun | None
    recorded: ScoredRun | None
    no_device: str = ""  # Why nothing could be run.


class Workbench:
    """The device that `--device` means, on which any number of kernels can be placed.

    Whatever needs the device raises UntimeableError if none works.
    """

    def __init__(self, child: Child, device: str | None, *, quick: bool = False) -> None:
        self.child, self._wanted, self._quick = child, device, quick
        self._rungs_at: dict[tuple[str, str], list[TimedOrFailed]] = {}

    @cached_property
    def _device(self) -> DeviceInfo:
        return pick_device(self.child, self._wanted)

    @cached_property
    def measurement(self) -> Measurement:
        """The device's saved measurement, which is made now if need be."""
        return ensure_measured(self.child, self._device)

    @cached_property
    def _fresh_ceilings(self) -> Measurement:
        return measure_ceilings(self.child, self._device, quick=True)

    def place(
        self, manifest: Manifest, pins: Sizes, ladder: Ladder | None, *, explain: bool = True
    ) -> Placed | KernelResult:
        """Place a user's kernel, or say why not. It is checked before the device is measured.

        Beside a ladder it grows no larger than the ladder's size, and the rungs take its size.
        """
        if not manifest.is_opencl:
            cpp_backend_on(self.child, self._device)
        pace = PACES[self._device.kind, self._quick]
        limit = (lambda: self._ladder_run(ladder, pins).usual_sizes()) if ladder else None
        own = time_kernel(self.child, self._device, manifest, pins, pace, limit)
        if not isinstance(own, Timed):
            return own
        rungs = self._rungs_beside(own, ladder, pins) if ladder else []
        run = self._score([own, *rungs])
        result, *others = run.kernels
        if not result.placement:
            return result
        card = self._card(run.roof, beside_rungs=bool(ladder))
        run = replace(run, kernels=tuple(others))
        run = _with_shipped_counts(run, ladder, card.rules.vendor) if ladder else run
        if explain and result.placement.share_of_roof < SLOW_BELOW_SHARE:
            result = self._counted(result, own, card, run.roof)
        return Placed(own.kernel, replace(run, kernels=(result, *run.kernels)))

    def count(self, manifest: Manifest, pins: Sizes) -> Counted:
        """Check and count a kernel lane by lane, by the pinned card's rules or a flagship's."""
        is_cuda = manifest.source_path.suffix.lower() == ".cu"
        card = named_card(None) or flagship("nvidia" if is_cuda else None)
        return count_kernel(self.child, manifest, card, pins, whole_gate=True)

    def run_rungs(self, ladder: Ladder, rungs: Sequence[Rung], pins: Sizes) -> ScoredRun:
        """Gate, time and place some of a ladder's rungs, at the size that all of them share."""
        run = self._score(self._time_rungs(self._ladder_run(ladder, pins), rungs))
        vendor = self._card(run.roof, beside_rungs=True).rules.vendor
        return _with_shipped_counts(run, ladder, vendor)

    def _card(self, roof: Roof, *, beside_rungs: bool) -> RuledCard:
        """The device's own rules. On a CPU, rungs take those of the GPU that is shown with them."""
        if roof.kind == "gpu":
            return card_of(roof) or flagship(roof.vendor)
        if beside_rungs:
            return flagship(recorded_times().roof.vendor)
        return named_card(None) or flagship()

    def _counted(
        self, result: KernelResult, own: Timed, card: RuledCard, roof: Roof
    ) -> KernelResult:
        manifest, path = own.kernel.manifest, own.kernel.manifest.path
        if not available():
            return replace(result, notes=(*result.notes, _NO_EXTRA))
        try:
            with self.child.within(COUNTING_S):
                found = estimate(self.child, manifest, card, own.sizes)
        except DrillroofError:
            note = f"A quick run lane by lane gave no counts. Try `drillroof inspect {path}`."
            return replace(result, notes=(*result.notes, note))
        return explained(result, found.summary, roof)

    def _rungs_beside(self, own: Timed, ladder: Ladder, pins: Sizes) -> list[TimedOrFailed]:
        """Timed once for each size, however often the user's kernel is edited."""
        key = ladder.name, describe_sizes(own.sizes)
        if key not in self._rungs_at:
            run = self._ladder_run(ladder, pins)
            run.share(own.sizes)
            self._rungs_at[key] = self._time_rungs(run, ladder.rungs)
        return self._rungs_at[key]

    def _ladder_run(self, ladder: Ladder, pins: Sizes) -> LadderRun:
        return LadderRun(self.child, self._device, ladder, self.measurement, pins, self._quick)

    def _time_rungs(self, run: LadderRun, rungs: Sequence[Rung]) -> list[TimedOrFailed]:
        outcomes = []
        for done, rung in enumerate(rungs):
            with self.child.reporting(done / len(rungs) if len(rungs) > 1 else None):
                outcomes.append(outcome := run.time(rung))
            took = format_quantity(outcome.timing.time_s, "s") if isinstance(outcome, Timed) else ""
            found = f"{rung.name}: {took or 'not timed'}"
            self.child.on_progress(JobProgress(found, (done + 1) / len(rungs), found))
        return outcomes

    def _score(self, outcomes: Sequence[TimedOrFailed]) -> ScoredRun:
        run = scored(outcomes, self.measurement)
        if _placed_in(run) == sum(isinstance(each, Timed) for each in outcomes):
            return run
        # A rate is called impossible only under ceilings that this command has measured.
        again = replace(scored(outcomes, self._fresh_ceilings), warnings=(_STALE_ROOF,))
        return again if _placed_in(again) > _placed_in(run) else run


def _placed_in(run: ScoredRun) -> int:
    return sum(bool(each.placement) for each in run.kernels)


def run_lab(
    ladder: Ladder,
    *,
    device: str | None = None,
    quick: bool = False,
    sizes: Sizes | None = None,
    on_progress: OnProgress = ignore_progress,
    cancel: threading.Event | None = None,
) -> Lab:
    """Run and place every rung. If no device works and none was named, give the recording."""
    recorded = recorded_run(ladder)
    if device == RECORDED and recorded:
        if sizes:
            raise UsageError("The recorded times have sizes of their own. Drop --size.")
        return Lab(None, recorded)
    try:
        with Child(cancel, on_progress) as child:
            own = Workbench(child, device, quick=quick).run_rungs(ladder, ladder.rungs, sizes or {})
    except UntimeableError as error:
        if device or sizes or not recorded:
            raise
        return Lab(None, recorded, str(error))
    return Lab(own, recorded if own.roof.kind == "cpu" else None)


def recorded_run(ladder: Ladder) -> ScoredRun | None:
    """A ladder as it ran on the recorded GPU, unless one of its rungs has changed since."""
    times = recorded_times()
    results = [result for rung in ladder.rungs if (result := times.result(rung.name))]
    if len(results) < len(ladder.rungs):
        return None
    return _with_shipped_counts(ScoredRun(times.roof, tuple(results)), ladder, times.roof.vendor)


def _with_shipped_counts(run: ScoredRun, ladder: Ladder, vendor: str) -> ScoredRun:
    keys = {rung.name: estimate_key(rung.manifest, vendor) for rung in ladder.rungs}

    def with_counts(result: KernelResult) -> KernelResult:
        found = shipped_estimates().get(keys.get(result.name, ""))
        summary = found.at(result.placement.sizes) if found and result.placement else None
        return explained(result, summary, run.roof)

    return replace(run, kernels=tuple(map(with_counts, run.kernels)))


@dataclass(frozen=True, slots=True)
class DrillRunner:
    """What a drill's jobs may ask of the device that `--device` picks."""

    device: str | None
    on_progress: OnProgress
    cancel: threading.Event | None = None
    # By whose rules a kernel is marked.
    card: RuledCard | None = None

    def check(self, exercise: Exercise, text: str) -> ExerciseReport:
        """The report on a coding exercise, which needs no device."""
        with Child(self.cancel, self.on_progress) as child:
            return check_in(child, exercise, text, self.card or flagship())

    def roof(self) -> Roof:
        """The device's roof, measured first if need be. With no device, the recorded GPU's."""
        if self.device == RECORDED:
            return recorded_times().roof
        with Child(self.cancel, self.on_progress) as child:
            try:
                return Workbench(child, self.device).measurement.roof()
            except UntimeableError:
                if self.device:
                    raise
                return recorded_times().roof

    def place(self, kernel: str) -> PlacementRecord:
        """Where a rung or a manifest's kernel lands. Raises with the reason if it was not timed."""
        with Child(self.cancel, self.on_progress) as child:
            bench = Workbench(child, self.device)
            if kernel.endswith(".toml"):
                outcome = bench.place(load_manifest(Path(kernel)), {}, None, explain=False)
                result = outcome.run.kernels[0] if isinstance(outcome, Placed) else outcome
            else:
                (result,) = bench.run_rungs(ladder_of(kernel), [rung_named(kernel)], {}).kernels
        if result.failure:
            raise DrillroofError(" ".join(result.failure.lines))
        assert result.placement
        return result.placement

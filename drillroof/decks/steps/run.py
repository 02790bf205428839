"""Run a shipped kernel, or one of the user's, on the user's device, or replay its recording."""

from collections.abc import Iterable
from dataclasses import fields
from functools import cache
from pathlib import Path

from drillroof.decks.scope import Scope
from drillroof.decks.steps.base import Cue, JobResult, KernelRunner, Step
from drillroof.errors import DrillroofError, suggest
from drillroof.expr.format import format_quantity
from drillroof.locations import bundled
from drillroof.roofs.placement import PlacementRecord


class RunStep(Step[None], tag="run", frozen=True, kw_only=True):
    """A step that times a kernel. Nothing is marked; later steps read `ID.time_s` and the like."""

    par_s = 0.0
    readings = tuple(field.name for field in fields(PlacementRecord) if field.name != "sizes")
    needs_device = True

    kernel: str

    @property
    def cue(self) -> Cue:
        if not self.kernel.endswith(".toml"):
            return Cue("an empty line runs it", "Run the kernel")
        code = f"with your rights, the code that {self.kernel} names"
        return Cue(f"an empty line runs, {code}", f"Run, {code}")

    def run(self, runner: KernelRunner, scope: Scope, typed: str) -> JobResult:
        gpu, recorded = _recorded(self.kernel)
        if scope.fixed.get("gpu.source") == "recorded":
            if not (placement := recorded):
                raise DrillroofError(f"{self.kernel} has no recorded time, so it needs a device.")
            says = f"recorded on an {gpu}, not run here; {_took(placement)}"
        else:
            placement = runner.place(self.kernel)
            says = f"verified; {_took(placement)}"
            if scope.fixed.get("gpu.kind") == "cpu" and recorded:
                says += f". As recorded on an {gpu}, it {_took(recorded)}"
        values = {name: getattr(placement, name) for name in self.readings}
        return JobResult(
            {k: v if isinstance(v, str) else float(v) for k, v in values.items()}, says
        )

    @property
    def needs_own_device(self) -> bool:
        return self.kernel.endswith(".toml")

    def faults(self) -> Iterable[tuple[str, str]]:
        if self.kernel.endswith(".toml"):
            from drillroof.kernels.manifest import load_manifest  # Home starts without it.

            try:
                load_manifest(Path(self.kernel))
            except DrillroofError as error:
                yield "kernel", str(error)
            return
        rungs = (path for path in bundled("kernels_cl").glob("*/*.toml") if path.stem != "ladder")
        shipped = sorted(f"{path.parent.name}/{path.stem}" for path in rungs)
        if self.kernel not in shipped:
            fix = suggest(self.kernel, shipped)
            yield (
                "kernel",
                f'"{self.kernel}" is not a shipped kernel. {fix} Or name a .toml manifest.',
            )


@cache
def _recorded(kernel: str) -> tuple[str, PlacementRecord | None]:
    """The GPU on which the shipped kernels were timed, and where this one landed on it."""
    from drillroof.kernels.recording import recorded_times  # Home starts without it.

    result = recorded_times().result(kernel)
    return recorded_times().roof.name, result.placement if result else None


def _took(placement: PlacementRecord) -> str:
    """Only the time is told: its rates and its bound may be the next questions."""
    sizes = ", ".join(f"{name} = {size:,}" for name, size in placement.sizes.items())
    return f"took {format_quantity(placement.time_s, 's')}" + (sizes and f" at {sizes}")

"""Runs a bare source file lane by lane, as `inspect` does. A manifest's is in `counting`."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from drillroof.bench.child import Child, ChildHungError, OnProgress, ignore_progress
from drillroof.bench.worker import calls
from drillroof.errors import DrillroofError
from drillroof.files import read_text
from drillroof.waves.build.compiler import language_of, require_clang
from drillroof.waves.cards import RuledCard
from drillroof.waves.request import BareLaunch, checked_shape
from drillroof.waves.results import Inspection


@dataclass(frozen=True, slots=True)
class InspectedKernel:
    """A kernel's source, how it was run, and what the engine found."""

    path: Path
    text: str
    card: RuledCard
    launch: str  # in words, such as `n=1024`
    found: Inspection
    failure: str = ""  # how its results differ from the reference's
    checked_at: Mapping[str, int] | None = None  # the problem's sizes, if it has a reference

    @property
    def is_wrong(self) -> bool:
        return bool(self.found.faults or self.failure)


def inspect_source(
    launch: BareLaunch,
    card: RuledCard,
    *,
    on_progress: OnProgress = ignore_progress,
    cancel: threading.Event | None = None,
) -> InspectedKernel:
    """Inspect a kernel that has no manifest."""
    language_of(launch.path)
    checked_shape(launch.grid, launch.block)
    text = read_text(launch.path)
    require_clang()
    with Child(cancel, on_progress) as child:
        try:
            found = child.call(calls.inspect_bare, launch, text, card.rules)
        except ChildHungError as error:
            raise DrillroofError(
                f"{error} Give smaller sizes, and check that each loop ends."
            ) from None
    grid, block = ("x".join(map(str, sizes)) for sizes in (launch.grid, launch.block))
    return InspectedKernel(launch.path, text, card, f"grid {grid}, block {block}", found)

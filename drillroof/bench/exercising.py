"""Has the child mark a coding exercise, and time the kernel on the user's own GPU."""

import threading
from pathlib import Path

from drillroof.bench.child import Child, ChildHungError, OnProgress, ignore_progress
from drillroof.bench.devices import cpp_backend_on, pick_device
from drillroof.bench.measure import ensure_measured
from drillroof.bench.worker import calls
from drillroof.headers import with_headers
from drillroof.operators.work import Work
from drillroof.roofs.placement import Placement, place
from drillroof.waves.build.compiler import require_clang
from drillroof.waves.cards import RuledCard
from drillroof.waves.exercise import Exercise, ExerciseReport

# A kernel is usually handed in just after it was checked, so the latest report is kept.
_latest: dict[tuple[Exercise, str, Path, str], ExerciseReport] = {}
_UNSAVED = Path("kernel.hip")


def check_in(
    child: Child, exercise: Exercise, text: str, card: RuledCard, path: Path = _UNSAVED
) -> ExerciseReport:
    """The report on a source, by a card's rules. Its own headers are looked for beside `path`."""
    require_clang()
    key = (exercise, with_headers(path, (), text)[0], path, card.name)
    if report := _latest.get(key):
        return report
    try:
        report = child.call(calls.check_exercise, exercise, text, path, card)
    except ChildHungError:
        slow = "It ran for too long. Check that each loop ends, and that threads share the work."
        return exercise.failed(card.name, [(None, slow)])
    _latest.clear()
    _latest[key] = report
    return report


def check_exercise(
    exercise: Exercise,
    text: str,
    card: RuledCard,
    path: Path = _UNSAVED,
    *,
    on_progress: OnProgress = ignore_progress,
    cancel: threading.Event | None = None,
) -> ExerciseReport:
    """As `check_in`, in a child of its own."""
    with Child(cancel, on_progress) as child:
        return check_in(child, exercise, text, card, path)


def place_exercise(
    exercise: Exercise,
    text: str,
    device: str | None,
    path: Path = _UNSAVED,
    *,
    on_progress: OnProgress = ignore_progress,
    cancel: threading.Event | None = None,
) -> Placement:
    """Verify and time a kernel on a GPU, and place the problem's work on its measured roof."""
    with Child(cancel, on_progress) as child:
        found = pick_device(child, device)
        backend = cpp_backend_on(child, found)
        roof = ensure_measured(child, found).roof()
        time_s = child.call(calls.time_exercise, exercise, text, path, backend, found)
    work = Work(flops=exercise.timed.flops, bytes=exercise.timed.least_bytes)
    return place(work, roof, time_s=time_s)

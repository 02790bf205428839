"""What `drillroof place` does: once, after the user's prediction, or on every save."""

import sys
import time
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from drillroof.bench.child import Child, JobProgress
from drillroof.bench.counting import Counted
from drillroof.bench.devices import UntimeableError, pick_device
from drillroof.bench.workbench import Placed, Workbench
from drillroof.chart.roofline import kernel_points
from drillroof.cli.output import complain, progress_line, say, say_json, show, warn
from drillroof.cli.plain import ask
from drillroof.decks.attempt import Attempt
from drillroof.decks.load.read import load_deck
from drillroof.decks.question import draw
from drillroof.errors import DrillroofError, UsageError
from drillroof.files import read_text
from drillroof.kernels.kernel import Kernel
from drillroof.kernels.ladder import Ladder, ladder_for
from drillroof.kernels.manifest import files_of, load_manifest
from drillroof.locations import bundled
from drillroof.roofs.kernel_result import KernelResult, describe_sizes
from drillroof.roofs.roof import Roof, level_name
from drillroof.views.document import GAP
from drillroof.views.inspection import inspection_json
from drillroof.views.kernel import failure_report, kernel_report, kernels_on_roof, untimed_report
from drillroof.views.ladder import counts_report, ladder_report, progress_of
from drillroof.waves.build.compiler import available

_TRAIL_LENGTH = 12
_POLL_S = 0.2


@dataclass(frozen=True, slots=True, kw_only=True)
class PlaceOptions:
    """The command's options."""

    path: Path
    device: str | None
    sizes: dict[str, int]
    quick: bool
    ladder: bool
    predict: bool
    watch: bool
    as_json: bool


def place_kernel(options: PlaceOptions) -> bool:
    """Place the kernel once, or until Ctrl+C if it is watched. Returns whether all went well."""
    read_text(options.path)  # Even when watching, a wrong path is refused.
    with progress_line() as on_progress, Child(on_progress=on_progress) as child:
        workbench = Workbench(child, options.device, quick=options.quick)
        if not options.watch:
            return _place(workbench, options, [])
        with suppress(KeyboardInterrupt):
            _watch(workbench, options)
    return True


def _watch(workbench: Workbench, options: PlaceOptions) -> None:
    with suppress(UntimeableError):  # A wrong --device is refused, and a wrong file is waited on.
        pick_device(workbench.child, options.device)
    trail: list[KernelResult] = []
    while True:
        seen = _contents(options.path)
        try:
            _place(workbench, options, trail)
        except DrillroofError as error:
            complain(f"Error: {error}")
        say(f"\nWatching {options.path} and its source. Save to run again; Ctrl+C ends.")
        _await_save(options.path, seen)
        say(f"\n==== {time.strftime('%X')}")


def _place(workbench: Workbench, options: PlaceOptions, trail: list[KernelResult]) -> bool:
    """Run the kernel as its files stand, and print the result. A placed one joins the trail."""
    manifest = load_manifest(options.path)
    ladder = ladder_for(manifest.problem_file.path) if options.ladder else None
    if options.ladder and not ladder:
        raise UsageError(f"No shipped ladder solves {manifest.problem_file.path}. Drop --ladder.")
    outcome: Placed | KernelResult | Counted
    try:
        outcome = workbench.place(manifest, options.sizes, ladder)
    except UntimeableError as why:
        if not available():
            raise DrillroofError(
                f'{why}\n  To check and count it with no GPU, run `pip install ".[all]"` in '
                "your clone of drillroof."
            ) from None
        outcome, why_untimed = workbench.count(manifest, options.sizes), str(why)
    finally:
        workbench.child.on_progress(JobProgress(""))  # which wipes the progress line
    if isinstance(outcome, Counted):
        if options.ladder or options.predict:
            warn("--ladder and --predict need a time, so they were left out.")
        return _say_counted(outcome, why_untimed, manifest.is_opencl, options.as_json)
    if options.as_json:
        own, *rungs = outcome.run.kernels if isinstance(outcome, Placed) else (outcome,)
        say_json(msgspec.to_builtins(own) | ({"ladder": rungs} if ladder else {}))
    elif isinstance(outcome, Placed):
        _say_placed(outcome, ladder, options, trail)
    else:
        _say_failure(outcome)
    if isinstance(outcome, Placed) and len(trail) <= 1:
        for warning in outcome.run.warnings:
            warn(warning)
    return isinstance(outcome, Placed)


def _say_placed(
    placed: Placed, ladder: Ladder | None, options: PlaceOptions, trail: list[KernelResult]
) -> None:
    roof, (own, *rungs) = placed.run.roof, placed.run.kernels
    # A finished prediction ends with the kernel on its chart.
    charted = options.predict and _ask_prediction(placed.kernel, own, roof)
    show(kernel_report(own, roof))
    if ladder:
        show([GAP, *ladder_report(ladder, [*rungs, own]), GAP, *counts_report([*rungs, own])])
    if options.watch:
        trail[:] = [*trail, own][-_TRAIL_LENGTH:]
        say(f"\n{progress_of(trail)}")
    if ladder or not charted:
        show(kernels_on_roof(roof, placed.run.kernels, kernel_points(trail)))


def _say_counted(counted: Counted, why_untimed: str, is_opencl: bool, as_json: bool) -> bool:
    """Most machines cannot time HIP or CUDA. Any can time OpenCL, so there a script must hear."""
    said = "It was checked and counted lane by lane, and not timed."
    notes = (said if is_opencl else f"{said} {why_untimed}", *counted.result.notes)
    result, inspected = replace(counted.result, notes=notes), counted.inspected
    if as_json:
        counts = inspected and {"sizes": inspected.checked_at, **inspection_json(inspected)}
        say_json(msgspec.to_builtins(result) | {"counts": counts})
    elif result.failure or not inspected:
        _say_failure(result)
    else:
        show(untimed_report(result, inspected))
    if is_opencl:
        warn(f"Timing it needs a device. {why_untimed}")
    return result.correct and not is_opencl


def _say_failure(result: KernelResult) -> None:
    with redirect_stdout(sys.stderr):
        show(failure_report(result))


def _contents(manifest_path: Path) -> list[str]:
    """Each file's text, or why it has none. Editors that save by renaming defeat timestamps."""
    texts = []
    for each in files_of(manifest_path):
        try:
            texts.append(read_text(each))
        except DrillroofError as error:
            texts.append(str(error))
    return texts


def _await_save(manifest_path: Path, seen: list[str]) -> None:
    """Return once the files have changed and then held still, so a half-written save is not run."""
    before = seen
    while (now := _contents(manifest_path)) == seen or now != before:
        before = now
        time.sleep(_POLL_S)


def _ask_prediction(kernel: Kernel, result: KernelResult, roof: Roof) -> bool:
    """Have the user count and classify a kernel before seeing it placed. False if input ends."""
    placement, problem = result.placement, kernel.problem
    assert placement
    sizes = dict(placement.sizes)
    buffers = problem.buffer_bytes(sizes)
    least_bytes = problem.bytes.value(sizes)
    counted_by = kernel.declared_bytes if placement.bytes > least_bytes else None
    given = {
        "kernel": result.name,
        "task": " ".join(problem.description.split()) or problem.file.path.name,
        "sizes": describe_sizes(sizes),
        "device": roof.label,
        "level": level_name(placement.level),
        "peak": roof.peak_flops_per_s(placement.ceiling),
        "bandwidth": roof.bandwidth_bytes_per_s(placement.level),
        "flops_rule": problem.flops.text,
        "bytes_rule": (counted_by or problem.bytes).text,
        "all_flops": placement.flops,
        "all_bytes": placement.bytes,
        "least_bytes": least_bytes,
        "output_bytes": sum(buffers[name] for name in problem.outputs),
        "in_place": not set(problem.inputs).isdisjoint(problem.outputs),
        "share": placement.share_of_roof,
    }
    (entry,) = load_deck(bundled("drills") / "common" / "predict.toml").entries
    entry = replace(entry, drill=msgspec.structs.replace(entry.drill, given=given))
    finished = ask(Attempt(draw(entry, 0, roof)))
    say()
    return finished

"""`drillroof lab`: run a ladder of kernels, from naive to tuned."""

import click

from drillroof.cli.options import device_option, json_option, quick_option, size_option
from drillroof.cli.output import progress_line, say, say_json, show, warn
from drillroof.errors import UsageError
from drillroof.kernels.ladder import list_ladders, load_ladder
from drillroof.kernels.recording import recorded_times
from drillroof.views.document import Table
from drillroof.views.kernel import kernels_on_roof


@click.command("lab", epilog="Example: drillroof lab gemm --quick")
@click.argument("name", metavar="[LADDER]", required=False)
@device_option
@size_option
@quick_option
@click.option("--source", is_flag=True, help="Print each rung's source and diff; run nothing.")
@json_option
def command(
    name: str | None,
    device: str | None,
    sizes: dict[str, int],
    quick: bool,
    source: bool,
    as_json: bool,
) -> None:
    """Run and place a ladder's kernels. With no name, list the ladders."""
    if source and (as_json or name is None):
        raise UsageError("--source prints one ladder as text. Name a ladder, and drop any --json.")
    if sizes and (source or name is None):
        raise UsageError("--size is for a run. Name a ladder, and drop any --source.")
    if name is None:
        _list(as_json)
    elif source:
        _show_source(name)
    else:
        _run(name, device, sizes, quick, as_json)


def _list(as_json: bool) -> None:
    ladders = list_ladders()
    if as_json:
        listed = [
            {"name": each.name, "title": each.title, "kernels": [rung.name for rung in each.rungs]}
            for each in ladders
        ]
        say_json({"ladders": listed})
        return
    rows = [(each.name, str(len(each.rungs)), each.title) for each in ladders]
    show([Table([("Ladder", "Rungs", "Title"), *rows])])
    say("\nRun one with `drillroof lab LADDER`, or read it with `drillroof lab LADDER --source`.")


def _show_source(name: str) -> None:
    for rung in load_ladder(name).rungs:
        say(f"==== {rung.name}: {rung.title}\n{rung.change}\n\n{rung.source}")
        if rung.against and rung.diff:
            say(f"==== What {rung.short_name} changes in {rung.against.short_name}\n{rung.diff}\n")


def _run(name: str, device: str | None, sizes: dict[str, int], quick: bool, as_json: bool) -> None:
    from drillroof.bench.workbench import run_lab
    from drillroof.views.ladder import lab_report

    ladder = load_ladder(name)
    with progress_line() as on_progress:
        lab = run_lab(ladder, device=device, quick=quick, sizes=sizes, on_progress=on_progress)
    run = lab.own or lab.recorded
    assert run
    if as_json:
        made = recorded_times().measurement
        about = {"device": made.device.name, "driver": made.device.driver, "at": made.measured_at}
        recorded = lab.recorded and about | {"kernels": lab.recorded.kernels}
        own = lab.own.kernels if lab.own else ()
        say_json({"ladder": ladder.name, "kernels": own, "recorded": recorded})
    else:
        say(f"{ladder.title} on {run.roof.label}")
        show([*lab_report(ladder, lab), *kernels_on_roof(run.roof, run.kernels)])
        say(f"\nRead the code and what each rung changes: drillroof lab {name} --source")
    if lab.no_device:
        warn(f"These times were recorded, and nothing was run. {lab.no_device}")
    for warning in run.warnings:
        warn(warning)
    if any(result.failure for result in run.kernels):
        raise click.exceptions.Exit(1)

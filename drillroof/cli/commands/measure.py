"""`drillroof measure`."""

import click

from drillroof.chart.roofline import measured_roofline
from drillroof.cli.options import device_option, json_option, quick_option
from drillroof.cli.output import progress_line, say, say_json, show, warn
from drillroof.roofs.measurement import Measurement
from drillroof.roofs.store import measurement_path
from drillroof.views.document import GAP, Figure
from drillroof.views.measurement import measurement_report


@click.command(epilog="Example: drillroof measure --quick")
@device_option
@quick_option
@json_option
def command(device: str | None, quick: bool, as_json: bool) -> None:
    """Measure a device's roofline, save it and draw it."""
    from drillroof.bench.measure import measure

    with progress_line() as on_progress:
        measurement = measure(device, quick=quick, on_progress=on_progress)
    if as_json:
        say_json(measurement)
    else:
        _show(measurement, chosen=device is not None)
    for warning in measurement.warnings:
        warn(warning)


def _show(measurement: Measurement, chosen: bool) -> None:
    show([*measurement_report(measurement), GAP, Figure(measured_roofline(measurement))])
    say(f"\nSaved as {measurement_path(measurement.device)}")
    if measurement.device.kind == "cpu" and not chosen:
        say("This is a CPU's roofline. If you have a GPU, see `drillroof devices`.")

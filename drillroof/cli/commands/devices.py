"""`drillroof devices`."""

from dataclasses import asdict

import click

from drillroof.bench.devices import Survey, survey
from drillroof.cli.options import json_option
from drillroof.cli.output import say, say_json, say_wrapped
from drillroof.errors import DrillroofError
from drillroof.expr.format import format_quantity
from drillroof.text import counted


@click.command(epilog="Example: drillroof devices")
@json_option
def command(as_json: bool) -> None:
    """List OpenCL devices, and say why one is missing."""
    found = survey()
    if as_json:
        say_json(_document(found))
    else:
        _show(found)
    if found.default is None:
        raise DrillroofError("No OpenCL device works. Drills, calc and plot do not need one.")


def _document(found: Survey) -> dict[str, object]:
    devices = [
        asdict(each)
        | {"extensions": sorted(each.extensions), "fault": found.faults.get(each.index)}
        for each in found.devices
    ]
    return {"devices": devices, "default": found.default, "findings": found.findings}


def _show(found: Survey) -> None:
    for device in found.devices:
        gpu = "discrete GPU" if device.discrete else "integrated GPU"
        facts = (
            "CPU" if device.kind == "cpu" else gpu,
            device.architecture,
            counted(device.compute_units, "compute unit"),
            format_quantity(device.memory_bytes, "GiB"),
        )
        say(f"{device.index}  {device.name}{'  (default)' * (device.index == found.default)}")
        say(f"   {', '.join(filter(None, facts))}")
        say(f"   {device.platform} {device.driver}")
        if fault := found.faults.get(device.index):
            say_wrapped(fault, indent="   ")
    for finding in found.findings:
        say_wrapped(f"\n{finding.problem}")
        say(f"  {finding.fix}")  # unbroken, since it holds commands to copy

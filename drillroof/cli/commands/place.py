"""`drillroof place`: check, time and place the user's own kernel."""

from pathlib import Path
from typing import Any

import click

from drillroof.cli.options import device_option, json_option, quick_option, size_option
from drillroof.errors import UsageError
from drillroof.kernels.manifest import manifest_at


@click.command("place", epilog="Example: drillroof place my-softmax/kernel.toml --ladder")
@click.argument("path", metavar="KERNEL.toml", type=click.Path(path_type=Path))
@device_option
@size_option
@quick_option
@click.option("--ladder", is_flag=True, help="Run the problem's shipped ladder beside it.")
@click.option("--predict", is_flag=True, help="Count and classify it before seeing the result.")
@click.option("--watch", is_flag=True, help="Run again on each save, and leave a trail of points.")
@json_option
def command(path: Path, **given: Any) -> None:
    """Check a kernel against its reference, time it, and place it on the measured roofline."""
    from drillroof.cli.placing import PlaceOptions, place_kernel

    options = PlaceOptions(path=manifest_at(path), **given)
    if options.predict + options.watch + options.as_json > 1:
        raise UsageError("--predict, --watch and --json do not combine. Choose one.")
    if not place_kernel(options):
        raise click.exceptions.Exit(1)

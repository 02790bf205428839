"""`drillroof inspect`: run a kernel lane by lane, with no GPU."""

import os
import re
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from drillroof.bench.inspecting import InspectedKernel, inspect_source
from drillroof.cli.options import gpu_option, json_option, plain_option, read_named, size_option
from drillroof.cli.output import progress_line, report_width, say_json, show
from drillroof.errors import UsageError
from drillroof.expr.quantity import read_value
from drillroof.views.inspection import inspection_json, inspection_report, verdict
from drillroof.waves.build.compiler import LANGUAGES, language_of
from drillroof.waves.cards import RuledCard, flagship, named_card
from drillroof.waves.request import BareLaunch

_WIDEST_REPORT = 120


def _read_shape(_: click.Context, option: click.Parameter, text: str | None) -> tuple[int, ...]:
    if text is not None and not re.fullmatch(
        r"\s*[0-9]{1,18}(\s*[,x]\s*[0-9]{1,18}){0,2}\s*", text
    ):
        raise UsageError(f'--{option.name} "{text}" is not X[,Y[,Z]]. Write it like 32,8.')
    return tuple(map(int, re.findall(r"\d+", text or "")))


def _number(text: str) -> float:
    with suppress(ValueError):  # a 64-bit integer would not survive as a float
        if abs(whole := int({"true": "1", "false": "0"}.get(text, text), 0)) <= 2**64:
            return whole
    value = read_value(text)
    return value if value % 1 else int(value)


@click.command(
    "inspect",
    epilog="Example: drillroof inspect transpose.cu --grid 8,32 --block 32,8 --arg n=256",
)
@click.argument("target", metavar="SOURCE|KERNEL.toml|LADDER/RUNG")
@click.option("--kernel", metavar="NAME", help="Which kernel, or a template's instance: 'k<32>'.")
@click.option("--grid", metavar="X[,Y[,Z]]", callback=_read_shape, help="Blocks in the grid.")
@click.option("--block", metavar="X[,Y[,Z]]", callback=_read_shape, help="Threads in a block.")
@click.option(
    "--arg",
    "values",
    metavar="NAME=N",
    multiple=True,
    callback=lambda _, __, given: read_named("--arg", given, _number),
    help="A scalar's value, or a pointer's length in elements.",
)
@click.option(
    "--shared", metavar="BYTES", type=click.IntRange(min=0), help="Dynamic shared memory."
)
@click.option("-D", "defines", metavar="NAME[=VALUE]", multiple=True, help="Define a macro.")
@size_option
@gpu_option
@plain_option
@json_option
def command(
    target: str,
    kernel: str | None,
    grid: tuple[int, ...],
    block: tuple[int, ...],
    values: dict[str, float],
    shared: int | None,
    defines: tuple[str, ...],
    sizes: dict[str, int],
    gpu: str | None,
    plain: bool,
    as_json: bool,
) -> None:
    """Count what a HIP, CUDA or OpenCL kernel does and find its bugs, with no GPU."""
    card = named_card(gpu) or _chosen_flagship()
    launch = BareLaunch(Path(target), kernel, grid, block, values, shared, defines)
    run = _runner(target, launch, sizes, card)
    with progress_line() as on_progress:
        inspected = run(on_progress=on_progress)
    if as_json:
        say_json(inspection_json(inspected))
    elif plain or not (sys.stdin.isatty() and sys.stdout.isatty()):
        width = report_width(_WIDEST_REPORT)
        show(inspection_report(inspected, width), width=width)
    else:
        from drillroof.study.study import open_study
        from drillroof.tui.app import run_app
        from drillroof.tui.screens.inspect import InspectPage

        page = InspectPage(inspected, run, alone=True)
        run_app(open_study(), first_page=page)
        inspected = page.kernel
        show(verdict(inspected))
    if inspected.is_wrong:
        raise click.exceptions.Exit(1)


def _runner(
    target: str, launch: BareLaunch, sizes: dict[str, int], card: RuledCard
) -> "partial[InspectedKernel]":
    """A source file is launched as the options say, and a manifest or a rung as it says itself."""
    if launch.path.suffix.lower() not in ("", ".toml") and not os.path.isdir(target):  # noqa: PTH112
        language_of(launch.path)
        if sizes:
            raise UsageError("--size is for a manifest. Give a kernel's arguments with --arg.")
        if not (launch.grid and launch.block):
            raise UsageError("A source file needs its launch. Add it like --grid 256 --block 256.")
        return partial(inspect_source, launch, card)
    if launch != BareLaunch(launch.path, None, (), (), {}):
        raise UsageError(
            f"{target} is taken for a manifest or a rung, which sets its own launch: give it only "
            f"--size. A source file ends in one of {', '.join(LANGUAGES)}."
        )
    from drillroof.bench.counting import inspect_manifest

    return partial(inspect_manifest, target, card, sizes)


def _chosen_flagship() -> RuledCard:
    from drillroof.study.study import open_study

    return flagship(open_study().settings.vendor)

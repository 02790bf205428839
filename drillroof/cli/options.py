"""Options that several commands share."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import click

from drillroof.cli.output import has_screen_reader
from drillroof.errors import UsageError

_Number = TypeVar("_Number", bound=float)

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document, in FLOP, bytes and seconds."
)
device_option = click.option(
    "--device", metavar="D", help="An index from `drillroof devices`, or part of a name."
)
gpu_option = click.option(
    "--gpu", metavar="G", help="A datasheet such as mi300x, a saved measurement, or `mine`."
)
vendor_option = click.option(
    "--vendor",
    type=click.Choice(["amd", "nvidia"], case_sensitive=False),
    help="Whose cards and words questions use.",
)
quick_option = click.option("--quick", is_flag=True, help="Trade some precision for time.")
seed_option = click.option("--seed", type=int, help="The same seed draws the same questions.")
plain_option = click.option(
    "--plain",
    is_flag=True,
    callback=lambda _, __, plain: plain or has_screen_reader(),
    help="Print text and read lines, and do not open the app.",
)


peak_option = click.option("--peak", metavar="P", help='A peak of your own, such as "60 TFLOP/s".')
bandwidth_option = click.option(
    "--bandwidth", metavar="B", help='The bandwidth that goes with --peak, such as "4 TB/s".'
)
ceiling_option = click.option(
    "--ceiling", metavar="C", help="The GPU's compute ceiling, such as fp32 or bf16_matrix."
)
level_option = click.option(
    "--level",
    metavar="L",
    default="dram",
    help="The GPU's memory level, such as l2. Default: dram.",
)


def read_named(
    flag: str, given: Iterable[str], read: Callable[[str], _Number]
) -> dict[str, _Number]:
    """The values of an option that is given as NAME=N, any number of times."""
    values: dict[str, _Number] = {}
    for each in given:
        name, _equals, text = (part.strip() for part in each.partition("="))
        if not name or not text:
            raise UsageError(f'{flag} "{each}" is not NAME=N. Write it like {flag} n=4096.')
        try:
            value = read(text)
        except UsageError as error:
            raise UsageError(f"{flag} {each}: {error}") from None
        if values.setdefault(name, value) != value:
            raise UsageError(f"{flag} gives {name} two values. Keep one.")
    return values


def _read_size(text: str) -> int:
    # Imported here, so that commands without --size start sooner.
    from drillroof.expr.quantity import read_value
    from drillroof.kernels.problem import LARGEST_INT

    value = read_value(text)
    if value % 1 or not 1 <= value <= LARGEST_INT:
        raise UsageError(f"use a whole number from 1 to {LARGEST_INT:,}.")
    return int(value)


size_option = click.option(
    "--size",
    "sizes",
    metavar="NAME=N",
    multiple=True,
    callback=lambda _, __, given: read_named("--size", given, _read_size),
    help="Fix one of the problem's sizes, as in n=2^20. Others grow as usual.",
)

"""`drillroof drill`: practise."""

import click

from drillroof.cli.options import device_option, gpu_option, plain_option, seed_option
from drillroof.cli.output import warn
from drillroof.cli.stored import play, study_to_practise
from drillroof.decks.deck import Entry
from drillroof.decks.load.library import Library
from drillroof.errors import DrillroofError, UsageError
from drillroof.roofs.lookup import find_roof
from drillroof.study.sitting import Choices


@click.command("drill", epilog="Example: drillroof drill gemm --count 5 --gpu mi300x")
@click.argument("specs", metavar="[DECK[/DRILL]]...", nargs=-1)
@click.option("--count", metavar="N", type=click.IntRange(min=1), help="Ask exactly N questions.")
@seed_option
@gpu_option
@device_option
@click.option("--estimate", is_flag=True, help="Work in your head: one number, within 20%.")
@click.option("--placement", is_flag=True, help="Take ten minutes to skip what you know.")
@plain_option
def command(
    specs: tuple[str, ...],
    count: int | None,
    seed: int | None,
    gpu: str | None,
    device: str | None,
    estimate: bool,
    placement: bool,
    plain: bool,
) -> None:
    """Practise these decks or drills, or with none, today's plan."""
    if placement and (specs or count):
        raise UsageError("The placement round picks its own drills. Give it no deck or --count.")
    study = click.get_current_context().with_resource(study_to_practise())
    choices = Choices(count, seed, find_roof(gpu) if gpu else None, estimate)
    if specs:
        practice = study.chosen([e for spec in specs for e in _find(study.library, spec)], choices)
    else:
        practice = study.placement(choices) if placement else study.today(choices)
    for fault in study.library.faults if plain and not specs else ():
        warn(fault)
    play(practice, plain, device)
    if plain and specs and not practice.position:
        raise DrillroofError(f"Nothing in {' '.join(specs)} could be asked. See the warnings.")


def _find(library: Library, spec: str) -> list[Entry]:
    deck, entries = library.find(spec)
    if not entries:
        raise DrillroofError("\n".join(deck.faults))
    for fault in deck.faults:
        warn(fault)
    return entries

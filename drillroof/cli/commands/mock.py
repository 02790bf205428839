"""`drillroof mock`: a timed mock interview."""

from pathlib import Path

import click

from drillroof.cli.options import plain_option, seed_option
from drillroof.cli.output import say
from drillroof.cli.stored import play, study_to_practise
from drillroof.views.sitting import save_debrief


@click.command("mock", epilog="Example: drillroof mock --minutes 15 --save debrief.md")
@click.option(
    "--minutes",
    metavar="N",
    type=click.IntRange(1, 120),
    default=30,
    show_default=True,
    help="The time on the clock: usually 15, 30 or 45.",
)
@seed_option
@click.option(
    "--save",
    metavar="FILE",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Save the debrief as Markdown.",
)
@plain_option
def command(minutes: int, seed: int | None, save: Path | None, plain: bool) -> None:
    """Sit a timed mock interview, then read its debrief.

    It has a warm-up, a case from 15 minutes, a spoken question, and from 30 a kernel to write.
    """
    study = click.get_current_context().with_resource(study_to_practise())
    practice = study.mock(minutes, seed)
    play(practice, plain)
    if save:
        say(f"Saved the debrief as {save_debrief(practice.finish(), save)}")

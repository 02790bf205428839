"""`drillroof learn`: take a lesson, or list them."""

import click

from drillroof.cli.options import json_option, plain_option, seed_option
from drillroof.cli.output import say_json, say_wrapped, show
from drillroof.cli.stored import play, study_to_practise
from drillroof.decks.deck import Entry
from drillroof.errors import UsageError, suggest
from drillroof.study.planning.progress import Progress
from drillroof.study.sitting import Choices
from drillroof.views.document import Table
from drillroof.views.lessons import lesson_minutes, lesson_rows


@click.command("learn", epilog="Example: drillroof learn coalescing")
@click.argument("name", metavar="[LESSON]", required=False)
@click.option("--list", "lists", is_flag=True, help="List the lessons, and say which are done.")
@json_option
@seed_option
@plain_option
def command(name: str | None, lists: bool, as_json: bool, seed: int | None, plain: bool) -> None:
    """Take a lesson of a few minutes: this one, or with no name, the next."""
    if (lists and name) or (as_json and not lists):
        raise UsageError("Give a lesson to take it, or --list [--json] to see them all.")
    with study_to_practise() as study:
        progress = study.progress()
        if lists:
            _list(progress, as_json)
        elif not (lesson := _named(progress, name) if name else progress.next_lesson):
            say_wrapped("You have finished your lessons. `drillroof learn --list` names them all.")
        else:
            play(study.chosen([lesson], Choices(seed=seed)), plain)


def _named(progress: Progress, name: str) -> Entry:
    wanted = "-".join(name.casefold().split())
    for lesson in progress.lessons:
        if wanted in (lesson.id.casefold(), lesson.drill.id.casefold()):
            return lesson
    near = suggest(wanted, [lesson.short_id for lesson in progress.lessons])
    raise UsageError(f'There is no lesson "{name[:60]}". {near} `drillroof learn --list` has all.')


def _list(progress: Progress, as_json: bool) -> None:
    if as_json:
        lessons = [
            {
                "id": each.short_id,
                "title": each.title(progress.settings.vendor),
                "minutes": lesson_minutes(each),
                "done": progress.is_done(each),
            }
            for each in progress.lessons
        ]
        say_json({"lessons": lessons})
    else:
        rows = zip(progress.lessons, lesson_rows(progress), strict=True)
        show([Table([(lesson.short_id, *row) for lesson, row in rows], headed=False)])
        say_wrapped(
            "\nTake one with `drillroof learn LESSON`, by the name that its line opens with."
        )

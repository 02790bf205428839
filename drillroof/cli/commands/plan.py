"""`drillroof plan`: show the plan, or set what it is made from."""

import click

from drillroof.cli.options import json_option, vendor_option
from drillroof.cli.output import say, say_json, say_wrapped, show
from drillroof.cli.stored import stored_study
from drillroof.errors import UsageError
from drillroof.study.planning.plan import Plan, days_ahead
from drillroof.study.record.events import LEAST_MINUTES, MOST_MINUTES
from drillroof.views.plan import VENDORS, days_table, outlook, today_in_brief, today_table

_TITLE_CELLS, _DAYS_SHOWN = 50, 14


@click.command("plan", epilog='Example: drillroof plan "in 3 weeks" --minutes 30 --track serving')
@click.argument("words", metavar="[DATE]", nargs=-1)
@click.option(
    "--minutes",
    "daily_minutes",
    metavar="N",
    type=click.IntRange(LEAST_MINUTES, MOST_MINUTES),
    help="Each day.",
)
@click.option(
    "--track",
    "tracks",
    metavar="TRACK",
    multiple=True,
    help="kernels, serving, training, perception, or all. Repeat it for several.",
)
@click.option("--clear", is_flag=True, help="Forget the interview's date.")
@vendor_option
@click.option(
    "--level",
    type=click.Choice(["beginner", "experienced"], case_sensitive=False),
    help="A beginner starts with the lessons.",
)
@json_option
def command(
    words: tuple[str, ...], tracks: tuple[str, ...], clear: bool, as_json: bool, **chosen: object
) -> None:
    """Show today's plan. With DATE, plan for an interview on that day."""
    if words and clear:
        raise UsageError("Give a date or --clear, not both.")
    with stored_study() as study:
        changes = {name: value for name, value in chosen.items() if value}
        if words or clear:
            changes["interview"] = " ".join(words) if words else None
        if tracks:
            changes["tracks"] = ",".join(tracks).replace(",", " ").split()
        study.choose(**changes)
        plan = study.plan()
    if as_json:
        say_json(_document(plan))
    else:
        _say_plan(plan)


def _say_plan(plan: Plan) -> None:
    progress, days = plan.progress, days_ahead(plan)
    settings, level = progress.settings, "beginner" if progress.is_beginner else "experienced"
    say_wrapped(outlook(plan, days) or "No interview is ahead. Set one with `drillroof plan DATE`.")
    say_wrapped(
        f"{settings.daily_minutes} minutes a day; tracks: {', '.join(settings.tracks) or 'all'}; "
        f"level: {level}; vendor: {VENDORS.get(settings.vendor or '', 'either')}."
    )
    if progress.needs_placing:
        say_wrapped("Start with `drillroof drill --placement`, which finds any lessons you need.")
    say(f"\n{today_in_brief(plan)}")
    show([today_table(plan, _TITLE_CELLS)])
    if plan.seconds:
        say("`drillroof drill` starts it, and `drillroof --help` lists all that you can do.")
    if days:
        say("\nThen, roughly:")
        show([days_table(plan, days[:_DAYS_SHOWN], _TITLE_CELLS + 10)])


def _document(plan: Plan) -> dict[str, object]:
    progress = plan.progress
    items = [
        {
            "kind": "drill" if entry.drill.kind == "case" else entry.drill.kind,
            "id": entry.short_id,
            "minutes": progress.cost_s(entry) // 6 / 10,
            "title": entry.title(progress.settings.vendor),
            "review": progress.schedule(entry) is not None,
        }
        for entry in (turn.entry for turn in plan.turns)
    ]
    if minutes := plan.mock_minutes:
        mock = {"kind": "mock", "id": "mock", "minutes": minutes}
        items.append(mock | {"title": "Mock interview", "review": False})
    return {"items": items, "days_left": progress.days_left}

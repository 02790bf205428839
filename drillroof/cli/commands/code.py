"""`drillroof code`: write a kernel, and have it marked with no GPU."""

from pathlib import Path

import click

from drillroof.bench.exercising import check_exercise, place_exercise
from drillroof.cli.options import device_option, gpu_option, json_option, plain_option
from drillroof.cli.output import progress_line, say, say_json, show
from drillroof.cli.stored import play, study_to_practise
from drillroof.decks.deck import Entry
from drillroof.decks.load.library import Library
from drillroof.decks.load.validate import static_faults
from drillroof.decks.steps.kernel import LIMIT_SOURCE_CHARACTERS
from drillroof.errors import DrillroofError, UsageError, suggest
from drillroof.files import read_text
from drillroof.roofs.lookup import find_roof, pinned_roof
from drillroof.study.sitting import Choices
from drillroof.views import exercise as view
from drillroof.views.document import GAP, Table
from drillroof.waves.build.compiler import require_clang
from drillroof.waves.cards import RuledCard, card_for


@click.command("code", epilog="Example: drillroof code transpose --check transpose.cu --gpu h100")
@click.argument("name", metavar="[EXERCISE]", required=False)
@click.option("--check", "file", metavar="FILE", help="Mark this source, and record nothing.")
@click.option("--time", "timed", is_flag=True, help="With --check, also time it on your GPU.")
@gpu_option
@device_option
@plain_option
@json_option
def command(
    name: str | None,
    file: str | None,
    timed: bool,
    gpu: str | None,
    device: str | None,
    plain: bool,
    as_json: bool,
) -> None:
    """Write, mend or speed up a kernel. With no name, list the exercises."""
    if file is not None and not name:
        raise UsageError("Name the exercise, as in `drillroof code transpose --check FILE`.")
    if file is None and (timed or (as_json and name)):
        raise UsageError(f"{'--time' if timed else '--json'} goes with --check FILE. Add that.")
    study = click.get_current_context().with_resource(study_to_practise())
    roof = find_roof(gpu) if gpu else pinned_roof()
    if not name:
        _list(study.library.exercises, as_json)
        return
    entry = _find(study.library, name)
    require_clang()
    if file is not None:
        _check(entry, Path(file), card_for(roof, study.settings.vendor), timed, device, as_json)
    else:
        play(study.chosen([entry], Choices(roof=roof)), plain, device)


def _list(entries: list[Entry], as_json: bool) -> None:
    if as_json:
        rows = ((entry.short_id, entry.drill) for entry in entries)
        say_json({"exercises": [{"id": i, "title": d.title, "level": d.level} for i, d in rows]})
        return
    heads = ("Exercise", "Title", "Form", "Level", "Par")
    show([Table([heads, *view.exercise_rows(entries)], wraps=1)])
    say("\nBegin one with `drillroof code EXERCISE`.")


def _find(library: Library, name: str) -> Entry:
    """By its short id, or as `DECK/DRILL`."""
    known = {entry.short_id: entry for entry in library.exercises}
    entry = known.get(name.lower())
    if not entry and ("/" in name or ".toml" in name):
        entry = next(iter(library.find(name)[1]), None)
    if not entry or not entry.drill.coding:
        raise UsageError(f'There is no exercise "{name}". {suggest(name, known)}')
    if faults := static_faults(entry):
        raise DrillroofError("\n".join(faults))
    return entry


def _check(
    entry: Entry, path: Path, card: RuledCard, timed: bool, device: str | None, as_json: bool
) -> None:
    coding, text = entry.drill.coding, read_text(path, LIMIT_SOURCE_CHARACTERS)
    assert coding
    exercise = coding.exercise()
    with progress_line() as on_progress:
        report = check_exercise(exercise, text, card, path, on_progress=on_progress)
    document = view.report_json(entry, report)
    if not as_json:
        show([*view.terms(coding, card), GAP, *view.checker_report(report, exercise)])
    if timed and report.correct:
        with progress_line() as on_progress:
            placement = place_exercise(exercise, text, device, path, on_progress=on_progress)
        document["placement"] = placement.record()
        show([] if as_json else [GAP, *view.on_the_roofline(exercise, placement)])
    if as_json:
        say_json(document)
    if not report.correct:
        raise click.exceptions.Exit(1)

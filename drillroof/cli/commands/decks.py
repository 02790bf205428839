"""`drillroof decks`: list, show and check."""

import random
from functools import partial

import click

from drillroof.bench.child import Child, JobProgress
from drillroof.bench.exercising import check_in
from drillroof.cli.options import gpu_option, json_option, seed_option, vendor_option
from drillroof.cli.output import complain, progress_line, say, say_json, show, warn
from drillroof.decks.attempt import Attempt, Outcome
from drillroof.decks.deck import LIMIT_FAULTS, Entry, first_faults
from drillroof.decks.glossary import Vendor
from drillroof.decks.load.check import DRAWS, check_deck, exercise_faults
from drillroof.decks.load.library import load_library, user_decks_dir
from drillroof.decks.load.order import order_faults
from drillroof.decks.question import draw
from drillroof.errors import DrillroofError, UsageError
from drillroof.locations import bundled
from drillroof.roofs.lookup import find_roof, pinned_roof
from drillroof.text import counted
from drillroof.views.document import Table
from drillroof.views.question import solution
from drillroof.waves.build.compiler import available


@click.group("decks", epilog="Example: drillroof decks show gemm --seed 1")
def command() -> None:
    """List, show or check decks."""


@command.command("list", epilog="Example: drillroof decks list --json")
@json_option
def list_decks(as_json: bool) -> None:
    """List the shipped decks and your own."""
    library = load_library()
    decks = library.decks.values()
    for fault in library.faults:
        warn(fault)
    if as_json:
        rows = [{"id": deck.id, "title": deck.title, "drills": len(deck.entries)} for deck in decks]
        say_json({"decks": rows})
        return
    listed = [(deck.id, deck.title, str(len(deck.entries))) for deck in decks]
    show([Table([("Deck", "Title", "Drills"), *listed])])
    say(f"\nYour own decks go in {user_decks_dir()}")


@command.command("show", epilog='Example: drillroof decks show gemm --seed 1 --answer "137 GFLOP"')
@click.argument("spec", metavar="DECK[/DRILL]")
@seed_option
@gpu_option
@click.option("--answer", "answers", metavar="TEXT", multiple=True, help="One a step, in order.")
@click.option("--estimate", is_flag=True, help="Mark the answers as estimates.")
@vendor_option
@json_option
def show_drills(
    spec: str,
    seed: int | None,
    gpu: str | None,
    answers: tuple[str, ...],
    estimate: bool,
    vendor: Vendor | None,
    as_json: bool,
) -> None:
    """Print questions with worked solutions. Records and runs nothing."""
    deck, entries = load_library().find(spec)
    if deck.faults and not entries:
        raise DrillroofError("\n".join(deck.faults))
    for fault in deck.faults:
        warn(fault)
    steps = sum(len(entry.drill.step) for entry in entries)
    if len(answers) > steps:
        raise UsageError(f"{spec} has {counted(steps, 'step')}. Give at most one --answer a step.")
    roof = find_roof(gpu) if gpu else pinned_roof()
    seed = random.randrange(1_000_000) if seed is None else seed
    pending = iter(answers)
    questions = (draw(entry, seed, roof, estimate=estimate, vendor=vendor) for entry in entries)
    attempts = [Attempt(question).work_through(pending) for question in questions]
    if as_json:
        say_json({"drills": [_worked_document(attempt) for attempt in attempts]})
        return
    for attempt in attempts:
        show(solution(attempt))


@command.command(epilog="Example: drillroof decks check my-deck.toml")
@click.argument("specs", metavar="[DECK]...", nargs=-1)
@click.option(
    "--draws",
    type=click.IntRange(1, 100_000),
    default=DRAWS,
    show_default=True,
    help="Questions to draw from each drill.",
)
def check(specs: tuple[str, ...], draws: int) -> None:
    """Report every fault in these decks, or in all of them."""
    library = load_library()
    faults = [] if specs else list(library.unloaded)
    decks = [] if specs else [(deck, deck.entries) for deck in library.decks.values()]
    for spec in specs:
        try:
            decks.append(library.find(spec))
        except UsageError:
            raise
        except DrillroofError as error:
            faults.append(str(error))
    cures = {slip for deck in library.decks.values() for slip in deck.slips}
    for deck, chosen in decks:
        # The order is quick to prove, and the draws are slow.
        found = first_faults(order_faults(deck, library.entries))
        if len(found) < LIMIT_FAULTS:
            found = first_faults([*check_deck(deck, cures, draws), *found])
        exercises, not_run = [entry for entry in chosen if entry.drill.coding], ""
        if exercises and not available():
            not_run = '. Its kernels were not run: that needs pip install ".[all]"'
        elif exercises and not specs and deck.file.path.is_relative_to(bundled("drills")):
            not_run = f". `decks check {deck.id}` also runs its kernels, which takes minutes"
        else:
            found += _proof_faults(exercises)
        result = (counted(len(found), "fault") if found else "ok") + not_run
        if len(found) >= LIMIT_FAULTS:
            result += ". The check stopped there, so mend these and run it again"
        say(f"{deck.id or deck.file.path}: {counted(len(deck.entries), 'drill')}, {result}")
        faults += found
    for fault in faults:
        complain(fault)
    if faults:
        raise DrillroofError(f"{counted(len(faults), 'fault')} found.")


def _proof_faults(exercises: list[Entry]) -> list[str]:
    faults: list[str] = []
    with Child() as child, progress_line() as on_progress:
        for done, entry in enumerate(exercises):
            on_progress(JobProgress(f"Running {entry.id}", done / len(exercises)))
            faults += exercise_faults(entry, partial(check_in, child))
    return faults


def _worked_document(attempt: Attempt) -> dict[str, object]:
    """The JSON form of a finished attempt."""
    question = attempt.question
    return {
        "id": question.entry.id,
        "title": question.title,
        "seed": question.seed,
        "gpu": question.roof.name if question.roof else None,
        "prompt": question.prompt,
        "code": question.code or None,
        "steps": [_step_document(outcome) for outcome in attempt.outcomes],
        "not_asked": [step.id for step in attempt.off_path()],
    }


def _step_document(outcome: Outcome) -> dict[str, object]:
    posed = outcome.posed
    return {
        "id": posed.step.id,
        "kind": posed.step.kind,
        "text": posed.text or None,
        "code": posed.step.code.strip("\n") or None,
        "ask": posed.ask,
        "unit": posed.unit or None,
        "options": posed.options or None,
        "hint": posed.hint,
        "key": posed.key,
        "why": posed.why or posed.model,
        "mark": outcome.mark,
    }

"""Prove over many draws that a deck agrees with itself."""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from drillroof.decks.attempt import Ask, Attempt, Posed, Run, Show
from drillroof.decks.deck import Deck, Entry, first_faults
from drillroof.decks.drill import Drill, names_read
from drillroof.decks.fields import Place, written_in
from drillroof.decks.hardware import reads_gpu, suits
from drillroof.decks.load.library import shared_slips
from drillroof.decks.load.proofread import Proofreader
from drillroof.decks.load.validate import static_faults
from drillroof.decks.marking import Mark, mark_answer
from drillroof.decks.question import DrillError, Question, blaming, draw
from drillroof.decks.scope import Scope
from drillroof.decks.steps.base import Checker, Mistake, Step
from drillroof.errors import DrillroofError, suggest
from drillroof.expr.syntax import ExprError
from drillroof.operators.work import Work
from drillroof.roofs import placement
from drillroof.roofs.datasheets import datasheets
from drillroof.roofs.placement import PlacementRecord
from drillroof.roofs.roof import Roof
from drillroof.waves.exercise import Exercise, ExerciseReport
from drillroof.waves.results import Counts, Inspection, Traffic

DRAWS = 100
# Ways through each draw of a drill whose steps read the user's replies.
_WALKS = 4

# Made-up figures, for the kind of roof that most users will measure.
LAPTOP_CPU = Roof(
    name="a laptop",
    source="measured",
    kind="cpu",
    compute_flops_per_s={"fp32": 310e9, "fp64": 155e9},
    memory_bytes_per_s={"dram": 34e9, "l2": 420e9},
    launch_s=21e-6,
    memory_bytes=16e9,
    cache_bytes=12e6,
)


def check_deck(deck: Deck, cures: set[str], draws: int = DRAWS) -> list[str]:
    """A deck's faults, up to the limit. `cures` are the slips that other decks define."""
    return first_faults(_faults(deck, {*cures, *shared_slips(), *deck.slips}, draws))


def _faults(deck: Deck, cured: set[str], draws: int) -> Iterator[str]:
    yield from deck.faults
    for entry in (*deck.entries, *deck.flawed):
        yield from _slips_without_cure(entry, cured)
        yield from static_faults(entry) or _drawn_faults(entry, draws)


def exercise_faults(entry: Entry, check: Checker) -> Iterator[str]:
    """What running the kernels of a coding exercise shows to be wrong with it."""
    for index, step in enumerate(() if static_faults(entry) else entry.drill.steps):
        try:
            for key, message in step.proof_faults(check):
                yield entry.fault(("step", index, key), message)
        except DrillroofError as error:
            yield entry.fault(("step", index, "solution"), str(error))


@dataclass(frozen=True, slots=True)
class _MadeUpRunner:
    """Stands in for a device, so that a check runs no kernel."""

    drawn: Roof | None
    generator: random.Random

    def roof(self) -> Roof:
        assert self.drawn
        return self.drawn

    def place(self, kernel: str) -> PlacementRecord:
        """A kernel from far under its roof to just over it, on either side of the ridge."""
        generator, roof = self.generator, self.roof()
        bytes_moved = 2.0 ** generator.randint(20, 30)
        work = Work(flops=bytes_moved * 2.0 ** generator.randint(-3, 9), bytes=bytes_moved)
        share = generator.choice((0.02, 0.2, 0.45, 0.6, 0.8, 0.95, 1.02))
        time_s = placement.place(work, roof).least_time_s / (share * generator.uniform(0.98, 1.02))
        return placement.place(work, roof, time_s=time_s).record(spread=0.02)

    def check(self, exercise: Exercise, text: str) -> ExerciseReport:
        launch, rereads = exercise.counted, self.generator.choice((1, 1, 2, 8))
        asked = rereads * launch.least_bytes
        traffic = Traffic(bytes_asked=asked, bytes_used=asked // self.generator.choice((1, 2)))
        counts = Counts(round(launch.flops), traffic={("global", "load"): traffic})
        return ExerciseReport("", (), (), Inspection(exercise.kernel, "", 0, {1: counts}))


def _slips_without_cure(entry: Entry, cured: set[str]) -> Iterator[str]:
    for index, step in enumerate(entry.drill.steps):
        for place, slip in step.slips.items():
            if slip not in cured:
                near = suggest(slip, cured)
                fix = "Give it one in [slips]." + (f" {near}" if near.endswith("?") else "")
                yield entry.fault(("step", index, *place), f'The slip "{slip}" has no cure. {fix}')


def _drawn_faults(entry: Entry, draws: int) -> list[str]:
    drill = entry.drill
    roofs = [
        roof for roof in (LAPTOP_CPU, *datasheets()) if reads_gpu(drill) and suits(roof, drill)
    ]
    faults: dict[object, str] = {}
    rehearsal = _Rehearsal(drill)
    for seed, roof in zip(range(draws), cycle(roofs or [None]), strict=False):
        try:
            question = draw(entry, seed, roof)
            for place, message in rehearsal.play(question):
                where = f"seed {seed}" + (f" on {question.roof.name}" if question.roof else "")
                faults.setdefault(place, entry.fault(place, f"{message} ({where})"))
        except DrillError as error:
            return [*faults.values(), f"{error} (seed {seed})"]
    for index, step in enumerate(drill.steps):
        if step not in rehearsal.reached:
            cause = 'This step was never reached. Loosen its "when", or remove it.'
            faults[step] = entry.fault(("step", index, "when"), cause)
            continue
        for position, mistake in enumerate(step.mistakes):
            if mistake not in rehearsal.applied and not any(s.readings for s in drill.steps):
                cause = 'This mistake never applied. Loosen its "when", or remove it.'
                faults[mistake] = entry.fault(("step", index, "mistake", position), cause)
    return list(faults.values())


class _Rehearsal:
    """Plays one drill's draws. A step is tried once for each set of the values that it reads."""

    def __init__(self, drill: Drill) -> None:
        self.reached: set[Step[Any]] = set()
        self.applied: set[Mistake] = set()
        self._proofreader = Proofreader(drill)
        self._tried: set[object] = set()
        self._reads = [sorted(drill.reach(names_read(written_in(step)))) for step in drill.steps]
        late = [drill.steps[at] for name, at in drill.late_names.items() if name in drill.all_reads]
        # The steps at which the way forks: later ones read what the user replied.
        self._forks = {step for step in late if step.form}
        self._taken: Counter[tuple[str, str]] = Counter()

    def play(self, question: Question) -> Iterator[tuple[Place, str]]:
        """The faults that this draw shows."""
        varies = bool(self._forks) or question.drill.runs_kernels
        if self._is_new(("draw", *question.scope.fixed.values(), varies and question.seed)):
            yield from self._proofreader.faults(question)
            generator = random.Random(question.seed)
            for _ in range(_WALKS if self._forks else 1):
                yield from self._walk(Attempt(question), generator)

    def _walk(self, attempt: Attempt, generator: random.Random) -> Iterator[tuple[Place, str]]:
        question, measured = attempt.question, False
        while posed := attempt.current:
            step, scope = posed.step, attempt.scope
            index = question.drill.steps.index(step)
            self.reached.add(step)
            match attempt.request:
                case Show():
                    attempt.proceed()
                case Run(job):
                    attempt.ran(job(_MadeUpRunner(question.roof, generator)))
                    measured = True
                case Ask():
                    if self._is_new((index, *map(scope.fixed.get, self._reads[index]))):
                        with blaming(question.entry, ("step", index)):
                            step.answer_chart(question.chart, None, scope)
                            for place, message in self._step_faults(posed, scope, measured):
                                yield ("step", index, *place), message
                    self._reply(attempt, step, generator)

    def _reply(self, attempt: Attempt, step: Step[Any], generator: random.Random) -> None:
        """At a fork, take the way that has been taken least: any key, any mistake, or a skip."""
        if step not in self._forks:
            attempt.pass_over()
            return
        scope = attempt.scope
        with blaming(attempt.question.entry, ("step", attempt.question.drill.steps.index(step))):
            answers = [*step.keys(scope), *(answer for _, answer in step.foreseen(scope))]
        # Options are shuffled, so a way is known by its words and not by its letter.
        ways = {step.describe(each, scope): step.write(each, scope) for each in answers}
        ways = (ways or {"": ""}) | {"skip": "skip"}
        way = min(ways, key=lambda each: (self._taken[step.id, each], generator.random()))
        self._taken[step.id, way] += 1
        if way == "skip":
            attempt.skip()
        elif (mark := attempt.answer(ways[way])) and mark.verdict == "unread":
            attempt.pass_over()

    def _step_faults(
        self, posed: Posed, scope: Scope, measured: bool
    ) -> Iterator[tuple[Place, str]]:
        step = posed.step
        if len(set(posed.options)) < len(posed.options):
            yield ("option",), "Two of its options or items read the same. Make them differ."
        if not step.keys(scope):
            return
        key = posed.key or ""
        if (mark := _mark(step, key, scope)).verdict != "right":
            yield ("answer",), f'Its key, "{key}", is marked {mark.verdict}. {mark.says}'
        for name, message in step.drawn_faults(scope, measured=measured):
            yield (name,), message
        for mistake, answer in step.foreseen(scope):
            scope.text(mistake.says)
            # A wrong option is foreseen too, but it is no table, and is never taken for another.
            if mistake in step.mistakes:
                self.applied.add(mistake)
                typed = step.write(answer, scope)
                if fault := _mistake_fault(mistake, typed, _mark(step, typed, scope), key):
                    yield ("mistake", step.mistakes.index(mistake)), fault

    def _is_new(self, inputs: tuple[object, ...]) -> bool:
        is_new = inputs not in self._tried
        self._tried.add(inputs)
        return is_new


def _mark(step: Step[Any], typed: str, scope: Scope) -> Mark:
    try:
        return mark_answer(step, typed, scope)[0]
    except ExprError as error:
        return Mark("unread", says=str(error))


def _mistake_fault(mistake: Mistake, typed: str, mark: Mark, key: str) -> str | None:
    fix = 'Keep such draws out with "require", or this mistake out of them with "when".'
    if mark.verdict == "right" and not mistake.accept:
        return f'The mistake "{typed}" passes as right, where the key is "{key}". {fix}'
    if mark.verdict != "right" and (mistake.accept or mark.slip != mistake.slip):
        return f'The mistake "{typed}" is taken for another ({mark.slip or mark.says}). {fix}'
    return None

"""Write or mend a kernel, which is marked by running it lane by lane."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, TypeAlias

import msgspec

from drillroof.decks.fields import DeckTable, Source, formula
from drillroof.decks.glossary import in_words_of, vendors_in
from drillroof.decks.scope import Scope
from drillroof.decks.steps.base import (
    Checker,
    CodingTask,
    Form,
    JobResult,
    KernelRunner,
    Skill,
    Step,
)
from drillroof.errors import suggest
from drillroof.expr.syntax import ExprError

# Home loads every deck, and starts without the engine.
if TYPE_CHECKING:
    from drillroof.waves.exercise import Exercise, ExerciseLaunch, ExerciseReport

LIMIT_SOURCE_CHARACTERS = 100_000
LIMIT_ELEMENTS = 2**18
TASKS = {"fill": "fill in", "bug": "find the bug", "fast": "make it fast", "blank": "blank page"}

_USUAL_VALUES = (-0.5, 1.5)  # mostly positive, so that a sum does not cancel
# What would have the compiler read a file, which a deck may not do.
_READS_A_FILE = re.compile(r"include|embed|import|dependency")
_KERNEL_NAME = re.compile(r"__global__\s+void\s+(\w+)\s*\(")
# A correct kernel that misses goals scores at least this, unless they were its whole task.
_CORRECT_SCORE = 0.5

_Axes: TypeAlias = Annotated[tuple[Source, ...], msgspec.Meta(min_length=1, max_length=3)]
_Numbers: TypeAlias = dict[str, float]


class GoalTable(DeckTable, frozen=True, kw_only=True):
    """A goal that differs from the usual one in its limit, its arrays or its name."""

    measure: str
    limit: float | None = None
    of: tuple[str, ...] = ()
    name: str = ""


class WrongAnswer(DeckTable, frozen=True, kw_only=True):
    """The model solution with one change, and words that the report on it must have."""

    change: Annotated[str, msgspec.Meta(min_length=1)]
    to: str
    fails: str


class Submission(NamedTuple):
    """A source, and how it fared."""

    text: str
    score: float
    summary: str
    says: str = ""


def in_cards_words(report: "ExerciseReport") -> "ExerciseReport":
    """A report whose sentences have the words of its card's vendor, such as warp for wave."""
    if not (vendors := vendors_in(report.card)):
        return report
    worded = partial(in_words_of, vendors[0])
    # The checker's own open with the sizes. The compiler's may quote a variable named `warp`.
    problems = ((at, worded(x) if x.startswith("With ") else x) for at, x in report.problems)
    goals = (goal._replace(says=worded(goal.says)) for goal in report.goals)
    return replace(report, problems=tuple(problems), goals=tuple(goals))


class KernelStep(Step[Submission], tag="kernel", frozen=True, kw_only=True):
    """A step answered with a source file. Later steps read `ID.correct`, `ID.bytes` and so on."""

    readings = (
        *("correct", "fast", "score", "summary", "says", "sizes"),
        *("flops", "plain_flops", "bytes", "wave_bytes", "least_bytes"),
    )

    task: Literal["fill", "bug", "fast", "blank"]
    minutes: Annotated[float, msgspec.Meta(ge=1, le=120)]
    more_hints: Annotated[tuple[str, ...], "text"] = ()
    # A whole source, or pieces of the solution, each with what stands in its place.
    starter: str | tuple[tuple[str, str], ...]
    solution: str
    grid: _Axes
    block: _Axes
    inputs: dict[str, _Axes]
    outputs: Annotated[dict[str, _Axes], msgspec.Meta(min_length=1)]
    values: dict[str, tuple[Source, Source]] = {}  # noqa: RUF012
    flops: Source = 0
    checked: Annotated[tuple[_Numbers, ...], msgspec.Meta(min_length=1, max_length=20)]
    counted: _Numbers
    timed: _Numbers = {}  # noqa: RUF012
    any_wave: bool = False
    goals: tuple[str | GoalTable, ...] = ()
    wrong: Annotated[tuple[WrongAnswer, ...], msgspec.Meta(max_length=20)] = ()

    @property
    def par_s(self) -> float:  # type: ignore[override]
        return self.minutes * 60

    @property
    def form(self) -> Form:
        return Form("a HIP or CUDA source file", "source")

    @property
    def coding(self) -> CodingTask:
        title, starter = TASKS[self.task], self._starter_text
        return CodingTask(self.task, title, self.minutes, starter, self.solution, self._exercise)

    @property
    def skill(self) -> Skill:
        return "write"

    @property
    def hints(self) -> tuple[str, ...]:
        return (*super().hints, *self.more_hints)

    @property
    def _starter_text(self) -> str:
        """The source that the user begins with."""
        return self.starter if isinstance(self.starter, str) else self._changed(self.starter)

    def _exercise(self) -> "Exercise":
        """It in plain numbers, for the checker. Raises ExprError if a formula fails."""
        from drillroof.waves.exercise import MEASURES, Exercise, Goal

        goals = (
            Goal(g.name or g.measure, g.measure, g.limit or MEASURES[g.measure].limit, g.of)
            for g in self._goal_tables
        )
        return Exercise(
            kernel=_KERNEL_NAME.findall(self.solution)[-1],
            solution=self.solution,
            checked=tuple(map(self._launch, self.checked)),
            counted=self._launch(self.counted),
            timed=self._launch(self.timed or self.counted),
            goals=tuple(goals),
            any_wave=self.any_wave,
        )

    def run(self, runner: KernelRunner, scope: Scope, typed: str) -> JobResult:
        exercise = self._exercise()
        report, launch = in_cards_words(runner.check(exercise, typed)), exercise.counted
        met, goals = sum(goal.met for goal in report.goals), len(report.goals)
        part = _CORRECT_SCORE * ((self.task != "fast") + met / max(goals, 1))
        summary = f"correct, {met} of {goals} goals met" if goals else "correct"
        total = report.found.total if report.found else None
        readings = {
            "correct": float(report.correct),
            "fast": float(report.fast),
            "score": 1.0 if report.fast else part * report.correct,
            "summary": summary if report.correct else "not correct",
            "says": " ".join(message for _, message in report.complaints[:3]),
            "sizes": launch.words,
            "flops": float(total.flops if total else 0),
            "plain_flops": launch.flops,
            "bytes": float(total.of("global").bytes_asked if total else 0),
            "wave_bytes": float(total.of("global").bytes_used if total else 0),
            "least_bytes": float(launch.least_bytes),
        }
        return JobResult(readings, summary)  # type: ignore[arg-type]

    def keys(self, scope: Scope) -> tuple[Submission, ...]:
        return (Submission(self.solution, 1, "correct, with every goal met"),)

    def read(self, text: str, scope: Scope) -> tuple[Submission, ...]:
        if len(text) > LIMIT_SOURCE_CHARACTERS:
            raise ExprError(f"A source may have {LIMIT_SOURCE_CHARACTERS:,} characters.")
        if f"{self.id}.score" not in scope.fixed:
            # Until its job has run, only the model solution is known to pass.
            return (Submission(text, float(text == self.solution), "not checked"),)
        summary, says = (str(scope.lookup(f"{self.id}.{name}")) for name in ("summary", "says"))
        return (Submission(text, float(scope.lookup(f"{self.id}.score")), summary, says),)

    def write(self, answer: Submission, scope: Scope) -> str:
        return answer.text

    def describe(self, answer: Submission, scope: Scope) -> str:
        return answer.summary

    def matches(self, answer: Submission, expected: Submission, scope: Scope) -> bool:
        return answer.score == 1

    def score(self, answer: Submission, is_sound: bool) -> float:
        return answer.score

    def remark(self, answer: Submission, scope: Scope) -> str:
        return answer.says

    def _planted(self) -> list[str]:
        """The source of each wrong answer."""
        return [self._changed([(each.change, each.to)]) for each in self.wrong]

    def faults(self) -> Iterable[tuple[str, str]]:
        from drillroof.waves.exercise import MEASURES

        sources = [("starter", self._starter_text), ("solution", self.solution)]
        for key, text in (*sources, *(("wrong", each) for each in self._planted())):
            if found := _READS_A_FILE.search(re.sub(r"\\\s*\n", "", text)):
                yield key, f'It has the word "{found[0]}", and a deck may read no file. Reword it.'
        for key, piece in (
            *(("wrong", each.change) for each in self.wrong),
            *(("starter", each[0]) for each in self.starter if not isinstance(each, str)),
        ):
            if piece not in self.solution:
                yield key, f'The solution has no "{piece}". Copy a piece of it.'
        arrays = [*self.inputs, *self.outputs]
        for key, name in (
            *(("goals", name) for goal in self._goal_tables for name in goal.of),
            *(("values", name) for name in self.values),
        ):
            if name not in arrays:
                yield key, f'"{name}" is not one of its arrays. {suggest(name, arrays)}'
        if unknown := [g.measure for g in self._goal_tables if g.measure not in MEASURES]:
            yield "goals", f'"{unknown[0]}" is not a goal. {suggest(unknown[0], MEASURES)}'
        elif not _KERNEL_NAME.search(self.solution):
            yield "solution", "It has no kernel. Declare one as `__global__ void NAME(...)`."
        else:
            yield from self._size_faults()

    def proof_faults(self, check: Checker) -> Iterable[tuple[str, str]]:
        """On each vendor's flagship, the solution must pass. Its starter and wrong answers fail."""
        from drillroof.waves.cards import FLAGSHIPS, flagship

        exercise = self._exercise()
        for card in map(flagship, FLAGSHIPS):
            for _, message in check(exercise, self.solution, card).complaints:
                yield "solution", f"The solution does not pass on {card.name}. {message}"
            starter = check(exercise, self._starter_text, card)
            if starter.fast:
                yield (
                    "starter",
                    f"The starter already passes on {card.name}. Leave work to do.",
                )
            elif starter.correct != (self.task == "fast"):
                state = "correct" if starter.correct else f"not correct ({starter.problems[0][1]})"
                cause = f"The starter is {state} on {card.name}"
                yield "task", f'{cause}. It must be correct if, and only if, the task is "fast".'
        for wrong, text in zip(self.wrong, self._planted(), strict=True):
            said = " ".join(message for _, message in check(exercise, text, flagship()).complaints)
            if not said or wrong.fails not in said:
                cause = f"fails in another way: {said}" if said else "passes. Add a size or a goal."
                yield "wrong", f'The wrong answer "{wrong.to or wrong.change}" {cause}'

    def _changed(self, changes: Iterable[tuple[str, str]]) -> str:
        text = self.solution
        for piece, new in changes:
            text = text.replace(piece, new, 1)
        return text

    def _size_faults(self) -> Iterable[tuple[str, str]]:
        try:
            exercise = self._exercise()
        except (ExprError, OverflowError, ValueError) as error:
            yield "counted", f"A size cannot be worked out. {error}"
            return
        for launch in (*exercise.checked, exercise.counted):
            if launch.least_bytes > 4 * LIMIT_ELEMENTS:
                yield "checked", f"{launch.words} has over {LIMIT_ELEMENTS:,} elements. Use fewer."

    @property
    def _goal_tables(self) -> list[GoalTable]:
        return [GoalTable(measure=goal) if isinstance(goal, str) else goal for goal in self.goals]

    def _launch(self, own: Mapping[str, float]) -> "ExerciseLaunch":
        """The launch at these numbers, with those of `counted` for any that they leave out."""
        from drillroof.waves.exercise import ExerciseArray, ExerciseLaunch

        numbers = {**self.counted, **own}

        def value(source: Source) -> float:
            return formula(source).evaluate(numbers)

        def counts(axes: Iterable[Source]) -> tuple[int, ...]:
            return tuple(max(math.ceil(value(each)), 1) for each in axes)

        arrays = []
        for name, shape in (self.inputs | self.outputs).items():
            low, high = map(value, self.values.get(name, _USUAL_VALUES))
            roles = name in self.inputs, name in self.outputs
            unwritten = name not in self.inputs and name not in self.values
            arrays += [ExerciseArray(name, counts(shape), low, high, *roles, unwritten)]
        return ExerciseLaunch(
            ", ".join(f"{name} = {number:.10g}" for name, number in own.items()),
            tuple(numbers.items()),
            tuple(arrays),
            counts(self.grid),
            counts(self.block),
            value(self.flops),
        )

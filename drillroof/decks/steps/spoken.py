"""Answer aloud, then mark yourself."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

import msgspec

from drillroof.decks.fields import TextField
from drillroof.decks.scope import Scope
from drillroof.decks.steps.base import Cue, Form, Skill, Step
from drillroof.expr.options import without_separators
from drillroof.expr.syntax import ExprError
from drillroof.expr.wording import numbers_in_digits

# Positions in the rubric.
Ticks: TypeAlias = frozenset[int]


class SpokenStep(Step[Ticks], tag="spoken", frozen=True, kw_only=True):
    """A step answered aloud or typed. The user then reads a model answer and ticks their points."""

    par_s = 30.0
    guessable = True

    rubric: Annotated[tuple[str, ...], msgspec.Meta(min_length=1, max_length=9), "text"]
    model: TextField
    seconds: Annotated[int, msgspec.Meta(gt=0, le=3600)] = 90

    @property
    def cue(self) -> Cue:
        how = f"answer aloud in {self.seconds} seconds, or type your answer; an empty line ends it"
        return Cue(how, "I have finished", self.seconds)

    @property
    def form(self) -> Form:
        how = "the points you made: 1 3, all or none"
        return Form(how, "several", tuple("123456789"[: len(self.rubric)]))

    @property
    def skill(self) -> Skill:
        return "explain"

    def model_answer(self, scope: Scope) -> str:
        return scope.text(self.model)

    def score(self, answer: Ticks, is_sound: bool) -> float:
        return len(answer) / len(self.rubric)

    def read(self, text: str, scope: Scope) -> tuple[Ticks, ...]:
        if (ticks := read_ticks(text, self.form.tokens)) is None:
            last = len(self.rubric)
            raise ExprError(f"Give the points you made, from 1 to {last}, or all, or none.")
        return (ticks,)

    def write(self, answer: Ticks, scope: Scope) -> str:
        return " ".join(str(at + 1) for at in sorted(answer)) or "none"

    def describe(self, answer: Ticks, scope: Scope) -> str:
        return f"{len(answer)} of {len(self.rubric)} points, self-marked"

    def choices(self, scope: Scope) -> tuple[str, ...]:
        return tuple(map(scope.text, self.rubric))

    def picked(self, text: str, scope: Scope) -> list[int]:
        return sorted(read_ticks(text, self.form.tokens) or ())

    def remark(self, answer: Ticks, scope: Scope) -> str:
        missed = [point for at, point in enumerate(self.choices(scope)) if at not in answer]
        return f"Left out: {'; '.join(missed)}." if missed else ""


def read_ticks(text: str, tokens: Sequence[str]) -> Ticks | None:
    """The points that `1 3`, `all` or `none` ticks. None for any other text."""
    digits, typed = "".join(tokens), without_separators(numbers_in_digits(text))
    typed = {"all": digits, "none": "", "0": ""}.get(typed, typed or "?")
    return Ticks(map(digits.index, typed)) if set(typed) <= set(digits) else None

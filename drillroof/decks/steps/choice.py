"""Pick one option, or all that apply."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, TypeAlias

import msgspec

from drillroof.decks.fields import DeckTable, Id, Place, TextField
from drillroof.decks.scope import Known, Scope
from drillroof.decks.steps.base import MARK_NAMES, Form, Mistake, Step
from drillroof.expr.formula import IDENTIFIER
from drillroof.expr.options import LETTERS, read_options, write_letters
from drillroof.expr.syntax import ExprError

# Positions in the shuffled list.
Picked: TypeAlias = frozenset[int]


class Option(DeckTable, frozen=True, kw_only=True):
    """One thing to pick. `says` is shown to whoever wrongly picks it or leaves it out."""

    text: TextField
    # Later steps read whether it was picked as `STEP.ID`.
    id: str = ""
    right: Annotated[bool | str, "formula"] = False
    slip: Id | None = None
    says: TextField = ""
    # What comes of picking it when it is wrong. The user reads that, and picks again.
    shows: TextField = ""


class ChoiceStep(Step[Picked], tag="choice", frozen=True, kw_only=True):
    """A step with options, shuffled for each draw. Which are right can depend on the draw."""

    par_s = 20.0
    guessable = True

    option: Annotated[tuple[Option, ...], msgspec.Meta(min_length=2, max_length=len(LETTERS))]
    several: bool = False

    @property
    def form(self) -> Form:
        letters = tuple(LETTERS[: len(self.option)])
        if self.several:
            return Form("all that apply, such as: a c", "several", letters)
        return Form("one letter", "one", letters)

    @property
    def slips(self) -> Mapping[Place, str]:
        return {("option", at, "slip"): o.slip for at, o in enumerate(self.option) if o.slip}

    @property
    def reply_names(self) -> tuple[str, ...]:
        return tuple(option.id for option in self.option if option.id)

    def reply(self, answer: Picked, scope: Scope) -> Mapping[str, Known]:
        return {o.id: float(at in answer) for at, o in enumerate(self._shown(scope)) if o.id}

    def keys(self, scope: Scope) -> tuple[Picked, ...]:
        right = [at for at, option in enumerate(self._shown(scope)) if scope.value(option.right)]
        if not right:
            raise ExprError('No option is right. Make the "right" of one true for every draw.')
        return (Picked(right),) if self.several else tuple(Picked([at]) for at in right)

    def read(self, text: str, scope: Scope) -> tuple[Picked, ...]:
        picked = read_options(text, self.choices(scope))
        if len(picked) > 1 and not self.several:
            raise ExprError("Pick one.")
        return (Picked(picked),)

    def write(self, answer: Picked, scope: Scope) -> str:
        return write_letters(sorted(answer))

    def describe(self, answer: Picked, scope: Scope) -> str:
        choices = self.choices(scope)
        return "; ".join(f'"{choices[at]}"' for at in sorted(answer))

    def dead_end(self, answer: Picked, scope: Scope) -> str:
        option = self._shown(scope)[min(answer)]
        if not option.shows or scope.value(option.right):
            return ""
        return f"You chose {self.describe(answer, scope)}. {scope.text(option.shows)}"

    def choices(self, scope: Scope) -> tuple[str, ...]:
        return tuple(scope.text(option.text) for option in self._shown(scope))

    def foreseen(self, scope: Scope) -> Iterator[tuple[Mistake, Picked]]:
        keys = self.keys(scope)
        for at, option in enumerate(self._shown(scope)):
            answer = keys[0] ^ {at} if self.several else Picked([at])
            if answer and answer not in keys:
                yield Mistake(slip=option.slip, says=option.says), answer

    def shows(self, answer: Picked, mistaken: Picked, scope: Scope) -> bool:
        if not self.several:
            return answer == mistaken
        key = self.keys(scope)[0]
        return mistaken ^ key <= answer ^ key

    def faults(self) -> Iterable[tuple[str, str]]:
        if self.several and any(option.shows for option in self.option):
            yield "several", 'Only a choice of one gives another go. Remove this, or "shows".'
        for at, name in enumerate(self.reply_names):
            if not re.fullmatch(IDENTIFIER, name):
                yield "option", f'No formula could name "{name}". Use letters, digits and "_".'
            elif name in (*MARK_NAMES, *self.reply_names[:at]):
                yield "option", f'The id "{name}" is taken. Choose another.'

    def drawn_faults(self, scope: Scope, *, measured: bool) -> Iterable[tuple[str, str]]:
        # Several may honestly be right after a measurement, or where each leads its own way.
        right = [option for option in self.option if scope.value(option.right)]
        if len(right) > 1 and not (self.several or measured or all(o.id for o in right)):
            yield "several", 'Several options are right. Set "several = true", or leave one right.'

    def _shown(self, scope: Scope) -> list[Option]:
        return [self.option[index] for index in scope.shuffled(len(self.option), self.id)]

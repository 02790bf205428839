"""Sort a few items."""

from typing import Annotated, TypeAlias

import msgspec

from drillroof.decks.scope import Scope
from drillroof.decks.steps.base import Form, Step
from drillroof.expr.options import LETTERS, read_options, write_letters
from drillroof.expr.syntax import ExprError

# Positions in the shuffled list, first to last.
Ordering: TypeAlias = tuple[int, ...]


class OrderStep(Step[Ordering], tag="order", frozen=True, kw_only=True):
    """A step with items to sort. The deck lists them in order, and they are shown in another."""

    par_s = 30.0
    guessable = True

    items: Annotated[tuple[str, ...], msgspec.Meta(min_length=2, max_length=len(LETTERS)), "text"]

    @property
    def form(self) -> Form:
        letters = tuple(LETTERS[: len(self.items)])
        return Form("every letter in order, such as: b a c", "order", letters)

    def keys(self, scope: Scope) -> tuple[Ordering, ...]:
        return (tuple(map(self._shown(scope).index, range(len(self.items)))),)

    def read(self, text: str, scope: Scope) -> tuple[Ordering, ...]:
        positions = read_options(text, self.choices(scope))
        if len(positions) < len(self.items):
            raise ExprError(f"Give all {len(self.items)}, in order.")
        return (tuple(positions),)

    def write(self, answer: Ordering, scope: Scope) -> str:
        return write_letters(answer)

    def describe(self, answer: Ordering, scope: Scope) -> str:
        choices = self.choices(scope)
        return " → ".join(choices[at] for at in answer)

    def choices(self, scope: Scope) -> tuple[str, ...]:
        return tuple(scope.text(self.items[index]) for index in self._shown(scope))

    def _shown(self, scope: Scope) -> list[int]:
        order = list(scope.shuffled(len(self.items), self.id))
        return [*order[1:], order[0]] if order == sorted(order) else order

"""What the names in one drawn question stand for."""

import random
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeAlias

from drillroof.decks.fields import CODE_SLOT, Slot, Source, fill, formula, parse_template
from drillroof.decks.glossary import Vendor, in_words_of
from drillroof.expr.algebra import write_algebra
from drillroof.expr.evaluate import Value, as_number
from drillroof.expr.syntax import ExprError
from drillroof.expr.tree import Node


@dataclass(frozen=True, slots=True)
class Algebra:
    """The value of a `formula` step: an expression in its symbols."""

    tree: Node


Known: TypeAlias = Value | Algebra


class NotRunError(Exception):
    """A value depends on a step's job that has not run. Its argument is the name that was read."""


@dataclass(frozen=True, slots=True)
class Scope:
    """The value of every name in one question.

    `fixed` holds what was drawn, measured or answered. The rest is worked out on demand.
    """

    definitions: Mapping[str, Callable[["Scope"], Known]]
    fixed: Mapping[str, Known]
    seed: str
    estimate: bool = False
    # Whose words its texts are put in. With None, they stand as written.
    vendor: Vendor | None = None
    # The prompt as it was printed. An answer may use the symbols that it states.
    prompt: str = ""
    _worked: dict[str, Known] = field(default_factory=dict, init=False)
    _values: dict[Source, Value] = field(default_factory=dict, init=False)
    _texts: dict[str, str] = field(default_factory=dict, init=False)

    def given(self, values: Mapping[str, Known]) -> "Scope":
        """This scope with some names fixed, and all that follows from them worked out anew."""
        fixed = {**self.fixed, **values}
        return Scope(self.definitions, fixed, self.seed, self.estimate, self.vendor, self.prompt)

    def known(self, name: str) -> Known:
        """What one name stands for."""
        if name in self.fixed:
            return self.fixed[name]
        if name not in self.definitions:
            raise NotRunError(name)
        if name not in self._worked:
            self._worked[name] = self.definitions[name](self)
        return self._worked[name]

    def lookup(self, name: str) -> Value:
        """A name's number or phrase. Algebra is the phrase that spells it."""
        try:
            value = self.known(name)
        except RecursionError:
            raise ExprError("Its names are defined too many deep. Merge some.") from None
        return write_algebra(value.tree) if isinstance(value, Algebra) else value

    def value(self, source: Source) -> Value:
        """A formula's number or phrase."""
        if source not in self._values:
            self._values[source] = formula(source).value(self.lookup)
        return self._values[source]

    def number(self, source: Source) -> float:
        """A formula's number."""
        return as_number(self.value(source))

    def text(self, template: str) -> str:
        """A text with its values filled in, and `…` for those that await a job."""
        if template not in self._texts:
            parts = (p if isinstance(p, str) else self._fill(p) for p in parse_template(template))
            self._texts[template] = self.worded("".join(parts))
        return self._texts[template]

    def code(self, source: str) -> str:
        """Code with each `«name»` of a given filled in as `{name}` is. A line left empty goes."""

        def filled(slot: re.Match[str]) -> str:
            return self._fill(Slot(formula(slot[1]), None)) if slot[1] in self.fixed else slot[0]

        lines = ((line, CODE_SLOT.sub(filled, line)) for line in source.strip("\n").split("\n"))
        return "\n".join(new for old, new in lines if new.strip() or not old.strip())

    def worded(self, text: str) -> str:
        """A text in the words of this question's vendor."""
        return in_words_of(self.vendor, text) if self.vendor else text

    def shuffled(self, count: int, salt: str) -> tuple[int, ...]:
        """The positions 0 to count - 1, in an order that is fixed for this question."""
        return _shuffled(count, f"{self.seed}:{salt}")

    def _fill(self, slot: Slot) -> str:
        try:
            return fill(slot, slot.formula.value(self.lookup))
        except NotRunError:
            return "…"


@lru_cache(maxsize=64)
def _shuffled(count: int, seed: str) -> tuple[int, ...]:
    return tuple(random.Random(seed).sample(range(count), count))

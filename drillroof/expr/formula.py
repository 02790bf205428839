"""Formulas in decks and manifests: names and plain numbers, with comparisons and phrases."""

import re
from collections.abc import Mapping, Sequence

from drillroof.expr.evaluate import Lookup, Value, as_number, evaluate, no_names
from drillroof.expr.syntax import (
    ARITY,
    PLAIN_NUMBER,
    ExprError,
    checked_length,
    number_token,
    parse,
    tokenize,
)
from drillroof.expr.tree import Token, names_in, nodes_in

IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_]*"
KEYWORDS = ("and", "or", "not")

_NAME = re.compile(rf"{IDENTIFIER}(?:\.{IDENTIFIER})?")
_PHRASE = re.compile(r'"[^"]*"|' + r"'[^']*'")


class Formula:
    """A parsed formula. Raises ExprError if the text is not one."""

    __slots__ = ("names", "text", "tree")

    def __init__(self, text: str) -> None:
        self.text = text
        self.tree = parse(tokenize(checked_length(text), _vocabulary), whiteboard=False)
        self.names = frozenset(names_in(self.tree))

    @property
    def phrases(self) -> list[str]:
        """The quoted phrases in it."""
        return [node for node in nodes_in(self.tree) if isinstance(node, str)]

    def evaluate(self, values: Mapping[str, float]) -> float:
        """Its number, given the value of each name. Truth is 1 or 0."""
        return as_number(
            self.value(lambda name: float(values[name]) if name in values else no_names(name))
        )

    def value(self, lookup: Lookup) -> Value:
        """Its number or phrase, asking for names as it needs them."""
        return evaluate(self.tree, lookup)


def _vocabulary(text: str, _before: Sequence[Token], _in_call: bool) -> tuple[Token, int] | None:
    if number := PLAIN_NUMBER.match(text):
        return number_token(number[0]), number.end()
    if name := _NAME.match(text):
        if name[0] in KEYWORDS:
            return Token("sign", name[0]), name.end()
        if text[name.end() :].startswith("("):
            raise ExprError(
                f'"{name[0]}" is not a function. Add a *, or use one of: {", ".join(ARITY)}.'
            )
        return Token("name", name[0]), name.end()
    if phrase := _PHRASE.match(text):
        return Token("text", phrase[0][1:-1]), phrase.end()
    return None

"""What an expression is made of: tokens, and the tree they parse into."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from drillroof.expr.units import Unit

# Multiplication by standing side by side. It binds tighter than `/`, so `s/2w` is `s/(2w)`.
TIGHT = "·"

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
# Operators, loosest first.
LEVELS = (("or",), ("and",), COMPARISONS, ("+", "-"), ("*", "/"), (TIGHT,))


class Token(NamedTuple):
    """One word or sign of an expression. A number or a unit keeps its value in `unit`."""

    kind: Literal["number", "unit", "name", "text", "call", "sign", "end"]
    text: str
    unit: Unit = Unit()


@dataclass(frozen=True, slots=True)
class Name:
    """A variable or a symbol."""

    name: str


@dataclass(frozen=True, slots=True)
class Call:
    """A function, or the prefix `-` or `not`, applied to its arguments."""

    function: str
    arguments: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Chain:
    """Operators of one level, applied left to right. A flat list keeps long sums shallow."""

    first: "Node"
    rest: tuple[tuple[str, "Node"], ...]


# A number is a Unit: a scale with dimensions. A str is a quoted phrase.
Node: TypeAlias = Unit | str | Name | Call | Chain


def children(node: Node) -> tuple[Node, ...]:
    """The nodes directly below this one."""
    if isinstance(node, Chain):
        return (node.first, *(operand for _, operand in node.rest))
    return node.arguments if isinstance(node, Call) else ()


def nodes_in(node: Node) -> Iterator[Node]:
    """A node and all those below it."""
    yield node
    for child in children(node):
        yield from nodes_in(child)


def names_in(node: Node) -> Iterator[str]:
    """Every name that a tree reads."""
    return (each.name for each in nodes_in(node) if isinstance(each, Name))

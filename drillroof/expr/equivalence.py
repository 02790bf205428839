"""Whether two formulas are the same function, judged at sample points.

Random points alone would miss an arm of a `min`, or the step of a `ceil`. So there are also points
on both sides of each place where either formula switches from one arm to another.
"""

import math
import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import cycle, islice, pairwise
from typing import Any, TypeAlias

from drillroof.expr.evaluate import FUNCTIONS, OPERATORS, as_number, evaluate, settled
from drillroof.expr.syntax import ExprError
from drillroof.expr.tree import COMPARISONS, Call, Chain, Name, Node, names_in, nodes_in
from drillroof.expr.units import Unit

_Sample: TypeAlias = Mapping[str, float]
# A formula switches arms where the first of these passes the second.
_Switch: TypeAlias = tuple[Node, Node]

_RANDOM_SAMPLES = 32
_SEARCHES_A_SWITCH = 24
# Searches times the formulas' nodes. It keeps the longest answer's marking under a second.
_MOST_WORK = 10_000
# Where a switch is looked for: among whole numbers, or among all from 1e-12 to 1e18.
_WHOLE = [float(4**power) for power in range(27)]
_REAL = [10.0**power for power in range(-12, 19)]
_HALVINGS = 54
_ROUNDING = ("ceil", "floor", "mod", "gcd")
_MOST_EXACT_BITS = 20_000


def same_function(answer: Node, key: Node) -> bool:
    """Whether two trees agree at seeded positive points, wherever the key has a value."""
    generator = random.Random(0)
    symbols = sorted({*names_in(answer), *names_in(key)})
    # Log-uniform, and some of them small, so that powers stay finite.
    spans = [1e6 if number % 4 else 8 for number in range(_RANDOM_SAMPLES)]
    samples: list[_Sample] = [
        {name: float(round(2 * span ** generator.random())) for name in symbols} for span in spans
    ]
    if answer == key:
        return any(_at(key, sample) is not None for sample in samples)
    defined = [sample for sample in samples if _at(key, sample) is not None]
    if not defined or not all(_agree(answer, key, sample) for sample in defined):
        return False
    # A form such as (n^2 - 1)/(n - 1) may have no value at an edge, and still be equal.
    edges = _around_switches([*nodes_in(key), *nodes_in(answer)], defined, generator)
    return all(
        None in (_at(key, edge), _at(answer, edge)) or _agree(answer, key, edge) for edge in edges
    )


def _agree(answer: Node, key: Node, sample: _Sample) -> bool:
    found, expected = _at(answer, sample), _at(key, sample)
    if found is None or expected is None:
        return False
    if math.isclose(found, expected, rel_tol=1e-9, abs_tol=1e-300):
        return True
    # Floats can part equal forms: (a + b - abs(a - b))/2 loses a small b beside a large a.
    with suppress(ArithmeticError, ValueError):
        return math.isclose(_exactly(answer, sample), _exactly(key, sample), rel_tol=1e-9)
    return False


def _around_switches(
    nodes: list[Node], samples: list[_Sample], generator: random.Random
) -> Iterator[_Sample]:
    """Points on both sides of each switch, found by moving one symbol of an earlier point."""
    switches = [each for node in nodes for each in _switches(node) if _symbols(each)]
    generator.shuffle(switches)
    # Formulas that round are about counts, and need only agree at whole numbers.
    rounds = any(isinstance(node, Call) and node.function in _ROUNDING for node in nodes)
    found = list(samples)
    searches = min(_SEARCHES_A_SWITCH * len(switches), _MOST_WORK // len(nodes))
    for switch in islice(cycle(switches), searches):
        start, name = generator.choice(found), generator.choice(_symbols(switch))
        is_whole = rounds or generator.random() < 0.5
        for value in _crossing(partial(_is_past, switch, start, name), is_whole, generator):
            # Later searches start from these too, which reaches an arm within an arm.
            found.append({**start, name: value})
            yield found[-1]


def _switches(node: Node) -> list[_Switch]:
    match node:
        case Call("min" | "max", arms):
            others = (arms[:at] + arms[at + 1 :] for at in range(len(arms)))
            rivals = (Call(node.function, rest) if rest[1:] else rest[0] for rest in others)
            return list(zip(arms, rivals, strict=True))
        case Call("abs" | "sqrt" | "if", (first, *_)):
            return [(first, Unit(0))]
        case Call("ceil" | "floor", (first,)):
            return [(first, Unit(1)), (first, Unit(3))]
        case Call("mod" | "gcd", (first, second)):
            return [(first, second), (first, Chain(Unit(2), (("*", second),)))]
        case Chain(first, ((sign, second),)) if sign in COMPARISONS:
            return [(first, second)]
    return []


def _crossing(
    is_past: Callable[[float], bool | None], is_whole: bool, generator: random.Random
) -> list[float]:
    """Values near, and well to each side of, one place where `is_past` changes."""
    sides = {value: is_past(value) for value in (_WHOLE if is_whole else _REAL)}
    changes = [(a, b) for a, b in pairwise(sides) if {sides[a], sides[b]} == {False, True}]
    if not changes:
        return []
    low, high = generator.choice(changes)
    low_side = sides[low]
    for _ in range(_HALVINGS):
        middle = (low + high) // 2 if is_whole else (low + high) / 2
        if middle == low:
            break
        low, high = (middle, high) if is_past(middle) == low_side else (low, middle)
    if is_whole:
        return [value for value in (low // 2, low - 1, low, high, high + 1, 2 * high) if value]
    return [low / 2, low / 1.01, high * 1.01, high * 2]


def _is_past(switch: _Switch, start: _Sample, name: str, value: float) -> bool | None:
    first, second = (_at(side, {**start, name: value}) for side in switch)
    return None if first is None or second is None else first > second


def _symbols(switch: _Switch) -> list[str]:
    return sorted({name for side in switch for name in names_in(side)})


def _at(node: Node, sample: _Sample) -> float | None:
    try:
        return as_number(evaluate(node, sample.__getitem__))
    except ExprError:
        return None


def _exactly(node: Node, sample: _Sample) -> Any:
    """A tree's value in fractions. Only roots, logarithms and huge powers are rounded."""
    match node:
        case Unit(scale):
            # A drawn third is meant as 1/3, and 0.1 as 1/10.
            near = Fraction(scale).limit_denominator(10**6)
            return near if math.isclose(near, scale, rel_tol=1e-14) else Fraction(repr(scale))
        case Name(name):
            return Fraction(sample[name])
        case Call("if", (test, then, otherwise)):
            return _exactly(then if _exactly(test, sample) else otherwise, sample)
        case Call(function, arguments):
            exact = {"ceil": math.ceil, "floor": math.floor}.get(function, FUNCTIONS[function])
            return _fraction(exact(*(_exactly(each, sample) for each in arguments)))
        case Chain(first, rest):
            value = _exactly(first, sample)
            for sign, operand in rest:
                value = _fraction(_combined(sign, value, _exactly(operand, sample)))
            return value
    raise ValueError(node)


def _combined(sign: str, left: Any, right: Any) -> Any:
    if sign == "^" and right.denominator == 1:
        bits = max(left.numerator.bit_length(), left.denominator.bit_length())
        if bits * abs(right) < _MOST_EXACT_BITS:
            return left**right
    logic = {"and": left and right, "or": left or right, "==": left == right, "!=": left != right}
    return bool(logic[sign]) if sign in logic else OPERATORS[sign](left, right)


def _fraction(value: Any) -> Fraction:
    return Fraction(settled(value) if isinstance(value, float) else value)

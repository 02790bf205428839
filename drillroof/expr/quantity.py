"""Answers and command-line values: arithmetic on numbers with units."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache

from drillroof.expr.evaluate import as_number, dimensions_of, evaluate
from drillroof.expr.syntax import ExprError, as_typed, number_token, parse, tokenize
from drillroof.expr.tree import TIGHT, Call, Chain, Node, Token
from drillroof.expr.units import (
    BYTE,
    FLOP,
    MULTIPLIER_PATTERN,
    MULTIPLIERS,
    PLAIN,
    Unit,
    describe,
    unit_word,
)
from drillroof.expr.wording import (
    as_billions,
    plain_wording,
    refuse_lookalikes,
    stated_symbols,
    with_symbols,
)

_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
_GROUPED = r"[1-9][0-9]{0,2}(?P<gap>[%s])[0-9]{3}(?:(?P=gap)[0-9]{3})*(?![0-9])(?:\.[0-9]*)?"
_GAPS = " _'’\u00a0\u2009\u202f"
_NUMBER = re.compile(
    rf"(?:{_GROUPED % (_GAPS + ',')}|[0-9]+,[0-9]+|[0-9]*\.[0-9]+|[0-9]+\.?){_EXPONENT}"
)
_ARGUMENT = re.compile(rf"(?:{_GROUPED % _GAPS}|[0-9]*\.[0-9]+|[0-9]+\.?){_EXPONENT}")

_WORD = r"(?:[^\W\d_]+|[%$])(?![^\W\d_]|\s*\()"
_PER = r"\s*(?:/|\bper\s)\s*"
_UNIT = re.compile(rf"(?:(?!per\s){_WORD})?(?:{_PER}{_WORD})*")
_MULTIPLIER = re.compile(MULTIPLIER_PATTERN)
_TIMES = re.compile(r"(?:[xX×]|times)\s*(?=[-\d.(]|[a-z2]+\()")
_PLAIN_ANSWER = re.compile(r"-?[^-+*/^·()]+|(?:[0-9.]+[*·])?10\^-?[0-9]+|[1-9]/[1-9][0-9]?")
# Beside a figure with a unit, bare numbers are taken as bytes or FLOPs only if they come to this
# many. The 4 of `138 MB / 4` is more likely to be in TB/s, and is refused.
_LEAST_BARE_COUNT = 1000


@dataclass(frozen=True, slots=True)
class Reading:
    """What an answer says, in base units. A bare number has two readings, the step's unit first."""

    values: tuple[float, ...]
    is_arithmetic: bool


@cache
def parse_unit(text: str) -> Unit:
    """The unit that a deck or a command names, such as `GB/s`, `billion tokens` or nothing."""
    multiplier = _MULTIPLIER.match(text)
    rest = text[multiplier.end() if multiplier else 0 :].strip()
    if not _UNIT.fullmatch(rest):
        raise ExprError(f'"{text}" is not a unit. Use one such as GFLOP, MB, TB/s, FLOP/B or ms.')
    return Unit(MULTIPLIERS[multiplier[1]] if multiplier else 1.0).times(_compound_unit(rest))


def read_value(text: str, unit: str = "") -> float:
    """A command-line value in base units. A bare number is in `unit`."""
    return read_answer(text, unit).values[0]


def read_in_context(text: str, unit: str, question: str) -> Reading:
    """As `read_answer`, knowing the symbols that the question gives values, as in `K = 64`."""
    spelt_out = with_symbols(typed := as_typed(text), stated_symbols(question))
    if spelt_out == typed:
        return read_answer(text, unit)
    try:
        literal = read_answer(text, unit)
    except ExprError:
        return read_answer(spelt_out, unit)
    # `2K` is twice K, or two thousand.
    with suppress(ExprError):
        values = (*read_answer(spelt_out, unit).values, *literal.values)
        return Reading(tuple(dict.fromkeys(values)), literal.is_arithmetic)
    return literal


@lru_cache(maxsize=4096)
def read_answer(text: str, unit: str) -> Reading:
    """Read an answer to a question in `unit`, or raise ExprError with the reason."""
    wanted = parse_unit(unit)
    sides = (side.strip() for side in re.split("[=≈]", as_typed(text)))
    *working, typed = (plain_wording(side, wanted) for side in sides)
    # In `2*4096^3 = 137 GFLOP` the last side is the answer, but not in `137 for n = 4096`.
    for side in working:
        parse(tokenize(side, _vocabulary), whiteboard=True)
    refuse_lookalikes(typed)
    billions = as_billions(typed, wanted)
    try:
        reading = _read(typed, wanted)
    except ExprError:
        if not billions:
            raise
        return _read(billions, wanted)
    # Asked in GB, `2 * 70B` is two bytes for each of 70 billion weights, and not 140 bytes.
    if billions and BYTE in wanted.dimensions and reading.values[0] < wanted.scale / 1e6:
        return _read(billions, wanted)
    return reading


def _read(typed: str, wanted: Unit) -> Reading:
    tokens = tokenize(typed, _vocabulary)
    if any(token.kind == "unit" for token in tokens):
        values = _with_units(tokens, wanted)
    else:
        # `1.5 million` to a question in millions, or `17G` to one in GFLOP, has its scale already.
        multipliers = re.findall(rf"[0-9]{MULTIPLIER_PATTERN}", typed)
        is_scaled = any(MULTIPLIERS[each] >= wanted.scale > 1 for each in multipliers)
        tree = parse(tokens, whiteboard=True)
        scales = (1.0,) if is_scaled else (wanted.scale, 1.0)
        values = [as_number(evaluate(_times(tree, Unit(scale)))) for scale in scales]
    shape = "".join(token.text for token in tokens if token.kind != "unit")
    is_plain = _PLAIN_ANSWER.fullmatch(re.sub("[eE][+-]", "e", shape))
    return Reading(tuple(dict.fromkeys(values)), not is_plain)


def _with_units(tokens: list[Token], wanted: Unit) -> list[float]:
    """The values of an answer that names units.

    If only its last number has one, as in `2*70 GB`, the unit is tried on the whole sum first.
    """
    trees = [parse(tokens, whiteboard=True)]
    *rest, last = tokens
    # Unless a percentage is asked for, the % of `100 / 80%` belongs to the 80 alone.
    is_share = last.text == "%" and wanted.scale == last.unit.scale
    if all(token.kind != "unit" for token in rest) and (last.text != "%" or is_share):
        trees.insert(0, _times(parse(rest, whiteboard=True), last.unit))
    values = [
        as_number(evaluate(tree)) for tree in trees if dimensions_of(tree) & wanted.dimensions
    ]
    if values:
        # `100 - 20%` and `1 - 20%` are both meant as 80%.
        subtracts = is_share and any(token.text == "-" for token in rest)
        return values if subtracts else values[:1]
    if _lacks_only_a_count(trees[-1], wanted):
        return [as_number(evaluate(trees[-1]))]
    if not (found := dimensions_of(trees[-1])):
        raise ExprError("Those units clash. Give every term a unit of one kind, or none.")
    raise ExprError(
        f"That is {describe(max(found))}, but {describe(max(wanted.dimensions))} is needed. "
        + ("Give every number its unit, or none." if len(tokens) > 2 else "Check the unit.")
    )


def _lacks_only_a_count(tree: Node, wanted: Unit) -> bool:
    """Whether it fits once its bare numbers count bytes or FLOPs, as in `200M * 12 / 3.26 ms`."""
    with suppress(ExprError):
        bare = abs(as_number(evaluate(_without_figures(tree))))
        power = 1 if bare >= _LEAST_BARE_COUNT else -1 if 0 < bare <= 1 / _LEAST_BARE_COUNT else 0
        counts = Unit(1, frozenset(PLAIN.times(each, power) for each in (BYTE, FLOP)))
        return bool(counts.times(Unit(1, dimensions_of(tree))).dimensions & wanted.dimensions)
    return False


def _without_figures(node: Node) -> Node:
    """The tree with 1 in place of each number that has a unit."""
    match node:
        case Chain(_, ((_, Unit(dimensions=dimensions)),)) if PLAIN not in dimensions:
            return Unit()
        case Chain(first, rest):
            return Chain(_without_figures(first), tuple((s, _without_figures(n)) for s, n in rest))
        case Call(function, arguments):
            return Call(function, tuple(map(_without_figures, arguments)))
    return node


def _times(tree: Node, unit: Unit) -> Node:
    return Chain(tree, ((TIGHT, unit),))


def _vocabulary(text: str, before: Sequence[Token], in_call: bool) -> tuple[Token, int] | None:
    if number := (_ARGUMENT if in_call else _NUMBER).match(text):
        return _number(text, number, in_call)
    if times := _TIMES.match(text):
        # `8 / 4x10^3` divides by four thousand.
        scientific = re.match(r"10\s*(?:\^|\*\*)", text[times.end() :])
        return Token("sign", TIGHT if scientific else "*"), times.end()
    if text == "×":
        return Token("unit", "x"), 1
    if (unit := _UNIT.match(text)) and unit[0]:
        if not before:
            raise ExprError(f'"{text[:20]}" is not a number. Type one, such as 138 MB or 2*4096^3.')
        return Token("unit", unit[0], _compound_unit(unit[0])), unit.end()
    return None


def _number(text: str, number: re.Match[str], in_call: bool) -> tuple[Token, int]:
    rest = text[number.end() :]
    unclear = r"0[0-9]|0[xX][0-9]" if in_call else r"0[xX][0-9]|[1-9][0-9]{3,},[0-9]{3}(?![0-9])"
    if re.match(unclear, text) or re.match(r"\.[0-9]" if in_call else r"[.,][0-9]", rest):
        shown = re.split(r"[^\w.,]", text)[0][:20]
        raise ExprError(f'"{shown}" could be read two ways. Write it like 1234.5, with no commas.')
    gap = number["gap"]
    digits = number[0].replace(gap, "") if gap else number[0].replace(",", ".")
    if multiplier := _MULTIPLIER.match(rest):
        return number_token(digits, MULTIPLIERS[multiplier[1]]), number.end() + multiplier.end()
    return number_token(digits), number.end()


def _compound_unit(text: str) -> Unit:
    above, *below = re.split(_PER, text)
    unit = _one_unit(above) if above else Unit()
    for word in below:
        unit = unit.times(_one_unit(word), -1)
    return unit


def _one_unit(word: str) -> Unit:
    if unit := unit_word(word):
        return unit
    if word == "m":
        raise ExprError('"m" could be milli or million. Write M, or a unit such as ms or MB.')
    raise ExprError(f'"{word[:20]}" is not a unit. Use one such as GFLOP, MB, TB/s or ms, or none.')

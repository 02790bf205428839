"""What a deck is written in: tables, formulas, and text with `{formula:unit}` in it."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Annotated, Literal, NamedTuple, TypeAlias, get_args

import msgspec

from drillroof.expr.evaluate import Value, as_number
from drillroof.expr.format import format_exact, format_number, format_quantity
from drillroof.expr.formula import Formula
from drillroof.expr.quantity import parse_unit
from drillroof.expr.syntax import ExprError

# The keys and list positions that lead to a value, such as ("drill", 3, "step", 0, "ask").
Place: TypeAlias = tuple[str | int, ...]
Role: TypeAlias = Literal["formula", "text"]

Source: TypeAlias = str | float
FormulaField: TypeAlias = Annotated[Source, "formula"]
OptionalFormula: TypeAlias = Annotated[Source | None, "formula"]
NamedFormulas: TypeAlias = Annotated[dict[str, Source], "formula"]
TextField: TypeAlias = Annotated[str, "text"]
Id: TypeAlias = Annotated[str, msgspec.Meta(pattern=r"^\w[\w-]*\Z", max_length=80)]


class DeckTable(
    msgspec.Struct,
    frozen=True,
    kw_only=True,
    forbid_unknown_fields=True,
    omit_defaults=True,
    eq=False,
):
    """A TOML table whose keys are this class's fields."""


class Written(NamedTuple):
    """A formula or a text, and where in its table it stands."""

    place: Place
    role: Role
    source: Source


@lru_cache(maxsize=4096)
def formula(source: Source) -> Formula:
    """A parsed formula. Each is parsed on first use, so that the app opens without parsing any."""
    return Formula(source if isinstance(source, str) else repr(float(source)))


def written_in(table: DeckTable, place: Place = ()) -> Iterator[Written]:
    """Every formula and text in a table and the tables below it."""
    for field, role in _roles(type(table)):
        yield from _written(getattr(table, field.name), role, (*place, field.encode_name))


def _written(value: object, role: Role | None, place: Place) -> Iterator[Written]:
    if isinstance(value, DeckTable):
        yield from written_in(value, place)
    elif isinstance(value, tuple | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _written(item, role, (*place, key))
    elif role and isinstance(value, str | int | float):
        yield Written(place, role, value)


# msgspec works out a class's annotations anew at each call.
fields_of = cache(msgspec.structs.fields)


@cache
def _roles(table: type[DeckTable]) -> list[tuple[msgspec.structs.FieldInfo, Role | None]]:
    return [
        (field, next((mark for mark in get_args(field.type) if mark in get_args(Role)), None))
        for field in fields_of(table)
    ]


# Code has braces of its own, so a given is named there as «name».
CODE_SLOT = re.compile(r"«([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)?)»", re.ASCII)
_BRACES = re.compile(r"""\{\{|\}\}|\{((?:[^{}"':]|"[^"]*"|'[^']*')++)(?::([^{}]*))?\}|\{""")
# A line break is kept around blank and indented lines, and before a list item.
_SOFT_BREAK = re.compile(r"(?m)^(\S.*)\n(?=\S)(?!- |\d+\. )")


class Slot(NamedTuple):
    """A formula to print, and the unit to print it in."""

    formula: Formula
    unit: str | None


def reflow(text: str) -> str:
    """Join the lines of each paragraph, so that the screen decides where they break."""
    return _SOFT_BREAK.sub(r"\1 ", text.strip("\n")).rstrip()


@lru_cache(maxsize=4096)
def parse_template(text: str) -> tuple[str | Slot, ...]:
    """Split text into what stands as it is and what is worked out."""
    parts: list[str | Slot] = []
    text, position = reflow(text), 0
    for found in _BRACES.finditer(text):
        if found[0] == "{":
            raise ExprError('A "{" opens no formula. Close it with "}", or write "{{" for a brace.')
        parts.append(text[position : found.start()])
        parts.append(_slot(found[1], found[2]) if found[1] else found[0][0])
        position = found.end()
    return (*parts, text[position:])


def _slot(source: str, unit: str | None) -> Slot:
    if unit is not None:
        parse_unit(unit := unit.strip())
    return Slot(Formula(source), unit)


def fill(slot: Slot, value: Value) -> str:
    """A slot's text. With no unit a short number prints exactly, as a given must."""
    if slot.unit is not None:
        return format_quantity(as_number(value), slot.unit)
    if isinstance(value, str):
        return value
    is_short = abs(float(f"{value:.5g}") - value) <= 1e-12 * abs(value)
    text = format_exact(value) if is_short else format_number(value)
    return text.replace(",", "") if abs(value) < 1e6 else text

"""Every way in which a TOML table differs from its class, in plain words. msgspec stops at one."""

import re
from collections.abc import Iterator
from typing import Any, get_args

import msgspec

from drillroof.decks.fields import DeckTable, Place, fields_of
from drillroof.errors import suggest

_TYPE_NAMES = {
    "str": "text in quotes",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}


def shape_faults(
    raw: object, classes: list[type[DeckTable]], place: Place
) -> Iterator[tuple[Place, str]]:
    """Faults of a table that should be one of these classes. Unknown keys are dropped from it."""
    if not isinstance(raw, dict):
        yield place, f'"{place[-2]}" must hold tables. Write each as [[...{place[-2]}]].'
        return
    kinds = {str(each.__struct_config__.tag): each for each in classes}
    if len(classes) > 1 and str(raw.get("kind")) not in kinds:
        cause = f'"{raw["kind"]}" is not a kind of step' if "kind" in raw else '"kind" is missing'
        yield (*place, "kind"), f"{cause}. {suggest(str(raw.get('kind', '')), kinds)}"
        return
    table = kinds[raw["kind"]] if len(classes) > 1 else classes[0]
    known = {field.name: field for field in fields_of(table)}
    unknown = [key for key in raw if key not in (*known, table.__struct_config__.tag_field)]
    for key in unknown:
        del raw[key]
    for key in unknown:
        yield (*place, key), f'"{key}" is not a key here. {suggest(key, known)}'
    for name, field in known.items():
        if name in raw:
            yield from _value_faults(raw[name], field.type, (*place, name))
        elif field.required:
            yield place, f'"{name}" is missing. Add it.'


def _value_faults(value: object, wanted: Any, place: Place) -> Iterator[tuple[Place, str]]:
    classes = _tables_in(wanted)
    if classes and isinstance(value, list):
        for index, item in enumerate(value):
            yield from shape_faults(item, classes, (*place, index))
    elif classes and isinstance(value, dict) and type(None) in get_args(wanted):
        yield from shape_faults(value, classes, place)
    try:
        msgspec.convert(value, wanted)
    except msgspec.ValidationError as error:
        told_above = re.search(
            r"at `\$|required field|Invalid value" if classes else "^$", str(error)
        )
        if not told_above:
            cause = _in_plain_words(str(error))
            one_pair = cause == "must be a list, not a table"
            fix = "Give its heading double brackets, as in [[drill]]" if one_pair else "Correct it"
            yield place, f'"{place[-1]}" {cause}. {fix}.'


def _tables_in(annotation: Any) -> list[type[DeckTable]]:
    if isinstance(annotation, type) and issubclass(annotation, DeckTable):
        return [annotation]
    return [table for argument in get_args(annotation) for table in _tables_in(argument)]


def _in_plain_words(message: str) -> str:
    if "matching regex" in message:
        return 'must be made of letters, digits, "-" and "_"'
    message = re.sub(r" - at `.*| \| null|`", "", message).replace(" | ", " or ")
    message = re.sub(r"\w+", lambda word: _TYPE_NAMES.get(word[0], word[0]), message)
    return message.replace("Expected", "must be").replace(", got", ", not")

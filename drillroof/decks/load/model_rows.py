"""Rows of a drill's givens that take their figures from the library of model shapes."""

from collections.abc import Iterator
from typing import Any

from drillroof.decks.fields import Place, formula
from drillroof.errors import UsageError, suggest

# No formula could name a field with a dash, so no ordinary row has this key.
_KEY = "from-models"


def expand_model_rows(drill: Any, place: Place) -> list[tuple[Place, str]]:
    """In a drill's raw table, put one row a model for each row with the key. Returns the faults."""
    faults = []
    for name, rows in _lists_with_models(drill).items():
        try:
            drill["given"][name] = [each for row in rows for each in _expanded(row)]
        except UsageError as error:
            drill["given"][name] = 0
            faults.append(((*place, "given", name), f"{_KEY}: {error}"))
    return faults


def size_of_rows(drill: object) -> int:
    """The characters that a drill's raw table gains, roughly, when those rows are written out."""
    rows = (row for rows in _lists_with_models(drill).values() for row in rows)
    return sum(len(str(row)) * len(_listed(row[_KEY])) for row in rows if _names_models(row))


def _lists_with_models(drill: object) -> dict[str, list[Any]]:
    given = drill.get("given") if isinstance(drill, dict) else None
    lists = {name: _listed(given[name]) for name in given} if isinstance(given, dict) else {}
    return {name: rows for name, rows in lists.items() if any(map(_names_models, rows))}


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _names_models(row: object) -> bool:
    return isinstance(row, dict) and _KEY in row


def _expanded(row: Any) -> Iterator[object]:
    if not _names_models(row):
        yield row
        return
    from drillroof.operators.models import named_model  # A cached deck has no such rows left.

    for model in (named_model(str(name)) for name in _listed(row[_KEY])):
        cells = {"name": str(row.get("name", "{name}")).replace("{name}", model.name)}
        sizes = model.sizes()
        yield cells | {key: _cell(row[key], sizes) for key in row if key not in (_KEY, "name")}


def _cell(cell: object, sizes: dict[str, float]) -> Any:
    if not isinstance(cell, str):
        return cell
    if unknown := formula(cell).names - sizes.keys():
        raise UsageError(f'A model has no size "{min(unknown)}". {suggest(min(unknown), sizes)}')
    return formula(cell).evaluate(sizes)

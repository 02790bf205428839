"""A step's picture: which one, its values and its knobs. `views.pictures` draws it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Annotated, NamedTuple

import msgspec

from drillroof.decks.fields import DeckTable, NamedFormulas, TextField
from drillroof.decks.glossary import Vendor
from drillroof.decks.scope import Scope
from drillroof.errors import UsageError, suggest
from drillroof.expr.evaluate import Value
from drillroof.expr.syntax import ExprError
from drillroof.operators.work import ELEMENT_BYTES, Work
from drillroof.roofs.datasheets import datasheets, matching_datasheet
from drillroof.roofs.roof import Roof
from drillroof.waves.rules import MAX_BLOCK_LANES, all_rules

LIMIT_KNOBS, LIMIT_POSITIONS = 4, 32
_Positions = Annotated[
    tuple[float | str, ...], msgspec.Meta(min_length=2, max_length=LIMIT_POSITIONS)
]


class Setting(NamedTuple):
    """A number that a picture takes. With no unit it is whole, and from 0 to 1 it is a switch."""

    start: float
    least: float
    most: float
    unit: str = ""


_SWITCH, _GROUP = Setting(0, 0, 1), Setting(256, 1, MAX_BLOCK_LANES)
_ACCESS = {"stride": Setting(1, 0, 1e6), "width": Setting(4, 1, 16, "B")}
_MANY = Setting(1e6, 1, 1e12)
PICTURES: Mapping[str, Mapping[str, Setting]] = {
    "element": {"intensity": _SWITCH},
    "times": {},
    "roofline": {"share": Setting(0, 0, 1, "%")},
    "timeline": {
        "n": _MANY,
        "kernels": Setting(4, 1, 16),
        "launch": Setting(5e-6, 1e-7, 1e-3, "s"),
        "fused": _SWITCH,
        "replayed": _SWITCH,
    },
    "levels": {"data": Setting(0, 0, 1e15, "B")},
    "tile": {"tile": Setting(16, 1, 128)},
    "scores": {"length": Setting(4096, 1, 1e7), "d": Setting(128, 1, 1024), "fused": _SWITCH},
    "model-time": {},
    "model-memory": {},
    "grid": {"n": _MANY, "group": _GROUP},
    "rounds": {"groups": Setting(1000, 1, 1e9)},
    "blocks": {**_ACCESS, "offset": Setting(0, 0, 1e6)},
    "banks": _ACCESS,
    "tree": {"rounds": Setting(3, 0, 3)},
    "divergence": {"run": Setting(1, 1, 1024)},
    "occupancy": {
        "registers": Setting(32, 1, 512),
        "group": _GROUP,
        "shared": Setting(0, 0, 2**20, "KiB"),
    },
}
# The operators that `element` can show, as it writes them.
ELEMENTS = {
    "relu": "y[i] = max(x[i], 0)",
    "add": "c[i] = a[i] + b[i]",
    "saxpy": "y[i] = a * x[i] + y[i]",
}
# These draw an operator on any roof, and take its sizes too. The rest need a card's rules.
_OF_WORK = ("times", "roofline", "model-time", "model-memory")
_PHRASES = ("operator", "type", "model", "card")


@dataclass(frozen=True, slots=True)
class LivePicture:
    """A picture with its values worked out. Turning a knob gives another."""

    name: str
    values: Mapping[str, Value]
    # Each knob's positions, in order.
    knobs: Mapping[str, tuple[Value, ...]]
    story_roof: Roof
    # Whether the knobs wait for an answer, which they would give away.
    is_held: bool = False

    @property
    def roof(self) -> Roof:
        """The card that it shows."""
        return _sheets().get(str(self.values.get("card")), self.story_roof)

    def number(self, name: str) -> float:
        """One of its settings."""
        return float(self.values[name])

    def whole(self, name: str) -> int:
        """A setting that counts something."""
        return round(self.number(name))

    def at(self, knob: str, position: Value) -> "LivePicture":
        """The picture with one knob set."""
        return replace(self, values={**self.values, knob: position})

    def turned(self, knob: str, by: int) -> "LivePicture":
        """The picture with one knob moved, as far as it goes."""
        positions = self.knobs[knob]
        place = positions.index(self.values[knob]) + by
        return self.at(knob, positions[max(min(place, len(positions) - 1), 0)])

    def work(self) -> Work:
        """Its operator, counted. `size` stands for every required size that is not given."""
        return _work(self.name, tuple(self.values.items()))


@lru_cache(maxsize=256)
def _work(picture: str, settings: tuple[tuple[str, Value], ...]) -> Work:
    # Every deck loads this module, and Home starts without what draws a picture.
    from drillroof.operators.library import count_work, operators
    from drillroof.operators.model_step import count_step
    from drillroof.operators.models import named_model

    values, own = dict(settings), (*PICTURES[picture], *_PHRASES, "size")
    name, dtype = str(values["operator"]), str(values["type"])
    sizes = {key: value for key, value in values.items() if key not in own}
    if "size" in values and name in operators():
        sizes = dict.fromkeys(operators()[name].required, values["size"]) | sizes
    if picture.startswith("model-"):
        return count_step(name, named_model(str(values["model"])), sizes, dtype)
    return count_work(name, sizes, dtype)


class StepPicture(DeckTable, frozen=True, kw_only=True):
    """The `picture` table of a step."""

    name: str
    operator: TextField = "add"
    type: TextField = "fp32"
    model: TextField = "Llama 3 8B"
    # A datasheet's name, for a question whose own card is not the one to show.
    card: TextField = ""
    values: NamedFormulas = {}  # noqa: RUF012
    knobs: Annotated[dict[str, _Positions], msgspec.Meta(max_length=LIMIT_KNOBS)] = {}  # noqa: RUF012
    # Values that it takes once the step is answered. Until then, its knobs are held.
    then: NamedFormulas = {}  # noqa: RUF012
    # Whether it is shown only with the explanation.
    later: bool = False

    def drawn(
        self, scope: Scope, roof: Roof | None, vendor: Vendor | None, *, answered: bool
    ) -> LivePicture:
        """The picture for one draw: on its roof if that suits, or else on the vendor's flagship."""
        if self.name not in PICTURES:
            raise ExprError(f'There is no picture "{self.name}". {suggest(self.name, PICTURES)}')
        try:
            return self._drawn(scope, roof, vendor, answered)
        except UsageError as error:
            raise ExprError(str(error)) from None

    def _drawn(
        self, scope: Scope, roof: Roof | None, vendor: Vendor | None, answered: bool
    ) -> LivePicture:
        from drillroof.roofs.lookup import datasheet_called
        from drillroof.waves.cards import flagship

        if (card := scope.text(self.card)) and not (roof := datasheet_called(card)):
            raise ExprError(f'There is no datasheet "{card}". {suggest(card, _sheets())}')
        if roof and self.name not in _OF_WORK:
            roof = roof if roof.source == "datasheet" else matching_datasheet(roof.name)
            roof = roof if roof and roof.architecture in all_rules() else None
        roof = roof or _sheets()[flagship(vendor).name]
        values: dict[str, Value] = {key: each.start for key, each in PICTURES[self.name].items()}
        values |= {key: scope.text(getattr(self, key)) for key in _PHRASES[:-1]}
        values |= {key: at[0] for key, at in self.knobs.items() if key not in _PHRASES}
        values["card"] = roof.name
        start = {key: scope.number(source) for key, source in self.values.items()}
        end = {key: scope.number(source) for key, source in self.then.items()}
        knobs = {
            key: _positions(listed, (values | start)[key], (values | start | end)[key])
            for key, listed in self.knobs.items()
        }
        values |= start | end if answered else start
        is_held = bool(self.then) and not answered
        picture = LivePicture(self.name, values, knobs, roof, is_held)
        _check(picture)
        for knob, positions in knobs.items():
            for position in positions:
                _check(picture.at(knob, position))
        return picture


def _check(picture: LivePicture) -> None:
    from drillroof.operators.library import operators
    from drillroof.operators.model_step import STEPS

    settings, name = PICTURES[picture.name], picture.name
    allowed: Mapping[str, Mapping[str, object]] = {
        "type": ELEMENT_BYTES,
        "card": {picture.story_roof.name: None}
        | {key: None for key, roof in _sheets().items() if roof.architecture in all_rules()},
        "operator": ELEMENTS if name == "element" else STEPS if "model" in name else operators(),
    }
    for key, value in picture.values.items():
        if key in allowed and value not in allowed[key]:
            near = suggest(str(value), allowed[key])
            raise UsageError(f'The picture "{name}" has no {key} "{value}". {near}')
        if key in settings:
            _, least, most, unit = settings[key]
            if isinstance(value, str) or not least <= value <= most or (value % 1 and not unit):
                kind = "a number" if unit else "a whole number"
                raise UsageError(f"{key} is {value}. Give {kind} from {least:g} to {most:g}.")
        elif key not in _PHRASES and name not in _OF_WORK:
            raise UsageError(f'The picture "{name}" takes no "{key}". {suggest(key, settings)}')
    if name in _OF_WORK and not picture.work().flops and name == "roofline":
        raise UsageError('Work with no FLOPs has no place on a roofline. Use "times".')


def _positions(listed: tuple[Value, ...], *reached: Value) -> tuple[Value, ...]:
    """A knob's positions with those that the picture itself takes. Numbers go in order."""
    positions = tuple(dict.fromkeys((*(at for at in reached if at not in listed), *listed)))
    are_numbers = not any(isinstance(each, str) for each in positions)
    return tuple(sorted(positions)) if are_numbers else positions


@cache
def _sheets() -> dict[str, Roof]:
    return {roof.name: roof for roof in datasheets()}

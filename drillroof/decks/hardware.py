"""Which card a drill is given: what it can read of one, and whether its story could happen there.

A drill's `needs` say what the story takes for granted. The timings on its charts and in its `bound`
steps need no entry, and are held to what the card sustains.
"""

import math
import random
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from itertools import chain, product
from typing import NamedTuple

from drillroof.decks.drill import Drill
from drillroof.decks.glossary import Vendor
from drillroof.decks.scope import Known, NotRunError, Scope
from drillroof.expr.format import format_quantity
from drillroof.expr.syntax import ExprError
from drillroof.roofs.datasheets import Card, cards, datasheets, matching_card
from drillroof.roofs.roof import Roof
from drillroof.waves.rules import all_rules

_MATRIX_TYPES = ("fp64", "fp32", "tf32", "bf16", "fp16", "fp8", "int8", "fp6", "fp4")
_RATES = ("fp32", "fp64", "fp16", *(f"{each}_matrix" for each in _MATRIX_TYPES), "dram", "l2")
_FACTS = (
    *("link_bytes_per_s", "host_link_bytes_per_s", "launch_s", "memory_bytes", "cache_bytes"),
    *("compute_units", "architecture", "name", "vendor", "kind", "source"),
)
_RULES = ("wave_lanes", "transaction_bytes", "max_waves_per_simd", "shared_bytes_per_unit")
GPU_NAMES = ("gpu", *(f"gpu.{name}" for name in (*_RATES, *_FACTS, *_RULES)))

_AMD_SHARE = 0.6
_MADE_UP = "Device R"
# The most of a peak that a draw may reach where nothing is published for the architecture.
_UNPUBLISHED_MATRIX_SHARE, _UNPUBLISHED_SHARE = 0.8, 0.88
# Figures that differ by less are one figure, rounded.
_ROUNDING = 0.005
_ON_THE_ROOF = 0.99


class Trait(NamedTuple):
    """Something that a story can need of a card, and the words by which `decks check` sees it."""

    means: str
    holds: Callable[[Roof], bool]
    words: str


def _peak(roof: Roof, ceiling: str) -> float:
    return roof.compute_flops_per_s.get(ceiling, 0)


TRAITS = {
    "gpu": Trait("a GPU", lambda roof: roof.kind == "gpu", r"\bLDS\b|\bwarps?\b|work-groups?"),
    "server": Trait(
        "a data-centre GPU",
        lambda roof: bool((card := _card_of(roof)) and card.built_for == "server"),
        r"\b(?:data|tensor)-parallel|\ball-reduces?\b|\bsharded\b|\d x CARD",
    ),
    "matrix": Trait(
        "a card with matrix units",
        lambda roof: any(name.endswith("_matrix") for name in roof.compute_flops_per_s),
        r"matrix (?:units|cores)|tensor cores",
    ),
    "bf16": Trait(
        "a card with bf16 matrix units",
        lambda roof: _peak(roof, "bf16_matrix") > 0,
        r"\b(?:serves?|trains?)\b[^.]*\bbf16",
    ),
    "faster_matrix": Trait(
        "a card with a matrix peak above bf16's",
        lambda roof: _peak(roof, "fp8_matrix") > 1.5 * _peak(roof, "bf16_matrix"),
        r"\b(?:at|has|find) a higher peak|faster matrix|matrix units twice as fast",
    ),
    "slow_fp64": Trait(
        "a card with slow fp64",
        lambda roof: _peak(roof, "fp64") < _peak(roof, "fp32") / 8,
        r"float literals|promoted to double|stray fp64",
    ),
    "own_memory": Trait(
        "a card with memory of its own",
        lambda roof: roof.kind == "gpu" and not ((card := _card_of(roof)) and card.shares_memory),
        r"\bPCIe\b|\bcop(?:y|ies) the data\b|host copies",
    ),
}
NEEDS = (*TRAITS, "memory_bytes", *_RATES)


def gpu_readings(roof: Roof) -> dict[str, Known]:
    """The `gpu` names that this roof has."""
    facts = {name: getattr(roof, name) for name in _FACTS if getattr(roof, name) is not None}
    rules = all_rules().get(roof.architecture)
    figures = {**_rates(roof), **facts, **{name: getattr(rules, name) for name in _RULES if rules}}
    named = {f"gpu.{key}": v if isinstance(v, str) else float(v) for key, v in figures.items()}
    shown = roof.name.replace(", one die", " (one of its two chips)")
    return {"gpu": shown if roof.source == "datasheet" else roof.label, **named}


def reads_gpu(drill: Drill) -> bool:
    """Whether the drill needs a roof at all."""
    return drill.runs_kernels or not drill.all_reads.isdisjoint(GPU_NAMES)


def suits(roof: Roof, drill: Drill) -> bool:
    """Whether the roof is among the drill's `gpus`, with all that it reads and always needs."""
    always = (name for name, value in drill.needs.items() if value is True and name in TRAITS)
    return (
        (not drill.gpus or roof.name in drill.gpus)
        and all(TRAITS[name].holds(roof) for name in always)
        and drill.all_reads.intersection(GPU_NAMES) <= gpu_readings(roof).keys()
    )


def candidate_roofs(
    drill: Drill, chosen: Roof | None, vendor: Vendor | None, generator: random.Random
) -> Iterator[Roof]:
    """The user's choice, then datasheets as drawn: the vendor's, or mostly AMD's, first."""
    amd_first = generator.random() < (vendor == "amd" if vendor else _AMD_SHARE)
    pool = [
        roof
        for card, roof in zip(cards(), datasheets(), strict=True)
        if card.well_known or card.name in drill.gpus
    ]
    sheets = generator.sample(pool, len(pool))
    # Real cards make better questions than the made-up one, unless the drill asks for it.
    sheets.sort(key=lambda r: (r.name == _MADE_UP, (r.vendor == "AMD") != amd_first))
    if _MADE_UP in drill.gpus and generator.random() < 1 / len(drill.gpus):
        sheets.reverse()
    fallbacks = () if chosen and drill.runs_kernels else sheets
    offered = [roof for roof in (chosen, *fallbacks) if roof]
    # One kernel runs on one die. The whole card is for a drill that names it, or fits nothing else.
    devices = offered if drill.gpus else map(_one_device, offered)
    wholes = (roof for roof in offered if not drill.gpus and _one_device(roof) is not roof)
    return (roof for roof in chain(devices, wholes) if suits(roof, drill))


def card_in_story(roof: Roof | None, scope: Scope) -> Roof | None:
    """The roof that a question was drawn on, or else the one card that its givens name."""
    if roof:
        return roof
    phrases = " ".join(value for value in scope.fixed.values() if isinstance(value, str))
    pattern, by_name = _card_names()
    named = set(pattern.findall(phrases))
    return by_name[named.pop()] if len(named) == 1 else None


def objection(drill: Drill, roof: Roof | None, scope: Scope) -> str:
    """Why this draw could not happen on its card, or nothing if it could."""
    card = None if drill.runs_kernels else card_in_story(roof, scope)
    if not card:
        return ""
    # Arithmetic that fails is reported where it is shown.
    with suppress(ExprError, NotRunError):
        for name, source in drill.needs.items():
            if cause := _shortfall(card, name, scope.number(source)):
                return cause
        for names, rate in _timings(drill, card, scope):
            # Ceilings of one height cannot be told apart on a chart, so the most lenient counts.
            name = max(names, key=partial(sustained, card), default="")
            if name and (cause := _shortfall(card, name, rate)):
                return cause
    return ""


def sustained(roof: Roof, name: str) -> float:
    """The most that a drill may have a kernel reach of one of a roof's rates.

    That is the published achievable rate, or else the share that is published for the nearest card.
    """
    peak = _rates(roof).get(name, 0)
    if roof.source != "datasheet" or roof.name == _MADE_UP:
        return peak
    is_matrix = name.endswith("_matrix")
    kin = (each for each in datasheets() if each.architecture == roof.architecture)
    for relative in chain([roof], kin):
        published = {**relative.achievable_flops_per_s, **relative.achievable_bytes_per_s}
        alike = (each for each in published if is_matrix and each.endswith("_matrix"))
        if like := name if name in published else next(alike, None):
            return peak * published[like] / _rates(relative)[like]
    return peak * (_UNPUBLISHED_MATRIX_SHARE if is_matrix else _UNPUBLISHED_SHARE)


def _shortfall(card: Roof, name: str, wanted: float) -> str:
    if name in TRAITS:
        trait = TRAITS[name]
        return f"{card.name} is not {trait.means}" if wanted and not trait.holds(card) else ""
    if name == "memory_bytes":
        most, unit, verb = card.memory_bytes or math.inf, "B", "holds"
    else:
        unit = "B/s" if name in ("dram", "l2") else "FLOP/s"
        most, verb = sustained(card, name), "sustains"
    if wanted <= most * (1 + _ROUNDING):
        return ""
    figures = [format_quantity(each, unit) for each in (wanted, most)]
    return f"It takes {figures[0]}, and {card.name} {verb} {figures[1]}"


def _timings(drill: Drill, card: Roof, scope: Scope) -> Iterator[tuple[list[str], float]]:
    """The rates of the points that it draws, each with the card's names for the line overhead."""
    drawn = drill.chart.drawn(scope) if drill.chart else None
    answers = (step.answer_chart(drawn, None, scope) for step in drill.steps)
    for chart in filter(None, (drawn, *answers)):
        for roof, point in product(chart.roofs, chart.points):
            intensity, flops_per_s = point.figures
            bytes_per_s = intensity and flops_per_s / intensity
            peak = _line_over(flops_per_s, roof.peaks_flops_per_s)
            bandwidth = _line_over(bytes_per_s, roof.bandwidths_bytes_per_s)
            # A point on the roof is the best case, and one above it is meant to be wrong.
            if flops_per_s < _ON_THE_ROOF * peak and bytes_per_s < _ON_THE_ROOF * bandwidth:
                yield _names_of(peak, card.compute_flops_per_s), flops_per_s
                yield _names_of(bandwidth, card.memory_bytes_per_s), bytes_per_s


def _line_over(rate: float, lines: Mapping[str, float]) -> float:
    return min((line for line in lines.values() if line > _ON_THE_ROOF * rate), default=0)


def _names_of(figure: float, rates: Mapping[str, float]) -> list[str]:
    return [name for name, rate in rates.items() if math.isclose(rate, figure, rel_tol=_ROUNDING)]


def _rates(roof: Roof) -> dict[str, float]:
    return {**roof.compute_flops_per_s, **roof.memory_bytes_per_s}


def _card_of(roof: Roof) -> Card | None:
    if roof.source != "datasheet":
        return matching_card(roof.name, roof.compute_units)
    return next((card for card in cards() if card.name == roof.name.partition(",")[0]), None)


def _one_device(roof: Roof) -> Roof:
    card = _card_of(roof) if roof.source == "datasheet" else None
    return card.roof(one_die=True) if card and card.dies > 1 else roof


@cache
def _card_names() -> tuple[re.Pattern[str], dict[str, Roof]]:
    """The well-known cards as prose names them: `H100`, `RX 7900 XTX`."""
    known = (card for card in cards() if card.well_known)
    by_name = {re.sub(r"( 80GB)? SXM2?", "", card.name): card.roof() for card in known}
    return re.compile(rf"\b({'|'.join(by_name)})s?\b(?! PCIe| 40GB)"), by_name

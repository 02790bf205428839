"""One page for the last day: the formulas, a card's figures, and the user's own slips."""

from collections.abc import Iterable, Iterator

from drillroof.expr.format import format_quantity
from drillroof.files import read_toml
from drillroof.locations import bundled
from drillroof.roofs.lookup import find_roof, pinned_roof
from drillroof.roofs.roof import Roof, ceiling_name
from drillroof.study.readiness import readiness
from drillroof.study.study import Study
from drillroof.views.document import Heading, Part, Span, Table, prose
from drillroof.views.pictures.threads import unit_of
from drillroof.views.statistics import slips
from drillroof.waves.cards import card_of, flagship

_CEILINGS = ("fp32", "bf16_matrix", "fp8_matrix")
_SLIPS_SHOWN = 5


def sheet_roof(study: Study) -> Roof:
    """The pinned roof, or else the chosen vendor's flagship."""
    return pinned_roof() or find_roof(flagship(study.settings.vendor).name)


def sheet(study: Study, roof: Roof) -> Iterator[Part]:
    """The whole page."""
    formulas = read_toml(bundled("drills") / "common" / "sheet.toml", 1)["formulas"]
    yield from (Heading("Formulas"), _labelled(formulas.items()))
    yield from (Heading(roof.label), _figures(roof), Heading("Your slips"))
    made = study.statistics().slips[:_SLIPS_SHOWN]
    yield from (
        slips("", made) if made else prose("None yet. Any that you make will be here.", "muted")
    )
    if shaky := [t.deck.title for t in readiness(study.progress()) if t.verdict == "shaky"]:
        yield from prose(f"Go slowly on: {', '.join(shaky)}.")


def _figures(roof: Roof) -> Table:
    """The figures of a card that an interview is likely to need."""
    peaks, has_dram = roof.compute_flops_per_s, "dram" in roof.memory_bytes_per_s
    level = "dram" if has_dram else next(iter(roof.memory_bytes_per_s))
    capacity = f", {format_quantity(roof.memory_bytes, 'B')}" if roof.memory_bytes else ""
    rows = [("Memory", format_quantity(roof.bandwidth_bytes_per_s(level), "B/s") + capacity)]
    shown = [name for name in _CEILINGS if name in peaks]
    for name in shown if shown[1:] else list(peaks)[: len(_CEILINGS)]:
        ridge = format_quantity(roof.ridge_flops_per_byte(name, level), "FLOP/B")
        rows.append(
            (ceiling_name(name), f"{format_quantity(peaks[name], 'FLOP/s')}, ridge {ridge}")
        )
    if card := card_of(roof):
        rules = card.rules
        wave, shared = ("Wave", "LDS") if rules.vendor == "amd" else ("Warp", "Shared memory")
        lanes = f"{rules.wave_lanes} lanes; memory moves in blocks of {rules.transaction_bytes} B"
        held = f"{rules.shared_bytes_per_unit // 1024} KiB in each {unit_of(rules)}"
        rows += [(wave, lanes), (shared, f"{held}, in {rules.banks} banks")]
    return _labelled(rows)


def _labelled(rows: Iterable[tuple[str, str]]) -> Table:
    return Table([(Span(name, "muted"), text) for name, text in rows], headed=False, wraps=1)

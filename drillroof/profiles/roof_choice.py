"""Which roof a recording implies, and what to say when the roof in use may be the wrong one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from drillroof.expr.format import format_quantity
from drillroof.profiles.recording import RecordedGpu, Recording
from drillroof.profiles.row import ProfileRow
from drillroof.roofs.datasheets import cards, matching_datasheet
from drillroof.roofs.roof import Roof

_MEMORY_AGREES_WITHIN = 0.15  # A datasheet's GB may be GiB, and a driver keeps some back.
_CLOCKS_LOWERED_BELOW = 0.9


def own_roof(recording: Recording) -> Roof | None:
    """The profiler's ceilings, or else its card's datasheet. Several that fit must be alike."""
    fits = _matching_roofs(recording.gpu)
    if recording.roof or not fits or not all(_have_same_figures(each, fits[0]) for each in fits):
        return recording.roof
    return replace(fits[0], name=" or ".join(each.name for each in fits))


def roof_notes(
    recording: Recording, asked: Roof | None, rows: Sequence[ProfileRow]
) -> Iterator[str]:
    """Doubts about the roof, which is the one `asked` for or else the recording's own."""
    roof, gpu, fits = asked or own_roof(recording), recording.gpu, _matching_roofs(recording.gpu)
    if roof is None:
        names = " and ".join(each.name for each in fits) or "no one datasheet"
        cause = f'says "{gpu}", which fits {names}' if str(gpu) else "names no GPU"
        yield f"The file {cause}. To place its kernels, name the card with --gpu."
        return
    if recording.source == "nsight-compute" and recording.roof:
        share = recording.roof.peak_flops_per_s() / roof.compute_flops_per_s.get("fp32", 1)
        if share < _CLOCKS_LOWERED_BELOW:
            yield (
                f"At the clocks of this run, the GPU's peak was {format_quantity(share, '%')} of "
                f"{roof.name}'s. Leave out --gpu, or record with `ncu --clock-control none`."
            )
    elif recording.source == "nsight-compute":
        yield "Nsight lowers the clocks, and so the roof, unless given `--clock-control none`."
    products = (row for row in rows if row.work and row.work.units == "matrix")
    lacked = {row.dtype or "" for row in products if row.ceiling in ("fp32", "fp16")}
    lacked -= {"fp32", "fp64"}
    if lacked and roof.source != "given":
        yield (
            f"{roof.label} has no {' or '.join(sorted(lacked))} matrix ceiling, so a vector one "
            "stands in, which matrix units can beat."
        )
    if asked and asked.architecture:
        is_other = not asked.architecture.startswith(gpu.architecture)
        if is_other or (fits and not any(_have_same_figures(asked, each) for each in fits)):
            yield f'The file says "{gpu}", but it is placed on {asked.label}, as you asked.'


def _matching_roofs(gpu: RecordedGpu) -> list[Roof]:
    """The datasheet of the card named, or if no model is, all that fit the other facts."""
    if named := matching_datasheet(gpu.name, gpu.compute_units):
        # With fewer units it is a partition of the card, or another part.
        return [named] if gpu.compute_units in (None, named.compute_units) else []
    is_unnamed = re.fullmatch(r"(?i)|AMD Radeon Graphics|MI[23][05]0", gpu.name)
    if not (is_unnamed and gpu.architecture.startswith("gfx") and gpu.compute_units):
        return []
    return [
        roof
        for roof in (card.roof(one_die=True) for card in cards())
        if roof.architecture.startswith(gpu.architecture)
        and roof.compute_units == gpu.compute_units
        and not (
            gpu.memory_bytes
            and roof.memory_bytes
            and abs(gpu.memory_bytes / roof.memory_bytes - 1) > _MEMORY_AGREES_WITHIN
        )
    ]


def _have_same_figures(one: Roof, other: Roof) -> bool:
    ours, theirs = (
        {**each.compute_flops_per_s, **each.memory_bytes_per_s} for each in (one, other)
    )
    return all(abs(theirs.get(key, 0) / figure - 1) < 0.01 for key, figure in ours.items())

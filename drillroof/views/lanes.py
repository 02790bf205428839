"""Pictures of one wave's request: its lanes on memory blocks, or on the banks of shared memory.

Addresses are in bytes, one for each lane, with None for a lane that is idle.
"""

from collections.abc import Iterable
from itertools import groupby

from drillroof.text import counted, percent
from drillroof.views.document import SILENCE, Document, Paragraph, Picture, Span, Words, said_as
from drillroof.waves import rules as card
from drillroof.waves.rules import BANK_BYTES, Addresses, CardRules

_BLOCK_CELLS = 32
_BANKS_A_ROW = 16
_MOST_RUNS = 2


def lanes_on_blocks(
    rules: CardRules, addresses: Addresses, width_bytes: int = 4, most_rows: int = 8
) -> Document:
    """A row for each block that is moved, with the bytes that are used filled in."""
    size, blocks = rules.transaction_bytes, card.blocks_touched(rules, addresses, width_bytes)
    lanes_at: dict[int, list[int]] = {}
    touched = set()
    for lane, address in enumerate(addresses):
        for byte in range(address, address + width_bytes) if address is not None else ():
            lanes_at.setdefault(byte * _BLOCK_CELLS // size, []).append(lane)
            touched.add(byte)
    shown = blocks if len(blocks) <= most_rows else blocks[: most_rows - 1]
    digits = len(str(max(shown, default=0)))
    rows: list[Words] = []
    for block in shown:
        cells = [lanes_at.get(block * _BLOCK_CELLS + at, []) for at in range(_BLOCK_CELLS)]
        bar = [Span("■", "memory") if lanes else Span("·", "faint") for lanes in cells]
        inside = sum(byte // size == block for byte in touched)
        bar = said_as(bar, f"has {inside} of its {size} B used, by")
        who = _lanes(lane for lanes in cells for lane in lanes)
        rows.append([Span(f"block {block:>{digits}}  ", "muted"), bar, Span(f"  {who}", "muted")])
    if len(shown) < len(blocks):
        rows.append(Span(f"and {len(blocks) - len(shown)} more", "muted"))
    yield Picture(rows)
    if blocks:
        used = card.bytes_used(addresses, width_bytes)
        moved = len(blocks) * size
        yield Paragraph(
            f"The wave moves {counted(len(blocks), 'memory block')} of {size} B, and uses "
            f"{percent(used / moved)} of {'its' if len(blocks) == 1 else 'their'} bytes."
        )


def lanes_on_banks(
    rules: CardRules, addresses: Addresses, width_bytes: int = 4, store: bool = False
) -> Document:
    """How many different words each bank is asked for, by the lanes that conflict the most."""
    phases = card.bank_phases(rules, addresses, width_bytes, store)
    passes = card.phase_passes(rules, addresses, width_bytes, store)
    active = {lane: address for lane, address in enumerate(addresses) if address is not None}
    if not active:
        return
    ways, phase = max(
        ((n, lanes) for n, lanes in zip(passes, phases, strict=True) if active.keys() & lanes),
        key=lambda pair: pair[0],
    )
    words = card.bank_words(rules, [active.get(lane) for lane in phase], width_bytes)
    rows: list[Words] = []
    for first in range(0, rules.banks, _BANKS_A_ROW):
        banks = range(first, first + _BANKS_A_ROW)
        rows.append(Span("bank " + "".join(f"{bank:>3}" for bank in banks), "muted"))
        rows.append([Span("words", "muted"), [_bank(words[bank]) for bank in banks]])
    asked = (
        f"{counted(words[bank], 'word')} of bank {bank}"
        for bank in range(rules.banks)
        if words[bank]
    )
    counts = {count for count in words.values() if count}
    alike = f"{counted(max(counts), 'word')} of each of {counted(len(+words), 'bank')}"
    said = f"The lanes want {alike if len(counts) == 1 < len(+words) else ', '.join(asked)}."
    yield Picture([said_as(row, SILENCE if at else said) for at, row in enumerate(rows)])
    if ways > 1:
        bank = min(bank for bank in words if words[bank] == ways)
        rivals = [n for n in phase if card.bank_words(rules, [active.get(n)], width_bytes)[bank]]
        who = _lanes(rivals).capitalize()
        says = f"{who} want {ways} different words of bank {bank}, so they take turns."
    else:
        says = f"No bank is asked for two different {BANK_BYTES}-byte words at once."
    if len(phases) > 1:
        says = f"Lanes go to the banks {len(phase)} at a time. {says}"
    yield Paragraph(f"{says} The whole wave takes {counted(sum(passes), 'pass', 'passes')}.")


def _bank(words: int) -> Span:
    return Span(f"{words or '·':>3}", "bad" if words > 1 else "memory" if words else "faint")


def _lanes(lanes: Iterable[int]) -> str:
    """`lane 3`, `lanes 0-7`, `lanes 0-3, 20-23`, or `8 lanes` if they are scattered."""
    ordered = sorted(set(lanes))
    groups = groupby(enumerate(ordered), key=lambda pair: pair[1] - pair[0])
    runs = [[lane for _, lane in run] for _, run in groups]
    if len(runs) > _MOST_RUNS:
        return f"{len(ordered)} lanes"
    listed = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"lanes {listed}" if ordered[1:] else f"lane {listed}"

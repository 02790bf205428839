"""What holds for the shipped decks as a whole."""

from collections import Counter

import pytest

from drillroof.decks.attempt import Attempt
from drillroof.decks.load.check import check_deck
from drillroof.decks.load.library import load_library, shared_slips
from drillroof.decks.question import draw
from drillroof.locations import bundled

LIBRARY = load_library([bundled("drills")])
ON_PAPER = [entry for entry in LIBRARY.entries.values() if not entry.drill.runs_kernels]


@pytest.fixture(scope="module")
def attempts():
    return [Attempt(draw(entry, seed)) for entry in ON_PAPER for seed in range(12)]


@pytest.mark.parametrize("deck", LIBRARY.decks.values(), ids=LIBRARY.decks)
def test_each_deck_checks_and_teaches(deck):
    # Fifty draws reach every roof. An exercise reads no roof, and draws nothing.
    assert check_deck(deck, set(), draws=8 if deck.id == "code" else 50) == []
    assert deck.notes
    assert not deck.slips
    for entry in deck.entries:
        assert set(entry.drill.tags) <= {"kernels", "serving", "training", "perception"}
        marked = [step for step in entry.drill.steps if step.kind not in ("spoken", "run", "show")]
        assert all(step.hint and step.why for step in marked), entry.id


def test_every_deck_loads_and_every_shared_slip_can_be_caught_on_paper():
    assert LIBRARY.faults == []
    assert {slip for entry in ON_PAPER for slip in entry.drill.slips} == set(shared_slips())


def test_guessing_does_not_pay(attempts):
    verdicts, letters, lengths = Counter(), Counter(), Counter()
    for attempt in attempts:
        for posed in (attempt.pose(step) for step in attempt.steps if step.guessable):
            if posed.step.kind == "bound":
                verdicts[posed.key] += 1
            elif posed.step.kind == "choice" and not posed.step.several:
                letters[posed.key] += 1
                right = len(posed.options[posed.tokens.index(posed.key)])
                others = sorted(map(len, posed.options))
                lengths[
                    "longest" if right > others[-2] else "shortest" if right < others[1] else ""
                ] += 1
    assert max(verdicts.values()) <= 0.6 * verdicts.total()
    assert verdicts["neither"] >= 0.1 * verdicts.total()
    assert max(letters.values()) <= 0.35 * letters.total()
    assert max(lengths["longest"], lengths["shortest"]) <= 0.35 * lengths.total()


def test_amd_is_drawn_at_least_half_the_time(attempts):
    vendors = Counter(a.question.roof.vendor for a in attempts if a.question.roof)
    assert vendors["AMD"] >= vendors.total() / 2

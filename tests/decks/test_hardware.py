"""A drill is drawn only where its story could happen, and `decks check` holds a deck to that."""

from dataclasses import replace

import pytest

from drillroof.decks.hardware import sustained
from drillroof.decks.load.check import LAPTOP_CPU, check_deck
from drillroof.decks.load.read import load_deck
from drillroof.decks.question import draw
from drillroof.roofs.lookup import find_roof

ANY_STEP = 'kind = "quantity"\nask = "One?"\nanswer = 1'
TIMED_GEMM = """kind = "bound"
ask = "What binds it?"
intensity = 2000
peak = "gpu.bf16_matrix"
bandwidth = "gpu.dram"
share = "share"
"""
SEEDS = range(30)


@pytest.fixture
def deck(tmp_path):
    def load(prompt, keys="", step=ANY_STEP):
        path = tmp_path / "deck.toml"
        head = 'format = 1\nid = "d"\ntitle = "D"\n[[drill]]\nid = "a"\ntitle = "A"\n'
        path.write_text(f"{head}prompt = '{prompt}'\n{keys}\n[[drill.step]]\n{step}", "utf-8")
        return load_deck(path)

    return load


def drawn(deck, gpu=None):
    return [draw(deck.entries[0], seed, gpu and find_roof(gpu)) for seed in SEEDS]


def faults(deck):
    return "\n".join(check_deck(deck, set(), draws=60))


@pytest.mark.parametrize(
    ("gpu", "name", "rate"),
    [
        ("mi300x", "bf16_matrix", 708e12),
        ("mi300a", "bf16_matrix", 981e12 * 708 / 1307),
        ("h100", "fp16_matrix", 794e12),
        ("7900 xtx", "bf16_matrix", 0.8 * 123e12),
        ("7900 xtx", "dram", 0.88 * 960e9),
        ("device-r", "dram", 4e12),
    ],
)
def test_a_card_sustains_what_is_published_for_it_or_its_kin(gpu, name, rate):
    assert sustained(find_roof(gpu), name) == pytest.approx(rate)


@pytest.mark.parametrize(
    ("need", "has", "lacks"),
    [
        ("server = true", "l4", "4090"),
        ("server = true", "mi210", "780m"),
        ("own_memory = true", "mi300x", "mi300a"),
        ("matrix = true", "7600", "6800 xt"),
        ("bf16 = true", "a10", "v100"),
        ("faster_matrix = '2 > 1'", "9070", "a100"),
        ("slow_fp64 = true", "l40s", "mi250x"),
        ("memory_bytes = 10e9", "6700 xt", "6600"),
        ("dram = '0.85 * gpu.dram'", "h100", "mi300x"),
    ],
)
def test_the_users_card_is_used_only_if_it_has_what_the_story_needs(deck, need, has, lacks):
    needy = deck("{gpu}", f"needs.{need}")
    assert all(question.roof == find_roof(has) for question in drawn(needy, has))
    assert not any(q.roof.name.startswith(find_roof(lacks).name) for q in drawn(needy, lacks))


def test_a_measured_roof_is_known_by_its_drivers_name(deck):
    (entry,) = deck("{gpu}", "needs.server = true").entries
    measured = replace(LAPTOP_CPU, kind="gpu", name="AMD Instinct MI300X VF")
    assert draw(entry, 0, measured).roof == measured
    assert draw(entry, 0, replace(measured, name="AMD Radeon Graphics")).roof.source == "datasheet"


def test_a_kernel_gets_one_die_unless_the_drill_names_the_card(deck):
    prompt = "{gpu}: {gpu.dram:B/s}"
    assert drawn(deck(prompt), "mi250")[0].prompt == "MI250 (one of its two chips): 1.64 TB/s"
    for keys in ("gpus = ['MI250']", "require = 'gpu.name == \"MI250\"'"):
        assert drawn(deck(prompt, keys))[0].prompt == "MI250: 3.28 TB/s"


def test_a_small_card_is_drawn_only_when_asked_for(deck):
    (entry,) = deck("{gpu}").entries
    assert all(draw(entry, seed).roof.memory_bytes >= 16e9 for seed in range(200))
    assert drawn(deck("{gpu}", "gpus = ['Radeon 780M']"))[0].prompt == "Radeon 780M"


def test_a_timing_that_the_card_cannot_reach_moves_to_another_and_keeps_its_verdict(deck):
    timed = deck("{gpu}", "given.share = [0.2, 0.75]", TIMED_GEMM)
    on_mi300x = {(q.roof.name == "MI300X", q.scope.number("share")) for q in drawn(timed, "mi300x")}
    assert on_mi300x == {(True, 0.2), (False, 0.75)}
    assert not faults(timed)


def test_a_replaced_draw_is_drawn_again_from_its_record(deck):
    timed = deck("{gpu} {share}", "given.share = [0.52, 0.7, 0.8, 0.9]", TIMED_GEMM)
    for question in drawn(timed, "mi300x"):
        assert question.prompt == "MI300X 0.52"
        assert draw(question.entry, question.seed, gpu=question.gpu).prompt == question.prompt


@pytest.mark.parametrize(
    ("prompt", "keys", "step"),
    [
        ("{gpu}", "gpus = ['MI300X']\ngiven.share = 0.8", TIMED_GEMM),
        (
            "On {card}.",
            "given = { card = 'an MI300X', share = 0.8 }",
            TIMED_GEMM.replace('"gpu.bf16_matrix"', "1307e12").replace('"gpu.dram"', "5.3e12"),
        ),
        (
            "{gpu}",
            "gpus = ['MI300X']\nchart.peaks.p = 'gpu.bf16_matrix'\nchart.bandwidths.b = 5.3e12\n"
            "chart.points = [{ name = 'K', intensity = 900, rate = 1.0456e15 }]",
            ANY_STEP,
        ),
    ],
)
def test_a_deck_with_no_possible_draw_is_asked_and_reported(deck, prompt, keys, step):
    impossible = deck(prompt, keys, step)
    assert "MI300X" in drawn(impossible)[0].prompt
    assert "It takes 1.05 PFLOP/s, and MI300X sustains 708 TFLOP/s" in faults(impossible)


@pytest.mark.parametrize(
    ("prompt", "need"),
    [
        ("You send it to {gpu} over PCIe.", "own_memory"),
        ("You serve it on 4 x {gpu}.", "server"),
        ("On {gpu}, run it at a higher peak.", "faster_matrix"),
        ("On {gpu}, it is staged in LDS.", "gpu"),
        ("On {gpu}, it runs on the matrix cores.", "matrix"),
    ],
)
def test_a_story_that_needs_more_than_it_declares_is_reported(deck, prompt, need):
    assert f'Add "needs.{need} = true"' in faults(deck(prompt))
    assert not faults(deck(prompt, f"needs.{need} = true"))


@pytest.mark.parametrize(
    ("prompt", "told"),
    [
        ("It moves {n} bytes.", '"1 bytes"'),
        ("Used {n} times.", '"1 times"'),
        ("Its ridge is {149 / 16}.", '"9.3125"'),
        ("Its ridge is {gpu.fp32 / gpu.dram}.", "{gpu.fp32 / gpu.dram:}"),
        ("{n:bytes}, {n} is few, {n} x {n} filters, {n} ms, {149 / 16:}, {exact}, {n / 32}", ""),
    ],
)
def test_ugly_wording_is_reported(deck, prompt, told):
    found = faults(deck(prompt, "given = { n = [1, 2], exact = 9.3125 }"))
    assert told in found if told else not found


def test_an_unknown_need_is_reported(deck):
    assert 'Did you mean "server"' in faults(deck("{gpu}", "needs.servre = true"))

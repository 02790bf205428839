"""Answers as people really type them: points, options by name, and the prompt's own symbols."""

import random

import pytest

from drillroof.decks.attempt import Attempt
from drillroof.decks.glossary import find_term, in_words_of
from drillroof.decks.load.library import load_library
from drillroof.decks.load.read import load_deck
from drillroof.decks.question import draw
from drillroof.decks.steps.point import read_point
from drillroof.decks.steps.spoken import read_ticks
from drillroof.errors import UsageError
from drillroof.expr.options import read_options
from drillroof.expr.syntax import ExprError
from drillroof.locations import bundled

LEVELS = ["LDS (shared memory)", "Registers", "Global memory, behind the L2", "LayerNorm"]
MOVES = ["Do not fuse them", "Add more waves, since memory is idle", "Use a larger tile"]


@pytest.fixture
def ask(tmp_path):
    def attempt(prompt, unit, answer, estimate=False):
        (tmp_path / "d.toml").write_text(
            f'format = 2\nid = "d"\ntitle = "D"\n[[drill]]\nid = "a"\ntitle = "A"\n'
            f'prompt = "{prompt}"\ngiven = {{ secret = 7 }}\n[[drill.step]]\nkind = "quantity"\n'
            f'ask = "With w = 2?"\nunit = "{unit}"\nanswer = {answer}',
            encoding="utf-8",
        )
        return Attempt(draw(load_deck(tmp_path / "d.toml").entries[0], 0, estimate=estimate))

    return attempt


@pytest.mark.parametrize(
    "text",
    [
        *("2.5, 6.15 TFLOP/s", "(2.5, 6.15 TFLOP/s)", "[2.5; 6.15]", "(2.5,6.15)", "2.5 6.15"),
        *("2.5 FLOP/B 6,150 GFLOP/s", "2.5 FLOP/B at 6.15 TFLOP/s", "2.5 and 6.15e12"),
        *("I = 2.5, P = 6.15 TFLOP/s", "6.15 TFLOP/s @ 2.5 FLOP/B", "2,5, 6,15", "(5/2), (6.15)"),
        *("(5/(1+1), min(6.15, 9))", "2.5, 6,150 GFLOP/s."),
    ],
)
def test_a_point_may_be_written_many_ways(text):
    assert read_point(text).figures == pytest.approx((2.5, 6.15e12))


@pytest.mark.parametrize("text", ["1,500", "1 500", "2.5", "1, 2, 3", "2.5, 6 GB", "()", "1 / 6"])
def test_an_unclear_point_is_refused(text):
    with pytest.raises(ExprError):
        read_point(text)


@pytest.mark.parametrize(
    ("text", "options", "picked"),
    [
        ("registers", LEVELS, [1]),
        ("in a register", LEVELS, [1]),
        ("layer norm", LEVELS, [3]),
        ("shared memory", LEVELS, [0]),
        ("b) Registers", LEVELS, [1]),
        ("option c", LEVELS, [2]),
        ("registers, LDS and global memory", LEVELS, [1, 0, 2]),
        ("registers > lds -> c", LEVELS, [1, 0, 2]),
        ("Y X Z", ["Z", "Y", "X"], [1, 2, 0]),
        ("y,x,z", ["Kernel Z", "Kernel Y", "Kernel X"], [1, 2, 0]),
        ("a b", ["B", "A"], [0, 1]),
        ("cab", ["copy", "sum", "cab"], [2]),
        ("4", ["1/4", "4", "14"], [1]),
        ("four", ["1/4", "4", "14"], [1]),
        ("larger tiles", MOVES, [2]),
        ("memory", LEVELS, None),
        ("a) Registers", LEVELS, None),
        ("not registers", LEVELS, None),
        ("registers or LDS", LEVELS, None),
        ("b, registers", LEVELS, None),
        ("fuse", MOVES, None),
        ("memory", MOVES, None),
        ("fewer launches", ["Fewer bytes", "Launches", "FLOPs"], None),
        ("the", LEVELS, None),
        ("e", LEVELS, None),
        ("", LEVELS, None),
    ],
)
def test_options_may_be_named_where_that_is_clear(text, options, picked):
    if picked is None:
        with pytest.raises(ExprError, match="Use the letters"):
            read_options(text, options)
    else:
        assert read_options(text, options) == picked


def test_every_shipped_option_is_read_as_itself():
    for entry in load_library([bundled("drills")]).entries.values():
        if not entry.drill.runs_kernels:
            attempt = Attempt(draw(entry, 0))
            for posed in map(attempt.pose, attempt.steps):
                for at, option in enumerate(posed.options if posed.tokens[:1] == ("a",) else ()):
                    assert read_options(option, posed.options) == [at], entry.id


@pytest.mark.parametrize(
    ("text", "unit", "answer"),
    [
        ("2MNK", "GFLOP", 2 * 8 * 4096 * 4096),
        ("2*m*n*k", "GFLOP", 2 * 8 * 4096 * 4096),
        ("2 x M x N x K FLOP", "GFLOP", 2 * 8 * 4096 * 4096),
        ("2MNK = 268 MFLOP", "GFLOP", 2 * 8 * 4096 * 4096),
        ("2K", "FLOP", 8192),
        ("2K", "FLOP", 2000),
        ("w(MK + NK + MN)", "MB", 2 * (4096 * 4096 + 2 * 8 * 4096)),
        ("4s^2 B", "FLOP", 4 * 2**20 * 3),
        ("2MNK FLOP / P", "µs", 268435456 / 1.3e15),
        ("wNK / 4 TB/s", "µs", 2 * 4096**2 / 4e12),
        ("5 MB", "MB", 5e6),
    ],
)
def test_an_answer_may_use_the_symbols_that_the_question_states(ask, text, unit, answer):
    prompt = "M = 8 and N = K = 4,096, with s = 2^10, B = 3 and P = 1.3 PFLOP/s."
    assert ask(prompt, unit, answer).answer(text).verdict == "right"


@pytest.mark.parametrize("text", ["secret", "2n", "2q", "2d"])
def test_other_symbols_are_not_guessed(ask, text):
    attempt = ask("Tests use n = 4 and n = 8, and d = 4 x 16.", "", 7)
    assert attempt.answer(text).verdict == "unread"


@pytest.mark.parametrize(
    ("text", "unit", "echo"),
    [
        ("2*32*4096*14336", "GFLOP", "3.76 GFLOP"),
        ("138000", "MB", "138 kB (or 138,000 MB)"),
        ("4096", "MB", "4,096 MB (or 4.1 kB)"),
        ("136e-6", "µs", "136 µs (or 0.000136 µs)"),
        ("2e-7", "ms", "200 ns"),
        ("0.5", "ms", "0.5 ms (or 500 ms)"),
    ],
)
def test_the_likelier_reading_is_shown_first_whatever_the_key(ask, text, unit, echo):
    assert {ask("P", unit, key).echo(text) for key in (1e-9, 1e20)} == {echo}


def test_an_estimate_does_not_invite_the_arithmetic_that_it_refuses(ask):
    attempt = ask("M = 8.", "", 16, estimate=True)
    assert attempt.request.form.how == "one number"
    assert [attempt.answer(t).verdict for t in ("2*M", "sixteen")] == ["unread", "right"]
    assert ask("P", "", 16).request.form.how == "a number or arithmetic"


def test_fuzzed_answers_are_read_or_refused(ask):
    generator = random.Random(6)
    attempt = ask("M = 8, s = 4 and x = 2 GB.", "MB", 1)
    pieces = [
        *"0159.,;/*^()[] abMsxİſK\x00",
        " and ",
        "half",
        "two",
        "hundred",
        " point ",
        "a ",
        "SM",
    ]
    readers = [attempt.echo, read_point, lambda text: read_options(text, LEVELS)]
    readers += [
        lambda text: read_ticks(text, "123"),
        lambda text: in_words_of("amd", text),
        find_term,
    ]
    read = 0
    for _ in range(400):
        text = "".join(generator.choices(pieces, k=generator.randint(1, 6)))
        for reader in readers:
            try:
                read += bool(reader(text))
            except UsageError as error:
                assert str(error)
    assert read > 100

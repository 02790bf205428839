import math
import random

import pytest

from drillroof.expr.format import format_quantity
from drillroof.expr.quantity import read_answer, read_value
from drillroof.expr.syntax import ExprError


@pytest.mark.parametrize(
    ("text", "unit", "value"),
    [
        ("2*4096^3", "FLOP", 137_438_953_472),
        ("2 × 4096³", "FLOP", 137_438_953_472),
        ("2x4096x4096", "", 33_554_432),
        ("2**20", "", 1_048_576),
        ("2^3^2", "", 512),
        ("-2^2", "", -4),
        ("2(3+4)", "", 14),
        ("10 − 4 ÷ 2", "", 8),
        ("1.5 TB/s", "B/s", 1.5e12),
        ("3 gb/s", "B/s", 3e9),
        ("3 Gb/s", "B/s", 3.75e8),
        ("400 Gbps", "B/s", 5e10),
        ("50 GBps", "B/s", 5e10),
        ("3 gigabytes per second", "B/s", 3e9),
        ("3 KB", "B", 3000),
        ("2 GiB", "B", 2_147_483_648),
        ("64 kib", "B", 65_536),
        ("16 bits", "B", 2),
        ("40 tflops", "FLOP/s", 4e13),
        ("40 TFLOPS", "FLOP", 4e13),
        ("40 TFLOPs/s", "FLOP/s", 4e13),
        ("2 TOPS", "FLOP/s", 2e12),
        ("120 gflops / 60 tflops", "s", 2e-3),
        ("8.6 µs", "s", 8.6e-6),
        ("8.6 μs", "s", 8.6e-6),
        ("8.6us", "ms", 8.6e-6),
        ("2 min", "s", 120),
        ("3 days", "s", 259_200),
        ("1/6", "", 1 / 6),
        ("1/6 FLOP/B", "FLOP/B", 1 / 6),
        ("0.25 flops per byte", "FLOP/B", 0.25),
        ("100 + 38 MB", "B", 138e6),
        ("(3 + 4) MB * 2", "B", 14e6),
        ("138 MB / 4 TB/s", "s", 34.5e-6),
        ("138 MB / 4x10^12 B/s", "s", 34.5e-6),
        ("max(1 ms, 4 GB / 1 TB/s)", "s", 4e-3),
        ("12 ms / 80%", "s", 0.015),
        ("100 / 80%", "", 125),
        ("13%", "%", 0.13),
        ("40/3 %", "%", 0.4 / 3),
        ("8 TFLOP/s / 64 TFLOP/s", "%", 0.125),
        ("1,024", "", 1024),
        ("1,365.5", "", 1365.5),
        ("1,048,576", "", 1_048_576),
        ("1 024", "", 1024),
        ("1\u202f500", "", 1500),
        ("1_000_000", "", 1e6),
        ("0,25", "", 0.25),
        ("0,125", "", 0.125),
        ("1,5", "", 1.5),
        ("1,0245", "", 1.0245),
        ("max(1,200)", "", 200),
        ("1.38x10^-1", "", 0.138),
        ("1.38 × 10⁻¹", "", 0.138),
        ("8 / 4x10^3", "", 0.002),
        ("2^3x10^2", "", 800),
        ("136e-6", "s", 136e-6),
        ("~300", "", 300),
        ("about 300.", "", 300),
        ("I = 300", "", 300),
        ("8k", "", 8000),
        ("2k^2", "", 4e6),
        ("1.5 million tokens", "tokens", 1.5e6),
        ("70B", "", 7e10),
        ("70 B params", "billion parameters", 7e10),
        ("1.5 million", "million elements", 1.5e6),
        ("17G", "GFLOP", 17e9),
        ("8k", "MB", 8e9),
        ("70B", "B", 70),
        ("64 kB / 512 B", "", 125),
        ("4 warps", "waves", 4),
        ("5x", "x", 5),
        ("5×", "x", 5),
        ("50 tok/s", "tokens/s", 50),
        ("$0.50", "$", 0.5),
        ("1.3 peta flops or so", "GFLOP", 1.3e15),
        ("It's about 137 Billion FLOPs?", "GFLOP", 137e9),
        ("137B flops", "GFLOP", 137e9),
        ("FLOPs: 2*4096^3 ≈ 137 GFLOP", "GFLOP", 137e9),
        ("2x8Kx8Kx128", "", 16_384e6),
        ("2^{37}", "", 137_438_953_472),
        ("１３７\u200b", "", 137),
        ("½", "", 0.5),
        ("2 * 70B", "GB", 140e9),
        ("70B params * 2 bytes", "GB", 140e9),
        ("8192 * 8192 * 2B", "GB", 134_217_728),
        ("8k * 8k * 2B", "GB", 128e6),
        ("512B", "MB", 512),
        ("1 flop per 12 bytes", "FLOP/B", 1 / 12),
        ("0.5 FLOP·B⁻¹", "FLOP/B", 0.5),
        ("136 micro seconds", "µs", 136e-6),
        ("50 per cent of peak", "%", 0.5),
        ("x3", "x", 3),
        ("3-fold", "x", 3),
        ("3x faster", "x", 3),
        ("120 T/s", "tokens/s", 120),
        ("120 tokens a second", "tokens/s", 120),
        ("32 / 8 ms", "tokens/s", 4000),
        ("4 work-groups", "groups", 4),
        ("140-130", "", 10),
        ("ceil(0.1 * 3 / 0.1)", "", 3),
        ("+".join("1" * 500), "", 500),
        ("(" * 50 + "7" + ")" * 50, "", 7),
    ],
)
def test_reads_what_people_type(text, unit, value):
    assert read_value(text, unit) == pytest.approx(value, rel=1e-12)


@pytest.mark.parametrize(
    ("text", "unit", "reason"),
    [
        ("", "", "nothing"),
        ("5m", "", "milli or million"),
        ("3 gbps", "B/s", "not a unit"),
        ("3 MB", "ms", "a size in bytes, but a time"),
        ("13%", "MB", "a plain number, but a size"),
        ("138 B", "GFLOP", "a size in bytes"),
        ("128 B / 4", "", "a size in bytes"),
        ("3 MB + 4", "MB", "clash"),
        ("floor(1.5 GB) * 2", "GB", "clash"),
        ("1.234,5", "", "two ways"),
        ("12,34,567", "", "two ways"),
        ("1234,567", "", "two ways"),
        ("1.2.3", "", "two ways"),
        ("max(1,024, 5)", "", "two ways"),
        ("0x10", "", "two ways"),
        ("130-140 MB", "MB", "a range"),
        ("40-50%", "%", "a range"),
        ("1.36x10-4", "s", "lost its"),
        ("1/2 billion", "", "two ways"),
        ("1½", "", "operator is missing"),
        ("137 for n = 4096", "", "not a unit"),
        ("30% faster", "x", "not a unit|operator is missing"),
        ("4096 * 2B", "GFLOP", "a size in bytes"),
        ("1 1/2", "", "operator is missing"),
        ("1 h 30 min", "s", "operator is missing"),
        ("3 < 4", "", "Did not expect"),
        ("(1 + 2", "", "never closed"),
        ("1/0", "", "divides by zero"),
        ("9**9**9", "", "too large"),
        ("3999999**3999999", "", "too large"),
        ("1e999", "", "out of range"),
        ("1e-999", "", "out of range"),
        ("1e300", "PFLOP", "too large"),
        ("(-8)**0.5", "", "no real value"),
        ("nan", "", "not a number"),
        ("__import__('os')", "", "Cannot read"),
        ("1" * 1001, "", "1,000 characters"),
        ("(" * 51 + "7" + ")" * 51, "", "50 deep"),
        ("-" * 900 + "1", "", "50 deep"),
        ("^".join("1" * 400), "", "50 deep"),
    ],
)
def test_refuses_with_the_reason(text, unit, reason):
    with pytest.raises(ExprError, match=reason):
        read_answer(text, unit)


def test_only_a_bare_number_has_two_readings():
    assert read_answer("136", "µs").values == pytest.approx((136e-6, 136))
    assert read_answer("13", "%").values == pytest.approx((0.13, 13))
    assert read_answer("136 µs", "µs").values == pytest.approx((136e-6,))
    assert read_answer("247", "FLOP/B").values == (247,)


@pytest.mark.parametrize("text", ["100 - 20%", "1 - 20%", "1-20%"])
def test_a_share_may_be_taken_from_a_hundred_or_from_one(text):
    assert pytest.approx(0.8) in read_answer(text, "%").values


@pytest.mark.parametrize("text", ["250", "2.5e-2", "2.5x10^3", "10^3", "8k", "1/6", "1,024 waves"])
def test_a_number_worked_in_the_head_is_not_arithmetic(text):
    assert not read_answer(text, "").is_arithmetic


@pytest.mark.parametrize("text", ["1310/5.3", "2*3", "4096^2", "sqrt(4)", "2x3", "2(3)"])
def test_arithmetic_is_noticed(text):
    assert read_answer(text, "").is_arithmetic


def test_what_is_printed_reads_back():
    generator = random.Random(1)
    for _ in range(2000):
        unit = generator.choice(["FLOP", "B/s", "s", "%", "FLOP/B", "", "GiB", "tokens/s"])
        value = 10 ** generator.uniform(-12, 26)
        assert read_value(format_quantity(value, unit), unit) == pytest.approx(value, rel=0.006)


def test_arithmetic_agrees_with_python():
    generator = random.Random(2)

    def expression(depth):
        if not depth:
            return f"{generator.randint(1, 99)}.0"
        left, right = expression(depth - 1), expression(generator.randrange(depth))
        return generator.choice(["{}+{}", "{}*{}", "({}-{})", "{}/({}+0.5)", "-{}*{}"]).format(
            left, right
        )

    for _ in range(500):
        text = expression(4)
        assert read_value(text) == pytest.approx(eval(text))


def test_fuzzed_text_gives_a_finite_value_or_a_clear_error():
    generator = random.Random(3)
    pieces = [*"0123456789.,+-*/^() eExk%$~²×_'\x00\x1b[", "1e308", "GB", "flops", "/s", " per "]
    pieces += ["min(", "sqrt(", "gcd(", "if(", "10^", "µs", "B", "٣", "½", "İ", "\ud800", "YiB"]
    read = 0
    for _ in range(8000):
        text = "".join(generator.choices(pieces, k=generator.randint(1, 9)))
        try:
            values = read_answer(text, generator.choice(["", "MB", "%", "µs"])).values
        except ExprError as error:
            assert str(error).endswith(".")
        else:
            assert all(math.isfinite(value) for value in values)
            read += 1
    assert read > 200


@pytest.mark.parametrize(
    ("text", "unit", "value"),
    [
        ("two", "", 2),
        ("3 hundred", "", 300),
        ("12 hundred and five", "", 1205),
        ("Twenty-four waves", "waves", 24),
        ("about sixty four", "", 64),
        ("two hundred and fifty-six", "", 256),
        ("a hundred", "", 100),
        ("three point five GB", "GB", 3.5e9),
        ("a million", "", 1e6),
        ("half a million", "", 5e5),
        ("half", "%", 0.5),
        ("two thirds", "", 2 / 3),
        ("a quarter", "FLOP/B", 0.25),
        ("one and a half ms", "ms", 1.5e-3),
        ("twice", "x", 2),
        ("four times faster", "x", 4),
        ("eightfold", "x", 8),
        ("200M*12/3.26ms", "GB/s", 200e6 * 12 / 3.26e-3),
        ("2*4096^3 / 1.3 ms", "TFLOP/s", 2 * 4096**3 / 1.3e-3),
        ("138e6 / 4 TB/s", "µs", 138e6 / 4e12),
        ("2*4096^3 / 138 MB", "FLOP/B", 2 * 4096**3 / 138e6),
        ("17.2 GFLOP / (2*8192^2)", "FLOP/B", 17.2e9 / (2 * 8192**2)),
    ],
)
def test_numbers_in_words_and_counts_without_a_unit_are_read(text, unit, value):
    assert pytest.approx(value) in read_answer(text, unit).values


@pytest.mark.parametrize(
    ("text", "unit", "reason"),
    [
        ("2.4/3.26ms", "GB/s", "a count per second"),
        ("3.26ms/(200M*12)", "GB/s", "a time"),
        ("138 MB / 4", "µs", "a size in bytes"),
        ("two or three", "", "not a unit"),
        ("sixty-fourth", "", "not a unit"),
        ("one fifty", "", "operator is missing"),
    ],
)
def test_unclear_words_and_bare_figures_are_refused_for_what_they_are(text, unit, reason):
    with pytest.raises(ExprError, match=reason):
        read_answer(text, unit)

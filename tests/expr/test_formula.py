import math
import random

import pytest

from drillroof.expr.formula import Formula
from drillroof.expr.syntax import ExprError


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("ceil(m / 64) * 256", 512),
        ("m < 50 or m > 99 and not m == 7", 1),
        ("if(m > 0, 1, 1 / 0)", 1),
        ("m == 0 and 1 / 0", 0),
        ("gcd(m, 32) + mod(m, 7) + log2(8) + abs(-1) + floor(sqrt(m))", 20),
        ("min(m, gpu.dram, 1e3)", 5),
        ("max(1,024)", 24),
    ],
)
def test_evaluates(text, value):
    assert Formula(text).evaluate({"m": 100, "gpu.dram": 5}) == value


def test_lists_its_names():
    assert Formula("if(a.b > c, min(d, 2), 3)").names == {"a.b", "c", "d"}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("2m", "operator is missing"),
        ("4 GB", "operator is missing"),
        ("log(m)", "not a function"),
        ("1 < m < 3", "do not chain"),
        ("sqrt(1, 2)", "takes 1"),
        ('"fast" + 1', "is text"),
        ("n", "no value"),
    ],
)
def test_refuses(text, reason):
    with pytest.raises(ExprError, match=reason):
        Formula(text).evaluate({"m": 2})


def test_fuzzed_formulas_give_a_finite_value_or_a_clear_error():
    generator, worked = random.Random(7), 0
    values = ["m", "0", "-1", "0.5", "1e308", "1e-320", "'a'", "gpu.dram", "2", "\x00", "(", ""]
    forms = [f"{{}} {sign} {{}}" for sign in (*"+-*/^<", "==", "and", "or")]
    forms += ["({})", "not {}", "if({}, {}, {})", "min({}, {})", "gcd({}, {})", "mod({}, {})"]
    forms += ["ceil({})", "floor({})", "sqrt({})", "log2({})"]

    def text(depth):
        form = generator.choice(forms if depth else values)
        return form.format(*(text(generator.randrange(depth)) for _ in range(form.count("{"))))

    for _ in range(4000):
        try:
            assert math.isfinite(Formula(text(3)).evaluate({"m": 3, "gpu.dram": 5e12}))
            worked += 1
        except ExprError as error:
            assert str(error).endswith(".")
    assert worked > 400

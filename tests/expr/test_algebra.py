import random
from contextlib import suppress

import pytest

from drillroof.expr.algebra import read_algebra, write_algebra
from drillroof.expr.equivalence import same_function
from drillroof.expr.formula import Formula
from drillroof.expr.syntax import ExprError

SYMBOLS = ["M", "N", "K", "s", "d", "w", "d_ff"]


@pytest.mark.parametrize(
    ("typed", "echo", "key"),
    [
        ("2MNK", "2MNK", "2 * M * N * K"),
        ("2 x m x n x k", "2*M*N*K", "2 * M * N * K"),
        ("4s^2 d", "4s^2 d", "4 * s * s * d"),
        ("4s²d", "4s^2 d", "4 * s * s * d"),
        ("sd/(w(s+d))", "sd/(w(s + d))", "1 / (w / d + w / s)"),
        ("I = s/2w", "s/(2w)", "s / w / 2"),
        ("3d d_ff", "3 d d_ff", "3 * d * d_ff"),
        ("ceil(M/N)", "ceil(M/N)", "floor((M + N - 1) / N)"),
        ("(1-s^(K+1))/(1-s)", "(1 - s^(K + 1))/(1 - s)", "(s^(K + 1) - 1) / (s - 1)"),
    ],
)
def test_whiteboard_algebra_is_echoed_and_matches(typed, echo, key):
    tree = read_algebra(typed, SYMBOLS)
    assert write_algebra(tree) == echo
    assert same_function(tree, Formula(key).tree)


@pytest.mark.parametrize(
    ("typed", "key"),
    [("M", "min(M, N * K)"), ("MN(2K-1)", "2*M*N*K"), ("M/N", "ceil(M/N)"), ("1/(s-s)", "s")],
)
def test_near_misses_differ(typed, key):
    assert not same_function(read_algebra(typed, SYMBOLS), Formula(key).tree)


@pytest.mark.parametrize(("typed", "reason"), [("2MNQ", "not a symbol"), ("s2", "operator")])
def test_refuses(typed, reason):
    with pytest.raises(ExprError, match=reason):
        read_algebra(typed, SYMBOLS)


def test_the_echo_reads_back_as_the_same_tree():
    generator = random.Random(4)
    pieces = [*"MNsd23+-*/^() ", "d_ff", "sqrt(", ")"]
    read = 0
    for _ in range(8000):
        try:
            tree = read_algebra("".join(generator.choices(pieces, k=7)), SYMBOLS)
        except ExprError:
            continue
        assert read_algebra(write_algebra(tree), SYMBOLS) == tree
        read += 1
    assert read > 200


def test_a_symbol_e_is_not_an_exponent():
    assert write_algebra(read_algebra("2E-1", ["E"])) == "2E - 1"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("min(P, I * B)", "P"),
        ("min(P, I * B)", "I * B"),
        ("min(a, b * c * d * e^3)", "a"),
        ("min(n, 1e9)", "n"),
        ("min(1, x)", "1"),
        ("max(a, b, c / 1e8)", "max(a, b)"),
        ("max(min(a, b^4 * 1e9), c)", "max(a, c)"),
        ("abs(a * b * c - 3)", "a * b * c - 3"),
        ("if(n > 1e8, 2 * n, n)", "n"),
        ("if(n >= 4096, 2, 1)", "if(n > 4096, 2, 1)"),
        ("if(n == 777, 0, n)", "n"),
        ("ceil(n / 65536)", "floor(n / 65536) + 1"),
        ("ceil(n / 1e9)", "1"),
        ("floor(a / (b * c * d * 1e6))", "0"),
        ("mod(n, 2^30)", "n"),
    ],
)
def test_a_difference_in_any_arm_is_found(one, other):
    # The samples depend on the symbols' names and order, so none of that may matter.
    for names in ({}, str.maketrans("PIB", "zam"), str.maketrans("PIB", "mza")):
        first, second = (Formula(each.translate(names)).tree for each in (one, other))
        assert not same_function(first, second)
        assert not same_function(second, first)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("min(P, I * B)", "B * min(I, P / B)"),
        ("min(P, I * B)", "1 / max(1 / P, 1 / (I * B))"),
        ("min(P, I * B)", "(P + I * B - abs(P - I * B)) / 2"),
        ("min(P, I * B)", "if(I < P / B, I * B, P)"),
        ("max(P / B - I, 0)", "max(P - I * B, 0) / B"),
        ("min(a, b, c)", "min(min(c, a), b)"),
        ("abs(a - b)", "sqrt((a - b)^2)"),
        ("ceil(n / (a * b))", "floor((n + a * b - 1) / (a * b))"),
        ("ceil(n / 3)", "-floor(-n * (1 / 3))"),
        ("ceil(n / 10)", "ceil(0.1 * n)"),
        ("mod(n, w)", "n - w * floor(n / w)"),
        ("ceil(log2(n))", "ceil(log2(2 * n)) - 1"),
        ("min(n + 1, c)", "min((n^2 - 1) / (n - 1), c)"),
        ("min(sqrt(a * b), c)", "min(sqrt(a) * sqrt(b), c)"),
    ],
)
def test_equal_forms_with_arms_still_pass(one, other):
    assert same_function(Formula(one).tree, Formula(other).tree)
    assert same_function(Formula(other).tree, Formula(one).tree)


def test_fuzzed_algebra_is_marked_or_refused():
    generator, marked = random.Random(8), 0
    key = read_algebra("min(M, ceil(N / 3))", SYMBOLS)
    values = ["M", "N", "0", "2", "1e308", "1e-300", "-M", "M^N", "\x00", "("]
    forms = ["{}+{}", "{}-{}", "{}/{}", "({})^{}", "{}({})", "max({}, {})", "if({}, {}, N)"]
    forms += ["mod({}, {})", "gcd({}, {})", "floor({}/{})", "sqrt({}-{})", "log2({})/{}"]
    for _ in range(20):
        text = generator.choice(forms).format(*generator.choices(values, k=2))
        with suppress(ExprError):
            # The key is in both, so that the search for a difference goes the whole way.
            answer = read_algebra(f"{write_algebra(key)} + 0*({text})", SYMBOLS)
            marked += same_function(answer, key)
    assert marked > 2

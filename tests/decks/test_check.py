import random
from contextlib import suppress

import pytest

from drillroof.decks.attempt import Attempt
from drillroof.decks.load.check import check_deck
from drillroof.decks.load.library import load_library
from drillroof.decks.load.order import order_faults
from drillroof.decks.load.read import load_deck
from drillroof.decks.question import draw
from drillroof.errors import DrillroofError
from drillroof.files import read_toml
from drillroof.locations import bundled
from drillroof.views.question import solution
from tests.fuzzing import as_toml, damaged

MANY_NAMES = ", ".join(f"x{number} = 1" for number in range(100))
LEAST_DECK = 'format = 1\nid = "d"\ntitle = "D"\n[[drill]]\nid = "a"\ntitle = "A"\nprompt = "P"\n'


@pytest.fixture
def faults(tmp_path, sample_deck):
    """The faults of the sample deck after some edits."""

    def check(*edits):
        text = sample_deck.read_text(encoding="utf-8")
        for old, new in edits:
            assert old in text
            text = text.replace(old, new, 1)
        path = tmp_path / "deck.toml"
        path.write_text(text, encoding="utf-8")
        return check_deck(load_deck(path), set(), draws=30)

    return check


def test_the_sample_is_sound(faults):
    assert faults() == []


@pytest.mark.parametrize(
    ("old", "new", "place", "told"),
    [
        ("scaffold =", "scafold =", ':19: drill "matmul"', 'Did you mean "scaffold"'),
        ('"2 * m^2 * k"', '"2 * m^2 * kk"', ':22: drill "matmul"', '"kk", which is not defined'),
        ('"2 * m^2 * k"', '"2m"', ":22:", "operator is missing"),
        ("{gpu.dram:", "{gpu.drem:", ":9:", 'Did you mean "gpu.dram"'),
        ('"GFLOP"', '"GFLIP"', ":21:", "not a unit"),
        ('"4 * m * k"', '"bytes"', 'drill "matmul"', "form a cycle"),
        ("k = 128 }", 'k = 128 }\nrequire = "k > m"', ":14:", "require never held"),
        ("k = 128 }", "k = [] }", ":13:", "length >= 1"),
        ("k = 128 }", 'k = 128, x = { from-models = ["Llama 3 9B"] } }', ":13:", "Llama 3 8B, "),
        ("k = 128 }", 'k = 128, x = { from-models = "GPT-2", h = "h" } }', ":13:", 'no size "h"'),
        ("k = 128 }", "k = inf }", ":13:", "not finite"),
        ("k = 128 }", "k = [128, 0] }", 'drill "matmul"', "divides by zero"),
        ("k = 128 }", "k = 128, flops = 1 }", ":17:", "defined twice"),
        ("k = 128 }", 'k = 128 }\ngpus = ["MI300"]', ":14:", "no datasheet"),
        ('id = "sizes"', 'id = "matmul"', 'drill "matmul"', "earlier drill has this id"),
        ('kind = "order"', 'kind = "ordre"', 'drill "lists"', 'Did you mean "order"'),
        ('ask = "Bytes?"', "", ":27:", '"ask" is missing'),
        ('"flops / 2"', '"flops * 0.97"', ":25:", "passes as right"),
        ('"inputs + 2 * output"', '"inputs"', 'drill "matmul"', "taken for another"),
        ('"flops / 2"', '"flops / 2", when = "k < 0"', ":25:", "never applied"),
        ('"output-forgotten"', '"output-forgoten"', 'drill "matmul"', "has no cure"),
        ("'verdict == \"compute\"'", "true", 'drill "matmul"', "Several options are right"),
        ("'verdict == \"memory\"'", "false", 'drill "matmul"', "No option is right"),
        ('"copy", "add"', '"copy", "copy"', 'drill "lists"', "read the same"),
        ("saxpy/coalesced", "../../etc/passwd", 'drill "lab"', "not a shipped kernel"),
        ("On {gpu}.", "{result.time_s}", 'drill "lab"', "before that kernel has run"),
        ("A buffer.", "A buffer." * 6000, 'drill "sizes"', "more than 50 kB"),
        ("k = 128 }", f"k = 128, {MANY_NAMES} }}", 'drill "matmul"', "more than 100 names"),
        ('{ slip = "mul', "{ value = 1 }, " * 20 + '{ slip = "mul', "matmul", "20 mistakes"),
        (
            "k = 128 }",
            'k = 128 }\ncode = "x[«m.size»]; // «mot»"',
            ":14:",
            '"m.size", which is not',
        ),
        ("A buffer.", "A {buffer.", 'drill "sizes"', "opens no formula"),
    ],
    ids=lambda value: value[:30],
)
def test_each_fault_has_its_place_and_its_fix(faults, old, new, place, told):
    assert any(place in fault and told in fault for fault in faults((old, new)))


@pytest.mark.parametrize(
    ("steps", "told"),
    [
        ('[[drill.step]]\nkind = "quantity"\nask = "Q"\nanswer = 3', None),
        ('[drill.step]\nkind = "quantity"\nask = "Q"\nanswer = 3', "double brackets"),
        (
            "".join(
                f'[[drill.step]]\nid = "f{at}"\nkind = "formula"\nask = "Q"\nsymbols = ["n"]\n'
                + 'answer = "{}"\n'.format("+".join([f"f{at - 1}" if at else "n"] * 30))
                for at in range(10)
            ),
            "over 1,000 characters",
        ),
    ],
    ids=["required keys only", "single brackets", "formulas that multiply"],
)
def test_a_deck_of_a_few_lines(tmp_path, steps, told):
    (tmp_path / "d.toml").write_text(LEAST_DECK + steps, encoding="utf-8")
    found = check_deck(load_deck(tmp_path / "d.toml"), set())
    assert [told in fault for fault in found] == [True] * bool(told)


STEP = 'step = [{ kind = "quantity", ask = "Q", answer = 3 }]\n'
LONG_SUM = "+".join(["a*b"] * 240)


@pytest.mark.parametrize(
    ("text", "count", "told"),
    [
        (LEAST_DECK + STEP + "[[drill]]\n" * 500, 100, "is missing"),
        (LEAST_DECK + "step = [" + '{ kind = "x" },' * 500 + "]", 100, "not a kind of step"),
        (LEAST_DECK + STEP + "".join(f'let.x{at} = "y + z"\n' for at in range(99)), 100, "defined"),
        (
            LEAST_DECK
            + STEP
            + f"given = {{ a = {[*range(99)]}, b = {[*range(99)]} }}\n"
            + "".join(f'let.x{at} = "{LONG_SUM}"\n' for at in range(45))
            + 'require = "a < 0"',
            1,
            "too long to draw",
        ),
    ],
    ids=["empty drills", "unknown steps", "unknown names", "long formulas"],
)
def test_the_search_for_faults_is_bounded(tmp_path, text, count, told):
    (tmp_path / "d.toml").write_text(text, encoding="utf-8")
    found = check_deck(load_deck(tmp_path / "d.toml"), set())
    assert [told in fault for fault in found] == [True] * count


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("drill = [" + "{}," * 100_001 + "]", "over 100,000 drills"),
        (f'closing = [{{ text = "{"t" * 6000}" }}]\n' + "[[drill]]\n" * 1000, "written out"),
        (f"[[drill]]\ngiven.m = {{ from-models = {['GPT-2'] * 1000} }}", "written out"),
    ],
    ids=["drills", "closing steps", "rows of models"],
)
def test_a_small_file_cannot_stand_for_a_huge_deck(tmp_path, text, told):
    (tmp_path / "d.toml").write_text(f"format = 2\n{text}", encoding="utf-8")
    with pytest.raises(DrillroofError, match=told):
        load_deck(tmp_path / "d.toml")


def test_one_run_reports_every_fault(faults):
    found = faults(
        ("hint =", "hnt ="),
        ('"inputs + output"', '"inputs + outptu"'),
        ('"GB"', '"GG"'),
        ("tolerance = 0", "tolerence = 0"),
        ("rate = 4e12", "rate = 0"),
    )
    assert len(found) == 5


def test_one_broken_deck_or_drill_never_stops_the_others(tmp_path, sample_deck):
    text = sample_deck.read_text(encoding="utf-8")
    decks = {
        "a": text.replace('ask = "Bytes?"', ""),
        "b": "format = 1\nid = ",
        "c": text.replace("format = 1", "format = 3"),
        "d": text,
        "e": "#" * 5_000_001,
    }
    for name, content in decks.items():
        (tmp_path / f"{name}.toml").write_text(content, encoding="utf-8")
    library = load_library([tmp_path])
    assert len(library.entries) == 6
    told = ["b.toml:2: not valid TOML", "newer", "is taken by", "over the limit of 5 MB", "missing"]
    assert all(words in fault for words, fault in zip(told, library.faults, strict=True))


def test_a_deck_saved_on_windows_loads(tmp_path, sample_deck):
    path = tmp_path / "mon deck é.toml"
    path.write_bytes(b"\xef\xbb\xbf" + sample_deck.read_bytes().replace(b"\n", b"\r\n"))
    assert [entry.drill.prompt for entry in load_deck(path).entries] == [
        entry.drill.prompt for entry in load_deck(sample_deck).entries
    ]
    path.write_text(sample_deck.read_text(encoding="utf-8"), encoding="utf-16")
    with pytest.raises(DrillroofError, match="Save it as UTF-8"):
        load_deck(path)


def test_a_fuzzed_deck_gives_faults_and_never_a_traceback(tmp_path, sample_deck, monkeypatch):
    """One drill at a time, from the sample and from the shipped decks that use the most keys."""
    monkeypatch.setattr("drillroof.decks.load.read.write_whole", lambda *_: None)
    generator, path, faulty = random.Random(5), tmp_path / "deck.toml", 0
    shipped = [next(bundled("drills").glob(f"*-{name}.toml")) for name in ("lessons", "code")]
    decks = [read_toml(each, 2) for each in (sample_deck, sample_deck.with_stem("case"), *shipped)]
    formulas = ["1/0", "'text'", "gpu", "9^9^9", "0", "-1", "1e300", "1e-300", "{gpu}", "{1:B}"]
    for deck in generator.choices(decks, weights=(6, 2, 1, 1), k=200):
        one = deck | {"drill": [generator.choice(deck["drill"])]}
        path.write_text(as_toml(damaged(one, generator, formulas) | {"format": 2}), "utf-8")
        loaded = load_deck(path)
        found = [*check_deck(loaded, set(), draws=1), *order_faults(loaded, {})]
        assert all(fault.startswith(str(path)) for fault in found)
        faulty += bool(found)
        for entry in loaded.entries:
            with suppress(DrillroofError):
                assert list(solution(Attempt(draw(entry, 0)).work_through(iter(["1", "a"]))))
    assert faulty > 100


def test_the_parsed_copy_of_a_deck_is_never_stale_or_damaged(tmp_path, sample_deck, monkeypatch):
    monkeypatch.setattr("drillroof.decks.load.read.cache_dir", lambda: tmp_path / "cache")
    path = tmp_path / "deck.toml"
    for title in ("First", "First", "Other"):
        text = sample_deck.read_text(encoding="utf-8").replace("One of each", title)
        path.write_text(text, encoding="utf-8")
        assert load_deck(path).title == title
    (copy,) = (tmp_path / "cache" / "decks").iterdir()
    copy.write_bytes(copy.read_bytes().replace(b"Other", b"Wrong"))
    assert load_deck(path).title == "Other"

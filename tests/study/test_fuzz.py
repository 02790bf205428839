"""Seeded junk for each reader: the outcome is a result, or one of drillroof's own errors."""

import json
import random
import shutil
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

import pytest

from drillroof.cli.output import show
from drillroof.decks.attempt import Attempt
from drillroof.decks.load.library import load_library
from drillroof.decks.question import draw
from drillroof.errors import DrillroofError, UsageError
from drillroof.study.planning.dates import read_date
from drillroof.study.planning.plan import days_ahead
from drillroof.study.readiness import readiness
from drillroof.study.record.log import FILE_NAME
from drillroof.study.record.transfer import export_progress, import_progress, read_export
from drillroof.views.aloud import aloud
from drillroof.views.pictures import turned_by_name
from drillroof.views.plan import days_table, outlook
from drillroof.views.question import past_miss, picture
from drillroof.views.statistics import statistics_report

pytestmark = pytest.mark.usefixtures("decks_read_once")

SEED, ROUNDS = 0, 1
FIXTURES = Path(__file__).parent / "fixtures"
ODD_TEXT = ["", " ", "é", "\x1b[2J", "²", "٣", "İ", "`", "9" * 30, "-1", "nan", "1e999", "\x00"]
ODD_VALUES = [
    *(None, True, 0, -1, 1, 0.5, 1e308, 2**70, [], {}, [[]], ["x"], {"x": None}, *ODD_TEXT),
    *("0001-01-01", "9999-12-31", "1901-01-01T00:00:00+23:59", "2999-12-31T23:59:59-23:59"),
    *(["0001-01-01T00:00:00+23:59"], "mock", "lesson", "placement", "self", "asked", "chose"),
]


@pytest.fixture
def generator():
    return random.Random(SEED)


def phrase(generator, words):
    return generator.choice(" /-").join(generator.choices(words, k=generator.randint(1, 4)))


def use_all_of(study):
    """Do what `plan`, `stats` and the list of misses do."""
    plan = study.plan()
    days = days_ahead(plan)
    outlook(plan, days)
    report = statistics_report(study.statistics(), readiness(plan.progress), plan.progress)
    show([days_table(plan, days[:14]), *aloud(report)])
    for miss in study.misses():
        show(past_miss(miss))
        with suppress(DrillroofError):
            study.retry(miss).next()


def test_dates(generator):
    words = "in next the a 0 1 2 13 29 31 2030 9999 20300229 feb may mon day weeks month today"
    for _ in range(3000 * ROUNDS):
        today = date(2028, 1, 1) + timedelta(generator.randrange(1500))
        with suppress(UsageError):
            day = read_date(phrase(generator, [*words.split(), *ODD_TEXT]), today)
            assert 0 <= (day - today).days <= 5 * 365


def test_exports(generator, deck, start, drill, tmp_path):
    deck("d", "a", "b")
    study, file = start(), tmp_path / "export.json"
    study.choose(interview="in 9 days", vendor="amd")
    drill(study, "d/a", slip={"d/a"})
    export_progress(study.log, file)
    samples, imported = [file.read_text(), (FIXTURES / "export-1.json").read_text()], 0
    for _ in range(100 * ROUNDS):
        document = json.loads(generator.choice(samples))
        event = generator.choice(document["events"])
        inner = [each for each in event.values() if isinstance(each, dict) and each]
        table = generator.choice([document, *[event] * 5, *inner * 5])
        table[generator.choice([*table, "follows", "mode"])] = generator.choice(ODD_VALUES)
        file.write_text(json.dumps(document))
        try:
            export = read_export(file)
        except DrillroofError:
            continue
        import_progress(start(tmp_path / "there").log, export)
        use_all_of(start(tmp_path / "there"))
        shutil.rmtree(tmp_path / "there", ignore_errors=True)
        imported += 1
    assert imported > 10


def test_progress_files(generator, start, home):
    sound = (FIXTURES / "progress-1.sqlite3").read_bytes()
    used = [at for at, byte in enumerate(sound) if byte]
    for _ in range(25 * ROUNDS):
        spoilt = bytearray(sound)
        for at in generator.sample(used, generator.choice([1, 3, 30])):
            spoilt[at] = generator.choice([0, 1, 57, 255, generator.randrange(256)])
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir()
        (home / FILE_NAME).write_bytes(spoilt)
        use_all_of(start())
        assert any(path.stat().st_size >= len(sound) for path in home.iterdir())


def test_turning_knobs(generator):
    lessons = [entry for entry in load_library().entries.values() if entry.drill.kind == "lesson"]
    attempts = (Attempt(draw(entry, SEED)).work_through(iter(())) for entry in lessons)
    pictures = [each.picture for attempt in attempts for each in attempt.outcomes if each.picture]
    for live in [each for each in pictures if each.knobs] * ROUNDS:
        words = [*live.knobs, *(str(at) for each in live.knobs.values() for at in each), "to", "="]
        for _ in range(10):
            with suppress(UsageError):
                live = turned_by_name(live, phrase(generator, [*words, *ODD_TEXT[:6]]))
        assert all(live.values[knob] in positions for knob, positions in live.knobs.items())
        show(aloud(picture(live)))


def test_lines_typed_in_plain_text(generator, run, sample_deck):
    words = ["hint", "skip", "turn", "define", "wave", "all", "a", "1", "2 TFLOP/s;", *ODD_TEXT]
    for _ in range(ROUNDS):
        typed = "\n".join(
            phrase(generator, words) if n % 2 else "skip" * (n % 3 < 1) for n in range(80)
        )
        for drill in ("matmul", "lists", "chart", "talk"):
            result = run("drill", f"{sample_deck}/{drill}", "--plain", "--count", 9, input=typed)
            assert (result.exit_code, "\x1b" in result.output) == (0, False)

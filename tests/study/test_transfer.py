import json
import shutil
from datetime import date
from pathlib import Path

import pytest

from drillroof.errors import DrillroofError
from drillroof.study.record.log import FILE_NAME
from drillroof.study.record.transfer import export_progress, import_progress, read_export

FIXTURE = Path(__file__).parent / "fixtures" / "export-1.json"


def carry(source, target, file):
    export_progress(source.log, file)
    return import_progress(target.log, read_export(file))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_everything_travels_and_a_second_import_adds_nothing(deck, start, drill, home, tmp_path):
    deck("décor", "a")
    for name in ("measurements/gpu.json", "pinned-roof.json", "debriefs/mock 1.md"):
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_bytes(b"\xef\xbb\xbf{}\r\n")
    here, there, file = start(), tmp_path / "there", tmp_path / "export.json"
    here.choose(interview="25 March")
    drill(here, "décor/a", slip={"décor/a"})
    carried = carry(here, start(there), file)
    assert (carried.answers, len(carried.files)) == (4, 4)
    assert all((there / name).read_bytes() == (home / name).read_bytes() for name in carried.files)
    assert start(there).log.summary() == here.log.summary()
    assert start(there).misses() == here.misses()
    before = contents(there)
    assert carry(here, start(there), file).events == 0
    assert contents(there) == before


def test_two_machines_end_up_alike_even_while_running(deck, start, drill, clock, home, tmp_path):
    deck("d", "a")
    shutil.copytree(home, tmp_path / "there")
    here, there, file = start(), start(tmp_path / "there"), tmp_path / "export.json"
    for minutes, study in zip((10, 15, 25, 40), (here, there, here, there), strict=True):
        drill(study, "d/a", slip={"d/a"} if minutes == 15 else ())
        study.choose(daily_minutes=minutes)
        clock.wait(days=3)
    carry(there, start(), file)
    carry(here, start(tmp_path / "there"), file)
    assert here.log.summary() == there.log.summary()
    assert here.settings.daily_minutes == 40
    assert here.log.summary().drills["d/a"].schedule.days_practised == 4


def test_a_differing_file_is_kept(deck, start):
    mine = deck("d", "mine")
    before = mine.read_bytes()
    (note,) = import_progress(start().log, read_export(FIXTURE)).left
    assert f"{mine} differs" in note
    assert mine.read_bytes() == before


def test_a_format_1_export_imports(start):
    import_progress(start().log, read_export(FIXTURE))
    study = start()
    assert (study.statistics().answers, study.settings.interview) == (6, date(2030, 3, 25))
    assert study.statistics().drills_seen == 2


def last_answer(document):
    return [event for event in document["events"] if event["event"] == "answered"][-1]


def first_question(document):
    return next(event for event in document["events"] if event["event"] == "asked")


def test_a_newer_export_is_not_overwritten(start, tmp_path):
    # Over the size that other files may have.
    (tmp_path / "new.json").write_text(text := '{"format": 3}' + " " * 6_000_000)
    with pytest.raises(DrillroofError, match="newer"):
        export_progress(start().log, tmp_path / "new.json")
    assert (tmp_path / "new.json").read_text() == text


ROOF_OF_NAN = {
    "name": "R",
    "source": "given",
    "compute_flops_per_s": {"fp32": float("nan")},
    "memory_bytes_per_s": {"dram": 1.0},
}
NAMES = ["../x.toml", "drills/../../x.toml", "/drills/x.toml", "drills/..\\x.toml", "C:x.json"]
SPOILERS = [
    lambda document: document.update(format=3),
    lambda document: last_answer(document).update(format=3),
    lambda document: last_answer(document).update(format=0),
    lambda document: last_answer(document).update(event="chose", daily_minutes=0),
    lambda document: document.pop("events"),
    lambda document: last_answer(document).update(score=7),
    lambda document: first_question(document).update(roof=ROOF_OF_NAN),
    lambda document: last_answer(document).update(seconds=float("nan")),
    lambda document: last_answer(document).update(at="9999-12-31T00:00:00Z"),
    lambda document: last_answer(document).update(at="2030-01-01T00:00:00"),
    lambda document: last_answer(document).update(typed="\ud800"),
    *(lambda d, name=name: d["files"].update({name: ""}) for name in [*NAMES, FILE_NAME]),
]


@pytest.mark.parametrize("spoil", SPOILERS)
def test_a_bad_export_is_refused_whole(tmp_path, spoil):
    document = json.loads(FIXTURE.read_text(encoding="utf-8"))
    spoil(document)
    (tmp_path / "bad.json").write_text(json.dumps(document))
    with pytest.raises(DrillroofError, match=r"bad\.json"):
        read_export(tmp_path / "bad.json")

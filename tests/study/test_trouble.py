"""Full disks, locked folders, junk files and clocks that jump."""

import json
import os
import re
import subprocess
import sys
from datetime import date, timedelta
from importlib.metadata import requires

import pytest

from drillroof.errors import DrillroofError, UsageError
from drillroof.study.record.database import Database
from drillroof.study.record.log import FILE_NAME
from drillroof.study.record.summary import summarise
from drillroof.study.record.transfer import export_progress, import_progress, read_export
from drillroof.study.sitting import Choices

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and devices")

# Root keeps its own files, but gives up the capabilities that let it ignore their permissions.
OBEY_PERMISSIONS = (
    "import ctypes; words = ctypes.c_uint32\n"
    "assert not ctypes.CDLL(None).capset((words * 2)(0x20080522, 0), (words * 6)())"
)


def limit(name, amount):
    return f"import resource; resource.setrlimit(resource.RLIMIT_{name}, ({amount}, {amount}))"


@pytest.fixture
def command(tmp_path):
    """Run a command in a process that first runs `prelude`."""

    def run(prelude, *arguments, typed="1\n1\n", stdout=subprocess.PIPE):
        script = f"{prelude}\nfrom drillroof.cli.main import main\nmain()"
        result = subprocess.run(
            [sys.executable, "-B", "-c", script, *map(str, arguments)],
            input=typed,
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            env=os.environ | {"TMPDIR": str(tmp_path)},
        )
        assert "Traceback" not in result.stderr and "Exception" not in result.stderr
        return result

    return run


@linux_only
def test_a_full_disk_is_told_again_and_at_the_end(deck, start, drill, command):
    deck("d", "a")
    drill(start(), "d/a")
    result = command(limit("FSIZE", 1000), "drill", "d", "--plain", "--count", 6, typed="1\n" * 12)
    assert (result.returncode, result.stdout.count("✗ Wrong")) == (1, 12)
    assert result.stderr.count("Practice goes on, but is not being saved.") == 1
    assert "Warning: 10 answers could not be saved" in result.stderr
    assert "12 answers could not be saved" in " ".join(result.stdout.split())
    assert result.stderr.endswith("No copy could be kept.\n")
    study = start()
    assert (study.statistics().answers, study.take_warnings()) == (2, [])


@linux_only
@pytest.mark.parametrize("mode", [0o555, 0o000], ids=["read-only", "cannot be entered"])
def test_a_locked_folder_loses_no_answer(start, home, command, sample_deck, mode):
    start().choose(daily_minutes=30)
    home.chmod(mode)
    result = command(OBEY_PERMISSIONS, "drill", f"{sample_deck}/matmul", "--plain")
    stats = command(OBEY_PERMISSIONS, "stats")
    home.chmod(0o700)
    assert (result.returncode, result.stdout.count("✗ Wrong")) == (1, 2)
    assert (stats.returncode, "permissions" in stats.stderr) == ((0, False) if mode else (1, True))
    (copy,) = re.findall(r"drillroof import (.+)", result.stderr)
    import_progress(start().log, read_export(type(home)(copy)))
    assert start().statistics().answers == 2


@linux_only
def test_output_that_cannot_be_written_is_an_error(command):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        result = command("", "stats", "--json", stdout=full)
    assert result.returncode == 1
    assert "The output could not be written: No space left" in result.stderr


@linux_only
@pytest.mark.parametrize(
    ("opening", "told"), [(b"junk", "not a valid export"), (b'{"format": 2, ', "memory")]
)
def test_a_huge_junk_import_is_refused_in_little_memory(command, tmp_path, home, opening, told):
    with (tmp_path / "junk.json").open("wb") as stream:
        stream.write(opening)
        stream.truncate(450_000_000)
    result = command(limit("AS", 300_000_000), "import", tmp_path / "junk.json")
    assert (result.returncode, told in result.stderr, home.exists()) == (1, True, False)


@pytest.mark.parametrize("content", [b"", b"{", b"[]", b'{"format": 2}', "{}".encode("utf-16")])
def test_a_small_junk_import_is_refused(tmp_path, content):
    (tmp_path / "junk.json").write_bytes(content)
    with pytest.raises(DrillroofError, match="not a valid export"):
        read_export(tmp_path / "junk.json")


def test_an_export_saved_again_by_an_editor_imports(deck, start, drill, tmp_path):
    deck("d", "a")
    drill(start(), "d/a")
    export_progress(start().log, file := tmp_path / "export.json")
    events = read_export(file).events
    pretty = json.dumps(json.loads(file.read_bytes()), indent=2, sort_keys=True)
    file.write_text(f"\n{pretty}", encoding="utf-8-sig", newline="\r\n")
    assert read_export(file).events == events


def test_no_bad_byte_in_the_header_or_a_page_of_pointers_loses_an_answer(deck, start, play, home):
    deck("d", "a")
    play(start().today(Choices(count=6)))
    path = home / FILE_NAME
    sound = path.read_bytes()
    # Byte 63 is left out: a higher version there is a newer file, which must not be touched.
    for at in (*range(0, 16, 5), *range(16, 63), *range(64, 72), 92, 96, 100, 105, 4000, 4096):
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 0xFF]) + sound[at + 1 :])
        study = start()
        study.choose(daily_minutes=30)
        study = start()
        assert (study.statistics().answers, study.settings.daily_minutes) == (12, 30), at


def test_a_miss_after_an_answer_under_a_fast_clock_is_due_soon(deck, start, drill, clock):
    deck("d", "a", "b")
    study, today = start(), clock.time.date()
    drill(study, "d/a", "d/b")
    clock.wait(days=365)
    drill(study, "d/a", "d/b")
    clock.wait(days=-365)
    assert [study.progress().standing(each) for each in study.library.entries.values()] == [
        "due",
        "due",
    ]
    drill(study, "d/a", slip={"d/a"})
    assert study.log.summary() == summarise(study.log.use(Database.events))
    assert study.log.summary().drills["d/a"].schedule.due == today + timedelta(1)


def test_the_last_choice_holds_however_the_clock_jumps(start, clock, tmp_path):
    for minutes, hours in enumerate([9000, -9000, -1, 2, -50_000, 41_000, 20_000, -3], 10):
        clock.wait(hours=hours)
        start().choose(daily_minutes=minutes)
        export_progress(start().log, tmp_path / "export.json")
        import_progress(start(tmp_path / "there").log, read_export(tmp_path / "export.json"))
        for study in (start(), start(tmp_path / "there")):
            assert study.settings.daily_minutes == minutes


@pytest.mark.parametrize("bad", [{"interview": "blah"}, {"tracks": ["x"]}, {"daily_minutes": 0}])
def test_settings_change_together_or_not_at_all(start, bad):
    study = start()
    with pytest.raises(UsageError):
        study.choose(**{"daily_minutes": 99, "interview": "tomorrow"} | bad)
    assert (study.settings.daily_minutes, study.settings.interview) == (20, None)
    study.choose(daily_minutes=99, interview="tomorrow")
    assert (study.settings.daily_minutes, study.settings.interview) == (99, date(2030, 3, 5))


def test_a_slow_answer_on_the_same_day_keeps_mastery(deck, start, drill, clock):
    deck("d", "a")
    study = start()
    for days in (2, 0):
        drill(study, "d/a")
        clock.wait(days=days)
    drill(study, "d/a", hint=True)
    assert study.progress().standing(study.library.entries["d/a"]) == "mastered"
    # fsrs 6.3.0 fails the above.
    assert any(re.match(r"fsrs.*>=6\.3\.1", each) for each in requires("drillroof"))


def test_an_interview_set_under_a_wrong_clock_is_not_planned_for(start, clock):
    clock.wait(days=36_500)
    start().choose(interview="tomorrow")
    clock.wait(days=-36_500)
    assert start().progress().days_left is None

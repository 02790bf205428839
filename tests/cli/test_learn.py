import json

import pytest

pytestmark = pytest.mark.usefixtures("decks_read_once")


def listed(run):
    return json.loads(run("learn", "--list", "--json").stdout)["lessons"]


def learn(run, *lines, name=()):
    done = run("learn", *name, "--plain", "--seed", 0, input="".join(f"{e}\n" for e in lines))
    assert done.exit_code == 0
    return " ".join(done.stdout.split())


def test_wrong_answers_finish_a_lesson_cost_nothing_and_lead_to_the_next(run):
    assert listed(run)[0] == {
        "id": "what-is-a-gpu",
        "title": "What a GPU does",
        "minutes": 5,
        "done": False,
    }
    text = learn(run, "9", "9", "9", "skip", "9", "", "9")
    assert "You have finished “What a GPU does”" in text
    assert "What comes next “Counting FLOPs and bytes”" in text
    assert "again" not in text
    assert [each["id"] for each in listed(run) if each["done"]] == ["what-is-a-gpu"]
    assert "What a GPU does" not in run("stats", "--misses", 5).stdout
    assert "Counting FLOPs and bytes" in learn(run)


def test_a_lesson_that_is_left_midway_is_not_done(run):
    assert "You have finished" not in learn(run, "3", "6")
    assert not any(each["done"] for each in listed(run))


def test_knobs_are_turned_by_typing(run):
    turns = ("turn offset to 1", "turn offset 99", "", "turn", "50", "turn stride=8")
    text = learn(run, *turns, name=["Coalescing"])
    assert "`turn offset` to 0, 1, 2, 4, 8, 16, 32" in text
    assert "moves 3 memory blocks of 128 B, and uses 67%" in text
    assert "No knob goes there" in text
    assert "Answer first" in text
    assert "moves 4 memory blocks of 128 B, and uses 50%" in text
    assert "moves 16 memory blocks" in text


@pytest.mark.parametrize(
    ("arguments", "says"),
    [(["coalesing"], "coalescing"), (["--json"], "--list"), (["gemm", "--list"], "--list")],
)
def test_a_bad_request_names_the_fix(run, arguments, says):
    done = run("learn", *arguments)
    assert done.exit_code == 2
    assert says in done.stderr

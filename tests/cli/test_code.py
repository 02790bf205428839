"""`drillroof code`, and an exercise played in plain text."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from drillroof.bench.worker.backend import open_backend
from drillroof.bench.worker.exercise import time_on
from drillroof.decks.load.library import load_library
from drillroof.decks.steps.kernel import in_cards_words
from drillroof.errors import DrillroofError
from drillroof.waves.build import compiler
from drillroof.waves.exercise import ExerciseReport, GoalMark

pytestmark = pytest.mark.usefixtures("decks_read_once", "one_child")

(DECK,) = re.findall(
    r"(?ms)^```toml\n(.*?)^```", (Path(__file__).parents[2] / "docs" / "coding.md").read_text()
)
SOUND = """\
__global__ void negate(const float* x, float* y, int n) {
    for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) y[i] = 0 - x[i];
}
"""


@pytest.fixture
def write(tmp_path):
    def written(text, name="kernel.cu"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return written


def test_the_list_has_ids_titles_and_levels(run):
    listed = json.loads(run("code", "--json").stdout)["exercises"]
    assert {"id": "transpose", "title": "Transpose a matrix", "level": 2} in listed
    assert re.search(r"transpose +Transpose a matrix +blank page", run("code").stdout)


def test_check_marks_a_file_by_the_cards_rules_and_records_nothing(run, write, home):
    model = load_library().entries["code/transpose"].drill.coding.solution
    unpadded = write("\ufeff" + model.replace("[33]", "[32]").replace("\n", "\r\n"))
    result = run("code", "transpose", "--check", unpadded, "--gpu", "h100", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["gpu"], report["failure"]) == (0, "H100 SXM", None)
    assert (report["exercise"], report["correct"], report["fast"]) == ("transpose", True, False)
    assert {goal["name"]: goal["met"] for goal in report["goals"]} == {
        "coalesced loads": True,
        "coalesced stores": True,
        "no bank conflicts": False,
    }
    assert "Line 10 has a 32-way bank conflict" in report["goals"][2]["says"]
    assert not home.exists()


def test_a_source_that_does_not_compile_fails_at_its_line(run, write):
    broken = write("\n__global__ void add(const float* a, const float* b, float* c, int n) { i; }")
    result = run("code", "vector-add", "--check", broken, "--json")
    failure = json.loads(result.stdout)["failure"]
    assert result.exit_code == 1 and failure["line"] == 2 and "undeclared" in failure["message"]


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["transpos"], 2, '"transpose"'),
        (["basics/first-kernel"], 2, "no exercise"),
        (["--check", "x.cu"], 2, "Name the exercise"),
        (["transpose", "--json"], 2, "goes with --check"),
        (["transpose", "--check", "missing.cu"], 1, "Check the path"),
    ],
)
def test_bad_usage_names_the_fix(run, arguments, status, said):
    result = run("code", *arguments)
    assert result.exit_code == status and said in result.stderr


def test_a_plain_round_checks_mends_counts_and_is_logged(run, write, home, tmp_path):
    model = load_library().entries["code/reduce-race"].drill.coding.solution
    lines = ["hint", "hint", "", "nowhere.cu", write(model), "16 KiB", "1/4"]
    out = run("code", "reduce-race", "--plain", input="".join(f"{x}\n" for x in lines)).stdout
    said = " ".join(out.split())
    assert "(1 of 2)" in said and "(2 of 2)" in said and "Not read: nowhere.cu" in said
    assert said.index("line 7 has a race") < said.index("Correct at all") < said.index("A model")
    assert said.count("Right:") == 3
    assert [path.name for path in (home / "drafts").iterdir()] == ["code.reduce-race.last.hip"]
    run("export", tmp_path / "all.json")
    exported = json.loads((tmp_path / "all.json").read_text())
    assert list(exported["files"]) == ["drafts/code.reduce-race.last.hip"]
    kernel = next(event for event in exported["events"] if event.get("kind") == "kernel")
    assert (kernel["typed"], kernel["score"], kernel["hinted"]) == (model.strip(), 1, True)


@pytest.mark.lanes
def test_a_slow_kernel_handed_in_is_a_miss_and_is_counted_as_it_is(run):
    out = run("code", "fused-chain", "--plain", input="done\n7 * 4 * 4096\n3/28\n").stdout
    assert "Wrong: correct, 3 of 4 goals met" in out and out.count("Right:") == 2


def test_one_thread_is_stopped_and_has_no_counts_to_ask_for(run, write):
    alone = write("""__global__ void add(const float* a, const float* b, float* c, int n) {
        if (blockIdx.x + threadIdx.x == 0) for (int i = 0; i < n; i++) c[i] = a[i] + b[i];
    }""")
    out = run("code", "vector-add", "--plain", input=f"{alone}\ndone\n").stdout
    said = " ".join(out.split())
    assert "Correct at 6 of the 7 sizes" in said and "stopped after one thread had made" in said
    assert "correct, 0 of 4 goals met" in said and "how many bytes" not in said


@pytest.mark.parametrize(
    ("card", "words"),
    [("MI300X", "a wave's lanes read LDS."), ("H100 SXM", "a warp's lanes read shared memory.")],
)
def test_the_checker_speaks_as_the_cards_vendor_does_and_the_compiler_is_quoted(card, words):
    own = "With n = 1, a wave's lanes read shared memory."
    goal = GoalMark("little shared memory", False, own)
    report = in_cards_words(
        ExerciseReport(card, ((1, own), (2, "no 'wave'"), (3, "no 'warp'")), (goal,))
    )
    assert report.problems == ((1, f"With n = 1, {words}"), (2, "no 'wave'"), (3, "no 'warp'"))
    assert report.goals == (goal._replace(says=f"With n = 1, {words}"),)


def test_decks_check_runs_a_decks_kernels(run, write):
    assert run("decks", "check", write(DECK, "mine.toml")).stdout == "mine: 1 drill, ok\n"
    easy = DECK.replace('[["if (i < n) ", ""]]', '[["-x[i]", "0 - x[i]"]]').replace(
        "<= n", "+ 0 < n"
    )
    faults = run("decks", "check", write(easy, "easy.toml")).stderr
    assert "starter already passes" in faults and '"i + 0 < n" passes' in faults


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("__global__", '#inc\\\nlude "/etc/hostname"\n__global__', "may read no file"),
        ('"coalesced loads"', '"coalescing"', "is not a goal"),
        ('"n / 256"', '"m / 256"', "cannot be worked out"),
        ("n = 1024", "n = 1e9", "over 262,144 elements"),
        ('change = "i < n"', 'change = "j < n"', 'has no "j < n"'),
    ],
)
def test_a_faulty_exercise_is_refused_before_it_runs(run, write, old, new, said):
    assert said in run("decks", "check", write(DECK.replace(old, new), "bad.toml")).stderr


def test_without_the_extra_it_says_what_to_install(run, write, monkeypatch):
    monkeypatch.setattr(compiler, "find_spec", lambda name: None)
    assert "were not run" in run("decks", "check", write(DECK, "mine.toml")).stdout
    for command in ("code", "transpose"), ("drill", "code/transpose"):
        result = run(*command, "--plain")
        assert result.exit_code == 1 and "needs the inspect extra" in result.stderr


def test_only_a_kernel_that_is_right_on_the_device_is_timed(write):
    """The engine stands in for a GPU's backend here, since PoCL runs no HIP."""
    from drillroof.bench.counting import device_like
    from drillroof.waves.cards import flagship

    (entry,) = load_library().find(str(write(DECK, "mine.toml")))[1]
    exercise = entry.drill.coding.exercise()
    # A block may have more axes than its grid.
    exercise = replace(exercise, timed=replace(exercise.timed, block=(*exercise.timed.block, 1)))
    backend = open_backend("lanes", device_like(flagship()))
    assert time_on(backend, exercise, SOUND, Path("kernel.hip")) > 0
    with pytest.raises(DrillroofError, match=r"`y\[0\]` is .* A wrong kernel is not timed"):
        time_on(backend, exercise, SOUND.replace("0 - ", ""), Path("kernel.hip"))

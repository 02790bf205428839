"""`place`, `lab` and `new kernel`, on the real device."""

import json
import math
import shutil
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from drillroof.bench import advice, ladder_run, workbench
from drillroof.bench.child import CancelledError, Child
from drillroof.bench.gate.growth import PACES
from drillroof.bench.workbench import Workbench, run_lab
from drillroof.kernels.ladder import ladder_of, list_ladders, rung_named
from drillroof.kernels.manifest import load_manifest
from drillroof.roofs.measurement import ComputeCeiling, MeasuredDevice, Measurement, MemoryCeiling
from drillroof.roofs.store import save_measurement, saved_measurements

pytest_plugins = ["tests.pocl"]

SMALL = ("--quick", "--size", "n=2^16")
OWN_PROBLEM = '''\
"""y[j] = the mean of the squares in column j of x."""
FORMAT = 1
SIZES = {"rows": 100, "cols": 64}
GROW = {"cols": 256}
INPUTS = {"x": ["rows", "cols"]}
OUTPUTS = {"y": ["cols"]}
FLOPS = "2*rows*cols"
BYTES = "4*rows*cols + 4*cols"
TOLERANCE = 1e-4

def reference(x):
    return {"y": (x * x).mean(axis=0)}
'''
OWN_DECK = """\
format = 2
id = "own"
title = "My kernels"

[[drill]]
id = "mine"
title = "My saxpy"
prompt = "Run your saxpy."

[[drill.step]]
id = "ran"
kind = "run"
ask = "Time it."
kernel = "mine/kernel.toml"

[[drill.step]]
kind = "quantity"
ask = "How many bytes does it move?"
answer = "ran.bytes"
unit = "B"
"""
OWN_SOURCE = """\
__kernel void mean(__global const float *x, __global float *y, __local float *sum, int rows)
{
    x += get_global_id(0) * rows;
    *sum = 0;
    for (int i = 0; i < rows; i++) *sum += x[i] * x[i];
    y[get_global_id(0)] = *sum / rows;
}
"""
OWN_MANIFEST = """\
format = 1
problem = "mean squares.py"
source = "mean.cl"
column_major = ["x"]
requires = "rows < 5000"
local_memory = { sum = 1 }

[[launch]]
kernel = "mean"
args = ["x", "y", "sum", "rows"]
global = ["cols"]
local = [1]
"""


@pytest.fixture
def measured(cpu, one_child):
    """A saved roof so far above any CPU that every verdict is known."""
    save_measurement(
        Measurement(
            measured_at=datetime(2030, 1, 1, tzinfo=UTC),
            quick=True,
            device=MeasuredDevice(name=cpu.name, kind=cpu.kind, driver=cpu.driver),
            compute={"fp32": ComputeCeiling(flops_per_s=1e15, spread=0)},
            memory={"dram": MemoryCeiling(bytes_per_s=1e14, spread=0)},
        )
    )


@pytest.fixture
def saxpy(run, tmp_path):
    folder = tmp_path / "mon noyau é"
    assert run("new", "kernel", "saxpy", folder).exit_code == 0
    return folder / "kernel.toml"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_place_measures_first_and_scores_against_that_roof(run, saxpy, monkeypatch):
    monkeypatch.setenv("POCL_MEMORY_LIMIT", "1")  # GiB, which makes the measurement cheap
    result = run("place", saxpy, *SMALL, "--json")
    document, (saved,) = json.loads(result.stdout), saved_measurements()
    placement = document["placement"]
    assert (result.exit_code, document["correct"], document["failure"]) == (0, True, None)
    assert (document["name"], document["device"]) == ("my saxpy", saved.measurement.device.name)
    assert (placement["flops"], placement["bytes"]) == (2 * 65536, 12 * 65536)
    assert placement["bytes_per_s"] == pytest.approx(12 * 65536 / placement["time_s"])
    assert placement["level"] in saved.measurement.memory
    assert 0 < placement["share_of_roof"] <= 1.05


def test_a_wrong_kernel_gets_no_rate_and_costs_no_measurement(run, saxpy, one_child, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    edit(saxpy.with_name("saxpy.cl"), "if (i < n) ", "")
    as_json, as_text = run("place", saxpy, "--json"), run("place", saxpy)
    document = json.loads(as_json.stdout)
    assert (as_json.exit_code, document["correct"], document["placement"]) == (1, False, None)
    assert document["failure"]["sizes"] == {"n": 1}
    assert (as_text.exit_code, as_text.stdout) == (1, "")
    assert "Likely cause: a missing bounds check" in as_text.stderr
    assert max(map(len, as_text.stderr.splitlines())) <= 60
    assert not saved_measurements()


def test_place_reports_and_draws_beside_the_ladder(run, saxpy, measured):
    result = run("place", saxpy.parent, *SMALL, "--ladder")
    assert result.exit_code == 0
    for said in ("0.167 FLOP/B", "under half of its memory roof", "What to check next", "strided"):
        assert said in result.stdout
    assert "DRAM 100 TB/s" in result.stdout
    assert "With the inspect extra" in result.stdout
    assert "- my saxpy: It was " in result.stdout


@pytest.mark.parametrize(
    ("requires", "ladder_n", "shared_n"),
    [("n > 0", 2**15, 2**15), ("n <= 2^15", 2**17, 2**15)],
    ids=["the ladder stops first", "the kernel stops first"],
)
def test_a_kernel_and_its_ladder_share_the_smaller_size(
    run, saxpy, measured, monkeypatch, requires, ladder_n, shared_n
):
    monkeypatch.setitem(PACES, ("cpu", True), replace(PACES["cpu", True], run_s=math.inf))
    monkeypatch.setattr(ladder_run, "recall", lambda key: "strided" in key and {"n": ladder_n})
    edit(saxpy, "format = 1", f'format = 1\nrequires = "{requires}"')
    own = json.loads(run("place", saxpy, "--quick", "--ladder", "--json").stdout)
    sizes = [each["placement"]["sizes"]["n"] for each in (own, *own["ladder"])]
    assert sizes == [shared_n] * 4 + [1024]


def test_a_kernel_is_told_that_it_is_scored_on_the_bytes_it_declares(run, saxpy, measured):
    edit(saxpy, "format = 1", 'format = 1\nbytes = "30*n"')
    document = json.loads(run("place", saxpy, *SMALL, "--json").stdout)
    assert document["placement"]["bytes"] == 30 * 65536
    assert any("`bytes`, 2.5x the problem's minimum" in note for note in document["notes"])


@pytest.mark.parametrize("fresh_bytes_per_s", [1e14, 1e3], ids=["a stale roof", "a true one"])
def test_a_rate_far_over_its_roof_has_the_roof_measured_again(
    run, saxpy, measured, monkeypatch, fresh_bytes_per_s
):
    def with_dram(bytes_per_s):
        memory = {"dram": MemoryCeiling(bytes_per_s=bytes_per_s, spread=0)}
        return replace(saved_measurements()[0].measurement, memory=memory)

    save_measurement(with_dram(1e3))
    monkeypatch.setattr(
        workbench, "measure_ceilings", lambda *_, **__: with_dram(fresh_bytes_per_s)
    )
    result = run("place", saxpy, *SMALL, "--json")
    document, is_stale = json.loads(result.stdout), fresh_bytes_per_s > 1e3
    assert document["correct"] and result.exit_code == (0 if is_stale else 1)
    assert bool(document["placement"]) == ("drillroof measure" in result.stderr) == is_stale
    assert saved_measurements()[0].measurement.memory["dram"].bytes_per_s == 1e3


def test_a_prediction_is_marked_before_the_result_is_shown(run, saxpy, measured):
    answers = "2*2^16\n8*2^16\nlatency-bound\n"
    printed = run("place", saxpy, *SMALL, "--predict", input=answers).stdout
    marks = [
        "Right: 131 kFLOP",
        "should be 786 kB",
        "(slip: Update",
        "Right: neither",
        "Rate",
    ]
    assert sorted(marks, key=printed.index) == marks


def test_a_prediction_with_no_flops_survives_the_end_of_input(run, tmp_path, measured):
    run("new", "kernel", "transpose", tmp_path)
    sizes = ("--size", "rows=100", "--size", "cols=50")
    result = run("place", tmp_path / "kernel.toml", *sizes, "--predict", input="0\n40 kB\n")
    assert result.exit_code == 0
    assert result.stdout.count("Right:") == 2
    assert "rows=100 cols=50" in result.stdout


def test_watch_reruns_on_save_outlives_faults_and_leaves_a_trail(saxpy, measured):
    source = saxpy.with_name("saxpy.cl")
    command = [sys.executable, "-m", "drillroof", "place", saxpy, *SMALL, "--watch"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        guard = threading.Timer(600, process.kill)
        guard.start()

        def next_run():
            lines = []
            while (line := process.stdout.readline()) and not line.startswith("Watching"):
                lines.append(line)
            return "".join(lines)

        try:
            assert "my saxpy is correct" in next_run()
            edit(saxpy, '"alpha"', '"alfa"')
            assert '"alfa" is not defined' in next_run()
            edit(saxpy, '"alfa"', '"alpha"')
            assert next_run().count("/s -> ") == 1
            edit(source, "const size_t i", "oops i")
            assert "does not compile" in next_run()
            process.send_signal(signal.SIGINT)
            assert process.wait() == 0
        finally:
            guard.cancel()
            process.kill()


def test_a_users_own_problem_is_gated_and_placed(run, tmp_path, measured):
    files = {"mean squares.py": OWN_PROBLEM, "mean.cl": OWN_SOURCE, "kernel.toml": OWN_MANIFEST}
    folder = tmp_path / "own"
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    result = run("place", folder / "kernel.toml", "--quick")
    assert result.exit_code == 0
    assert "only where `rows < 5000`" in result.stdout
    assert {path.name for path in folder.iterdir()} == set(files)
    edit(folder / "kernel.toml", 'column_major = ["x"]', "")
    assert "failed the check" in run("place", folder / "kernel.toml").stderr
    assert run("place", folder / "kernel.toml", "--ladder").exit_code == 2


@pytest.mark.parametrize("repeats", ["", 'REPEATS = {"cols": 61}'])
def test_a_problem_that_its_reference_holds_back_is_told_of_repeats(
    run, tmp_path, measured, unhurried, monkeypatch, repeats
):
    monkeypatch.setitem(PACES, ("cpu", True), replace(PACES["cpu", True], run_s=math.inf))
    for module in ("kernels.kernel", "bench.gate.growth"):
        monkeypatch.setattr(f"drillroof.{module}.HOST_LIMIT_BYTES", 4 * 101 * 128)
    files = {
        "mean squares.py": OWN_PROBLEM + repeats,
        "mean.cl": OWN_SOURCE,
        "kernel.toml": OWN_MANIFEST,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    document = json.loads(run("place", tmp_path, "--quick", "--json").stdout)
    assert document["placement"]["sizes"]["cols"] == (256 if repeats else 128)
    assert any("REPEATS" in note for note in document["notes"]) != bool(repeats)


def test_a_deck_runs_a_kernel_that_lies_beside_it(run, saxpy, measured, home):
    shutil.copytree(saxpy.parent, home / "drills" / "mine")
    edit(home / "drills/mine/kernel.toml", "format = 1", 'format = 1\nrequires = "n <= 2^16"')
    deck = home / "drills" / "own.toml"
    deck.write_text(OWN_DECK)
    assert run("decks", "check", deck).exit_code == 0
    printed = " ".join(run("drill", "own/mine", "--plain", input="\n786432 B\n").stdout.split())
    assert "with your rights, the code that" in printed
    assert "at n = 65,536" in printed and "Right: 786 kB" in printed
    (home / "drills/mine/saxpy.cl").unlink()
    checked = run("decks", "check", deck)
    assert checked.exit_code == 1 and "saxpy.cl" in checked.output


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--size", "n"], "is not NAME=N"),
        (["--size", "n=0"], "whole number"),
        (["--size", "n=1.5"], "whole number"),
        (["--size", "n=1", "--size", "n=2"], "two values"),
        (["--size", "rows=4"], 'no size "rows"'),
        (["--watch", "--json"], "do not combine"),
    ],
)
def test_wrong_usage_of_place(run, saxpy, one_child, arguments, says):
    result = run("place", saxpy, *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert says in result.stderr


@pytest.mark.parametrize("options", [[], ["--watch"]])
def test_a_missing_manifest_is_an_error(run, tmp_path, options):
    result = run("place", tmp_path / "none.toml", *options)
    assert result.exit_code == 1
    assert "none.toml" in result.stderr


@pytest.mark.parametrize("ladder", list_ladders(), ids=lambda ladder: ladder.name)
def test_every_problem_has_a_starter_that_is_a_rung_of_its_ladder(run, tmp_path, ladder):
    assert run("new", "kernel", ladder.name, tmp_path).exit_code == 0
    mine = load_manifest(tmp_path / "kernel.toml")
    code = mine.source[mine.source.index("__kernel") :]
    rungs = [rung.manifest for rung in ladder.rungs if rung.source.endswith(code)]
    assert mine.table.launch in [rung.table.launch for rung in rungs]
    assert mine.problem_file == ladder.rungs[0].manifest.problem_file


def test_new_kernel_overwrites_nothing_and_knows_its_problems(run, saxpy, tmp_path):
    saxpy.write_text("mine")
    assert run("new", "kernel", "saxpy", saxpy.parent).exit_code == 1
    assert saxpy.read_text() == "mine"
    assert 'Did you mean "gemm"' in run("new", "kernel", "gem", tmp_path).stderr
    run("new", "kernel", "sum", tmp_path / "own", "--own-problem")
    assert load_manifest(tmp_path / "own/kernel.toml").problem_file.path.parent.name == "own"


def test_lab_lists_and_shows_ladders_with_no_device(run):
    listed = json.loads(run("lab", "--json").stdout)["ladders"]
    assert len(listed) == 10
    assert all(each["name"] in run("lab").stdout for each in listed)
    assert "+++ padded.cl" in run("lab", "transpose", "--source").stdout
    assert "//" not in rung_named("transpose/padded").comment
    assert run("lab", "gem").exit_code == 2
    assert run("lab", "--size", "n=4").exit_code == 2


def test_lab_runs_the_rungs_at_one_size_and_fusion_moves_the_point_right(run, measured):
    result = run("lab", "chain", "--quick", "--json")
    unfused, fused = json.loads(result.stdout)["kernels"]
    assert (unfused["name"], fused["name"]) == ("chain/unfused", "chain/fused")
    assert unfused["placement"]["sizes"] == fused["placement"]["sizes"]
    assert [each["placement"]["intensity"] for each in (unfused, fused)] == [0.125, 0.625]


def test_on_a_cpu_a_ladder_has_the_recorded_times_beside_its_own(run, measured):
    printed = " ".join(run("lab", "points", *SMALL).stdout.split())
    assert printed.index("n=65536") < printed.index("Recorded on an") < printed.index("uses 12%")


@pytest.mark.parametrize("seconds", [120, 0])
def test_a_slow_kernel_is_explained_if_it_can_be_counted_in_time(
    run, measured, tmp_path, monkeypatch, seconds
):
    monkeypatch.setattr(workbench, "available", lambda: True)
    monkeypatch.setattr(workbench, "COUNTING_S", seconds)
    for module in (workbench, advice):
        monkeypatch.setattr(module, "SLOW_BELOW_SHARE", math.inf)
    run("new", "kernel", "transpose", tmp_path / "mine")
    sizes = ("--size", "rows=512", "--size", "cols=256")
    result = json.loads(run("place", tmp_path / "mine", "--quick", *sizes, "--json").stdout)
    assert result["placement"]
    if seconds:
        # Each store of 4 bytes takes one of an MI300X's blocks of 128.
        assert result["counted"]["requested_bytes"] == 512 * 256 * (4 + 128)
        assert "uses 3% of the bytes that it moves" in result["advice"][0]
    else:
        assert result["counted"] is None
        assert "drillroof inspect" in result["notes"][-1]


def test_a_rung_keeps_the_size_that_is_its_lesson(run, measured):
    printed = run("lab", "saxpy", *SMALL).stdout
    assert "vectorised: n=65536." in printed
    assert "tiny: n=1024." in printed


def test_separate_runs_of_a_ladders_kernels_share_their_sizes(measured, home):
    def run_alone(name):
        with Child(on_progress=seen.append) as child:
            bench = Workbench(child, None, quick=True)
            return bench.run_rungs(ladder_of(name), [rung_named(name)], {}).kernels[0]

    seen = []
    later = run_alone("occupancy/more-waves")
    assert any("few-waves" in each.text for each in seen)
    # However the clock falls next time, the remembered size stands.
    stored = home / "ladder-sizes.json"
    edit(stored, f'"n":{later.placement.sizes["n"]}', '"n":12345')
    assert run_alone("occupancy/few-waves").placement.sizes == {"n": 12345}
    edit(stored, '"n":12345', '"rows":12345')
    assert run_alone("occupancy/few-waves").placement.sizes.keys() == {"n"}


def test_a_ladder_can_be_cancelled(measured):
    cancel = threading.Event()

    def on_progress(progress):
        if progress.text.startswith("Checking"):
            cancel.set()

    with pytest.raises(CancelledError):
        run_lab(ladder_of("saxpy"), on_progress=on_progress, cancel=cancel)


def test_the_parent_process_loads_neither_numpy_nor_pyopencl(measured):
    script = (
        "import sys, drillroof.cli.placing; from drillroof.bench.workbench import DrillRunner;"
        "assert DrillRunner(None, repr).place('saxpy/tiny').time_s;"
        "assert not {'numpy', 'pyopencl'} & sys.modules.keys()"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0

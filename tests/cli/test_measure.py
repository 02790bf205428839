import json
import os
import pty
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace

import pytest

from drillroof.bench import measure as measuring
from drillroof.bench.child import CancelledError
from drillroof.roofs.store import load_measurement, measurement_path, saved_measurements

pytest_plugins = ["tests.pocl"]

# PoCL then reports 1 GiB, which makes a real measurement cheap.
LITTLE_MEMORY = {"POCL_MEMORY_LIMIT": "1"}
MEASURE = ["measure", "--quick", "--device", "0"]


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """One real run, in a process that reports what it imported."""
    home = tmp_path_factory.mktemp("mesuré ici")
    script = (
        "import sys; from drillroof.cli.main import cli; cli(standalone_mode=False); "
        "assert not {'numpy', 'pyopencl', 'textual'} & set(sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *MEASURE, "--json"],
        env=os.environ | LITTLE_MEMORY | {"DRILLROOF_HOME": str(home)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    (path,) = home.glob("measurements/*")
    return done, path


@pytest.fixture
def saved(first_run):
    """That run's file, in this test's data folder."""
    path = measurement_path(load_measurement(first_run[1]).device)
    path.parent.mkdir(parents=True)
    path.write_bytes(first_run[1].read_bytes())
    return path


def test_json_is_the_saved_file_and_holds_a_whole_roofline(first_run):
    done, path = first_run
    found = json.loads(done.stdout)
    assert found == json.loads(path.read_text())
    assert (found["format"], found["quick"], found["device"]["kind"]) == (1, True, "cpu")
    assert list(found["dram_patterns"]) == ["read", "write", "copy", "triad", "update"]
    dram = found["memory"]["dram"]["bytes_per_s"]
    assert dram >= max(each["bytes_per_s"] for each in found["dram_patterns"].values())
    assert found["sweep"][0]["intensity"] == 0.25
    assert found["sweep"][-1]["intensity"] > found["compute"]["fp32"]["flops_per_s"] / dram
    assert len(found["working_set"]) > 10
    assert found["launch_s"] > 0
    for name in ("fp32", "fp64", "fp16", "fp16_matrix", "bf16_matrix", "local"):
        assert (name in found["compute"] | found["memory"]) != (name in found["skipped"])
    assert [(each["name"], each["correct"]) for each in found["kernels"]] == [
        (name, True) for name in measuring.KERNELS
    ]
    # On a busy machine a kernel can far outrun the probes, and then it gets no point.
    placements = [each["placement"] for each in found["kernels"] if each["placement"]]
    assert placements
    for placed in placements:
        least_time_s = max(
            placed["flops"] / found["compute"]["fp32"]["flops_per_s"],
            placed["bytes"] / found["memory"][placed["level"]]["bytes_per_s"],
        )
        assert placed["share_of_roof"] == pytest.approx(least_time_s / placed["time_s"])


def test_only_warnings_reach_standard_error(first_run):
    assert "of device memory could be streamed" in first_run[0].stderr
    assert all(line.startswith("Warning: ") for line in first_run[0].stderr.splitlines())


def test_the_file_is_a_roof_on_a_machine_with_no_driver(first_run, run, monkeypatch, tmp_path):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    roof = load_measurement(first_run[1]).roof()
    counted = json.loads(run("calc", "saxpy", "n=1e9", "--gpu", first_run[1], "--json").stdout)
    assert counted["least_time_s"] == pytest.approx(12e9 / roof.bandwidth_bytes_per_s())


@pytest.fixture
def known_ceilings(first_run, one_child, monkeypatch):
    """Makes `measure` take the first run's ceilings, changed, and place one kernel on them."""
    monkeypatch.setattr(measuring, "KERNELS", measuring.KERNELS[:1])
    first = replace(load_measurement(first_run[1]), kernels=(), warnings=())

    def use(**changes):
        changed = replace(first, **changes)
        monkeypatch.setattr(measuring, "measure_ceilings", lambda *_, **__: changed)

    return first, use


def test_the_report_and_a_roof_that_a_kernel_outran(run, known_ceilings, monkeypatch):
    monkeypatch.setattr(measuring, "SAFE_ARENA_BYTES", 0)
    first, use = known_ceilings
    use(
        device=replace(first.device, name="NVIDIA H200", kind="gpu"),
        memory={"dram": replace(first.memory["dram"], bytes_per_s=1e3)},
    )
    result = run(*MEASURE)
    (path,) = (each.path for each in saved_measurements())
    for expected in ("NVIDIA H200 (GPU, measured, quick", "triad", "Skipped local: on a CPU"):
        assert expected in result.stdout
    for expected in ("Beside the H200 SXM datasheet", "100% of DRAM", "memory-bound", str(path)):
        assert expected in result.stdout
    assert "A kernel outran the DRAM probes" in result.stderr
    kept = load_measurement(path)
    assert kept.memory["dram"].bytes_per_s == kept.kernels[0].placement.bytes_per_s


def test_a_false_fp32_roof_is_raised_to_the_kernel_that_reaches_the_compute_roof(
    known_ceilings, monkeypatch
):
    monkeypatch.setattr(measuring, "KERNELS", ("divergence/branchless",))
    first, use = known_ceilings
    use(compute={"fp32": replace(first.compute["fp32"], flops_per_s=1.6e7)})
    found = measuring.measure("0", quick=True)
    placed = found.kernels[0].placement
    assert (placed.bound, placed.share_of_roof) == ("compute", pytest.approx(1))
    assert "outran the fp32 probes" in found.warnings[0]


def test_a_kernel_small_enough_to_be_cached_never_raises_dram(known_ceilings):
    first, use = known_ceilings
    use(memory={"dram": replace(first.memory["dram"], bytes_per_s=1e3)})
    found = measuring.measure("0", quick=True)
    assert found.memory["dram"].bytes_per_s == 1e3
    assert "saxpy/vectorised was not placed" in found.warnings[0]


def test_a_device_is_measured_only_if_it_has_no_readable_measurement(
    saved, known_ceilings, child, cpu
):
    known_ceilings[1](launch_s=1.0)
    assert measuring.ensure_measured(child, cpu).launch_s != 1.0
    saved.write_text("{")
    assert measuring.ensure_measured(child, cpu).launch_s == 1.0
    assert load_measurement(saved).launch_s == 1.0


def test_a_data_folder_that_cannot_be_written_costs_a_lab_no_result(run, home, known_ceilings):
    known_ceilings[1](warnings=("The machine is busy.",))
    home.write_text("a file, which even root cannot write beneath")
    result = run("lab", "chain", "--quick", "--size", "n=1000", "--json")
    assert result.exit_code == 0
    assert all(each["placement"] for each in json.loads(result.stdout)["kernels"])
    assert "Warning: The machine is busy." in result.stderr
    assert "Warning: The roof was not saved" in result.stderr
    refused = run(*MEASURE)
    assert (refused.exit_code, "cannot write it" in refused.stderr) == (1, True)


def test_a_newer_file_is_refused_untouched(run, saved):
    saved.write_text('{"format": 2}')
    result = run(*MEASURE)
    assert (result.exit_code, saved.read_text()) == (1, '{"format": 2}')
    assert "Upgrade drillroof" in result.stderr


def test_an_unknown_device_is_wrong_usage(run):
    result = run("measure", "--device", "voodoo")
    assert result.exit_code == 2
    assert 'No device matches "voodoo"' in result.stderr


def test_cancelling_keeps_the_last_measurement(saved):
    before, cancel = saved.read_bytes(), threading.Event()
    with pytest.raises(CancelledError):
        measuring.measure(
            "0", cancel=cancel, on_progress=lambda at: "DRAM" in at.text and cancel.set()
        )
    assert saved.read_bytes() == before


def test_ctrl_c_at_the_progress_line_leaves_no_process_and_keeps_the_last_measurement(saved):
    before, shown = saved.read_bytes(), b""
    terminal, its_end = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-m", "drillroof", "measure", "--device", "0"],
        stderr=its_end,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        os.close(its_end)
        while b"0% Measuring DRAM" not in shown:
            shown += os.read(terminal, 4096)
        worker = int(subprocess.check_output(["pgrep", "-P", str(command.pid)]))
        command.send_signal(signal.SIGINT)
        with suppress(OSError):
            while more := os.read(terminal, 4096):
                shown += more
    os.close(terminal)
    assert command.returncode != 0
    assert b"Traceback" not in shown
    assert saved.read_bytes() == before
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)

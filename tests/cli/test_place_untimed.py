"""`place` where it cannot time a kernel: HIP or CUDA on a CPU, or anything with no driver."""

import json
import shutil
from pathlib import Path

import pytest

from drillroof.cli import placing
from drillroof.roofs.store import saved_measurements

pytest_plugins = ["tests.pocl"]


@pytest.fixture
def program(tmp_path, one_child):
    """A whole CUDA program, with a header, a template, dynamic shared memory and a `main`."""
    return shutil.copytree(Path(__file__).parents[1] / "bench" / "as_written", tmp_path / "my own")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_cuda_program_is_checked_and_counted_and_has_no_time(run, program):
    result = run("place", program, "--size", "rows=64", "--size", "cols=96", "--json")
    document = json.loads(result.stdout)
    assert (result.exit_code, document["correct"], document["placement"]) == (0, True, None)
    assert document["sizes_checked"] >= 5 and "not timed" in document["notes"][0]
    stores = document["counts"]["global"]["store"]
    assert (stores["requests"], stores["bytes_moved"]) == (64 * 96 / 32, 4 * 64 * 96)
    assert not saved_measurements()


def test_options_that_need_a_time_are_said_to_be_left_out(run, program):
    result = run("place", program, "--ladder")
    assert result.exit_code == 0 and "--ladder and --predict need a time" in result.stderr


@pytest.mark.parametrize(
    ("file", "old", "new", "says"),
    [
        ("transpose.cu", "__syncthreads", "syncthreads", "transpose.cu:23"),
        ("transpose.cu", "const float* __r", "const int* __r", "a type mismatch: x holds fp32"),
        ("transpose.cu", "int rows,", "double rows,", "Type mismatch: `args` passes rows"),
        ("kernel.toml", "block = [32, 8]", "", "give `block`"),
    ],
)
def test_a_wrong_one_fails_with_its_cause(run, program, file, old, new, says):
    edit(program / file, old, new)
    result = run("place", program)
    assert (result.exit_code, result.stdout) == (1, "")
    assert says in " ".join(result.stderr.split())


def test_a_race_is_at_its_line_with_headers_from_any_folder_but_a_toolkits(run, program):
    for folder in ("my headers", "toolkit"):
        (program / folder).mkdir()
    (program / "tile.h").rename(program / "my headers" / "tile.h")
    (program / "toolkit" / "cuda_runtime.h").write_text("#error This is for nvcc alone.")
    edit(program / "kernel.toml", "[[", 'options = ["-Itoolkit", "-I my headers"]\n[[')
    edit(program / "transpose.cu", "__syncthreads();", "")
    result = run("place", program)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "line 25" in " ".join(result.stderr.split())


def test_with_no_driver_a_hip_starter_is_counted(run, tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    run("new", "kernel", "transpose", tmp_path, "--language", "hip")
    result = run("place", tmp_path)
    said = " ".join(result.stdout.split())
    assert result.exit_code == 0
    assert "not timed. No OpenCL device works" in said and "Line 8 uses" in said


def test_an_opencl_kernel_is_counted_too_but_a_script_hears_of_the_missing_driver(
    run, tmp_path, monkeypatch
):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    run("new", "kernel", "saxpy", tmp_path)
    result = run("place", tmp_path)
    assert result.exit_code == 1 and "No OpenCL device works" in result.stderr
    assert "my saxpy is correct" in result.stdout and "Error" not in result.stderr


def test_without_the_extra_it_says_how_to_get_it(run, program, monkeypatch):
    monkeypatch.setattr(placing, "available", lambda: False)
    result = run("place", program)
    assert result.exit_code == 1 and "pip install" in result.stderr

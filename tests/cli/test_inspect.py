import json
import subprocess
import sys

import pytest

from drillroof.roofs.store import pin
from drillroof.study.study import open_study
from drillroof.waves.build import compiler

pytestmark = pytest.mark.usefixtures("one_child")

NAIVE = """#include <cuda_runtime.h>
__global__ void transpose(const float* in, float* out, int n) {
    int col = blockIdx.x * 32 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y;
    out[col * n + row] = in[row * n + col];  // [bold]\x1b[31m
}
int main() { transpose<<<dim3(2, 8), dim3(32, 8)>>>(nullptr, nullptr, 64); }
"""
LAUNCH = ("--grid", "2,8", "--block", "32,8", "--arg", "n=64")


@pytest.fixture
def source(tmp_path):
    """As Notepad saves it."""
    path = tmp_path / "my kernel.cu"
    path.write_bytes(NAIVE.replace("\n", "\r\n").encode("utf-8-sig"))
    return path


def test_the_report_says_why_a_naive_transpose_is_slow(run, source):
    result = run("inspect", source, *LAUNCH, "--gpu", "h100")
    said = " ".join(result.stdout.split())
    assert result.exit_code == 0
    assert "Line 4 uses 12% of the bytes that it moves: neighbouring lanes store to `out`" in said
    assert "256 bytes apart, which takes 32 transactions where 4 would do" in said
    assert "■■■■···························· lane 1" in said
    assert "4 store out 128 4,096 16.4 kB 131 kB" in said
    assert "Caches and time are not modelled" in said
    assert "\x1b" not in result.stdout


def test_json_has_the_counts_of_the_grid_and_of_each_line(run, source):
    found = json.loads(run("inspect", source, *LAUNCH, "--json").stdout)
    assert (found["kernel"], found["gpu"], found["lanes"]) == ("transpose", "MI300X", 4096)
    # A wave of 64 covers two rows of 32: two blocks of 128 B to load, and 32 to store.
    load = {"requests": 64, "transactions": 128, "bytes_used": 16384, "bytes_moved": 16384}
    store = {"requests": 64, "transactions": 2048, "bytes_used": 16384, "bytes_moved": 262144}
    (line,) = (line for line in found["lines"] if line["line"] == 4)
    for counts in (found, line):
        assert (counts["global"]["load"], counts["global"]["store"]) == (load, store)
        assert counts["shared"]["load"] == {"requests": 0, "passes": 0}
        assert (counts["flops"], counts["active_lanes"]) == (0, 1)
    assert (found["faults"], found["worst"]["line"]) == ([], 4)
    assert found["resources"].keys() == {
        *("vgprs", "sgprs", "shared_bytes", "scratch_bytes", "waves_per_simd", "limited_by")
    }


def test_a_fault_gives_status_1_and_still_the_document(run, source):
    pin("RTX 4090")
    result = run("inspect", source, *LAUNCH, "--arg", "out=2^12-1", "--json")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["gpu"], found["resources"]) == (1, "RTX 4090", None)
    assert [(fault["kind"], fault["line"]) for fault in found["faults"]] == [("out-of-bounds", 4)]
    assert "writes out[4095], but out has 4,095 elements" in found["faults"][0]["message"]


def test_the_default_card_is_the_chosen_vendors(run, source):
    open_study().choose(vendor="nvidia")
    assert json.loads(run("inspect", source, *LAUNCH, "--json").stdout)["gpu"] == "H100 SXM"


def test_a_rung_is_counted_and_checked(run):
    sizes = ("--size", "rows=64", "--size", "cols=128")
    found = json.loads(run("inspect", "transpose/padded", *sizes, "--json").stdout)
    assert (found["correct"], found["sizes"]) == (True, {"rows": 64, "cols": 128})
    assert found["global"]["store"]["bytes_moved"] == 4 * 64 * 128
    assert run("inspect", "transpose/padded", "--grid", "4").exit_code == 2
    assert "transpose/padded" in run("inspect", "transpose/paded").stderr


def test_a_manifests_wrong_result_gives_status_1(run, tmp_path):
    run("new", "kernel", "saxpy", tmp_path / "mine")
    (source,) = (tmp_path / "mine").glob("*.cl")
    source.write_text(source.read_text().replace("alpha *", "2 * alpha *"))
    result = run("inspect", tmp_path / "mine", "--size", "n=4096", "--json")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["correct"], found["faults"]) == (1, False, [])
    assert "y[" in found["failure"]["message"]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ((), "needs its launch"),
        (("--grid", "2;8", "--block", "32"), "is not X[,Y[,Z]]"),
        (("--grid", "0", "--block", "32"), "of at least 1"),
        (("--grid", "1", "--block", "64,64"), "over the cards' limit of 1,024"),
        (("--grid", "4096,4096", "--block", "32,8"), "Try a grid of 16,16"),
        ((*LAUNCH, "--arg", "n"), "is not NAME=N"),
        ((*LAUNCH, "--arg", "n=3"), "two values"),
        ((*LAUNCH, "--arg", "ins=3"), 'Did you mean "in"?'),
        ((*LAUNCH[:4],), "Add --arg n=N"),
        ((*LAUNCH, "--kernel", "transposed"), 'Did you mean "transpose"?'),
    ],
)
def test_a_wrong_launch_is_a_usage_error(run, source, arguments, says):
    result = run("inspect", source, *arguments)
    assert (result.exit_code, says in result.stderr) == (2, True), result.stderr


def test_a_compile_error_has_its_line(run, source):
    source.write_text(NAIVE.replace("row * n", "rwo * n"))
    result = run("inspect", source, *LAUNCH, "--json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "my kernel.cu:4: use of undeclared identifier 'rwo'" in result.stderr


def test_without_the_extra_it_says_how_to_get_it(run, source, monkeypatch):
    monkeypatch.setattr(compiler, "find_spec", lambda _: None)
    result = run("inspect", source, *LAUNCH)
    assert (result.exit_code, 'pip install ".[all]"' in result.stderr) == (1, True)


def test_the_parent_imports_no_numpy(source):
    script = (
        "import sys; from drillroof.cli.main import cli\n"
        "cli(sys.argv[1:], standalone_mode=False)\n"
        "sys.exit(bool({'numpy', 'pyopencl', 'textual'} & sys.modules.keys()))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "inspect", source, *LAUNCH, "--json"], capture_output=True
    )
    assert done.returncode == 0, done.stderr

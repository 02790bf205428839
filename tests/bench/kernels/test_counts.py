"""Declared FLOPs and bytes, against the instructions that Oclgrind sees a kernel execute."""

import re
import subprocess
import sys

import pytest

pytestmark = pytest.mark.oclgrind

SIZE = 32
RUN = f"""
import sys
from drillroof.bench.worker.problem_module import load_module
from drillroof.bench.worker.loaded_plan import LoadedPlan
from drillroof.kernels.problem import Recipe
from drillroof.kernels.kernel import Kernel
from drillroof.kernels.ladder import rung_named
from drillroof.bench.worker.opencl.device import open_device

for name in sys.argv[1:]:
    manifest = rung_named(name).manifest
    problem = load_module(manifest.problem_file).problem
    kernel = Kernel(manifest, problem, open_device(0).info)
    loaded = LoadedPlan(kernel.plan(dict.fromkeys(problem.sizes, {SIZE})))
    loaded.load(Recipe())
    print("<<", name, flush=True)
    loaded.backend.run(loaded.launches)
    print(">>", flush=True)
"""
STREAMS = ["saxpy/coalesced", "chain/unfused", "chain/fused", "transpose/naive", "points/soa"]
MULTIPLY_ADDS = ["saxpy/coalesced", "gemm/naive", "gemm/tiled"]


@pytest.fixture(scope="module")
def executed():
    command = ["oclgrind", "--inst-counts", sys.executable, "-c", RUN, *STREAMS, *MULTIPLY_ADDS]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return dict(re.findall(r"<< (\S+)(.*?)>>", printed.replace(",", ""), re.DOTALL))


@pytest.mark.parametrize("name", STREAMS)
def test_declared_bytes_are_the_global_loads_and_stores(executed, kernel_of, name):
    kernel = kernel_of(name)
    moved = sum(map(int, re.findall(r"(?:load|store) global \((\d+) bytes", executed[name])))
    assert kernel.bytes_moved(dict.fromkeys(kernel.problem.sizes, SIZE)) == moved


@pytest.mark.parametrize("name", MULTIPLY_ADDS)
def test_declared_flops_are_twice_the_multiply_adds(executed, kernel_of, name):
    problem = kernel_of(name).problem
    done = sum(map(int, re.findall(r"(\d+) - call llvm\.fmuladd\.f32", executed[name])))
    assert problem.flops.value(dict.fromkeys(problem.sizes, SIZE)) == 2 * done

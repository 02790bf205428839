"""HIP and CUDA through a real hiprtc, as far as the code object that AMD's driver would load."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from drillroof.bench.messages import BuildError, DeviceError
from drillroof.bench.worker.opencl.hip import code_object
from drillroof.bench.worker.problem_module import load_module
from drillroof.kernels.kernel import Kernel
from drillroof.kernels.manifest import load_manifest
from drillroof.kernels.problem import built_in_problems
from drillroof.kernels.starter import write_starter_kernel

pytest_plugins = ["tests.pocl"]
pytestmark = pytest.mark.hiprtc

AS_WRITTEN = Path(__file__).parents[2] / "as_written"
EM_AMDGPU = 224


@pytest.fixture
def build(cpu):
    def run(folder, architecture="gfx942"):
        manifest = load_manifest(folder / "kernel.toml")
        problem = load_module(manifest.problem_file).problem
        device = replace(cpu, kind="gpu", platform="AMD Accelerated Parallel Processing")
        plan = Kernel(manifest, problem, device).plan(problem.sizes)
        assert plan.backend == "hip"
        return code_object(plan.build, architecture)

    return run


@pytest.mark.parametrize("architecture", ["gfx90a", "gfx942", "gfx1100"])
def test_a_whole_cuda_program_becomes_a_code_object(build, architecture):
    binary, symbols, parameters = build(AS_WRITTEN, architecture)
    assert binary[:4] == b"\x7fELF" and int.from_bytes(binary[18:20], "little") == EM_AMDGPU
    assert f"amdgcn-amd-amdhsa--{architecture}".encode() in binary
    assert symbols == {"transpose<1>": "_Z9transposeILi1EEvPKfPfim"}
    # The metadata is MessagePack, in which 0xCD opens a 16-bit number.
    assert b".group_segment_fixed_size\xcd" + (32 * 33 * 4).to_bytes(2) in binary
    types = [each.type_name for each in parameters["transpose<1>"]]
    assert types == ["float*", "float*", "int", "size_t"]


@pytest.mark.parametrize("problem", sorted(built_in_problems()))
def test_every_starter_builds(build, tmp_path, problem):
    write_starter_kernel(problem, tmp_path, language="hip")
    binary, symbols, _ = build(tmp_path)
    assert all(f"{symbol}.kd".encode() in binary for symbol in symbols.values())


def test_the_usual_names_of_either_language_are_known(build, tmp_path):
    write_starter_kernel("saxpy", tmp_path, language="cuda")
    (tmp_path / "saxpy.cu").write_text(
        'extern "C" __global__ void saxpy(__half* x, __nv_bfloat16* y, uint8_t* a, int64_t n) {\n'
        "extern __shared__ __align__(16) unsigned char raw[]; __syncwarp();\n"
        "x[0] = __float2half(__shfl_down_sync(~0u, FLT_MAX, 1) + raw[n] + __bfloat162float(*y)); }"
    )
    assert build(tmp_path)[1] == {"saxpy": "saxpy"}


def test_an_error_in_the_kernel_is_told_and_those_in_host_code_are_not(build, tmp_path):
    folder = shutil.copytree(AS_WRITTEN, tmp_path / "mine")
    source = folder / "transpose.cu"
    source.write_text(source.read_text().replace("__syncthreads()", "syncthreads()"))
    with pytest.raises(BuildError, match=r"\Atranspose\.cu:23: .*'syncthreads'[^\n]*\Z"):
        build(folder)
    source.write_text("__global__ void other() {}")
    with pytest.raises(DeviceError, match="Its kernels: other"):
        build(folder)

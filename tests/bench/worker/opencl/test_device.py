import numpy as np
import pyopencl as cl
import pytest

from drillroof.bench.messages import BuildError, DeviceError
from drillroof.bench.worker.backend import LocalMemory, Parameter
from drillroof.bench.worker.opencl import device as compiler
from drillroof.bench.worker.opencl.device import Device, open_device
from drillroof.kernels.kernel import Grid

pytest_plugins = ["tests.pocl"]

SOURCE = """
__kernel void scale(__global float *x, __local float *spare, const float by)
{
    spare[0] = by * FACTOR;
    x[get_global_id(0)] *= spare[0];
}
"""
OPTIONS = ["-DFACTOR=2", "-cl-kernel-arg-info"]


@pytest.fixture(scope="module")
def device():
    return open_device(0)


@pytest.fixture(scope="module")
def program(device):
    return device.build(SOURCE, OPTIONS)


def scaled(device, program, passes):
    x = device.upload(np.arange(4, dtype=np.float32))
    launch = program.launch("scale", [x, LocalMemory(4), np.float32(1.5)], Grid((4,), (1,)))
    elapsed = device.run([launch], passes)
    return device.read(x, np.float32).tolist(), elapsed


def test_launches_run_as_often_as_asked(device, program):
    values, elapsed = scaled(device, program, passes=2)
    assert values == [0, 9, 18, 27]
    assert len(elapsed.passes_s) == 2
    assert 0 < sum(elapsed.passes_s) <= elapsed.span_s


def test_launches_keep_their_own_arguments_and_hand_their_kernels_on(device, program):
    x = device.upload(np.ones(1, np.float32))

    def times(by):
        return program.launch("scale", [x, LocalMemory(4), np.float32(by / 2)], Grid((1,), (1,)))

    first, second = times(3), times(5)
    handed_on = first.handle
    device.run([first])
    del first
    third = times(7)
    device.run([second, third])
    assert device.read(x, np.float32).tolist() == [3 * 5 * 7]
    assert third.handle is handed_on


def test_buffers_fill_and_view(device):
    buffer = device.empty(8192)
    device.fill(buffer, np.int32(7))
    device.write(buffer, np.array([1, 2], np.int32), offset_bytes=4)
    device.write(device.part(buffer, 4096, 8), np.array([1, 2], np.int32))
    assert device.read(buffer, np.int32, 4).tolist() == [7, 1, 2, 7]
    assert device.read(device.part(buffer, 4096, 12), np.int32).tolist() == [1, 2, 7]


def test_parameters_are_as_declared(program):
    assert program.parameters("scale") == [
        Parameter("x", "float*", "global"),
        Parameter("spare", "float*", "local"),
        Parameter("by", "float", "private"),
    ]


def test_a_failed_build_gives_the_compilers_log(device):
    with pytest.raises(BuildError, match="undeclared identifier 'FACTOR'"):
        device.build(SOURCE)


def test_what_the_driver_refuses_is_named(device, program):
    x = device.empty(16)
    with pytest.raises(DeviceError, match=r'no kernel "scal"\. Its kernels: scale'):
        program.launch("scal", [], Grid((1,)))
    with pytest.raises(DeviceError, match="takes 3 arguments, not 1"):
        program.launch("scale", [x], Grid((1,)))
    with pytest.raises(DeviceError, match="argument 3 to scale"):
        program.launch("scale", [x, LocalMemory(4), np.float64(1)], Grid((1,)))
    with pytest.raises(DeviceError, match=r"run scale.*WORK_GROUP_SIZE"):
        device.run([program.launch("scale", [x, LocalMemory(4), np.float32(1)], Grid((4,), (3,)))])
    with pytest.raises(DeviceError, match="could not allocate"):
        device.empty(2**50)
    with pytest.raises(DeviceError, match="no longer listed"):
        Device(99)


def test_a_kept_program_is_compiled_once_and_again_if_damaged(device, tmp_path, monkeypatch):
    monkeypatch.setattr(compiler, "cache_dir", lambda: tmp_path)

    def build():
        built = compiler.compile_kept(device._context, SOURCE, OPTIONS)
        assert scaled(device, compiler._Binary(built), passes=1)[0] == [0, 3, 6, 9]
        return bool(built.get_info(cl.program_info.SOURCE))

    assert [build(), build()] == [True, False]
    (kept,) = tmp_path.glob("programs/*")
    kept.write_bytes(b"not a program, and far too short to be mistaken for one")
    assert [build(), build()] == [True, False]

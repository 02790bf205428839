from dataclasses import replace

import pytest

from drillroof.bench.worker.problem_module import load_module
from drillroof.kernels.kernel import Kernel
from drillroof.kernels.ladder import rung_named
from drillroof.kernels.manifest import load_manifest
from drillroof.roofs.device_info import DeviceInfo

GPU = DeviceInfo(
    index=0,
    name="A made-up GPU",
    kind="gpu",
    discrete=True,
    vendor="",
    platform="",
    driver="",
    architecture="",
    compute_units=100,
    memory_bytes=24 * 2**30,
    max_buffer_bytes=6 * 2**30,
    local_memory_bytes=2**16,
    max_group_size=256,
    extensions=frozenset(),
)


@pytest.fixture
def kernel_of():
    """A shipped kernel or a manifest's, planned for a GPU that is never opened."""

    def make(name, **device):
        manifest = rung_named(name).manifest if isinstance(name, str) else load_manifest(name)
        return Kernel(manifest, load_module(manifest.problem_file).problem, replace(GPU, **device))

    return make


@pytest.fixture
def manifest(tmp_path):
    """Write a manifest with these extra keys, or these keys of its launch replaced."""

    def write(keys="", problem="saxpy", **launch):
        launch = {"kernel": '"k"', "args": "[]", "global": "[1]"} | launch
        (tmp_path / "k.cl").write_text("")
        path = tmp_path / "kernel.toml"
        lines = "\n".join(f"{key.rstrip('_')} = {value}" for key, value in launch.items())
        path.write_text(
            f'format = 1\nproblem = "{problem}"\nsource = "k.cl"\n{keys}\n[[launch]]\n{lines}\n'
        )
        return path

    return write

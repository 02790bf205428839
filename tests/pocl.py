"""A plugin for tests that run kernels: they see PoCL alone, so its CPU is device 0 everywhere."""

import math
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from drillroof.bench import workbench
from drillroof.bench.devices import pick_device
from drillroof.bench.gate import causes, checks, runner


def pytest_configure(config):
    installed = Path(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors"))
    only_pocl = tempfile.TemporaryDirectory()
    config.add_cleanup(only_pocl.cleanup)
    for icd in installed.glob("*pocl*.icd"):
        shutil.copy(icd, only_pocl.name)
    os.environ["OCL_ICD_VENDORS"] = only_pocl.name


@pytest.fixture(scope="session")
def cpu(child):
    device = pick_device(child, "0")
    assert device.kind == "cpu"
    return device


@pytest.fixture(autouse=True)
def uncounted(monkeypatch):
    """`place` counts no slow kernel, as without the extra, unless a test puts that back."""
    monkeypatch.setattr(workbench, "available", lambda: False)


@pytest.fixture
def unhurried(monkeypatch):
    """The gate leaves nothing out for lack of time, so a busy machine gives the same verdicts."""
    monkeypatch.setattr(checks, "PATIENCE_S", math.inf)
    monkeypatch.setattr(causes, "SHRINK_S", math.inf)
    monkeypatch.setattr(runner, "LONGEST_REFERENCE_S", math.inf)
    monkeypatch.setitem(runner.LONGEST_RUN_S, "cpu", math.inf)

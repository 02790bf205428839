import random

import numpy as np
import pytest

from drillroof.bench.worker.guarded import GuardedBuffer
from drillroof.bench.worker.opencl.device import open_device
from drillroof.kernels.elements import FP32

pytest_plugins = ["tests.pocl"]


@pytest.mark.parametrize("seed", range(25))
def test_tiling_agrees_with_numpy_and_any_one_changed_element_is_found(seed, monkeypatch):
    rng = random.Random(seed)
    shape = tuple(rng.randint(1, 45) for _ in range(rng.randint(1, 3)))
    periods = [rng.randint(1, length) for length in shape]
    order = rng.choice("CF")
    block = np.random.default_rng(seed).random(periods, np.float32)
    device = open_device(0)
    # Odd seeds are filled and compared by the host, and even ones by the device.
    monkeypatch.setattr("drillroof.bench.worker.guarded._MOST_ON_HOST", seed % 2 * 10**6)
    guarded = GuardedBuffer(device, "x", 0, shape, FP32, column_major=order == "F")
    guarded.load(block)

    whole = np.pad(block, [(0, a - b) for a, b in zip(shape, periods, strict=True)], "wrap")
    assert device.read(guarded.buffer, np.float32).tolist() == whole.ravel(order).tolist()
    assert guarded.outside_mismatch() is None
    assert guarded.value_mismatch(block, None) is None

    index = tuple(rng.randrange(length) for length in shape)
    right = whole[index]
    whole[index] += 0.5
    device.write(guarded.buffer, whole.ravel(order))
    assert guarded.value_mismatch(block, np.full_like(block, 0.6)) is None
    mismatch = guarded.value_mismatch(block, np.full_like(block, 0.4))
    assert (mismatch.index, mismatch.wrong) == (index, 1)
    assert (mismatch.expected, mismatch.actual) == (right, whole[index])

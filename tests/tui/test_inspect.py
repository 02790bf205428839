import os
from functools import partial

import pytest

from drillroof.bench.inspecting import inspect_source
from drillroof.tui.screens.inspect import InspectPage
from drillroof.waves.cards import flagship
from drillroof.waves.request import BareLaunch

TILED = """__global__ void turn(const float* in, float* out) {
    __shared__ float tile[32][32];
    int x = threadIdx.x, y = threadIdx.y;
    tile[y][x] = in[y * 32 + x];
    __syncthreads();
    out[y * 32 + x] = tile[x][y];
}
"""


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
async def test_it_opens_on_the_worst_line_and_a_save_runs_it_again(launch, tmp_path, size):
    path = tmp_path / "turn.cu"

    def save(text, at):
        path.write_text(text)
        os.utime(path, (at, at))

    save(TILED, 1)
    run = partial(inspect_source, BareLaunch(path, None, (1,), (32, 32), {}), flagship("nvidia"))
    async with launch(size=size) as user:
        await user.app.push_screen(InspectPage(run(), run))
        await user.sees("Line 6 has a 32-way bank conflict", "shared 32 passes", "words 32 ·")
        await user.press("n")
        await user.sees("Line 4", "load in", "uses 100% of their bytes")
        await user.press("w", "tab")
        await user.sees("Bank passes 1,056", "not modelled")
        await user.press("tab")
        if size == (80, 24):
            save(TILED.replace("[32];", "[33]"), 2)
            await user.sees("The saved file does not run", "declaration", within_s=60)
            save(TILED.replace("[32];", "[33];"), 3)
            await user.sees("1,056 → 64 bank passes", "No line stands out", within_s=60)


async def test_a_shipped_kernel_can_be_picked(launch):
    async with launch() as user:
        user.app.action_open("inspect")
        await user.sees("Strided", "drillroof inspect my.hip")
        await user.press("enter")
        await user.sees("of the bytes that it moves", "strided.cl", within_s=60)
        await user.press("escape")
        await user.sees("Shipped kernels")

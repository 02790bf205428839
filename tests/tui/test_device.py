"""The app with real kernels on the CPU driver."""

from functools import partial

from drillroof.roofs.store import saved_measurements
from drillroof.tui.screens import roofline

pytest_plugins = ["tests.pocl"]

SLOW_S = 240


async def test_measure_cancel_measure_then_run_a_lab_and_a_ladder(launch, monkeypatch):
    monkeypatch.setenv("POCL_MEMORY_LIMIT", "1")  # In GiB. A small device is soon measured.
    monkeypatch.setattr(roofline, "measure", partial(roofline.measure, quick=True))
    async with launch() as user:
        await user.press("r", "m")
        await user.sees("%")
        await user.press("escape")
        await user.sees("paper figures")
        assert not saved_measurements()
        await user.press("m")
        await user.sees("✓ DRAM", within_s=SLOW_S)
        await user.sees("(measured", "gemm/naive", "ridge", within_s=SLOW_S)
        await user.press("escape", "l", *["down"] * 3, "enter", "r")
        await user.sees("Yours", "Recorded", "soa", within_s=SLOW_S)
        await user.press("down", "d")
        await user.sees("What “Structure of arrays” changes", "+++")
        await user.press("escape", "s")
        await user.sees("__kernel")
    async with launch("sample/lab") as user:
        await user.sees("Run the kernel", within_s=SLOW_S)
        await user.press("enter")
        await user.sees("verified; took", "GB/s. What binds it?", within_s=SLOW_S)


async def test_with_no_driver_the_app_says_why_and_goes_on(launch, monkeypatch, tmp_path):
    (tmp_path / "vendors").mkdir()
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / "vendors"))
    async with launch() as user:
        await user.press("r", "m")
        await user.sees("Nothing was measured", "No OpenCL device works", within_s=60)
        await user.press("escape", "escape", "enter")
        await user.sees("What a GPU does", "1 of")


async def test_a_ladder_opens_with_recorded_times_and_a_rung_can_be_inspected(launch):
    async with launch() as user:
        await user.press("l", "down", "down", "enter", "down")
        await user.sees("recorded on an", "faster", "32-way bank conflict")
        await user.press("tab")
        await user.sees("Diff from naive")
        await user.press("tab", "i")
        await user.sees("What is wrong", "32-way bank conflict", within_s=SLOW_S)

import json
import random
from dataclasses import replace

import msgspec
import pytest

from drillroof.errors import DrillroofError
from drillroof.roofs.lookup import find_measurement, pinned_roof
from drillroof.roofs.measurement import ComputeCeiling, MemoryCeiling
from drillroof.roofs.store import (
    load_measurement,
    measurement_path,
    pin,
    pinned,
    save_measurement,
    saved_measurements,
)
from drillroof.views.measurement import compare
from tests.fuzzing import damaged

DOCUMENT = """{
  "format": 1, "measured_at": "2026-01-02T03:04:05Z", "quick": false,
  "device": {"name": "AMD Radeon RX 6900 XT", "kind": "gpu", "driver": "3625.0"},
  "compute": {"fp32": {"flops_per_s": 25e12, "spread": 0.01}},
  "memory": {"dram": {"bytes_per_s": 480e9, "spread": 0},
             "l3": {"bytes_per_s": 2e12, "spread": 0, "size_bytes": 128e6}},
  "launch_s": 8e-6, "sweep": [], "skipped": {}, "a_later_key": true,
  "kernels": [{"name": "k", "device": "d", "correct": true, "failure": null, "placement": {
    "sizes": {}, "flops": 1, "bytes": 1, "intensity": 1, "time_s": 7, "spread": 0,
    "ceiling": "fp32",
    "flops_per_s": 1, "bytes_per_s": 1, "level": "dram", "share_of_roof": 1, "bound": "memory"}}]
}"""


@pytest.fixture
def measurement(tmp_path):
    path = tmp_path / "mesure d'été.json"
    path.write_text(DOCUMENT, encoding="utf-8-sig", newline="\r\n")
    return load_measurement(path)


def on(measurement, **device):
    return replace(measurement, device=replace(measurement.device, **device))


def test_a_file_becomes_a_roof(measurement):
    roof = measurement.roof()
    assert roof.label == "AMD Radeon RX 6900 XT (measured)"
    assert roof.ridge_flops_per_byte() == pytest.approx(52.08, rel=1e-3)
    assert (roof.launch_s, roof.cache_bytes) == (8e-6, 128e6)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        *(("25e12", bad, "flops_per_s") for bad in ("0", "-1", "NaN", "1e999", '"x"', "null")),
        ("25e12", "1" + "0" * 400, "not a valid measurement"),
        ('"spread": 0.01', '"spread": NaN', "spread"),
        ('"time_s": 7', '"time_s": Infinity', 'kernel "k"'),
        ('"dram": {', '"hbm": {', "memory.dram"),
        ('"gpu"', '"tpu"', "kind"),
        ('"format": 1', '"format": 2', "newer"),
        ("}}]", "", "not valid JSON"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, old, new, said):
    path = tmp_path / "bad.json"
    path.write_text(DOCUMENT.replace(old, new))
    with pytest.raises(DrillroofError, match=f"bad.json: .*{said}"):
        load_measurement(path)


def test_each_device_keeps_its_own_latest_and_the_best_comes_first(measurement, home):
    faster = replace(measurement, compute={"fp32": ComputeCeiling(flops_per_s=9e13, spread=0)})
    best_first = [
        on(faster, name="A/B", discrete=True),
        on(measurement, name="A B", discrete=True),
        on(faster, name="../../显卡"),
        on(faster, name="x" * 500, kind="cpu"),
    ]
    for each in (on(measurement, name="A/B"), *reversed(best_first)):
        assert save_measurement(each).parent == home / "measurements"
    (home / "measurements" / "damaged.json").write_bytes(b"\xff{")
    assert [each.measurement for each in saved_measurements()] == best_first


def test_a_damaged_file_is_replaced_and_a_newer_one_never(measurement):
    path = save_measurement(measurement)
    path.write_text("{")
    assert load_measurement(save_measurement(measurement)) == measurement
    path.write_text('{"format": 2}')
    with pytest.raises(DrillroofError, match="newer"):
        save_measurement(measurement)
    assert json.loads(path.read_text()) == {"format": 2}


def test_pinning(home):
    assert pinned() is None
    pin("mi300x")
    assert pinned() == "mi300x"
    pin(None)
    assert pinned() is None
    (home / "pinned-roof.json").write_text('{"format": 2, "gpu": "h100"}')
    assert pinned() is None
    with pytest.raises(DrillroofError, match="newer"):
        pin("mi300x")


def test_a_figure_over_the_datasheet_is_kept_and_explained(measurement):
    comparison = compare(measurement)
    assert comparison.rows[1:] == (
        ("fp32", "25 TFLOP/s", "23 TFLOP/s", "109%"),
        ("DRAM", "480 GB/s", "512 GB/s", "94%"),
    )
    assert comparison.notes[0].startswith("fp32: over the datasheet, and kept")
    assert comparison.notes[1].startswith("DRAM: the datasheet multiplies")


@pytest.mark.parametrize(("bytes_per_s", "said"), [(200e9, "far under"), (700e9, "far over")])
def test_a_large_gap_is_called_out(measurement, bytes_per_s, said):
    odd = replace(measurement, memory={"dram": MemoryCeiling(bytes_per_s=bytes_per_s, spread=0)})
    assert compare(odd).notes[1].startswith(f"DRAM: {said}")


def test_only_a_known_gpu_has_a_comparison(measurement):
    assert compare(on(measurement, name="Mali-G78")) is None
    assert compare(on(measurement, kind="cpu")) is None


def as_released(measurement, home, file_name):
    path = home / "measurements" / file_name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(msgspec.json.encode(measurement))
    return path


@pytest.mark.parametrize("ryzen_first", [False, True])
def test_two_gpus_of_one_name_keep_a_roof_each(measurement, home, ryzen_first):
    card = on(measurement, name="AMD Radeon Graphics (gfx1201)", compute_units=64, discrete=True)
    ryzen = on(measurement, name="AMD Radeon Graphics (gfx1036)", compute_units=2)
    released = as_released(
        on(card, name="AMD Radeon Graphics"), home, "amd-radeon-graphics-abad6607.json"
    )
    assert measurement_path(card.device) == released != measurement_path(ryzen.device)
    for each in (ryzen, card, ryzen) if ryzen_first else (card, ryzen, card):
        save_measurement(each)
    assert [each.measurement for each in saved_measurements()] == [card, ryzen]
    assert load_measurement(released) == card
    assert find_measurement("gfx1036") == ryzen


def test_a_roof_and_its_pin_outlast_updates_of_linux_and_mesa(measurement, home):
    before = "AMD Radeon RX 6600 (navi23, LLVM 15.0.7, DRM 3.49, 6.2.0-39-generic)"
    after = "AMD Radeon RX 6600 (radeonsi, navi23, ACO, DRM 3.64, 6.17.1-2-cachyos)"
    released = as_released(on(measurement, name=before), home, "amd-radeon-rx-6600-navi23-1.json")
    pin(f"measurements/{released.name}")
    assert save_measurement(on(measurement, name=after)) == released
    assert pinned_roof().name == after
    under_rocm = on(measurement, name="AMD Radeon RX 6600")
    assert measurement_path(under_rocm.device) != released


def test_a_cpu_keeps_one_roof_however_many_threads_it_is_given(measurement):
    paths = {save_measurement(on(measurement, kind="cpu", compute_units=n)) for n in (2, 8)}
    assert len(paths) == 1


@pytest.mark.parametrize("words", [("calc", "saxpy", "n=1e6", "--gpu", "mine"), ("plot",)])
@pytest.mark.parametrize("kept_bytes", [0, 200])
def test_a_cut_off_measurement_is_named_as_damaged(measurement, run, words, kept_bytes):
    path = save_measurement(measurement)
    path.write_bytes(path.read_bytes()[:kept_bytes])
    result = run(*words)
    assert result.exit_code == 1
    assert f"{path}: not valid JSON" in result.stderr
    assert "drillroof measure" in result.stderr


def test_a_fuzzed_measurement_is_used_or_refused(tmp_path, run):
    generator, path, used = random.Random(1), tmp_path / "m.json", 0
    whole = json.loads(DOCUMENT) | {
        "sweep": [{"intensity": 2, "flops_per_s": 1e12}],
        "working_set": [{"size_bytes": size, "bytes_per_s": 1e12} for size in (1e4, 1e8)],
    }
    commands = ["calc add n=8 --time 1us", "plot", "plot --working-set"]
    for _ in range(100):
        path.write_text(json.dumps(damaged(whole, generator, [None, 1e-30, 1e30, "\ud800"])))
        result = run(*generator.choice(commands).split(), "--gpu", path)
        assert result.exit_code == 0 or result.stderr.startswith("Error: ")
        used += result.exit_code == 0
    assert 10 < used < 100

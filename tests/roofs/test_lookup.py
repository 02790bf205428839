import random
from contextlib import suppress

import pytest

from drillroof.errors import DrillroofError, UsageError
from drillroof.roofs.datasheets import datasheets
from drillroof.roofs.lookup import find_measurement, find_roof, own_roof
from drillroof.roofs.store import pin, save_measurement
from tests.chart.samples import sample_measurement


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("mi300x", "MI300X"),
        ("MI 300 X", "MI300X"),
        ("amd mi300x", "MI300X"),
        ("mi250", "MI250"),
        ("h100", "H100 SXM"),
        ("a100", "A100 80GB SXM"),
        ("4090", "RTX 4090"),
        ("7900 xtx", "RX 7900 XTX"),
        ("rx7900xt", "RX 7900 XT"),
        ("device-r", "Device R"),
        ("mi355", "MI355X"),
        ("7800", "RX 7800 XT"),
        ("a100 80gb", "A100 80GB SXM"),
        ("a100-40gb", "A100 40GB SXM"),
        ("b200", "B200"),
        ("gb200", "GB200"),
        ("a10", "A10"),
        ("l4", "L4"),
        ("l40", "L40"),
        ("9070", "RX 9070"),
        ("h100 pcie", "H100 PCIe"),
        ("r9700", "AI PRO R9700"),
        ("780m", "Radeon 780M"),
        ("strix halo", "Radeon 8060S"),
        ("NVIDIA H100 80GB HBM3", "H100 SXM"),
        ("Radeon RX 7900 XTX", "RX 7900 XTX"),
    ],
)
def test_names_as_people_type_them(spec, name):
    assert find_roof(spec).name == name
    assert find_measurement(spec) is None


def test_every_datasheet_is_found_by_its_own_name():
    assert tuple(find_roof(roof.name) for roof in datasheets()) == datasheets()


def test_an_ambiguous_prefix_lists_the_candidates():
    with pytest.raises(UsageError, match="RX 7900 GRE, AMD RX 7900 XT, AMD RX 7900 XTX"):
        find_roof("7900")


@pytest.mark.parametrize("spec", ["", " ", "voodoo", "h100 nvl", "x" * 5000, "a\0b"])
def test_an_unknown_name_lists_the_known_ones(spec):
    with pytest.raises(UsageError, match=r"No GPU is called[\s\S]*MI300X"):
        find_roof(spec)


@pytest.mark.parametrize(
    "spec",
    [
        "a30",
        "a40",
        "a2",
        "a10g",
        "l20",
        "h20",
        "nvidia h20",
        "h800",
        "gh200",
        "gb300",
        "b100",
        "t400",
        "mi25",
        "mi30",
        "mi50",
        "mi300",
        "mi308x",
        "780",
        "690",
        "rtx 4090 d",
        "5090d",
        "3090 ti",
        "7900",
        "7700",
        "7600 xt",
        "9060",
        "9070 gre",
        "6750",
        "a100 pcie",
        "h200 nvl",
    ],
)
def test_a_card_that_has_no_datasheet_is_never_taken_for_a_neighbour(spec):
    with pytest.raises(UsageError):
        find_roof(spec)


def test_part_of_a_measured_devices_number_does_not_name_it():
    save_measurement(sample_measurement("NVIDIA RTX A3000 Laptop GPU"))
    assert find_roof("a3000").source == find_roof("a3000 lap").source == "measured"
    with pytest.raises(UsageError, match="No GPU is called"):
        find_roof("a30")


def test_a_drivers_name_is_its_measurement_before_its_datasheet():
    save_measurement(sample_measurement("NVIDIA H100 80GB HBM3"))
    assert find_roof("NVIDIA H100 80GB HBM3").source == "measured"


def test_mine_is_the_best_device_unless_a_roof_is_pinned():
    assert own_roof() is None
    with pytest.raises(DrillroofError, match="drillroof measure"):
        find_roof("mine")
    cpu = save_measurement(sample_measurement("Slow CPU", "cpu"))
    save_measurement(sample_measurement("Quick GPU"))
    assert find_roof("Mine").name == own_roof().name == "Quick GPU"
    pin(str(cpu))
    assert find_measurement("mine").device.name == "Slow CPU"
    pin("h100")
    assert own_roof().name == "H100 SXM"
    assert find_measurement("mine") is None


@pytest.mark.parametrize("stale", ["gone/roof.json", "mine"])
def test_a_pin_that_names_nothing_leaves_the_best_device(stale):
    save_measurement(sample_measurement())
    pin(stale)
    assert own_roof().name == "Test GPU"


def test_a_measurement_is_found_by_path_or_by_device(tmp_path, monkeypatch):
    saved = save_measurement(sample_measurement())
    (tmp_path / "mon été").write_bytes(b"\xef\xbb\xbf" + saved.read_bytes())
    monkeypatch.chdir(tmp_path)
    for spec in (str(saved), "mon été", "test gpu"):
        assert find_roof(spec).label == "Test GPU (measured)"


def test_a_missing_file_is_a_bad_file_and_not_an_unknown_name():
    with pytest.raises(DrillroofError, match="Check the path") as caught:
        find_roof("server.json")
    assert not isinstance(caught.value, UsageError)


def test_a_fuzzed_name_finds_a_roof_or_is_refused():
    generator, found = random.Random(1), 0
    pieces = ["mi", "300", "x", "h100", "RX", "7900", " ", "/", ".json", ".csv", "mine", "(", "İ"]
    pieces += ["\x00", "\ud800", "..", "~", "x" * 300]
    for _ in range(300):
        with suppress(DrillroofError):
            found += bool(find_roof("".join(generator.choices(pieces, k=generator.randint(0, 3)))))
    assert found > 5

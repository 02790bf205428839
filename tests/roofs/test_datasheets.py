import re
from pathlib import Path

import pytest

from drillroof.roofs.datasheets import cards, datasheets, matching_datasheet

ROOT = Path(__file__).parents[2]
BY_NAME = {roof.name: roof for roof in datasheets()}
REAL = cards()[1:]
MATRIX_TYPES = ("fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "int8", "fp6", "fp4")
CEILINGS = ("fp32", "fp64", "fp16", *(f"{each}_matrix" for each in MATRIX_TYPES))
# FLOPs a clock in one compute unit: fp32 on the vector units, and fp16 on the matrix units.
A_CLOCK = {
    "gfx908": (128, 1024),
    "gfx90a": (256, 1024),
    "gfx942": (256, 2048),
    "gfx950": (256, 4096),
    "gfx103": (128, 0),
    "gfx11": (256, 512),
    "gfx12": (256, 1024),
}


def test_device_r_has_its_round_numbers_and_says_it_is_made_up():
    roof = datasheets()[0]
    assert roof.name == "Device R"
    assert roof.compute_flops_per_s == {"fp32": 60e12, "bf16_matrix": 1200e12}
    assert roof.memory_bytes_per_s == {"dram": 4e12, "l2": 12e12}
    assert (roof.memory_bytes, roof.cache_bytes, roof.launch_s) == (192e9, 64e6, 4e-6)
    assert "made-up" in roof.note


@pytest.mark.parametrize(
    ("name", "clock_ghz"),
    {
        "MI100": 1.502,
        "MI210": 1.7,
        "MI250": 1.7,
        "MI250X": 1.7,
        "MI300A": 2.1,
        "MI300X": 2.1,
        "MI325X": 2.1,
        "MI350X": 2.2,
        "MI355X": 2.4,
        "RX 6600": 2.491,
        "RX 6600 XT": 2.589,
        "RX 6650 XT": 2.635,
        "RX 6700": 2.45,
        "RX 6700 XT": 2.581,
        "RX 6750 XT": 2.6,
        "RX 6800": 2.105,
        "RX 6800 XT": 2.25,
        "RX 6900 XT": 2.25,
        "RX 6950 XT": 2.31,
        "RX 7600": 2.655,
        "RX 7700 XT": 2.544,
        "RX 7800 XT": 2.43,
        "RX 7900 GRE": 2.245,
        "RX 7900 XT": 2.4,
        "RX 7900 XTX": 2.5,
        "RX 9060 XT": 3.13,
        "RX 9070": 2.52,
        "RX 9070 XT": 2.97,
        "AI PRO R9700": 2.92,
        "Radeon 780M": 2.7,
        "Radeon 8060S": 2.9,
    }.items(),
)
def test_amd_peaks_follow_from_architecture_units_and_clock(name, clock_ghz):
    roof = BY_NAME[name]
    (a_clock,) = [A_CLOCK[family] for family in A_CLOCK if roof.architecture.startswith(family)]
    peaks = [roof.compute_flops_per_s.get(ceiling, 0) for ceiling in ("fp32", "fp16_matrix")]
    cycles_per_s = roof.compute_units * clock_ghz * 1e9
    assert peaks == pytest.approx([cycles_per_s * each for each in a_clock], rel=0.01)


@pytest.mark.parametrize(
    ("name", "clock_ghz", "fp32_a_clock", "fp16_matrix_a_clock"),
    [
        ("T4", 1.59, 128, 1024),
        ("V100 SXM2", 1.53, 128, 1024),
        ("A10", 1.695, 256, 1024),
        ("A100 40GB SXM", 1.41, 128, 2048),
        ("A100 80GB SXM", 1.41, 128, 2048),
        ("L4", 2.04, 256, 1024),
        ("L40", 2.49, 256, 512),
        ("RTX 3090", 1.695, 256, 512),
        ("RTX 4090", 2.52, 256, 512),
        ("RTX 5090", 2.407, 256, 512),
        # These quote their matrix peaks at a lower clock.
        ("L40S", 2.52, 256, None),
        ("H100 PCIe", 1.755, 256, None),
        ("H100 SXM", 1.98, 256, None),
        ("H200 SXM", 1.98, 256, None),
        ("B200", 1.965, 256, None),
        ("B300", 2.032, 256, None),
        ("GB200", 2.062, 256, None),
    ],
)
def test_nvidia_peaks_follow_from_units_and_clock(
    name, clock_ghz, fp32_a_clock, fp16_matrix_a_clock
):
    peaks, cycles_per_s = BY_NAME[name].compute_flops_per_s, BY_NAME[name].compute_units * clock_ghz
    assert peaks["fp32"] / 1e9 == pytest.approx(cycles_per_s * fp32_a_clock, rel=0.01)
    if fp16_matrix_a_clock:
        worked = cycles_per_s * fp16_matrix_a_clock
        assert peaks["fp16_matrix"] / 1e9 == pytest.approx(worked, rel=0.01)


@pytest.mark.parametrize("card", REAL, ids=lambda card: card.name)
def test_a_card_is_whole_and_the_manual_gives_its_figures_and_sources(card):
    manual = (ROOT / "docs/datasheets.md").read_text(encoding="utf-8")

    def has_row(*cells):
        shown = (f"{c:g}" if isinstance(c, float) else str(c or "") for c in (card.name, *cells))
        return f"| {' | '.join(shown)} |" in manual

    assert re.fullmatch({"AMD": r"gfx\w{3,4}", "NVIDIA": r"sm_\d+"}[card.vendor], card.architecture)
    assert "fp32" in card.tflops and set(card.tflops) <= set(CEILINGS)
    assert has_row(*map(card.tflops.get, CEILINGS))
    assert has_row(
        *(card.architecture, card.compute_units, card.gb_per_s["dram"], card.memory_gb),
        *(card.cache_mib, card.link_gb_per_s, card.host_gb_per_s, " ".join(card.sources)),
    )
    assert card.sources and all(f"\n| {source} | " in manual for source in card.sources)
    achievable = card.achievable_tflops | card.achievable_gb_per_s
    columns = ("fp32", "fp16_matrix", "bf16_matrix", "fp8_matrix", "dram")
    assert not achievable or has_row(*map(achievable.get, columns))
    for key, rate in achievable.items():
        assert 0.45 < rate / (card.tflops | card.gb_per_s)[key] < 1


def test_the_mi300x_has_amds_achievable_rates_and_its_links():
    roof = BY_NAME["MI300X"]
    published = {"fp16_matrix": 654e12, "bf16_matrix": 708e12, "fp8_matrix": 1273e12}
    assert published.items() <= roof.achievable_flops_per_s.items()
    assert (roof.link_bytes_per_s, roof.host_link_bytes_per_s) == (7 * 64e9, 64e9)
    assert BY_NAME["MI300A"].host_link_bytes_per_s is None


@pytest.mark.parametrize(
    ("device", "name"),
    [
        ("NVIDIA H100 80GB HBM3", "H100 SXM"),
        ("NVIDIA H200", "H200 SXM"),
        ("NVIDIA A100-SXM4-80GB", "A100 80GB SXM"),
        ("Tesla V100-SXM2-32GB", "V100 SXM2"),
        ("Tesla T4", "T4"),
        ("NVIDIA GeForce RTX 4090", "RTX 4090"),
        ("AMD Radeon RX 7900 XTX", "RX 7900 XTX"),
        ("Radeon RX 7900 XT", "RX 7900 XT"),
        ("AMD Radeon RX 7900 XTX (radeonsi, navi31, LLVM 19.1.7, DRM 3.61)", "RX 7900 XTX"),
        ("AMD Radeon RX 6900 XT Compute Engine", "RX 6900 XT"),
        ("AMD Instinct MI300X VF", "MI300X"),
        ("AMD Instinct MI300X HF", "MI300X"),
        ("AMD Radeon RX 7900 GRE", "RX 7900 GRE"),
        ("AMD Radeon RX 9070", "RX 9070"),
        ("AMD Radeon AI PRO R9700", "AI PRO R9700"),
        ("AMD Radeon(TM) 780M Graphics", "Radeon 780M"),
        ("Radeon 8060S Graphics", "Radeon 8060S"),
        ("NVIDIA A10", "A10"),
        ("NVIDIA L40", "L40"),
        ("NVIDIA A100-SXM4-40GB", "A100 40GB SXM"),
        ("NVIDIA H100 PCIe", "H100 PCIe"),
        ("NVIDIA B300 SXM6 AC", "B300"),
        ("NVIDIA GB200", "GB200"),
    ],
)
def test_a_drivers_name_finds_its_card(device, name):
    assert matching_datasheet(device) == BY_NAME[name]


@pytest.mark.parametrize(
    "device",
    [
        "NVIDIA A10G",
        "NVIDIA H100 NVL",
        "NVIDIA H100 80GB HBM3 MIG 1g.10gb",
        "NVIDIA H200 NVL",
        "NVIDIA GH200 480GB",
        "NVIDIA GB300",
        "NVIDIA A100-PCIE-40GB",
        "NVIDIA T400",
        "NVIDIA GeForce RTX 4090 Laptop GPU",
        "NVIDIA GeForce RTX 4090 D",
        "NVIDIA GeForce RTX 3090 Ti",
        "AMD Radeon RX 7600 XT",
        "AMD Radeon RX 9070 GRE",
        "AMD Instinct MI250X / MI250",
        "AMD Radeon Graphics",
        "AMD Radeon RX 6800M",
        "NVIDIA GeForce GTX 780M",
        "gfx1100",
        "Device R",
        "",
    ],
)
def test_another_variant_never_matches(device):
    assert matching_datasheet(device) is None


def test_one_device_is_half_an_mi250x():
    die = matching_datasheet("AMD Instinct MI250X")
    assert die.name == "MI250X, one die"
    assert die.peak_flops_per_s("fp16_matrix") == 191.5e12
    assert (die.bandwidth_bytes_per_s(), die.memory_bytes) == (1640e9, 64e9)
    assert die.cache_bytes == 8 * 2**20
    assert (die.compute_units, die.host_link_bytes_per_s) == (110, 32e9)


@pytest.mark.parametrize("device", ["AMD Instinct MI250X / MI250", "AMD Instinct MI250X/MI250"])
def test_compute_units_tell_an_mi250x_from_an_mi250(device):
    assert matching_datasheet(device, 110).name == "MI250X, one die"
    assert matching_datasheet(device, 104).name == "MI250, one die"
    assert matching_datasheet(device, 64) is None

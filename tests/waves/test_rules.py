import random
import re

import pytest

from drillroof.errors import UsageError
from drillroof.roofs.datasheets import datasheets
from drillroof.waves.cards import card_of
from drillroof.waves.lanes.engine import Seeded
from drillroof.waves.rules import (
    all_rules,
    bank_phases,
    blocks_touched,
    bytes_used,
    occupancy,
    rules_for,
)
from tests.waves.running import bank_passes, program


def test_every_real_card_has_rules():
    assert [roof.name for roof in datasheets() if not card_of(roof)] == ["Device R"]
    with pytest.raises(UsageError, match='Did you mean "gfx942"'):
        rules_for("gfx9422")


def test_blocks_and_bytes_equal_a_count_of_each_byte():
    rng = random.Random(0)
    for rules in all_rules().values():
        width = rng.choice([1, 2, 4, 8, 12, 16])
        addresses = [rng.choice([None, rng.randrange(900)]) for _ in range(rules.wave_lanes)]
        touched = {a + step for a in addresses if a is not None for step in range(width)}
        assert bytes_used(addresses, width) == len(touched)
        blocks = sorted({byte // rules.transaction_bytes for byte in touched})
        assert blocks_touched(rules, addresses, width) == blocks


@pytest.mark.parametrize("width", [4, 8, 16])
def test_phases_take_each_lane_once_and_a_plain_run_has_no_conflict(width):
    for rules in all_rules().values():
        addresses = [lane * width for lane in range(rules.wave_lanes)]
        for store in (False, True):
            phases = bank_phases(rules, addresses, width, store)
            assert sorted(lane for phase in phases for lane in phase) == list(range(len(addresses)))
            least = len(addresses) * width // (4 * rules.banks)
            assert bank_passes(rules, addresses, width, store) == len(phases) == least


def test_amds_worked_example_of_a_bank_conflict():
    """rocprof-compute's "Profiling by example": n lanes on an MI200's bank take n + 1 cycles."""
    for lanes in range(1, 21):
        assert bank_passes(rules_for("gfx90a"), [128 * lane for lane in range(lanes)]) == lanes + 1


@pytest.mark.parametrize(
    ("architecture", "registers", "lanes", "shared_bytes", "waves", "limit"),
    [
        ("gfx942", 32, 256, 0, 8, "wave slots"),
        ("gfx942", 97, 256, 0, 4, "registers"),
        ("gfx1030", 97, 64, 0, 9, "registers"),
        ("gfx1100", 97, 256, 0, 12, "registers"),
        ("gfx942", 32, 256, 32768, 2, "shared memory"),
        ("gfx950", 32, 256, 32768, 5, "shared memory"),
        ("sm_90", 64, 256, 0, 8, "registers"),
        ("sm_90", 16, 32, 0, 8, "block size"),
        ("sm_90", 32, 256, 76 * 1024, 4, "shared memory"),
    ],
)
def test_occupancy(architecture, registers, lanes, shared_bytes, waves, limit):
    held = occupancy(rules_for(architecture), registers, lanes, shared_bytes)
    assert (held.waves_per_simd, held.limited_by) == (waves, limit)


@pytest.mark.parametrize(
    ("architecture", "reads"),
    [("gfx908", 131072), ("gfx90a", 131072), ("gfx942", 65536), ("gfx950", 65536)],
)
def test_amds_recorded_copy(architecture, reads):
    """rocprof-compute's vcopy workloads: SQ_WAVES and TCP_TCC_READ_REQ for 2^20 doubles."""
    rules, waves = rules_for(architecture), 16384
    assert waves * rules.wave_lanes == 2**20
    assert waves * len(blocks_touched(rules, range(0, 8 * rules.wave_lanes, 8), 8)) == reads


def test_scalar_registers_limit_cdna_alone():
    assert occupancy(rules_for("gfx942"), 32, 256, 0, 106).waves_per_simd == 7
    assert occupancy(rules_for("gfx1100"), 32, 256, 0, 106).limited_by == "wave slots"


HUNGRY = """__global__ void __launch_bounds__(256) hungry(const float* x, float* y, int n) {
    __shared__ float s[2048];
    float kept[100] = {};
    for (int k = 0; k < n; k++)
        #pragma unroll
        for (int i = 0; i < 100; i++) kept[i] = kept[i] * x[k] + i;
    s[threadIdx.x] = tanhf(x[0]);
    __syncthreads();
    #pragma unroll
    for (int i = 0; i < 100; i++) y[i * 256 + threadIdx.x] = kept[i] + s[255 - threadIdx.x];
}
__global__ void spilling(const int* at, float* y) {
    float own[1000];
    for (int i = 0; i < 4; i++) own[at[i]] = i;
    y[threadIdx.x] = own[at[threadIdx.x % 4]];
}
__global__ void fields(const float* p, const char* rgb, float* y) {
    int i = threadIdx.x;
    y[i] = p[5 * i] * p[5 * i + 1] + p[5 * i + 2] + p[5 * i + 4] + rgb[3 * i] * rgb[3 * i + 1];
}"""


@pytest.mark.parametrize("architecture", ["gfx942", "gfx1100"])
def test_amd_resources_and_requests_agree_with_the_machine_code(architecture):
    built = program(HUNGRY, architecture)
    assembly = built.machine_code.result().assembly

    def run(name, *arguments):
        return built.kernel(name).launch([1], [256], arguments, resources=True)

    found = run("hungry", Seeded(), Seeded(), 1)
    assert 100 <= found.resources.vgprs <= 256
    assert (found.resources.shared_bytes, found.resources.limited_by) == (8192, "registers")
    by_compiler = int(re.search(r"; Occupancy: (\d+)", assembly)[1])
    assert by_compiler - 1 <= found.resources.waves_per_simd <= by_compiler  # blocks come whole
    assert "maths library" in found.notes[0]
    assert run("spilling", Seeded(), Seeded()).resources.scratch_bytes >= 4000
    loads = len(re.findall(r"global_load", assembly.partition("fields")[2]))
    waves = 256 // rules_for(architecture).wave_lanes
    assert (
        run("fields", *[Seeded()] * 3).total.of("global", "load").requests
        == loads * waves
        == 3 * waves
    )

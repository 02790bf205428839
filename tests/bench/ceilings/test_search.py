"""What a fault costs. Real kernels fail to build, crash and hang; a script plays a busy card."""

from dataclasses import replace

import pytest

from drillroof.bench.ceilings import contest
from drillroof.bench.ceilings.contest import Contest
from drillroof.bench.ceilings.search import measure_ceilings
from drillroof.bench.child import Child, ChildHungError
from drillroof.bench.messages import QUICK, Rate, Timing
from drillroof.bench.worker import calls
from drillroof.bench.worker.opencl.device import open_device
from drillroof.errors import DrillroofError
from drillroof.kernels import probes

pytest_plugins = ["tests.pocl"]

BODY = "    vec sum = v[0];"
CRASH = "    *(volatile __global int *)(size_t)(trips + 7) = 1;\n" + BODY
HANG = "    while (((volatile __global int *)sums)[0] != 12345) {}\n" + BODY


@pytest.fixture
def device():
    return replace(open_device(0).info, max_buffer_bytes=16 * 2**20)


def broken(ceiling, folder, body):
    shape = next(each for each in probes.SHAPES if each.ceiling == ceiling and each.suits("cpu"))
    path = folder / f"{ceiling}.cl"
    path.write_text(shape.path.read_text().replace(BODY, body))
    return replace(shape, file=str(path))


def test_a_crash_and_a_failed_build_cost_only_their_own_shapes(device, tmp_path, monkeypatch):
    others = [each for each in probes.SHAPES if each.ceiling != "fp64"]
    faulty = [broken("fp32", tmp_path, CRASH), broken("fp64", tmp_path, "not C")]
    monkeypatch.setattr(probes, "SHAPES", faulty + others)
    with Child() as child:
        found = measure_ceilings(child, device, quick=True)
    assert list(found.compute) == ["fp32"]
    assert "undeclared identifier 'not'" in found.skipped["fp64"]
    assert "fp32" not in found.skipped
    assert any("fp32 may be low" in each and "crashed" in each for each in found.warnings)
    assert any("of device memory could be streamed" in each for each in found.warnings)
    assert found.launch_s


def test_a_hang_is_stopped_and_the_next_shape_runs(device, tmp_path, monkeypatch):
    with Child() as child:
        race = Contest(child, device)
        with monkeypatch.context() as impatient:
            impatient.setattr(contest, "DEADLINE_S", 1.5)
            race.enter("fp64", "vector", broken("fp64", tmp_path, HANG), QUICK)
        race.enter("fp32", "vector", probes.shapes_for(device, "fp32")[0], QUICK)
    assert "no answer in 1.5 s" in race.failures["fp64"]
    assert list(race.best) == ["fp32"]


class Scripted(Child):
    """Answers as the child would for 60 TFLOP/s and 4 TB/s, with no caches."""

    def __init__(self, *, spread=0.0, clock="device", hangs=(), fastest="read", fades=False):
        super().__init__()
        self.timing = Timing(time_s=1.0, spread=spread, samples=9, clock=clock)
        self.hangs, self.fastest, self.fades, self.hung, self.seen = hangs, fastest, fades, 0, set()

    def call(self, function, *args):
        if function is not calls.run_probe:
            return 3 * 2**30
        _, _, probe, shape, _, *rest = args
        if shape.ceiling in self.hangs:
            self.hung += 1
            raise ChildHungError("no answer")
        per_s = {"vector": 60e12, "launch": 2e5}.get(probe, 3e12)
        if probe == "sweep":
            per_s = min(4e12 if self.fastest == "sweep" else 3e12, 60e12 / (rest[0] / 4))
        if rest == [self.fastest]:
            per_s = 4e12
        key = (probe, shape.label, shape.ceiling, *rest)
        share = 0.5 if self.fades and key in self.seen else 1
        self.seen.add(key)
        return Rate(per_s * share, self.timing)


@pytest.fixture
def measured(device):
    extensions = frozenset({"cl_khr_fp64"})
    gpu = replace(device, kind="gpu", architecture="sm_90", extensions=extensions)
    return lambda child: measure_ceilings(child, gpu, quick=False)


@pytest.mark.parametrize(
    ("fastest", "roof"), [("read", "read"), ("triad", "triad"), ("sweep", "update")]
)
def test_the_dram_roof_is_the_fastest_pattern_and_no_sweep_point_beats_it(measured, fastest, roof):
    found = measured(Scripted(fastest=fastest))
    assert (found.dram_roof, found.memory["dram"].bytes_per_s) == (roof, 4e12)
    assert [point.intensity for point in found.sweep] == [0.25, 0.5, 1, 2, 4, 8, 16, 32, 64]
    assert (found.launch_s, found.warnings, list(found.skipped)) == (5e-6, (), ["caches"])


@pytest.mark.parametrize(
    ("fault", "warning"),
    [
        ({"spread": 0.3}, "The machine is busy"),
        ({"fades": True}, "The machine is busy"),
        ({"clock": "wall"}, "timers disagree with the wall clock"),
    ],
)
def test_doubtful_timings_are_kept_with_a_warning(measured, fault, warning):
    found = measured(Scripted(**fault))
    assert found.compute["fp32"].flops_per_s == 60e12
    assert found.compute["fp32"].spread == fault.get("spread", 0)
    assert [warning in each for each in found.warnings] == [True]


@pytest.mark.parametrize(("cores", "warned"), [(7.6, False), (3.9, True)])
def test_a_steadily_busy_cpu_shows_in_the_cores_that_the_probes_got(device, cores, warned):
    child = Scripted()
    child.timing = replace(child.timing, host_cores=cores)
    cpu = replace(device, compute_units=8)
    found = measure_ceilings(child, cpu, quick=True)
    assert ["3.9 of the CPU's 8 threads" in each for each in found.warnings] == [True] * warned


def test_a_driver_that_keeps_hanging_is_given_up_on(measured):
    child = Scripted(hangs=("local", "fp64", "fp16", "fp16_matrix", "bf16_matrix"))
    found = measured(child)
    assert child.hung == 3
    assert found.skipped["local"] == "no answer"
    assert "not tried" in found.skipped["bf16_matrix"]


@pytest.mark.parametrize("ceiling", ["dram", "fp32"])
def test_without_dram_or_fp32_there_is_no_roofline(measured, ceiling):
    with pytest.raises(DrillroofError, match=f"(?is){ceiling} could not be measured.*no answer"):
        measured(Scripted(hangs=(ceiling,)))

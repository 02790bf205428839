"""The coding exercises: each solution against NumPy, other designs and cheats, and the proof.

Running them all takes minutes, so all but a few are left to `make check-kernels`.
"""

from pathlib import Path

import numpy as np
import pytest
import tomli

from drillroof.bench.worker.exercise import arguments, check
from drillroof.decks.load.check import exercise_faults
from drillroof.decks.load.library import load_library
from drillroof.decks.steps.kernel import TASKS
from drillroof.locations import bundled
from drillroof.waves.cards import flagship, named_card
from drillroof.waves.lanes.engine import LaneProgram

ENTRIES = {entry.drill.id: entry for entry in load_library([bundled("drills")]).exercises}
DESIGNS = tomli.loads(Path(__file__).with_name("designs.toml").read_text(encoding="utf-8"))
COMMON = DESIGNS.pop("common")
QUICK = {
    "reduce-tree",
    "transpose/rotated-and-flat",
    "transpose/direct",
    "transpose/endless",
    "transpose/wrong-parameters",
    "vector-add/one-block",
    "vector-add/spoils-input",
}


def cases(names):
    return [pytest.param(each, marks=() if each in QUICK else pytest.mark.lanes) for each in names]


def exercise_of(name):
    return ENTRIES[name].drill.coding.exercise()


def report_on(exercise, text, card):
    return check(exercise, text, Path("kernel.hip"), card)


def softmax(x, **_):
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return {"y": powers / powers.sum(axis=1, keepdims=True)}


def convolution(image, filter, height, width, **_):
    padded = np.pad(image, 1)
    shifted = (filter[i, j] * padded[i:, j:][:height, :width] for i in range(3) for j in range(3))
    return {"out": sum(shifted)}


# What each task's words ask for, from the arguments by name.
ANSWERS = {
    "vector-add": lambda a, b, **_: {"c": a + b},
    "saxpy": lambda a, x, y, **_: {"y": a * x + y},
    "grid-stride": lambda x, **_: {"y": x**2},
    "add-bias": lambda x, bias, **_: {"y": x + bias},
    "coalesce-copy": lambda **given: {"out": given["in"]},
    "fused-chain": lambda x, skip, scale, shift, **_: {"y": (scale * x + shift).clip(0) + skip},
    "reverse": lambda x, n: {"x": np.concatenate([x[i:][:256][::-1] for i in range(0, n, 256)])},
    "count-above": lambda x, limit, **_: {"count": (x > limit).sum()},
    "wave-width": lambda x, **_: {"y": x / x.sum(axis=1, keepdims=True)},
    "row-max": lambda x, **_: {"top": x.max(axis=1)},
    "vector-loads": lambda x, **_: {"y": 2 * x},
    "aos-to-soa": lambda points, **_: dict(zip("xyz", points.T, strict=True)),
    "gemv": lambda a, x, **_: {"y": a @ x},
    "histogram": lambda x, **_: {"bins": np.bincount(x, minlength=64)},
    "stencil": lambda x, **_: {"y": np.convolve(x, np.ones(7))[3:-3]},
    "rmsnorm": lambda x, weight, eps, **_: {
        "y": x * weight / np.sqrt((x * x).mean(axis=1, keepdims=True) + eps)
    },
    "scan": lambda x, **_: {"y": x.cumsum(axis=1)},
    "convolution": convolution,
    "reduce": lambda x, **_: {"total": x.sum()},
    "transpose": lambda **given: {"out": given["in"].T},
    "gemm": lambda a, b, **_: {"c": a @ b},
    "softmax": softmax,
    "online-softmax": softmax,
}


def test_there_are_enough_in_every_form_and_easier_ones_come_first():
    steps = [step for entry in ENTRIES.values() for step in entry.drill.steps if step.coding]
    assert len(steps) >= 24 and {step.task for step in steps} == set(TASKS)
    assert all(step.more_hints and step.wrong and step.goals for step in steps)
    levels = [entry.drill.level for entry in ENTRIES.values()]
    assert levels == sorted(levels)
    sound = {name for name, own in DESIGNS.items() if any("fails" not in d for d in own.values())}
    assert sound == set(ENTRIES)


@pytest.mark.parametrize("name", cases(ENTRIES))
def test_the_solution_gives_numpys_answer(name):
    exercise, answer = exercise_of(name), ANSWERS.get(name) or ANSWERS[name.partition("-")[0]]
    program = LaneProgram(exercise.solution, Path("solution.hip"), flagship().rules)
    kernel = program.kernel(exercise.kernel)
    for launch in (*exercise.checked, exercise.counted):
        values = arguments(launch, kernel.parameters)
        named = {each.name: value for each, value in zip(kernel.parameters, values, strict=True)}
        wide = {k: v.astype("f8" if v.dtype.kind == "f" else "i8") for k, v in named.items()}
        kernel.launch(launch.grid, launch.block, values, count=False)
        wanted = answer(**wide)
        assert set(wanted) == {array.name for array in launch.arrays if array.is_output}
        for output, expected in wanted.items():
            np.testing.assert_allclose(named[output], expected, 1e-5, 1e-6, err_msg=launch.words)


@pytest.mark.parametrize("name", cases(ENTRIES))
def test_the_solution_passes_and_the_starter_and_wrong_answers_fail(name):
    assert list(exercise_faults(ENTRIES[name], report_on)) == []


@pytest.mark.parametrize("name", cases(f"{e}/{d}" for e, own in DESIGNS.items() for d in own))
def test_a_sound_design_passes_and_a_cheat_does_not(name):
    exercise, _, design = name.partition("/")
    design = DESIGNS[exercise][design]
    for vendor in ["amd"] if name in QUICK else ["amd", "nvidia"]:
        report = report_on(exercise_of(exercise), COMMON + design["source"], flagship(vendor))
        said = " ".join(message for _, message in report.complaints)
        assert design["fails"] in said if "fails" in design else report.fast, f"{vendor}: {said}"


@pytest.mark.lanes
def test_a_card_with_64_banks_asks_no_more_than_the_model_solution_does():
    exercise, card = exercise_of("transpose"), named_card("mi355x")
    assert report_on(exercise, exercise.solution, card).fast
    assert not report_on(exercise, exercise.solution.replace("[33]", "[32]"), card).fast


def test_a_shuffle_from_a_thread_that_has_returned_is_undefined_only_on_nvidia():
    source = """__global__ void sum(const float* x, float* total, int n) {
        int i = blockIdx.x * 256 + threadIdx.x;
        if (i >= n) return;
        float v = x[i];
        for (int by = warpSize / 2; by; by /= 2) v += __shfl_down_sync(~0ull, v, by);
        if (i % warpSize == 0) atomicAdd(total, v);
    }"""
    exercise = exercise_of("reduce-tree")
    ((line, message),) = report_on(exercise, source, flagship("nvidia")).problems
    assert line == 5 and message.startswith("With n = 1,") and "has returned" in message
    assert report_on(exercise, source, flagship("amd")).fast
